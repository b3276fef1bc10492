"""Which images are not kept, though they could be had. Adds `addresses`, `objections` and `refusals`.

An image has opted out if anything says so. It is furniture or a placeholder only if no page treats it as content.
"""

from collections.abc import Iterator, Sequence

from imgspider.imaging.appearance import Style
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.filters import STAND_IN, placeholder_fault
from imgspider.imaging.furniture import LEAST_SCORE, place_fault
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.size import Size
from imgspider.record_format import REMOVED
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.resolver.scratch import quoted
from imgspider.storage.locations import Location
from imgspider.storage.tombstones import Tombstones

# One flat graphic at the end of this many different ways is a host's notice that an image is gone.
_STAND_IN_WAYS = 4
# A page's other address for more pictures than this is a spinner that it shows while they load.
_MOST_FOR_AN_ALIAS = 2

_SUBJECTS = """
    SELECT subject, url, run, sha256, reason, coalesce(picture, subject) AS picture
    FROM latest LEFT JOIN pictures USING (sha256)"""
_ALIASES = f"""
    SELECT address, url FROM (
        SELECT DISTINCT unnest(list_append(aliases, shown_url)) AS address, url FROM sightings
    ) LEFT JOIN subjects USING (url) WHERE address <> url
    QUALIFY count(DISTINCT coalesce(picture, url)) OVER (PARTITION BY address) <= {_MOST_FOR_AN_ALIAS}"""
_ADDRESSES = """
    FROM aliases
    UNION SELECT url, final_url FROM visits WHERE kind = 'image' AND final_url IS NOT NULL
    UNION FROM (SELECT unnest([url, final_url, stand_in_url] || coalesce(redirects, [])) AS address, url FROM facts)
    WHERE address IS NOT NULL"""
# What earlier nights said, for as long as its source has not been read again.
_STANDING = """
    WITH said AS (SELECT * EXCLUDE (output, crawl_id) FROM recalled JOIN runs USING (output, crawl_id))
    SELECT DISTINCT url, page, sha256, kind, detail FROM said
    LEFT JOIN (SELECT page, max(run) AS page_read FROM visits WHERE is_ok OR is_gone GROUP BY page) USING (page)
    LEFT JOIN (
        SELECT url, max(run) AS image_read FROM facts WHERE reason IS NULL OR http_status IN (404, 410) GROUP BY url
    ) USING (url) WHERE kind IS NOT NULL AND coalesce(if(page IS NULL, image_read, page_read), 0) < run"""
# The addresses that have opted out, each with the page that says so, if it is a page that does.
_OPT_OUTS = """
    WITH said AS (
        SELECT url, page, opted_out AS detail FROM shown WHERE opted_out IS NOT NULL
        UNION FROM (
            SELECT unnest(cut_off), page, opted_out FROM (
                FROM readings QUALIFY row_number() OVER (PARTITION BY page ORDER BY run DESC, line DESC) = 1
            ) WHERE opted_out IS NOT NULL
        ) UNION SELECT url, NULL, detail FROM latest WHERE reason = 'opted_out'
        UNION SELECT url, NULL, detail FROM downloads JOIN runs USING (output, crawl_id)
            SEMI JOIN latest USING (run, url) WHERE reason = 'opted_out'
        UNION SELECT url, page, detail FROM standing WHERE kind = 'opted_out'
    ) SELECT url AS address, page, detail FROM said
    UNION SELECT address, page, detail FROM said JOIN aliases USING (url)"""
# An image that has opted out is not downloaded again, and is known by the files that it had before.
_BANNED_FILES = """
    WITH former AS (
        SELECT url, sha256 FROM recalled UNION SELECT url, arg_max(sha256, run) FROM facts GROUP BY url
    ) SELECT DISTINCT address, sha256, coalesce(picture, sha256) AS picture FROM opt_outs JOIN former ON url = address
    LEFT JOIN pictures USING (sha256)
    WHERE sha256 IS NOT NULL AND address NOT IN (SELECT url FROM latest WHERE sha256 IS NOT NULL)"""
_BANS = """
    SELECT address, picture FROM (SELECT DISTINCT address FROM opt_outs) JOIN addresses USING (address)
        JOIN subjects USING (url)
    UNION SELECT address, picture FROM banned_files
    UNION SELECT address, subjects.picture FROM banned_files b JOIN latest ON copy_of = b.sha256
        JOIN subjects USING (subject)"""
# A file that has been removed from its store for it counts too.
_OPTED_OUT = """
    SELECT picture, min(detail) AS detail FROM (
        SELECT picture, detail FROM bans JOIN (SELECT address, min(detail) AS detail FROM opt_outs GROUP BY address)
        USING (address)
        UNION ALL SELECT picture, 'Its file has been removed from the store.' FROM subjects
        SEMI JOIN withdrawn USING (sha256)
    ) GROUP BY picture"""
_IN_QUESTION = f"""
    SELECT DISTINCT url, source, clues, width, height, style, picture_kind, furniture FROM shown
    JOIN (FROM latest WHERE reason IS NULL AND is_observed) USING (url)
    WHERE clues IS NOT NULL
    AND (furniture > {LEAST_SCORE} OR list_contains(clues, 'avatar') OR contains(lower(url), 'sprite'))"""
_FURNITURE = """
    SELECT picture, min(o.reason) AS reason, first(detail ORDER BY o.reason, detail) AS detail
    FROM shown JOIN subjects USING (url) LEFT JOIN objections o USING (url, source, clues)
    WHERE picture IN (SELECT picture FROM objections JOIN subjects USING (url))
    GROUP BY picture HAVING count(o.reason) = count(*)"""
# Old sightings have no clues, but they have captions. Old records of rows have no style, but they have a kind.
_PLACEHOLDERS = f"""
    WITH ways AS (
        SELECT sha256, style, picture_kind, path_of(url) AS way, path_of(url) <> path_of(final_url) AS is_redirected,
            url
        FROM latest UNION ALL SELECT sha256, style, picture_kind, NULL, true, v.url FROM latest
        JOIN visits v ON v.final_url = latest.url AND kind = 'image' AND path_of(v.url) <> path_of(v.final_url)
    ), suspected AS (
        SELECT sha256, 'The host gives this same graphic for many addresses.' AS detail FROM ways GROUP BY sha256
        HAVING count(DISTINCT if(is_redirected, url, way)) >= {_STAND_IN_WAYS} AND coalesce(
            max(style) = 'flat', bool_or(is_redirected) AND max(picture_kind) IN ('text', 'logo', 'icon', 'decoration')
        ) UNION ALL SELECT sha256, detail FROM facts WHERE reason = 'placeholder'
    ), content AS (
        SELECT picture FROM shown JOIN subjects USING (url) SEMI JOIN suspected USING (sha256)
        WHERE coalesce(list_contains(clues, 'subject'), list_contains([each.source FOR each IN texts], 'caption'))
    ) SELECT picture, min(detail) AS detail FROM (
        SELECT picture, detail FROM suspected JOIN subjects USING (sha256) ANTI JOIN content USING (picture)
        UNION ALL SELECT picture, {quoted(STAND_IN.detail)} FROM subjects SEMI JOIN dead_ends USING (url)
    ) GROUP BY picture"""
_REFUSALS = f"""
    SELECT subject, arg_min(reason, weight) AS reason, arg_min_null(detail, weight) AS detail FROM (
        SELECT subject, 1 AS weight, 'opted_out' AS reason, detail FROM subjects JOIN opted_out USING (picture)
        UNION ALL SELECT subject, 2, reason, detail FROM latest WHERE reason IS NOT NULL
        UNION ALL SELECT subject, 3, if(is_forbidden, 'opted_out', '{REMOVED}'),
            if(is_forbidden, 'robots.txt has come to forbid its page.', 'Its site no longer shows it.')
            FROM subjects JOIN gone USING (url)
        UNION ALL SELECT subject, 4, furniture.reason, detail FROM subjects JOIN furniture USING (picture)
        UNION ALL SELECT subject, 5, 'placeholder', detail FROM subjects JOIN placeholders USING (picture)
    ) GROUP BY subject"""
_OBJECTION = dict.fromkeys(("url", "source", "reason", "detail"), "VARCHAR") | {"clues": "VARCHAR[]"}


def find_refusals(catalog: Catalog, stores: Sequence[Location]) -> None:
    """The tombstones of `stores` count as opt-outs."""
    catalog.create_table("withdrawn", {"sha256": "VARCHAR"}, _withdrawn(catalog, stores))
    catalog.create_table("objections", _OBJECTION, _objections(catalog))
    redirected = catalog.rows("SELECT url, final_url FROM visits WHERE kind = 'image' AND url <> final_url")
    dead_ends = ({"url": row["final_url"]} for row in redirected if placeholder_fault(**row, style=None))
    catalog.create_table("dead_ends", {"url": "VARCHAR"}, dead_ends)
    catalog.define(subjects=_SUBJECTS, aliases=_ALIASES, addresses=_ADDRESSES, standing=_STANDING)
    catalog.define(opt_outs=_OPT_OUTS, banned_files=_BANNED_FILES, bans=_BANS)
    catalog.define(opted_out=_OPTED_OUT, furniture=_FURNITURE, placeholders=_PLACEHOLDERS, refusals=_REFUSALS)


def _withdrawn(catalog: Catalog, stores: Sequence[Location]) -> Iterator[Record]:
    """A file that has a tombstone may have come back since, with its owner's leave."""
    hashes = ({"sha256": name} for store in stores for name in Tombstones(store).hashes())
    catalog.create_table("tombstones", {"sha256": "VARCHAR"}, hashes)
    query = "SELECT DISTINCT sha256, output, path FROM all_images SEMI JOIN tombstones USING (sha256) WHERE path <> ''"
    return (row for row in catalog.rows(query) if not catalog.find_store(row["output"], row["path"]))


def _objections(catalog: Catalog) -> Iterator[Record]:
    """What each page's use of an image says against it, by the rule that the crawl applied to that page alone."""
    for row in catalog.rows(_IN_QUESTION):
        seen = Candidate(
            row["url"],
            Source(row["source"]),
            clues={clue for clue in Clue if clue.name.lower() in row["clues"]},
            size=Size(row["width"], row["height"]),
            style=row["style"] and Style(row["style"]),
            kind=row["picture_kind"] and PictureKind(row["picture_kind"]),
            furniture=row["furniture"],
        )
        if fault := place_fault(seen):
            yield row | {"reason": fault.reason, "detail": fault.detail}
