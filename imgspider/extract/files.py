"""Previews of links that are not pages."""

import io
import re
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote

from tinytag import TinyTag

from imgspider.extract.fields.dates import parse_date
from imgspider.extract.html.text import clean, shorten
from imgspider.extract.page import Page
from imgspider.imaging.vector import read_pdf
from imgspider.urls.parsing import file_name_of

# What export tools put in a PDF's title when the author gave none.
_NOT_A_TITLE = re.compile(r"untitled.*|microsoft \w+ - .*|.*\.(?:docx?|dvi|indd|tex|qxd|pptx?|odt)", re.I)


def file_name(url: str, content_disposition: str | None) -> str | None:
    name = (_stated_name(content_disposition) if content_disposition else "") or file_name_of(url)
    return shorten(clean(re.split(r"[/\\]", name)[-1]), 255)


def _stated_name(content_disposition: str) -> str:
    message = Message()
    message["Content-Disposition"] = content_disposition.encode("latin-1").decode("utf-8", "replace")[:2000]
    try:
        names = [value for key, value in message.get_params([], "Content-Disposition") if key.lower() == "filename"]
    except TypeError:  # both "filename*" and "filename*0"
        names = []
    # An encoded name comes as a tuple. The plain one beside it is for clients that cannot read that.
    stated = max(names, key=lambda name: isinstance(name, tuple), default="")
    if isinstance(stated, tuple):
        return collapse_rfc2231_value(stated).strip()
    # Browsers undo percent-encoding in a plain name, if that gives UTF-8.
    name = collapse_rfc2231_value(stated).strip()
    return name if "\ufffd" in (decoded := unquote(name)) else decoded


def describe_pdf(page: Page, data: bytes) -> bytes | None:
    """Fill in the title and author, and return a picture of the first page."""
    front = read_pdf(data)
    if (title := clean(front.title)) and not _NOT_A_TITLE.fullmatch(title):
        page.offer("title", title, "pdf title")
    page.offer("author", clean(front.author), "pdf author")
    page.offer("description", clean(front.subject), "pdf subject")
    page.offer("published_at", parse_date((front.created or "").removeprefix("D:")[:8]), "pdf creation date")
    return front.picture


def describe_media(page: Page, head: bytes) -> bytes | None:
    """Fill in what the tags in the first bytes say, and return the cover art."""
    try:
        tags = TinyTag.get(file_obj=io.BytesIO(head), image=True, duration=False)
    except Exception:  # the file is cut off on purpose, and TinyTag raises whatever that leads to
        return None
    page.offer("title", clean(tags.title), "media tags")
    page.offer("author", clean(tags.artist), "media tags")
    page.offer("description", clean(tags.album), "media tags")
    page.offer("published_at", parse_date(tags.year or ""), "media tags")
    return cover.data if (cover := tags.images.any) else None
