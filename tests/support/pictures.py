"""Pictures and pages made to order."""

import io
import random

from PIL import Image, ImageChops, ImageDraw, ImageFont


def encode(picture, format="JPEG", **options):
    picture.save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def scene(seed, size=(640, 400), grain=0):
    """Different for each seed, and the same picture at any size."""
    rng = random.Random(str(seed))
    picture = Image.frombytes("RGB", (9, 6), rng.randbytes(162)).resize(size, Image.Resampling.BILINEAR)
    if grain:
        noise = Image.frombytes("L", size, rng.randbytes(size[0] * size[1])).point(lambda value: value * grain // 255)
        picture = ImageChops.add(picture, noise.convert("RGB"), 1, -grain // 2)
    return picture


def photo(seed, size=(640, 400), format="JPEG", grain=0, **options):
    return encode(scene(seed, size, grain), format, **options)


def emblem(size=(1200, 630)):
    picture = Image.new("RGB", size, "navy")
    x, y = size[0] // 2, size[1] // 2
    ImageDraw.Draw(picture).ellipse((x - 120, y - 120, x + 120, y + 120), "white")
    return encode(picture, "PNG")


def lettering(*lines, size=(1200, 630), background="navy", format="PNG"):
    picture = Image.new("RGB", size, background)
    font = ImageFont.load_default(size[1] // 10)
    for number, line in enumerate(lines):
        ImageDraw.Draw(picture).text((size[0] // 15, size[1] // 7 * (1 + number)), line, "white", font)
    return encode(picture, format)


def chart(values, title="Sales"):
    picture = Image.new("RGB", (640, 480), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((60, 50, 600, 430), outline="black", width=2)
    draw.text((280, 15), title, "black", ImageFont.load_default(20))
    draw.line([(60 + 540 * at / (len(values) - 1), 430 - 3.8 * value) for at, value in enumerate(values)], "blue", 2)
    return picture


PROSE = "<p>The harbour reopened on Monday after a winter of repairs, and the first boats were out by dawn.</p>"


def page(title="A page", body="", head="", **meta):
    """`og_image="x"` becomes <meta property="og:image" content="x">."""
    tags = "".join(f'<meta property="{name.replace("_", ":", 1)}" content="{value}">' for name, value in meta.items())
    return f"<!doctype html><html><head><title>{title}</title>{tags}{head}</head><body>{body}</body></html>"


def images(*paths):
    return "".join(f'<img src="{path}">' for path in paths)


def links(*paths):
    return "".join(f'<a href="{path}">more</a>' for path in paths)
