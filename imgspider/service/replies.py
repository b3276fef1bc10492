"""JSON replies and refusals, and the numbers in a query."""

from collections.abc import Sequence
from typing import Annotated, Any

import orjson
from aiohttp import web
from pydantic import Field

from imgspider.config import values
from imgspider.reasons import SetupError

# A thumbnail's address is a hash of what it shows.
FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}
_NO_LIMIT = 10**15
_FROM = {least: Annotated[int, Field(ge=least, le=_NO_LIMIT)] for least in (0, 1)}


class RefusalError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.response = json_reply({"error": message}, status, headers)


def json_reply(body: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, headers=headers, content_type="application/json")


def query_number(request: web.Request, name: str, least: int = 1) -> int:
    """A whole number; absent or empty means no limit."""
    try:
        return int(values.read(name, request.query.get(name) or _NO_LIMIT, _FROM[least]))
    except SetupError as error:
        raise RefusalError(400, str(error)) from None


def query_url(request: web.Request) -> str:
    if not (url := request.query.get("url", "").strip()):
        raise RefusalError(400, "Give the link, percent-encoded, as ?url=")
    return url


def query_choice(request: web.Request, name: str, choices: Sequence[str]) -> str | None:
    if (value := request.query.get(name, "").lower()) and value not in choices:
        raise RefusalError(400, f"{name} is one of {', '.join(choices)}.")
    return value or None


def query_flag(request: web.Request, name: str) -> bool:
    return query_choice(request, name, ("0", "1", "false", "true")) in ("1", "true")


async def json_body(request: web.Request) -> dict[str, Any]:
    if request.content_type != "application/json":
        raise RefusalError(415, "Send application/json.")
    try:
        if isinstance(given := orjson.loads(await request.read()), dict):
            return given
    except ValueError:
        raise RefusalError(400, "The body is not JSON.") from None
    raise RefusalError(400, "The body must be an object.")
