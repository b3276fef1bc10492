"""The dataset card: what an export holds, and what was left out."""

import re
from collections.abc import Iterable

from imgspider import __version__
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import unfinished
from imgspider.dataset.sightings import SITE

_MOST_ROWS = 30
_EXPORTED = "(SELECT license, page_url, width, height FROM all_images WHERE rowid IN (SELECT place FROM chosen))"
_GROUPS = {
    "Licence": "coalesce(license, 'not stated')",
    "Site": SITE.format("page_url"),
    "Short side of the original": "CASE WHEN least(width, height) < 256 THEN 'under 256' "
    "WHEN least(width, height) < 512 "
    "THEN '256 to 511' WHEN least(width, height) < 1024 THEN '512 to 1023' ELSE '1024 or more' END",
}
_LEFT_OUT = """
    SELECT why, count(*) FROM (
        SELECT CASE WHEN id IN (SELECT id FROM copies) THEN 'a copy of another picture'
            WHEN path IS NOT NULL THEN 'did not meet the condition'
            ELSE coalesce(status || ': ' || reason, 'its file is gone') END AS why
        FROM images WHERE place NOT IN (SELECT place FROM chosen)
        UNION ALL SELECT 'the link failed: ' || reason FROM previews WHERE status = 'failed'
    ) GROUP BY why ORDER BY 2 DESC, 1"""


def dataset_card(catalog: Catalog, count: int, condition: str | None) -> str:
    parts = [f"# Pictures\n\n{count} pictures, exported by imgspider {__version__}. Each remains its owner's."]
    parts += map(_as_text, unfinished(catalog.outputs))
    parts += [f"Condition: {_as_text(condition)}"] if condition else []
    for title, group in _GROUPS.items():
        rows = catalog.all(
            f"SELECT {group}, count(*) FROM {_EXPORTED} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_ROWS}"
        )
        others = count - sum(number for _, number in rows)
        parts.append(_table(title, rows + [("others", others)] * bool(others)))
    return "\n\n".join([*parts, _table("Left out", catalog.all(_LEFT_OUT))]) + "\n"


def _table(title: str, rows: Iterable[tuple[object, ...]]) -> str:
    return "\n".join(
        [f"## {title}\n\n| | Count |\n|---|---|", *(f"| {_as_text(name)} | {count} |" for name, count in rows)]
    )


def _as_text(value: object) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(str(value).split()))
