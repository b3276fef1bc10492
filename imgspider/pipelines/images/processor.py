"""Decode image files, in threads or in child processes, and store their thumbnails."""

import asyncio
import contextlib
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from imgspider.config.model import Config
from imgspider.downloader.memory_budget import MemoryBudget
from imgspider.extract.images.embedded_texts import embedded_in
from imgspider.extract.site_files.opt_outs import OptOut, objection
from imgspider.imaging.decode import HUGE_AREA, decode, out_of_memory
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.process import ProcessedImage, process, recognise
from imgspider.imaging.renditions import light_source
from imgspider.imaging.rights import rights_in, xmp_in
from imgspider.pipelines.images.decoders import Decoders
from imgspider.pipelines.images.requests import Wanted
from imgspider.reasons import LinkError
from imgspider.record_format import original_path
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_store import ImageStore, source_path, thumbnail_path
from imgspider.storage.takedowns import FORGOTTEN, Takedowns

logger = logging.getLogger(__name__)


def recognise_again(info: ImageInfo, thumbnail: Path) -> None:
    """For a picture from a job or a state of version 1, which kept no kind."""
    with contextlib.suppress(OSError, LinkError):
        decoded = decode(thumbnail.read_bytes(), lambda size: 1)
        ((verdict, subject),) = recognise([replace(decoded, size=info.size or decoded.size)])
        info.kind, info.furniture, info.focus = verdict.kind, verdict.furniture, subject.focus


class ImageProcessor:
    def __init__(self, config: Config, store: ImageStore | None, takedowns: Takedowns, budget: MemoryBudget) -> None:
        self._budget, self._decoders = budget, Decoders(config)
        self._takedowns, self._store = takedowns, store
        self._opt_outs = config.opt_outs
        self._frames = config.frames
        self._keeps_originals = config.keep_originals
        self._max_pixels = config.max_pixels
        self._threads = ThreadPoolExecutor(config.decode_threads, "decode")
        self._slots = asyncio.Semaphore(4 * config.decode_threads)

    async def wait_for_room(self) -> None:
        """Called before a download, so that files do not pile up in memory faster than they are decoded."""
        await self._decoders.wait_for_room()
        async with self._slots:
            pass

    async def to_show(self, info: ImageInfo, data: bytes, wanted: Wanted) -> bytes | None:
        """Complete the info, and give the first thumbnail."""
        return (await self._process(info, data, wanted, False))[0]

    async def light_source(self, data: bytes) -> bytes | None:
        with contextlib.suppress(LinkError, MemoryError):
            return await asyncio.get_running_loop().run_in_executor(self._threads, light_source, data, self._max_pixels)
        return None

    async def to_keep(self, info: ImageInfo, data: bytes, wanted: Wanted) -> Fingerprint | None:
        """Complete the info, with what the file says of itself, and hold the file."""
        return (await self._process(info, data, wanted, True))[1]

    async def _process(
        self, info: ImageInfo, data: bytes, wanted: Wanted, harvest: bool
    ) -> tuple[bytes | None, Fingerprint | None]:
        is_heavy = (
            info.format == "svg" or not info.size or info.size.area > HUGE_AREA * (2 if info.format == "jpeg" else 1)
        )
        # A file that has opted out is still looked at, so that its copies are known.
        if refusal := self._read_metadata(info, data) if harvest else None:
            info.fail(refusal)
        stores: Wanted = (lambda size: False) if refusal else wanted
        try:
            async with self._budget.working_on(len(data), is_heavy=is_heavy):
                self._decoders.take_note(is_backed_up=self._slots.locked())
                with_fingerprint = harvest or bool(self._takedowns.pictures)
                if self._decoders.accepts(data) and not is_heavy:
                    made = await self._decoders.process(data, with_fingerprint)
                    spooled, original = self._spool(made, data, stores, harvest)
                else:
                    async with self._slots:
                        made, spooled, original = await asyncio.get_running_loop().run_in_executor(
                            self._threads, self._work, data, stores, harvest, with_fingerprint
                        )
        except (LinkError, MemoryError) as error:
            fault = error if isinstance(error, LinkError) else out_of_memory()
            if fault.retryable:
                logger.warning("An image is recorded as retryable. %s", fault.detail)
            info.fail(refusal or fault)
            return None, None
        info.width, info.height = made.size
        info.format, info.sha256, info.byte_size = made.format, made.sha256, len(data)
        info.style, info.color, info.placeholder = made.style, made.colour, made.placeholder
        info.kind, info.furniture, info.focus = made.verdict.kind, made.verdict.furniture, made.focus
        info.phash = f"{made.fingerprint.phash:016x}" if made.fingerprint and harvest else None
        if not stores(made.size):
            return None, made.fingerprint
        name, thumbnail = next(iter(made.thumbnails.items()))
        info.thumbnail_path = thumbnail_path(made.sha256, name)
        if self._store:
            for path, file in spooled.items():
                await self._store.keep(file, path, "image/jpeg")
            if harvest:
                info.file = original_path(made.sha256, made.format) if original else info.thumbnail_path
            if original and info.file:
                self._store.hold(original, info.file)
        return thumbnail, made.fingerprint

    def _read_metadata(self, info: ImageInfo, data: bytes) -> LinkError | None:
        """Gives the file's opt-out, if it has one."""
        rights = rights_in(xmp := xmp_in(data))
        info.texts, info.creator, notices = embedded_in(data, xmp)
        info.rights = "\n".join(filter(None, [rights.statement, *notices])) or None
        return objection({OptOut.DATA_MINING}, self._opt_outs, "The file") if rights.forbids_mining else None

    def _work(
        self, data: bytes, wanted: Wanted, harvest: bool, with_fingerprint: bool
    ) -> tuple[ProcessedImage, dict[str, Path], Path | None]:
        made = process(data, self._frames, with_fingerprint=with_fingerprint, max_pixels=self._max_pixels)
        return made, *self._spool(made, data, wanted, harvest)

    def _spool(
        self, made: ProcessedImage, data: bytes, wanted: Wanted, harvest: bool
    ) -> tuple[dict[str, Path], Path | None]:
        """The thumbnails by their paths, and the original if it may be kept."""
        if made.fingerprint and self._takedowns.shows(made.fingerprint):
            raise LinkError(*FORGOTTEN.parts)
        if not (self._store and wanted(made.size)):
            return {}, None
        thumbnails = {
            thumbnail_path(made.sha256, name): self._store.spool(jpeg) for name, jpeg in made.thumbnails.items()
        }
        if self._store.keeps_sources:
            thumbnails = {source_path(made.sha256): self._store.spool(data)} | thumbnails
        # A takedown could not recognise a picture by a thumbnail that shows only a part of it.
        keeps = self._keeps_originals or next(iter(self._frames.values())).window(made.size) != made.size
        return thumbnails, self._store.spool(data) if harvest and keeps else None

    async def close(self) -> None:
        await self._decoders.close()
        self._threads.shutdown()
