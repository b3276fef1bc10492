"""Pictures and pages made to order."""

import io
import math
import random

from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps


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


def wordmark(size=(1200, 200)):
    picture = Image.new("RGB", size, "white")
    draw, side = ImageDraw.Draw(picture), size[1]
    draw.ellipse((side * 0.15, side * 0.15, side * 0.85, side * 0.85), "crimson")
    draw.text((side, side / 2), "Harbour Ropes", "navy", ImageFont.load_default(side * 0.7), "lm")
    return picture


def thing(size=(800, 800), at=(0.5, 0.5), share=0.6):
    """A leather ball, lit from above, alone on white."""
    side = round(min(size) * share)
    light = Image.radial_gradient("L").resize((side * 2,) * 2).crop((side * 0.7, side * 0.8, side * 1.7, side * 1.8))
    hide = ImageChops.add(light, scene(1, light.size, grain=200).convert("L"), 1.6)
    ImageDraw.Draw(mask := Image.new("L", light.size)).ellipse((0, 0, *light.size), 255)
    picture = Image.new("RGB", size, "white")
    corner = round(size[0] * at[0] - side / 2), round(size[1] * at[1] - side / 2)
    picture.paste(ImageOps.colorize(hide, (190, 130, 90), (20, 8, 0)), corner, mask)
    return picture


def wave(size=(1400, 500)):
    picture = Image.new("RGBA", size)
    ridge = [(x, size[1] * (0.5 + 0.2 * math.sin(x / 160))) for x in range(size[0] + 1)]
    ImageDraw.Draw(picture).polygon([*ridge, size, (0, size[1])], "slateblue")
    return picture


PROSE = "<p>The harbour reopened on Monday after a winter of repairs, and the first boats were out by dawn.</p>"
STORY = """<p>Fishermen had waited since November, when a storm tore the outer wall apart and scattered granite blocks
across the channel. Divers spent weeks marking wreckage before a floating crane could lift anything.</p>
<p>The council borrowed heavily, delayed paving several streets, and asked neighbouring villages whether their slipways
might shelter smaller vessels. Most agreed, though rents climbed steeply while space remained scarce.</p>
<p>Engineers promise that the rebuilt breakwater will survive another century. Older residents, remembering similar
speeches, prefer watching gulls circle above returning trawlers, whose holds already smell of herring, diesel and salt.
Market traders expect cheaper mackerel within days; restaurants have printed fresh menus.</p>"""


def page(title="A page", body="", head="", **meta):
    """`og_image="x"` becomes <meta property="og:image" content="x">."""
    tags = "".join(f'<meta property="{name.replace("_", ":", 1)}" content="{value}">' for name, value in meta.items())
    return f"<!doctype html><html><head><title>{title}</title>{tags}{head}</head><body>{body}</body></html>"


def images(*paths):
    return "".join(f'<img src="{path}">' for path in paths)


def links(*paths):
    return "".join(f'<a href="{path}">more</a>' for path in paths)


def detailed(seed, size=(480, 320)):
    """A scene with edges all over, as a photograph has."""
    picture, rng = scene(seed, size), random.Random(f"detail {seed}")
    draw = ImageDraw.Draw(picture)
    for _ in range(60):
        x, y, radius = rng.random() * size[0], rng.random() * size[1], rng.uniform(0.01, 0.06) * size[0]
        rng.choice((draw.ellipse, draw.rectangle))(
            (x - radius, y - radius, x + radius, y + radius), tuple(rng.randbytes(3))
        )
    return picture
