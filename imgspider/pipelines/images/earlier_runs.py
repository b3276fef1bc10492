"""What earlier runs knew of a picture, as far as it can still be relied on."""

from imgspider.config.model import Config
from imgspider.record_format import record_id
from imgspider.storage.database import key_of
from imgspider.storage.image_cache import ImageInfo, image_key
from imgspider.storage.image_store import ImageStore, thumbnail_path
from imgspider.storage.known_images import KnownImages


class EarlierRuns:
    def __init__(self, memory: KnownImages, store: ImageStore, config: Config) -> None:
        assert memory.state
        self._memory, self._state, self._store, self._config = memory, memory.state, store, config

    def was_kept(self, url: str) -> bool:
        return bool((info := self._state.image(image_key(url), at_any_age=True)) and info.harvested)

    def is_forgotten(self, url: str, info: ImageInfo) -> bool:
        takedowns = self._state.takedowns
        kept = takedowns.pictures and self._memory.picture(info.duplicate_of or record_id("image", url))
        return takedowns.covers(info.final_url) or bool(kept and takedowns.shows(kept.fingerprint))

    async def get(self, url: str, *, with_login: bool) -> ImageInfo | None:
        """None where the picture has to be downloaded, whatever its server would say."""
        info = self._state.image(image_key(url))
        # A member and a guest may be given different pictures under one validator.
        if not info or info.with_login != with_login:
            return None
        if info.reason or not info.sha256:
            return info
        holder = info if info.path or not info.duplicate_of else self._holder_of(info)
        if not holder or (info.has_only_thumbnail and self._config.keep_originals):
            return None
        thumbnails = [thumbnail_path(info.sha256, name) for name in self._config.boxes] if info.thumbnail_path else []
        files: dict[str, int | None] = dict.fromkeys(filter(None, [*thumbnails, info.thumbnail_path]))
        if holder.path:
            files[holder.path] = None if holder.has_only_thumbnail else holder.byte_size
        return info if all([await self._store.has(path, size) for path, size in files.items()]) else None

    def _holder_of(self, copy: ImageInfo) -> ImageInfo | None:
        """What it is a duplicate of, unless that address has another picture by now, or none."""
        assert copy.duplicate_of
        if self._memory.is_superseded(copy.duplicate_of):
            return None
        holder = self._state.image(key_of(copy.duplicate_of), at_any_age=True)
        if not (holder and holder.path) or copy.duplicate_sha256 not in (None, holder.sha256):
            return None
        copy.duplicate_sha256 = holder.sha256
        return holder
