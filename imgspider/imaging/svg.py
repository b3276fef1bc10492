"""Draw an SVG with resvg, or say why the drawing would not be what a browser shows. Runs in vector_child."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

import resvg_py
from PIL import ImageFont

from imgspider.imaging.svg_labels import UnfaithfulError, replace_labels

_INSIDE_REFERENCE = re.compile(r"\s*(?:#|data:image/(?:png|jpe?g|gif|webp);base64,(?:iVBOR|/9j/|R0lG|UklG))")
# The files of usual fonts, those with the widths of Arial, Times and Courier first.
_FONT_FILES = {
    "sans_serif": "LiberationSans-Regular.ttf Arial.ttf DejaVuSans.ttf NotoSans-Regular.ttf FreeSans.ttf",
    "serif": "LiberationSerif-Regular.ttf Times.ttc DejaVuSerif.ttf NotoSerif-Regular.ttf FreeSerif.ttf",
    "monospace": "LiberationMono-Regular.ttf Menlo.ttc DejaVuSansMono.ttf NotoSansMono-Regular.ttf FreeMono.ttf",
}
# In resvg's warnings.
_PAINTED_BLACK = re.compile(r"Failed to parse (?:fill|stroke|stop-color) value: '\w[\w-]*\(")
_MISSING_LETTER = re.compile(r"No fonts with a (\w)/U\+")


def parse(data: bytes) -> ElementTree.Element:
    # Expat loads no external entity and bounds the growth of internal ones, which Illustrator's files use.
    return ElementTree.fromstring(data.lstrip())


def draw(root: ElementTree.Element, width: int, height: int, long_side: int) -> bytes:
    """A PNG. Raises UnfaithfulError."""
    background = _simplify(root)
    for element in root.iter():
        for name, value in list(element.items()):
            if name.endswith("href") and not _INSIDE_REFERENCE.match(value):
                del element.attrib[name]  # resvg would read it from the local disk
    scale = long_side / max(width, height)
    root.set("viewBox", root.get("viewBox") or f"0 0 {width} {height}")
    root.set("width", str(max(1, round(width * scale))))
    root.set("height", str(max(1, round(height * scale))))
    with _fonts(root) as fonts, _printed() as warnings:
        text = ElementTree.tostring(root, encoding="unicode")
        picture = resvg_py.svg_to_bytes(text, dpi=96, background=background, log_information=True, **fonts)
        warnings.seek(0)
        said = warnings.read(1 << 20).decode(errors="replace")
    if _PAINTED_BLACK.search(said):
        raise UnfaithfulError("it has a kind of colour that cannot be drawn")
    if len(missing := set(_MISSING_LETTER.findall(said))) > 1:
        raise UnfaithfulError(f"no installed font has its letters, such as {min(missing)}")
    return picture


def _simplify(root: ElementTree.Element) -> str | None:
    """Gives the colour of its background."""
    text = ElementTree.tostring(root, encoding="unicode")
    if not re.search(r"var\(|light-dark\(|(?:rgb|hsl)a?\([^,()]*\)|hwb\(|foreignObject|background(?:-color)?:", text):
        return None
    from imgspider.imaging.svg_styles import resolve_styles  # most drawings need not wait for its imports

    styles = resolve_styles(root)
    replace_labels(root, styles)
    background = styles[root].get("background-color") or styles[root].get("background") or ""
    return background if re.fullmatch(r"#(?:[\da-fA-F]{3}){1,2}|rgba?\([\d., ]+\)|white|black", background) else None


@contextlib.contextmanager
def _fonts(root: ElementTree.Element) -> Iterator[dict[str, Any]]:
    """resvg's defaults are fonts of Windows, and where a font is missing it leaves the words out."""
    if root.find(".//{*}text") is None:
        yield {"skip_system_fonts": True}
        return
    own = ImageFont.load_default()
    assert isinstance(own, ImageFont.FreeTypeFont)
    found = {generic: next(_installed(files), None) for generic, files in _FONT_FILES.items()}
    usual = found["sans_serif"] or own.getname()[0]
    families = {f"{generic}_family": found.get(generic) or usual for generic in (*found, "font", "cursive", "fantasy")}
    with tempfile.NamedTemporaryFile(suffix=".ttf", buffering=0) as file:
        file.write(own.font_bytes)  # Pillow's own, for a machine that has none
        yield families | {"font_files": [file.name]}


def _installed(files: str) -> Iterator[str | None]:
    for name in files.split():
        with contextlib.suppress(OSError):
            yield ImageFont.truetype(name).getname()[0]


@contextlib.contextmanager
def _printed() -> Iterator[IO[bytes]]:
    """What is written meanwhile to the standard output, by compiled code too."""
    with tempfile.TemporaryFile(buffering=0) as file, os.fdopen(os.dup(1), "wb") as usual:
        os.dup2(file.fileno(), 1)
        try:
            yield file
        finally:
            os.dup2(usual.fileno(), 1)
