"""Scrapy's meta refresh, for every request but a preview's."""

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """A preview follows a refresh from its one parse of the page, where it also looks for walls."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        return response if "body_limit" in request.meta else super().process_response(request, response)

    def _engine_started(self) -> None:
        """The stock one warns if REFERER_ENABLED is off."""
        if self.crawler.settings.getbool("REFERER_ENABLED"):
            super()._engine_started()
