"""A page, parsed once, with its declarations indexed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from imgspider.extract.html.linked_data import LinkedData
from imgspider.extract.html.nesting import parseable_length
from imgspider.extract.html.placeholders import is_placeholder
from imgspider.extract.html.text import clean, to_text
from imgspider.urls.parsing import host_of, is_local, on_origin, resolve

_MOST_ANCESTORS = 40
# <rt> and <rp> say how to pronounce the text before them.
_NOT_READ = ("script", "style", "svg", "rt", "rp")
_MARGIN_NOTES = ".sidenote, .marginnote, .footnote-ref, .footnote-reference, .reference:is(sup), [role=doc-noteref]"
_LONGEST_FALLBACK = 700
_ASKS_FOR_SCRIPTS = re.compile(r"script|\bjs\b|browser", re.I)
_MINOR_TYPES = ("Person", "Organization", "Comment", "ListItem", "Breadcrumb", "Element", "ImageObject")
_BARE_HOST = re.compile(r"(?:www\.[\w.-]+\.[a-z]{2,}|(?:[\w-]+\.)+(?:com|org|net|edu|gov|io))(?:/|$)")
# A template puts its origin before an address that has one.
_GLUED = re.compile(r"(?:https?:)?//(?P<host>[^/]+?)(?P<slash>/*)(?=https?:/)")
# Read as HTML, one of these would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"(<(script|style|title|textarea|iframe)\b[^<>]{0,2000}?)/>")


class Document:
    def __init__(self, html: bytes | str, url: str, content_type: str | None = None, fragment: str = "") -> None:
        self.fragment = fragment
        markup = html if isinstance(html, str) else to_text(html, content_type)
        if "xhtml" in (content_type or "").lower():
            markup = _SELF_CLOSED.sub(r"\1></\2>", markup)
        length = parseable_length(markup)
        self.truncated = length < len(markup)
        self.markup = markup[:length]
        self.tree = LexborHTMLParser(self.markup, options=LexborDocumentOptions.WO_EVENTS)
        self.url = self.base = url
        # Every <meta> in order, as (lower-case name, content): Open Graph's structure depends on order.
        self.meta_tags: list[tuple[str, str]] = []
        self._meta: defaultdict[str, list[str]] = defaultdict(list)
        self._links: defaultdict[str, list[dict[str, str | None]]] = defaultdict(list)
        self.title: str | None = None
        self.scripts: list[LexborNode] = []
        # Their ids and addresses, since the elements themselves are dropped.
        self.script_names: list[str] = []
        self.script_addresses: list[str] = []
        self.style_sheets: list[LexborNode] = []
        self._index()

    def _index(self) -> None:
        blocks = []
        has_base = False
        unseen = []
        for node in self.tree.css("meta, link, script, style, svg, title, base, rt, rp"):
            if (tag := node.tag) in _NOT_READ:
                unseen.append(node)
            if tag == "meta":
                self._add_meta(node.attributes)
            elif tag == "script":
                attributes = node.attributes
                if "ld+json" in (attributes.get("type") or "").lower():
                    blocks.append(node.text())
                else:
                    self.scripts.append(node)
                    self.script_names.append(f"{attributes.get('id')} {attributes.get('src')}")
                    self.script_addresses += filter(None, [attributes.get("src")])
            elif tag == "style":
                self.style_sheets.append(node)
            elif tag == "link":
                attributes = node.attributes
                for relation in (attributes.get("rel") or "").lower().split():
                    self._links[relation].append(attributes)
            elif tag == "title":
                if self.title is None and not any(parent.tag == "svg" for parent in ancestors(node)):
                    self.title = clean(node.text())
            elif tag == "base" and not has_base and (base := resolve(self.url, node.attrs.get("href"))):
                self.base, has_base = base, True
        self.linked_data = LinkedData(blocks)
        # Dropped so that an element's text is what a reader sees.
        for node in unseen:
            node.decompose(recursive=False)

    def _add_meta(self, attributes: dict[str, str | None]) -> None:
        content = attributes.get("content") or attributes.get("value")
        if not content or content.isspace():
            return
        names = (
            f"{attributes.get('property') or ''} {attributes.get('name') or ''} {attributes.get('http-equiv') or ''}"
        )
        for name in dict.fromkeys(names.lower().split()):
            self.meta_tags.append((name, content))
            self._meta[name].append(content)

    def meta(self, *names: str) -> str | None:
        """The content of the first of these tags that the page has."""
        return next((text for name in names for value in self._meta.get(name, ()) if (text := clean(value))), None)

    def all_meta(self, name: str) -> list[str]:
        return self._meta.get(name, [])[:100]

    def links(self, relation: str) -> list[dict[str, str | None]]:
        return self._links.get(relation, [])[:100]

    def link(self, relation: str) -> str | None:
        return next((url for link in self.links(relation) if (url := self.resolve(link.get("href")))), None)

    def resolve(self, reference: str | None) -> str | None:
        return resolve(self.base, reference)

    @cached_property
    def _microdata(self) -> dict[str, list[LexborNode]]:
        found = defaultdict(list)
        for node in self.tree.css("[itemprop]"):
            for name in (node.attrs.get("itemprop") or "").lower().split():
                found[name].append(node)
        return found

    @cached_property
    def item_scopes(self) -> list[tuple[str, str]]:
        """The type and the name of each microdata item that is no part of another."""
        found = []
        for node in self.tree.css("[itemtype]")[:100]:
            kind = (node.attrs.get("itemtype") or "").rpartition("/")[2]
            if not kind.endswith(_MINOR_TYPES) and (node.attrs.get("itemprop") or "mainEntity").startswith(
                ("mainEntity", "item")
            ):
                name = node.css_first("[itemprop=name], [itemprop=headline]")
                found.append((kind, (name and item_value(name)) or ""))
        return found

    def declared_url(self, reference: str | None) -> str | None:
        """An address in a meta tag, with the slips that are made there: no origin, two, or the developer's own."""
        if not reference or is_placeholder(reference := reference.strip()) or "{{" in reference:
            return None
        host = host_of(self.url)
        if (glued := _GLUED.match(reference)) and (not glued["slash"] or glued["host"] == host):
            reference = re.sub(":/*", "://", reference[glued.end() :], count=1)
        if reference.partition("/")[0].removeprefix("www.") == host.removeprefix("www.") or _BARE_HOST.match(reference):
            reference = "//" + reference
        url = self.resolve(reference)
        return on_origin(url, self.url) if url and is_local(url) and not is_local(self.url) else url

    def item_nodes(self, name: str) -> list[LexborNode]:
        return self._microdata.get(name, [])[:30]

    def item(self, name: str) -> str | None:
        """A microdata property of the page's own subject, not of its author or of a comment."""
        return next((text for node in self.item_nodes(name) if is_top_level(node) and (text := item_value(node))), None)


def ancestors(node: LexborNode, most: int = _MOST_ANCESTORS) -> Iterator[LexborNode]:
    parent = node.parent
    for _ in range(most):
        if parent is None or parent.tag in ("body", "html", "-document"):
            return
        yield parent
        parent = parent.parent


def is_in_a_fallback(node: LexborNode) -> bool:
    """In a <noscript> that only asks for scripts. A forum may hold a whole page in one."""
    holder = next((each for each in ancestors(node, 5) if each.tag == "noscript"), None)
    return (
        holder is not None and len(text := text_of(holder)) < _LONGEST_FALLBACK and bool(_ASKS_FOR_SCRIPTS.search(text))
    )


def text_of(node: LexborNode) -> str:
    return clean(node.text()) or ""


def spoken_text(node: LexborNode) -> str:
    """With a space for each line break, and without the notes that stand in the margin."""
    if node.css_first(f"br, math, {_MARGIN_NOTES}"):
        node = node.clone()
        for formula in node.css("math")[:200]:
            _drop_twin(formula)
        for each in node.css("br")[:200]:
            each.replace_with(" ")
        for each in reversed(node.css(_MARGIN_NOTES)[:200]):
            if each != node:
                each.decompose(recursive=False)
    return text_of(node)


def _drop_twin(formula: LexborNode) -> None:
    """A formula is often given as MathML for those who listen, as HTML for those who look, and as its TeX source."""
    for source in formula.css("annotation, annotation-xml"):
        source.decompose(recursive=False)
    for holder in (formula, *ancestors(formula, 2)):
        for twin in (holder.next, holder.prev):
            if twin and twin.is_element_node and twin.attrs.get("aria-hidden") == "true":
                twin.decompose(recursive=False)
                return


def is_top_level(node: LexborNode) -> bool:
    for parent in ancestors(node):
        attributes = parent.attrs
        if "itemscope" in attributes:
            role = (attributes.get("itemprop") or "").lower()
            kind = (attributes.get("itemtype") or "").rpartition("/")[2]
            return (not role or "mainentity" in role or "blogpost" in role) and not kind.endswith(_MINOR_TYPES)
    return True


def item_value(node: LexborNode) -> str | None:
    attributes = node.attrs
    return clean(attributes.get("content") or attributes.get("datetime") or node.text())
