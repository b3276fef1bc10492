"""Child processes that decode a crawl's pictures in batches, so that one crawl uses several cores."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from imgspider.config.model import Config
from imgspider.imaging.process import ProcessedImage, process_all
from imgspider.process_pool import Limits, ProcessDiedError, ProcessPool
from imgspider.reasons import LinkError, Reason

_BATCH_FILES, _BATCH_BYTES = 16, 4 << 20
# A batch that is not full leaves when no file has come for this long.
_LULL_SECONDS = 0.012
# The first process ends the contest between threads for the interpreter, so it pays sooner than a further one.
_IMAGES_FOR_THE_FIRST, _IMAGES_FOR_ANOTHER = 40, 300
_LIMITS = Limits(cpu_seconds=120)


@dataclass(slots=True)
class _File:
    data: bytes
    with_fingerprint: bool
    result: asyncio.Future[ProcessedImage | LinkError] = field(default_factory=asyncio.Future)


class Decoders:
    def __init__(self, config: Config) -> None:
        self._pool = ProcessPool("decoder_child", process_all.__module__, config.decode_processes)
        self._frames, self._max_pixels = config.frames, config.max_pixels
        self._waiting: deque[_File] = deque()
        self._batches: set[asyncio.Task[None]] = set()
        self._gathering, self._since_last_start = asyncio.Lock(), 0
        self._room = asyncio.Semaphore(_BATCH_FILES * (config.decode_processes + 2))

    def take_note(self, *, is_backed_up: bool) -> None:
        """Count one more image. A process is added where there is work for it."""
        self._since_last_start += 1
        is_needed = not self._pool or is_backed_up or len(self._waiting) > _BATCH_FILES
        if is_needed and self._since_last_start >= (_IMAGES_FOR_ANOTHER if self._pool else _IMAGES_FOR_THE_FIRST):
            self._since_last_start = 0
            self._pool.grow()

    def accepts(self, data: bytes) -> bool:
        return self._pool.ready > 0 and len(data) <= _BATCH_BYTES

    async def wait_for_room(self) -> None:
        async with self._room:
            pass

    async def process(self, data: bytes, with_fingerprint: bool) -> ProcessedImage:
        """Raises LinkError."""
        async with self._room:
            self._waiting.append(file := _File(data, with_fingerprint))
            if len(self._batches) < len(self._pool) or not self._batches:
                self._batches.add(asyncio.create_task(self._work()))
            if isinstance(made := await file.result, LinkError):
                raise made
            return made

    async def _work(self) -> None:
        """Keep one process busy for as long as files wait."""
        try:
            while batch := await self._gather():
                await self._decode(batch)
        finally:
            self._batches.discard(asyncio.current_task())

    async def _gather(self) -> list[_File]:
        async with self._gathering:
            known, size, batch = 0, 0, list[_File]()
            while known < (known := len(self._waiting)) < _BATCH_FILES:
                await asyncio.sleep(_LULL_SECONDS)
            while self._waiting and len(batch) < _BATCH_FILES and size < _BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].data)
            return batch

    async def _decode(self, batch: list[_File], *, is_last_try: bool = False) -> None:
        """When a process dies on a batch, each of its files is tried once more, alone."""
        files = [(each.data, each.with_fingerprint) for each in batch]
        try:
            results = await self._pool.run(process_all, files, self._frames, self._max_pixels, limits=_LIMITS)
        except ProcessDiedError:
            if not is_last_try:
                for file in batch:
                    await self._decode([file], is_last_try=True)
                return
            results = [LinkError(Reason.INTERNAL, "The process that decoded it died twice; memory may be short.")]
        for file, result in zip(batch, results, strict=True):
            if not file.result.done():
                file.result.set_result(result)

    async def close(self) -> None:
        self._pool.close()
        for batch in self._batches:
            batch.cancel()
        await asyncio.gather(*self._batches, return_exceptions=True)
