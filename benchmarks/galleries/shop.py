"""A shop with variants, facets and a CDN that resizes, crops and pads."""

import re
from contextlib import contextmanager
from functools import cache
from urllib.parse import parse_qs

from PIL import Image, ImageOps

from tests.support.pictures import PROSE, encode, links, page


def shop_route(files):
    """Each two files are one product's variants."""
    products = range(len(files) // 2)

    @cache
    def resized(number, width, fit):
        with Image.open(files[number]) as picture:
            picture.draft("RGB", (width, width))
            cut = {"crop": ImageOps.fit, "pad": ImageOps.pad}.get(fit, ImageOps.contain)
            return encode(cut(picture, (width, width)), quality=80)

    def picture(number, query, zoom=""):
        address = f"/cdn/photo-{number:03}.jpg"
        return f'<img src="{address}?{query}"' + (f' {zoom}="{address}">' if zoom else ">")

    def route(request):
        path, _, query = request.path.partition("?")
        asked = {name: values[0] for name, values in parse_qs(query).items()}
        if found := re.fullmatch(r"/cdn/photo-(\d+)\.jpg", path):
            number, width = int(found[1]), int(asked.get("width", 0))
            body = resized(number, width, asked.get("fit")) if width else files[number].read_bytes()
            return request.reply(body, "image/jpeg")
        if path == "/":
            body = links(*(f"/c/{shelf}" for shelf in range(6)), "/about")
        elif found := re.fullmatch(r"/c/(\d)", path):
            body = links(*(f"{path}?sort={by}&size={size}" for by in ("price", "new") for size in "smlx"))
            fit = "pad" if int(found[1]) % 2 else "crop"
            for each in products[int(found[1]) :: 6]:
                body += f'<div><a href="/p/{each}">{picture(2 * each, f"width=300&fit={fit}")}</a></div>'
        elif found := re.fullmatch(r"/p/(\d+)", path):
            product = int(found[1])
            zoom = ("data-zoom-image", "data-old-hires", "")[product % 3]
            body = picture(2 * product + int(asked.get("variant", 0)), "width=800", zoom) + PROSE
            body += links(f"{path}?variant=0", f"{path}?variant=1", f"/reviews/{product}")
        else:
            body = PROSE
        return request.reply(page(body=f"<h1>Shop</h1>{body}"))

    return route


@contextmanager
def shop(photos, _folder):
    yield shop_route(sorted(photos.glob("*/*.jpg"))), "/"
