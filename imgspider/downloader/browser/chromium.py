"""Render a page in Chromium, through scrapy-playwright. Nothing is imported or started until a page needs it."""

import asyncio
import contextlib
import itertools
import logging
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.model import Config
from imgspider.downloader import internals
from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.browser.camera import PageCamera
from imgspider.downloader.browser.page_scripts import PageReader, RenderedResponse
from imgspider.downloader.browser.proxy import BrowserProxy
from imgspider.downloader.browser.restraints import Restraints
from imgspider.downloader.browser.unprivileged import launcher_for
from imgspider.downloader.cookie_file import CookieFile
from imgspider.downloader.curl.tls import verifies_certificates
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.signatures import Signer
from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)

NO_BROWSER = (
    "No browser could be started, so JavaScript pages are read as they are served. Install Chromium "
    "(`apt install chromium` or `playwright install chromium`), or point IMGSPIDER_CHROMIUM at one."
)
NO_SANDBOX = (
    "Chromium's sandbox cannot run here, so JavaScript pages are read as they are served. Allow unprivileged user "
    "namespaces, or set IMGSPIDER_BROWSER_SANDBOX=false for pages that you trust."
)
_SANDBOX_FAULT = re.compile(r"sandboxing failed|usable sandbox|SUID sandbox|namespace", re.I)
_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_ARGUMENTS = (
    # No way out but the proxy: no DNS of its own, no QUIC, no WebRTC over UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
)


class Browser:
    def __init__(
        self, crawler: Crawler, config: Config, guard: AddressGuard, cookies: CookieFile, signer: Signer
    ) -> None:
        self._crawler, self._signer = crawler, signer
        self._config, self._cookies = config, cookies
        self._guard = guard
        self._slots = asyncio.Semaphore(self._config.render_pages)
        self._context_numbers = itertools.count()
        self._starting: asyncio.Task[bool] | None = None
        self._handler: Any = None
        self._launcher_folder: tempfile.TemporaryDirectory[str] | None = None
        self._refusing_proxy = BrowserProxy(None)

    async def is_available(self) -> bool:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def _start(self) -> bool:
        from playwright.async_api import Error
        from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)  # it warns of every page that fails
        self._handler = handler = ScrapyPlaywrightDownloadHandler(self._crawler)
        handler.config.target_closed_max_retries = 0
        handler.process_request_headers = None
        handler.config.launch_options = {
            "executable_path": self._config.chromium or next(filter(None, map(shutil.which, _EXECUTABLES)), None),
            "args": _ARGUMENTS,
            # Pages get a proxy of their own, so only the browser's calls home come here.
            "proxy": await self._refusing_proxy.start(),
            "handle_sigint": False,
            "handle_sigterm": False,
            "chromium_sandbox": self._config.browser_sandbox,
        } | handler.config.launch_options
        options = handler.config.launch_options
        try:
            await internals.start_playwright(handler)
            if options["chromium_sandbox"] and os.geteuid() == 0:
                executable = options["executable_path"] or await _bundled_browser()
                self._launcher_folder = tempfile.TemporaryDirectory(prefix="imgspider-")
                options["executable_path"] = launcher_for(executable, Path(self._launcher_folder.name))
            await internals.launch_browser(handler)
        except (Error, OSError) as error:
            lacks_sandbox = options["chromium_sandbox"] and _SANDBOX_FAULT.search(str(error))
            logger.warning("%s (%s)", NO_SANDBOX if lacks_sandbox else NO_BROWSER, str(error).partition("\n")[0])
            return False
        return True

    async def render(self, request: Request, fetch: Fetch) -> Response:
        """Each page has its own context and proxy, so nothing outlives it."""
        from playwright.async_api import Error

        name, context, how = f"page-{next(self._context_numbers)}", fetch.context, fetch.render
        restraints = Restraints(request.url, fetch.served, self._signer.headers_for)

        async def prepare(page: Any, request: Request) -> None:
            await reader.attach(page, request)
            await restraints.attach(page)

        async with self._slots:
            proxy = BrowserProxy(self._guard, self._config.proxy)
            inner = self._playwright_request(request, name, await proxy.start(), context)
            try:
                with context.working() as left:
                    seconds = min(left, self._config.render_timeout)
                    reader = (
                        PageCamera(seconds)
                        if how == "screenshot"
                        else PageReader(how == "scroll", 0.75 * seconds, self._config.max_html_bytes)
                    )
                    inner.meta["playwright_page_init_callback"] = prepare
                    async with asyncio.timeout(seconds):
                        status = (await self._handler.download_request(inner)).status
                        if how == "screenshot" and status >= 400:
                            raise http_error(status)
                        response = await reader.read(page := inner.meta["playwright_page"], request.url)
                        if isinstance(response, RenderedResponse):
                            response.navigation = await restraints.navigation(page)
                        return response
            except Error as error:
                raise LinkError(Reason.CONNECTION, "The browser could not load the page.") from error
            finally:
                proxy.close()
                if wrapper := self._handler.context_wrappers.get(name):
                    with contextlib.suppress(Error, TimeoutError):
                        await asyncio.wait_for(wrapper.context.close(), 5)

    def _playwright_request(self, request: Request, name: str, proxy: dict[str, str], context: LinkContext) -> Request:
        options: dict[str, Any] = {
            "proxy": proxy,
            "user_agent": self._crawler.settings["USER_AGENT"],
            "ignore_https_errors": not verifies_certificates(self._crawler.settings),
            "accept_downloads": False,
            "viewport": {"width": 1440, "height": 1000},
            "service_workers": "block",
        }
        if cookies := self._cookies.for_browser():
            options["storage_state"] = {"cookies": cookies, "origins": []}
        if context.language:
            options["locale"] = context.language
        if context.login:
            username, password = context.login.credentials
            options["http_credentials"] = {"username": username, "password": password, "origin": context.login.origin}
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context": name,
            "playwright_context_kwargs": options,
            "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded"},
        }
        return Request(request.url, meta=meta)

    async def close(self) -> None:
        if self._starting:
            await self._starting
            self._refusing_proxy.close()
            with contextlib.suppress(Exception):  # a browser that has crashed cannot be closed politely
                await self._handler.close()
        if self._launcher_folder:
            self._launcher_folder.cleanup()


async def _bundled_browser() -> str:
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        return playwright.chromium.executable_path
