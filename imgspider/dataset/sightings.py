"""What a catalog's runs saw on each page, as tables.

`runs` numbers the runs, the earliest first. `visits` has a row for each page in each run, and `sightings` one for
each picture on it.
"""

from imgspider.dataset.catalog import Catalog
from imgspider.reasons import ROBOTS_FORBID
from imgspider.record_format import COVERAGE_FILE, SIGHTINGS_FILE

SITE = "regexp_extract({}, '//(?:www\\.)?([^/?#]+)', 1)"
_PAGE = {
    **dict.fromkeys(("id", "crawl_id", "url", "reach"), "VARCHAR"),
    "over_limit": "BIGINT",
    "is_whole": "BOOLEAN",
    "pictures": [{"url": "VARCHAR", "shown_url": "VARCHAR", "texts": "JSON", "creator": "VARCHAR"}],
}


def load_sightings(catalog: Catalog) -> None:
    _number_runs(catalog)
    catalog.load_side_file("pages_read", SIGHTINGS_FILE, _PAGE)
    catalog.load_side_file("coverage", COVERAGE_FILE, {"crawl_id": "VARCHAR", "host": "VARCHAR", "unvisited": "BIGINT"})
    catalog.all(
        "CREATE TABLE sightings AS SELECT run, id AS page, url AS page_url, reach, pages_read.rowid AS place, "
        "unnest(pictures) AS picture FROM pages_read JOIN runs USING (output, crawl_id)"
    )
    catalog.all("CREATE OR REPLACE TABLE sightings AS SELECT * EXCLUDE (picture), picture.* FROM sightings")
    # A resumed job may have read a page again.
    catalog.all(
        f"""CREATE TABLE visits AS SELECT run, id AS page, final_url, title, depth, rendered, status = 'ok' AS is_ok,
            {SITE.format("coalesce(final_url, url)")} AS site, reach, is_whole, over_limit,
            status <> 'ok' AND coalesce(http_status IN (404, 410), false) AS is_gone,
            status <> 'ok' AND coalesce(contains(detail, '{ROBOTS_FORBID}'), false) AS is_forbidden
        FROM all_previews JOIN runs USING (output, crawl_id) LEFT JOIN (
            SELECT run, id, any_value(reach) AS reach, bool_or(is_whole) AS is_whole, min(over_limit) AS over_limit
            FROM pages_read JOIN runs USING (output, crawl_id) GROUP BY ALL
        ) USING (run, id)"""
    )


def _number_runs(catalog: Catalog) -> None:
    """Nights may share a crawl id, and the workers or parts of one crawl have folders of their own."""
    owners = ["" if any(note.is_shared for note in each.notes()) else str(each.home) for each in catalog.outputs]
    catalog.all(
        """CREATE TABLE runs AS WITH parts AS (
            SELECT output, crawl_id, (?::VARCHAR[])[output + 1] AS owner, min(place) AS place,
                coalesce(min(fetched_at) FILTER (type = 'preview'), max(fetched_at)) AS started
            FROM (SELECT output, crawl_id, type, fetched_at, rowid AS place FROM all_previews
                UNION ALL SELECT output, crawl_id, type, fetched_at, NULL FROM all_images) GROUP BY output, crawl_id
        ) SELECT output, crawl_id, run FROM parts JOIN (
            SELECT owner, crawl_id, row_number() OVER (ORDER BY min(started), min(output), min(place), crawl_id) AS run
            FROM parts GROUP BY owner, crawl_id
        ) USING (owner, crawl_id)""",
        owners,
    )
