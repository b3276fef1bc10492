"""Put a picture and its shifted, mirrored, recoloured and cropped copies into one group.

The index names a few suspects for each new picture, and their pixels decide. So the cost for a picture hardly grows
with the harvest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from imgspider.dataset.annotations.session import Session
from imgspider.dataset.annotations.tables import Tables
from imgspider.dataset.components import components
from imgspider.resolver.outputs import Record

NEIGHBOURS = 16
# The nearest few are looked at unless they are plainly other pictures, and some more if they are very near.
_LEAST_COSINES = (0.45, 0.6, 0.75, *[0.85] * 5)

_PAIRS = """
    CREATE TABLE pairs AS FROM (
        SELECT near.key, other, cosine, row_number() OVER (PARTITION BY near.key ORDER BY cosine DESC, other) AS rank
        FROM near SEMI JOIN wanted ON wanted.key = other WHERE near.key <> other
    ) WHERE cosine >= (?::DOUBLE[])[rank]"""
# Where each suspects the other, the one that comes first does the work.
_SUSPECTS = """
    SELECT sha256, output, path, coalesce(suspects, []) AS suspects FROM unmatched LEFT JOIN (
        SELECT a.key, list({'sha256': sha256, 'output': output, 'path': path}) AS suspects
        FROM pairs a ANTI JOIN pairs b ON b.key = a.other AND b.other = a.key AND b.key < a.key
        JOIN wanted ON wanted.key = a.other GROUP BY a.key
    ) USING (key) ORDER BY key"""
_LINKS = """
    SELECT sha256, unnest(others) FROM known_matches
    UNION ALL SELECT wanted.sha256, copy.sha256 FROM wanted
        JOIN (FROM pictures SEMI JOIN known_groups USING (sha256)) copy USING (picture)
        WHERE copy.sha256 <> wanted.sha256
    UNION ALL SELECT sha256, min(sha256) OVER (PARTITION BY "group") FROM known_groups
        QUALIFY count(*) OVER (PARTITION BY "group") > 1"""
# A picture that is alone is named by its identity, so annotating moves it to no other split.
_CHANGED = """
    SELECT sha256, coalesce(joined."group", old."group", identity) AS new, coalesce(first_group, new) AS first_group
    FROM wanted LEFT JOIN joined USING (sha256) LEFT JOIN known_groups old USING (sha256)
    WHERE new IS DISTINCT FROM old."group" """


def suspects_among(near: Mapping[int, float]) -> list[int]:
    ranked = sorted(near, key=lambda key: -near[key])
    return [key for key, least in zip(ranked, _LEAST_COSINES, strict=False) if near[key] >= least]


def find_variants(session: Session, tables: Tables, settled: list[int]) -> int:
    """For the pictures that have not been compared in those places. Gives their number."""
    catalog = session.catalog
    catalog.all(
        "CREATE TABLE unmatched AS FROM wanted WHERE sha256 NOT IN "
        "(SELECT sha256 FROM stored_matches WHERE list_contains(?::INTEGER[], home))",
        settled,
    )
    catalog.create_table("near", {"key": "BIGINT", "other": "BIGINT", "cosine": "DOUBLE"}, _neighbours(session))
    catalog.all(_PAIRS, list(_LEAST_COSINES))
    rows = (
        row | {"file": session.file(row), "suspects": {each["sha256"]: session.file(each) for each in row["suspects"]}}
        for row in catalog.rows(_SUSPECTS)
    )
    total = catalog.one("SELECT count(*) FROM unmatched")
    for row in session.work("compare", rows, total, "pictures compared"):
        tables.add("matches", {"sha256": row["sha256"], "others": row["others"]})
    return int(total)


def _neighbours(session: Session) -> Iterator[Record]:
    for batch in session.batches("SELECT key FROM unmatched"):
        keys = [row["key"] for row in batch]
        keys = [key for key, has in zip(keys, session.vectors.has(keys), strict=True) if has]
        for key, near in zip(keys, session.vectors.neighbours(session.vectors.get(keys), NEIGHBOURS), strict=True):
            close = (other for other, cosine in near.items() if cosine >= _LEAST_COSINES[0])
            yield from ({"key": key, "other": other, "cosine": near[other]} for other in close)


def assign_groups(session: Session, tables: Tables) -> None:
    """A new picture joins the group that is there. One that links two joins them, and `first_group` remembers."""
    catalog = session.catalog
    leaders = components(catalog.all(_LINKS))
    catalog.create_table(
        "linked", {"sha256": "VARCHAR", "leader": "VARCHAR"}, ({"sha256": k, "leader": v} for k, v in leaders.items())
    )
    members: defaultdict[str, list[Record]] = defaultdict(list)
    for row in catalog.rows(
        'SELECT sha256, leader, "group", identity AS own FROM linked LEFT JOIN wanted USING (sha256) '
        "LEFT JOIN known_groups USING (sha256) ORDER BY area DESC NULLS LAST, sha256"
    ):
        members[row["leader"]].append(row)
    joined = (
        {"sha256": row["sha256"], "group": name} for rows in members.values() for name in [_name(rows)] for row in rows
    )
    catalog.create_table("joined", {"sha256": "VARCHAR", "group": "VARCHAR"}, joined)
    catalog.all(f"CREATE TABLE regrouped AS {_CHANGED}")
    tables.save_rows("groups", catalog.rows('SELECT sha256, new AS "group", first_group FROM regrouped'))


def _name(members: list[Record]) -> str:
    """That which most of them have already, or else the largest one's own."""
    named = Counter(each["group"] for each in members if each["group"])
    return str(named.most_common(1)[0][0] if named else members[0]["own"])
