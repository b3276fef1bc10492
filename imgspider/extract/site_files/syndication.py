"""What an RSS or Atom feed says about itself."""

from imgspider.extract.fields.page_type import PageType
from imgspider.extract.fields.site import language_tag
from imgspider.extract.html.text import clean, without_markup
from imgspider.extract.page import Page
from imgspider.extract.site_files.xml_reader import elements
from imgspider.imaging.candidates import Candidate, Source
from imgspider.urls.parsing import resolve

_FIELDS = {"title": "title", "description": "description", "subtitle": "description", "summary": "description"}


def describe_feed(page: Page, body: bytes, url: str) -> None:
    page.offer("page_type", PageType.LISTING, "feed")
    for element, path in elements(body):
        if "item" in path or "entry" in path:
            continue
        name, parent, text = path[-1], path[-2] if len(path) > 1 else "", clean("".join(element.itertext()))
        is_own = parent in ("channel", "feed")
        if is_own and name in _FIELDS:
            page.offer(_FIELDS[name], without_markup(text), "feed")
        elif is_own and name == "language":
            page.offer("language", language_tag(text or ""), "feed")
        elif is_own and name == "icon":
            page.offer("icon_url", resolve(url, text), "feed")
        elif (parent, name) in (("image", "url"), ("feed", "logo")) or (is_own and name == "image"):
            picture = resolve(url, element.get("href") if name == "image" else text)
            if picture and all(each.url != picture for each in page.candidates):
                # A podcast's cover is far larger than RSS allows its own image to be.
                page.candidates.insert(
                    0 if name == "image" else len(page.candidates), Candidate(picture, Source.IMAGE_SRC)
                )
