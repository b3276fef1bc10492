"""Append records to one WARC file. It outlives a crawl that is killed, so that no record is left half written."""

import contextlib
import fcntl
import os
import signal
import sys
from pathlib import Path

from imgspider.children import parent_connection


def marker_of(path: Path) -> Path:
    """It exists until the file is safely on the disk."""
    return path.with_name(f".{path.name}.open")


def main(path: Path) -> None:
    """Each record is answered with 0, or with the number of the error."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    parent, file = parent_connection(), None
    with contextlib.suppress(EOFError, OSError):
        while data := parent.recv_bytes():
            error, end = 0, file.tell() if file else 0
            try:
                if not file:
                    file = path.open("xb", buffering=0)
                    with contextlib.suppress(OSError):  # a network folder may have no locks
                        fcntl.flock(file, fcntl.LOCK_EX)
                    marker_of(path).touch()
                while file.tell() < end + len(data):
                    file.write(data[file.tell() - end :])
            except OSError as fault:
                error = fault.errno or 5
                if file:
                    file.truncate(file.seek(end))
            parent.send_bytes(bytes([error]))
    if file:
        os.fsync(file.fileno())
        marker_of(path).unlink(missing_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[2]))
