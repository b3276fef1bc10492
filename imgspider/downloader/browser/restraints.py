"""What a page may not do while we render it, so that no check for bots is ever answered."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from scrapy.http import Response

from imgspider.downloader.fetch import all_headers
from imgspider.extract.html.challenges import CHALLENGE_ADDRESS
from imgspider.extract.html.script_navigation import Navigation
from imgspider.extract.html.text import to_text
from imgspider.urls.parsing import host_of

# It runs in every frame before the page's own scripts. A cookie that a script sets can be read, and is never sent.
_SCRIPT = """(() => {
    const note = (url, isForm) => {
        if (window === top || frameElement) top.imgspiderNavigation ??= [String(url), isForm];
    };
    for (const name of ["submit", "requestSubmit"])
        HTMLFormElement.prototype[name] = function () { note(this.ownerDocument.URL, true); };
    addEventListener("submit", event => { event.preventDefault(); note(location.href, true); }, true);
    if (window === top) window.navigation?.addEventListener("navigate", event => {
        if (event.destination.sameDocument || !event.cancelable) return;
        event.preventDefault();
        note(event.destination.url, Boolean(event.formData));
    });
    const served = Object.getOwnPropertyDescriptor(Document.prototype, "cookie").get, own = new Map();
    Object.defineProperty(Document.prototype, "cookie", {
        get() { return [served.call(this), ...own.values()].filter(Boolean).join("; "); },
        set(line) { const [pair] = String(line).split(";"); own.set(pair.split("=")[0].trim(), pair.trim()); },
    });
    delete window.cookieStore;
})()"""


class Restraints:
    """`served` is the page as it was read and found to be no check. The browser is given that very page."""

    def __init__(self, url: str, served: Response | None, signature: Callable[[str], Mapping[str, str]]) -> None:
        self._host, self._served, self._signature = host_of(url), served, signature
        self._has_loaded = False
        self._refused: Navigation | None = None

    async def attach(self, page: Any) -> None:
        """Last, since Playwright asks the latest route first."""
        await page.add_init_script(_SCRIPT)
        await page.route("**", lambda route: self._route(route, page))

    async def navigation(self, page: Any) -> Navigation | None:
        noted = await page.evaluate("[window.imgspiderNavigation].flat().map(String)")
        return Navigation(noted[0], noted[1] == "true") if len(noted) == 2 else self._refused

    async def _route(self, route: Any, page: Any) -> None:
        from playwright.async_api import Error

        request = route.request
        with contextlib.suppress(Error):  # the page may have been closed meanwhile
            is_form = request.is_navigation_request() and request.method != "GET"
            is_top = request.is_navigation_request() and request.frame == page.main_frame
            if is_form or (is_top and self._has_loaded):
                self._refused = self._refused or Navigation(request.url, is_form)
                await route.fulfill(status=204)  # which leaves the page where it is
            elif not is_top and CHALLENGE_ADDRESS.search(request.url):
                await route.abort()
            else:
                self._has_loaded |= is_top
                await (self._serve(route, self._served) if is_top and self._served else self._send(route))

    async def _serve(self, route: Any, served: Response) -> None:
        text = to_text(served.body, "".join(all_headers(served.headers, "Content-Type")[-1:]))
        kept = {name: "\n".join(all_headers(served.headers, name)) for name in ("Set-Cookie", "Referrer-Policy")}
        kind = "application/xhtml+xml" if b"xhtml" in (served.headers.get("Content-Type") or b"") else "text/html"
        headers = {name: value for name, value in kept.items() if value} | {"Content-Type": f"{kind}; charset=utf-8"}
        await route.fulfill(body=text.encode(errors="replace"), headers=headers)

    async def _send(self, route: Any) -> None:
        """Added headers follow a redirect, so only the page's own host gets a signature, which is for it alone."""
        url = route.request.url
        signed = self._signature(url) if url.startswith("http") and host_of(url) == self._host else None
        await route.fallback(headers=route.request.headers | dict(signed) if signed else None)
