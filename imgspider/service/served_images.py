"""The service's part of the image store: thumbnails at any size, icons, and a limit on all of it."""

import asyncio
import contextlib
import io
import logging
import os
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import PurePosixPath

from PIL import Image

from imgspider.config.model import Config
from imgspider.imaging.renditions import covering, resized
from imgspider.imaging.size import Size
from imgspider.memo import Memo
from imgspider.reasons import LinkError
from imgspider.record_format import SERVED_ICONS, SERVED_SOURCES
from imgspider.service.cache import Preview
from imgspider.storage.image_store import source_path
from imgspider.storage.locations import Location

logger = logging.getLogger(__name__)

_TOUCH_AFTER_SECONDS = 60
_TRUST_REMOTE_SECONDS = 30
_MOST_PIXELS_KEPT = 1_000_000


class ServedImages:
    def __init__(self, store: Location, config: Config) -> None:
        self._store, self._config = store, config
        # Two, so that a burst of large pictures is bounded in memory and leaves the cores to previews.
        self._threads = ThreadPoolExecutor(2, "resize")
        self._stored: Memo[str, bool] = Memo(50_000, lambda is_there: _TRUST_REMOTE_SECONDS * is_there)
        self._resized = lru_cache(128)(self._resize)

    async def missing(self, preview: Preview) -> set[str]:
        records = preview, *preview["candidates"]
        paths = {path for each in records for name in ("thumbnail_path", "icon_path") if (path := each.get(name))}
        if self._store.local:
            return {path for path in paths if not self._touch(path)}
        asked = (self._stored.get(path, partial(asyncio.to_thread, self._is_in_remote_store, path)) for path in paths)
        return {path for path, is_there in zip(paths, await asyncio.gather(*asked), strict=True) if not is_there}

    def _is_in_remote_store(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return (self._store / path).is_file()
        return True  # a store that is down has lost nothing

    def _touch(self, path: str) -> bool:
        """A file's time says when it was last wanted, and the least recently wanted are deleted first."""
        try:
            if time.time() - os.stat(file := f"{self._store}/{path}").st_mtime > _TOUCH_AFTER_SECONDS:  # noqa: PTH116
                with contextlib.suppress(OSError):
                    os.utime(file)
        except OSError:
            return False
        return True

    async def read(self, path: str) -> bytes | None:
        try:
            if self._store.local:
                return (self._store / path).read() if self._touch(path) else None
            return await asyncio.to_thread((self._store / path).read)
        except FileNotFoundError:
            return None

    async def size_within(self, path: str, most: Size) -> Size | None:
        return _size_of(data) if (data := await self.rendition(path, most, "jpeg")) else None

    async def rendition(self, path: str, most: Size | None, format_name: str, *, covers: bool = False) -> bytes | None:
        if not (stored := await self.read(path)):
            return None
        is_heavy = format_name == "png" or (covers and most and most.area > _MOST_PIXELS_KEPT)
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, self._resize if is_heavy else self._resized, path, stored, most, format_name, covers
        )

    def _resize(self, path: str, stored: bytes, most: Size | None, format_name: str, covers: bool) -> bytes:
        """From the source picture; an icon, and a thumbnail that an earlier release stored, have none."""

        def made_from(data: bytes) -> bytes:
            if covers:
                return covering(data, most or shape, format_name, self._config.max_pixels)
            return resized(data, shape, most or shape, format_name, self._config.max_pixels)

        shape = _size_of(stored)
        with contextlib.suppress(FileNotFoundError, LinkError):
            return made_from((self._store / source_path(PurePosixPath(path).stem)).read())
        return made_from(stored)

    async def keep_within_limit(self) -> None:
        while True:
            start = time.monotonic()
            try:
                await asyncio.to_thread(self.sweep)
            except OSError as error:
                logger.warning("The image store cannot be swept: %s", error)
            await asyncio.sleep(max(1 if self._store.local else 30, 100 * (time.monotonic() - start)))

    def sweep(self) -> None:
        """A picture's files go together, so that an address never gives other bytes than it did."""
        folders = [*(f"thumbs/{name}" for name in self._config.boxes), SERVED_SOURCES, SERVED_ICONS]
        groups: defaultdict[str, list[tuple[str, int, float]]] = defaultdict(list)
        for folder in folders:
            for file in (self._store / folder).stats():
                groups[file[0].rpartition("/")[2][:64]].append(file)
        over = sum(size for files in groups.values() for _, size, _ in files) - self._config.serve_store_bytes
        for files in sorted(groups.values(), key=lambda files: max(each[2] for each in files)) if over > 0 else ():
            for address, size, _ in files:
                Location(address, self._store.options).delete()
                over -= size
            if over <= 0:
                break


def _size_of(data: bytes) -> Size:
    return Size(*Image.open(io.BytesIO(data)).size)
