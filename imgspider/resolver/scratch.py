"""A DuckDB database for one command. It works on disk when its tables outgrow its memory."""

import contextlib
import errno
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

_DISABLED_OPTIMIZERS = (
    # It sets room aside for the most rows that each group could have, and cannot spill that to disk.
    "top_n_window_elimination",
    # It skips blocks by their keys' ranges. Our keys are hashes, so it only costs time.
    "join_filter_pushdown",
)


@contextlib.contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """With a folder for other files. A disk that fills is an OSError, as it is anywhere else."""
    options: dict[str, Any] = {"memory_limit": "700MB", "threads": 2, "autoinstall_known_extensions": False}
    with (
        tempfile.TemporaryDirectory(prefix="imgspider-") as folder,
        duckdb.connect(config=options | {"temp_directory": str(Path(folder, "spill"))}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        database.execute(f"SET disabled_optimizers = '{','.join(_DISABLED_OPTIMIZERS)}'")
        try:
            yield database, Path(folder)
        except RuntimeError as error:  # what DuckDB makes of any exception from a signal's handler
            raise (KeyboardInterrupt if str(error) == "Query interrupted" else error) from None
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            problem = f"{str(error).partition(chr(10))[0]}. TMPDIR can name a folder with more room"
            raise OSError(errno.ENOSPC, problem, tempfile.gettempdir()) from None


def quoted(text: object) -> str:
    """A value for SQL. Binding it instead would make DuckDB import pandas, wherever that is installed."""
    return "'" + str(text).replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """DuckDB would expand its wildcards."""
    return quoted("".join(f"[{each}]" if each in "*?[" else each for each in str(path.absolute())))


def lines_query(path: Path, longest: int) -> str:
    """A table of the lines of a file. JSON has no raw control characters."""
    most = max(16_000_000, 2 * longest)  # a buffer must hold the longest line, and several are set aside
    return (
        f"read_csv({file_literal(path)}, columns={{'line': 'VARCHAR'}}, delim=chr(1), quote='', escape='', "
        f"header=false, auto_detect=false, strict_mode=false, max_line_size={most}, buffer_size={most})"
    )
