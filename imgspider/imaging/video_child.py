"""The process that reads one video or recording. It asks its parent for each range of bytes, and can open nothing."""

import contextlib
import io
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import av
import av.subtitles.stream  # PyAV would import it later, when no file can be opened
from PIL import Image, ImageStat

from imgspider.children import limit_process, parent_connection

_LONG_SIDE = 1600
_MEMORY_BYTES = 512 << 20
_MOST_PIXELS = 8192 * 4320
# Playlists and scripts, which name other files and addresses, are not among these.
_CONTAINERS = "mov,mp4,m4a,3gp,matroska,webm,avi,flv,ogg,asf,mpeg,mpegts,mp3,flac,wav,aiff,aac"
# How far in to look for a frame: past the titles, and then wherever there is one that shows something.
_POSITIONS = (0.1, 0.3, 0.55, 0.8, 0)
_MOST_PACKETS = 300


class _RemoteFile(io.RawIOBase):
    def __init__(self, parent: Connection, length: int) -> None:
        self._parent = parent
        self._length = length
        self._position = 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._length)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        self._parent.send_bytes(b"read %d %d" % (self._position, size))
        data = self._parent.recv_bytes()
        self._position += len(data)
        return data


def _refuse(*_: object) -> NoReturn:
    raise PermissionError


def _frames(container: Any, stream: Any, seconds: float) -> Any:
    """Key frames alone need no others. A clip with only one, and that blank, is read on from its start."""
    for position in (*_POSITIONS, None):
        with contextlib.suppress(av.FFmpegError):
            container.seek(int((position or 0) * seconds * av.time_base))
            for packet, count in zip(container.demux(stream), range(_MOST_PACKETS), strict=False):
                if position is None:
                    yield from packet.decode()[: count % 10 == 0]
                elif packet.is_keyframe:
                    yield from [*packet.decode(), *stream.decode(None)][:1]
                    break


def _image(container: Any, stream: Any, seconds: float) -> Image.Image | None:
    best, best_contrast = None, 4.0
    for frame in _frames(container, stream, seconds):
        width = frame.width * float(stream.sample_aspect_ratio or 1)
        scale = min(1, _LONG_SIDE / max(width, frame.height))
        picture = frame.to_image(width=max(1, round(width * scale)), height=max(1, round(frame.height * scale)))
        measured = ImageStat.Stat(picture.convert("L").resize((32, 32)))
        if measured.stddev[0] > best_contrast or (best is None and measured.mean[0] > 30):
            best, best_contrast = picture.rotate(frame.rotation, expand=True), measured.stddev[0]
        if measured.stddev[0] >= 12 and measured.mean[0] > 30:
            break
    return best


def main() -> None:
    parent = parent_connection()
    length, wants_image = map(int, parent.recv_bytes().split())
    Image.preinit()
    # The CPU limit ends a child whose parent was killed. From here on, no file and no socket can be opened.
    limit_process(DATA=_MEMORY_BYTES, CPU=20, NOFILE=0)
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none", "probesize": "500000"}
    with av.open(
        _RemoteFile(parent, length), "r", options=options | {"max_pixels": str(_MOST_PIXELS)}, io_open=_refuse
    ) as container:
        seconds = (container.duration or 0) / av.time_base
        parent.send_bytes(b"duration %d" % round(seconds))
        stream: Any = container.streams.best("video")
        if wants_image and stream and stream.codec_context.width * stream.codec_context.height <= _MOST_PIXELS:
            stream.codec_context.thread_count = 1
            if picture := _image(container, stream, seconds):
                picture.save(jpeg := io.BytesIO(), "JPEG", quality=92)
                parent.send_bytes(b"picture " + jpeg.getvalue())


if __name__ == "__main__":
    with contextlib.suppress(Exception):  # a file that cannot be read simply gives nothing
        main()
