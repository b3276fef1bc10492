"""Pick the thumbnail among what was measured, and say why. Makes no request."""

from typing import Any

from imgspider.frontier.looks import Look
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Source
from imgspider.imaging.pickers import rank_by
from imgspider.imaging.rank import Ranked
from imgspider.items import CandidateRecord, PreviewItem, Status
from imgspider.reasons import Reason

# A harvested page may have a thousand images; they have records of their own.
MOST_CANDIDATES_SHOWN = 50


class ThumbnailPipeline:
    def process_item(self, item: Any) -> Any:
        if isinstance(item, PreviewItem) and item.visit:
            _pick(item, item.visit)
        return item


def _pick(item: PreviewItem, visit: Visit) -> None:
    ranking = rank_by(visit.arguments.picker, visit.contenders, visit.arguments.filters)
    item.candidates = [_record(each, visit.looks.get(each.candidate.url)) for each in ranking[:MOST_CANDIDATES_SHOWN]]
    if not ranking:
        return
    winner = ranking[0].candidate
    look = visit.looks.get(winner.url) or Look()
    if winner.source is Source.LINK and look.reason in (Reason.TOO_LARGE, Reason.CORRUPT):
        item.status, item.reason, item.detail = Status.FAILED, look.reason, look.detail
    elif ranking[0].score:
        # A PDF's first page and a song's cover have no address of their own.
        item.thumbnail_url = None if winner.source is Source.EMBEDDED else look.stand_in_url or winner.url
        item.thumbnail_source = winner.source
        item.thumbnail_width, item.thumbnail_height = look.width, look.height
        item.thumbnail_path = look.thumbnail_path
        item.thumbnail_placeholder, item.thumbnail_color = look.placeholder, look.color


def _record(ranked: Ranked, look: Look | None) -> CandidateRecord:
    candidate = ranked.candidate
    width, height = candidate.size or (None, None)
    return CandidateRecord(
        url=(look and look.stand_in_url) or candidate.url,
        source=candidate.source,
        width=width,
        height=height,
        score=round(ranked.score, 2),
        why=ranked.why,
        thumbnail_path=look.thumbnail_path if look and ranked.score else None,
    )
