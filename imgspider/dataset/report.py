"""One static page about a run. The records travel as data, and the page shows a screenful at a time."""

import base64
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

import orjson

from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs
from imgspider.dataset.output import in_store, unfinished
from imgspider.dataset.sightings import SITE
from imgspider.dataset.texts import describe_kept
from imgspider.storage.locations import Location

_MOST_SITES = 30
_GOOD = "least(width, height) >= 200 AND greatest(width, height) <= 2 * least(width, height)"
_OTHER = "nullif(final_url, url)"
# Where the largest rendition could not be had, its address is dead, and the picture came from the other.
_WORKING = f"if(detail IS NULL, url, final_url), if(detail IS NULL, {_OTHER}, url)"
_PAGES = """
    CREATE TABLE pages_of AS SELECT url, list(DISTINCT page_url) AS pages
    FROM sightings ANTI JOIN endings USING (url, page) GROUP BY url"""
_ON_PAGES = "coalesce(pages_of.pages, [a.page_url])"
_OVER_LIMIT = "SELECT page AS id, arg_max(over_limit, run) AS over_limit FROM visits GROUP BY page"
# report.js names these columns, in this order.
_VIEWS = {
    "previews": f"SELECT url, {_OTHER}, output, thumbnail_path, title, description[:160], site_name, page_type, price, "
    "currency, duration, thumbnail_alt, icon_path, thumbnail_kind, thumbnail_url, over_limit, layout, "
    "thumbnail_width, thumbnail_height, thumbnail_focus::DOUBLE[], sensitive FROM previews a "
    f"LEFT JOIN ({_OVER_LIMIT}) USING (id) WHERE status = 'ok'",
    "kept": f"SELECT {_WORKING}, output, thumbnail_path, if(len(pages) > 0, pages, [page_url]), width, height, "
    "text[:160], path, picture_kind, [(each.text[:300], each.source) FOR each IN texts[:10]], creator, "
    "{more} FROM ({kept}) a",
    "duplicates": f"SELECT a.url, nullif(a.final_url, a.url), b.output, b.thumbnail_path, {_ON_PAGES}, a.width, "
    "a.height, b.url, b.path, a.picture_kind FROM images a JOIN copies USING (id) LEFT JOIN pages_of USING (url) "
    "LEFT JOIN kept b ON b.id = kept_id",
    "refused": f"SELECT url, {_OTHER}, reason, detail, {_ON_PAGES}, width, height, picture_kind FROM images a "
    "LEFT JOIN pages_of USING (url) WHERE reason IS NOT NULL",
    "failed": f"SELECT url, {_OTHER}, reason, detail FROM previews a WHERE status <> 'ok'",
}
_CHARTS = {
    "byDepth": f"SELECT depth, count(*) FROM kept WHERE {_GOOD} GROUP BY 1 ORDER BY 1",
    "bySite": f"SELECT {SITE.format('page_url')}, count(*) FROM kept WHERE {_GOOD} GROUP BY 1 ORDER BY 2 DESC, 1 "
    f"LIMIT {_MOST_SITES}",
    "byReason": "SELECT reason, count(*) FROM images WHERE reason IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1",
    "byFailure": "SELECT reason, count(*) FROM previews WHERE status <> 'ok' GROUP BY 1 ORDER BY 2 DESC, 1",
}
_SHOWN_FILES = (
    "SELECT output, thumbnail_path AS path FROM kept UNION SELECT output, thumbnail_path FROM previews "
    "UNION SELECT output, icon_path FROM previews"
)


def write_report(catalog: Catalog, name: str, target: Path) -> None:
    assets = files("imgspider.dataset") / "report_page"
    style = (assets / "report.css").read_text("utf-8")
    scripts = files("imgspider") / "card.js", assets / "filters.js", assets / "report.js"
    script = "\n".join(each.read_text("utf-8") for each in scripts)
    data: dict[str, object] = {
        "name": name + " (unfinished)" * bool(unfinished(catalog.outputs)),
        "stores": _stores(catalog, target),
    }
    describe_kept(catalog, inputs := Inputs(catalog, KEPT_AND_COPIES), inputs.caption_column())
    catalog.all(_PAGES)
    columns = Columns(catalog)
    views = _VIEWS | {
        "kept": _VIEWS["kept"].format(more=_annotations(columns), kept=columns.joined_to("FROM described"))
    }
    data |= {view: catalog.all(f"{query} ORDER BY a.place") for view, query in views.items()}
    data |= {chart: catalog.all(query) for chart, query in _CHARTS.items()}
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

    Raises SetupError if the pictures are not there.
    """
    ways = {}
    for output, path in catalog.all(f"SELECT output, min(path) FROM ({_SHOWN_FILES}) WHERE path <> '' GROUP BY 1"):
        if not (first := catalog.store_of(output, path).local):  # a browser cannot sign requests to S3
            first = target.with_name(f"{target.stem}_files")
            for row in catalog.rows(f"SELECT * FROM ({_SHOWN_FILES}) WHERE output = ? AND path <> ''", output):
                in_store(Location.of(first), row["path"]).write(catalog.file(row).read())
        others = (store.local for number in range(len(catalog.outputs)) for store in catalog.stores(number))
        folders = dict.fromkeys(each.resolve() for each in (first, *filter(_is_a_store, others)) if each)
        relative = [quote(Path(os.path.relpath(each, target.resolve().parent)).as_posix()) for each in folders]
        # A browser does not follow a symbolic link before it climbs out of a folder.
        absolute = [each.as_uri() for each, way in zip(folders, relative, strict=True) if way.startswith("..")]
        ways[str(output)] = [way + "/" for way in (*relative, *absolute)]
    return ways


def _is_a_store(folder: Path | None) -> bool:
    return bool(folder and (folder / "thumbs").is_dir())


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
