"""End a request whose failure is known already, so that it reaches the spider as any other failure does."""

from scrapy import Request

from imgspider.downloader.fetch import Fetch


class KnownErrorMiddleware:
    def process_request(self, request: Request) -> None:
        if (fetch := Fetch.carried_by(request)) and fetch.known_error:
            raise fetch.known_error
