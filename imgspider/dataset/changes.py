"""What differs between two nights. A picture that has only moved, or been compressed again, has not changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs
from imgspider.dataset.nights import earlier_nights
from imgspider.dataset.texts import describe_kept
from imgspider.reasons import SetupError
from imgspider.record_format import REMOVED
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Output, Record
from imgspider.resolver.scratch import file_literal
from imgspider.resolver.verdicts import resolved

_REPORTED = ("change", "url", "id", "page_url", "sha256")
_HELD = """
    SELECT id, url, page_url, sha256, width * height AS area, run, place IN (SELECT place FROM kept) AS is_kept,
        text, [each.text FOR each IN texts] AS texts
    FROM images LEFT JOIN (SELECT place, text, texts FROM described) USING (place) WHERE reason IS NULL
        AND is_primary"""
# Both nights' files are grouped as the later night groups them.
_IN_PICTURES = "SELECT *, coalesce(p.picture, sha256) AS shown FROM {} LEFT JOIN pictures p USING (sha256)"
_FATES = f"""
    SELECT id, CASE WHEN reason = 'opted_out' OR (reason = 'robots' AND NOT retryable) THEN 'opted_out'
        WHEN reason IN ('{REMOVED}', 'placeholder') OR http_status IN (404, 410) THEN 'removed'
    END AS change FROM images WHERE reason IS NOT NULL"""
_CHANGES = """
    WITH before AS (
        SELECT shown, max(area) AS area FROM old GROUP BY shown
    ), replaced AS (
        SELECT new.*, old.shown AS was FROM new JOIN old USING (id) WHERE new.shown <> old.shown
        AND (old.is_kept OR new.is_kept OR new.shown NOT IN (SELECT shown FROM before))
    ), arrivals AS (
        SELECT 'replaced' AS change, * EXCLUDE (was) FROM replaced
        QUALIFY row_number() OVER (PARTITION BY shown, was ORDER BY is_kept DESC, url) = 1
        -- Of a picture that was there, only a better file of another size is news.
        UNION ALL BY NAME SELECT if(before.area IS NULL, 'added', 'replaced') AS change, new.*
        FROM new LEFT JOIN before USING (shown) WHERE is_kept AND shown NOT IN (SELECT shown FROM replaced)
        AND sha256 NOT IN (SELECT sha256 FROM old) AND new.area > coalesce(before.area, 0)
    ), departures AS (
        SELECT change, old.* FROM old JOIN fates USING (id) WHERE change IS NOT NULL AND (
            shown NOT IN (SELECT shown FROM new UNION SELECT was FROM replaced)
            -- A copy elsewhere does not make up for the file that has opted out.
            OR (change = 'opted_out' AND is_kept AND sha256 NOT IN (SELECT sha256 FROM new))
        ) QUALIFY row_number() OVER (PARTITION BY shown ORDER BY change, is_kept DESC, url) = 1
    ), corrections AS (
        -- Which of its texts is best may change with other pictures, so the text itself must be new or gone.
        SELECT 'recaptioned' AS change, new.*, old.text AS old_text FROM new JOIN old USING (shown)
        WHERE new.is_kept AND old.is_kept AND new.text IS DISTINCT FROM old.text
        AND (NOT list_contains(old.texts, new.texts[1]) OR NOT list_contains(new.texts, old.texts[1]))
        AND shown NOT IN (SELECT shown FROM arrivals) QUALIFY row_number() OVER (PARTITION BY shown
        ORDER BY old.url) = 1
    ) SELECT change, url, id, page_url, sha256, text, old_text
    FROM (FROM arrivals UNION ALL BY NAME FROM departures UNION ALL BY NAME FROM corrections)
    ORDER BY change, url"""
# The pictures of the new night's sites that it has not seen, with no evidence that they are gone.
_UNTOLD = """
    SELECT count(*) FROM (
        SELECT shown FROM new GROUP BY shown HAVING max(run) < (SELECT min(run) FROM runs WHERE output >= $1)
        AND bool_or(site_of(page_url) IN (SELECT site FROM visits JOIN runs USING (run) WHERE output >= $1))
    )"""
# For each site that was asked for, its pictures in the last night with any, and in the new one, which has no name.
_YIELDS = """
    WITH nights AS (
        SELECT ($1::VARCHAR[])[lines.output + 1] AS night, site_of(page_url) AS site, count(DISTINCT id) AS pictures,
            max(run) AS run
        FROM lines SEMI JOIN (FROM all_images WHERE path IS NOT NULL OR duplicate_of IS NOT NULL) USING (place)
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


def compare(old: Sequence[Output], new: Sequence[Output], report: Callable[[Record], None]) -> tuple[list[Yield], int]:
    """Report each change. Gives each site's yield, and how many pictures were neither seen nor seen to be gone."""
    if not (given := [each for each in old if each.place not in {other.place for other in new}]):
        raise SetupError("OLD and NEW are the same output; give each night a folder of its own.")
    # What OLD missed in an outage was still there, and is not new tomorrow.
    old = [*(earlier := earlier_nights(given, new)), *given]
    with resolved([*old, *new], heed_tombstones=False) as after:
        order = "SELECT max(run) FILTER (output >= $1 AND output < $2) > max(run) FILTER (output >= $2) FROM runs"
        if after.one(order, len(earlier), len(old)):
            raise SetupError("OLD is later than NEW; give the earlier night first.")
        with resolved(old, heed_tombstones=False) as before:
            _describe(before)
            before.database.sql(_HELD).write_parquet(str(file := after.scratch / "old.parquet"))
        _describe(after)
        after.define(old=_IN_PICTURES.format(f"read_parquet({file_literal(file)})"))
        after.define(new=_IN_PICTURES.format(f"({_HELD})"), fates=_FATES)
        for change in after.rows(_CHANGES):
            report(change if change["change"] == "recaptioned" else {name: change[name] for name in _REPORTED})
        nights = [*(str(each.home) for each in old), *[""] * len(new)]
        return [Yield(*row) for row in after.all(_YIELDS, nights, len(earlier))], after.one(_UNTOLD, len(old))


def _describe(catalog: Catalog) -> None:
    describe_kept(catalog, inputs := Inputs(catalog, KEPT_AND_COPIES), inputs.caption_column())
