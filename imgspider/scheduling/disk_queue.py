"""The queue and the seen-set, in the job's SQLite file. Memory holds only a count for each bucket."""

import sqlite3
from array import array
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from enum import IntEnum

import orjson

from imgspider.config.arguments import Arguments
from imgspider.scheduling.queue import SITEMAPS, PageQueue
from imgspider.storage.page_request import Bucket, PageRequest

_LONG_LANE = 50
_AMONG = "key IN (SELECT value FROM json_each(?))"


class State(IntEnum):
    WAITING = 0
    OPEN = 1
    DONE = 2
    TOO_DEEP = 3
    DISCARDED = 4


class DiskPageQueue(PageQueue):
    def __init__(self, database: sqlite3.Connection, arguments: Arguments, is_written: Callable[[int], bool]) -> None:
        super().__init__(arguments)
        self._database = database
        self._is_written = is_written
        # For each site and host, in the order of their turns: how many links wait in each bucket.
        self._lanes: OrderedDict[tuple[int, str], Counter[Bucket]] = OrderedDict()
        self._waiting = 0
        self._taken: Counter[int] = Counter()
        self._open_sitemaps: Counter[int] = Counter()
        self._claims: dict[int, list[int]] = {}
        self._claimed: set[int] = set()
        self._resume()

    def _resume(self) -> None:
        run = self._database.execute
        run("UPDATE pages SET state = 0 WHERE state = ?", (State.OPEN,))
        for site, depth, traits, gain in run("SELECT site, depth, traits, gain FROM pages WHERE state = 2 AND site"):
            if (bucket := Bucket(depth, traits)) != SITEMAPS:
                self._taken[site] += 1
                self._orders[site].started(bucket)
                self._orders[site].learn(bucket, gain)
        for site, host, depth, traits in run("SELECT site, host, depth, traits FROM pages WHERE state = 0"):
            self._count(site, host, Bucket(depth, traits), 1)

    def _count(self, site: int, host: str, bucket: Bucket, change: int) -> None:
        if self._is_spent(site):
            return
        self._note_priority(bucket)
        lane = self._lanes.setdefault((site, host), Counter())
        lane[bucket] += change
        self._waiting += change
        if not lane[bucket]:
            del lane[bucket]
        if not lane:
            del self._lanes[site, host]

    def _is_spent(self, site: int) -> bool:
        return bool(site and self._arguments.max_pages and self._taken[site] >= self._arguments.max_pages)

    def add(self, pages: Sequence[PageRequest]) -> None:
        for page in self._in_queue_order(pages):
            state = State.WAITING if page.depth <= self._arguments.depth else State.TOO_DEEP
            added = self._database.execute(
                "INSERT OR IGNORE INTO pages (key, state, site, host, depth, traits, task) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (page.key, state, page.site, page.host, page.depth, page.traits, page.dump()),
            ).rowcount
            if added and state is State.WAITING:
                self._count(page.site, page.host, page.bucket, 1)
            elif not added and page.images:
                self._database.execute(
                    "UPDATE pages SET task = CAST(json_set(CAST(task AS TEXT), '$.images', json(?)) AS BLOB) "
                    "WHERE key = ?",
                    (orjson.dumps(page.images).decode(), page.key),
                )

    def unseen(self, keys: Sequence[int]) -> set[int]:
        seen = self._database.execute(f"SELECT key FROM pages WHERE {_AMONG}", (orjson.dumps(keys).decode(),))
        return set(keys).difference(key for (key,) in seen)

    def take(self, has_room: Callable[[str], bool]) -> PageRequest | None:
        while (lane := self._next_lane(has_room)) and self._is_spent(lane[0]):
            self._waiting -= self._lanes.pop(lane).total()
        if lane is None:
            return None
        site, host = lane
        # A list's largest hosts go on for as long as they have room, or the run would end with them alone.
        if site or self._lanes[lane].total() < max(_LONG_LANE, self._waiting / _LONG_LANE):
            self._lanes.move_to_end(lane)
        bucket = self._best(site, self._lanes[lane])
        place, data = self._database.execute(
            "SELECT place, task FROM pages WHERE state = 0 AND site = ? AND host = ? AND depth = ? AND traits = ? "
            f"ORDER BY place {'DESC' if self._newest_first else 'ASC'} LIMIT 1",
            (site, host, *bucket),
        ).fetchone()
        self._database.execute("UPDATE pages SET state = ? WHERE place = ?", (State.OPEN, place))
        self._count(site, host, bucket, -1)
        if bucket == SITEMAPS:
            self._open_sitemaps[site] += 1
        else:
            self._taken[site] += 1
            self._orders[site].started(bucket)
        return PageRequest.load(data, bucket.depth)

    def _next_lane(self, has_room: Callable[[str], bool]) -> tuple[int, str] | None:
        """A site's pages wait for its sitemaps, which may have images to add to them."""
        return next((lane for lane in self._lanes if not self._open_sitemaps[lane[0]] and has_room(lane[1])), None)

    def finish(
        self, page: PageRequest, gain: float, links: Sequence[int], found: Sequence[PageRequest], *, again: bool = False
    ) -> None:
        self._claimed.difference_update(self._claims.pop(page.key, ()))
        if page.sitemap_level:
            self._open_sitemaps[page.site] -= 1
        else:
            self._orders[page.site].learn(page.bucket, gain)
        self._database.execute(
            "UPDATE pages SET state = ?, gain = ?, links = ?, task = ? WHERE key = ?",
            (
                State.OPEN if again else State.DONE,
                gain,
                array("q", links).tobytes(),
                page.dump() if again else None,
                page.key,
            ),
        )
        (depth,) = self._database.execute("SELECT depth FROM pages WHERE key = ?", (page.key,)).fetchone()
        self.add(found)
        self._shorten(list(links), depth + 1)

    def _shorten(self, keys: list[int], depth: int) -> None:
        """These pages are `depth` hops from a seed. Tell those that thought it more, and then their links."""
        while keys and depth <= self._arguments.depth:
            rows = self._database.execute(
                f"SELECT place, state, site, host, depth, traits, links FROM pages WHERE {_AMONG} AND depth > ?",
                (orjson.dumps(keys).decode(), depth),
            ).fetchall()
            keys = []
            for place, state, site, host, old_depth, traits, links in rows:
                if state == State.WAITING:
                    self._count(site, host, Bucket(old_depth, traits), -1)
                if state in (State.WAITING, State.TOO_DEEP):
                    state = State.WAITING
                    self._count(site, host, Bucket(depth, traits), 1)
                self._database.execute("UPDATE pages SET state = ?, depth = ? WHERE place = ?", (state, depth, place))
                keys += array("q", links or b"")
            depth += 1

    def discard(self, page: PageRequest) -> None:
        self._taken[page.site] -= 1
        self._database.execute("UPDATE pages SET state = ? WHERE key = ?", (State.DISCARDED, page.key))

    def claim_image(self, key: int, page: PageRequest) -> bool:
        if key in self._claimed or self._is_written(key):
            return False
        self._claimed.add(key)
        self._claims.setdefault(page.key, []).append(key)
        return True

    def waiting(self) -> int:
        return self._waiting

    def unvisited(self) -> dict[str, int]:
        query = "SELECT host, count(*) FILTER (WHERE state <> ?) FROM pages WHERE site AND host <> '' GROUP BY 1"
        return dict(self._database.execute(query, (State.DONE,)))

    def is_empty(self) -> bool:
        return all(self._is_spent(site) for site, _ in self._lanes)
