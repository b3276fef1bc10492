"""Counts of a run's records."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from imgspider.record_format import Status
from imgspider.urls.parsing import site_of

Record = Mapping[str, Any]

SUMMARY_VERSION = 1
MOST_SITES = 10_000
_OTHER_SITES = "(other)"


class Counts:
    def __init__(self) -> None:
        self.previews: Counter[str] = Counter()
        self.images: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        (self.images if record["type"] == "image" else self.previews)[str(record.get("status"))] += 1
        if reason := record.get("reason"):
            self.reasons[str(reason)] += 1

    def merge(self, other: "Counts") -> None:
        self.previews += other.previews
        self.images += other.images
        self.reasons += other.reasons

    def as_dict(self) -> dict[str, dict[str, int]]:
        """Every status is present, so that an alert can compare it with a number."""
        return {
            "previews": {status.value: self.previews[status] for status in (Status.OK, Status.FAILED)},
            "images": {status.value: self.images[status] for status in Status},
            "reasons": dict(self.reasons.most_common()),
        }


class Tally:
    def __init__(self) -> None:
        self.total = Counts()
        self.sites: defaultdict[str, Counts] = defaultdict(Counts)
        self.examples: dict[str, str] = {}
        self.first_preview: Record | None = None
        self.thumbnails = 0
        self.bytes_stored = 0
        # Items that a user's pipeline dropped, or failed on.
        self.dropped = self.errors = 0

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

    def merge(self, other: "Tally") -> None:
        self.total.merge(other.total)
        for site, counts in other.sites.items():
            self._counts_of(site).merge(counts)
        self.examples = other.examples | self.examples
        self.first_preview = self.first_preview or other.first_preview
        self.thumbnails += other.thumbnails
        self.bytes_stored += other.bytes_stored

    def as_dict(self) -> dict[str, Any]:
        sites = {site: counts.as_dict() for site, counts in self.sites.items()}
        return {"bytes_stored": self.bytes_stored, **self.total.as_dict(), "sites": sites}

    def _counts_of(self, site: str) -> Counts:
        return self.sites[site if site in self.sites or len(self.sites) < MOST_SITES else _OTHER_SITES]
