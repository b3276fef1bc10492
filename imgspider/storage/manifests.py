"""Who owns an output folder. Each run holds its lock, and leaves a manifest of its store, state, job and so on."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import orjson

from imgspider.reasons import SetupError
from imgspider.storage.locations import Location

MANIFEST_VERSION = 2
_FOLDER = ".runs"
# The endings of a crawl that leave it unfinished.
CUT_SHORT = ("shutdown", "start_error", "storage_error", "memusage_exceeded")


@dataclass(frozen=True, slots=True)
class RunManifest:
    store: str | None = None
    # The way there from the output, which still leads there when the two are moved together.
    relative_store: str | None = None
    state: str | None = None
    job: str | None = None
    feeds: list[str] = field(default_factory=list)
    archives: list[str] = field(default_factory=list)  # that it read or wrote: each a file, a folder or a glob
    # Which pictures it wanted, for a retry.
    arguments: dict[str, Any] = field(default_factory=dict)
    # Whether it was one of several workers, which have not compared their pictures.
    is_shared: bool = False
    # Until it has finished: a digest of its links, so that the same run can take this away again.
    unfinished: str | None = None
    note_version: int = MANIFEST_VERSION

    def file_in(self, output: Location) -> Location:
        """Runs that are alike share one, however many there are."""
        return output / _FOLDER / f"{hashlib.sha256(orjson.dumps(self)).hexdigest()[:16]}.json"

    def write(self, output: Location) -> None:
        self.file_in(output).write(orjson.dumps(asdict(self), option=orjson.OPT_INDENT_2))

    def finish(self, output: Location) -> None:
        replace(self, unfinished=None).write(output)
        for file, other in _stored_in(output):
            if other.unfinished and (other.unfinished == self.unfinished or (self.job and other.job == self.job)):
                replace(other, unfinished=None).write(output)
                file.delete()


def manifests_in(output: Location) -> list[RunManifest]:
    return [manifest for _, manifest in _stored_in(output)]


def _stored_in(output: Location) -> list[tuple[Location, RunManifest]]:
    manifests = []
    for file in (each for each in (output / _FOLDER).children()[0] if each.address.endswith(".json")):
        try:
            if (stored := orjson.loads(file.read()))["note_version"] > MANIFEST_VERSION:
                raise SetupError(f"{file} was written by a newer imgspider; upgrade to read it.")
            manifests.append((file, RunManifest(**stored)))
        except FileNotFoundError:  # its run has just finished
            continue
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{file} is damaged; delete it.") from None
    return manifests


def lock_for_writing(output: Path) -> IO[bytes]:
    """Until the file is closed. Any number of crawls may append to one output."""
    return _locked(output, fcntl.LOCK_SH, f"`imgspider forget` is at work in {output}; try again when it is done.")


@contextlib.contextmanager
def alone_in(output: Path) -> Iterator[None]:
    with _locked(output, fcntl.LOCK_EX, f"A crawl is writing to {output}. Let it finish, or stop it, and try again."):
        yield


def _locked(output: Path, how: int, refusal: str) -> IO[bytes]:
    (output / _FOLDER).mkdir(parents=True, exist_ok=True)
    file = (output / _FOLDER / "lock").open("a+b")
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise SetupError(refusal) from None
    except OSError:  # a network folder that has no locks
        pass
    return file


def relative_to(output: Location, store: str | None) -> str | None:
    return os.path.relpath(store, output.local.resolve()) if store and output.local and "://" not in store else None
