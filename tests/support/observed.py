"""Write an output by hand, as a crawl that has not been settled leaves it."""

import hashlib
import json
from collections import defaultdict

from imgspider.imaging.copies import fingerprint_fields
from imgspider.record_format import record_id
from imgspider.resolver.catalog import columns_of
from imgspider.resolver.old_files import fingerprint_of
from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location

SITE = "https://harbour.example"


def address(path):
    return path if "://" in path else SITE + path


def seen(path, *clues, caption=None, alt=None, **fields):
    """An image as a page shows it."""
    texts = [{"text": text, "source": source} for source, text in (("caption", caption), ("alt", alt)) if text]
    return {"url": address(path), "source": "img", "clues": list(clues), "texts": texts} | fields


class Observed:
    def __init__(self, folder, night=1):
        self.folder, self.lines, self._shown_on = folder, defaultdict(list), {}
        self._head = {"schema_version": 1, "crawl_id": f"night-{night}"}
        self._time = {"fetched_at": f"2026-01-{night:02}T00:00:00+00:00"}

    def _record(self, kind, url, /, **fields):
        own = {"type": kind, "id": record_id(kind, url), "url": url, "final_url": url, "depth": 0, "retryable": False}
        return dict.fromkeys(columns_of(kind)) | self._head | self._time | own | fields

    def page(self, path, *images, http_status=200, **sighting):
        url, is_ok = address(path), http_status == 200
        outcome = {"status": "ok"} if is_ok else {"status": "failed", "reason": "http_error"}
        outcome |= {"http_status": http_status, "retryable": http_status >= 500, "rendered": False}
        self.lines["previews"].append(card := self._record("preview", url, kind="page", title=path, **outcome))
        card["candidates"] = []
        if is_ok:
            read = {"id": card["id"], "url": url, "pictures": images, "is_whole": True, "unread": [], "reach": "all"}
            self.lines["sightings"].append(self._head | read | sighting)
        for each in images:
            self._shown_on.setdefault(each["url"], url)
        return self

    def file(self, path, content=None, data=None, **fields):
        """Files of the same `content` have the same bytes. With `data`, a file has pixels to compare."""
        url, sha256 = address(path), hashlib.sha256(data or (content or path).encode()).hexdigest()
        name = f"full/{sha256[:2]}/{sha256}.jpg"
        facts = {"sha256": sha256, "phash": sha256[:16], "width": 800, "height": 600, "format": "jpeg"}
        if data:
            (stored := Location.of(self.folder / "images" / name)).write(data)
            facts |= (fingerprint := fingerprint_of(stored)).size._asdict()
            self.lines["fingerprints"].append(self._head | {"sha256": sha256} | fingerprint_fields(fingerprint))
        facts |= {"byte_size": len(data or "?"), "http_status": 200, "final_url": url, "picture_kind": "photo"}
        facts = {"final_url": url} | fields if "reason" in fields else facts | fields
        more = {"url": url, "file": name, "style": "rich", "furniture": 0}
        self.lines["downloads"].append(self._head | self._time | more | facts)
        own = {key: value for key, value in facts.items() if key in columns_of("image")}
        own |= {"status": "failed"} if "reason" in fields else {"status": "ok", "path": name}
        self.lines["images"].append(self._record("image", url, page_url=self._shown_on.get(url), source="img", **own))
        return self

    def write(self, order=1):
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, lines in self.lines.items():
            with (self.folder / f"{name}.jsonl").open("w") as file:
                file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines[::order])
        return self.folder


def verdicts(*nights):
    """The images' final records, by path. The order of the lines must make no difference."""
    found = []
    for order in (1, -1):
        with resolved(find_outputs(each.write(order) for each in nights)) as catalog:
            query = "SELECT * EXCLUDE (place), place IN (SELECT place FROM kept) AS is_kept FROM images"
            found.append({row["url"].removeprefix(SITE): row for row in catalog.rows(query)})
    assert found[0] == found[1]
    return found[0]
