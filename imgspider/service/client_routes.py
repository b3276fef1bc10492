"""/oembed and /summaly: previews in the forms that other programs ask for."""

from dataclasses import replace

from aiohttp import web

from imgspider.config.model import Config
from imgspider.imaging.size import Size
from imgspider.service import oembed
from imgspider.service.cache import Preview
from imgspider.service.image_routes import images_url
from imgspider.service.lookups import Ask, Lookups
from imgspider.service.preview_routes import ask_of, language_in
from imgspider.service.replies import RefusalError, json_reply, query_number, query_url
from imgspider.service.served_images import ServedImages
from imgspider.service.summaly import summaly_reply

_FULL_SIZE = Size(1200, 1200)
_MISSKEY_SECONDS = 4  # it gives up after five


class ClientRoutes:
    def __init__(self, lookups: Lookups, pictures: ServedImages, config: Config) -> None:
        self._lookups, self._pictures, self._config = lookups, pictures, config

    def routes(self) -> list[web.RouteDef]:
        """Synapse and Misskey put a query of their own behind an address, so their token goes in the path."""
        handlers = {"/oembed": self._oembed, "/summaly": self._summaly}
        return [web.get(path + ending, handler) for path, handler in handlers.items() for ending in ("", "/{token}")]

    async def _preview(self, request: web.Request, ask: Ask) -> Preview:
        (preview, _), _ = await self._lookups.preview(query_url(request), ask)
        if status := oembed.error_status(preview):
            seconds = 1 if preview["pending"] else round(self._config.serve_failure_seconds)
            again = {"Retry-After": str(seconds)} if status == 503 else None
            raise RefusalError(status, preview["detail"], again)
        return preview

    async def _oembed(self, request: web.Request) -> web.Response:
        if (wanted_format := request.query.get("format") or "json") not in ("json", "xml"):
            raise RefusalError(501, "format is json or xml.")
        most = Size(query_number(request, "maxwidth"), query_number(request, "maxheight"))
        preview = await self._preview(request, ask_of(request))
        box, path = Size(*map(min, most, _FULL_SIZE)), preview["thumbnail_path"]
        size = await self._pictures.size_within(path, box) if path else None
        # Synapse is set up to reach nothing but the address at which it has asked.
        is_synapse = request.headers.get("User-Agent", "").startswith("Synapse")
        href = f"{images_url(request, self._config, as_asked=is_synapse)}/{path}?width={box.width}&height={box.height}"
        reply = oembed.oembed_reply(preview, most, size, href, names_originals=not is_synapse)
        if is_synapse:
            reply = oembed.with_description_in_html(reply)
        if wanted_format == "xml":
            return web.Response(body=oembed.as_xml(reply), content_type="text/xml", charset="utf-8")
        return json_reply(reply)

    async def _summaly(self, request: web.Request) -> web.Response:
        ask = ask_of(request)
        ask = replace(ask, language=language_in(request, "lang") or ask.language, wait=min(ask.wait, _MISSKEY_SECONDS))
        preview = await self._preview(request, ask)

        def address(name: str, query: str) -> str | None:
            """Misskey's media proxy fetches it, and refuses private addresses."""
            own = (path := preview[f"{name}_path"]) and f"{images_url(request, self._config)}/{path}{query}"
            found: str | None = own if self._config.serve_public_url else own and (preview[f"{name}_url"] or own)
            return found

        return json_reply(
            summaly_reply(preview, address("thumbnail", f"?width={_FULL_SIZE.width}"), address("icon", ""))
        )
