"""The `preview` spider, kept open and given one link at a time."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from imgspider.arguments import Images
from imgspider.frontier.task import Task
from imgspider.frontier.visit import Visit
from imgspider.net.errand import Errand, Login
from imgspider.spiders.preview import PreviewSpider


class LookupSpider(PreviewSpider):
    def _read_links(self) -> list[str]:
        return []

    async def start(self) -> AsyncIterator[Any]:
        self.crawler.signals.connect(self._stay_open, signals.spider_idle)
        async for nothing in super().start():
            yield nothing

    def _stay_open(self) -> None:
        raise DontCloseSpider

    def look_up(self, task: Task, login: Login | None, all_candidates: bool) -> Visit:
        arguments = replace(self.arguments, images=Images.ALL) if all_candidates else self.arguments
        visit = Visit(
            task, arguments, Errand(self._config.link_timeout, login), asyncio.get_running_loop().create_future()
        )
        self.crawler.engine.crawl(self.request_for(visit))
        return visit
