"""One static page about a run. The records travel as data, and the page shows a screenful at a time."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import orjson

from imgspider.dataset.output import Output, Record
from imgspider.extract.text import shorten
from imgspider.imaging.size import Size
from imgspider.urls import site_of

_MOST_SITES = 30


def write_report(output: Output, target: Path) -> None:
    assets = files("imgspider.dataset") / "report_page"
    style, script = ((assets / name).read_text("utf-8") for name in ("report.css", "report.js"))
    data = _data(output) | {
        "store": quote(Path(os.path.relpath(output.store.resolve(), target.resolve().parent)).as_posix()) + "/"
    }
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


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(output: Output) -> dict[str, object]:
    """By id, because a folder that several runs appended to has some records more than once."""
    previews: dict[str, object] = {}
    kept: dict[str, object] = {}
    refused: dict[str, list[object]] = {}
    good: dict[str, tuple[int, str]] = {}
    for record in output.records("preview"):
        _forget(record, previews, refused)
        if record["status"] == "ok":
            text = record["title"], shorten(record["description"], 160), record["site_name"]
            previews[record["id"]] = [record["final_url"], record["thumbnail_path"], *text]
        else:
            refused[record["id"]] = _refusal(record, record["url"])
    for record in output.records("image"):
        _forget(record, kept, refused, good)
        if not record["path"]:
            refused[record["id"]] = _refusal(record, record["page_url"])
            continue
        words = shorten(record["caption"] or record["alt"], 160)
        kept[record["id"]] = [
            record["page_url"],
            record["thumbnail_path"],
            words,
            record["path"],
            record["width"],
            record["height"],
        ]
        if Size(record["width"], record["height"]).is_good and not record["duplicate_of"]:
            good[record["id"]] = record["depth"], site_of(record["page_url"])
    return {
        "name": output.folder.resolve().name,
        "previews": list(previews.values()),
        "kept": list(kept.values()),
        "refused": list(refused.values()),
        "good": len(good),
        "byDepth": sorted(_counted(depth for depth, _ in good.values())),
        "bySite": _counted(site for _, site in good.values())[:_MOST_SITES],
        "byReason": _counted(row[0] for row in refused.values()),
    }


def _forget(record: Record, *tables: dict[str, Any]) -> None:
    for table in tables:
        table.pop(record["id"], None)


def _refusal(record: Record, page_url: str) -> list[object]:
    return [
        record["reason"] or "duplicate",
        record["url"],
        record["detail"] or "A copy of a picture that was kept.",
        page_url,
    ]


def _counted(values: Iterable[Any]) -> list[tuple[Any, int]]:
    return Counter(values).most_common()
