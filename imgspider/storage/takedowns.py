"""What has been forgotten, and must not come back: addresses, sites and pictures."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

from imgspider.imaging.copies import is_copy
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.size import Size
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import is_within_domains

# A state of version 1 has it if it has a takedown.
SCHEMA = """
CREATE TABLE IF NOT EXISTS forgotten (
    kind TEXT, value TEXT, width INTEGER, height INTEGER, sketch BLOB, PRIMARY KEY (kind, value, sketch)
);
"""
FORGOTTEN = LinkError(Reason.OPTED_OUT, "This was taken down with `imgspider forget`.")


@dataclass(slots=True)
class Takedowns:
    urls: set[str] = field(default_factory=set)
    sites: set[str] = field(default_factory=set)
    pictures: list[Fingerprint] = field(default_factory=list)

    def covers(self, *urls: str | None) -> bool:
        if not (self.urls or self.sites):
            return False
        # An `invalid_url` record's url is whatever its row held.
        return any(url in self.urls or ("://" in url and is_within_domains(url, self.sites)) for url in urls if url)

    def covering(self, *urls: str | None) -> set[str]:
        """Those of its addresses and sites that cover any of these."""
        sites = (site for site in self.sites if Takedowns(sites={site}).covers(*urls))
        return {*self.urls.intersection(urls), *sites}

    def shows(self, image: Fingerprint) -> bool:
        return any(is_copy(image, each) for each in self.pictures)

    @classmethod
    def load(cls, *databases: sqlite3.Connection) -> "Takedowns":
        found, rows = cls(), (row for each in databases for row in each.execute("SELECT * FROM forgotten"))
        for kind, value, width, height, sketch in rows:
            if kind == "picture":
                found.pictures.append(Fingerprint(int(value, 16), sketch, Size(width, height), False))
            elif kind != "file":  # a state's list of those that are yet to leave its stores
                (found.urls if kind == "url" else found.sites).add(value)
        return found

    def save(self, database: sqlite3.Connection) -> None:
        rows: Iterable[tuple[object, ...]] = [
            *(("url", url, 0, 0, b"") for url in self.urls),
            *(("site", site, 0, 0, b"") for site in self.sites),
            *(("picture", f"{image.phash:016x}", *image.size, image.sketch) for image in self.pictures),
        ]
        database.executemany("INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?, ?)", rows)
