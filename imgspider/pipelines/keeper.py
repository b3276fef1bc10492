"""Decide whether a downloaded file is a new picture, a copy, a larger copy or a host's stand-in."""

from collections.abc import Sequence

from scrapy.utils.datatypes import LocalCache

from imgspider.frontier.database import key_of
from imgspider.frontier.job import Job
from imgspider.frontier.looks import Look
from imgspider.frontier.pictures import Kept
from imgspider.imaging.appearance import Style
from imgspider.imaging.filters import is_named_placeholder
from imgspider.items import record_id
from imgspider.pipelines.darkroom import Original
from imgspider.pipelines.store import Store, original_path
from imgspider.reasons import LinkError, Reason
from imgspider.urls import path_of

# One flat graphic under this many different paths is a host's "image removed" notice.
_STAND_IN_PATHS = 4


def placeholder_fault(url: str, look: Look) -> LinkError | None:
    """What can be told from one file alone."""
    if look.style is Style.BLANK:
        return LinkError(Reason.PLACEHOLDER, "The picture is blank.")
    redirected = look.final_url not in (None, url, look.stand_in_url)
    if look.style and is_named_placeholder(look.final_url or url) and (redirected or look.style is not Style.RICH):
        return LinkError(Reason.PLACEHOLDER, "The host answers with a stand-in for a missing picture.")
    return None


class Keeper:
    def __init__(self, job: Job, store: Store) -> None:
        self._job = job
        self._store = store
        self._indexes = [job.pictures, *([job.history.pictures] if job.history else [])]
        self._flat_files: LocalCache[str, set[str]] = LocalCache(10_000)

    async def admit(self, batch: Sequence[tuple[str, Look, Original]]) -> None:
        """Largest first, so that of two sizes on one page only the larger is stored, whichever came first."""
        for url, look, _ in batch:
            if look.sha256 and look.style is not Style.RICH:
                paths = self._flat_files.get(look.sha256, set())
                self._flat_files[look.sha256] = paths if len(paths) >= _STAND_IN_PATHS else paths | {path_of(url)}
        for url, look, original in sorted(batch, key=lambda each: -each[2].fingerprint.size.area):
            if len(self._flat_files.get(look.sha256 or "", ())) >= _STAND_IN_PATHS:
                look.fail(LinkError(Reason.PLACEHOLDER, "The host serves this same graphic at many addresses."))
            elif path := self._decide(record_id("image", url), look, original):
                await self._store.keep(original.spooled, path, look.content_type or f"image/{look.format}")
                look.path = path
                continue
            original.spooled.unlink()

    def _decide(self, image_id: str, look: Look, original: Original) -> str | None:
        """Where to store the file, or None for a copy."""
        sha256, mark = look.sha256, original.fingerprint
        assert sha256 and look.format
        found = [kept for index in self._indexes for kept in index.copies_of(sha256, mark)]
        # An image finds itself after a crash, and when it is fetched again because IMAGES_EXPIRES has passed.
        earlier = self._job.history and self._job.history.pictures.get(key_of(image_id))
        look.from_earlier_run = bool(earlier and earlier.sha256 == sha256)
        copies = [kept for kept in found if image_id not in (kept.id, kept.first_id)]
        largest = max(copies, key=lambda kept: kept.fingerprint.size.area, default=None)
        if largest and largest.fingerprint.size.area >= mark.size.area:
            look.duplicate_of = largest.id
            return None
        if (holder := self._job.backlog.claim_content(sha256, image_id)) != image_id:
            look.duplicate_of = holder
            return None
        look.duplicate_of = largest.first_id if largest else None
        self._job.pictures.add(Kept(image_id, look.duplicate_of or image_id, sha256, mark))
        return original_path(sha256, look.format)
