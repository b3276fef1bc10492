"""Pick the thumbnail among what was measured, and say why. Makes no request."""

from typing import Any, Self

from scrapy.crawler import Crawler

from imgspider.context import CrawlerContext
from imgspider.imaging.candidates import Source
from imgspider.imaging.card_layout import card_layout
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.rank import Ranked
from imgspider.items import CandidateRecord, CardFiles, PreviewItem, as_record, update_record
from imgspider.previews.page_images import ImageResults
from imgspider.reasons import Reason
from imgspider.record_format import Status
from imgspider.storage.image_cache import ImageInfo

# A harvested page may have a thousand images; they have records of their own.
MOST_CANDIDATES_SHOWN = 50


class ThumbnailPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._batches = CrawlerContext.of(crawler).batches

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        record = as_record(item, "preview")
        if record is not None and (batch := self._batches.take(item, record["id"])) and batch.results:
            results = batch.results.result()
            fields = _thumbnail_fields(results) | {"icon_path": results.icon and results.icon[0]}
            update_record(record, fields | {"retryable": bool(record.get("retryable") or results.retryable)})
            if isinstance(item, PreviewItem):
                attach_images(item, results)
        return item


def attach_images(item: PreviewItem, results: ImageResults) -> None:
    thumbnail = results.thumbnails.get(item.thumbnail_path or "")
    item["_files"] = CardFiles(thumbnail, results.icon and results.icon[1], results.source)


def _thumbnail_fields(results: ImageResults) -> dict[str, Any]:
    ranking, infos = results.ranking, results.infos
    fields = {
        "candidates": [
            candidate_record(each, infos.get(each.candidate.url)) for each in ranking[:MOST_CANDIDATES_SHOWN]
        ]
    }
    if not ranking:
        return fields
    winner = ranking[0].candidate
    info = infos.get(winner.url) or ImageInfo()
    if winner.source is Source.LINK and info.reason in (Reason.TOO_LARGE, Reason.CORRUPT, Reason.INTERNAL):
        return fields | {"status": Status.FAILED, "reason": info.reason, "detail": info.detail}
    if not ranking[0].score:
        return fields
    kind = PictureKind.SCREENSHOT if winner.source is Source.SCREENSHOT else info.kind
    return fields | {
        "thumbnail_url": info.stand_in_url or winner.url if winner.has_address else None,
        "thumbnail_source": winner.source,
        "thumbnail_width": info.width,
        "thumbnail_height": info.height,
        "thumbnail_path": info.thumbnail_path,
        "thumbnail_alt": winner.alt,
        "thumbnail_placeholder": info.placeholder,
        "thumbnail_color": info.color,
        "thumbnail_kind": kind,
        "thumbnail_focus": info.focus and list(info.focus),
        "layout": card_layout(results.asked_layout, info.size, kind),
    }


def candidate_record(ranked: Ranked, info: ImageInfo | None) -> CandidateRecord:
    candidate = ranked.candidate
    width, height = candidate.size or (None, None)
    return CandidateRecord(
        url=(info and info.stand_in_url) or candidate.url,
        source=candidate.source,
        width=width,
        height=height,
        score=round(ranked.score, 2),
        why=ranked.why,
        thumbnail_path=info.thumbnail_path if info and ranked.score else None,
    )
