"""From a link's response to what is known about it."""

import asyncio
import contextlib

from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.arguments import Images, Render
from imgspider.config import Config
from imgspider.extract import files, oembed
from imgspider.extract.classic import classic_candidates
from imgspider.extract.document import Document
from imgspider.extract.layout import Layout
from imgspider.extract.opt_outs import OptOut, directives, objection, reservation
from imgspider.extract.page import read_page
from imgspider.extract.refresh import refresh_target
from imgspider.extract.site import language_tag
from imgspider.extract.sniff import Kind, Sniffed, sniff
from imgspider.extract.walls import BOT_WALL, find_wall, is_empty_shell
from imgspider.frontier.conditional import UNCHANGED
from imgspider.frontier.looks import Look
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import Picker
from imgspider.imaging.size import probe_size
from imgspider.items import PreviewItem
from imgspider.net.downloader import downloader_of
from imgspider.net.failures import http_error
from imgspider.net.fetch import all_headers, body_length, fetch, final_url, header
from imgspider.net.intake import CUT
from imgspider.net.redirects import too_many_redirects
from imgspider.reasons import LinkError, Reason
from imgspider.spiders.appetite import link_appetite
from imgspider.spiders.embeds import Embeds
from imgspider.spiders.following import follow_links

_ERROR_PAGE_BYTES = 512 * 1024
# A provider's endpoint is the front door that it offers to programs, when its pages turn them away.
_TURNED_AWAY = (Reason.BOT_WALL, Reason.CONSENT_WALL, Reason.LOGIN_WALL, Reason.ROBOTS, Reason.HTTP_ERROR)


class Reader:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)
        self._embeds = Embeds(crawler)
        self._drawing = asyncio.Semaphore(self._config.decode_threads)
        self.appetite = link_appetite(self._config)

    async def read(self, visit: Visit, preview: PreviewItem, response: Response) -> None:
        """Raises LinkError for a link that has no preview."""
        hops = response.meta.get("redirect_times", 0)
        while True:
            sniffed = _note_response(preview, response)
            layout = _check_response(visit, response, sniffed)
            target = layout and refresh_target(layout.document, header(response.headers, "Refresh"))
            if not target:
                break
            if (hops := hops + 1) > self._config.max_redirects:
                raise too_many_redirects(self._config.max_redirects)
            response = await fetch(self._crawler, target, visit.errand, self.appetite, visit=visit)
        preview.kind = sniffed.kind
        if layout:
            await self._read_page(visit, preview, response, layout)
        else:
            self._read_directives(visit, response, None)
            await self._read_file(visit, preview, response, sniffed)

    async def ask_provider_instead(self, visit: Visit, preview: PreviewItem, error: LinkError) -> bool:
        if error.reason not in _TURNED_AWAY or error.http_status in (404, 410) or visit.task.depth:
            return False
        endpoint = self._embeds.providers.endpoint_for(visit.task.url.partition("#")[0])
        if not endpoint or not await self._embeds.ask(visit, endpoint):
            return False
        preview.kind, preview.final_url = Kind.PAGE, visit.task.url
        preview.detail = f"The page gave {error.reason}, so this preview is from its oEmbed provider."
        return True

    async def _read_page(self, visit: Visit, preview: PreviewItem, response: Response, layout: Layout) -> None:
        preview.truncated = CUT in response.flags or layout.document.truncated
        visit.page = read_page(layout, visit.arguments.images is Images.ALL)
        if rendered := await self._render(visit, layout):
            layout, preview.rendered, preview.final_url = rendered, True, rendered.document.url
            if wall := find_wall(layout, visit.task.url, response.status):
                raise wall
            visit.page = read_page(layout, visit.arguments.images is Images.ALL)
        document, page = layout.document, visit.page
        page.offer(
            "language", language_tag(header(response.headers, "Content-Language") or ""), "Content-Language header"
        )
        if visit.arguments.picker is Picker.REDDIT:
            visit.contenders = classic_candidates(document)
        if "nofollow" not in self._read_directives(visit, response, document) and visit.arguments.depth:
            follow_links(self._crawler, visit, layout)
        if not visit.task.depth:
            endpoint = oembed.discover(document, all_headers(response.headers, "Link"))
            endpoint = endpoint or self._embeds.providers.endpoint_for(document.url)
            if endpoint and oembed.adds_something(page, endpoint):
                await self._embeds.ask(visit, endpoint)

    async def _render(self, visit: Visit, layout: Layout) -> Layout | None:
        always = visit.arguments.render is Render.ALWAYS
        if not (always or (visit.arguments.render is Render.AUTO and is_empty_shell(layout))):
            return None
        if await downloader_of(self._crawler).wire.browser.is_available():
            # A page that the browser cannot finish keeps its static preview.
            with contextlib.suppress(LinkError):
                how = "scroll" if always else "load"
                url = layout.document.url + "".join(visit.task.url.partition("#")[1:])  # an app's route may be there
                response = await fetch(self._crawler, url, visit.errand, self.appetite, render=how, dont_cache=True)
                return Layout(Document(response.body.decode(), final_url(response)))
        return None

    def _read_directives(self, visit: Visit, response: Response, document: Document | None) -> set[str]:
        robot = self._config.robot_name
        in_page = [*document.all_meta("robots"), *document.all_meta(robot)] if document else []
        said = directives([*all_headers(response.headers, "X-Robots-Tag"), *in_page], robot)
        if visit.arguments.images is Images.ALL and not visit.alone:
            in_meta = document.meta("tdm-reservation") if document else None
            visit.reserves_tdm = reservation(header(response.headers, "TDM-Reservation"), in_meta)
            reserved = {OptOut.TDM} if visit.reserves_tdm else set()
            visit.opted_out = objection(said | reserved, self._config.opt_outs, "The page")
        return said

    async def _read_file(self, visit: Visit, preview: PreviewItem, response: Response, sniffed: Sniffed) -> None:
        url, page, body = final_url(response), visit.page, response.body
        preview.file_name = files.file_name(url, header(response.headers, "Content-Disposition"))
        preview.format, preview.byte_size = sniffed.format, body_length(response)
        picture = None
        if sniffed.kind is Kind.IMAGE:
            page.candidates = [Candidate(url, Source.LINK)]
            visit.looks[url] = look = Look(
                final_url=url, http_status=response.status, content_type=sniffed.mime, byte_size=preview.byte_size
            )
            if CUT in response.flags:
                look.width, look.height = probe_size(body) or (None, None)
                look.fail(
                    LinkError(
                        Reason.TOO_LARGE, "The picture is over IMGSPIDER_MAX_IMAGE_BYTES or IMGSPIDER_MAX_PIXELS."
                    )
                )
            else:
                visit.bodies[url] = body
        elif sniffed.kind is Kind.PDF and CUT in response.flags:
            preview.truncated, preview.detail = True, "The PDF is over IMGSPIDER_MAX_PDF_BYTES, so it was not opened."
        elif sniffed.kind is Kind.PDF:
            async with self._drawing:
                picture = await asyncio.to_thread(files.describe_pdf, page, body)
            if not picture:
                preview.detail = "The PDF's first page could not be drawn: it is damaged, locked or too slow to draw."
        elif sniffed.kind in (Kind.AUDIO, Kind.VIDEO):
            picture = files.describe_media(page, body)
        if picture:
            page.candidates, visit.bodies[url] = [Candidate(url, Source.EMBEDDED)], picture
        page.offer("title", preview.file_name, "file name")
        visit.contenders = page.candidates


def _note_response(preview: PreviewItem, response: Response) -> Sniffed:
    sniffed = sniff(response.body, header(response.headers, "Content-Type"))
    preview.final_url, preview.content_type = final_url(response), sniffed.mime
    preview.http_status = 304 if UNCHANGED in response.flags else response.status
    return sniffed


def _check_response(visit: Visit, response: Response, sniffed: Sniffed) -> Layout | None:
    """The parsed page, if it is one. Raises LinkError for a wall or an error."""
    status, layout = response.status, None
    if header(response.headers, "cf-mitigated") == "challenge" or "x-amzn-waf-action" in response.headers:
        raise LinkError(Reason.BOT_WALL, BOT_WALL, status)
    if sniffed.kind is Kind.PAGE:
        body = response.body if status < 300 else response.body[:_ERROR_PAGE_BYTES]
        layout = Layout(Document(body, final_url(response), header(response.headers, "Content-Type")))
        if wall := find_wall(layout, visit.task.url, status):
            raise wall
    if not 200 <= status < 300:
        raise http_error(status)
    return layout
