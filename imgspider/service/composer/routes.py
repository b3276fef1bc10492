"""/links: what the composer saves."""

import re
from dataclasses import asdict, replace
from typing import Any

from aiohttp import web

from imgspider.extract.page import TEXT_LIMITS
from imgspider.service.composer.saved_links import SavedLink, SavedLinks
from imgspider.service.lookups import Lookups
from imgspider.service.picture_routes import PICTURE_PATH
from imgspider.service.pictures import Pictures
from imgspider.service.preview_routes import ask_of
from imgspider.service.replies import FOR_EVER, RefusalError, json_body, json_reply, query_flag, query_number
from imgspider.urls.parsing import MAX_URL_LENGTH, InvalidUrlError, parse_link

_LIMITS = {name: TEXT_LIMITS[name] for name in ("title", "description", "site_name")}
_LIMITS |= dict.fromkeys(("url", "image_url", "thumbnail_path"), MAX_URL_LENGTH) | {"kind": 20}
_NO_SUCH_LINK = "There is no such link."


class LinkRoutes:
    def __init__(self, lookups: Lookups, links: SavedLinks, pictures: Pictures) -> None:
        self._lookups, self._links, self._pictures = lookups, links, pictures

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/links", self._list),
            web.post("/links", self._save),
            web.patch("/links/{id}", self._edit),
            web.delete("/links/{id}", self._delete),
            web.post("/links/{id}/restore", self._restore),
            web.get("/links/{id}/thumbnail", self._thumbnail),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        links, before = self._links.page(
            query_number(request, "before"), request.query.get("q", ""), deleted=query_flag(request, "deleted")
        )
        return json_reply({"links": list(map(_shown, links)), "next_before": before})

    async def _save(self, request: web.Request) -> web.Response:
        """With `thumbnail_path`, null too, the body is the card as it was seen, and nothing is fetched."""
        given = await _texts(request)
        if not given.get("url"):
            raise RefusalError(400, "The body must be an object with a url.")
        if "thumbnail_path" not in given:
            given = await self._completed(request, given)
        try:
            url = parse_link(given["url"]).url
        except InvalidUrlError as error:
            raise RefusalError(422, str(error)) from None
        path, thumbnail = given["thumbnail_path"], None
        if path and not (re.fullmatch(PICTURE_PATH, path) and (thumbnail := await self._pictures.read(path))):
            raise RefusalError(422, "That picture has left the store; preview the link again.")
        fields: dict[str, Any] = {
            name: given.get(name) or None for name in ("title", "description", "site_name", "kind")
        }
        link = SavedLink(url, image_url=(given.get("image_url") or url) if thumbnail else None, **fields)
        self._links.add(link, thumbnail)
        return json_reply(_shown(link), 201)

    async def _completed(self, request: web.Request, given: dict[str, Any]) -> dict[str, Any]:
        (preview, _), _ = await self._lookups.preview(given["url"], replace(ask_of(request), all_candidates=True))
        if preview["status"] != "ok":
            raise RefusalError(422, preview["detail"])
        # Only one of the page's own candidates, which has been through the guard, the caps and the resizing.
        paths = {each["url"]: each["thumbnail_path"] for each in preview["candidates"]}
        if not (path := paths.get(given.get("image_url"))) and given.get("image_url"):
            raise RefusalError(422, "That picture is not among the link's usable candidates; preview it again.")
        return preview | given | {"thumbnail_path": path}

    async def _edit(self, request: web.Request) -> web.Response:
        given = await _texts(request)
        changes: dict[str, Any] = {name: given[name] or None for name in ("title", "description") if name in given}
        if not (link := self._links.change(request.match_info["id"], changes)):
            raise RefusalError(404, _NO_SUCH_LINK)
        return json_reply(_shown(link))

    async def _delete(self, request: web.Request) -> web.Response:
        if not self._links.delete(request.match_info["id"]):
            raise RefusalError(404, _NO_SUCH_LINK)
        return web.Response(status=204)

    async def _restore(self, request: web.Request) -> web.Response:
        if not (link := self._links.restore(request.match_info["id"])):
            raise RefusalError(404, _NO_SUCH_LINK)
        return json_reply(_shown(link))

    async def _thumbnail(self, request: web.Request) -> web.Response:
        if not (thumbnail := self._links.thumbnail(request.match_info["id"])):
            raise RefusalError(404, "There is no such thumbnail.")
        return web.Response(body=thumbnail, content_type="image/jpeg", headers=FOR_EVER)


async def _texts(request: web.Request) -> dict[str, Any]:
    given = {name: value for name, value in (await json_body(request)).items() if name in _LIMITS}
    for name, value in given.items():
        if not isinstance(value, str | None):
            raise RefusalError(400, f"{name} must be a string.")
        if len(value or "") > _LIMITS[name]:
            raise RefusalError(400, f"{name} may have at most {_LIMITS[name]} characters.")
    return given


def _shown(link: SavedLink) -> dict[str, object]:
    return asdict(link) | {"thumbnail_href": f"links/{link.id}/thumbnail" if link.image_url else None}
