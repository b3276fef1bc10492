"""What several parts have recorded or kept, and so what each has to change before its records are published."""

from collections.abc import Iterator, Sequence

from imgspider.dataset.near_copies import insert_pairs, near_copies
from imgspider.dataset.output import in_store
from imgspider.dataset.scratch import scratch_database
from imgspider.distributed.ray.partition import Part
from imgspider.distributed.ray.tasks import ClusterJob, Edits
from imgspider.record_format import RECORD_FILES, Status
from imgspider.storage.withdrawals import hash_in

# Of two records with one id, the earlier in this order stays.
_PREFERRED = [each.value for each in (Status.OK, Status.UNCHANGED, Status.DUPLICATE, Status.REJECTED, Status.FAILED)]
_COLUMNS = dict.fromkeys(("id", "status", "path", "phash", "duplicate_of"), "VARCHAR") | dict.fromkeys(
    ("width", "height"), "BIGINT"
)


def find_edits(job: ClusterJob, parts: Sequence[Part]) -> Iterator[tuple[Part, Edits]]:
    with scratch_database() as (database, scratch):
        run = database.execute
        run(f"CREATE TABLE records (part INTEGER, {', '.join(map(' '.join, _COLUMNS.items()))})")
        for at, part in enumerate(parts):
            (file := scratch / "keys").write_bytes(b"".join(job.crawled(part, each).read() for each in RECORD_FILES))
            run(f"INSERT INTO records SELECT ?, * FROM read_ndjson(?, columns={_COLUMNS})", [at, str(file)])
        run(
            "CREATE TABLE dropped AS SELECT part, id FROM records QUALIFY part <> first_value(part) OVER "
            f"(PARTITION BY id ORDER BY list_position({_PREFERRED}, status), part)"
        )
        # Of each picture that a part kept in several sizes, the largest.
        run(
            "CREATE TABLE kept AS SELECT * FROM (SELECT *, row_number() OVER (ORDER BY width * height DESC, "
            "status <> 'unchanged', id, part) AS rank FROM records ANTI JOIN dropped USING (part, id) WHERE path IS "
            "NOT NULL) QUALIFY rank = min(rank) OVER (PARTITION BY part, coalesce(duplicate_of, id))"
        )
        # The path holds the hash of the content.
        run(
            "CREATE TABLE copies AS SELECT id, first_value(id) OVER (PARTITION BY path ORDER BY rank) AS kept_id "
            "FROM kept QUALIFY id <> kept_id"
        )
        pictures = "SELECT *, part AS run, 0 AS output FROM kept ANTI JOIN copies USING (id)"
        insert_pairs(database, "copies", near_copies(database, pictures, lambda _, path: in_store(job.store, path)))
        for _ in range(4):  # a copy of a copy
            run("UPDATE copies SET kept_id = next.kept_id FROM copies AS next WHERE copies.kept_id = next.id")
        run(
            "SELECT part, id, NULL, NULL FROM dropped UNION ALL SELECT DISTINCT r.part, c.id, k.id, k.path FROM "
            "(SELECT part, if(path IS NULL, duplicate_of, id) AS id FROM records) r JOIN copies c USING (id) "
            "JOIN kept k ON k.id = c.kept_id ORDER BY 1"
        )
        row = database.fetchone()
        for at, part in enumerate(parts):
            edits = Edits(set(), {})
            while row and row[0] == at:
                if row[2]:
                    edits.copies[row[1]] = row[2], hash_in(row[3])
                else:
                    edits.dropped.add(row[1])
                row = database.fetchone()
            yield part, edits
