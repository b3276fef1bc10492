"""The licence that a page states for a picture, or for itself."""

from imgspider.extract.document import Document, ancestors
from imgspider.extract.text import shorten
from imgspider.imaging.candidates import Candidate

_LONGEST = 500


def attach_licences(document: Document, candidates: list[Candidate]) -> None:
    data = document.linked_data
    images = [*data.of_type("ImageObject"), *(each for node in data.subjects for each in data.values(node, "image"))]
    stated = {
        document.resolve(reference): licence
        for image in images
        if isinstance(image, dict)
        for licence in data.texts(image, "license", "url", "@id")[:1]
        for reference in data.texts(image, "contentUrl") + data.texts(image, "url")
    }
    whole_page = _page_licence(document)
    for candidate in candidates:
        candidate.license = shorten(stated.get(candidate.url) or candidate.license or whole_page, _LONGEST)


def _page_licence(document: Document) -> str | None:
    if licence := document.link("license") or document.linked_data.text("license", "url", "@id"):
        return licence
    for link in document.tree.css("a[rel~=license]")[:20]:
        if not any(parent.tag == "figure" for parent in ancestors(link)):
            return document.resolve(link.attrs.get("href"))
    return None
