"""Who owns an output folder. Each run holds its lock, and leaves a note of what else holds its records and pictures."""

import contextlib
import fcntl
import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import orjson

from imgspider.reasons import SetupError
from imgspider.storage.locations import Location

NOTE_VERSION = 1
_FOLDER = ".runs"
# The endings of a crawl that leave it unfinished.
CUT_SHORT = ("shutdown", "start_error", "storage_error", "memusage_exceeded")


@dataclass(frozen=True, slots=True)
class RunNote:
    store: str | None = None
    state: str | None = None
    job: str | None = None
    feeds: list[str] = field(default_factory=list)
    # Which pictures it wanted, for a retry.
    arguments: dict[str, Any] = field(default_factory=dict)
    # Whether it was one of several workers, which have not compared their pictures.
    is_shared: bool = False
    # Until it has finished: a digest of its links, so that the same run can take the mark away again.
    unfinished: str | None = None
    note_version: int = NOTE_VERSION

    def file_in(self, output: Location) -> Location:
        """Runs that are alike share one, however many there are."""
        return output / _FOLDER / f"{hashlib.sha256(orjson.dumps(self)).hexdigest()[:16]}.json"

    def write(self, output: Location) -> None:
        self.file_in(output).write(orjson.dumps(asdict(self), option=orjson.OPT_INDENT_2))

    def finish(self, output: Location) -> None:
        replace(self, unfinished=None).write(output)
        for note in notes_in(output):
            if note.unfinished and (note.unfinished == self.unfinished or (self.job and note.job == self.job)):
                replace(note, unfinished=None).write(output)
                note.file_in(output).delete()


def notes_in(output: Location) -> list[RunNote]:
    notes = []
    for file in (each for each in (output / _FOLDER).children()[0] if each.address.endswith(".json")):
        try:
            if (stored := orjson.loads(file.read()))["note_version"] > NOTE_VERSION:
                raise SetupError(f"{file} was written by a newer imgspider; upgrade to read it.")
            notes.append(RunNote(**stored))
        except FileNotFoundError:  # its run has just finished
            continue
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{file} is damaged; delete it.") from None
    return notes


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
