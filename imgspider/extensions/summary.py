"""What a run did, as summary.json says it."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import orjson

from imgspider.record_format import Status
from imgspider.storage.locations import Location
from imgspider.urls.parsing import site_of

if TYPE_CHECKING:
    from imgspider.resolver.catalog import Catalog

Record = Mapping[str, Any]

SUMMARY_VERSION = 1
MOST_SITES = 10_000
_OTHER_SITES = "(other)"
SUMMARY_FILE = "summary.json"
# What is counted beside the records, each with its name among Scrapy's stats.
COUNTERS = {
    "requests": "downloader/request_count",
    "bytes_downloaded": "imgspider/bytes",
    **{
        name: f"imgspider/{name}"
        for name in (
            "trap_links",
            "action_links",
            "images_over_limit",
            "rendered_on_trial",
            "images_from_trials",
            "renderings_failed",
            "sitemaps_failed",
            "items_dropped",
            "item_errors",
        )
    },
}


class Counts:
    def __init__(self) -> None:
        self.previews: Counter[str] = Counter()
        self.images: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.kept = 0

    def add(self, record: Record) -> None:
        (self.images if record["type"] == "image" else self.previews)[str(record.get("status"))] += 1
        self.kept += bool(record.get("path"))
        if reason := record.get("reason"):
            self.reasons[str(reason)] += 1

    def as_dict(self) -> dict[str, dict[str, int]]:
        """Every status is present, so that an alert can compare it with a number."""
        return {
            "previews": {status.value: self.previews[status] for status in (Status.OK, Status.FAILED)},
            "images": {status.value: self.images[status] for status in Status},
            "reasons": dict(sorted(self.reasons.items(), key=lambda each: (-each[1], each[0]))),
        }


class Summary:
    def __init__(self) -> None:
        self.started_at, self._start = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic()
        self.counters: Counter[str] = Counter()
        self.total = Counts()
        self.sites: defaultdict[str, Counts] = defaultdict(Counts)
        self.examples: dict[str, str] = {}
        self.first_preview: Record | None = None
        self.thumbnails = 0
        self.bytes_stored = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def add(self, record: Record) -> None:
        site = site_of(str(record.get("page_url") or record.get("final_url") or record["url"]))
        self.total.add(record)
        self._counts_of(site).add(record)
        if reason := record.get("reason"):
            self.examples.setdefault(str(reason), str(record.get("detail")))
        if record["type"] == "preview":
            self.first_preview = self.first_preview or record
            self.thumbnails += bool(record.get("thumbnail_url") or record.get("thumbnail_path"))
        elif record.get("status") == Status.OK and record.get("path") != record.get("thumbnail_path"):
            self.bytes_stored += record.get("byte_size") or 0

    def recount(self, catalog: "Catalog") -> None:
        """Count the settled records in place of those that streamed by."""
        self.total, self.sites, self.examples = Counts(), defaultdict(Counts), {}
        self.first_preview, self.thumbnails, self.bytes_stored = None, 0, 0
        shared = "type, url, final_url, status, reason, detail, thumbnail_path"
        for query in (
            f"{shared}, title, description, thumbnail_url FROM previews",
            f"{shared}, page_url, path, byte_size FROM images",
        ):
            for record in catalog.rows(f"SELECT {query}"):
                self.add(record)

    def write(self, output: Location, crawl_id: str, ending: str, error: str | None, store: str) -> None:
        summary = {
            "schema_version": SUMMARY_VERSION,
            "crawl_id": crawl_id,
            "started_at": self.started_at,
            "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(self.seconds, 3),
            "finish_reason": ending,
            "error": error,
            "images_store": store,
            **{name: self.counters[name] for name in COUNTERS},
            "bytes_stored": self.bytes_stored,
            **self.total.as_dict(),
            "sites": {site: counts.as_dict() for site, counts in self.sites.items()},
        }
        (output / SUMMARY_FILE).write(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))

    def _counts_of(self, site: str) -> Counts:
        return self.sites[site if site in self.sites or len(self.sites) < MOST_SITES else _OTHER_SITES]


def finished_summary(output: Location) -> dict[str, Any] | None:
    """The summary of a run that came to its end there."""
    try:
        stored = dict(orjson.loads((output / SUMMARY_FILE).read()))
    except (OSError, ValueError, TypeError):
        return None
    return stored if stored.get("finish_reason") == "finished" else None
