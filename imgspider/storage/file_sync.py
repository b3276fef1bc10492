"""Get files onto the disk before a commit vouches for them, so that a power cut cannot leave it a liar."""

import contextlib
import errno
import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path


class FileSync:
    """Threads start on each file at once, so a commit waits only for the last few."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4, "sync")
        self._underway: list[Future[None]] = []
        self._folders: set[Path] = set()

    def add(self, file: Path) -> None:
        self._underway.append(self._threads.submit(_sync, file))
        self._folders.update(file.parents[:2])  # its name, and that of a folder that may be new

    def wait(self) -> None:
        """Raises OSError."""
        underway, folders = self._underway, self._folders
        self._underway, self._folders = [], set()
        for each in [*underway, *(self._threads.submit(_sync, folder) for folder in folders)]:
            each.result()

    def close(self) -> None:
        self._threads.shutdown()


def _sync(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # a pipe, or a folder that cannot be synced
                raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            os.close(descriptor)
