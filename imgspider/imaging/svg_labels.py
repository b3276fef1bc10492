"""Diagram tools write their labels as HTML in <foreignObject>, which resvg leaves out. Make them SVG's own text."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement

_SVG = "{http://www.w3.org/2000/svg}"
_BREAKS = ("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4")
_NOT_A_LABEL = ("img", "canvas", "video", "iframe", "table", "math")
_LONGEST = 400
_USUAL_SIZE, _LINE_HEIGHT, _LETTER_WIDTH = 16.0, 1.25, 0.5


class UnfaithfulError(Exception):
    """Says why a drawing would not be what a browser shows."""


def replace_labels(root: Element, styles: Mapping[Element, Mapping[str, str]]) -> None:
    parents = {child: parent for parent in root.iter() for child in parent}
    for foreign in root.findall(".//{*}foreignObject"):
        parent = parents[foreign]
        at = list(parent).index(foreign)
        parent.remove(foreign)
        # In a <switch>, the next child is the author's own substitute.
        if (
            not (parent.tag.endswith("switch") and len(parent))
            and (text := _as_text(foreign, styles, parents)) is not None
        ):
            parent.insert(at, text)
    for switch in root.findall(".//{*}switch"):
        if "Text is not SVG" in "".join(switch.itertext()):  # draw.io's notice that its substitutes are shown
            parents[switch].remove(switch)


def _as_text(
    foreign: Element, styles: Mapping[Element, Mapping[str, str]], parents: Mapping[Element, Element]
) -> Element | None:
    words = "".join(_pieces(foreign))
    if len(words) > _LONGEST or any(_name(each) in _NOT_A_LABEL for each in foreign.iter()):
        raise UnfaithfulError("it holds HTML that is more than a label")
    if not words.strip():
        return None
    innermost: Element | None = next((each for each in foreign.iter() if (each.text or "").strip()), foreign)
    style: dict[str, str] = {}
    while innermost is not None:
        style, innermost = {**styles.get(innermost, {}), **style}, parents.get(innermost)
    size = _pixels(style.get("font-size"), _USUAL_SIZE) or _USUAL_SIZE
    left, top, width, height = (_pixels(foreign.get(name), 0) for name in ("x", "y", "width", "height"))
    letters = max(4, round(width / size / _LETTER_WIDTH)) if width and "nowrap" not in style.values() else _LONGEST
    lines = [line for paragraph in words.split("\n") for line in textwrap.wrap(" ".join(paragraph.split()), letters)]
    # A box that was measured for its words, or that centres them; otherwise they start in its corner.
    is_centred = width and ("center" in style.values() or "nowrap" in style.values())
    first = top + max(0, height - len(lines) * size * _LINE_HEIGHT) / 2 * bool(is_centred) + size
    text = Element(_SVG + "text", {name: value for name, value in foreign.items() if name == "transform"})
    text.set(
        "style",
        f"font-size:{size}px;font-family:sans-serif;font-weight:{style.get('font-weight', 'normal')};stroke:none;"
        f"fill:{style.get('color', 'black')};text-anchor:{'middle' if is_centred else 'start'}",
    )
    for number, line in enumerate(lines):
        place = {"x": str(left + width / 2 * bool(is_centred)), "y": str(first + number * size * _LINE_HEIGHT)}
        SubElement(text, _SVG + "tspan", place).text = line
    return text


def _pieces(element: Element) -> Iterator[str]:
    if _name(element) not in ("style", "script"):
        yield "\n" * (_name(element) in _BREAKS) + re.sub(r"\s+", " ", element.text or "")
        for child in element:
            yield from _pieces(child)
            yield re.sub(r"\s+", " ", child.tail or "")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _pixels(length: str | None, otherwise: float) -> float:
    found = re.fullmatch(r"\s*(-?\d{1,6}(?:\.\d+)?)(px|pt|r?em)?\s*", length or "")
    return float(found[1]) * {"pt": 4 / 3, "em": 16, "rem": 16}.get(found[2], 1) if found else otherwise
