"""What was learnt of an image, as the fields of its record."""

from typing import Any

from imgspider.imaging.filters import Filters
from imgspider.reasons import Reason
from imgspider.record_format import Status
from imgspider.storage.image_cache import ImageInfo

_REJECTIONS = frozenset(
    {
        Reason.TOO_SMALL,
        Reason.BAD_ASPECT,
        Reason.SPRITE,
        Reason.PLACEHOLDER,
        Reason.OPTED_OUT,
        Reason.TOO_LARGE,
        Reason.NOT_IMAGE,
    }
)
_MEASURES = ("final_url", "http_status", "content_type", "width", "height", "format", "byte_size", "sha256", "phash")


def image_fields(info: ImageInfo, filters: Filters) -> dict[str, Any]:
    fields = {name: getattr(info, name) for name in _MEASURES}
    fields["picture_kind"] = info.kind
    if not info.from_earlier_run:
        fields["fetched_at"] = info.fetched_at
    # A tiny blank picture is first of all tiny.
    objection = filters.objection(info.size) if info.size and info.reason in (None, Reason.PLACEHOLDER) else None
    reason, detail = (objection.reason, objection.detail) if objection else (info.reason, info.detail)
    if reason:
        return fields | {
            "status": Status.REJECTED if reason in _REJECTIONS else Status.FAILED,
            "reason": reason,
            "detail": detail,
        }
    fields |= {"path": info.path, "thumbnail_path": info.thumbnail_path, "duplicate_of": info.duplicate_of}
    fields["status"] = Status.UNCHANGED if info.from_earlier_run else Status.OK if info.path else Status.DUPLICATE
    if info.skipped:
        fields["detail"] = "This reduced copy was not downloaded; the measures are those of its original, final_url."
    elif info.stand_in_url:
        fields["detail"] = "The largest rendition could not be had; this is the one that the page shows."
    return fields
