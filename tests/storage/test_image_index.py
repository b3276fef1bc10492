import sqlite3
import zlib

from hypothesis import given
from hypothesis import strategies as st

from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.size import Size
from imgspider.storage.image_index import SCHEMA, ImageIndex, Kept


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=5))
def test_the_index_finds_every_hash_within_its_distance_without_a_scan(phash, flipped):
    database = sqlite3.connect(":memory:")
    database.executescript(SCHEMA)
    index, size, statements = ImageIndex(database), Size(300, 200), []
    index.add(kept := Kept("ab" * 16, "cd" * 32, Fingerprint(phash, zlib.compress(bytes(5000)), size, False)))
    database.set_trace_callback(statements.append)
    assert index.suspects(phash ^ sum(1 << bit for bit in flipped), size) == [kept]
    plans = [row[3] for statement in statements[:] for row in database.execute("EXPLAIN QUERY PLAN " + statement)]
    assert not [plan for plan in plans if plan.startswith(("SCAN bands", "SCAN pictures"))]


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=5))
def test_a_sole_writer_finds_what_it_added_and_what_was_there_and_asks_for_no_empty_band(phash, flipped):
    database = sqlite3.connect(":memory:")
    database.executescript(SCHEMA)
    size, near, statements = Size(300, 200), phash ^ sum(1 << bit for bit in flipped), []
    first, second = (
        Kept(name * 16, name * 32, Fingerprint(phash, zlib.compress(bytes(5000)), size, False)) for name in ("ab", "cd")
    )
    ImageIndex(database).add(first)
    resumed = ImageIndex(database, is_sole_writer=True)
    assert resumed.suspects(near, size) == [first]
    resumed.add(second)
    assert resumed.suspects(near, size) == [first, second]
    database.set_trace_callback(statements.append)
    assert resumed.suspects(phash ^ (2**64 - 1), size) == statements == []
