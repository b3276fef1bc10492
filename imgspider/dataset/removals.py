"""Find the pictures that their sites have stopped showing.

It takes evidence. A page that failed, or that a budget or a limit left unread, says nothing.
"""

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.sightings import SITE
from imgspider.record_format import MOST_SIGHTINGS

REMOVED = "removed"

_RECORDED = """
    CREATE TABLE recorded AS SELECT url, page_url, source, run, path IS NOT NULL OR duplicate_of IS NOT NULL AS is_held
    FROM all_images JOIN runs USING (output, crawl_id)"""
# For each picture and each page that has shown it, the last run in which it did.
_SHOWINGS = f"""
    CREATE TABLE showings AS WITH seen AS (
        SELECT url, page, run, reach FROM sightings
        -- An original that was guessed is there for as long as its smaller copy is shown.
        UNION ALL SELECT original.url, page, run, reach FROM sightings
            JOIN (SELECT DISTINCT url, shown_url FROM sightings WHERE url <> shown_url) original
            ON original.shown_url = sightings.url
        -- A row's link is its own page. A record with no sighting names only its first.
        UNION ALL SELECT r.url, page, r.run, NULL FROM recorded r
            LEFT JOIN visits v ON v.run = r.run AND v.final_url = r.page_url
            WHERE source = 'link' OR r.url NOT IN (SELECT url FROM sightings)
    ), listed AS (
        SELECT url, page, run, seen.reach, site, depth, rendered FROM seen LEFT JOIN visits USING (run, page)
        QUALIFY row_number() OVER (PARTITION BY url, page ORDER BY run DESC, seen.reach) = 1
    ), on_more_pages AS (
        SELECT url FROM sightings GROUP BY url, run HAVING count(*) >= {MOST_SIGHTINGS}
        UNION SELECT url FROM recorded ANTI JOIN sightings USING (url) WHERE source <> 'link'
    ) FROM listed
    -- Any page of the site may show those, so it has to be read to its end.
    UNION ALL SELECT url, '', max(run), arg_max(reach, run), site, 1 << 30, false FROM listed
        SEMI JOIN on_more_pages USING (url) GROUP BY url, site"""
# A site that answers everything with one notice and no picture is down, whatever its status says.
_NOTICES = f"""
    CREATE TABLE notices AS WITH sites AS (
        SELECT run, site, count(*) AS pages, count(DISTINCT title) AS titles FROM visits WHERE is_ok GROUP BY ALL
    ) SELECT run, site FROM sites s
    ANTI JOIN (SELECT run, {SITE.format("page_url")} AS site FROM recorded WHERE is_held) USING (run, site)
    WHERE titles <= 1 AND EXISTS (FROM sites WHERE site = s.site AND run < s.run AND pages >= 3)"""
# The runs that followed every link of a site. A page that has gone hides those below it, so `depth` is the deepest
# at which a page would have been reached.
_COVERED = """
    CREATE TABLE covered AS WITH exhausted AS (
        SELECT run, regexp_replace(host, '^www\\.', '') AS site FROM (
            SELECT output, crawl_id, host, arg_max(unvisited, rowid) AS unvisited FROM coverage GROUP BY ALL
        ) JOIN runs USING (output, crawl_id) GROUP BY ALL HAVING sum(unvisited) = 0
    ), lapses AS (
        SELECT run, site, reach, is_whole, CASE
            WHEN NOT is_ok AND bool_or(is_ok) OVER earlier THEN if(is_gone OR is_forbidden, depth, -1)
            WHEN is_ok AND NOT rendered AND bool_or(rendered) OVER earlier THEN depth END AS depth
        FROM visits WINDOW earlier AS (PARTITION BY page ORDER BY run)
    ) SELECT run, site, any_value(reach) AS reach, coalesce(min(depth), 1 << 30) AS depth
    FROM exhausted JOIN lapses USING (run, site) ANTI JOIN notices USING (run, site)
    GROUP BY ALL HAVING bool_and(is_whole)"""
# The showings that a later run has seen the end of: on the page itself, or because nothing links to it any more.
_ENDINGS = """
    CREATE TABLE endings AS SELECT url, page, max(run) AS run, bool_and(is_forbidden) AS is_forbidden FROM (
        SELECT s.url, s.page, v.run, is_forbidden FROM showings s
            JOIN (FROM visits ANTI JOIN notices USING (run, site)) v USING (page)
            WHERE v.run > s.run AND CASE WHEN is_gone OR is_forbidden
            -- What a member saw may not be there for a guest.
            THEN s.reach IS NULL OR s.reach NOT LIKE '%+login' OR (v.run, s.reach) IN (SELECT (run, reach) FROM visits)
            ELSE is_whole AND v.reach = coalesce(s.reach, v.reach) AND v.rendered >= s.rendered END
        UNION ALL SELECT s.url, s.page, c.run, false FROM showings s JOIN covered c USING (site)
            ANTI JOIN visits v ON v.run = c.run AND v.page = s.page
            WHERE c.run > s.run AND c.reach = coalesce(s.reach, c.reach) AND s.depth <= c.depth AND NOT EXISTS (
                SELECT page FROM visits WHERE run = s.run AND site = s.site AND depth = 0
                EXCEPT SELECT page FROM visits WHERE run = c.run AND depth = 0
            )
    ) GROUP BY url, page"""
_GONE = """
    CREATE TABLE gone AS SELECT url, bool_or(is_forbidden) AS is_forbidden
    FROM showings LEFT JOIN endings USING (url, page)
    JOIN (SELECT url, max(run) AS last_run FROM recorded GROUP BY url) USING (url)
    GROUP BY url HAVING count(endings.run) = count(*) AND max(endings.run) > max(last_run)"""


def mark_removed(catalog: Catalog) -> None:
    """Their records become `rejected`. Adds the table `endings`."""
    if catalog.one("SELECT count(DISTINCT run) FROM runs") < 2:
        catalog.all("CREATE TABLE endings (url VARCHAR, page VARCHAR)")
        return
    for statement in (_RECORDED, _SHOWINGS, _NOTICES, _COVERED, _ENDINGS, _GONE):
        catalog.all(statement)
    catalog.all(
        f"UPDATE all_images SET status = 'rejected', reason = if(is_forbidden, 'opted_out', '{REMOVED}'), detail = "
        "if(is_forbidden, 'robots.txt has come to forbid its page.', 'Its site no longer shows it.'), path = NULL, "
        "thumbnail_path = NULL, duplicate_of = NULL, duplicate_sha256 = NULL FROM gone "
        "WHERE all_images.url = gone.url AND reason IS NULL"
    )
