"""Goods with little to show that they were photographed: flat, of one colour, or of a simple shape."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from training.photos import garment_mask, in_a_catalogue, lit
from training.studio import Studio, filled, fitted, put, recoloured

_SIDE = 352


def plain(studio: Studio) -> Image.Image:
    """A real thing, dyed in one colour, with a fraction of its contrast left."""
    thing = fitted(studio.pick("cut-outs", "cut-outs", "renders"), _SIDE, _SIDE)
    return in_a_catalogue(studio, _dyed(studio, thing.getchannel("A"), thing.convert("L")))


def laid_flat(studio: Studio) -> Image.Image:
    """A shirt or a bag from above, with a few creases and at times a print."""
    mask, shading = garment_mask(studio)
    creases = studio.noise((mask.width // 4, mask.height), studio.randint(8, 30)).resize(mask.size)
    thing = _dyed(studio, mask, Image.blend(shading, creases, studio.uniform(0.2, 0.7)))
    if studio.one_in(3):
        motif = studio.pick("logos", "emoji") if studio.one_in(2) else studio.lettering(studio.word(), studio.colour())
        thing = _printed(thing, motif, (0.38, 0.25, 0.62, 0.5))
    return in_a_catalogue(studio, thing.crop(mask.getbbox()))


def vessel(studio: Studio) -> Image.Image:
    """A bottle, a jar, a tube or a cup: an outline that is turned about its axis, and lit from one side."""
    width, parts = studio.randint(90, 300), studio.randint(2, 5)
    edges = sorted(studio.uniform(0.03, 0.6) for _ in range(parts - 1))
    radii = np.array([*(studio.uniform(0.3, 1) for _ in edges), 1])[np.searchsorted(edges, np.linspace(0, 1, _SIDE))]
    reach = studio.choice((3, 9, 31))
    radii = np.convolve(np.pad(radii, reach // 2, "edge"), np.ones(reach) / reach, "valid")
    across = np.linspace(-1.02, 1.02, width) / (radii * np.linspace(1, studio.uniform(0.7, 1), _SIDE))[:, None]
    mask = Image.fromarray((((1 - abs(across)) * width * 128).clip(0, 255)).astype(np.uint8))
    thing = filled(mask, studio.colour())
    thing.paste(studio.colour(), (0, 0, width, round(edges[0] * _SIDE)))
    if studio.one_in(1.5):
        thing.paste(studio.colour(), (0, studio.randint(150, 210), width, studio.randint(260, 340)))
        put(thing, _label(studio), (0.15, 0.55, 0.85, 0.8))
    thing.putalpha(mask)
    light = 1 - studio.uniform(0.1, 0.5) * (across.clip(-1, 1) - studio.uniform(-0.4, 0.4)) ** 2 / 1.5
    gloss = studio.uniform(0, 90) * np.exp(-(((across - studio.uniform(-0.7, 0.7)) / studio.uniform(0.04, 0.3)) ** 2))
    values = np.asarray(thing.convert("RGB")) * light[..., None] + gloss[..., None]
    thing = recoloured(thing, lambda _: Image.fromarray(values.clip(0, 255).astype(np.uint8)))
    return in_a_catalogue(studio, studio.grainy(thing, studio.uniform(0.5, 4)))


def slab(studio: Studio) -> Image.Image:
    """A phone, a case, a notebook or a packet, seen from the front."""
    size = studio.choice(((170, _SIDE), (250, _SIDE), (_SIDE, 230), (_SIDE, 320)))
    draw = ImageDraw.Draw(mask := Image.new("L", (2 * size[0], 2 * size[1])))
    draw.rounded_rectangle((12, 12, mask.width - 12, mask.height - 12), studio.uniform(4, 70), 255)
    mask = mask.reduce(2)
    rim = mask.filter(ImageFilter.GaussianBlur(studio.uniform(1, 5)))
    thing = (
        lit(studio, mask, rim)
        if studio.one_in(2)
        else _dyed(studio, mask, Image.blend(rim, studio.noise(size, 3), 0.3))
    )
    if studio.one_in(3):
        screen = studio.pick("photos", "abstracts").resize((thing.width - 36, thing.height - 50))
        thing.alpha_composite(screen, (18, 25))
    elif studio.one_in(1.5):
        thing = _printed(thing, _label(studio), (0.2, 0.2, 0.8, studio.uniform(0.4, 0.7)))
    return in_a_catalogue(studio, studio.grainy(thing, studio.uniform(0.5, 4)))


def _label(studio: Studio) -> Image.Image:
    return studio.lettering("\n".join(studio.phrase(1, 3) for _ in range(studio.randint(1, 5))), studio.colour())


def _printed(thing: Image.Image, motif: Image.Image, box: tuple[float, float, float, float]) -> Image.Image:
    return recoloured(thing, lambda rgb: put(rgb.convert("RGBA"), motif, box))


def _dyed(studio: Studio, mask: Image.Image, shading: Image.Image) -> Image.Image:
    colour = np.array(
        studio.choice((studio.dark, studio.dark, studio.vivid, studio.vivid, studio.pastel, studio.pale))()
    )
    relief = np.asarray(ImageOps.autocontrast(shading), np.float32)[..., None] / 255 - 0.6
    values = colour.clip(14, 236) + relief * studio.uniform(22, 90)
    thing = recoloured(filled(mask, (0, 0, 0)), lambda _: Image.fromarray(values.clip(0, 255).astype(np.uint8)))
    return studio.grainy(thing, studio.uniform(0, 4))
