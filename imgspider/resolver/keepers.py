"""Choose the page that speaks for each image, and the copy that is kept of each picture.

Adds `speakers`, `members` (the subjects that are not refused), `on_hand` (the files that are there) and `keepers`.
"""

from collections.abc import Iterator

from imgspider.record_format import HELD
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

# A page that treats it as content, then the one that says most, and its own page before a list.
# `standing` orders them across images too.
_SPEAKERS = """
    WITH described AS (
        SELECT url, run, page, page_url, position, source, creator, has_input, opted_out,
            o.reason IS NOT NULL AS objects, list_contains(clues, 'subject') AS is_subject,
            [each.text FOR each IN texts IF each.source = 'caption'][1] AS caption,
            [each.text FOR each IN texts IF each.source = 'alt'][1] AS alt, context,
            (run, page) IN (SELECT (run, page) FROM visits WHERE page_type IN ('home', 'listing')) AS is_a_list
        FROM shown LEFT JOIN objections o USING (url, source, clues) WHERE clues IS NOT NULL
    ), best AS (
        SELECT * REPLACE (coalesce(creator, min(creator) OVER (PARTITION BY url)) AS creator) FROM described
        QUALIFY row_number() OVER (PARTITION BY url ORDER BY {order}, page, run DESC) = 1
    ) SELECT *, row_number() OVER (ORDER BY {order}, url) AS standing FROM best""".format(
    order="opted_out IS NOT NULL, objects, caption IS NULL, NOT is_subject, alt IS NULL, source = 'link', "
    "is_a_list, context IS NULL, length(page_url), page_url, position"
)
_MEMBERS = """
    SELECT subject, url, run, output, sha256, picture, merit, file, coalesce(was_kept, false) AS was_kept, standing
    FROM latest ANTI JOIN refusals USING (subject) JOIN pictures USING (sha256)
    LEFT JOIN (SELECT url, standing FROM speakers) USING (url)"""
_NAMED = """
    SELECT sha256, path, output, id FROM all_images SEMI JOIN pictures USING (sha256) ANTI JOIN withdrawn USING (sha256)
    WHERE path IS NOT NULL QUALIFY row_number() OVER (PARTITION BY sha256, path ORDER BY output DESC, id) = 1"""
# The files that no record names, and that would be kept if they were there: held ones, and those of earlier runs.
_CONTENDERS = """
    WITH best AS (
        SELECT picture, coalesce(min(merit) FILTER (sha256 IN (SELECT sha256 FROM named)), 'inf'::DOUBLE) AS merit
        FROM members GROUP BY picture
    ) SELECT sha256, path, min(output) AS output FROM (
        SELECT sha256, file AS path, output FROM members
        UNION ALL SELECT sha256, path, output FROM fingerprints
        -- A run that kept thumbnails alone has the same one for every address of a file.
        UNION ALL SELECT sha256, thumbnail_path, output FROM latest WHERE copy_of = sha256
    ) JOIN pictures USING (sha256) JOIN best USING (picture) WHERE path IS NOT NULL AND pictures.merit < best.merit
    GROUP BY sha256, path"""
_ON_HAND = """
    FROM (SELECT sha256, path, output, false AS is_held FROM named UNION ALL FROM found)
    QUALIFY row_number() OVER (PARTITION BY sha256 ORDER BY starts_with(path, 'thumbs/'), path, is_held) = 1"""
# An earlier run's record stands for as long as nothing says otherwise. Where its address has lost the file, the file
# still serves the copies that have none of their own, unless it has opted out.
_KEEPERS = """
    WITH outside AS (
        SELECT sha256, id, id NOT IN (
            SELECT record_id('image', url) FROM latest WHERE settles(reason, http_status, retryable)
        ) AS stands FROM fingerprints WHERE id IS NOT NULL AND path IS NOT NULL
        UNION ALL SELECT sha256, id, false FROM named
    ), contest AS (
        SELECT subject, sha256, NULL AS id, true AS stands, was_kept, run, standing FROM members
        UNION ALL BY NAME FROM outside WHERE id NOT IN (
            SELECT record_id('image', subject) FROM refusals WHERE reason = 'opted_out'
        )
    ) SELECT picture, subject, sha256, path, output, is_held,
        coalesce(id, if(contains(subject, ':'), record_id('image', subject), subject)) AS id
    FROM contest JOIN on_hand USING (sha256) JOIN pictures USING (sha256) SEMI JOIN members USING (picture)
    QUALIFY row_number() OVER (
        PARTITION BY picture ORDER BY NOT stands, merit, was_kept DESC NULLS FIRST, run, standing, subject, contest.id
    ) = 1"""


def choose_keepers(catalog: Catalog) -> None:
    catalog.define(speakers=_SPEAKERS, members=_MEMBERS, named=_NAMED)
    columns = {"sha256": "VARCHAR", "path": "VARCHAR", "output": "INTEGER", "is_held": "BOOLEAN"}
    catalog.create_table("found", columns, _found(catalog))
    catalog.define(on_hand=_ON_HAND, keepers=_KEEPERS)


def _found(catalog: Catalog) -> Iterator[Record]:
    for row in catalog.rows(_CONTENDERS):
        if store := catalog.find_store(row["output"], row["path"]):
            yield row | {"is_held": store.name.startswith(HELD)}
