"""Gather what the runs saw, in one form whichever release wrote it down.

runs        numbers them, the earliest first
visits      each page in each run
sightings   each image on each page in each run. A row that links to an image is a page that shows it.
lines       each image record, with its subject and the key of its row
facts       what each run learnt of each subject's file
latest      of those, the ones that count
"""

from imgspider.record_format import (
    COVERAGE_FILE,
    DOWNLOADS_FILE,
    EDITS_FILE,
    FILE_FIELDS,
    FINGERPRINTS_FILE,
    RECALLED_FILE,
    SIGHTINGS_FILE,
)
from imgspider.resolver.catalog import Catalog, columns_of
from imgspider.resolver.scratch import quoted


def _of_type(sql_type: object, *names: str) -> dict[str, object]:
    return dict.fromkeys(names, sql_type)


_PAGE = {
    **_of_type("VARCHAR", "id", "crawl_id", "url", "reach", "opted_out"),
    **_of_type("BOOLEAN", "is_whole", "has_input"),
    "over_limit": "BIGINT",
    **_of_type(["VARCHAR"], "unread", "cut_off"),
    "pictures": [
        _of_type("VARCHAR", "url", "shown_url", "source", "creator", "license", "license_id", "license_source")
        | _of_type("VARCHAR", "heading", "context")
        | _of_type(["VARCHAR"], "aliases", "clues")
        | {"texts": [_of_type("VARCHAR", "text", "source")]}
    ],
}
_OF_A_RECORD = (*FILE_FIELDS, "reason", "detail", "retryable", "thumbnail_path", "embedded_texts")
_DOWNLOAD = {
    **_of_type("VARCHAR", "crawl_id", "url", "stand_in_url", "file", "copy_of", "identity", "style"),
    **_of_type("VARCHAR", "creator", "license", "license_id", "color", "placeholder"),
    **_of_type("BOOLEAN", "is_unchanged", "was_kept", "reserves_rights"),
    "furniture": "DOUBLE",
    "focus": ["DOUBLE"],
    "redirects": ["VARCHAR"],
    **{name: columns_of("image")[name] for name in _OF_A_RECORD},
}
FINGERPRINT = {
    **dict.fromkeys(("sha256", "fine_hash", "sketch", "id", "path", "format", "identity"), "VARCHAR"),
    **dict.fromkeys(("width", "height", "orientation", "byte_size"), "BIGINT"),
    "lossless": "BOOLEAN",
    "hashes": "VARCHAR[]",
}
_MACROS = (
    "site_of(url) AS regexp_extract(url, '//(?:www\\.)?([^/?#]+)', 1)",
    "path_of(url) AS regexp_extract(url, '//[^/?#]*([^?#]*)', 1)",
    "record_id(kind, url) AS sha256(kind || ' ' || url)[:32]",
    "row_key(input) AS if(json_type(input) = 'OBJECT', md5(input::VARCHAR), '')",
    # What was had stays had when a later request fails, unless it is gone or forbidden. A page where an image was
    # is more often a notice of maintenance than its end.
    """settles(reason, http_status, retryable) AS reason IS NULL OR coalesce(http_status IN (404, 410), false)
        OR (NOT retryable AND reason IN ('robots', 'opted_out', 'too_small', 'bad_aspect', 'too_large', 'sprite',
        'placeholder', 'furniture'))""",
)
# Nights may share a crawl id, and the workers or parts of one crawl have folders of their own.
_RUNS = """
    WITH parts AS (
        SELECT output, crawl_id, [{owners}][output + 1] AS owner, min(place) AS place,
            coalesce(min(fetched_at) FILTER (type = 'preview'), max(fetched_at)) AS started
        FROM (SELECT output, crawl_id, type, fetched_at, place FROM all_previews
            UNION ALL SELECT output, crawl_id, type, fetched_at, NULL FROM all_images) GROUP BY output, crawl_id
    ), numbered AS (
        SELECT owner, crawl_id, row_number() OVER (ORDER BY min(started), min(output), min(place), crawl_id) AS run
        FROM parts GROUP BY owner, crawl_id
    ) SELECT DISTINCT outputs.output, crawl_id, run FROM numbered
    JOIN (SELECT unnest([{owners}]) AS owner, unnest(range({count})) AS output) outputs USING (owner)"""
# A page may have been read twice. Before sightings said that a page had opted out, only its own records did.
_READINGS = """
    SELECT line, run, id AS page, r.url AS page_url, reach, is_whole, unread, over_limit, has_input, cut_off,
        unread IS NULL AS is_old, coalesce(opted_out, if(is_old, old.detail, NULL)) AS opted_out,
        line = max(line) OVER (PARTITION BY run, id) AS is_last
    FROM (SELECT rowid AS line, * EXCLUDE (pictures) FROM pages_read) r JOIN runs USING (output, crawl_id) LEFT JOIN (
        SELECT crawl_id, page_url AS url, min(detail) AS detail FROM all_images
        WHERE reason = 'opted_out' AND starts_with(detail, 'The page ') GROUP BY ALL
    ) old USING (crawl_id, url)"""
_VISITS = """
    SELECT run, id AS page, p.place, url, final_url, title, depth, rendered, kind, row_key(input) AS row_key, retryable,
        language, page_type, site_of(coalesce(final_url, url)) AS site, reach, is_whole, over_limit, unread,
        status = 'ok' AS is_ok, opted_out,
        is_whole OR coalesce(unread = ['style_sheet'], false) AS is_read,
        NOT is_ok AND coalesce(http_status IN (404, 410), false) AS is_gone,
        NOT is_ok AND coalesce(reason = 'robots', false) AND NOT retryable AS is_forbidden
    FROM all_previews p JOIN runs USING (output, crawl_id)
    LEFT JOIN (SELECT *, page AS id FROM readings WHERE is_last) USING (run, id)
    WHERE p.place IN (SELECT max(place) FROM all_previews JOIN runs USING (output, crawl_id) GROUP BY run, id)"""
_LISTED = """
    SELECT run, page, page_url, reach, opted_out, has_input, is_old, is_last, position, image.* FROM readings JOIN (
        SELECT rowid AS line, generate_subscripts(pictures, 1) AS position, unnest(pictures) AS image FROM pages_read
    ) USING (line)"""
# An id that a user has made up is a subject of its own. What only a page's first reading showed is not recorded.
_LINES = """
    SELECT place, output, run, id, url, source, page_url, if(source = 'link', row_key(input), '') AS row_key,
        if(id IN (record_id('image', url), record_id(record_id('image', url), 'null')) OR (source = 'link' AND
            json_type(input) = 'OBJECT'), url, id) AS subject, settles(reason, http_status, retryable) AS settles
    FROM all_images JOIN runs USING (output, crawl_id) ANTI JOIN (
        SELECT run, url, true AS is_of_a_page FROM listed GROUP BY ALL HAVING NOT bool_or(is_last)
    ) unseen ON unseen.run = runs.run AND unseen.url = all_images.url AND is_of_a_page = (source <> 'link')"""
# A record with no sighting names one page at least.
_SIGHTINGS = """
    WITH stated AS (
        SELECT * EXCLUDE (is_last) FROM listed WHERE is_last UNION ALL BY NAME
        SELECT run, page, final_url AS page_url, final_url AS url, 'link' AS source, []::VARCHAR[] AS clues
        FROM visits WHERE kind = 'image' AND final_url IS NOT NULL
    ) SELECT *, false AS is_implied FROM stated UNION ALL BY NAME
    SELECT DISTINCT run, page, page_url, url, source, true AS is_implied FROM (FROM lines ANTI JOIN stated USING (url))
    LEFT JOIN (SELECT run, final_url AS page_url, min(page) AS page FROM visits GROUP BY ALL) USING (run, page_url)"""
_EDITED = "SELECT run, url, flatten(list(fields)) AS fields FROM edits JOIN runs USING (output, crawl_id) GROUP BY ALL"
# Of several downloads, the one that saw most. Where a record has none, or a user has overruled it, it speaks itself.
_FACTS = f"""
    WITH subjects AS (
        SELECT run, subject, first(place ORDER BY path IS NULL, reason IS NOT NULL, NOT settles, place DESC) AS place
        FROM lines JOIN (SELECT place, path, reason FROM all_images) USING (place) GROUP BY ALL
    ), observed AS (
        SELECT * EXCLUDE (crawl_id, schema_version) REPLACE (coalesce(retryable OR (
            -- The file that the page shows stands in for one that may yet come.
            reason IS NULL AND stand_in_url IS NOT NULL AND bool_or(retryable) OVER (PARTITION BY run, url)
        ), false) AS retryable),
            url AS subject, true AS is_observed
        FROM downloads JOIN runs USING (output, crawl_id)
        WHERE (run, url) IN (SELECT (run, subject) FROM subjects)
        AND (run, url) NOT IN (SELECT (run, url) FROM edited WHERE list_has_any(fields, ['path', 'reason']))
        QUALIFY row_number() OVER (
            PARTITION BY run, url ORDER BY sha256 IS NULL, width IS NULL, reason IS NOT NULL, stand_in_url IS NOT NULL,
            width * height DESC, file IS NULL, retryable, stand_in_url, detail, redirects
        ) = 1
    ), recorded AS (
        SELECT run, subject, output, url, {", ".join(_OF_A_RECORD)}, false AS is_observed, duplicate_of, path,
            if(license_source = 'file', license, NULL) AS license, if(license_source = 'file', license_id, NULL) AS
            license_id, status = 'unchanged' AS is_unchanged, is_unchanged AND path IS NOT NULL AS was_kept,
            coalesce(duplicate_sha256, first_sha256) AS pointer, if(path IS NULL, pointer, NULL) AS copy_of,
            if(path IS NULL, NULL, pointer) AS replaces, md5(coalesce(duplicate_sha256, sha256))[:16] AS old_identity,
            coalesce(path, 'full/' || sha256[:2] || '/' || sha256 || '.' || replace(format, 'jpeg', 'jpg')) AS file,
            coalesce(starts_with(detail, 'The host serves this same graphic'), false) AS was_taken_for_a_stand_in
        FROM subjects ANTI JOIN observed USING (run, subject) JOIN all_images USING (place) LEFT JOIN (
            SELECT id AS duplicate_of, arg_max(sha256, place) AS first_sha256 FROM all_images GROUP BY id
        ) USING (duplicate_of)
    ) FROM observed UNION ALL BY NAME SELECT * EXCLUDE (pointer, was_taken_for_a_stand_in) REPLACE (
        if(was_taken_for_a_stand_in, NULL, reason) AS reason, if(was_taken_for_a_stand_in, NULL, detail) AS detail
    ), if(was_taken_for_a_stand_in, 'flat', NULL) AS style FROM recorded"""
_LATEST = """
    SELECT * EXCLUDE (was_had) FROM (
        SELECT *, max(run) FILTER (reason IS NULL AND NOT retryable) OVER whole
            = max(run) FILTER (NOT retryable AND settles(reason, http_status, retryable)) OVER whole AS was_had
        FROM facts WINDOW whole AS (PARTITION BY subject)
    ) QUALIFY row_number() OVER (
        PARTITION BY subject
        ORDER BY settles(reason, http_status, retryable) AND NOT (retryable AND was_had IS TRUE) DESC, run DESC
    ) = 1"""


def gather_observations(catalog: Catalog) -> None:
    for macro in _MACROS:
        catalog.all(f"CREATE MACRO {macro}")
    catalog.load_side_file("pages_read", SIGHTINGS_FILE, _PAGE)
    catalog.load_side_file("coverage", COVERAGE_FILE, _of_type("VARCHAR", "crawl_id", "host") | {"unvisited": "BIGINT"})
    catalog.load_side_file("downloads", DOWNLOADS_FILE, _DOWNLOAD)
    catalog.load_side_file("fingerprinted", FINGERPRINTS_FILE, FINGERPRINT)
    catalog.load_side_file("edits", EDITS_FILE, _of_type("VARCHAR", "crawl_id", "url") | {"fields": ["VARCHAR"]})
    recalled = _of_type("VARCHAR", "crawl_id", "url", "page", "sha256", "kind", "detail")
    catalog.load_side_file("recalled", RECALLED_FILE, recalled)
    homes = {each.home: each for each in catalog.outputs}
    is_shared = {each.home: any(run.is_shared for run in each.manifests()) for each in homes.values()}
    owners = ", ".join(quoted("" if is_shared[each.home] else each.home) for each in catalog.outputs)
    catalog.define(
        runs=_RUNS.format(owners=owners, count=len(catalog.outputs)),
        readings=_READINGS,
        visits=_VISITS,
        listed=_LISTED,
        lines=_LINES,
        sightings=_SIGHTINGS,
        edited=_EDITED,
        facts=_FACTS,
        latest=_LATEST,
    )
