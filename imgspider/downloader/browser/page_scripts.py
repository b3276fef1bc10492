"""What the browser does in a page: wait, scroll, press "load more", and read out all that was drawn."""

import asyncio
import contextlib
import time
from typing import Any

from scrapy import Request
from scrapy.http import Response

from imgspider.extract.html.script_navigation import Navigation
from imgspider.extract.images.body_images import MOST_ELEMENTS
from imgspider.extract.images.drawn_galleries import LOAD_MORE
from imgspider.extract.images.other_images import Drawn
from imgspider.urls.parsing import host_of

_SETTLE_MILLISECONDS = 4000
MOST_SCREENS = 200
MOST_PRESSES = 50
MOST_DATA_BYTES = 8 * 1024 * 1024
_MOST_SCRIPT_BYTES = 1024 * 1024
# Answers every request for a picture, so that scripts which wait for one go on, and the page gets its height.
_STAND_IN = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="400"/>'
_HAS_CONTENT = "() => document.body && (document.body.innerText.trim().length > 40 || document.images.length > 0)"
_ELEMENTS = """const elements = root =>
    [...root.querySelectorAll("*")].flatMap(each => each.shadowRoot ? [each, ...elements(each.shadowRoot)] : [each]);"""
_SCROLL = f"""async () => {{ {_ELEMENTS}
    const panes = elements(document).filter(each => each.clientHeight > 150
        && each.scrollHeight > each.clientHeight + 20 && /auto|scroll/.test(getComputedStyle(each).overflowY));
    let moved = false;
    for (const pane of [document.scrollingElement, ...panes.slice(0, 3)]) {{
        const before = pane.scrollTop;
        pane.scrollBy({{top: Math.min(innerHeight, pane.clientHeight), behavior: "instant"}});
        moved ||= pane.scrollTop !== before;
    }}
    await new Promise(resolve => setTimeout(resolve, moved ? 40 : 250));
    return moved;
}}"""
# Never a link or a form's button: those would leave the page, or send something.
_PRESS = f"""pattern => {{ {_ELEMENTS}
    const control = elements(document).find(each =>
        each.matches("button, a:not([href]), a[href='#'], [role=button]") && !(each.form && each.type === "submit")
        && !each.disabled && each.checkVisibility()
        && new RegExp(pattern, "i").test(each.textContent.slice(0, 200).replace(/\\s+/g, " ")));
    control?.click();
    return Boolean(control);
}}"""
# A shadow root is written out as a template; without those two tags, its content is part of the page.
_HTML = f"""most => {{ {_ELEMENTS}
    const shadowRoots = elements(document).map(each => each.shadowRoot).filter(Boolean);
    const root = document.documentElement, isShadow = [];
    const inner = root.getHTML({{shadowRoots}}).replace(/<\\/?template[^>]*>/g, tag => {{
        if (tag[1] === "/") return isShadow.pop() ? "" : tag;
        isShadow.push(tag.includes("shadowrootmode"));
        return isShadow.at(-1) ? "" : tag;
    }});
    return (root.cloneNode().outerHTML.replace("</html>", "") + inner).slice(0, most);
}}"""


class RenderedResponse(Response):
    drawn = Drawn()
    navigation: Navigation | None = None
    has_failed = False  # something of the site's own did not come, or the time ran out


class PageReader:
    def __init__(self, explores: bool, seconds: float, most_html: int) -> None:
        self._explores, self._most_html = explores, most_html
        self._stop_at = time.monotonic() + seconds
        self._pictures: dict[str, None] = {}
        self._data: list[str] = []
        self._bytes_left = MOST_DATA_BYTES
        self._loading: set[Any] = set()
        self._is_whole, self._has_failed = True, False

    async def attach(self, page: Any, request: Request) -> None:
        self._host = host_of(request.url)
        await page.route("**", self._route)
        page.on("requestfinished", self._loaded)
        page.on("requestfailed", lambda request: self._failed(request))

    async def _route(self, route: Any) -> None:
        """Pictures are the image pipeline's to fetch, under robots.txt and opt-outs."""
        from playwright.async_api import Error

        request = route.request
        with contextlib.suppress(Error):  # the page may have been closed meanwhile
            if request.resource_type == "image":
                if len(self._pictures) < MOST_ELEMENTS:
                    self._pictures[request.url] = None
                await route.fulfill(body=_STAND_IN, content_type="image/svg+xml")
            elif request.resource_type in ("media", "font"):
                await route.abort()
            else:
                is_own_script = request.resource_type == "script" and self._is_own(request)
                if self._explores and (is_own_script or request.resource_type in ("xhr", "fetch")):
                    self._loading.add(request)
                await route.fallback()

    async def _loaded(self, request: Any) -> None:
        from playwright.async_api import Error

        with contextlib.suppress(Error):
            reply = await request.response() if request in self._loading else None
            if reply and (reply.status >= 500 or reply.status == 429):
                self._failed(request)
            elif reply and reply.ok and (await request.sizes())["responseBodySize"] <= self._bytes_left:
                body = (await reply.body())[: self._bytes_left]
                is_a_list = request.resource_type == "script" and len(body) < _MOST_SCRIPT_BYTES
                if is_a_list or body.lstrip()[:1] in (b"{", b"["):
                    self._bytes_left -= len(body)
                    self._data.append(body.decode(errors="replace"))
        self._loading.discard(request)

    def _failed(self, request: Any) -> None:
        """Other sites' scripts are mostly counters and adverts, and fail all the time."""
        self._has_failed |= request in self._loading and self._is_own(request)
        self._loading.discard(request)

    def _is_own(self, request: Any) -> bool:
        return bool(request.url.startswith("http") and host_of(request.url) == self._host)

    async def read(self, page: Any, url: str) -> RenderedResponse:
        from playwright.async_api import TimeoutError as NotSettled

        with contextlib.suppress(NotSettled):
            await page.wait_for_load_state("networkidle", timeout=_SETTLE_MILLISECONDS)
        with contextlib.suppress(NotSettled):
            if not self._pictures:
                await page.wait_for_function(_HAS_CONTENT, timeout=_SETTLE_MILLISECONDS / 2)
        if self._explores:
            await self._explore(page)
        html = str(await page.evaluate(_HTML, self._most_html))
        response = RenderedResponse(
            page.url if page.url.startswith("http") else url, body=html.encode(errors="replace")
        )
        response.has_failed = self._has_failed or any(map(self._is_own, self._loading))
        response.drawn = Drawn(tuple(self._data), tuple(self._pictures), self._is_whole and not response.has_failed)
        return response

    async def _explore(self, page: Any) -> None:
        screens = presses = idle = 0
        while idle < 2 and screens < MOST_SCREENS and time.monotonic() < self._stop_at:
            before = len(self._pictures) + len(self._data)
            if moved := await page.evaluate(_SCROLL):
                screens += 1
            elif presses < MOST_PRESSES and await page.evaluate(_PRESS, LOAD_MORE):
                presses += 1
                await asyncio.sleep(0.1)
            waited_until = min(self._stop_at, time.monotonic() + _SETTLE_MILLISECONDS / 1000)
            while self._loading and not moved and time.monotonic() < waited_until:
                await asyncio.sleep(0.02)
            idle = 0 if moved or len(self._pictures) + len(self._data) > before else idle + 1
        self._has_failed |= idle < 2 and screens < MOST_SCREENS
        self._is_whole &= idle == 2 and presses < MOST_PRESSES
