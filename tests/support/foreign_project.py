"""Someone else's project, as `scrapy startproject` makes it."""

import sys

from tests.support.pictures import images, page, photo
from tests.support.runs import run

SPIDER = """
import imgspider
import scrapy

class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(self.url)

    async def parse(self, response):
        if "imgspider.Addon" in self.settings["ADDONS"]:
            yield await imgspider.preview_response(response)
        yield {"sku": 1, "url": response.url, "image_urls": response.css("img::attr(src)").getall()}
"""


def start_project(folder, settings='ADDONS = {"imgspider.Addon": 100}'):
    assert run([sys.executable, "-m", "scrapy", "startproject", "shop", folder], cwd=folder.parent).returncode == 0
    (folder / "shop" / "spiders" / "shop.py").write_text(SPIDER)
    with (folder / "shop" / "settings.py").open("a") as file:
        file.write(f"\n{settings}\nDOWNLOAD_DELAY = 0\nTELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False\n")
    return folder


def product_page(web, image_host, canary):
    """Its images are kept, a duplicate, too small, blocked, and not an address."""
    pictures = {"large": photo(1), "copy": photo(1, (320, 200)), "tiny": photo(2, (20, 20))}
    urls = [image_host.image(f"/{name}.jpg", data) for name, data in pictures.items()]
    shown = images(
        *urls, image_host.redirect("/away.jpg", canary.origin + "/a.jpg"), canary.origin + "/b.jpg", "data:,"
    )
    return web.put("/", page("Kettle", shown, og_image=urls[0]))


OUTCOMES = ["ok", "duplicate", "too_small", "blocked_address", "blocked_address", "invalid_url"]
