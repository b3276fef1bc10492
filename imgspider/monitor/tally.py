"""Counts of a run's records."""

from collections import Counter, defaultdict

from imgspider.items import ImageItem, PreviewItem, Record, Status

SUMMARY_VERSION = 1
MOST_SITES = 10_000
_OTHER_SITES = "(other)"


class Counts:
    def __init__(self) -> None:
        self.previews: Counter[str] = Counter()
        self.images: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        (self.images if isinstance(record, ImageItem) else self.previews)[record.status.value] += 1
        if record.reason:
            self.reasons[record.reason.value] += 1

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
        self.examples: dict[str, Record] = {}
        self.first_preview: PreviewItem | None = None
        self.thumbnails = 0
        self.bytes_stored = 0

    def add(self, record: Record, site: str) -> None:
        self.total.add(record)
        self.sites[site if site in self.sites or len(self.sites) < MOST_SITES else _OTHER_SITES].add(record)
        if record.reason:
            self.examples.setdefault(record.reason, record)
        if isinstance(record, PreviewItem):
            self.first_preview = self.first_preview or record
            self.thumbnails += bool(record.thumbnail_url or record.thumbnail_path)
        elif isinstance(record, ImageItem) and record.status is Status.OK:
            self.bytes_stored += record.byte_size or 0
