"""Hang up on clients that start a request and never finish it. aiohttp would wait for ever."""

import asyncio

from aiohttp import web
from aiohttp.typedefs import Handler

from imgspider.service.replies import RefusalError

# Between requests. It is over the minute that proxies keep a connection for, so that it is they who close it.
KEEPALIVE_SECONDS = 65


class SlowClients:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._silent: dict[web.RequestHandler, asyncio.TimerHandle] = {}

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if timer := self._silent.pop(request.protocol, None):
            timer.cancel()
        try:
            if request.body_exists:
                await asyncio.wait_for(request.read(), self._seconds)
        except TimeoutError:
            refusal = RefusalError(408, f"The request's body did not come within {self._seconds:g} seconds.")
            refusal.response.force_close()
            raise refusal from None
        return await handler(request)

    def connection_for(self, server: web.Server) -> asyncio.Protocol:
        connection = server()
        self._silent[connection] = asyncio.get_running_loop().call_later(self._seconds, self._close, connection)
        return connection

    def _close(self, connection: web.RequestHandler) -> None:
        del self._silent[connection]
        connection.force_close()
