"""What a user of the project might write. Tests name these in settings."""

import copy
import dataclasses
from decimal import Decimal

import scrapy
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem, IgnoreRequest

from imgspider.items import ImageItem, PreviewItem
from imgspider.record_format import record_id
from imgspider.spiders.preview import PreviewSpider


class EditingSpiderMiddleware:
    async def process_spider_output(self, response, result):
        async for output in result:
            if output.url.endswith(("/dropped", "/dropped.jpg", "/unlinked")) and (
                isinstance(output, scrapy.Request) == output.url.endswith("/unlinked")
            ):
                continue
            if isinstance(output, scrapy.Request):
                yield output.replace(url=output.url.replace("/old", "/new"), headers={"X-Mine": "yes"})
            elif output.url.endswith("/raises"):
                raise ValueError("the middleware's own fault")
            elif output.url.endswith("/as-dict"):
                yield ItemAdapter(output).asdict()
            else:
                yield copy.deepcopy(output) if isinstance(output, ImageItem) else dataclasses.replace(output)
            if isinstance(output, PreviewItem) and output.url.endswith("/adds"):
                url = response.urljoin("/added.jpg")
                yield {"note": "not a record"}
                yield ImageItem(
                    id=record_id("image", url), crawl_id="mine", url=url, page_url=response.url, source="img"
                )


class EditingPipeline:
    def process_item(self, item):
        adapter = ItemAdapter(item)
        if adapter.get("url", "").endswith("/dropped-late"):
            raise DropItem("not wanted")
        if adapter.get("url", "").endswith("/fails-late"):
            raise ValueError("the pipeline's own fault")
        adapter["mine"] = Decimal("1.50")
        return adapter.asdict() if adapter.get("type") == "image" else item


class EditingDownloaderMiddleware:
    def process_request(self, request):
        if "/refused" in request.url:
            raise IgnoreRequest("not today")
        if request.url.endswith("/swapped"):
            return scrapy.Request(request.url + "-for-this")
        if request.url.endswith("/answered"):
            return scrapy.http.HtmlResponse(request.url, body=b"<title>From the middleware</title>")
        if request.url.endswith("/broken"):
            raise ValueError("the middleware's own fault")
        return None


class Subclass(PreviewSpider):
    name = "subclass"

    async def parse(self, response):
        async for output in super().parse(response):
            if isinstance(output, PreviewItem):
                output.heading = response.css("h1::text").get()
                output["label"] = self.label
            yield output
        for path in response.css("[data-api]::attr(data-api)").getall():
            yield response.follow(path, self.parse_api, cb_kwargs={"page": response.url})
            yield response.follow(path + "?again", lambda response: {"lambda": response.json()})

    def parse_api(self, response, page):
        yield {"page": page, **response.json()}


class OwnRequests(PreviewSpider):
    name = "own_requests"
    allowed_domains = ("127.0.0.1",)

    async def start(self):
        yield scrapy.Request(self.origin + "/low", priority=-1)
        yield scrapy.Request(self.origin + "/cookie", cookies={"session": "abc"})
        yield scrapy.Request(self.origin + "/busy", meta={"dont_retry": True})
        yield scrapy.Request(self.origin + "/moved", meta={"dont_redirect": True})
        yield scrapy.Request(self.origin + "/away")
        yield scrapy.Request(self.origin + "/forbidden", meta={"dont_obey_robotstxt": True})
        yield scrapy.Request(self.origin + "/slow", meta={"download_timeout": 0.2})
        yield scrapy.Request(self.origin + "/high", priority=5)


class NoAddon:
    def update_settings(self, settings):
        pass


class FailsAfterThePreview:
    async def process_spider_output(self, response, result):
        async for output in result:
            yield output
            raise ValueError("the middleware's own fault")


class DatabaseDown:
    def process_item(self, item):
        raise OSError("the database is down")


class AwkwardFields:
    def process_item(self, item):
        return ItemAdapter(item).asdict() | {"long": 2**70, "selector": scrapy.Selector(text="<p>Boats")}


class CommonKeys(PreviewSpider):
    name = "common_keys"

    async def start(self):
        yield scrapy.Request(self.origin + "/" + "x" * 10, self.parse_own, meta={"link": "row", "home": "here"})
        yield {"type": "image", "id": "77", "url": self.origin + "/stock", "status": "in stock"}

    def parse_own(self, response):
        yield {"kept": [response.meta["link"], response.meta["home"]]}


class OwnMeta(PreviewSpider):
    """Its keys are words that a preview's own bookkeeping might well have used."""

    name = "own_meta"
    WORDS = "render fetch link body_limit crawl_delay found_by image_batch is_page known_error open_page seed_host"

    async def start(self):
        yield scrapy.Request(self.origin, meta=dict.fromkeys(self.WORDS.split(), True))

    async def parse(self, response):
        async for output in super().parse(response):
            output["kept"] = all(response.meta[word] is True for word in self.WORDS.split())
            yield output
