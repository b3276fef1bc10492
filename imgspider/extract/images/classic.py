"""What the classic rule looks at: the first og:image or image_src, and each <img>'s `src`."""

from imgspider.extract.html.document import Document
from imgspider.extract.images.body_images import MOST_ELEMENTS
from imgspider.imaging.candidates import Candidate, Source


def classic_candidates(document: Document) -> list[Candidate]:
    for url, source in (
        (document.resolve(document.meta("og:image")), Source.OPEN_GRAPH),
        (document.link("image_src"), Source.IMAGE_SRC),
    ):
        if url:
            return [Candidate(url, source)]
    urls = (document.resolve(node.attrs.get("src")) for node in document.tree.css("img[src]")[:MOST_ELEMENTS])
    return [Candidate(url, Source.IMG) for url in dict.fromkeys(urls) if url]
