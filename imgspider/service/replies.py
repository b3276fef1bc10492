"""JSON replies and refusals, and the numbers in a query."""

import orjson
from aiohttp import web

from imgspider import values
from imgspider.reasons import SetupError

# A thumbnail's address is a hash of what it shows.
FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}


class RefusalError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.response = json_reply({"error": message}, status, headers)


def json_reply(body: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, headers=headers, content_type="application/json")


def query_number(request: web.Request, name: str) -> int:
    """A positive whole number; absent or empty means no limit."""
    try:
        return values.read(name, request.query.get(name) or 10**14, values.whole(1))
    except SetupError as error:
        raise RefusalError(400, str(error)) from None


def query_url(request: web.Request) -> str:
    if not (url := request.query.get("url", "").strip()):
        raise RefusalError(400, "Give the link, percent-encoded, as ?url=")
    return url
