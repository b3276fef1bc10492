"""HEIC and JPEG XL, which Pillow reads with the plug-ins of the `media` extra."""

import importlib
import importlib.util
from functools import cache

_PLUGINS = {"heic": "pillow_heif", "jxl": "pillow_jxl"}
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_JXL_STREAM, _JXL_CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_JXL_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def plugin_format(head: bytes) -> str | None:
    """Whether or not its plug-in is installed."""
    if head.startswith((_JXL_STREAM, _JXL_CONTAINER)):
        return "jxl"
    return "heic" if any(brand in _HEIC_BRANDS for brand in brands(head)) else None


def brands(head: bytes) -> list[bytes]:
    """What an ISO media file says that it conforms to."""
    end = min(int.from_bytes(head[:4]), 128) if head[4:8] == b"ftyp" else 0
    return [head[at : at + 4] for at in range(8, end, 4)]


@cache
def is_installed(format_name: str) -> bool:
    return importlib.util.find_spec(_PLUGINS[format_name]) is not None


@cache
def pillow_name(format_name: str) -> str:
    """Loads the plug-in, if the format needs one."""
    if format_name not in _PLUGINS:
        return format_name.upper()
    plugin = importlib.import_module(_PLUGINS[format_name])
    if format_name == "heic":
        plugin.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
    return "HEIF" if format_name == "heic" else "JXL"


def jxl_size(head: bytes) -> tuple[int, int] | None:
    """Read here, because the plug-in decodes the whole picture as it opens the file."""
    at = 0
    while head.startswith(_JXL_CONTAINER) and (name := head[at + 4 : at + 8]) not in (b"jxlc", b"jxlp"):
        if not name or (length := int.from_bytes(head[at : at + 4])) < 8:
            return None
        at += length
    if at:
        at += (12 if head[at + 4 : at + 8] == b"jxlp" else 8) + 8 * (head[at : at + 4] == b"\0\0\0\1")
    if head[at : at + 2] != _JXL_STREAM or len(head) < at + 12:
        return None
    bits = int.from_bytes(head[at + 2 : at + 12], "little")

    def take(count: int) -> int:
        nonlocal bits
        value, bits = bits & ((1 << count) - 1), bits >> count
        return value

    is_small = take(1)

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    height, ratio = side(), _JXL_RATIOS[take(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height
