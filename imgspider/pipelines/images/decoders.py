"""Child processes that decode a crawl's pictures in batches, so that one crawl uses several cores."""

import asyncio
import logging
import pickle
from collections import deque
from dataclasses import dataclass, field

from imgspider.children import Child
from imgspider.config.model import Config
from imgspider.imaging.process import ProcessedImage
from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)

_BATCH_FILES, _BATCH_BYTES = 16, 4 << 20
# A batch that is not full leaves when no file has come for this long.
_LULL_SECONDS = 0.012
# The first process ends the contest between threads for the interpreter, so it pays sooner than a further one.
_PICTURES_FOR_THE_FIRST, _PICTURES_FOR_ANOTHER = 40, 300
_BATCH_SECONDS = 120


@dataclass(slots=True)
class _File:
    data: bytes
    with_fingerprint: bool
    result: asyncio.Future[ProcessedImage | LinkError] = field(default_factory=asyncio.Future)
    is_suspect: bool = False  # a process has died on its batch, so it goes alone


class Decoders:
    def __init__(self, config: Config) -> None:
        self._most, self._frames, self._max_pixels = config.decode_processes, config.frames, config.max_pixels
        self._waiting: deque[_File] = deque()
        self._arrived, self._gathering = asyncio.Event(), asyncio.Lock()
        self._workers: set[asyncio.Task[None]] = set()
        self._ready = self._since_last_start = 0
        self._room = asyncio.Semaphore(_BATCH_FILES * (self._most + 2))

    def take_note(self, *, is_backed_up: bool) -> None:
        """Of one more picture. A process is added where there is work for it."""
        self._since_last_start += 1
        is_needed = not self._workers or is_backed_up or len(self._waiting) > _BATCH_FILES
        is_due = self._since_last_start >= (_PICTURES_FOR_ANOTHER if self._workers else _PICTURES_FOR_THE_FIRST)
        if is_needed and is_due and len(self._workers) < self._most:
            self._since_last_start = 0
            self._workers.add(worker := asyncio.create_task(self._work()))
            worker.add_done_callback(self._workers.discard)

    def accepts(self, data: bytes) -> bool:
        return self._ready > 0 and len(data) <= _BATCH_BYTES

    async def wait_for_room(self) -> None:
        async with self._room:
            pass

    async def process(self, data: bytes, with_fingerprint: bool) -> ProcessedImage:
        """Raises LinkError."""
        async with self._room:
            self._waiting.append(file := _File(data, with_fingerprint))
            self._arrived.set()
            if isinstance(made := await file.result, LinkError):
                raise made
            return made

    async def _work(self) -> None:
        if not (child := await self._start()):
            return
        self._ready += 1
        try:
            while True:
                batch = await self._gather()
                if (results := await self._ask(child, batch)) is None:
                    child.kill()
                    self._blame(batch)
                    while not (child := await self._start()):
                        await asyncio.sleep(1)
                    continue
                for file, result in zip(batch, results, strict=True):
                    if not file.result.done():
                        file.result.set_result(result)
        finally:
            if child:
                child.kill()

    async def _start(self) -> Child | None:
        try:
            child = Child("imgspider.imaging.decoder_child", is_quiet=True)
        except OSError as error:
            logger.warning("No decoder process can be started (%s).", error)
            return None
        is_ready = False
        try:
            is_ready = bool(await child.receive())
        finally:
            if not is_ready:
                child.kill()
        return child if is_ready else None

    async def _gather(self) -> list[_File]:
        async with self._gathering:
            while not self._waiting:
                self._arrived.clear()
                await self._arrived.wait()
            known = 0
            while known < (known := len(self._waiting)) < _BATCH_FILES:
                await asyncio.sleep(_LULL_SECONDS)
            batch = [self._waiting.popleft()]
            size = len(batch[0].data)
            while self._waiting and len(batch) < _BATCH_FILES and size < _BATCH_BYTES and not batch[0].is_suspect:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].data)
            return batch

    async def _ask(self, child: Child, batch: list[_File]) -> list[ProcessedImage | LinkError] | None:
        files = [(each.data, each.with_fingerprint) for each in batch]
        try:
            async with asyncio.timeout(_BATCH_SECONDS):
                await child.send(pickle.dumps((files, self._frames, self._max_pixels)))
                reply = await child.receive()
        except TimeoutError:
            return None
        return pickle.loads(reply) if reply else None

    def _blame(self, batch: list[_File]) -> None:
        for file in batch:
            if not file.is_suspect:
                file.is_suspect = True
                self._waiting.appendleft(file)
            elif not file.result.done():
                file.result.set_result(LinkError(Reason.CORRUPT, "The file stops the decoder."))
        self._arrived.set()

    async def close(self) -> None:
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
