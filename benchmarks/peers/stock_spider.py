"""Plain Scrapy: fetch a page and, with IMAGES_STORE set, put its images through the stock ImagesPipeline."""

from typing import ClassVar

import scrapy


class Stock(scrapy.Spider):
    name = "stock"
    custom_settings: ClassVar = {
        "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
        "IMAGES_THUMBS": {"small": (256, 256)},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        for url in self.urls.split():
            yield scrapy.Request(url)

    def parse(self, response):
        yield {"image_urls": [response.urljoin(src) for src in response.css("img::attr(src)").getall()]}
