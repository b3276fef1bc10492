"""One static page about a run. The records travel as data, and the page shows a screenful at a time."""

import base64
import hashlib
import os
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from string import Template
from urllib.parse import quote

import orjson

from imgspider.card import card_script
from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.conditions import DescribedImages
from imgspider.record_format import BROKEN_LINKS_FILE
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import in_store, unfinished, warn
from imgspider.storage.locations import Location
from imgspider.urls.parsing import TRACKING_PARAMETER

_MOST_SITES = 30
_GOOD = "least(width, height) >= 200 AND greatest(width, height) <= 2 * least(width, height)"
_OTHER = "nullif(final_url, url)"
# Where the largest rendition could not be had, its address is dead, and the picture came from the other.
_WORKING = f"if(detail IS NULL, url, final_url), if(detail IS NULL, {_OTHER}, url)"
# A picture's number stands for it and its copies, and a page's for its address.
_NUMBERS = "SELECT url, dense_rank() OVER (ORDER BY min(picture)) AS number FROM subjects GROUP BY url"
_PAGE_NUMBERS = """
    SELECT page_url, row_number() OVER (ORDER BY page_url) - 1 AS page
    FROM (SELECT page_url FROM shown UNION SELECT page_url FROM images UNION SELECT page_url FROM cut_off)"""
_SHOWING = "SELECT url, list(DISTINCT page ORDER BY page) AS pages FROM shown_on GROUP BY url"
_SHOWN_ON = "SELECT url, n.page FROM shown JOIN page_numbers n USING (page_url)"
_SHOWING_KEPT = """
    SELECT kept_id, list(DISTINCT page ORDER BY page) AS on_pages
    FROM shown_on JOIN (SELECT DISTINCT url, kept_id FROM records_of) USING (url) GROUP BY kept_id"""
_CUT_OFF = """
    FROM (SELECT DISTINCT unnest(cut_off) AS url, page_url FROM readings)
    WHERE url NOT IN (SELECT address FROM addresses)"""
_ON_PAGES = "coalesce(showing.pages, [own.page])"
_PLACED = (
    "LEFT JOIN numbers USING (url) LEFT JOIN showing USING (url) JOIN page_numbers own ON own.page_url = a.page_url"
)
_OVER_LIMIT = "SELECT page AS id, arg_max(over_limit, run) AS over_limit FROM visits GROUP BY page"
# report.js names these columns, in this order.
_VIEWS = {
    "previews": f"SELECT url, {_OTHER}, output, thumbnail_path, title, description[:160], site_name, page_type, price, "
    "currency, duration, thumbnail_alt, icon_path, thumbnail_kind, thumbnail_url, over_limit, layout, "
    "thumbnail_width, thumbnail_height, thumbnail_focus::DOUBLE[], sensitive, language FROM previews a "
    f"LEFT JOIN ({_OVER_LIMIT}) USING (id) WHERE status = 'ok' ORDER BY a.place",
    "kept": f"SELECT {_WORKING}, number, output, thumbnail_path, coalesce(on_pages, {_ON_PAGES}), width, height, "
    "coalesce(text, '')[:160], path, picture_kind, [(each.text[:300], each.source) FOR each IN texts[:10]], creator, "
    f"{{more}} FROM ({{kept}}) a {_PLACED} LEFT JOIN showing_kept k ON k.kept_id = a.id ORDER BY a.place",
    "duplicates": f"SELECT a.url, nullif(a.final_url, a.url), number, b.output, b.thumbnail_path, {_ON_PAGES}, "
    f"a.width, a.height, b.url, b.path, a.picture_kind FROM images a JOIN copies USING (id) {_PLACED} "
    "LEFT JOIN kept b ON b.id = kept_id ORDER BY a.place",
    "refused": f"SELECT url, {_OTHER}, number, reason, detail, {_ON_PAGES}, width, height, picture_kind FROM images a "
    f"{_PLACED} WHERE reason IS NOT NULL ORDER BY a.place",
    "cutOff": "SELECT url, list(page ORDER BY page) FROM cut_off JOIN page_numbers USING (page_url) "
    "GROUP BY url ORDER BY url",
    "failed": f"SELECT url, {_OTHER}, reason, detail, found_on FROM previews a LEFT JOIN "
    "(SELECT id, min(found_on) AS found_on FROM broken_links GROUP BY id) USING (id) "
    "WHERE status <> 'ok' ORDER BY a.place",
    "pages": "SELECT page_url FROM page_numbers ORDER BY page",
    "addresses": "SELECT DISTINCT address, number FROM addresses JOIN numbers USING (url) "
    "WHERE address <> url ORDER BY ALL",
}
_CHARTS = {
    "byDepth": f"SELECT depth, count(*) FROM kept WHERE {_GOOD} GROUP BY 1 ORDER BY 1",
    "bySite": f"SELECT site_of(page_url), count(*) FROM kept WHERE {_GOOD} GROUP BY 1 ORDER BY 2 DESC, 1 "
    f"LIMIT {_MOST_SITES}",
    "byReason": "SELECT reason, count(*) FROM images WHERE reason IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1",
    "byFailure": "SELECT reason, count(*) FROM previews WHERE status <> 'ok' GROUP BY 1 ORDER BY 2 DESC, 1",
}
_SHOWN_FILES = (
    "SELECT output, thumbnail_path AS path FROM kept UNION SELECT output, thumbnail_path FROM previews "
    "UNION SELECT output, icon_path FROM previews"
)


def write_report(catalog: Catalog, name: str, target: Path) -> None:
    assets = files("imgspider.dataset.report")
    style = (assets / "report.css").read_text("utf-8")
    script = "\n".join([card_script(), *((assets / name).read_text("utf-8") for name in ("filters.js", "report.js"))])
    data: dict[str, object] = {
        "name": name + " (unfinished)" * bool(unfinished(catalog.outputs)),
        "stores": _stores(catalog, target),
        "tracking": TRACKING_PARAMETER.pattern,
    }
    columns = DescribedImages(catalog).columns
    catalog.load_side_file("broken_links", BROKEN_LINKS_FILE, dict.fromkeys(("crawl_id", "id", "found_on"), "VARCHAR"))
    catalog.define(numbers=_NUMBERS, cut_off=_CUT_OFF, page_numbers=_PAGE_NUMBERS, shown_on=_SHOWN_ON)
    catalog.define(showing=_SHOWING, showing_kept=_SHOWING_KEPT)
    views = _VIEWS | {
        "kept": _VIEWS["kept"].format(more=_annotations(columns), kept=columns.joined_to("FROM described"))
    }
    data |= {name: catalog.all(query) for name, query in (views | _CHARTS).items()}
    page = Template((assets / "report.html").read_text("utf-8")).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=orjson.dumps(data).decode().replace("<", "\\u003c"),
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    partial.write_text(page, "utf-8", newline="\n")
    partial.replace(target)


def _annotations(columns: Columns) -> str:
    """A picture's scores in words, and its group where that has several."""
    if not columns.model:
        return "NULL, NULL"
    scores = ["'sharpness ' || round(sharpness, 2)", "'text score ' || round(text_score, 3)"]
    scores += [f"""'{name}: ' || "{name}_label" """ for name in columns.classifiers]
    return f"""concat_ws(' · ', {", ".join(scores)}), if(count(*) OVER (PARTITION BY "group") > 1, "group", NULL)"""


def _stores(catalog: Catalog, target: Path) -> dict[str, list[str]]:
    """For each output, the ways from the report to its stores, which the page tries in turn.

    Raises SetupError if the store is not there at all.
    """
    ways, copies, missing = {}, target.with_name(f"{target.stem}_files"), []
    for output, files_shown in groupby(
        catalog.rows(f"FROM ({_SHOWN_FILES}) WHERE path <> '' ORDER BY ALL"), itemgetter("output")
    ):
        stores: dict[Location, None] = {}
        for path in (row["path"] for row in files_shown):
            if not (store := catalog.find_store(output, path)):
                missing.append(path)
                continue
            if not store.local:  # a browser cannot sign requests to S3
                in_store(Location.of(copies), path).write(in_store(store, path).read())
            stores[store] = None
        if not stores and not any(store.children()[1] for store in catalog.stores(output)):
            catalog.store_of(output, path)
        folders = dict.fromkeys((each.local or copies).resolve() for each in (*stores, *catalog.stores(output)))
        relative = [quote(Path(os.path.relpath(each, target.resolve().parent)).as_posix()) for each in folders]
        # A browser does not follow a symbolic link before it climbs out of a folder.
        absolute = [each.as_uri() for each, way in zip(folders, relative, strict=True) if way.startswith("..")]
        ways[str(output)] = [way + "/" for way in (*relative, *absolute)]
    if missing:
        warn(f"{len(missing)} thumbnails are missing from the store, such as {missing[0]}.")
    return ways


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
