"""Give each chosen picture a split. It depends only on the seed and on what the picture is kept with."""

import math
import re
from collections.abc import Mapping
from functools import partial
from itertools import accumulate

from imgspider.dataset.components import components
from imgspider.dataset.conditions import DescribedImages, leave_out
from imgspider.dataset.export.options import ExportOptions
from imgspider.dataset.inputs import member
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog

BY_PLACE = {"page": "{}", "site": "site_of({})"}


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


def split_of(name: str, shares: Mapping[str, float], seed: int) -> str:
    """SQL for the split of whatever has this name."""
    draw = f"('0x' || md5('{seed}:' || {name})[:13])::BIGINT / {16**13}"
    splits = sorted(shares, reverse=True)  # however they were given
    limits = zip(splits, [*accumulate(shares[each] for each in splits[:-1]), 2], strict=True)
    return "CASE " + " ".join(f"WHEN {draw} < {limit} THEN '{split}'" for split, limit in limits) + " END"


def assign_splits(catalog: Catalog, pictures: DescribedImages, options: ExportOptions) -> None:
    """Adds the table `splits`.

    Where a new picture has joined two groups of different splits, those that would have to move are left out.
    """
    of = partial(split_of, shares=options.shares, seed=options.seed)
    if options.split_by:
        _link_by(catalog, pictures, options.split_by)
        catalog.define(splits=f"SELECT place, {of('name')} AS split FROM split_names")
    elif not pictures.columns.model:
        catalog.define(splits=f"SELECT place, {of('identity')} AS split FROM kept")
    else:
        now, first = of('"group"'), of("first_group")
        catalog.define(splits=f"SELECT place, {now} AS split, {first} AS was FROM kept JOIN annotated USING (sha256)")
        leave_out(catalog, "SELECT place FROM splits WHERE split <> was", "its group has come to be in another split")


def _link_by(catalog: Catalog, pictures: DescribedImages, column: str) -> None:
    """Adds `split_names`. Values that near copies or one picture's rows connect get one name; no value, the group's."""
    group = 'coalesce("group", identity)' if pictures.columns.model else "identity"
    value = _value_of(catalog, pictures, column)
    catalog.define(
        split_values=f"SELECT DISTINCT place, {group} AS near, nullif(({value})::VARCHAR, '') AS value FROM asked",
        least_values="SELECT near, min(value) AS least FROM split_values GROUP BY near",
    )
    links = catalog.all(
        "SELECT DISTINCT least, value FROM split_values JOIN least_values USING (near) WHERE value <> least"
    )
    leaders = ({"least": value, "leader": leader} for value, leader in components(links).items())
    catalog.create_table("leaders", {"least": "VARCHAR", "leader": "VARCHAR"}, leaders)
    catalog.define(
        split_names="SELECT DISTINCT place, coalesce(leader, least, near) AS name FROM split_values "
        "JOIN least_values USING (near) LEFT JOIN leaders USING (least)"
    )


def _value_of(catalog: Catalog, pictures: DescribedImages, column: str) -> str:
    if column in BY_PLACE:
        return BY_PLACE[column].format("page_url")
    own = {name.lower(): f'"{name}"' for name, *_ in catalog.all("DESCRIBE asked")}
    listed = {name.lower(): f"{member(given)} ->> '$'" for name, given in pictures.inputs.names.items()}
    known = listed | own | {f"input.{name}": value for name, value in listed.items()}
    if column.lower() not in known:
        names = ", ".join((*BY_PLACE, *pictures.more_columns, *(f"input.{name}" for name in pictures.inputs.names)))
        raise SetupError(f"--split-by {column}: there is no such column. Give one of a record's, or: {names}.")
    return known[column.lower()]
