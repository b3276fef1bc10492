"""The end of a crawl: its records are settled, and its state learns the verdicts."""

import logging
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from imgspider.batches import batched
from imgspider.context import CrawlerContext
from imgspider.previews.signals import run_settled
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason, SetupError
from imgspider.record_format import record_id
from imgspider.resolver.outputs import Output, find_outputs, is_readable
from imgspider.storage.image_cache import ImageInfo, address_of, image_key
from imgspider.storage.image_index import Kept
from imgspider.storage.image_store import ImageStore
from imgspider.storage.known_images import KnownImages
from imgspider.storage.locations import Location
from imgspider.storage.manifests import CUT_SHORT
from imgspider.storage.objections import Objection
from imgspider.storage.output_folder import absolute
from imgspider.storage.tombstones import Tombstones

if TYPE_CHECKING:
    from imgspider.resolver.catalog import Catalog

logger = logging.getLogger(__name__)

_VERDICTS = """
    SELECT images.url, stand_in_url, images.reason, images.path, images.duplicate_of, images.duplicate_sha256,
        i.identity
    FROM images JOIN latest USING (subject) LEFT JOIN identities i USING (picture) WHERE is_primary
    UNION ALL BY NAME SELECT address AS url, 'opted_out' AS reason FROM opt_outs"""

# Of a picture that many addresses give, a few of its objections are enough to hold it.
_OBJECTIONS = """
    WITH few AS (
        SELECT address, picture FROM bans QUALIFY row_number() OVER (PARTITION BY picture ORDER BY address) <= 4
    ), files AS (
        SELECT address, sha256 FROM few JOIN pictures USING (picture) UNION SELECT address, sha256 FROM banned_files
    ), sources AS (
        FROM opt_outs QUALIFY row_number() OVER (PARTITION BY address ORDER BY page) <= 4
    ) SELECT address, coalesce(page, '') AS page, coalesce(sha256, '') AS sha256, 'opted_out', coalesce(detail, '')
    FROM sources LEFT JOIN files USING (address) WHERE page IS NOT NULL OR sha256 IS NOT NULL
    UNION SELECT url, page, '', if(list_contains(clues, 'reserved'), 'reserved', 'credited'), '' FROM shown
    WHERE list_has_any(clues, ['reserved', 'credited']) AND license IS NULL
    UNION SELECT url, page, '', kind, '' FROM standing WHERE kind <> 'opted_out'"""


async def finish_run(context: CrawlerContext, ending: str) -> None:
    """A run that shares its work leaves its records to be settled together with the others'."""
    run, job, store = context.run, context.job, context.store
    is_alone = not (context.config.redis_url or context.held_for_the_cluster)
    has_ended = ending not in CUT_SHORT and not run.failure
    with run.watching_storage():
        try:
            if has_ended and job.is_unsettled and (is_alone or job.state):
                await _settle(context, store, is_alone)
        except STORAGE_ERRORS:
            raise
        except Exception as error:  # Scrapy would log it, and call the run a success
            logger.error("The run could not be settled.", exc_info=not isinstance(error, SetupError))
            run.note_loss(f"Its records keep their provisional verdicts: {error}")
            return
        if has_ended:
            job.sites.drop_replies()
        if store and has_ended and context.held_for_the_cluster:
            for file in list(store.held.glob("*/*/*")):
                (context.held_for_the_cluster / file.relative_to(store.held).as_posix()).write(file)
        if store and ((has_ended and is_alone) or not any(store.held.glob("*/*/*"))):
            shutil.rmtree(store.held, ignore_errors=True)


async def _settle(context: CrawlerContext, store: ImageStore | None, is_alone: bool) -> None:
    from imgspider.resolver import settling  # DuckDB is slow to import, and a list of previews does without it
    from imgspider.resolver.verdicts import resolved

    settings, folder = context.crawler.settings, Location.of(context.output.resolve())
    address = str(absolute(settings["IMAGES_STORE"]))
    stored = Location.of(address, settings) if is_readable(address) else None
    output = Output(folder, stored, Location.of(store.held) if store else folder)
    # A crawl may have leave to write to its store, and none to list it.
    with resolved([output], context.run.crawl_id, heed_tombstones=False) as catalog:
        for path, format_name in settling.held_files(catalog):
            assert store
            await store.release(path, f"image/{format_name}")
        context.job.commit()  # so that the files are on the disk before a record names them
        if is_alone:
            settling.rewrite_records(catalog)
            if stored:
                settling.tidy_store(catalog, stored, is_its_own=stored.parent == folder)
            elif hashes := settling.opted_out_files(catalog):
                context.run.note_loss(f"Remove these opted-out files from {address}: {', '.join(sorted(hashes))}.")
            context.crawler.signals.send_catch_log(run_settled, catalog=catalog)
        if recorder := context.recorder:
            from imgspider.downloader.archives.removal import remove_opted_out

            await recorder.close()
            remove_opted_out(recorder.folder, settling.opted_out_addresses(catalog), settling.opted_out_files(catalog))
        if state := context.job.state:
            for batch in batched(_for_the_state(catalog, context.job.images), 1000):
                state.save(batch)
            reconsidered = (row["url"] for row in catalog.rows("SELECT DISTINCT url FROM recalled"))
            state.objections.replace(reconsidered, (Objection(*row.values()) for row in catalog.rows(_OBJECTIONS)))
        has_opt_outs = is_alone and catalog.one("SELECT count(*) FROM opt_outs")
    # Those of this run reach the files of the runs that it completes.
    if has_opt_outs and (context.arguments.retry or (catalog.has_other_runs and not state)):
        with resolved(find_outputs(filter(None, (context.arguments.retry, folder)), settings=settings)) as whole:
            opted_out = settling.opted_out_files(whole)
            for each in whole.all_stores:
                if any(each.children()):
                    Tombstones(each).remove(opted_out)


def _for_the_state(catalog: "Catalog", known: KnownImages) -> Iterator[tuple[int, ImageInfo, Kept | None]]:
    """An image that only tonight's filters or pages refuse stays as the state knew it."""
    for row in catalog.rows(_VERDICTS):
        if row["reason"] == Reason.OPTED_OUT:
            yield image_key(row["url"]), ImageInfo().fail(LinkError(Reason.OPTED_OUT, "")), None
        elif info := known.get(address_of(row["url"], row["stand_in_url"])):
            if not (row["reason"] and info.from_earlier_run):
                info.path, info.duplicate_of, info.duplicate_sha256 = (
                    row["path"],
                    row["duplicate_of"],
                    row["duplicate_sha256"],
                )
                info.identity = row["identity"]
            fingerprint = known.fingerprint(info.sha256) if info.path else None
            kept = Kept(record_id("image", row["url"]), str(info.sha256), fingerprint) if fingerprint else None
            yield image_key(row["url"]), info, kept
