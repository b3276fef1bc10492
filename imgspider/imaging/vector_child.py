"""The process that draws one SVG or PDF: the file on stdin; a line of JSON, then a picture, on stdout."""

import contextlib
import json
import re
import sys
from xml.etree import ElementTree

_LONG_SIDE = 800
_MEMORY_BYTES = 400 << 20
_INSIDE_REFERENCE = re.compile(r"\s*(?:#|data:image/(?:png|jpe?g|gif|webp);base64,(?:iVBOR|/9j/|R0lG|UklG))")


def _say(facts: dict[str, object]) -> None:
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n")
    sys.stdout.buffer.flush()


def _svg(data: bytes) -> None:
    import resvg_py

    # Expat loads no external entity and bounds the growth of internal ones, which Illustrator's files use.
    root = ElementTree.fromstring(data.lstrip())
    for element in root.iter():
        for name, value in list(element.items()):
            if name.endswith("href") and not _INSIDE_REFERENCE.match(value):
                del element.attrib[name]  # resvg would read it from the local disk
    width, height = map(int, sys.argv[2:])
    _say({"parsed": True})
    scale = _LONG_SIDE / max(width, height)
    root.set("viewBox", root.get("viewBox") or f"0 0 {width} {height}")
    root.set("width", str(max(1, round(width * scale))))
    root.set("height", str(max(1, round(height * scale))))
    text = ElementTree.tostring(root, encoding="unicode")
    sys.stdout.buffer.write(resvg_py.svg_to_bytes(text, dpi=96, skip_system_fonts=":text" not in text))


def _pdf(data: bytes) -> None:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    _say({name: value[:2000] for name, value in document.get_metadata_dict(skip_empty=True).items()})
    page = document[0]
    page.render(scale=_LONG_SIDE / max(page.get_size())).to_pil().save(sys.stdout.buffer, "PNG", compress_level=1)


if __name__ == "__main__":
    with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))  # ends a child whose parent was killed
    {"svg": _svg, "pdf": _pdf}[sys.argv[1]](sys.stdin.buffer.read())
