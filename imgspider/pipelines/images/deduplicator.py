"""Decide whether a downloaded file is a new picture, a copy, a larger copy or a host's stand-in."""

from collections.abc import Sequence

from scrapy.utils.datatypes import LocalCache

from imgspider.imaging.appearance import Style
from imgspider.imaging.crops import is_larger
from imgspider.imaging.filters import is_named_placeholder
from imgspider.pipelines.images.processor import Original
from imgspider.reasons import LinkError, Reason
from imgspider.record_format import record_id
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_store import ImageStore, original_path
from imgspider.storage.known_images import KnownImages
from imgspider.storage.picture_index import Kept
from imgspider.urls.parsing import path_of

# One flat graphic under this many different paths is a host's "image removed" notice.
_STAND_IN_PATHS = 4


def placeholder_fault(url: str, info: ImageInfo) -> LinkError | None:
    """What can be told from one file alone."""
    if info.style is Style.BLANK:
        return LinkError(Reason.PLACEHOLDER, "The picture is blank.")
    redirected = info.final_url not in (None, url, info.stand_in_url)
    if info.style and is_named_placeholder(info.final_url or url) and (redirected or info.style is not Style.RICH):
        return LinkError(Reason.PLACEHOLDER, "The host answers with a stand-in for a missing picture.")
    return None


class ImageDeduplicator:
    def __init__(self, memory: KnownImages, store: ImageStore) -> None:
        self._memory = memory
        self._store = store
        self._flat_files: LocalCache[str, set[str]] = LocalCache(10_000)

    async def admit(self, batch: Sequence[tuple[str, ImageInfo, Original]]) -> None:
        """Largest first, so that of two sizes on one page only the larger is stored, whichever came first."""
        for url, info, _ in batch:
            if info.sha256 and info.style is not Style.RICH:
                paths = self._flat_files.get(info.sha256, set())
                self._flat_files[info.sha256] = paths if len(paths) >= _STAND_IN_PATHS else paths | {path_of(url)}
        for url, info, original in sorted(batch, key=lambda each: sorted(each[2].fingerprint.size)[::-1], reverse=True):
            if len(self._flat_files.get(info.sha256 or "", ())) >= _STAND_IN_PATHS:
                info.fail(LinkError(Reason.PLACEHOLDER, "The host serves this same graphic at many addresses."))
            elif path := await self._decide(record_id("image", url), info, original):
                if original.spooled:
                    await self._store.keep(original.spooled, path, info.content_type or f"image/{info.format}")
                info.path = path
                continue
            original.discard()

    async def _decide(self, image_id: str, info: ImageInfo, original: Original) -> str | None:
        """Where to store the file, or None for a copy."""
        sha256, mark = info.sha256, original.fingerprint
        assert sha256 and info.format and info.thumbnail_path
        path = original_path(sha256, info.format) if original.spooled else info.thumbnail_path
        size = info.byte_size if original.spooled else None
        info.from_earlier_run = self._memory.was_kept_earlier(image_id, sha256) and await self._store.has(path, size)
        lost = await self._lost_among(self._memory.copies_of(sha256, mark)) if self._memory.state else ()
        # No waiting from here on, or two pages could each keep the same picture.
        found = self._memory.copies_of(sha256, mark)
        # An image finds itself after a crash, and when it is fetched again because IMAGES_EXPIRES has passed.
        copies = [kept for kept in found if image_id not in (kept.id, kept.first_id) and kept.id not in lost]
        largest = max(copies, key=lambda kept: kept.fingerprint.size.area, default=None)
        held = self._memory.info_of(largest) if largest and original.spooled else None
        if largest and not ((held and held.has_only_thumbnail) or is_larger(mark, largest.fingerprint)):
            info.duplicate_of, info.duplicate_sha256 = largest.id, largest.sha256
            return None
        if (holder := self._memory.claim_content(sha256, image_id)) != image_id:
            info.duplicate_of, info.duplicate_sha256 = holder, sha256
            return None
        if first := largest and self._first_copy(largest):
            info.duplicate_of, info.duplicate_sha256 = first.id, first.sha256
        self._memory.keep(Kept(image_id, info.duplicate_of or image_id, sha256, mark))
        return path

    async def _lost_among(self, copies: list[Kept]) -> set[str]:
        """Those of earlier runs whose file this store does not have."""
        earlier = [(kept.id, info) for kept in copies if (info := self._memory.info_of(kept)) and info.from_earlier_run]
        return {
            image_id
            for image_id, info in earlier
            if not await self._store.has(str(info.path), None if info.has_only_thumbnail else info.byte_size)
        }

    def _first_copy(self, kept: Kept) -> Kept:
        """Unless its address has had another picture since."""
        first, info = self._memory.picture(kept.first_id), self._memory.info_of(kept)
        return first if first and not (info and info.duplicate_sha256 not in (None, first.sha256)) else kept
