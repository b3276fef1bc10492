"""Find the images that their sites have stopped showing. Adds `gone`, and `shown`: the sightings that still hold.

It takes evidence. A page that failed, or that a budget or a limit left unread, says nothing.
"""

from imgspider.resolver.catalog import Catalog

# Sightings used to list an image for this many pages of a run at most.
_MOST_OLD_SIGHTINGS = 50

# For each image and each page that has shown it, the last run in which it did.
_SHOWINGS = f"""
    WITH seen AS (
        SELECT url, page, run, reach, source FROM sightings
        -- An original that was guessed is there for as long as its smaller copy is shown.
        UNION ALL SELECT original.url, page, run, reach, source FROM sightings
            JOIN (SELECT DISTINCT url, shown_url FROM sightings WHERE url <> shown_url) original
            ON original.shown_url = sightings.url
    ), last_seen AS (
        SELECT seen.url, page, run, seen.reach, source, site, depth, rendered FROM seen
        LEFT JOIN visits USING (run, page)
        QUALIFY row_number() OVER (PARTITION BY seen.url, page ORDER BY run DESC, seen.reach, source) = 1
    ), on_more_pages AS (
        SELECT url FROM sightings WHERE is_old GROUP BY url, run HAVING count(*) >= {_MOST_OLD_SIGHTINGS}
        UNION SELECT url FROM sightings WHERE is_implied AND source <> 'link'
    ) FROM last_seen
    -- Any page of the site may show those, so it has to be read to its end.
    UNION ALL SELECT url, '', max(run), arg_max(reach, run), NULL, site, 1 << 30, false FROM last_seen
        SEMI JOIN on_more_pages USING (url) GROUP BY url, site"""
# A site that answers everything with one notice and no image is down, whatever its status says.
_NOTICES = """
    WITH sites AS (
        SELECT run, site, count(*) AS pages, count(DISTINCT title) AS titles FROM visits WHERE is_ok GROUP BY ALL
    ) SELECT run, site FROM sites s ANTI JOIN (
        SELECT run, site_of(page_url) AS site FROM lines SEMI JOIN (FROM facts
        WHERE reason IS NULL) USING (run, subject)
    ) USING (run, site)
    WHERE titles <= 1 AND EXISTS (FROM sites WHERE site = s.site AND run < s.run AND pages >= 3)"""
# The runs that followed every link of a site. A page that has gone hides those below it, so `depth` is the deepest
# at which a page would have been reached.
_COVERED = """
    WITH exhausted AS (
        SELECT run, regexp_replace(host, '^www\\.', '') AS site FROM (
            SELECT output, crawl_id, host, arg_max(unvisited, rowid) AS unvisited FROM coverage GROUP BY ALL
        ) JOIN runs USING (output, crawl_id) GROUP BY ALL HAVING sum(unvisited) = 0
    ), lapses AS (
        SELECT run, site, reach, is_read, CASE
            WHEN NOT is_ok AND bool_or(is_ok) OVER earlier THEN if(is_gone OR is_forbidden, depth, -1)
            WHEN is_ok AND NOT rendered AND bool_or(rendered) OVER earlier THEN depth END AS depth
        FROM visits WINDOW earlier AS (PARTITION BY page ORDER BY run)
    ) SELECT run, site, min(reach) AS reach, coalesce(min(depth), 1 << 30) AS depth
    FROM exhausted JOIN lapses USING (run, site) ANTI JOIN notices USING (run, site)
    GROUP BY ALL HAVING bool_and(is_read) FILTER (reach IS NOT NULL)"""
# An image may have moved to a page that has since begun to fail. One that failed before too hides nothing new.
_SETBACKS = """
    WITH troubled AS (
        SELECT run, site, page, retryable AND NOT coalesce(is_read, false) AS may_pass FROM visits
        WHERE NOT (is_gone OR is_forbidden) AND NOT (is_ok AND coalesce(is_read, true))
    ) SELECT DISTINCT t.site, t.run, before.run AS since FROM troubled t
    JOIN (SELECT DISTINCT run, site FROM visits) before ON before.site = t.site AND before.run < t.run
    LEFT JOIN visits v ON v.run = before.run AND v.page = t.page
    WHERE if(v.page IS NULL, may_pass, v.is_ok AND coalesce(v.is_read, true))"""
# The showings that a later run has seen the end of: on the page itself, or because nothing links to it any more.
_ENDINGS = """
    SELECT url, page, max(run) AS run, bool_and(is_forbidden) AS is_forbidden FROM (
        SELECT s.url, s.page, s.site, s.source, s.run AS since, v.run, is_forbidden FROM showings s
            JOIN (FROM visits ANTI JOIN notices USING (run, site)) v USING (page)
            WHERE v.run > s.run AND CASE WHEN is_gone OR is_forbidden
            -- What a member saw may not be there for a guest.
            THEN s.reach IS NULL OR s.reach NOT LIKE '%+login' OR (v.run, s.reach) IN (SELECT (run, reach) FROM visits)
            -- A style sheet that could not be read hides only backgrounds.
            ELSE (is_whole OR (is_read AND s.source <> 'css')) AND v.reach = coalesce(s.reach, v.reach)
                AND v.rendered >= s.rendered END
        UNION ALL SELECT s.url, s.page, site, s.source, s.run, c.run, false FROM showings s JOIN covered c USING (site)
            ANTI JOIN visits v ON v.run = c.run AND v.page = s.page
            WHERE c.run > s.run AND c.reach = coalesce(s.reach, c.reach) AND s.depth <= c.depth AND NOT EXISTS (
                SELECT page FROM visits WHERE run = s.run AND site = s.site AND depth = 0
                EXCEPT SELECT page FROM visits WHERE run = c.run AND depth = 0
            )
    ) WHERE is_forbidden OR source = 'link' OR (site, run, since) NOT IN (SELECT (site, run, since) FROM setbacks)
    GROUP BY url, page"""
_GONE = """
    SELECT url, bool_or(is_forbidden) AS is_forbidden FROM showings LEFT JOIN endings USING (url, page)
    JOIN (SELECT url, max(run) AS last_run FROM lines GROUP BY url) USING (url)
    GROUP BY url HAVING count(endings.run) = count(*) AND max(endings.run) > max(last_run)"""
_SHOWN = """
    FROM sightings ANTI JOIN endings USING (url, page) QUALIFY run = max(run) OVER (PARTITION BY url, page)"""


def find_removals(catalog: Catalog) -> None:
    if catalog.one("SELECT count(DISTINCT run) FROM runs") < 2:
        catalog.define(gone="SELECT '' AS url, false AS is_forbidden LIMIT 0")
        catalog.all("CREATE VIEW shown AS FROM sightings")
        return
    catalog.define(showings=_SHOWINGS, notices=_NOTICES, covered=_COVERED, setbacks=_SETBACKS)
    catalog.define(endings=_ENDINGS, gone=_GONE, shown=_SHOWN)
