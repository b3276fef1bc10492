"""Photographs, and above all those that look like a logo at a glance: one thing on a plain ground."""

import numpy as np
from PIL import Image, ImageChops, ImageEnhance, ImageFilter, ImageOps

from training.studio import ANY_SHAPE, SQUARE, Studio, filled, fitted, put, recoloured


def _graded(studio: Studio, picture: Image.Image) -> Image.Image:
    gamma, saturation = studio.lognormvariate(0, 0.35), studio.choice((0, 0.4, 0.8, 1, 1, 1, 1.3, 1.6))
    curve = [round(255 * (value / 255) ** gamma) for value in range(256)] * 3
    return recoloured(picture, lambda rgb: ImageEnhance.Color(rgb.point(curve)).enhance(saturation))


def scene(studio: Studio) -> Image.Image:
    picture = _graded(studio, studio.part(studio.pick("photos"), 0.35, (*ANY_SHAPE, 3.2)))
    if studio.one_in(6):  # a subject before a blurred background
        picture = picture.filter(ImageFilter.BoxBlur(studio.uniform(0, 8)))
        put(picture, _subject(studio), (studio.uniform(0, 0.4), studio.uniform(0, 0.3), studio.uniform(0.7, 1), 1))
    if studio.one_in(12):  # a publisher's mark
        put(picture, studio.lettering(studio.word().upper(), studio.colour()), (0.72, 0.82, 0.97, 0.96))
    if studio.one_in(8):
        picture = studio.part(picture, 0.9, SQUARE)
        picture.putalpha(studio.plate(picture.size, (0, 0, 0)).getchannel("A"))
        return studio.staged(picture, (0.7, 1), 0.6)
    return studio.staged(picture, (0.6, 1), 0, clear=0, white=0.7) if studio.one_in(14) else picture


def out_of_focus(studio: Studio) -> Image.Image:
    """Blurred patches of many colours. That may be a photograph, and is no evidence against an author's choice."""
    size, cells = studio.size(), studio.randint(5, 14)
    colours = studio.pick("photos").convert("RGB").resize((cells, cells)).resize(size, Image.Resampling.BICUBIC)
    lights = Image.frombytes("RGB", (cells, cells), studio.randbytes(3 * cells * cells))
    picture = Image.blend(colours, lights.resize(size, studio.choice((2, 3))), studio.random())
    return studio.grainy(picture.convert("RGBA"), studio.uniform(0, 9))


def _subject(studio: Studio) -> Image.Image:
    thing = _graded(studio, studio.pick("cut-outs"))
    if studio.one_in(3):  # goods that are black, white or of one colour
        low, high = studio.choice(
            (((0, 0, 0), studio.dark()), ((140, 140, 140), (255, 255, 255)), ((9, 9, 9), studio.vivid()))
        )
        high = tuple(max(value, 70) for value in high)
        thing = recoloured(thing, lambda rgb: ImageOps.colorize(rgb.convert("L"), low, high))
    return thing


def in_a_catalogue(studio: Studio, thing: Image.Image) -> Image.Image:
    if studio.one_in(10):
        put(thing, studio.pick("logos"), (0.35, 0.35, 0.65, 0.6))
    if studio.one_in(4):
        thing = thing.rotate(studio.uniform(-30, 30), Image.Resampling.BILINEAR, expand=True)
    if studio.one_in(8):
        pair = Image.new("RGBA", (round(thing.width * studio.uniform(1.4, 2.1)), thing.height))
        pair.alpha_composite(thing), pair.alpha_composite(thing, (pair.width - thing.width, 0))
        thing = pair
    thing = studio.with_shadow(thing) if studio.one_in(3) else thing
    return studio.staged(thing, (0.45, 1), 0.15, clear=0.3, white=0.4)


def cut_out(studio: Studio) -> Image.Image:
    thing = _subject(studio)
    if studio.one_in(5):  # head and shoulders
        thing = thing.crop((0, 0, thing.width, round(thing.height * studio.uniform(0.4, 0.7))))
        return put(studio.ground(studio.size((1, 1, 0.8)), 0.2, 0.2), thing, (0, 0.1, 1, 1.1))
    return in_a_catalogue(studio, thing)


def render(studio: Studio) -> Image.Image:
    thing = _graded(studio, studio.pick("renders"))
    return in_a_catalogue(studio, _with_texture(studio, thing, studio.uniform(0.1, 0.4)))


def _with_texture(studio: Studio, thing: Image.Image, strength: float) -> Image.Image:
    """The fine detail of some photograph."""
    grey = studio.part(studio.pick("photos"), 0.2).convert("L").resize(thing.size)
    detail = ImageChops.subtract(grey, grey.filter(ImageFilter.BoxBlur(studio.uniform(2, 14))), 1 / strength, 128)
    return recoloured(thing, lambda rgb: ImageChops.add(rgb, detail.convert("RGB"), 1, -128))


def garment(studio: Studio) -> Image.Image:
    """Clothes, shoes and bags from their 28-pixel silhouettes, with folds and a colour."""
    return in_a_catalogue(studio, lit(studio, *garment_mask(studio)))


def garment_mask(studio: Studio) -> tuple[Image.Image, Image.Image]:
    """A garment's outline, and its shading."""
    grey = ImageOps.expand(studio.pick("garments").convert("L"), 2)
    mask = grey.point(lambda value: 255 * (value > 24)).resize((352, 352), Image.Resampling.BICUBIC)
    mask = mask.filter(ImageFilter.BoxBlur(6)).point(lambda value: min(255, max(0, (value - 150) * 20)))
    return mask, ImageOps.invert(grey.resize(mask.size, Image.Resampling.BICUBIC))


def moulded(studio: Studio) -> Image.Image:
    """A smooth thing in the shape of an emoji, so that light and texture, and no outline, must tell them apart."""
    shape = fitted(studio.pick("emoji", "cut-outs"), 352, 352)
    return in_a_catalogue(studio, lit(studio, shape.getchannel("A"), shape.convert("L").filter(ImageFilter.BoxBlur(2))))


def lit(studio: Studio, mask: Image.Image, relief: Image.Image) -> Image.Image:
    folds = studio.noise((mask.width // 3 + 1, mask.height), studio.randint(5, 22)).resize(mask.size)
    bulge = mask.filter(ImageFilter.GaussianBlur(studio.uniform(6, 24)))
    height = sum(
        np.asarray(layer, np.float32) * share
        for layer, share in ((bulge, 1), (relief, 0.3), (folds, studio.uniform(0.03, 0.3)))
    )
    down, across = np.gradient(height)
    facing = np.tanh((down * studio.uniform(0.3, 1) + across * studio.uniform(-1, 1)) / 4)
    light = 0.6 + studio.uniform(0.1, 0.3) * facing + studio.uniform(0.1, 0.5) * np.asarray(relief) / 255
    colour = np.array(studio.choice((studio.dark, studio.dark, studio.vivid, studio.pastel, studio.pale))()) + 18
    gloss = studio.uniform(0, 110) * facing.clip(0) ** 4
    thing = filled(mask, (0, 0, 0))
    shaded = Image.fromarray((light[..., None] * colour + gloss[..., None]).clip(0, 255).astype(np.uint8))
    thing = _with_texture(studio, recoloured(thing, lambda _: shaded), studio.uniform(0.1, 0.6))
    return thing.crop(mask.getbbox())
