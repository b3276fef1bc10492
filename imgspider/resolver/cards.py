"""Choose the card that counts for each link, and take out of it what the verdicts on its images forbid."""

from collections.abc import Iterator

import orjson

from imgspider.imaging.card_layout import card_layout
from imgspider.imaging.size import Size
from imgspider.record_format import THUMBNAIL_FIELDS, hash_in
from imgspider.resolver.catalog import Catalog, columns_of
from imgspider.resolver.outputs import Record

_CARDS = """
    SELECT place FROM visits JOIN (SELECT place, reason, http_status, fetched_at FROM all_previews) USING (place)
    QUALIFY row_number() OVER (
        PARTITION BY page ORDER BY is_ok OR settles(reason, http_status, retryable) DESC, fetched_at DESC, run DESC
    ) = 1"""
# A file that another address may keep is still there.
_UNFIT = """
    SELECT sha256, min(refusals.reason) AS reason FROM refusals JOIN latest USING (subject)
    WHERE refusals.reason IN ('opted_out', 'placeholder') AND sha256 NOT IN (SELECT sha256 FROM members)
    AND sha256 IS NOT NULL AND url NOT IN (SELECT url FROM gone) GROUP BY sha256"""
_AFFECTED = f"""
    SELECT place, kind, {", ".join(THUMBNAIL_FIELDS)}, reasons, appearances FROM all_previews JOIN (
        SELECT place, map(list(sha256), list(reason)) AS reasons, list(appearance) AS appearances FROM (
            SELECT DISTINCT place, unnest(regexp_extract_all(candidates, '[0-9a-f]{{64}}')) AS sha256 FROM all_previews
            SEMI JOIN cards USING (place)
        ) LEFT JOIN unfit USING (sha256) LEFT JOIN (
            SELECT sha256, any_value(struct_pack(sha256, color, placeholder, kind := picture_kind, focus))
            AS appearance FROM latest GROUP BY sha256
        ) USING (sha256) GROUP BY place HAVING count(reason) > 0
    ) USING (place)"""


def resolve_cards(catalog: Catalog) -> None:
    """Adds `previews`, and `mended_cards` with the fields that differ from their lines."""
    catalog.define(cards=_CARDS, unfit=_UNFIT)
    columns = {"place": "BIGINT"} | {name: columns_of("preview")[name] for name in THUMBNAIL_FIELDS}
    catalog.create_table("mended_cards", columns, _mended(catalog) if catalog.one("SELECT count(*) FROM unfit") else ())
    mended = ", ".join(f"if(m.place IS NULL, p.{name}, m.{name}) AS {name}" for name in THUMBNAIL_FIELDS)
    catalog.all(
        f"CREATE VIEW previews AS SELECT p.* REPLACE ({mended}) FROM all_previews p SEMI JOIN cards USING (place) "
        "LEFT JOIN mended_cards m ON m.place = p.place"
    )


def _mended(catalog: Catalog) -> Iterator[Record]:
    """An opt-out forbids a copy of the image, and not its address. A placeholder gives way to the next candidate."""
    for card in catalog.rows(_AFFECTED):
        reasons, appearances = card.pop("reasons"), card.pop("appearances")
        card |= {name: orjson.loads(card[name] or "null") for name in ("candidates", "thumbnail_focus")}
        for each in card["candidates"]:
            if (reason := reasons.get(hash_in(each["thumbnail_path"]))) == "opted_out":
                each["thumbnail_path"] = None
            elif reason and card["kind"] == "page":  # a link to a placeholder is that image
                each |= {"thumbnail_path": None, "score": 0, "why": "placeholder: the host gives it for missing images"}
        card["candidates"].sort(key=lambda each: not each["score"])
        if (reason := reasons.get(hash_in(card["thumbnail_path"]))) == "opted_out":
            card |= {"thumbnail_path": None, "thumbnail_placeholder": None}
        elif reason and card["kind"] == "page":
            card |= _next_thumbnail(card["candidates"], {each["sha256"]: each for each in appearances if each})
        yield card


def _next_thumbnail(candidates: list[Record], appearances: dict[str, Record]) -> Record:
    fields: Record = dict.fromkeys(name for name in THUMBNAIL_FIELDS if name != "candidates")
    for each in candidates:
        if seen := appearances.get(hash_in(each["thumbnail_path"])):
            fields |= {f"thumbnail_{name}": each[name] for name in ("url", "source", "width", "height")}
            fields |= {f"thumbnail_{name}": seen[name] for name in ("color", "placeholder", "kind", "focus")}
            size = Size(each["width"], each["height"])
            return fields | {"thumbnail_path": each["thumbnail_path"], "layout": card_layout(None, size, seen["kind"])}
    return fields
