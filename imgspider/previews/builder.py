"""From a link's response to its preview, with whatever further requests that takes."""

from dataclasses import replace
from functools import partial

from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.arguments import Images, Order, Render
from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.browser.page_scripts import RenderedResponse
from imgspider.downloader.failures import as_link_error, http_error, too_many_redirects
from imgspider.downloader.fetch import UNCHANGED, VALIDATORS, Fetch, all_headers, final_url, header
from imgspider.downloader.network import Network
from imgspider.extract import site_rules
from imgspider.extract.fields.rating import rates_adult
from imgspider.extract.html.walls import BOT_WALL
from imgspider.extract.images.other_pictures import Drawn
from imgspider.extract.page import Page
from imgspider.extract.site_files import oembed, usage_preferences
from imgspider.extract.site_files.opt_outs import OptOut, directives, objection, reservation
from imgspider.extract.sniff import Kind, sniff
from imgspider.imaging.decode import not_an_image
from imgspider.imaging.pickers import Picker
from imgspider.items import PreviewItem
from imgspider.previews import records
from imgspider.previews.body_limits import link_body_limit
from imgspider.previews.files import FileReader
from imgspider.previews.link import Link, Preview
from imgspider.previews.oembed import OEmbedClient
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, Reading, Unread
from imgspider.previews.parser_pool import ParserPool
from imgspider.previews.rendering import Renderer
from imgspider.previews.signals import preview_built, text_read
from imgspider.previews.style_sheets import StyleSheets
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.run import Run

# A provider's endpoint is what it offers to programs, when its pages turn them away.
_TURNED_AWAY = (Reason.BOT_WALL, Reason.CONSENT_WALL, Reason.LOGIN_WALL, Reason.ROBOTS, Reason.HTTP_ERROR)
_PARSED_HEADERS = ("content-type", "content-language", "link", "refresh", "referrer-policy")


class PreviewBuilder:
    def __init__(self, crawler: Crawler) -> None:
        settings, self._signals, self._run = crawler.settings, crawler.signals, Run.of(crawler)
        self._network = network = Network.of(crawler)
        self._config = network.config
        self._refresh_seconds = settings.getbool("METAREFRESH_ENABLED") * settings.getfloat("METAREFRESH_MAXDELAY")
        self.body_limit = link_body_limit(self._config)
        self._picture_limit = link_body_limit(self._config, only_pictures=True)
        self.parsers = ParserPool.of(crawler)
        self._oembed, self._files = OEmbedClient(network), FileReader(network)
        self._renderer, self._sheets = Renderer(network, self.body_limit), StyleSheets(network)

    def body_limit_for(self, link: Link) -> BodyLimit:
        return self._picture_limit if link.must_be_a_picture else self.body_limit

    async def build(self, link: Link, outcome: Response | LinkError, *, follow_refresh: bool = True) -> Preview:
        """Every link ends here, as exactly one preview. Raises only for storage that has failed."""
        item = records.new_preview(self._run.crawl_id, link.request)
        try:
            try:
                if isinstance(outcome, LinkError):
                    raise outcome
                preview = await self._read(link, item, outcome, follow_refresh)
            except LinkError as error:
                preview = await self._ask_provider_instead(link, item, error)
        except STORAGE_ERRORS:
            raise
        except Exception as error:
            return Preview(records.mark_failed(item, as_link_error(error)))
        preview = self._with_rule(link, preview)
        records.fill_text(item, preview.page)
        self._signals.send_catch_log(preview_built, link=link, preview=preview)
        return preview

    async def _read(self, link: Link, item: PreviewItem, response: Response, follow_refresh: bool) -> Preview:
        hops = response.meta.get("redirect_times", 0) if response.request else 0
        while (page := await self._check(link, item, response, follow_refresh)) and (target := page.parsed.refresh_url):
            if (hops := hops + 1) > self._config.max_redirects:
                raise too_many_redirects(self._config.max_redirects)
            response = await self._network.fetch(target, Fetch(link.context, self.body_limit, is_page=True))
        if page:
            is_cut = CUT in response.flags or len(response.body) > self._config.max_html_bytes
            item.truncated = is_cut or page.parsed.truncated
            read = await self._read_page(link, item, response, page)
        else:
            read = await self._files.read(link, item, response)
        return self._with_headers(link, self._with_rating(read, response), response)

    def _with_rating(self, preview: Preview, response: Response) -> Preview:
        if rates_adult(all_headers(response.headers, "Rating")):
            preview.page.set_sensitive(True, "Rating header")
        return preview

    def _rule_for(self, link: Link, url: str | None) -> site_rules.SiteRule | None:
        """A rule that rewrites a link to another site still reads the page that it gets there."""
        rules = self._config.site_rules
        return rules.of(url or link.request.url) or rules.of(link.context.rewritten_from)

    def _with_rule(self, link: Link, preview: Preview) -> Preview:
        """The parts of a site rule that hold for any reply. Its selectors are the parser's."""
        if not (rule := self._rule_for(link, preview.item.final_url)):
            return preview
        preview.page.sources.setdefault(site_rules.SOURCE, rule.domain)
        if rule.sensitive is not None:
            preview.page.set_sensitive(rule.sensitive, site_rules.SOURCE)
        return replace(preview, rule=rule)

    async def _check(self, link: Link, item: PreviewItem, response: Response, follow_refresh: bool) -> Reading | None:
        """The parsed page, if it is one. Raises LinkError for a wall or an error."""
        sniffed, status, parsed = sniff(response.body, header(response.headers, "Content-Type")), response.status, None
        item.final_url, item.content_type, item.kind = final_url(response), sniffed.mime, sniffed.kind
        item.http_status = 304 if UNCHANGED in response.flags else status
        if header(response.headers, "cf-mitigated") == "challenge" or "x-amzn-waf-action" in response.headers:
            raise LinkError(Reason.BOT_WALL, BOT_WALL, status)
        if sniffed.kind is Kind.PAGE and not link.must_be_a_picture:
            parsed = await self._parse(link, response, follow_refresh)
        if not 200 <= status < 300:
            raise http_error(status)
        if link.must_be_a_picture and sniffed.kind is not Kind.IMAGE:
            raise not_an_image(response.body, f"The reply is {sniffed.mime or 'of no known type'}, which is")
        return parsed

    async def _parse(
        self, link: Link, response: Response, follow_refresh: bool, rendered: Response | None = None
    ) -> Reading:
        arguments = link.arguments
        options = ParseOptions(
            self._config.robot_name,
            all_images=arguments.images is Images.ALL,
            fallbacks=arguments.images is Images.NONE,
            harvests=link.harvests,
            classic_candidates=arguments.picker is Picker.REDDIT,
            links=link.follows_links,
            logged_in=link.is_logged_in,
            link_places=link.follows_links and arguments.order is Order.YIELD,
            refresh_seconds=self._refresh_seconds * follow_refresh,
            rule=self._rule_for(link, final_url(response)),
        )
        headers = {name: all_headers(response.headers, name) for name in _PARSED_HEADERS}
        body = rendered.body.decode() if rendered else response.body[: self._config.max_html_bytes]
        drawn = rendered.drawn if isinstance(rendered, RenderedResponse) else Drawn()
        raw = RawPage(final_url(rendered or response), link.request.url, response.status, headers, body, drawn)
        parsed = await self._parse_raw(link, raw, options)
        if parsed.wall:
            raise parsed.wall
        if parsed.referrer_policy:
            link.context.meta["referrer_policy"] = parsed.referrer_policy
        if parsed.page.has_fallbacks:
            return Reading(parsed, None)
        options = replace(options, fallbacks=True, links=False, site_wide=parsed.claims.site_wide)
        return Reading(parsed, Unread(raw, options))

    async def _parse_raw(self, link: Link, raw: RawPage, options: ParseOptions) -> ParsedPage:
        return await self.parsers.parse(raw, options)

    async def _read_page(self, link: Link, item: PreviewItem, response: Response, reading: Reading) -> Preview:
        rule = self._with_rule(link, self._with_rating(Preview(item, reading.parsed.page), response)).rule
        self._signals.send_catch_log(text_read, link=link, item=item, page=reading.parsed.page)
        mode = link.arguments.render
        if rule and rule.render is not None and mode is not Render.NEVER:
            mode = Render.ALWAYS if rule.render else Render.NEVER
        read = partial(self._parse, link, response, False)
        if rendered := await self._renderer.render(link, mode, reading.parsed, read):
            item.rendered, item.final_url, reading = True, rendered.parsed.url, rendered
        parsed, unread = reading
        page = await self._with_main_frame(link, parsed) if parsed.main_frame_url else parsed.page
        if not link.request.depth:
            endpoint = parsed.oembed_url or self._oembed.providers.endpoint_for(parsed.url)
            if endpoint and oembed.adds_something(page, endpoint):
                page = await self._oembed.completed(page, endpoint, link.context) or page
        backgrounds, has_all = await self._sheets.backgrounds(link, parsed.others) if link.harvests else ([], True)
        is_whole = has_all and parsed.others.is_whole and not item.truncated
        return Preview(item, page, parsed, unread=unread, backgrounds=tuple(backgrounds), is_whole=is_whole)

    async def _with_main_frame(self, link: Link, frameset: ParsedPage) -> Page:
        """The frame's card, with the frameset's own word wherever the frame has none."""
        assert frameset.main_frame_url
        try:
            response = await self._network.fetch(frameset.main_frame_url, Fetch(link.context, self.body_limit))
            item = records.new_preview(self._run.crawl_id, link.request)
            frame = await self._check(link, item, response, False)
        except LinkError:
            frame = None
        if not frame:
            return frameset.page
        is_opted_out = self._with_headers(link, Preview(item, parsed=frame.parsed), response).opted_out
        page = (await self.parsers.parse(*frame.unread) if frame.unread else frame.parsed).page
        page = replace(page, sources=dict(page.sources), candidates=[] if is_opted_out else page.candidates)
        page.sensitive |= frameset.page.sensitive
        for name in ("title", "description", "site_name", "language", "canonical_url"):
            page.offer(name, getattr(frameset.page, name), "frameset")
        return page

    def _with_headers(self, link: Link, preview: Preview, response: Response) -> Preview:
        in_page, in_meta = (
            (preview.parsed.robots_tags, preview.parsed.tdm_reservation) if preview.parsed else ((), None)
        )
        said = directives([*all_headers(response.headers, "X-Robots-Tag"), *in_page], self._config.robot_name)
        if not link.harvests:
            stated = ((condition, header(response.headers, name)) for name, condition in VALIDATORS.items())
            conditions = tuple((condition, value) for condition, value in stated if value)
            return replace(preview, nofollow="nofollow" in said, conditions=conditions)
        reserves = reservation(header(response.headers, "TDM-Reservation"), in_meta)
        preferences = [value for name in usage_preferences.HEADERS for value in all_headers(response.headers, name)]
        said |= {OptOut.TDM} if reserves else set()
        said |= {OptOut.TRAINING} if usage_preferences.allows_training(preferences) is False else set()
        opted_out = objection(said, self._config.opt_outs, "The page")
        return replace(preview, nofollow="nofollow" in said, opted_out=opted_out, reserves_tdm=reserves)

    async def _ask_provider_instead(self, link: Link, item: PreviewItem, error: LinkError) -> Preview:
        """Raises the error again if there is no provider to ask."""
        if error.reason not in _TURNED_AWAY or error.http_status in (304, 404, 410) or link.request.depth:
            raise error
        if link.must_be_a_picture:
            raise error
        endpoint = self._oembed.providers.endpoint_for(link.request.url.partition("#")[0])
        if not endpoint or not (page := await self._oembed.completed(Page(), endpoint, link.context)):
            raise error
        item.kind, item.final_url = Kind.PAGE, link.request.url
        item.detail = f"The page gave {error.reason}, so this preview is from its oEmbed provider."
        return Preview(item, page)
