"""What every request passes: the token, the origin checks, security headers and metrics."""

import re
import secrets
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from imgspider.config.model import Config
from imgspider.downloader.signatures import DIRECTORY_PATH
from imgspider.service.admission import OverloadedError
from imgspider.service.metrics import Metrics
from imgspider.service.replies import RefusalError, json_reply, query_flag
from imgspider.service.tokens import Tokens

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; frame-src https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
# A browser's <img> and first page load cannot send a token. These hold nothing secret, or need an unguessable name.
_NEEDS_NO_TOKEN = re.compile(
    r"/(?:healthz|\.well-known/.*|openapi\.json|card\.js|static/.*|thumbnails/.*|links/\w+/thumbnail|)"
)
_PREVIEWS = re.compile(r"/(?:previews?|unfurl|(?:oembed|summaly)(?:/[^/]+)?)")
_LOCAL_HOST = re.compile(r"(?:(?:[\w-]+\.)?localhost|[\d.]+|\[[\da-f:.]+\])(?::\d+)?", re.I)
_READS = ("GET", "HEAD", "OPTIONS")
_USABLE_ID = re.compile(r"[\w.-]{1,64}", re.A)
CALLER, REQUEST_ID = web.RequestKey("caller", str), web.RequestKey("request_id", str)


def add_middleware(app: web.Application, config: Config, tokens: Tokens, metrics: Metrics, on_loopback: bool) -> None:
    public_host = urlsplit(config.serve_public_url or "").netloc

    def check(request: web.Request) -> None:
        # A stranger's page can point its own name at 127.0.0.1, and would then be "the same origin".
        if (
            on_loopback
            and not tokens.required
            and request.host != public_host
            and request.path != DIRECTORY_PATH
            and not _LOCAL_HOST.fullmatch(request.host)
        ):
            raise RefusalError(421, "Unknown Host. Behind a proxy, set IMGSPIDER_SERVE_PUBLIC_URL.")
        if request.method not in _READS and not _asks_for_previews(request):
            origin = request.headers.get("Origin")
            foreign = origin is not None and origin.partition("://")[2] not in (request.host, public_host or None)
            if foreign or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
                raise RefusalError(403, "Writes from another origin are not accepted.")
        if tokens.required and request.method != "OPTIONS" and not _NEEDS_NO_TOKEN.fullmatch(request.path):
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            if scheme.lower() != "bearer":  # a stock oEmbed client can only add to the address
                query = request.query
                token = request.match_info.get("token") or query.get("token") or query.get("access_token", "")
            if (found := tokens.find(token)) is None:
                raise RefusalError(401, "This service needs its bearer token.", {"WWW-Authenticate": "Bearer"})
            if found.only_reads and (not _asks_for_previews(request) or query_flag(request, "refresh")):
                raise RefusalError(403, "This token only reads previews, without refresh.")
            request[CALLER] += f" {found.number}"

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        start = time.perf_counter()
        response: web.StreamResponse
        given_id = request.headers.get("X-Request-Id", "")
        request[REQUEST_ID] = given_id if _USABLE_ID.fullmatch(given_id) else secrets.token_hex(8)
        request[CALLER] = _address_of(request)
        try:
            check(request)
            response = web.Response(status=204) if request.method == "OPTIONS" else await handler(request)
        except RefusalError as refusal:
            response = refusal.response
        except OverloadedError:
            response = json_reply(
                {"error": "Too many links are being fetched; try again shortly."}, 503, {"Retry-After": "1"}
            )
        except web.HTTPError as error:
            response = json_reply(
                {"error": error.reason},
                error.status,
                {"Allow": allowed} if (allowed := error.headers.get("Allow")) else None,
            )
        route = resource.canonical if (resource := request.match_info.route.resource) else "unknown"
        metrics.requests.labels(route, response.status).inc()
        metrics.seconds.labels(route).observe(time.perf_counter() - start)
        return response

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_SECURITY_HEADERS | {"X-Request-Id": request.get(REQUEST_ID, "")})
        response.headers.setdefault("Cache-Control", "no-store")
        if config.serve_cors:
            _allow_origin(request, response, config.serve_cors)

    app.middlewares.append(middleware)
    app.on_response_prepare.append(add_headers)


def _asks_for_previews(request: web.Request) -> bool:
    methods = ("POST",) if request.path in ("/previews", "/unfurl") else _READS
    return request.method in methods and bool(_PREVIEWS.fullmatch(request.path))


def _address_of(request: web.Request) -> str:
    """Only a proxy of the operator's own is believed, and only about the hop that it saw."""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded if forwarded and request.remote and ip_address(request.remote).is_private else request.remote or ""


def _allow_origin(request: web.Request, response: web.StreamResponse, allowed: tuple[str, ...]) -> None:
    """For previews only: saved links are no other origin's to read."""
    response.headers["Vary"] = "Origin"
    origin = request.headers.get("Origin")
    if origin and (origin in allowed or "*" in allowed) and not request.path.startswith("/links"):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Methods"] = "GET, POST"
        response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        response.headers["Access-Control-Max-Age"] = "600"
