"""/links: what the composer saves."""

from dataclasses import asdict
from pathlib import Path

import orjson
from aiohttp import web

from imgspider.extract.page import TEXT_LIMITS
from imgspider.extract.text import clean
from imgspider.service.lookups import Lookups
from imgspider.service.replies import FOR_EVER, RefusalError, json_reply, query_number
from imgspider.service.saved_links import SavedLink, SavedLinks
from imgspider.urls import parse_link


class LinkRoutes:
    def __init__(self, lookups: Lookups, links: SavedLinks, store: Path) -> None:
        self._lookups = lookups
        self._links = links
        self._store = store

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/links", self._list),
            web.post("/links", self._save),
            web.delete("/links/{id}", self._delete),
            web.get("/links/{id}/thumbnail", self._thumbnail),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        links, before = self._links.page(query_number(request, "before"))
        return json_reply({"links": list(map(_shown, links)), "next_before": before})

    async def _save(self, request: web.Request) -> web.Response:
        given = await _read_link(request)
        preview, _ = await self._lookups.preview(given["url"] or "", all_candidates=True)
        if preview["status"] != "ok":
            raise RefusalError(422, preview["detail"])
        image_url, thumbnail = given.get("image_url"), None
        if image_url:
            # Only one of the page's own candidates, which has been through the guard, the caps and the resizing.
            paths = [
                each["thumbnail_path"]
                for each in preview["candidates"]
                if each["url"] == image_url and each["thumbnail_path"]
            ]
            if not paths or not (self._store / paths[0]).exists():
                raise RefusalError(422, "That picture is not among the link's usable candidates; preview it again.")
            thumbnail = (self._store / paths[0]).read_bytes()
        title, description = (clean(given.get(name, preview[name])) for name in ("title", "description"))
        link = SavedLink(parse_link(preview["url"]).url, title, description, preview["site_name"], image_url or None)
        self._links.add(link, thumbnail)
        return json_reply(_shown(link), 201)

    async def _delete(self, request: web.Request) -> web.Response:
        if not self._links.delete(request.match_info["id"]):
            raise RefusalError(404, "There is no such link.")
        return web.Response(status=204)

    async def _thumbnail(self, request: web.Request) -> web.Response:
        if not (thumbnail := self._links.thumbnail(request.match_info["id"])):
            raise RefusalError(404, "There is no such thumbnail.")
        return web.Response(body=thumbnail, content_type="image/jpeg", headers=FOR_EVER)


async def _read_link(request: web.Request) -> dict[str, str | None]:
    if request.content_type != "application/json":
        raise RefusalError(415, "Send application/json.")
    try:
        given = orjson.loads(await request.read())
    except ValueError:
        raise RefusalError(400, "The body is not JSON.") from None
    if not isinstance(given, dict) or not given.get("url"):
        raise RefusalError(400, "The body must be an object with a url.")
    for name in ("url", "title", "description", "image_url"):
        if not isinstance(given.get(name), str | None):
            raise RefusalError(400, f"{name} must be a string.")
        if name in TEXT_LIMITS and len(given.get(name) or "") > TEXT_LIMITS[name]:
            raise RefusalError(400, f"{name} may have at most {TEXT_LIMITS[name]} characters.")
    return given


def _shown(link: SavedLink) -> dict[str, object]:
    return asdict(link) | {"thumbnail_href": f"links/{link.id}/thumbnail" if link.image_url else None}
