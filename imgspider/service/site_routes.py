"""The composer's files, the API's description, and what operators poll."""

from importlib.resources import files

import orjson
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from imgspider import __version__
from imgspider.lookup.pool import Pool
from imgspider.service.metrics import Metrics
from imgspider.service.replies import RefusalError, json_reply

_PACKAGE = files("imgspider")
_STATIC = {
    "index.html": "text/html",
    "composer.css": "text/css",
    **dict.fromkeys(("composer.js", "api.js", "page.js", "draft.js", "saved.js", "removed.js"), "text/javascript"),
    "icon.svg": "image/svg+xml",
}


def site_routes(workers: Pool, metrics: Metrics) -> list[web.RouteDef]:
    async def static(request: web.Request) -> web.Response:
        if (name := request.match_info.get("name", "index.html")) not in _STATIC:
            raise RefusalError(404, "There is no such file.")
        return web.Response(
            body=(_PACKAGE / "service" / "composer" / "static" / name).read_bytes(),
            content_type=_STATIC[name],
            charset="utf-8",
        )

    async def openapi(_: web.Request) -> web.Response:
        document = orjson.loads((_PACKAGE / "service" / "openapi.json").read_bytes())
        document["info"]["version"] = __version__
        document["components"]["schemas"]["Preview"] = orjson.loads(
            (_PACKAGE / "schemas" / "preview.json").read_bytes()
        )
        return json_reply(document)

    async def health(_: web.Request) -> web.Response:
        if not workers.running:
            raise RefusalError(503, "No worker is running.")
        return json_reply({"status": "ok"})

    async def prometheus(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    paths = {
        "/": static,
        "/static/{name}": static,
        "/openapi.json": openapi,
        "/healthz": health,
        "/metrics": prometheus,
    }
    return [web.get(path, handler) for path, handler in paths.items()]
