"""/thumbnails: thumbnails and icons."""

from aiohttp import web

from imgspider.imaging.renditions import FORMATS
from imgspider.imaging.size import Size
from imgspider.service.metrics import Metrics
from imgspider.service.pictures import Pictures
from imgspider.service.replies import FOR_EVER, RefusalError, query_choice, query_number

MAX_WIDTH, _MAX_HEIGHT = 1600, 4800
_HASHED = "[0-9a-f]{2}/[0-9a-f]{64}"
PICTURE_PATH = rf"thumbs/served-[\w-]+/{_HASHED}\.jpg|icons/served/{_HASHED}\.png"


def picture_routes(pictures: Pictures, metrics: Metrics) -> list[web.RouteDef]:
    async def picture(request: web.Request) -> web.Response:
        path = request.match_info["path"]
        own_format = "png" if path.endswith(".png") else "jpeg"
        format_name = query_choice(request, "format", FORMATS) or own_format
        most = Size(min(MAX_WIDTH, query_number(request, "width")), min(_MAX_HEIGHT, query_number(request, "height")))
        is_sized = bool(request.query.get("width") or request.query.get("height"))
        try:
            if is_sized or format_name != own_format:
                body = await pictures.rendition(path, most if is_sized else None, format_name)
            else:
                body = await pictures.read(path)
        except OSError:
            raise RefusalError(503, "The image store cannot be read.", {"Retry-After": "5"}) from None
        if not body:
            metrics.lost_thumbnails.labels("not_found").inc()
            raise RefusalError(404, "The picture has left the store; ask for the preview again.")
        return web.Response(body=body, content_type=f"image/{format_name}", headers=FOR_EVER)

    return [web.get(f"/thumbnails/{{path:{PICTURE_PATH}}}", picture)]
