"""Open one of our SQLite files, checking that it is ours and of a version that this release reads."""

import hashlib
import logging
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from imgspider.reasons import SetupError

logger = logging.getLogger(__name__)

_NETWORK_FOLDERS = (
    "nfs",
    "cifs",
    "smb",
    "ceph",
    "lustre",
    "afs",
    "fuse.sshfs",
    "fuse.glusterfs",
    "fuse.s3",
    "fuse.gcs",
)


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # four letters, kept as SQLite's application id
    version: int
    schema: str  # of version 1
    migrations: tuple[str, ...] = ()  # to version 2, 3 and so on


def open_database(
    path: Path | None, file_format: Format, setting: str, *, exclusive: bool = False
) -> sqlite3.Connection:
    """With no path, a private file that SQLite deletes afterwards."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path or "", timeout=1 if exclusive else 60)
        if exclusive:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
        with database:
            database.execute("BEGIN IMMEDIATE")
            _bring_up_to_date(database, file_format, f"{setting}: {path}")
        _choose_journal(database, path, exclusive)
    except (OSError, sqlite3.Error) as error:
        problem = "another crawl is using it" if "locked" in str(error) else getattr(error, "strerror", error)
        raise SetupError(f"{setting}: {path} cannot be opened: {problem}.") from None
    return database


def _bring_up_to_date(database: sqlite3.Connection, file_format: Format, name: str) -> None:
    run, application_id = database.execute, int.from_bytes(file_format.name.encode())
    if not run("SELECT 1 FROM sqlite_master").fetchone():
        run(f"PRAGMA application_id = {application_id}")
    if run("PRAGMA application_id").fetchone()[0] != application_id:
        raise SetupError(f"{name} is some other database; name a new file.")
    if (version := run("PRAGMA user_version").fetchone()[0]) > file_format.version:
        raise SetupError(f"{name} was written by a newer imgspider; upgrade to read it.")
    for script in (file_format.schema, *file_format.migrations)[version:]:
        for statement in script.split(";"):
            run(statement)
        run(f"PRAGMA user_version = {file_format.version}")


def _choose_journal(database: sqlite3.Connection, path: Path | None, exclusive: bool) -> None:
    """With WAL a commit survives the death of the process without waiting for the disk.

    It needs memory that only one machine can share, unless the file is held exclusively.
    """
    is_remote = bool(path and _is_on_network_folder(path))
    if is_remote:
        logger.warning("%s is on a network folder. It is as safe as that folder's locks; prefer a local disk.", path)
    for attempts_left in reversed(range(600)):
        try:
            database.execute(f"PRAGMA journal_mode = {'DELETE' if is_remote and not exclusive else 'WAL'}")
            break
        except sqlite3.OperationalError as error:  # this statement ignores the timeout
            if exclusive or not attempts_left or "locked" not in str(error):
                raise
            time.sleep(0.05)
    database.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000")


def _is_on_network_folder(path: Path, mounts: Path = Path("/proc/mounts")) -> bool:
    lines = mounts.read_text(errors="replace").splitlines() if mounts.exists() else []
    kinds = {Path(point.replace("\\040", " ")): kind for _, point, kind, *_ in map(str.split, lines)}
    return next((kinds[each] for each in path.resolve().parents if each in kinds), "").startswith(_NETWORK_FOLDERS)


def copy_database(source: Path, target: Path) -> None:
    """With whatever is still in its write-ahead log."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def key_of(record_id: str) -> int:
    """A record's id, cut to what SQLite indexes fastest."""
    try:
        return int(record_id[:16], 16) >> 1
    except ValueError:  # an id of a user's own
        return int.from_bytes(hashlib.sha256(record_id.encode(errors="replace")).digest()[:8]) >> 1
