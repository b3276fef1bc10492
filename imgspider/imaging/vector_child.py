"""The process that draws one SVG or PDF: it says some facts, as JSON, and then the picture or why there is none."""

import io
import json
from collections.abc import Iterator

from imgspider.children import limit_process, parent_connection

_LONG_SIDE = 800
_MEMORY_BYTES = 400 << 20


def _svg(data: bytes, width: str, height: str) -> Iterator[bytes]:
    from imgspider.imaging import svg
    from imgspider.imaging.svg_labels import UnfaithfulError

    root = svg.parse(data)
    yield json.dumps({"parsed": True}).encode()
    try:
        yield svg.draw(root, int(width), int(height), _LONG_SIDE)
    except UnfaithfulError as error:
        yield str(error).encode()


def _pdf(data: bytes) -> Iterator[bytes]:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    facts = document.get_metadata_dict(skip_empty=True)
    yield json.dumps({name: value[:2000] for name, value in facts.items()}).encode()
    page = document[0]
    page.render(scale=_LONG_SIDE / max(page.get_size())).to_pil().save(png := io.BytesIO(), "PNG", compress_level=1)
    yield png.getvalue()


if __name__ == "__main__":
    parent = parent_connection()
    limit_process(AS=_MEMORY_BYTES, CPU=20)  # the second ends a child whose parent was killed
    task, _, file = parent.recv_bytes().partition(b"\n")
    kind, *size = task.decode().split()
    for message in _svg(file, *size) if kind == "svg" else _pdf(file):
        parent.send_bytes(message)
