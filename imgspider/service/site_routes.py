"""The card's script, the API's description, the signing key, and what operators poll."""

import re
from importlib.resources import files

import orjson
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from imgspider import __version__
from imgspider.card import card_script
from imgspider.downloader.signatures import DIRECTORY_PATH, Signer
from imgspider.lookup.pool import Pool
from imgspider.resolver.outputs import schema_of
from imgspider.service.composer.link_fields import Facts, Picture
from imgspider.service.metrics import Metrics
from imgspider.service.replies import RefusalError, json_reply

_PACKAGE = files("imgspider")
_COMPOSER = re.compile(r"/$|/static|/links")


def site_routes(workers: Pool, metrics: Metrics, signer: Signer, *, has_composer: bool) -> list[web.RouteDef]:
    async def card(_: web.Request) -> web.Response:
        headers = {"Cache-Control": "public, max-age=3600", "Access-Control-Allow-Origin": "*"}
        return web.Response(text=card_script(), content_type="text/javascript", charset="utf-8", headers=headers)

    async def openapi(_: web.Request) -> web.Response:
        document = orjson.loads((_PACKAGE / "service" / "openapi.json").read_bytes())
        document["info"]["version"] = __version__
        if not has_composer:
            document["paths"] = {path: item for path, item in document["paths"].items() if not _COMPOSER.match(path)}
        schemas, record = document["components"]["schemas"], schema_of("preview")
        schemas["Preview"]["required"] += record["required"]
        schemas["Preview"]["properties"] |= record["properties"]
        for model in (Facts, Picture):
            accepted = model.model_json_schema(ref_template="#/components/schemas/{model}")
            schemas |= accepted.get("$defs", {})
            schemas["LinkFields"]["properties"] |= accepted["properties"]
            schemas["Link"]["properties"] |= {name: record["properties"][name] for name in model.model_fields}
        return json_reply(document)

    async def health(_: web.Request) -> web.Response:
        if not workers.running:
            raise RefusalError(503, "No worker is running.")
        return json_reply({"status": "ok"})

    async def prometheus(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def key_directory(_: web.Request) -> web.Response:
        if not (found := signer.directory()):
            raise RefusalError(404, "No key is set; see IMGSPIDER_SIGNING_KEY.")
        return web.Response(body=found[0], headers=found[1])

    paths = {
        DIRECTORY_PATH: key_directory,
        "/card.js": card,
        "/openapi.json": openapi,
        "/healthz": health,
        "/metrics": prometheus,
    }
    return [web.get(path, handler) for path, handler in paths.items()]
