"""What was learnt of an image, as the fields of its record and of its observation."""

from dataclasses import asdict
from typing import Any

from imgspider.extract.images.descriptions import names_an_agency
from imgspider.extract.images.licence_names import ALL_RIGHTS_RESERVED, open_licence_in, spdx_id
from imgspider.imaging.candidates import LicenceSource
from imgspider.imaging.filters import Filters
from imgspider.reasons import REJECTIONS, Reason
from imgspider.record_format import Status
from imgspider.storage.image_cache import ImageInfo

_MEASURES = ("final_url", "http_status", "content_type", "width", "height", "format", "byte_size", "sha256", "phash")
_APPEARANCE = ("style", "furniture", "color", "placeholder", "focus")


def _file_fields(info: ImageInfo, filters: Filters) -> dict[str, Any]:
    """What the file alone decides."""
    fields = {name: getattr(info, name) for name in _MEASURES}
    fields |= {"picture_kind": info.kind, "fetched_at": info.fetched_at}
    # A tiny blank picture or icon is first of all tiny.
    may_be_tiny = info.reason in (None, Reason.PLACEHOLDER, Reason.FURNITURE, Reason.SPRITE)
    if objection := filters.objection(info.size) if info.size and may_be_tiny else None:
        return fields | {"reason": objection.reason, "detail": objection.detail}
    if info.reason:
        return fields | {"reason": info.reason, "detail": info.detail, "retryable": info.retryable}
    if info.stand_in_url:
        fields["detail"] = "The largest rendition could not be had; this is the one that the page shows."
    return fields | {"thumbnail_path": info.thumbnail_path, "embedded_texts": list(map(asdict, info.texts)) or None}


def image_fields(info: ImageInfo, filters: Filters) -> dict[str, Any]:
    """With the provisional verdict."""
    if reason := (fields := _file_fields(info, filters)).get("reason"):
        return fields | {"status": Status.REJECTED if reason in REJECTIONS else Status.FAILED}
    status = Status.UNCHANGED if info.from_earlier_run else Status.OK if info.path else Status.DUPLICATE
    return (
        fields
        | {name: getattr(info, name) for name in ("path", "duplicate_of", "duplicate_sha256")}
        | {"status": status}
    )


def download_fields(info: ImageInfo, filters: Filters, is_downloaded: bool) -> dict[str, Any]:
    """Nothing here depends on the other images of this run. An image that has not changed is as its state says."""
    fields = _file_fields(info, filters) | {name: getattr(info, name) for name in _APPEARANCE}
    fields |= {"stand_in_url": info.stand_in_url, "redirects": info.redirects or None, "creator": info.creator}
    fields |= {"file": info.file or info.path, "identity": info.identity}
    if info.from_earlier_run:
        fields |= {"is_unchanged": True, "was_kept": bool(info.path)}
        fields |= {} if info.path or is_downloaded else {"copy_of": info.duplicate_sha256}
    licence = _licence_in(info)
    return fields | {"license": licence, "license_id": spdx_id(licence), "reserves_rights": _reserves_rights(info)}


def as_a_copy(fields: dict[str, Any], image_id: str) -> dict[str, Any]:
    """For a second record of the image that has this id."""
    copy = {"status": Status.DUPLICATE, "path": None, "duplicate_of": image_id, "duplicate_sha256": fields["sha256"]}
    return fields | copy if fields.get("path") else fields


def rights_fields(info: ImageInfo, record: Any) -> dict[str, Any]:
    """What the file says outweighs its page's word, but not what was said about this very picture."""
    fields: dict[str, Any] = {"creator": record.get("creator") or info.creator}
    licence = _licence_in(info)
    if record.get("license_source") in (None, LicenceSource.PAGE) and (licence or _reserves_rights(info)):
        fields |= {"license": licence, "license_id": spdx_id(licence), "license_source": licence and LicenceSource.FILE}
    return fields


def _licence_in(info: ImageInfo) -> str | None:
    return open_licence_in(info.rights) if info.rights and not ALL_RIGHTS_RESERVED.search(info.rights) else None


def _reserves_rights(info: ImageInfo) -> bool:
    said = "\n".join(filter(None, (info.rights, info.creator, *(each.text for each in info.texts))))
    return bool(said and (ALL_RIGHTS_RESERVED.search(said) or names_an_agency(said)))
