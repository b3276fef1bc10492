"""Take a picture of a page's first screen."""

import contextlib
from typing import Any

from scrapy import Request
from scrapy.http import Response

# A large card's shape.
_VIEWPORT = {"width": 1200, "height": 630}
_SETTLE_SECONDS = 4


class PageCamera:
    def __init__(self, seconds: float) -> None:
        self._settle_seconds = min(_SETTLE_SECONDS, seconds / 3)

    async def attach(self, page: Any, request: Request) -> None:
        await page.set_viewport_size(_VIEWPORT)

    async def read(self, page: Any, url: str) -> Response:
        from playwright.async_api import TimeoutError as NotSettled

        with contextlib.suppress(NotSettled):
            await page.wait_for_load_state("networkidle", timeout=1000 * self._settle_seconds)
        return Response(url, body=await page.screenshot(type="png", animations="disabled"))
