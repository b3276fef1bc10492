"""Put files in IMAGES_STORE so that none is ever seen half written."""

import contextlib
import io
import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scrapy.pipelines.files import FSFilesStore
from scrapy.utils.defer import ensure_awaitable

from imgspider.reasons import STORAGE_ERRORS, SetupError, StorageError
from imgspider.record_format import HELD, SERVED_ICONS, SERVED_SOURCES
from imgspider.storage.file_sync import FileSync

logger = logging.getLogger(__name__)

# For IMAGES_STORE, where thumbnails go to a caller and nothing is kept.
NO_STORE = "none://"


def thumbnail_path(sha256: str, name: str) -> str:
    return f"thumbs/{name}/{sha256[:2]}/{sha256}.jpg"


def source_path(sha256: str) -> str:
    return f"{SERVED_SOURCES}/{sha256[:2]}/{sha256}"


def _is_whole(file: Path, size: int | None) -> bool:
    try:
        return 0 < (found := file.stat().st_size) == (size or found)
    except OSError:
        return False


class ImageStore:
    """Wraps any of Scrapy's stores. A file is first spooled; then it is held, renamed into place or uploaded."""

    keeps_sources = False
    icons = "icons"

    def __init__(
        self,
        store: Any,
        run_id: str,
        others: Iterable[str] = (),
        sync: FileSync | None = None,
        output: Path | None = None,
    ) -> None:
        """`others` are the stores of earlier runs. With an `output`, held files outlast this process."""
        self._store, self._sync = store, sync
        self._root = Path(store.basedir) if isinstance(store, FSFilesStore) else None
        self._spool = (self._root or Path(tempfile.gettempdir())) / f".partial-{run_id}"
        self.held = (self._root or output) / f"{HELD}{run_id}" if output else self._spool
        self._earlier = [Path(each) for each in others if self._root and os.path.isdir(each)]  # noqa: PTH112 - never raises
        self._numbers = itertools.count()
        self.close()  # a killed run of this job left its spool behind
        try:
            self._spool.mkdir()
        except OSError as error:
            raise SetupError(f"IMAGES_STORE={self._root} cannot be written: {error.strerror}.") from None

    def spool(self, data: bytes) -> Path:
        """Safe to call from any thread."""
        path = self._spool / str(next(self._numbers))
        try:
            path.write_bytes(data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._spool.parent)) from None
        return path

    def hold(self, spooled: Path, path: str) -> None:
        """Set a file aside, out of sight of other runs, until it is known whether it is kept."""
        self._move(spooled, self.held / path)

    def holds(self, path: str) -> bool:
        return (self.held / path).is_file()

    async def release(self, path: str, content_type: str) -> None:
        """Put a held file in the store. Another address with the same bytes may have done so already."""
        if self.holds(path):
            await self.keep(self.held / path, path, content_type)

    def _move(self, file: Path, target: Path) -> None:
        try:
            file.replace(target)
        except OSError:  # the folder is new, or on another disk
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.move(file, target.with_suffix(".partial"))).replace(target)
        if self._sync:
            self._sync.add(target)

    async def keep(self, spooled: Path, path: str, content_type: str) -> None:
        if self._root:
            self._move(spooled, self._root / path)
            return
        data = io.BytesIO(spooled.read_bytes())
        spooled.unlink()
        try:
            await ensure_awaitable(self._store.persist_file(path, data, None, headers={"Content-Type": content_type}))
        except Exception as error:  # each remote store has errors of its own
            raise StorageError(f"IMAGES_STORE refused {path} ({error})") from error

    async def has(self, path: str, size: int | None) -> bool:
        """Whole. A file that an earlier run stored in another folder is brought in, so that this run's paths hold."""
        if not self._root:
            with contextlib.suppress(Exception):  # each remote store has errors of its own
                return bool(await ensure_awaitable(self._store.stat_file(path, None)))
            return False
        if _is_whole(self._root / path, size):
            return True
        if source := next((folder / path for folder in self._earlier if _is_whole(folder / path, size)), None):
            try:
                (copy := self._spool / str(next(self._numbers))).hardlink_to(source)
            except OSError:  # on another disk
                copy = self.spool(source.read_bytes())
            await self.keep(copy, path, "")
        return bool(source)

    def local_path(self, path: str) -> Path | None:
        return self._root / path if self._root else None

    def close(self) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(self._spool)


class ServedImageStore(ImageStore):
    """The service's. A write that fails costs one picture, which the server notices when it looks for the file."""

    keeps_sources = True
    icons = SERVED_ICONS

    def spool(self, data: bytes) -> Path:
        try:
            self._spool.mkdir(parents=True, exist_ok=True)
            return super().spool(data)
        except OSError as error:
            logger.warning("A picture could not be stored: %s", error)
            return self._spool

    async def keep(self, spooled: Path, path: str, content_type: str) -> None:
        try:
            if spooled != self._spool:
                await super().keep(spooled, path, content_type)
        except STORAGE_ERRORS as error:
            logger.warning("A picture could not be stored: %s", error)
            with contextlib.suppress(OSError):
                spooled.unlink()
