"""End a request whose failure is known already, so that it reaches the spider as any other failure does."""

from scrapy import Request


class KnownErrorMiddleware:
    def process_request(self, request: Request) -> None:
        if error := request.meta.get("known_error"):
            raise error
