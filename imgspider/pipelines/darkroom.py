"""Decode image files in a few threads, away from the event loop, and store their thumbnails."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from imgspider.config import Config
from imgspider.frontier.looks import Look
from imgspider.imaging.develop import Developed, develop
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.pipelines.downloads import Wanted
from imgspider.pipelines.store import Store, thumbnail_path
from imgspider.reasons import LinkError


@dataclass(frozen=True, slots=True)
class Original:
    """A file that waits on disk while it is decided whether to keep it."""

    spooled: Path
    fingerprint: Fingerprint


class Darkroom:
    def __init__(self, config: Config, store: Store) -> None:
        self._store = store
        self._frames = config.frames
        self._max_pixels = config.max_pixels
        self._threads = ThreadPoolExecutor(config.decode_threads, "decode")
        self._places = asyncio.Semaphore(4 * config.decode_threads)

    async def wait_for_room(self) -> None:
        """Called before a download, so that files do not pile up in memory faster than they are decoded."""
        async with self._places:
            pass

    async def develop(self, look: Look, data: bytes, wanted: Wanted, *, harvest: bool) -> Original | None:
        """Complete the look. With `harvest`, the original is spooled too."""
        try:
            async with self._places:
                loop = asyncio.get_running_loop()
                made, thumbnails, original = await loop.run_in_executor(
                    self._threads, self._work, data, wanted, harvest
                )
        except LinkError as error:
            look.fail(error)
            return None
        look.width, look.height = made.size
        look.format, look.sha256, look.byte_size = made.format, made.sha256, len(data)
        look.style, look.color, look.placeholder = made.style, made.colour, made.placeholder
        look.phash = f"{made.fingerprint.phash:016x}" if made.fingerprint else None
        for path, spooled in thumbnails.items():
            await self._store.keep(spooled, path, "image/jpeg")
        look.thumbnail_path = next(iter(thumbnails), None)
        return original

    def _work(self, data: bytes, wanted: Wanted, harvest: bool) -> tuple[Developed, dict[str, Path], Original | None]:
        made = develop(data, self._frames, with_fingerprint=harvest, max_pixels=self._max_pixels)
        if not wanted(made.size):
            return made, {}, None
        thumbnails = {
            thumbnail_path(made.sha256, name): self._store.spool(jpeg) for name, jpeg in made.thumbnails.items()
        }
        return made, thumbnails, Original(self._store.spool(data), made.fingerprint) if made.fingerprint else None

    def close(self) -> None:
        self._threads.shutdown()
