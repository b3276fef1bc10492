"""One static page about a run. The records travel as data, and the page shows a screenful at a time."""

import base64
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

import orjson

from imgspider.dataset.card import SITE
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import Inputs, member
from imgspider.dataset.output import in_store, unfinished

_MOST_SITES = 30
_GOOD = "least(width, height) >= 200 AND greatest(width, height) <= 2 * least(width, height)"
_OTHER = "nullif(final_url, url)"
# report.js names these columns, in this order.
_VIEWS = {
    "previews": f"SELECT url, {_OTHER}, output, thumbnail_path, title, description[:160], site_name, page_type, price, "
    "currency, duration, thumbnail_alt, icon_path FROM previews WHERE status = 'ok'",
    "kept": f"SELECT url, {_OTHER}, output, thumbnail_path, page_url, width, height, "
    "coalesce({listed_caption}, caption, alt)[:160], path FROM kept",
    "duplicates": "SELECT a.url, nullif(a.final_url, a.url), b.output, b.thumbnail_path, a.page_url, "
    "a.width, a.height, b.url, b.path FROM images a JOIN copies USING (id) LEFT JOIN kept b ON b.id = kept_id",
    "refused": f"SELECT url, {_OTHER}, reason, detail, page_url, width, height FROM images WHERE reason IS NOT NULL",
    "failed": f"SELECT url, {_OTHER}, reason, detail FROM previews WHERE status <> 'ok'",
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
    style, script = ((assets / name).read_text("utf-8") for name in ("report.css", "report.js"))
    data: dict[str, object] = {
        "name": name + " (unfinished)" * bool(unfinished(catalog.outputs)),
        "stores": _stores(catalog, target),
    }
    column = (inputs := Inputs(catalog, "kept")).caption_column()
    listed_caption = (
        f"if(source = 'link', nullif({member(inputs.names[column])} ->> '$', ''), NULL)" if column else "NULL"
    )
    for view, query in _VIEWS.items():
        order = "a.place" if "images a" in query else "place"
        data[view] = catalog.all(f"{query.format(listed_caption=listed_caption)} ORDER BY {order}")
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


def _stores(catalog: Catalog, target: Path) -> dict[str, str]:
    """For each output, the way from the report to its store. Raises SetupError if the pictures are not there."""
    ways = {}
    for output, path in catalog.all(f"SELECT output, min(path) FROM ({_SHOWN_FILES}) WHERE path <> '' GROUP BY 1"):
        store = catalog.store_of(output, path)
        if not (folder := store.local):  # a browser cannot sign requests to S3
            folder = target.with_name(f"{target.stem}_files")
            for row in catalog.rows(f"SELECT path FROM ({_SHOWN_FILES}) WHERE output = ? AND path <> ''", output):
                in_store(store.of(folder), row["path"]).write(in_store(store, row["path"]).read())
        ways[str(output)] = quote(Path(os.path.relpath(folder.resolve(), target.resolve().parent)).as_posix()) + "/"
    return ways


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
