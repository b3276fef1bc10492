"""Tell the images that a harvested page is about, which no rule may take for furniture or a placeholder."""

from imgspider.extract.html.layout import Layout
from imgspider.imaging.candidates import FRAME, IMPLAUSIBLE, Candidate, Clue
from imgspider.imaging.texts import TextSource

_ASIDE = frozenset({Clue.FURNITURE, Clue.ADVERT, Clue.BADGE, Clue.AMONG_PARTNERS})
_FEWEST_PORTRAITS, _NARROWEST_PORTRAIT = 2, 120


def mark_subjects(page: Layout, ranked: list[Candidate]) -> None:
    """A captioned figure, a product's pictures, and the main picture of a page that has a headline."""
    own = [each for each in ranked if not each.clues & (IMPLAUSIBLE | FRAME | _ASIDE)]
    shown = [each for each in own if not each.declared or Clue.MAIN_CONTENT in each.clues]
    main = [each for each in shown if Clue.BEFORE_HEADLINE not in each.clues][:1] if page.headline else []
    captioned = (
        each
        for each in ranked
        if not each.clues & (_ASIDE | {Clue.SITE_WIDE})
        and (each.caption or (not each.clues & FRAME and any(text.source is TextSource.CAPTION for text in each.texts)))
    )
    for each in (*captioned, *(own if page.page_type == "product" else main)):
        each.clues.add(Clue.SUBJECT)
    _mark_portraits(page, ranked, len(shown))


def _mark_portraits(page: Layout, candidates: list[Candidate], others: int) -> None:
    """On a staff page the faces are what there is to see. Beside posts or comments they only say who wrote them."""
    faces = [
        each
        for each in candidates
        if Clue.AVATAR in each.clues
        and not each.clues & {Clue.FURNITURE, Clue.TEASER}
        and (each.stated_width or _NARROWEST_PORTRAIT) >= _NARROWEST_PORTRAIT
    ]
    least = 1 if page.page_type == "profile" else max(_FEWEST_PORTRAITS, others + 1)
    for each in faces if len(faces) >= least and page.page_type not in ("discussion", "post") else ():
        each.clues.add(Clue.PORTRAIT)
