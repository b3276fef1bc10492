"""Which of a page's pictures get records, and what those records say before the pictures are fetched."""

from dataclasses import replace
from typing import Any

from imgspider.extract.html.action_links import is_action_address
from imgspider.extract.images.descriptions import read_text
from imgspider.extract.images.licence_names import spdx_id
from imgspider.extract.images.sized_addresses import guesses_from, is_altered
from imgspider.extract.site_files.iiif import service_of
from imgspider.imaging.candidates import Candidate, LicenceSource, Source
from imgspider.imaging.texts import LONGEST_NAME
from imgspider.items import ImageItem
from imgspider.previews.link import Link, Preview
from imgspider.record_format import record_id, row_copy_id

_MOST_GUESSES = 4
_LICENCE_COLUMNS = ("license", "licence", "license_url", "licence_url")
_CREATOR_COLUMNS = ("creator", "photographer")


def all_images(link: Link, preview: Preview, ranked: list[Candidate], in_scope: bool) -> list[Candidate]:
    """Those that the page shows, and then those in its links, its scripts, its style sheets and its sitemap."""
    parsed = preview.parsed if in_scope else None
    linked = parsed.linked_images if parsed and not preview.nofollow else ()
    others = [Candidate(url, Source.ORIGINAL) for url in linked]
    others += (*parsed.others.listed, *preview.backgrounds) if parsed else ()
    others += [Candidate(url, Source.SITEMAP, None, caption, licence) for url, caption, licence in link.request.images]
    by_url = {each.url: each for each in ranked}
    shown = set(by_url)
    for each in others:
        if (first := by_url.setdefault(each.url, each)) is not each:
            first.take_texts(each)
        if first is not each and each.url not in shown:
            first.license, first.fallback_url = first.license or each.license, first.fallback_url or each.fallback_url
            first.clues, first.guesses = first.clues | each.clues, first.guesses or each.guesses
    skipped = preview.page.skipped
    return without_actions(
        link, [each for each in by_url.values() if skipped.isdisjoint((each.url, each.fallback_url))]
    )


def without_actions(link: Link, candidates: list[Candidate]) -> list[Candidate]:
    """A link such as `/delete/cat.jpg` looks like one to an original."""
    if not link.is_logged_in:
        return candidates
    for each in candidates:
        each.guesses = tuple(guess for guess in each.guesses if not is_action_address(guess.url))
    return [
        replace(each, url=each.fallback_url, source=Source.IMG, fallback_url=None)
        if acts and each.fallback_url
        else each
        for each in candidates
        if not (acts := each.source is Source.ORIGINAL and is_action_address(each.url)) or each.fallback_url
    ]


def with_guesses(candidate: Candidate) -> Candidate:
    """A link that was asked for is wanted as it is, and so is a picture that its page shows altered."""
    if candidate.source is Source.LINK or is_altered(candidate.url) or service_of(candidate.url):
        return replace(candidate, guesses=())
    guesses = {each.url: each for each in reversed((*candidate.guesses, *guesses_from(candidate.url)))}
    guesses.pop(candidate.url, None)
    return replace(candidate, guesses=tuple(reversed(guesses.values()))[:_MOST_GUESSES]) if guesses else candidate


def image_item(
    candidate: Candidate, crawl_id: str, page_url: str, depth: int = 0, columns: dict[str, Any] | None = None
) -> ImageItem:
    licence = stated_licence(candidate)
    return ImageItem(
        id=record_id("image", candidate.url),
        crawl_id=crawl_id,
        url=candidate.url,
        depth=depth,
        page_url=page_url,
        source=candidate.source,
        alt=candidate.alt,
        caption=candidate.caption,
        creator=_listed_creator(columns) if candidate.source is Source.LINK else creator_of(candidate),
        input=columns,
        **(_listed_licence(columns) if candidate.source is Source.LINK else licence),
    )


def row_item(url: str, crawl_id: str, depth: int, columns: dict[str, Any] | None, *, is_first: bool) -> ImageItem:
    """Every row that links to an image has a record of its own. The resolver decides whose gets the address's id."""
    item = image_item(Candidate(url, Source.LINK), crawl_id, url, depth, columns)
    item.id = item.id if is_first else row_copy_id(item.id, columns)
    return item


def stated_licence(candidate: Candidate) -> dict[str, Any]:
    return _licence(candidate.license, candidate.license_source)


def creator_of(candidate: Candidate) -> str | None:
    marked = candidate.credit and (read_text(candidate.credit).creator or candidate.credit)
    return marked or next(filter(None, (read_text(each.text).creator for each in candidate.all_texts)), None)


def _listed_licence(columns: dict[str, Any] | None) -> dict[str, Any]:
    """What a row says of the picture that its own link gives."""
    return _licence(_listed(columns, _LICENCE_COLUMNS)[:500], LicenceSource.INPUT)


def _listed_creator(columns: dict[str, Any] | None) -> str | None:
    return _listed(columns, _CREATOR_COLUMNS)[:LONGEST_NAME] or None


def _listed(columns: dict[str, Any] | None, names: tuple[str, ...]) -> str:
    given = (value for name, value in (columns or {}).items() if name.lower() in names)
    return next((each.strip() for each in given if isinstance(each, str)), "")


def _licence(text: str | None, source: LicenceSource) -> dict[str, Any]:
    return {"license": text or None, "license_id": spdx_id(text), "license_source": source if text else None}
