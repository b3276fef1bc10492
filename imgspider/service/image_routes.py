"""/thumbnails: thumbnails and icons."""

import contextlib
import zlib
from urllib.parse import urlsplit

from aiohttp import web

from imgspider.config.model import Config
from imgspider.imaging.renditions import FORMATS
from imgspider.imaging.size import Size
from imgspider.service.metrics import Metrics
from imgspider.service.replies import FOR_EVER, RefusalError, query_choice, query_number
from imgspider.service.served_images import ServedImages

MAX_WIDTH, _MAX_HEIGHT = 1600, 4800
_HASHED = "[0-9a-f]{2}/[0-9a-f]{64}"
IMAGE_PATH = rf"thumbs/served-[\w-]+/{_HASHED}\.jpg|icons/served/{_HASHED}\.png"


def images_url(request: web.Request, config: Config, *, as_asked: bool = False) -> str:
    public = config.serve_public_url
    if not public or (as_asked and request.host != urlsplit(public).netloc):
        public = f"{request.scheme}://{request.host}"
    return f"{public.rstrip('/')}/thumbnails"


def image_routes(pictures: ServedImages, metrics: Metrics) -> list[web.RouteDef]:
    async def picture(request: web.Request) -> web.Response:
        path = request.match_info["path"]
        own_format = "png" if path.endswith(".png") else "jpeg"
        format_name = query_choice(request, "format", FORMATS) or own_format
        most = Size(min(MAX_WIDTH, query_number(request, "width")), min(_MAX_HEIGHT, query_number(request, "height")))
        is_sized = bool(request.query.get("width") or request.query.get("height"))
        covers = query_choice(request, "fit", ("contain", "cover")) == "cover"
        if covers and max(query_number(request, "width"), query_number(request, "height")) > MAX_WIDTH:
            raise RefusalError(400, f"fit=cover needs a width and a height, each up to {MAX_WIDTH}.")
        try:
            if is_sized or format_name != own_format:
                body = await pictures.rendition(path, most if is_sized else None, format_name, covers=covers)
            else:
                body = await pictures.read(path)
        except OSError:
            raise RefusalError(503, "The image store cannot be read.", {"Retry-After": "5"}) from None
        if not body:
            metrics.lost_thumbnails.labels("not_found").inc()
            raise RefusalError(404, "The picture has left the store; ask for the preview again.")
        return _reply(request, body, f"image/{format_name}")

    return [web.get(f"/thumbnails/{{path:{IMAGE_PATH}}}", picture)]


def _reply(request: web.Request, body: bytes, content_type: str) -> web.Response:
    """An address always gives the same bytes, so no date is too early for a 304."""
    tag = f"{zlib.crc32(body):x}-{len(body):x}"
    headers = FOR_EVER | {"ETag": f'"{tag}"', "Accept-Ranges": "bytes"}
    tags = [each.value for each in request.if_none_match or ()]
    if tag in tags or (request.if_modified_since and not tags):
        return web.Response(status=304, headers=headers)
    with contextlib.suppress(ValueError):  # a range that cannot be read is ignored
        if "Range" in request.headers and (part := range(len(body))[request.http_range]):
            headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{len(body)}"
            return web.Response(status=206, body=body[request.http_range], content_type=content_type, headers=headers)
    return web.Response(body=body, content_type=content_type, headers=headers)
