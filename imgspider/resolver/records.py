"""Put the verdicts into records. Adds `images`, `kept` and `copies`."""

from imgspider.reasons import REJECTIONS
from imgspider.record_format import FILE_FIELDS, REMOVED, SETTLED_FIELDS
from imgspider.resolver.catalog import Catalog, columns_of

# The lines that final records are made from, since they have what users have added: one for each row that links to
# an image, or else one for the image. The first row to name the address itself gets the address's id.
_BASES = """
    WITH rows AS (
        SELECT run, final_url AS url, row_key, min(page) AS page, bool_or(page = record_id('preview',
            final_url)) AS is_first
        FROM visits WHERE kind = 'image' AND row_key <> '' GROUP BY ALL
    ), last_of_a_link AS (
        FROM lines LEFT JOIN rows USING (run, url, row_key) QUALIFY row_number() OVER (
            PARTITION BY subject, coalesce(page, row_key)
            ORDER BY settles DESC, run DESC, id <> record_id('image', url), place DESC
        ) = 1
    ), distinct_rows AS (
        FROM last_of_a_link QUALIFY row_number() OVER (PARTITION BY subject, row_key ORDER BY run DESC) = 1
        AND (row_key <> '' OR max(row_key) OVER (PARTITION BY subject) = '')
    ) SELECT place, run, subject, url, row_key,
        row_number() OVER (PARTITION BY subject ORDER BY is_first DESC NULLS LAST, row_key) = 1 AS is_primary
    FROM distinct_rows"""
_IS_KEEPER = "(is_primary AND keepers.subject IS NOT DISTINCT FROM bases.subject)"
_IS_COPY = f"refusals.reason IS NULL AND NOT {_IS_KEEPER}"
# The file of a picture that was furniture when its run settled is gone, until a page asks for it again.
_IS_LOST = "(refusals.reason IS NULL AND keepers.id IS NULL AND line.duplicate_of IS NULL AND line.path IS NULL)"
_HAS_SPEAKER = "row_key = '' AND speakers.page_url IS NOT NULL"
_MAY_SPEAK = "refusals.reason IS DISTINCT FROM 'opted_out'"
_COLUMNS = {
    "id": "CASE WHEN bases.subject <> bases.url THEN line.id WHEN is_primary THEN record_id('image', line.url) "
    "ELSE record_id(record_id('image', line.url), line.input::VARCHAR) END",
    **{name: f"latest.{name}" for name in FILE_FIELDS},
    "status": f"""CASE WHEN refusals.reason IN {(*map(str, sorted(REJECTIONS)), REMOVED)} THEN 'rejected'
        WHEN refusals.reason IS NOT NULL OR {_IS_LOST} THEN 'failed'
        WHEN if({_IS_KEEPER}, was_kept, is_unchanged) THEN 'unchanged' WHEN {_IS_KEEPER} THEN 'ok'
            ELSE 'duplicate' END""",
    "reason": f"if({_IS_LOST}, 'internal', refusals.reason)",
    "detail": f"CASE WHEN {_IS_LOST} THEN 'Its file was not kept.' WHEN refusals.reason IS NULL THEN latest.detail "
    "ELSE refusals.detail END",
    "retryable": f"{_IS_LOST} OR (latest.retryable AND refusals.reason IS NOT DISTINCT FROM latest.reason)",
    "path": f"if({_IS_KEEPER}, keepers.path, NULL)",
    **{name: f"if(refusals.reason IS NULL, latest.{name}, NULL)" for name in ("thumbnail_path", "embedded_texts")},
    "duplicate_of": f"if({_IS_COPY}, coalesce(keepers.id, line.duplicate_of), NULL)",
    "duplicate_sha256": f"if({_IS_COPY}, coalesce(keepers.sha256, line.duplicate_sha256), NULL)",
    **{name: f"if({_HAS_SPEAKER}, speakers.{name}, line.{name})" for name in ("page_url", "source")},
    **{
        name: f"if({_MAY_SPEAK}, if({_HAS_SPEAKER}, speakers.{name}, line.{name}), NULL)" for name in ("alt", "caption")
    },
    "depth": f"if({_HAS_SPEAKER}, coalesce(card.depth, line.depth), line.depth)",
    "input": f"if({_HAS_SPEAKER} AND card.place IS NOT NULL, if(speakers.has_input, card.input, NULL), line.input)",
    "creator": f"if({_MAY_SPEAK}, coalesce(if({_HAS_SPEAKER}, NULL, line.creator), speakers.creator, latest.creator), "
    "NULL)",
    **{
        name: f"if(line.license_source = 'input' AND row_key <> '', line.{name}, licences.{name})"
        for name in ("license", "license_id", "license_source")
    },
}
_IMAGES = """
    SELECT bases.place, if({is_keeper}, keepers.output, latest.output) AS output, {columns},
        bases.subject, is_primary, members.picture, latest.run
    FROM bases JOIN all_images line USING (place) JOIN latest USING (subject)
    LEFT JOIN refusals USING (subject) LEFT JOIN (SELECT subject, picture FROM members) members USING (subject)
    LEFT JOIN keepers USING (picture) LEFT JOIN licences ON licences.subject = bases.subject
    LEFT JOIN speakers ON speakers.url = bases.subject
    LEFT JOIN (SELECT run, page, place FROM visits) v ON v.run = speakers.run AND v.page = speakers.page
    LEFT JOIN (SELECT place, depth, input FROM all_previews) card ON card.place = v.place
    LEFT JOIN edited ON edited.run = bases.run AND edited.url = bases.url"""
# A picture's identity decides its split, so it must outlast a new file and a new address. It is the one that the
# picture has had, or else it is made from its first address, without a query that may be a signature.
_IDENTITIES = """
    WITH first_seen AS (
        SELECT picture, url, split_part(url, '?', 1) AS bare, run, coalesce(identity, old_identity) AS had
        FROM (SELECT sha256, url, run, identity, old_identity, path IS NULL AS is_a_copy, fetched_at FROM facts
            WHERE reason IS NULL UNION ALL SELECT sha256, NULL, 0, coalesce(identity, md5(sha256)[:16]), NULL, false,
                NULL
            FROM fingerprints WHERE id IS NOT NULL
        ) JOIN pictures USING (sha256) QUALIFY row_number() OVER (
            PARTITION BY picture ORDER BY run, is_a_copy, if(old_identity IS NULL, NULL, fetched_at), had, merit, url
        ) = 1
    ), proposed AS (
        SELECT picture, run, had, coalesce(had, md5(if(count(*) OVER (PARTITION BY bare) = 1, bare,
            url))[:16]) AS identity
        FROM first_seen
    ) SELECT picture, if(row_number() OVER (PARTITION BY identity ORDER BY had IS NULL, run, picture) = 1
        OR had IS NOT NULL,
        identity, md5(picture)[:16]) AS identity FROM proposed"""
# Where the kept file is an earlier run's, the best of this run's records stands for it.
_KEPT = """
    SELECT images.* REPLACE (
        keepers.path AS path, keepers.output AS output, keepers.sha256 AS sha256, {of_the_file},
        if(images.sha256 = keepers.sha256, coalesce(thumbnail_path, if(starts_with(keepers.path, 'thumbs/'),
            keepers.path, NULL)),
            if(starts_with(keepers.path, 'thumbs/'), keepers.path, NULL)) AS thumbnail_path
    ), identity FROM images JOIN keepers USING (picture) JOIN files ON files.sha256 = keepers.sha256
    JOIN identities USING (picture) JOIN (SELECT subject, merit, standing FROM members) m ON m.subject = images.subject
    WHERE is_primary QUALIFY row_number() OVER (
        PARTITION BY picture ORDER BY images.subject IS DISTINCT FROM keepers.subject, merit, standing, images.subject
    ) = 1""".format(
    of_the_file=", ".join(
        f"if(images.sha256 = keepers.sha256, images.{name}, files.{name}) AS {name}"
        for name in ("width", "height", "byte_size", "format", "phash")
    )
)
_COPIES = """
    SELECT images.id, kept.id AS kept_id FROM images LEFT JOIN kept USING (picture)
    WHERE images.reason IS NULL AND images.place IS DISTINCT FROM kept.place"""


def build_records(catalog: Catalog) -> None:
    catalog.define(bases=_BASES)
    columns = ", ".join(f'{_column(name)} AS "{name}"' for name in columns_of("image"))
    catalog.define(images=_IMAGES.format(columns=columns, is_keeper=_IS_KEEPER), identities=_IDENTITIES)
    catalog.define(kept=_KEPT, copies=_COPIES)


def _column(name: str) -> str:
    """A field that a user's component has changed stays as it is."""
    own, settled = f'line."{name}"', _COLUMNS.get(name)
    return f"if(list_contains(fields, '{name}'), {own}, {settled})" if name in SETTLED_FIELDS else settled or own
