"""What differs between two nights. A picture is its content, so one that has only moved has not changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.nights import earlier_nights
from imgspider.dataset.output import Output, Record
from imgspider.dataset.removals import REMOVED, mark_removed
from imgspider.dataset.sightings import SITE, load_sightings
from imgspider.reasons import ROBOTS_FORBID, SetupError

# A copy names the file that was kept, and a larger copy the first one.
_HELD = """
    WITH held AS (
        SELECT id, url, page_url, sha256, path IS NOT NULL AS is_stored, width * height AS area, place,
            coalesce(duplicate_sha256, (SELECT any_value(sha256) FROM images WHERE id = a.duplicate_of), sha256) AS kin
        FROM images a WHERE (path IS NOT NULL OR duplicate_of IS NOT NULL)
        AND sha256 NOT IN (SELECT sha256 FROM all_images WHERE reason = 'placeholder' AND sha256 IS NOT NULL)
    ) SELECT held.* EXCLUDE (kin), coalesce(first, kin) AS picture, row_number() OVER (
        PARTITION BY picture ORDER BY is_stored DESC, area DESC, place
    ) AS rank FROM held LEFT JOIN (
        SELECT sha256 AS kin, min(kin) AS first FROM held WHERE is_stored GROUP BY sha256
    ) USING (kin)"""
_FATES = f"""
    CREATE TABLE fates AS SELECT id, CASE
        WHEN reason = 'opted_out' OR contains(detail, '{ROBOTS_FORBID}') THEN 'opted_out'
        WHEN reason IN ('{REMOVED}', 'placeholder', 'not_image') OR http_status IN (404, 410) THEN 'removed'
    END AS change FROM images WHERE reason IS NOT NULL"""
_CHANGES = """
    WITH lasting AS (
        SELECT DISTINCT old.picture AS was, new.picture FROM old JOIN new USING (sha256)
    ), replaced AS (
        SELECT new.*, old.picture AS was FROM new JOIN old USING (id) WHERE new.sha256 <> old.sha256
        AND (old.rank = 1 OR new.rank = 1 OR new.picture NOT IN (SELECT picture FROM lasting))
    ), arrivals AS (
        SELECT 'replaced' AS change, * EXCLUDE (was) FROM replaced
        QUALIFY row_number() OVER (PARTITION BY picture, was ORDER BY rank) = 1
        -- Of a picture that was there, only a larger file is news.
        UNION ALL SELECT if(picture IN (SELECT picture FROM lasting), 'replaced', 'added'), * FROM new
        WHERE rank = 1 AND picture NOT IN (SELECT picture FROM replaced) AND sha256 NOT IN (SELECT sha256 FROM old)
        AND area > (
            SELECT coalesce(max(area), 0) FROM old JOIN lasting ON old.picture = was WHERE lasting.picture = new.picture
        )
    ), departures AS (
        SELECT change, old.* FROM old JOIN fates USING (id) WHERE change IS NOT NULL AND (
            picture NOT IN (SELECT was FROM lasting UNION SELECT was FROM replaced)
            -- A copy elsewhere does not make up for the file that has opted out.
            OR (change = 'opted_out' AND rank = 1 AND sha256 NOT IN (SELECT sha256 FROM new))
        ) QUALIFY row_number() OVER (PARTITION BY picture ORDER BY change, rank) = 1
    ) SELECT change, url, id, page_url, sha256 FROM (FROM arrivals UNION ALL BY NAME FROM departures)
    ORDER BY change, url"""
# For each site that was asked for, its pictures in the last night with any, and in the new one, which has no name.
_YIELDS = f"""
    WITH nights AS (
        SELECT ($1::VARCHAR[])[output + 1] AS night, {SITE.format("page_url")} AS site, count(DISTINCT id) AS pictures,
            max(run) AS run
        FROM all_images JOIN runs USING (output, crawl_id) WHERE path IS NOT NULL OR duplicate_of IS NOT NULL
        GROUP BY ALL
    ) SELECT site, coalesce(arg_max(pictures, run) FILTER (night <> ''), 0),
        coalesce(max(pictures) FILTER (night = ''), 0)
    FROM nights WHERE site IN (SELECT site FROM visits JOIN runs USING (run) WHERE output >= $2)
    GROUP BY site ORDER BY site"""


class Yield(NamedTuple):
    site: str
    before: int
    now: int

    @property
    def has_collapsed(self) -> bool:
        """A small site's count may halve by chance."""
        return self.now < self.before / 2 and (not self.now or self.before - self.now >= 5)


def compare(old: Sequence[Output], new: Sequence[Output], report: Callable[[Record], None]) -> list[Yield]:
    """Report each change, and give each site's yield."""
    if not (given := [each for each in old if each.place not in {other.place for other in new}]):
        raise SetupError("OLD and NEW are the same output; give each night a folder of its own.")
    # What OLD missed in an outage was still there, and is not new tomorrow.
    old = [*(earlier := earlier_nights(given, new)), *given]
    with Catalog([*old, *new]) as after:
        load_sightings(after)
        order = "SELECT max(run) FILTER (output >= $1 AND output < $2) > max(run) FILTER (output >= $2) FROM runs"
        if after.one(order, len(earlier), len(old)):
            raise SetupError("OLD is later than NEW; give the earlier night first.")
        nights = [*(str(each.home) for each in old), *[""] * len(new)]
        yields = [Yield(*row) for row in after.all(_YIELDS, nights, len(earlier))]
        with Catalog(old) as before:
            load_sightings(before)
            mark_removed(before)
            before.database.sql(_HELD).write_parquet(str(file := after.scratch / "old.parquet"))
        mark_removed(after)
        after.all("CREATE TABLE old AS FROM read_parquet(?)", str(file))
        after.all(f"CREATE TABLE new AS {_HELD}")
        after.all(_FATES)
        for change in after.rows(_CHANGES):
            report(change)
    return yields
