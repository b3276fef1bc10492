"""Give each chosen picture a side. It depends only on the seed and on the picture's group."""

import math
import re
from collections.abc import Mapping
from itertools import accumulate

from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.annotations.groups import OWN_GROUP
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import leave_out
from imgspider.reasons import SetupError

# With no annotations, a picture goes by the first of its stored copies.
_FIRST = f"""
    SELECT kept_id AS id, arg_min({OWN_GROUP}, (fetched_at, place)) AS first FROM members
    WHERE path IS NOT NULL GROUP BY kept_id"""


def parse_shares(text: str) -> dict[str, float]:
    pairs = [re.fullmatch(r"\s*([A-Za-z]\w*)\s*=\s*(\d*\.?\d+)\s*%?\s*", each, re.A) for each in text.split(",")]
    shares = {found[1]: float(found[2]) for found in pairs if found}
    if len({name.lower() for name in shares}) < len(pairs) or "all" in shares or not all(shares.values()):
        raise SetupError(
            f"--split {text}: expected different names of letters, digits and _, as in train=0.9,test=0.1."
        )
    total = sum(shares.values())
    if not any(math.isclose(total, whole, rel_tol=0.011) for whole in (1, 100)):
        raise SetupError(f"--split {text}: the shares add up to {total:g}, and not to 1.")
    return {name: share / total for name, share in shares.items()}


def assign_sides(catalog: Catalog, columns: Columns, shares: Mapping[str, float], seed: int) -> None:
    """Adds the table `sides`.

    Where a new picture has joined two groups of different sides, those that would have to move are left out.
    """

    def side_of(group: str) -> str:
        draw = f"('0x' || md5('{seed}:' || {group})[:13])::BIGINT / {16**13}"
        names = sorted(shares, reverse=True)  # however they were given
        limits = zip(names, [*accumulate(shares[name] for name in names[:-1]), 2], strict=True)
        return "CASE " + " ".join(f"WHEN {draw} < {limit} THEN '{name}'" for name, limit in limits) + " END"

    if not columns.model:
        catalog.all(
            f"CREATE TABLE sides AS SELECT place, {side_of('first')} AS split FROM kept JOIN ({_FIRST}) USING (id)"
        )
        return
    now, first = side_of('"group"'), side_of("first_group")
    catalog.all(
        f"CREATE TABLE sides AS SELECT place, {now} AS split, {first} AS was FROM kept JOIN annotated USING (sha256)"
    )
    leave_out(catalog, "SELECT place FROM sides WHERE split <> was", "its group has come to be on another side")
