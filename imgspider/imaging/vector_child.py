"""The process that draws one SVG or PDF: the file on stdin; a line of JSON, then a picture or why not, on stdout."""

import json
import sys

from imgspider.resource_limits import limit_process

_LONG_SIDE = 800
_MEMORY_BYTES = 400 << 20


def _say(facts: dict[str, object]) -> None:
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n")
    sys.stdout.buffer.flush()


def _svg(data: bytes) -> None:
    from imgspider.imaging import svg
    from imgspider.imaging.svg_labels import UnfaithfulError

    root = svg.parse(data)
    _say({"parsed": True})
    try:
        sys.stdout.buffer.write(svg.draw(root, int(sys.argv[2]), int(sys.argv[3]), _LONG_SIDE))
    except UnfaithfulError as error:
        sys.stdout.buffer.write(str(error).encode())


def _pdf(data: bytes) -> None:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    _say({name: value[:2000] for name, value in document.get_metadata_dict(skip_empty=True).items()})
    page = document[0]
    page.render(scale=_LONG_SIDE / max(page.get_size())).to_pil().save(sys.stdout.buffer, "PNG", compress_level=1)


if __name__ == "__main__":
    limit_process(AS=_MEMORY_BYTES, CPU=20)  # the second ends a child whose parent was killed
    {"svg": _svg, "pdf": _pdf}[sys.argv[1]](sys.stdin.buffer.read())
