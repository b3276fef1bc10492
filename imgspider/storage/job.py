"""One crawl's memory, committed in batches. With JOBDIR it is a file that outlives the process."""

from pathlib import Path

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES
from imgspider.storage import image_cache, known_images, outbox, site_memory, takedowns
from imgspider.storage.database import Format, key_of, open_database
from imgspider.storage.file_sync import FileSync
from imgspider.storage.known_images import KnownImages
from imgspider.storage.run import Run
from imgspider.storage.state import CrawlState

JOB_FORMAT = Format(
    "isJB",
    3,
    known_images.SCHEMA
    + outbox.SCHEMA
    + """
    CREATE TABLE pages (
        place INTEGER PRIMARY KEY, key INTEGER UNIQUE, state INTEGER, site INTEGER, host TEXT, depth INTEGER,
        traits TEXT, gain REAL, task BLOB, links BLOB
    );
    CREATE INDEX waiting_pages ON pages (site, host, depth, traits) WHERE state = 0;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE written (key INTEGER PRIMARY KEY)
    """,
    (image_cache.TO_VERSION_2 + takedowns.SCHEMA, known_images.FINGERPRINTS + site_memory.SCHEMA),
)
# The queue was built under these, so a resumed job cannot change them.
_FIXED_ARGUMENTS = ("depth", "order", "scope", "images")


class Job:
    """The queue, the known images and the written records, in one database so that one commit covers all three."""

    def __init__(self, config: Config, arguments: Arguments, run: Run) -> None:
        self._run = run
        path = config.job_folder / "job.sqlite3" if config.job_folder else None
        self.database = open_database(path, JOB_FORMAT, "JOBDIR", exclusive=True)
        if path:  # or a power cut could keep a commit's lines, and lose the commit
            self.database.execute("PRAGMA synchronous = FULL")
        self.resumed = self.database.execute("SELECT 1 FROM facts").fetchone() is not None
        self.is_unsettled = self.resumed  # whether any record may have a provisional verdict, or a successor
        for name in _FIXED_ARGUMENTS:
            given = str(getattr(arguments, name))
            if (before := self.fact(name, given)) != given:
                raise SetupError(
                    f"JOBDIR={config.job_folder} holds a crawl with {name}={before}; keep that, or use a new JOBDIR."
                )
        if path and config.output:
            self._check_output(config.output.resolve())
        self.state = CrawlState(config.state, config.image_days) if config.state else None
        self.takedowns = takedowns.Takedowns.load(self.database, *([self.state.database] if self.state else []))
        self.images = KnownImages(self.database, self.state, self.takedowns)
        # Only a job or a state that outlives the run vouches for files.
        self.files = FileSync() if path or self.state else None
        self.outbox = outbox.Outbox(self.database, self.files, durable=bool(path))
        self.sites = site_memory.SiteMemory(self.database)
        self._run.run_id = self.fact("run_id", self._run.run_id)
        self._run.crawl_id = self.fact("crawl_id", self._run.crawl_id)
        self.database.execute("CREATE TEMP TABLE written_now (key INTEGER PRIMARY KEY)")
        self.database.commit()

    def _check_output(self, output: Path) -> None:
        """The job knows which records are written, not what they said. A folder that was moved brings them along."""
        first = self.fact("output", str(output))
        if first != str(output) and self.database.execute("SELECT 1 FROM written").fetchone():
            has_records = any((output / name).is_file() for name in RECORD_FILES.values())
            if Path(first).exists() or not has_records:
                raise SetupError(f"This JOBDIR's records are in {first}; resume it with IMGSPIDER_OUTPUT={first}.")
        self.database.execute("UPDATE facts SET value = ? WHERE name = 'output'", (str(output),))

    def fact(self, name: str, value: str) -> str:
        """What the job already says, or else this value."""
        self.database.execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", (name, value))
        return str(self.database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()[0])

    def is_written(self, key: int) -> bool:
        return self.database.execute("SELECT 1 FROM written WHERE key = ?", (key,)).fetchone() is not None

    def has_record(self, record_id: str) -> bool:
        return self.is_written(key_of(record_id))

    def mark_written(self, record_id: str) -> bool:
        """False if it was written before the job was resumed. A user's component may repeat an id on purpose."""
        key = (key_of(record_id),)
        is_new = self.database.execute("INSERT OR IGNORE INTO written VALUES (?)", key).rowcount > 0
        if not self.resumed:
            return True
        if is_new:
            self.database.execute("INSERT OR IGNORE INTO written_now VALUES (?)", key)
        return is_new or bool(self.database.execute("SELECT 1 FROM written_now WHERE key = ?", key).fetchone())

    def expect_again(self, record_id: str) -> None:
        """A better record is on its way, and will take the place of the one that is written."""
        self.is_unsettled = True
        self.database.execute("DELETE FROM written WHERE key = ?", (key_of(record_id),))

    def commit(self) -> None:
        self.outbox.commit()
        self.images.save_to_state()

    def close(self) -> None:
        if not self._run.failure:
            with self._run.watching_storage():
                self.outbox.commit()
        self.database.close()
        self.outbox.close()
        if self.files:
            self.files.close()
        if self.state:
            self.state.close()
