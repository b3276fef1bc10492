"""Work out the parts of an SVG's CSS that resvg cannot read, and would paint black: variables and newer colours."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
from tinycss2 import color4

from imgspider.imaging.svg_labels import UnfaithfulError

Styles = dict[str, str]

_PAINTS = ("fill", "stroke", "stop-color", "flood-color", "color", "background-color")
_MOST_DEPTH, _LONGEST_VALUE = 16, 2000


def resolve_styles(root: Element) -> dict[Element, Styles]:
    """Write each element's winning declarations into its `style`, and give them."""
    matcher, resolved = cssselect2.Matcher(), {}
    for sheet in root.iterfind(".//{*}style"):
        _add_rules(matcher, tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True, skip_whitespace=True))
        sheet.text = None
    variables: dict[Element | None, Styles] = {None: {}}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        own = _cascade(element, (each for *_, pseudo, block in matcher.match(wrapper) if not pseudo for each in block))
        inherited = variables[wrapper.parent and wrapper.parent.etree_element]
        declared = {name: value for name, value in own.items() if name.startswith("--")}
        known = variables[element] = inherited | declared if declared else inherited
        resolved[element] = dict(_computed(own, known))
        element.set("style", ";".join(f"{name}:{value}" for name, value in resolved[element].items()))
    return resolved


def _add_rules(matcher: Any, rules: Iterable[Any]) -> None:
    for rule in rules:
        if rule.type == "qualified-rule":
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:
                continue
            block = _declarations(rule.content)
            for selector in selectors:
                matcher.add_selector(selector, block)
        elif rule.type == "at-rule" and rule.content and _applies(rule):
            _add_rules(matcher, tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True))


def _applies(rule: Any) -> bool:
    """On a wide, light screen."""
    is_for_others = re.search("dark|print|max-|forced|reduce|not ", tinycss2.serialize(rule.prelude))
    return rule.lower_at_keyword in ("media", "layer", "supports") and not is_for_others


def _declarations(block: Any) -> list[Any]:
    return [each for each in tinycss2.parse_blocks_contents(block) if each.type == "declaration"]


def _cascade(element: Element, from_sheets: Iterable[Any]) -> Styles:
    attributes = {name: element.attrib.pop(name) for name, value in list(element.items()) if _is_css(name, value)}
    ordered = sorted([*from_sheets, *_declarations(element.get("style") or "")], key=lambda each: each.important)
    return attributes | {each.name: tinycss2.serialize(each.value).strip() for each in ordered}


def _is_css(attribute: str, value: str) -> bool:
    return attribute != "style" and "(" in value and (attribute in _PAINTS or value.startswith("var("))


def _computed(own: Styles, variables: Styles) -> Iterator[tuple[str, str]]:
    for name, value in own.items():
        try:
            if not name.startswith("--"):
                value = _substituted(tinycss2.parse_component_value_list(value), variables) if "(" in value else value
                yield name, _in_old_syntax(value.strip()) if name in _PAINTS else value
        except UnfaithfulError:
            if name in ("fill", "stroke", "stop-color"):
                raise


def _substituted(tokens: list[Any], variables: Styles, depth: int = 0) -> str:
    text = ""
    for token in tokens:
        if token.type != "function":
            text += token.serialize()
            continue
        comma = next((at for at, each in enumerate(token.arguments) if each == ","), len(token.arguments))
        first, rest = token.arguments[:comma], token.arguments[comma + 1 :]
        if token.lower_name == "var":
            value = variables.get(tinycss2.serialize(first).strip())
            if depth > _MOST_DEPTH or len(text) > _LONGEST_VALUE or not (value or rest):
                raise UnfaithfulError("its colours are variables that only the page around it sets")
            text += _substituted(tinycss2.parse_component_value_list(value) if value else rest, variables, depth + 1)
        elif token.lower_name == "light-dark":
            text += _substituted(first, variables, depth + 1)
        else:
            text += f"{token.name}({_substituted(token.arguments, variables, depth + 1)})"
    return text


def _in_old_syntax(paint: str) -> str:
    """`rgb(0 0 0 / 50%)` as `rgba(0, 0, 0, 0.5)`."""
    colour = color4.parse_color(paint) if "(" in paint else None
    if not isinstance(colour, color4.Color) or colour.space not in ("srgb", "hsl", "hwb"):
        return paint
    red, green, blue = (round(255 * (each or 0)) for each in colour.to("srgb").coordinates)
    return f"rgba({red}, {green}, {blue}, {colour.alpha})"
