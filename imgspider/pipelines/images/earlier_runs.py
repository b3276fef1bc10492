"""What earlier runs knew of a picture, as far as it can still be relied on."""

from imgspider.config.model import Config
from imgspider.imaging.copies import compare_copies
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.reasons import Reason
from imgspider.record_format import identity_by_content, record_id
from imgspider.storage.database import key_of
from imgspider.storage.image_cache import ImageInfo, image_key
from imgspider.storage.image_index import Kept
from imgspider.storage.image_store import ImageStore, thumbnail_path
from imgspider.storage.known_images import KnownImages
from imgspider.storage.objections import Objection
from imgspider.storage.observations import Observations
from imgspider.storage.takedowns import FORGOTTEN


class EarlierRuns:
    """A harvest changes the state only when it settles, so every page of a night is given the same answers."""

    def __init__(
        self, memory: KnownImages, store: ImageStore, config: Config, observations: Observations | None
    ) -> None:
        assert memory.state
        self._memory, self._state, self._store, self._config = memory, memory.state, store, config
        self._observations = observations

    def was_kept(self, url: str) -> bool:
        return bool((info := self._state.image(image_key(url), at_any_age=True)) and info.harvested)

    def is_forgotten(self, url: str, info: ImageInfo) -> bool:
        takedowns = self._state.takedowns
        kept = takedowns.pictures and self._state.pictures.get(key_of(info.duplicate_of or record_id("image", url)))
        return takedowns.covers(info.final_url) or bool(kept and takedowns.shows(kept.fingerprint))

    def recall_objections(self, url: str, info: ImageInfo) -> None:
        """Write down what has been said against the picture, since a page that said it may fail tonight."""
        if not self._observations:
            return
        hashes = [info.sha256, info.duplicate_sha256]
        # An image that has opted out is not downloaded, so only the state can tell which picture it is.
        if info.reason is Reason.OPTED_OUT and not info.sha256 and info.detail != FORGOTTEN.detail:
            before = self._state.image(image_key(url), at_any_age=True)
            for name in filter(None, (before.sha256, before.duplicate_sha256) if before else ()):
                self._observations.add_recalled(Objection(url, sha256=name))
        for objection in self._state.objections.about(url, hashes):
            self._observations.add_recalled(objection)

    async def recognise(self, url: str, info: ImageInfo, fingerprint: Fingerprint | None) -> None:
        """Write down the earlier files of the same picture. Only a file that has just come has a fingerprint."""
        own_id, index = record_id("image", url), self._state.pictures
        if not (fingerprint and info.sha256):
            if info.harvested and (kept := index.get(key_of(own_id if info.path else str(info.duplicate_of)))):
                self._observe(kept, has_file=True)
            return
        if (before := self._state.image(key_of(own_id), at_any_age=True)) and before.sha256 == info.sha256:
            if before.path and before.path == info.file and await self._has_file(before):
                info.path, info.from_earlier_run = before.path, True
            info.from_earlier_run |= bool(before.duplicate_of and not before.path)
        for kept in index.copies_of(info.sha256, fingerprint):
            held = self._state.image(key_of(kept.id), at_any_age=True)
            # An original is worth more than the thumbnail that an earlier run kept in its place.
            can_serve = held and held.path and not (held.has_only_thumbnail and info.file != info.thumbnail_path)
            is_as_good = kept.id != own_id and compare_copies(kept.fingerprint, fingerprint) >= 0
            has_file = bool(held and can_serve and is_as_good and await self._has_file(held))
            if has_file and not info.harvested:
                info.duplicate_of, info.duplicate_sha256 = kept.id, kept.sha256
            self._observe(kept, has_file=has_file)

    async def _has_file(self, info: ImageInfo) -> bool:
        return await self._store.has(str(info.path), None if info.has_only_thumbnail else info.byte_size)

    def _observe(self, kept: Kept, *, has_file: bool) -> None:
        self._memory.add_fingerprint(kept.sha256, kept.fingerprint)
        info = self._state.image(key_of(kept.id), at_any_age=True)
        if not (self._observations and info):
            return
        self._observations.add_fingerprint(
            kept.sha256,
            kept.fingerprint,
            id=kept.id,
            path=info.path if has_file else None,
            format=info.format,
            byte_size=info.byte_size,
            identity=info.identity or identity_by_content(info.duplicate_sha256 or kept.sha256),
        )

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
        holder = self._state.image(key_of(copy.duplicate_of), at_any_age=True)
        if not (holder and holder.path) or copy.duplicate_sha256 not in (None, holder.sha256):
            return None
        copy.duplicate_sha256 = holder.sha256
        return holder
