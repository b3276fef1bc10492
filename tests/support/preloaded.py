"""What the fork server imports. Nothing here may read the environment, start a thread or install the reactor."""

import importlib
import sys

from scrapy.utils.misc import walk_modules_iter

for package in ("commands", "downloadermiddlewares", "pipelines", "spidermiddlewares"):
    list(walk_modules_iter(f"scrapy.{package}"))
for package in ("extract", "middlewares", "pipelines", "previews", "spiders"):
    list(walk_modules_iter(f"imgspider.{package}"))
for module in (
    "scrapy.cmdline",
    "scrapy.core.downloader.handlers.http11",
    "twisted.internet.asyncioreactor",
    "imgspider.scheduling.scheduler",
    "imgspider.service.server",
):
    importlib.import_module(module)

assert not {"twisted.internet.reactor", "imgspider.settings"} & set(sys.modules)
