"""Logos, icons and decorations."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from training.studio import ANY_SHAPE, LONG_SIDE, WHITE, Colour, Studio, filled, fitted, put, recoloured

_SQUARE = (LONG_SIDE, LONG_SIDE)
_BANDS = (*ANY_SHAPE, 3, 4, 6)


def _tinted(studio: Studio, pool: str, colour: Colour) -> Image.Image:
    mask = studio.pick(pool).getchannel("A")
    tinted = studio.gradient(mask.size, colour, studio.vivid()) if studio.one_in(7) else filled(mask, colour)
    tinted.putalpha(mask)
    return tinted


def _on_plate(studio: Studio, pool: str) -> Image.Image:
    plate, margin = studio.plate(_SQUARE, studio.colour()), studio.uniform(0.15, 0.28)
    mark = studio.pick(pool) if pool == "logos" else _tinted(studio, pool, studio.ink_on(plate))
    return put(plate, mark, (margin, margin, 1 - margin, 1 - margin))


def lockup(studio: Studio, ink: Colour) -> Image.Image:
    """A name, usually with a mark beside or above it, and now and then a line below."""
    name = studio.choice((str.upper, str.lower, str.title, str.title))(studio.phrase(1, studio.choice((1, 1, 2))))
    name = name if len(name) > 3 else name + studio.word()
    words = studio.lettering(name.replace(" ", "\n") if studio.one_in(2) else name, ink)
    if studio.one_in(4):
        both = put(Image.new("RGBA", (words.width, round(words.height * 1.5))), words, (0, 0, 1, 0.67))
        words = put(both, studio.lettering(studio.phrase(2, 4), ink, 24), (0, 0.76, 1, 1))
    if studio.one_in(4):
        return words
    mark = studio.choice(
        (
            lambda: studio.pick("logos", "logos", "logos", "emoji", "app icons", "clip art"),
            lambda: _tinted(studio, studio.choice(("marks", "marks", "glyphs")), studio.choice((ink, studio.vivid()))),
        )
    )()
    if studio.one_in(3):
        side = round(words.width * studio.uniform(0.35, 0.9))
        whole = Image.new("RGBA", (words.width, side + round(words.height * 1.3)))
        whole.alpha_composite(words, (0, whole.height - words.height))
        return put(whole, mark, (0, 0, 1, side / whole.height))
    side = round(words.height * studio.uniform(1, 2.4))
    whole = Image.new("RGBA", (round(side * 1.2) + words.width, side))
    whole.alpha_composite(words, (whole.width - words.width, (side - words.height) // 2))
    return put(whole, mark, (0, 0, side / whole.width, 1))


def wordmark(studio: Studio) -> Image.Image:
    if studio.one_in(2.2):
        ink = WHITE if studio.one_in(10) else studio.choice((studio.dark, studio.vivid))()
        return studio.staged(lockup(studio, ink), (0.8, 1), 1, clear=1 if ink == WHITE else 0.7, white=0.3)
    picture = studio.ground(studio.size((1, 1, 1, 1.33, 1.5, 1.91, 1.91, 2)), 0.2, 0.35)
    margin = studio.uniform(0.03, 0.3)
    return put(picture, lockup(studio, studio.ink_on(picture)), (margin, margin, 1 - margin, 1 - margin))


def brand(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("logos"), (0.3, 1), 0.4, clear=0.5, white=0.28)


def mark(studio: Studio) -> Image.Image:
    if studio.one_in(2):
        return studio.staged(_on_plate(studio, studio.choice(("marks", "logos"))), (0.5, 1), 0.8, clear=0.7, white=0.2)
    picture, margin = studio.ground(studio.size((1, 1, 1, 1, 1.91, 1.5)), 0.25, 0.15), studio.uniform(0.02, 0.33)
    return put(picture, _tinted(studio, "marks", studio.ink_on(picture)), (margin, margin, 1 - margin, 1 - margin))


def seal(studio: Studio) -> Image.Image:
    """A name on a plate, within a ring."""
    plate = studio.plate(_SQUARE, studio.colour())
    ink = studio.ink_on(plate)
    if studio.one_in(2):
        ImageDraw.Draw(plate).circle((200, 200), studio.uniform(160, 190), None, ink, studio.randint(3, 14))
    return studio.staged(put(plate, lockup(studio, ink), (0.17, 0.2, 0.83, 0.8)), (0.6, 1), 0.7, clear=0.6)


def app_icon(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("app icons"), (0.5, 1), 0.8, clear=0.8, white=0.1)


def glyph(studio: Studio) -> Image.Image:
    if studio.one_in(5):
        return _on_plate(studio, "glyphs")
    thing = _tinted(studio, "glyphs", studio.choice(((0, 0, 0), (0, 0, 0), studio.vivid(), studio.colour())))
    return put(studio.ground(_SQUARE, 0.85, 0.1), thing, studio.choice(((0, 0, 1, 1), (0.1, 0.1, 0.9, 0.9))))


def theme_icon(studio: Studio) -> Image.Image:
    margin = studio.uniform(0, 0.12)
    return put(studio.ground(_SQUARE, 0.9, 0.05), studio.pick("icons"), (margin, margin, 1 - margin, 1 - margin))


def emoji(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("emoji"), (0.7, 1), 0.5, clear=0.8, white=0.1)


def button(studio: Studio) -> Image.Image:
    plate = studio.plate((LONG_SIDE, studio.randint(80, 160)), studio.choice((studio.vivid, studio.dark))())
    left = studio.choice((0.1, 0.3))
    if left > 0.1:
        put(plate, _tinted(studio, studio.choice(("glyphs", "marks")), WHITE), (0.06, 0.2, 0.25, 0.8))
    return put(plate, studio.lettering(studio.phrase(1, 2), studio.ink_on(plate)), (left, 0.3, 0.9, 0.7))


def gradient(studio: Studio) -> Image.Image:
    size = studio.size(_BANDS)
    picture = studio.gradient(size)
    for _ in range(studio.choice((0, 0, 1, 3, 8))):
        side, left, top = studio.uniform(0.1, 0.9), studio.random(), studio.random()
        shape = studio.choice((studio.blob, studio.plate))((150, 150), studio.colour())
        shape.putalpha(ImageEnhance.Brightness(shape.getchannel("A")).enhance(studio.uniform(0.08, 0.5)))
        put(picture, shape, (left - side, top - side, left + side, top + side))
    return picture


def waves(studio: Studio) -> Image.Image:
    width, height = size = studio.size(_BANDS)
    draw = ImageDraw.Draw(picture := studio.ground((2 * width, 2 * height), 0.5, 0.1))
    first, last, count = studio.colour(), studio.vivid(), studio.choice((1, 1, 2, 3, 5, 20))
    turns, swing, phase, as_lines = (
        studio.uniform(2, 16),
        studio.uniform(0.1, 0.6),
        studio.uniform(0, 7),
        studio.one_in(3),
    )
    for at in range(count):
        colour = tuple(round(one + (other - one) * (at + 1) / count) for one, other in zip(first, last, strict=True))
        level, shift = 0.7 + at / count, phase + at * (0.2 if count > 5 else 1.3)
        ridge = [
            (x, height * (level + swing * math.sin(x / width / 2 * turns + shift))) for x in range(0, 2 * width + 8, 8)
        ]
        if as_lines:
            draw.line(ridge, colour, 3)
        else:
            draw.polygon([*ridge, (2 * width, 2 * height), (0, 2 * height)], colour)
    return picture.resize(size, Image.Resampling.BOX).rotate(studio.choice((0, 0, 180)))


def swirls(studio: Studio) -> Image.Image:
    size = studio.size()
    field = np.asarray(studio.noise((5, 5), studio.randint(2, 4)).convert("F").resize(size, Image.Resampling.BICUBIC))
    stripes = Image.fromarray((field * studio.uniform(1, 6) % 256).astype(np.uint8))
    stops = [value for _ in range(studio.randint(3, 9)) for value in studio.choice((studio.vivid, studio.colour))()]
    stripes.putpalette(Image.frombytes("RGB", (len(stops) // 3, 1), bytes(stops)).resize((256, 1)).tobytes())
    return stripes.convert("RGBA")


def pattern(studio: Studio) -> Image.Image:
    size, step = studio.size((1, 1, 1, *ANY_SHAPE)), studio.randint(6, 70)
    picture = studio.ground(size, 0.2, 0.05)
    tile = fitted(_tinted(studio, "glyphs", studio.ink_on(picture)), step * studio.uniform(0.3, 1), step)
    if studio.one_in(2):
        tile = Image.new("RGBA", (step, step))
        for _ in range(studio.randint(1, 3)):
            ends = [studio.choice((0, step // 2, step)) for _ in range(4)]
            ImageDraw.Draw(tile).line(ends, studio.ink_on(picture), studio.randint(1, step // 3))
    tile.putalpha(ImageEnhance.Brightness(tile.getchannel("A")).enhance(studio.choice((0.08, 0.15, 0.3, 1))))
    for top in range(0, size[1], step):
        for left in range(step // 2 * (top // step % 2), size[0], step):
            picture.alpha_composite(tile, (left, top))
    return studio.grainy(picture, studio.uniform(0, 6)) if studio.one_in(3) else picture


def texture(studio: Studio) -> Image.Image:
    """Paper, cloth or stone, too faint to be a photograph of it."""
    picture = studio.part(studio.pick("textures"), 0.3, (1, 1, 1, 1.5)).convert("L")
    if studio.one_in(3):
        picture = studio.noise(picture.size, studio.randint(60, 400))
    base, contrast = studio.choice((studio.pale, studio.pale, studio.dark, studio.pastel))(), studio.randint(6, 45)
    low, high = ([min(255, max(0, value + sign * contrast)) for value in base] for sign in (-1, 1))
    return ImageOps.colorize(picture, low, high).convert("RGBA")


def abstract(studio: Studio) -> Image.Image:
    picture = studio.part(studio.pick("abstracts"), 0.4, _BANDS)
    return recoloured(picture, lambda rgb: Image.merge("RGB", studio.sample(rgb.split(), 3)))


def placeholder(studio: Studio) -> Image.Image:
    shade = studio.randint(170, 245)
    picture, ink = Image.new("RGBA", studio.size(), (shade,) * 3), (shade - studio.randint(25, 90),) * 3
    sign = studio.choice((f"{studio.randint(2, 19)}00 × {studio.randint(2, 9)}00", "No image", "Image not available"))
    thing = studio.lettering(sign, ink) if studio.one_in(2) else filled(studio.pick("glyphs").getchannel("A"), ink)
    return put(picture, thing, (0.3, 0.35, 0.7, 0.65))
