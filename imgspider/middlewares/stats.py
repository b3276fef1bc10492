"""Scrapy's downloader stats, without putting each message together again only to measure it."""

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import stats
from scrapy.http import Headers, Response

# What a first line has besides its address.
_FIRST_LINE_BYTES = 17


class DownloaderStats(stats.DownloaderStats):
    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        count = self.stats.inc_value
        count("downloader/request_count")
        count(f"downloader/request_method_count/{request.method}")
        count("downloader/request_bytes", len(request.url) + _size(request.headers, request.body))

    def process_response(self, request: Request, response: Response, spider: Spider | None = None) -> Response:
        count = self.stats.inc_value
        count("downloader/response_count")
        count(f"downloader/response_status_count/{response.status}")
        count("downloader/response_bytes", _size(response.headers, response.body))
        return response


def _size(headers: Headers, body: bytes) -> int:
    fields = sum(len(name) + len(value) + 4 for name, values in dict.items(headers) for value in values)
    return _FIRST_LINE_BYTES + fields + len(body)
