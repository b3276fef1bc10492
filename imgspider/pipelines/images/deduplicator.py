"""The provisional verdict on a file: a new picture, a copy, or a better copy. Items stream with it."""

from imgspider.imaging.copies import compare_copies
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.record_format import record_id
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_index import Kept
from imgspider.storage.image_store import ImageStore
from imgspider.storage.known_images import KnownImages


class ImageDeduplicator:
    def __init__(self, memory: KnownImages, store: ImageStore, *, is_final: bool) -> None:
        """A run that will not settle has no use for the files of copies."""
        self._memory, self._store, self._is_final = memory, store, is_final

    async def admit(self, url: str, info: ImageInfo, fingerprint: Fingerprint, *, is_a_row: bool) -> None:
        """A list seldom has copies, so its rows are not compared until the run settles."""
        assert info.file and info.sha256
        image_id, holder = record_id("image", url), None
        is_compared = self._is_final or not is_a_row
        if not info.harvested:
            # An image finds itself after a crash. Nothing waits before it is indexed, or two pages could each keep it.
            alike = self._memory.kept.copies_of(info.sha256, fingerprint) if is_compared else ()
            copies = [each for each in alike if each.id != image_id]
            better = next((each for each in copies if compare_copies(each.fingerprint, fingerprint) >= 0), None)
            if other := better or next(iter(copies), None):
                info.duplicate_of, info.duplicate_sha256 = other.id, other.sha256
            if not better and (holder := self._memory.claim_content(info.sha256, image_id)) != image_id:
                info.duplicate_of, info.duplicate_sha256 = holder, info.sha256
        if info.path or holder == image_id:
            if is_compared:
                self._memory.kept.add(Kept(image_id, info.sha256, fingerprint))
            await self._store.release(info.file, info.content_type or f"image/{info.format}")
            info.path = info.file
        elif self._is_final:
            (self._store.held / info.file).unlink(missing_ok=True)
