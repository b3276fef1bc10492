"""Answer requests from the `archive`, and write replies to the `record` folder. Both are next to the downloader."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.downloader.failures import known_failure
from imgspider.downloader.fetch import ARCHIVED, WITHHELD, Fetch, header
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.site_files.opt_outs import OptOut, objection
from imgspider.extract.sniff import Kind, sniff
from imgspider.imaging.rights import rights_in, xmp_in
from imgspider.reasons import LinkError, Reason
from imgspider.request_meta import META_PREFIX

_SENT = META_PREFIX + "sent"


class ReplayMiddleware:
    """Like Scrapy's HTTP cache, it answers before a request would wait for its host."""

    def __init__(self, crawler: Crawler) -> None:
        network = CrawlerContext.of(crawler).network
        if not network.archive:
            raise NotConfigured
        self._archive, self._transport = network.archive, network.transport

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        self._transport.check_address(request)
        return await self._archive.reply_to(request, Fetch.carried_by(request))


class RecordMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._context = context = CrawlerContext.of(crawler)
        if not context.recorder:
            raise NotConfigured
        self._recorder, self._run, self._config = context.recorder, context.run, context.config

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        """Scrapy also shows it the answers of the middlewares before it. A form's request may hold a password."""
        request.meta[_SENT] = request.method == "GET"

    async def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.pop(_SENT, False):
            with self._run.watching_storage():
                await self._record(request, response, Fetch.carried_by(request))
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        fetch, error = Fetch.carried_by(request), known_failure(exception)
        if request.meta.pop(_SENT, False) and error and error.reason is not Reason.NOT_ARCHIVED:
            with self._run.watching_storage():
                if not (fetch and fetch.render):
                    await self._recorder.add_failure(request.url, error)

    async def _record(self, request: Request, response: Response, fetch: Fetch | None) -> None:
        if ARCHIVED in response.flags and (why := header(response.headers, WITHHELD)):
            await self._recorder.add_reply(request, response, why)
        elif fetch and fetch.render:
            await self._recorder.add_rendering(request.url, fetch.render, response)
        elif not (refusal := await self._refusal(request, response, fetch)) or refusal.reason is Reason.OPTED_OUT:
            await self._recorder.add_reply(request, response, refusal.detail if refusal else None)

    async def _refusal(self, request: Request, response: Response, fetch: Fetch | None) -> LinkError | None:
        """An archive keeps what it is given, so opt-outs hold for it even where the run itself keeps no picture."""
        if sniff(response.body, header(response.headers, "Content-Type")).kind is not Kind.IMAGE:
            return None
        opt_outs, context = self._context.opt_outs, fetch.context if fetch else LinkContext(self._config.link_timeout)
        refusal = context.opted_out or opt_outs.by_headers(response.headers)
        if not refusal and rights_in(xmp_in(response.body)).forbids_mining:
            refusal = objection({OptOut.DATA_MINING}, self._config.opt_outs, "The file")
        if not (fetch and fetch.source):  # a site's own file would wait for itself
            for url in (*context.addresses[-1:], *request.meta.get("redirect_urls", ()), request.url):
                refusal = refusal or await opt_outs.by_site(url, context.renewed())
        return refusal
