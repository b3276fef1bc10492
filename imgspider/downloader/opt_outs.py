"""Whether a publisher has opted a picture out of collection."""

from scrapy.http import Headers, Response

from imgspider.downloader.fetch import all_headers, header
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.downloader.robots_files import RobotsFiles
from imgspider.downloader.site_files import SiteFiles
from imgspider.extract.site_files import usage_preferences
from imgspider.extract.site_files.opt_outs import OptOut, TdmRules, directives, objection, reservation
from imgspider.reasons import LinkError, Reason, is_temporary
from imgspider.urls.parsing import origin_of, path_of


class OptOutChecker:
    def __init__(self, network: Network, robots: RobotsFiles | None) -> None:
        self._config, self._archive = network.config, network.archive
        self._files = SiteFiles(network, "/.well-known/tdmrep.json", _read)
        self._robots = robots

    async def by_site(self, url: str, context: LinkContext, *, with_tdm: bool = True) -> LinkError | None:
        """What its robots.txt and tdmrep.json say, before any download. A site that cannot say has not said yes."""
        if not (archive := self._archive):
            return await self._by_files(url, context, with_tdm, saved=False)
        then = await self._by_files(url, context, with_tdm, saved=True)
        if not archive.fetches_missing or (then and then.reason is Reason.OPTED_OUT):
            return then
        # Today's word counts too. A saved page's site may be gone, though, and then the saved word stands.
        today = await self._by_files(url, context, with_tdm, saved=False)
        return today if today and (today.reason is Reason.OPTED_OUT or not await archive.answers(url)) else None

    async def _by_files(self, url: str, context: LinkContext, with_tdm: bool, *, saved: bool) -> LinkError | None:
        honoured, said = self._config.opt_outs, set()
        try:
            if (
                OptOut.TRAINING in honoured
                and (robots := self._obeyed(context))
                and await robots.forbid_training(url, context, saved=saved)
            ):
                said.add(OptOut.TRAINING)
            elif (
                with_tdm
                and OptOut.TDM in honoured
                and (await self._files.get(origin_of(url), context, saved=saved)).reserves(path_of(url))
            ):
                said.add(OptOut.TDM)
        except LinkError as error:
            return error
        return objection(said, honoured, "The site")

    async def check_robots(self, url: str, context: LinkContext) -> None:
        """For a picture that is used with no request. Raises LinkError."""
        if robots := self._obeyed(context):
            await robots.check(url, context)

    def _obeyed(self, context: LinkContext) -> RobotsFiles | None:
        return None if context.meta.get("dont_obey_robotstxt") else self._robots

    def by_headers(self, headers: Headers) -> LinkError | None:
        said = directives(all_headers(headers, "X-Robots-Tag"), self._config.robot_name)
        if reservation(header(headers, "TDM-Reservation")):
            said.add(OptOut.TDM)
        preferences = [value for name in usage_preferences.HEADERS for value in all_headers(headers, name)]
        if preferences and usage_preferences.allows_training(preferences) is False:
            said.add(OptOut.TRAINING)
        return objection(said, self._config.opt_outs, "The image")


def _read(response: Response | None) -> TdmRules:
    if response and is_temporary(Reason.HTTP_ERROR, response.status):
        detail = f"{response.url} answered {response.status}, so what the site reserves is not known."
        raise LinkError(Reason.HTTP_ERROR, detail, response.status)
    return TdmRules(response.body if response and response.status == 200 else b"")
