"""The composer's page, and /links: what it saves."""

import hashlib
import re
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

from aiohttp import web

from imgspider.imaging.card_layout import card_layout
from imgspider.imaging.size import Size, probe_size
from imgspider.service.composer.link_fields import TEXTS, Facts, LinkFields, Picture
from imgspider.service.composer.saved_links import SavedLink, SavedLinks, page_of
from imgspider.service.image_routes import IMAGE_PATH
from imgspider.service.lookups import Lookups
from imgspider.service.preview_routes import ask_of
from imgspider.service.replies import FOR_EVER, RefusalError, json_reply, query_flag, query_number
from imgspider.service.served_images import ServedImages
from imgspider.urls.parsing import InvalidUrlError, parse_link

_NO_SUCH_LINK = "There is no such link."
_STATIC = {each.name: each for each in (files("imgspider.service.composer") / "static").iterdir()}
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_SAVED_SIZE = Size(1000, 1000)


class ComposerRoutes:
    def __init__(self, lookups: Lookups, links: SavedLinks, pictures: ServedImages) -> None:
        self._lookups, self._links, self._pictures = lookups, links, pictures

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", _static),
            web.get("/static/{name}", _static),
            web.get("/links", self._list),
            web.post("/links", self._save),
            web.get("/links/{id}", self._get),
            web.patch("/links/{id}", self._edit),
            web.delete("/links/{id}", self._delete),
            web.post("/links/{id}/restore", self._restore),
            web.get("/links/{id}/thumbnail", self._thumbnail),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        url = _address(given) if (given := request.query.get("url")) else None
        links, before = self._links.page(
            query_number(request, "before"), request.query.get("q", ""), url, deleted=query_flag(request, "deleted")
        )
        return json_reply({"links": list(map(_shown, links)), "next_before": before})

    async def _save(self, request: web.Request) -> web.Response:
        """With `thumbnail_path`, null too, the body is the card as it was seen, and nothing is fetched."""
        if not (given := await LinkFields.of(request)).url:
            raise RefusalError(400, "The body must be an object with a url.")
        if "thumbnail_path" not in given.model_fields_set:
            given = await self._completed(request, given)
        picture = await self._image_of(given, url := _address(given.url or ""))
        texts: dict[str, Any] = {name: getattr(given, name) or None for name in TEXTS}
        thumbnail = picture.pop("thumbnail")
        link = SavedLink(url, **texts, **picture, facts=given.given(Facts.model_fields))
        return json_reply(_shown(self._links.add(link, thumbnail)), 201)

    async def _completed(self, request: web.Request, given: LinkFields) -> LinkFields:
        (preview, _), _ = await self._lookups.preview(given.url or "", replace(ask_of(request), all_candidates=True))
        if preview["status"] != "ok":
            raise RefusalError(422, preview["detail"])
        # Only one of the page's own candidates, which has been through the guard, the caps and the resizing.
        paths = {each["url"]: each["thumbnail_path"] for each in preview["candidates"]}
        if not (path := paths.get(given.image_url)) and given.image_url:
            raise RefusalError(422, "That picture is not among the link's usable candidates; preview it again.")
        of_another = dict.fromkeys(Picture.model_fields) if path != preview["thumbnail_path"] else {}
        own = given.given(LinkFields.model_fields)
        return LinkFields.model_validate(preview | of_another | own | {"thumbnail_path": path})

    async def _image_of(self, given: LinkFields, url: str) -> dict[str, Any]:
        """The columns that hold it."""
        if not (path := given.thumbnail_path):
            return dict.fromkeys(("image_url", "picture", "thumbnail"))
        data = await self._pictures.rendition(path, _SAVED_SIZE, "jpeg") if re.fullmatch(IMAGE_PATH, path) else None
        if not (data and (size := probe_size(data))):
            raise RefusalError(422, "That picture has left the store; preview the link again.")
        described = {name: value for name, value in given.given(Picture.model_fields).items() if value}
        own = {"thumbnail_width": size.width, "thumbnail_height": size.height, "layout": card_layout(None, size, None)}
        version = {"version": hashlib.sha256(data).hexdigest()[:12]}
        return {"image_url": given.image_url or url, "picture": own | described | version, "thumbnail": data}

    async def _get(self, request: web.Request) -> web.Response:
        return _reply(self._links.get(request.match_info["id"]))

    async def _edit(self, request: web.Request) -> web.Response:
        given = await LinkFields.of(request)
        if not (link := self._links.get(request.match_info["id"])):
            raise RefusalError(404, _NO_SUCH_LINK)
        changes = {name: value or None for name, value in given.given(TEXTS).items()}
        if facts := given.given(Facts.model_fields):
            changes["facts"] = {**(link.facts or {}), **facts}
        if "thumbnail_path" in given.model_fields_set:
            changes |= await self._image_of(given, link.url)
        return _reply(self._links.change(link.id, changes, {name: text or None for name, text in given.was.items()}))

    async def _delete(self, request: web.Request) -> web.Response:
        if not self._links.delete(request.match_info["id"]):
            raise RefusalError(404, _NO_SUCH_LINK)
        return web.Response(status=204)

    async def _restore(self, request: web.Request) -> web.Response:
        replaces = query_flag(request, "replace") or not request.query.get("replace")
        return _reply(self._links.restore(request.match_info["id"], replaces=replaces))

    async def _thumbnail(self, request: web.Request) -> web.Response:
        if not (thumbnail := self._links.thumbnail(request.match_info["id"])):
            raise RefusalError(404, "There is no such thumbnail.")
        return web.Response(body=thumbnail, content_type="image/jpeg", headers=FOR_EVER)


async def _static(request: web.Request) -> web.Response:
    name = request.match_info.get("name", "index.html")
    if name not in _STATIC:
        raise RefusalError(404, "There is no such file.")
    return web.Response(body=_STATIC[name].read_bytes(), content_type=_TYPES[name.rpartition(".")[2]], charset="utf-8")


def _address(text: str) -> str:
    try:
        return parse_link(text).url
    except InvalidUrlError as error:
        raise RefusalError(422, str(error)) from None


def _reply(link: SavedLink | None) -> web.Response:
    if not link:
        raise RefusalError(404, _NO_SUCH_LINK)
    return json_reply(_shown(link))


def _shown(link: SavedLink) -> dict[str, object]:
    """A thumbnail's address changes with it, since browsers keep it for good."""
    own = asdict(link)
    shown = dict.fromkeys([*Facts.model_fields, *Picture.model_fields]) | (own.pop("facts") or {})
    shown |= own.pop("picture") or {}
    query = f"?v={version}" if (version := shown.pop("version", None)) else ""
    own["page"], deleted_at = page_of(link.url), link.deleted_at
    own["deleted_at"] = deleted_at and datetime.fromtimestamp(deleted_at, UTC).isoformat(timespec="milliseconds")
    return own | shown | {"thumbnail_href": f"links/{link.id}/thumbnail{query}" if link.image_url else None}
