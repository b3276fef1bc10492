"""A DuckDB database for one command. It works on disk when its tables outgrow its memory."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb


@contextlib.contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """With the folder that holds it, for other files."""
    options: dict[str, Any] = {"memory_limit": "700MB", "threads": 2, "autoinstall_known_extensions": False}
    with (
        tempfile.TemporaryDirectory(prefix="imgspider-") as folder,
        duckdb.connect(Path(folder, "scratch.duckdb"), config=options) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        # It sets room aside for the most rows that each group could have, and cannot spill that to disk.
        database.execute("SET disabled_optimizers = 'top_n_window_elimination'")
        yield database, Path(folder)


def lines_query(longest: int) -> str:
    """A table of the lines of the file that is its parameter. JSON has no raw control characters."""
    most = max(16_000_000, 2 * longest)  # a buffer must hold the longest line, and several are set aside
    return (
        "read_csv(?, columns={'line': 'VARCHAR'}, delim=chr(1), quote='', escape='', header=false, auto_detect=false, "
        f"strict_mode=false, max_line_size={most}, buffer_size={most})"
    )
