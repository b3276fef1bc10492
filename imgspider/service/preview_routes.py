"""/preview, /oembed and /thumbnails."""

import asyncio
from pathlib import Path

from aiohttp import web
from PIL import Image

from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import as_jpeg
from imgspider.service import oembed
from imgspider.service.lookups import Lookups
from imgspider.service.replies import FOR_EVER, RefusalError, json_reply, query_number, query_url


class PreviewRoutes:
    def __init__(self, lookups: Lookups, store: Path, public_url: str | None) -> None:
        self._lookups = lookups
        self._store = store
        self._public_url = public_url

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/preview", self._preview),
            web.get("/oembed", self._oembed),
            web.get(r"/thumbnails/{path:thumbs/served-[\w-]+/[0-9a-f]{2}/[0-9a-f]{64}\.jpg}", self._thumbnail),
        ]

    def _href(self, request: web.Request, path: str) -> str:
        return f"{(self._public_url or f'{request.scheme}://{request.host}').rstrip('/')}/thumbnails/{path}"

    async def _preview(self, request: web.Request) -> web.Response:
        if (candidates := request.query.get("candidates", "best")) not in ("best", "all"):
            raise RefusalError(400, "candidates is best or all.")
        preview, origin = await self._lookups.preview(
            query_url(request), refresh=_wants_refresh(request), all_candidates=candidates == "all"
        )
        preview["thumbnail_href"] = preview["thumbnail_path"] and self._href(request, preview["thumbnail_path"])
        return json_reply(preview, headers={"X-Cache": origin})

    async def _oembed(self, request: web.Request) -> web.Response:
        if (wanted_format := request.query.get("format") or "json") not in ("json", "xml"):
            raise RefusalError(501, "format is json or xml.")
        most = Size(query_number(request, "maxwidth"), query_number(request, "maxheight"))
        preview, _ = await self._lookups.preview(query_url(request), refresh=_wants_refresh(request))
        if status := oembed.error_status(preview):
            raise RefusalError(status, preview["detail"])
        path = preview["thumbnail_path"]
        stored = _size_of(self._store / path) if path else None

        def href(size: Size) -> str:
            return self._href(request, path) + ("" if size == stored else f"?width={size.width}&height={size.height}")

        reply = oembed.oembed_reply(preview, most, stored, href)
        if wanted_format == "xml":
            return web.Response(body=oembed.as_xml(reply), content_type="text/xml", charset="utf-8")
        return json_reply(reply)

    async def _thumbnail(self, request: web.Request) -> web.StreamResponse:
        path = self._store / request.match_info["path"]
        if not (stored := _size_of(path)):
            raise RefusalError(404, "The thumbnail has left the cache; ask for the preview again.")
        size = Size(
            min(stored.width, query_number(request, "width")), min(stored.height, query_number(request, "height"))
        )
        if size == stored:
            return web.FileResponse(path, headers=FOR_EVER)
        return web.Response(
            body=await asyncio.to_thread(_resized, path, size), content_type="image/jpeg", headers=FOR_EVER
        )


def _wants_refresh(request: web.Request) -> bool:
    return request.query.get("refresh", "").lower() in ("1", "true")


def _size_of(path: Path) -> Size | None:
    try:
        with Image.open(path) as picture:
            return Size(*picture.size)
    except OSError:
        return None


def _resized(path: Path, size: Size) -> bytes:
    with Image.open(path) as picture:
        return as_jpeg(picture.resize(size, Image.Resampling.BICUBIC))
