"""End a request whose failure is known already, so that it reaches the spider as any other failure does."""

from scrapy import Request


class Foregone:
    def process_request(self, request: Request) -> None:
        if (visit := request.meta.get("visit")) and visit.foregone:
            raise visit.foregone
