"""From a link's response to its preview, with whatever further requests that takes."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from scrapy.http import Response

from imgspider.config.arguments import Images, Order, Render, Screenshot
from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.browser.page_scripts import RenderedResponse
from imgspider.downloader.failures import as_link_error, http_error, too_many_redirects
from imgspider.downloader.fetch import (
    UNCHANGED,
    VALIDATORS,
    Fetch,
    all_headers,
    fetched_at,
    final_url,
    header,
    is_a_challenge,
    refuse_if_withheld,
)
from imgspider.downloader.network import Network
from imgspider.extract.fields.embeds import start_asked_by
from imgspider.extract.fields.rating import rates_adult
from imgspider.extract.html.challenges import bot_wall
from imgspider.extract.html.notices import no_content
from imgspider.extract.page import Page
from imgspider.extract.site_files import usage_preferences
from imgspider.extract.site_files.opt_outs import OptOut, directives, objection, reservation
from imgspider.extract.site_rules.rule import SOURCE, SiteRule
from imgspider.extract.sniff import Kind, sniff
from imgspider.imaging.candidates import FRAME, Clue
from imgspider.imaging.decode import not_an_image
from imgspider.imaging.pickers import Picker
from imgspider.items import PreviewItem
from imgspider.previews import records
from imgspider.previews.body_limits import link_body_limit
from imgspider.previews.files import FileReader
from imgspider.previews.iiif import IiifClient
from imgspider.previews.link import Link, Preview
from imgspider.previews.oembed import OEmbedClient, ProviderAnswer
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, Reading
from imgspider.previews.parser_pool import ParserPool
from imgspider.previews.signals import preview_built, text_read
from imgspider.previews.style_sheets import StyleSheets
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.run import Run

# A provider's endpoint is what it offers to programs, when its pages turn them away.
_TURNED_AWAY = (Reason.BOT_WALL, Reason.CONSENT_WALL, Reason.LOGIN_WALL, Reason.ROBOTS, Reason.HTTP_ERROR)
_PARSED_HEADERS = ("content-type", "content-language", "link", "refresh", "referrer-policy")

_FURNITURE = FRAME - {Clue.SITE_WIDE}  # which is not known of a site's first pages

Renderer = Callable[[], Awaitable[Reading | None]]


class PreviewBuilder:
    def __init__(self, network: Network, parsers: ParserPool, run: Run) -> None:
        settings, self._signals = network.crawler.settings, network.crawler.signals
        self._network, self._config, self.parsers, self._run = network, network.config, parsers, run
        self._refresh_seconds = settings.getbool("METAREFRESH_ENABLED") * settings.getfloat("METAREFRESH_MAXDELAY")
        self.body_limit = link_body_limit(self._config)
        self._image_limit = link_body_limit(self._config, only_images=True)
        self._oembed, self._sheets, self._iiif = OEmbedClient(network), StyleSheets(network), IiifClient(network)
        self._files = FileReader(network, self._iiif)

    def body_limit_for(self, link: Link) -> BodyLimit:
        return self._image_limit if link.must_be_an_image else self.body_limit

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
        self._start_player(link, preview.page)
        records.fill_text(item, preview.page)
        self._signals.send_catch_log(preview_built, link=link, preview=preview)
        return preview

    async def _read(self, link: Link, item: PreviewItem, response: Response, follow_refresh: bool) -> Preview:
        hops = response.meta.get("redirect_times", 0) if response.request else 0
        while True:
            if not (page := await self._check(link, item, response, follow_refresh)):
                read: Preview | str = await self._files.read(link, item, response)
            else:
                is_cut = CUT in response.flags or len(response.body) > self._config.max_html_bytes
                item.truncated = is_cut or page.parsed.truncated
                read = page.parsed.refresh_url or await self._read_page(link, item, response, page)
            if isinstance(read, Preview):
                return self._with_headers(link, self._with_rating(read, response), response)
            if (hops := hops + 1) > self._config.max_redirects:
                raise too_many_redirects(self._config.max_redirects)
            item.truncated = False
            response = await self._network.fetch(read, Fetch(link.context, self.body_limit, is_page=True))

    def _start_player(self, link: Link, page: Page) -> None:
        if page.embed and page.embed.is_video:
            way = (link.request.url, *link.context.addresses)
            if seconds := next(filter(None, map(start_asked_by, way)), None):
                rule = self._config.site_rules.of(page.embed.url)
                page.embed = page.embed.starting_at(seconds, rule.player_start if rule else None)

    def _with_rating(self, preview: Preview, response: Response) -> Preview:
        if rates_adult(all_headers(response.headers, "Rating")):
            preview.page.set_sensitive(True, "Rating header")
        return preview

    def _rule_for(self, link: Link, url: str | None) -> SiteRule | None:
        """A rule that rewrites a link to another site still reads the page that it gets there."""
        rules = self._config.site_rules
        return rules.of(url or link.request.url) or rules.of(link.context.rewritten_from)

    def _with_rule(self, link: Link, preview: Preview) -> Preview:
        """The parts of a site rule that hold for any reply. Its selectors are the parser's."""
        if not (rule := self._rule_for(link, preview.item.final_url)):
            return preview
        preview.page.sources.setdefault(SOURCE, rule.domain)
        if rule.sensitive is not None:
            preview.page.set_sensitive(rule.sensitive, SOURCE)
        return replace(preview, rule=rule)

    async def _check(self, link: Link, item: PreviewItem, response: Response, follow_refresh: bool) -> Reading | None:
        """The parsed page, if it is one. Raises LinkError for a wall or an error."""
        sniffed, status, parsed = sniff(response.body, header(response.headers, "Content-Type")), response.status, None
        item.final_url, item.content_type, item.kind = final_url(response), sniffed.mime, sniffed.kind
        item.http_status = 304 if UNCHANGED in response.flags else status
        item.fetched_at = fetched_at(response) or item.fetched_at
        refuse_if_withheld(response)
        if is_a_challenge(response):
            raise bot_wall(status)
        if sniffed.kind is Kind.PAGE and not link.must_be_an_image:
            parsed = await self._parse(link, response, follow_refresh)
        if not 200 <= status < 300:
            raise http_error(status)
        if link.must_be_an_image and sniffed.kind is not Kind.IMAGE:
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
            document=link.harvests and arguments.documents,
            classic_candidates=arguments.picker is Picker.REDDIT,
            links=link.follows_links,
            logged_in=link.is_logged_in,
            link_places=link.follows_links and arguments.order is Order.YIELD,
            refresh_seconds=self._refresh_seconds * follow_refresh,
            rule=self._rule_for(link, final_url(response)),
        )
        headers = {name: all_headers(response.headers, name) for name in _PARSED_HEADERS}
        body = rendered.body.decode() if rendered else response.body[: self._config.max_html_bytes]
        raw = RawPage(final_url(rendered or response), link.request.url, response.status, headers, body)
        if isinstance(rendered, RenderedResponse):
            raw = replace(raw, drawn=rendered.drawn, navigation=rendered.navigation)
        parsed = await self._parse_raw(link, raw, options)
        if parsed.wall:
            raise parsed.wall
        if parsed.referrer_policy:
            link.context.meta["referrer_policy"] = parsed.referrer_policy
        if parsed.page.has_fallbacks:
            return Reading(parsed, None)
        return Reading(parsed, partial(self._parse_raw, link, raw, replace(options, fallbacks=True, links=False)))

    async def _parse_raw(self, link: Link, raw: RawPage, options: ParseOptions) -> ParsedPage:
        return await self.parsers.parse(raw, options)

    async def _read_page(self, link: Link, item: PreviewItem, response: Response, reading: Reading) -> Preview | str:
        """Or the address that its script forwards to."""
        rule = self._with_rule(link, self._with_rating(Preview(item, reading.parsed.page), response)).rule
        self._signals.send_catch_log(text_read, link=link, item=item, page=reading.parsed.page)
        mode = link.arguments.render
        if rule and rule.render is not None and mode is not Render.NEVER:
            mode = Render.ALWAYS if rule.render else Render.NEVER
        answer: ProviderAnswer | None = None
        if mode is Render.AUTO and reading.parsed.is_empty_shell and not link.harvests:
            answer = await self._oembed.ask(link, reading.parsed.page, reading.parsed.url, reading.parsed.oembed_url)
            if answer.is_unknown or answer.completing(Page()).has_own_words:
                mode = Render.NEVER
        render = partial(self._render, link, item, response, reading.parsed)
        if mode is Render.ALWAYS or (mode is Render.AUTO and reading.parsed.is_empty_shell):
            rendered = await render()
        else:
            rendered = await self._render_on_trial(link, reading.parsed, render) if mode is Render.AUTO else None
        if rendered:
            item.rendered, item.final_url, reading = True, rendered.parsed.url, rendered
        parsed, unread = reading
        if parsed.refresh_url:
            return parsed.refresh_url
        page = await self._with_main_frame(link, parsed) if parsed.main_frame_url else parsed.page
        if not answer or (rendered and parsed.oembed_url and not answer.reply):
            answer = await self._oembed.ask(link, page, parsed.url, parsed.oembed_url)
        page = answer.completing(page)
        backgrounds, has_all = await self._sheets.backgrounds(link, parsed.others) if link.harvests else ([], True)
        has_originals = True
        if link.harvests:
            page, parsed, has_originals = await self._iiif.completing(link, page, parsed)
        # Even of a page that says nothing, a crawl wants the links, a harvest the pictures and a screenshot the looks.
        is_of_use = link.follows_links or link.arguments.screenshot is Screenshot.FALLBACK
        is_of_use |= bool(backgrounds or parsed.others.listed or (link.arguments.furniture and page.candidates))
        if not _has_content(page, rule) and (parsed.notice or answer.is_unknown or not is_of_use):
            raise _emptiness(parsed, answer, item)
        gaps = {
            "markup": item.truncated or not has_originals,
            "rendering": item.retryable or not parsed.others.is_whole,
            "style_sheet": not has_all,
        }
        missed = frozenset(name for name, is_missed in gaps.items() if is_missed)
        return Preview(item, page, parsed, unread=unread, backgrounds=tuple(backgrounds), missed=missed)

    async def _render_on_trial(self, link: Link, static: ParsedPage, render: Renderer) -> Reading | None:
        """Only a harvest renders a page that has content of its own."""
        return None

    async def _render(self, link: Link, item: PreviewItem, response: Response, static: ParsedPage) -> Reading | None:
        """None where the page stays as it was served."""
        scrolls = link.arguments.render is Render.ALWAYS or link.harvests
        fetch = Fetch(link.context, self.body_limit, render="scroll" if scrolls else "load", served=response)
        if not await self._network.can_render(url := link.with_its_fragment(static.url), str(fetch.render)):
            return None
        try:
            drawn = await self._network.fetch(url, fetch, dont_cache=True)
        except LinkError as error:
            if error.retryable:
                is_slow = error.reason is Reason.TIMEOUT
                self._note_failed_rendering(item, "See IMGSPIDER_RENDER_TIMEOUT." if is_slow else error.detail)
            return None
        if isinstance(drawn, RenderedResponse) and drawn.has_failed:
            self._note_failed_rendering(item, "One of its scripts, or their data, did not come in time.")
        return await self._parse(link, response, False, drawn)

    def _note_failed_rendering(self, item: PreviewItem, why: str) -> None:
        item.retryable, item.detail = True, f"The browser could not finish the page, so parts may be missing. {why}"
        self._network.crawler.stats.inc_value("imgspider/renderings_failed")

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
        page = (await frame.unread() if frame.unread else frame.parsed).page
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
        stated = ((condition, header(response.headers, name)) for name, condition in VALIDATORS.items())
        conditions = () if link.harvests else tuple((condition, value) for condition, value in stated if value)
        preview = replace(preview, nofollow="nofollow" in said, conditions=conditions)
        if not (link.harvests or link.arguments.record):
            return preview
        reserves = reservation(header(response.headers, "TDM-Reservation"), in_meta)
        preferences = [value for name in usage_preferences.HEADERS for value in all_headers(response.headers, name)]
        said |= {OptOut.TDM} if reserves else set()
        said |= {OptOut.TRAINING} if usage_preferences.allows_training(preferences) is False else set()
        opted_out = objection(said, self._config.opt_outs, "The page")
        if not link.harvests:
            link.context.opted_out = link.context.opted_out or opted_out
            return preview
        return replace(preview, opted_out=opted_out, reserves_tdm=reserves)

    async def _ask_provider_instead(self, link: Link, item: PreviewItem, error: LinkError) -> Preview:
        """Raises the error again if there is no provider to ask."""
        if error.reason not in _TURNED_AWAY or error.http_status in (304, 404, 410):
            raise error
        answer = await self._oembed.ask(link, Page())
        if not _has_content(page := answer.completing(Page()), None):
            raise LinkError(error.reason, error.detail, error.http_status, error.retryable or answer.retryable)
        item.kind, item.final_url = Kind.PAGE, answer.about
        item.detail = f"The page gave {error.reason}, so this preview is from its oEmbed provider."
        return Preview(item, page)


def _has_content(page: Page, rule: SiteRule | None) -> bool:
    if page.has_own_words or page.embed:
        return True
    # A page that has only its site's slogans has only its site's picture.
    return not (rule and rule.ignore) and any(each.clues.isdisjoint(_FURNITURE) for each in page.candidates)


def _emptiness(parsed: ParsedPage, answer: ProviderAnswer, item: PreviewItem) -> LinkError:
    if answer.is_unknown:
        return LinkError(Reason.NO_CONTENT, "The page is empty, and its oEmbed provider knows of no such page.")
    error = parsed.notice or no_content()
    detail = f"{error.detail} {item.detail}" if item.detail else error.detail
    return LinkError(error.reason, detail, retryable=error.retryable or answer.retryable or item.retryable)
