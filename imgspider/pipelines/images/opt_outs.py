"""Whether a publisher has opted a picture out of collection."""

from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from imgspider.config import Config
from imgspider.downloader.fetch import all_headers, header
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.site_files import SiteFiles
from imgspider.extract.opt_outs import OptOut, TdmRules, directives, objection, reservation
from imgspider.reasons import LinkError, Reason, is_temporary
from imgspider.urls import origin_of, path_of


class OptOutChecker:
    def __init__(self, crawler: Crawler) -> None:
        self._config = Config.of(crawler)
        self._files = SiteFiles(crawler, "/.well-known/tdmrep.json", _read)

    async def by_site(self, url: str, context: LinkContext) -> LinkError | None:
        """What the site's tdmrep.json says, which is known before any download."""
        if OptOut.TDM not in self._config.opt_outs:
            return None
        rules = await self._files.get(origin_of(url), context)
        return objection({OptOut.TDM}, self._config.opt_outs, "The site") if rules.reserves(path_of(url)) else None

    def by_headers(self, headers: Headers) -> LinkError | None:
        said = directives(all_headers(headers, "X-Robots-Tag"), self._config.robot_name)
        if reservation(header(headers, "TDM-Reservation")):
            said.add(OptOut.TDM)
        return objection(said, self._config.opt_outs, "The image")


def _read(response: Response | None) -> TdmRules:
    if response and is_temporary(Reason.HTTP_ERROR, response.status):
        detail = f"{response.url} answered {response.status}, so what the site reserves is not known."
        raise LinkError(Reason.HTTP_ERROR, detail, response.status)
    return TdmRules(response.body if response and response.status == 200 else b"")
