import sqlite3

import pytest

from imgspider.reasons import SetupError
from imgspider.storage.database import Format, open_database
from imgspider.storage.outbox import SCHEMA, LineFile, Outbox

LINES = [b'{"schema_version":1,"n":%d}\n' % number for number in range(3)]


def test_a_batch_that_was_cut_at_any_byte_is_completed_once(tmp_path):
    whole = b"".join(LINES)
    for cut in range(len(LINES[0]), len(whole) + 1):
        database, path = sqlite3.connect(":memory:"), tmp_path / f"{cut}.jsonl"
        database.executescript(SCHEMA)
        path.write_bytes(LINES[0])
        outbox = Outbox(database, None, durable=True)
        outbox.attach("lines", LineFile(path))
        outbox.post("lines", LINES[1]), outbox.post("lines", LINES[2])
        outbox.commit()
        outbox.close(), database.rollback(), path.write_bytes(whole[:cut])  # the crash
        Outbox(database, None, durable=True).attach("lines", LineFile(path))
        assert path.read_bytes() == whole


def test_a_last_line_that_is_not_ours_is_kept(tmp_path):
    (path := tmp_path / "lines").write_bytes(b"my notes")
    LineFile(path).append(LINES[0])
    assert path.read_bytes() == b"my notes\n" + LINES[0]


@pytest.mark.parametrize(
    ("made_as", "cause"),
    [(Format("test", 2, "CREATE TABLE a (b)"), "newer"), (Format("else", 1, "CREATE TABLE a (b)"), "other database")],
)
def test_a_file_of_another_kind_or_a_later_version_is_refused(tmp_path, made_as, cause):
    open_database(tmp_path / "file", made_as, "X").close()
    with pytest.raises(SetupError, match=cause):
        open_database(tmp_path / "file", Format("test", 1, ""), "X")
