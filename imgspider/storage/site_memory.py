"""What a site's pages say of each other, and which of them must therefore be read again.

A claim only ever turns from a page's own to its site's. Trials are chosen only when every page has been read, and in
a fixed order. So where it ends does not depend on which page came first.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from imgspider.extract.html.site_wide import Claims, checksum
from imgspider.record_format import record_id
from imgspider.storage.database import key_of
from imgspider.storage.page_request import PageRequest

SCHEMA = """
CREATE TABLE claims (claim INTEGER, subject INTEGER, PRIMARY KEY (claim, subject)) WITHOUT ROWID;
CREATE TABLE doubts (page INTEGER, claim INTEGER, pages INTEGER, PRIMARY KEY (page, claim)) WITHOUT ROWID;
CREATE TABLE trials (page INTEGER PRIMARY KEY, series TEXT, template INTEGER, shown INTEGER, images TEXT,
    tried INTEGER, gain INTEGER);
CREATE TABLE visited (page INTEGER UNIQUE, host TEXT, depth INTEGER, task BLOB, reply BLOB)
"""
# Past this, a page that has to be read again is fetched again.
_MOST_REPLY_BYTES = 256 << 20
_IS_SITE_WIDE = "(SELECT count(*) FROM claims WHERE claim = doubts.claim) >= pages"
# A series may miss four times, and three more for each hit.
_BUDGET = "4 + 4 * count(DISTINCT gain) - total(tried)"
# Templates take turns, those that have paid first. One whose pages bring images of their own is not tried.
_NEXT_TRIALS = f"""
    WITH budgets AS (
        SELECT series, {_BUDGET} AS budget FROM trials GROUP BY series
    ), barren AS (
        SELECT series, template FROM trials LEFT JOIN json_each(images) GROUP BY series, template
        HAVING count(gain) OR count(DISTINCT value) <= 1 + count(DISTINCT page) / 2.0
    ), turns AS (
        SELECT *, count(gain) OVER (PARTITION BY series, template) > 0 AS has_paid,
            row_number() OVER (PARTITION BY series, template ORDER BY tried DESC, shown, page) AS turn
        FROM trials JOIN barren USING (series, template)
    ), lined_up AS (
        SELECT page, series, row_number() OVER (PARTITION BY series ORDER BY has_paid DESC, turn, shown, page) AS place
        FROM turns WHERE NOT tried
    ) SELECT host, page FROM lined_up JOIN budgets USING (series) JOIN visited USING (page) WHERE place <= budget"""


class Revisit(NamedTuple):
    is_trial: bool  # it is to be rendered, to see whether that shows more
    claims: list[int]  # those of its own that have turned out to be the site's
    reply: bytes | None


class SiteMemory:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        (self._reply_bytes,) = self._run("SELECT total(length(reply)) FROM visited").fetchone()

    def add_claims(self, host: str, claims: Claims) -> set[int]:
        """Gives those of them that are the site's by now."""
        site_wide = set()
        for claim, pages in claims.made.items():
            key = _key(host, claim)
            subjects = {each for (each,) in self._run("SELECT subject FROM claims WHERE claim = ?", (key,))}
            if len(subjects) < pages:
                self._run("INSERT OR IGNORE INTO claims VALUES (?, ?)", (key, claims.subject))
            if len(subjects | {claims.subject}) >= pages:
                site_wide.add(claim)
        return site_wide

    def add_doubts(self, page: PageRequest, host: str, claims: Claims) -> None:
        """The page's card has been built as if these were its own."""
        for claim in claims.decisive - claims.site_wide:
            self._run(
                "INSERT OR IGNORE INTO doubts VALUES (?, ?, ?)", (page.key, _key(host, claim), claims.made[claim])
            )

    def add_trial(self, page: PageRequest, series: str, template: int, shown: int, images: Iterable[str]) -> None:
        """`images` are those that speak against a trial, unless the template's other pages have them too."""
        row = page.key, series, template, shown, str([checksum(url) for url in images])
        self._run("INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?, 0, NULL)", row)

    def has_trials_left(self, series: str) -> bool:
        return bool(self._run(f"SELECT {_BUDGET} > 0 FROM trials WHERE series = ?", (series,)).fetchone()[0])

    def was_tried(self, page: PageRequest) -> bool:
        return bool(self._run("SELECT 1 FROM trials WHERE page = ? AND tried", (page.key,)).fetchone())

    def note_trial(self, page: PageRequest, gain: int | None) -> None:
        """Pages that gain the same images, such as a theme's slides, count as one hit."""
        self._run("UPDATE trials SET tried = 1, gain = ? WHERE page = ?", (gain, page.key))

    def may_come_due(self, page: PageRequest) -> bool:
        """Whether what other pages say could have it read again."""
        query = "SELECT 1 FROM doubts WHERE page = :key UNION ALL SELECT 1 FROM trials WHERE page = :key"
        return bool(self._run(query, {"key": page.key}).fetchone())

    @property
    def has_room(self) -> bool:
        return bool(self._reply_bytes < _MOST_REPLY_BYTES)

    def add_page(self, page: PageRequest, reply: bytes | None) -> None:
        self._reply_bytes += len(reply or b"")
        row = page.key, page.host, page.depth, page.dump(), reply
        self._run("INSERT OR REPLACE INTO visited VALUES (?, ?, ?, ?, ?)", row)

    def drop_page(self, page: PageRequest) -> None:
        """It has gone back into the queue."""
        self._run("DELETE FROM visited WHERE page = ?", (page.key,))

    def due(self) -> Iterator[tuple[str, int, bool]]:
        """The host and key of each page to read again, and whether that is a trial. Cards come before trials."""
        stale = f"SELECT DISTINCT host, page FROM doubts JOIN visited USING (page) WHERE {_IS_SITE_WIDE}"
        cards = self._run(stale).fetchall()
        yield from ((host, page, not cards) for host, page in cards or self._run(_NEXT_TRIALS).fetchall())

    def open(self, key: int, is_trial: bool) -> tuple[PageRequest, Revisit]:
        depth, task, reply = self._run("SELECT depth, task, reply FROM visited WHERE page = ?", (key,)).fetchone()
        claims = self._run(f"SELECT claim FROM doubts WHERE page = ? AND {_IS_SITE_WIDE}", (key,))
        return PageRequest.load(task, depth), Revisit(is_trial, [claim for (claim,) in claims], reply)

    def close(self, page: PageRequest, revisit: Revisit) -> None:
        """However it went, it is not due again for the same reason."""
        for claim in revisit.claims:
            self._run("DELETE FROM doubts WHERE page = ? AND claim = ?", (page.key, claim))
        self._run("UPDATE trials SET tried = 1 WHERE page = ? AND ?", (page.key, revisit.is_trial))

    def drop_replies(self) -> None:
        self._run("UPDATE visited SET reply = NULL WHERE reply IS NOT NULL")


def _key(host: str, claim: int) -> int:
    return key_of(record_id(host, str(claim)))
