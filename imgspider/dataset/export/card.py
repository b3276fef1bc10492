"""The dataset card: what an export holds, and what was left out."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

import orjson

from imgspider import __version__
from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.export.croissant import croissant
from imgspider.dataset.export.options import ExportOptions
from imgspider.dataset.sheet import contact_sheet
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record, unfinished

_MOST_ROWS, _SAMPLED = 30, 24
_EXPORTED = "(FROM exported SEMI JOIN chosen USING (place))"
_GROUPS = {
    "Licence": "coalesce(license, 'not stated')",
    "Kind": "coalesce(picture_kind, 'not known')",
    "Site": "site_of(page_url)",
    "Short side of the original": "CASE WHEN least(width, height) < 256 THEN 'under 256' "
    "WHEN least(width, height) < 512 "
    "THEN '256 to 511' WHEN least(width, height) < 1024 THEN '512 to 1023' ELSE '1024 or more' END",
}
_BAND = "coalesce(format('{{:.2f}} to {{:.2f}}', floor({0} / {1}) * {1}, floor({0} / {1} + 1) * {1}), 'none')"
_ANNOTATED = {"Sharpness": _BAND.format("sharpness", 0.2), "Text score": _BAND.format("text_score", 0.05)}
_LEFT_OUT = """
    SELECT why, count(*) FROM (
        SELECT CASE WHEN id IN (SELECT id FROM copies WHERE kept_id IS NOT NULL) THEN 'a copy of another picture'
            WHEN place IN (SELECT place FROM kept) THEN coalesce(left_out.why, 'did not meet the condition')
            ELSE coalesce(status || ': ' || reason, 'its file is gone') END AS why
        FROM images LEFT JOIN left_out USING (place) WHERE place NOT IN (SELECT place FROM chosen)
        UNION ALL SELECT 'the link failed: ' || reason FROM previews WHERE status = 'failed'
    ) GROUP BY why ORDER BY 2 DESC, 1"""


def card_files(
    catalog: Catalog,
    options: ExportOptions,
    columns: Columns,
    types: Mapping[str, str],
    digests: Mapping[str, str],
    loading: Record,
) -> dict[str, bytes]:
    """By name, with the card last. `digests` are those of the shards or the listings."""
    count = catalog.one("SELECT count(*) FROM chosen")
    # These are hidden where a loader that is given the folder would take them for samples.
    described = "." * (options.is_sharded and not options.shares) + "croissant.json"
    sheet = "sample.webp" if options.is_one_file else ".card/sample.webp"
    link = quote(f"{options.target.name}.{sheet}" if options.is_one_file else sheet)
    # JSON is also YAML.
    fields = "".join(f"{name}: {orjson.dumps(value).decode()}\n" for name, value in loading.items())
    front_matter = "" if options.is_one_file else f"---\n{fields}---\n\n"
    return {
        sheet: _sample_sheet(catalog),
        described: croissant(options, digests, types, count),
        "README.md": (front_matter + _card(catalog, options, columns, count, link)).encode(),
    }


def _card(catalog: Catalog, options: ExportOptions, columns: Columns, count: int, sheet: str) -> str:
    parts = [f"# Pictures\n\n{count} pictures, exported by imgspider {__version__}. Each remains its owner's."]
    parts += [f"![A sample of them]({sheet})", *map(_as_text, unfinished(catalog.outputs))]
    parts += [f"Condition: {_as_text(options.condition)}"] if options.condition else []
    groups = dict(_GROUPS)
    if options.shares:
        by = f", by {_as_text(options.split_by)}" if options.split_by else ""
        shares = ", ".join(f"{side} {share:.3g}" for side, share in options.shares.items())
        parts.append(f"Split: {shares}, with the seed {options.seed}{by}.")
        groups = {"Split": "split"} | groups
    if columns.model:
        sizes = f'SELECT count(*) AS size FROM {_EXPORTED} WHERE "group" IS NOT NULL GROUP BY "group"'
        total, shared = catalog.all(f"SELECT count(*), count(*) FILTER (size > 1) FROM ({sizes})")[0]
        parts.append(f"Annotated with {_model(columns.model)}: {total} groups, {shared} of them of several pictures.")
        groups |= _ANNOTATED
    elif options.shares or options.excluded:
        parts.append("The pictures were not annotated, so shifted and off-centre copies were not known as such.")
    for name, classifier in columns.classifiers.items():
        groups[f"{name}, by {_model(classifier['model'])}"] = f"""coalesce("{name}_label", 'none')"""
    for title, group in groups.items():
        rows = catalog.all(
            f"SELECT {group}, count(*) FROM {_EXPORTED} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_ROWS}"
        )
        others = count - sum(number for _, number in rows)
        parts.append(_table(title, rows + [("others", others)] * bool(others)))
    return "\n\n".join([*parts, _table("Left out", catalog.all(_LEFT_OUT))]) + "\n"


def _model(name: str) -> str:
    """A folder's path is the exporter's own affair."""
    return _as_text(name.rpartition("/")[2] if name.startswith("/") else name)


def _sample_sheet(catalog: Catalog) -> bytes:
    rows = catalog.rows(
        f"SELECT output, path, coalesce(text, '') AS text FROM {_EXPORTED} ORDER BY id LIMIT {_SAMPLED}"
    )
    return contact_sheet([("A sample", [(catalog.file(row), row["text"]) for row in rows])], "webp")


def _table(title: str, rows: Iterable[tuple[object, ...]]) -> str:
    return "\n".join(
        [f"## {title}\n\n| | Count |\n|---|---|", *(f"| {_as_text(name)} | {count} |" for name, count in rows)]
    )


def _as_text(value: object) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(str(value).split()))
