"""What the fork server imports. Nothing here may read the environment, start a thread or install the reactor."""

import gc
import importlib
import os
import sys

import PIL.Image
from scrapy.utils.misc import walk_modules_iter


class WithoutPandas:
    """DuckDB and pyarrow import pandas wherever they find it, and only the tests' readers of exports bring it here."""

    @staticmethod
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


sys.meta_path.insert(0, WithoutPandas)
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy would start threads

for package in ("commands", "downloadermiddlewares", "pipelines", "spidermiddlewares"):
    list(walk_modules_iter(f"scrapy.{package}"))
for package in "cli crawl dataset extensions extract imaging middlewares pipelines previews resolver spiders".split():
    list(walk_modules_iter(f"imgspider.{package}"))
for module in (
    "scrapy.cmdline",
    "scrapy.core.downloader.handlers.http11",
    "twisted.internet.asyncioreactor",
    "simplejpeg",
    "imgspider.service.server",
):
    importlib.import_module(module)
PIL.Image.init()
gc.freeze()

assert not {"twisted.internet.reactor", "imgspider.settings"} & set(sys.modules)
