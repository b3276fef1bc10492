"""What was learnt of an image, as the fields of its record."""

from dataclasses import asdict
from typing import Any

from imgspider.extract.images.licence_names import ALL_RIGHTS_RESERVED, open_licence_in, spdx_id
from imgspider.imaging.candidates import LicenceSource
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
        Reason.FURNITURE,
        Reason.OPTED_OUT,
        Reason.TOO_LARGE,
        Reason.NOT_IMAGE,
    }
)
_MEASURES = ("final_url", "http_status", "content_type", "width", "height", "format", "byte_size", "sha256", "phash")


def image_fields(info: ImageInfo, filters: Filters) -> dict[str, Any]:
    fields = {name: getattr(info, name) for name in _MEASURES}
    fields |= {"picture_kind": info.kind, "fetched_at": info.fetched_at}
    # A tiny blank picture or icon is first of all tiny.
    may_be_tiny = info.reason in (None, Reason.PLACEHOLDER, Reason.FURNITURE)
    objection = filters.objection(info.size) if info.size and may_be_tiny else None
    reason, detail = (objection.reason, objection.detail) if objection else (info.reason, info.detail)
    if reason:
        return fields | {
            "status": Status.REJECTED if reason in _REJECTIONS else Status.FAILED,
            "reason": reason,
            "detail": detail,
        }
    fields |= {"path": info.path, "thumbnail_path": info.thumbnail_path, "duplicate_of": info.duplicate_of}
    fields |= {"duplicate_sha256": info.duplicate_sha256, "embedded_texts": list(map(asdict, info.texts)) or None}
    fields["status"] = Status.UNCHANGED if info.from_earlier_run else Status.OK if info.path else Status.DUPLICATE
    if info.stand_in_url:
        fields["detail"] = "The largest rendition could not be had; this is the one that the page shows."
    return fields


def as_a_copy(fields: dict[str, Any], image_id: str) -> dict[str, Any]:
    """For a second record of the picture that has this id."""
    if not fields.get("path"):
        return fields
    return fields | {
        "status": Status.DUPLICATE,
        "path": None,
        "duplicate_of": image_id,
        "duplicate_sha256": fields["sha256"],
    }


def rights_fields(info: ImageInfo, record: Any) -> dict[str, Any]:
    """What the file adds to what its page or its row has said."""
    return _licence_fields(info, record.get("license_source")) | {"creator": record.get("creator") or info.creator}


def _licence_fields(info: ImageInfo, source: str | None) -> dict[str, Any]:
    """What the file says outweighs its page's word, but not what was said about this very picture."""
    if not info.rights or source not in (None, LicenceSource.PAGE):
        return {}
    if ALL_RIGHTS_RESERVED.search(info.rights):
        return {"license": None, "license_id": None, "license_source": None}
    licence = open_licence_in(info.rights)
    return {"license": licence, "license_id": spdx_id(licence), "license_source": LicenceSource.FILE} if licence else {}
