"""Random colours, grounds, words and arrangements, from which the samples of each kind are put together."""

import colorsys
import io
import math
import random
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

Colour = tuple[int, int, int]
Box = tuple[float, float, float, float]

LONG_SIDE = 400
WHITE = (255, 255, 255)
WIDE, SQUARE = (1.33, 1.5, 1.5, 1.78, 1.91, 1.91, 2.3), (1, 1, 1)
ANY_SHAPE = (*WIDE, *SQUARE, 0.56, 0.67, 0.75, 0.8, 1.15)


class Studio(random.Random):
    def __init__(self, pools: dict[str, list[bytes]], seed: int) -> None:
        super().__init__(seed)
        self.pools, self.arrays = pools, np.random.default_rng(seed)

    def one_in(self, count: float) -> bool:
        return self.random() * count < 1

    def pick(self, *pools: str) -> Image.Image:
        return Image.open(io.BytesIO(self.choice(self.pools[self.choice(pools)]))).convert("RGBA")

    def size(self, shapes: tuple[float, ...] = ANY_SHAPE) -> tuple[int, int]:
        shape = self.choice(shapes) * (self.uniform(0.85, 1.15) if self.one_in(4) else 1)
        return round(LONG_SIDE * min(1, shape)), round(LONG_SIDE * min(1, 1 / shape))

    def _hsv(self, saturation: tuple[float, float], value: tuple[float, float]) -> Colour:
        red, green, blue = colorsys.hsv_to_rgb(self.random(), self.uniform(*saturation), self.uniform(*value))
        return round(255 * red), round(255 * green), round(255 * blue)

    def vivid(self) -> Colour:
        return self._hsv((0.5, 1), (0.55, 1))

    def pastel(self) -> Colour:
        return self._hsv((0.05, 0.4), (0.85, 1))

    def pale(self) -> Colour:
        return self._hsv((0, 0.05), (0.88, 1))

    def dark(self) -> Colour:
        return self._hsv((0, 0.7), (0, 0.25))

    def colour(self) -> Colour:
        return self.choice((self.vivid, self.vivid, self.pastel, self.pale, self.dark))()

    def ink_on(self, ground: Image.Image) -> Colour:
        *colour, alpha = ground.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
        if alpha < 128 or sum(colour) > 480:
            return self.dark() if self.one_in(1.8) else self.vivid()
        return WHITE if self.one_in(1.4) else self.pastel()

    def noise(self, size: tuple[int, int], cells: int, mode: str = "L") -> Image.Image:
        cloud = Image.frombytes(mode, (cells, cells), self.randbytes(cells * cells * len(mode)))
        return cloud.resize(size, Image.Resampling.BICUBIC)

    def gradient(self, size: tuple[int, int], first: Colour | None = None, last: Colour | None = None) -> Image.Image:
        ramp = ImageOps.autocontrast(self.noise((32, 32), self.choice((2, 2, 3))))
        coloured = ImageOps.colorize(ramp, first or self.colour(), last or self.colour())
        return coloured.resize(size, Image.Resampling.BILINEAR).convert("RGBA")

    def ground(self, size: tuple[int, int], clear: float = 0.3, white: float = 0.3) -> Image.Image:
        """The two numbers are the chances of no ground at all, and of a white one."""
        if (chance := self.random()) < clear + white:
            return Image.new("RGBA", size, (*WHITE, 0 if chance < clear else 255))
        return self.gradient(size) if self.one_in(5) else Image.new("RGBA", size, self.colour())

    def part(self, picture: Image.Image, least: float = 0.5, shapes: tuple[float, ...] = ANY_SHAPE) -> Image.Image:
        size = self.size(shapes)
        scale = min(picture.width / size[0], picture.height / size[1]) * self.uniform(least, 0.999)
        left, top = (self.uniform(0, side - own * scale) for side, own in zip(picture.size, size, strict=True))
        return picture.resize(
            size, Image.Resampling.BILINEAR, (left, top, left + size[0] * scale, top + size[1] * scale)
        )

    def staged(self, thing: Image.Image, fill: tuple[float, float], tight: float = 0.3, **ground: float) -> Image.Image:
        """In the middle of a ground. `tight` is the chance that the ground has the thing's own shape."""
        if self.random() < tight:
            size, share = fitted(thing, LONG_SIDE, LONG_SIDE).size, self.choice((1, self.uniform(0.8, 1)))
        else:
            size, share = self.size((*SQUARE * 4, *WIDE, 0.75, 1.14)), self.uniform(*fill)
        margin = (1 - share) / 2
        return put(self.ground(size, **ground), thing, (margin, margin, 1 - margin, 1 - margin))

    def word(self) -> str:
        syllables = (self.choice("bcdfghklmnprstvwxyz") + self.choice("aeiouaer") for _ in range(self.randint(1, 4)))
        return "".join(syllables)

    def phrase(self, least: int, most: int) -> str:
        return " ".join(self.word() for _ in range(self.randint(least, most))).capitalize()

    def font(self, size: float, face: bytes | None = None) -> ImageFont.FreeTypeFont:
        return _font(face or self.face(), max(4, round(size)))

    def face(self) -> bytes:
        return self.choice(self.pools["fonts"])

    def lettering(self, text: str, colour: Colour, size: int = 56, face: bytes | None = None) -> Image.Image:
        font, align = self.font(size, face), self.choice(("left", "left", "center"))
        *_, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((8, 0), text, font)
        ImageDraw.Draw(mask := Image.new("L", (int(right) + 8, int(bottom) + 8))).text(
            (8, 0), text, 255, font, align=align
        )
        return filled(mask.crop(mask.getbbox()), colour)

    def plate(self, size: tuple[int, int], colour: Colour) -> Image.Image:
        """A disc, a rounded square or a polygon, to stand behind a mark."""
        draw = ImageDraw.Draw(mask := Image.new("L", (2 * size[0], 2 * size[1])))
        if size[0] == size[1] and self.one_in(8):
            draw.regular_polygon((*size, min(size)), self.choice((5, 6, 8, 12)), self.choice((0, 30)), 255)
        else:
            draw.rounded_rectangle((0, 0, *mask.size), min(size) * self.choice((1, 1, 0.4, 0.2, 0.02)), 255)
        plate = self.gradient(size, colour, self.vivid()) if self.one_in(5) else Image.new("RGBA", size, colour)
        plate.putalpha(mask.reduce(2))
        return plate

    def blob(self, size: tuple[int, int], colour: Colour) -> Image.Image:
        waves = [(self.uniform(0, 0.12), self.uniform(0, 7), count) for count in (2, 3, 4)]
        outline = []
        for angle in np.linspace(0, 2 * math.pi, 90):
            radius = 0.75 + sum(height * math.sin(count * angle + phase) for height, phase, count in waves)
            outline.append((size[0] * (1 + radius * math.cos(angle)), size[1] * (1 + radius * math.sin(angle))))
        ImageDraw.Draw(mask := Image.new("L", (2 * size[0], 2 * size[1]))).polygon(outline, 255)
        return filled(mask.reduce(2), colour)

    def with_shadow(self, thing: Image.Image) -> Image.Image:
        margin = max(thing.size) // 14 + 1
        thing = ImageOps.expand(thing, margin, (0, 0, 0, 0))
        darkness, drop = self.uniform(0.15, 0.6), self.uniform(0, margin / 2)
        shade = thing.getchannel("A").filter(ImageFilter.BoxBlur(margin / 3)).point(lambda value: value * darkness)
        return Image.alpha_composite(filled(shade.rotate(0, translate=(0, drop)), (0, 0, 0)), thing)

    def grainy(self, picture: Image.Image, strength: float) -> Image.Image:
        values = np.array(picture, np.float32)
        values[..., :3] += self.arrays.standard_normal((*values.shape[:2], 1), np.float32) * strength
        return Image.fromarray(values.clip(0, 255).astype(np.uint8))


@lru_cache(maxsize=600)
def _font(face: bytes, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO(face), size, layout_engine=ImageFont.Layout.BASIC)


def filled(mask: Image.Image, colour: Colour) -> Image.Image:
    (picture := Image.new("RGBA", mask.size, colour)).putalpha(mask)
    return picture


def fitted(picture: Image.Image, width: float, height: float) -> Image.Image:
    scale = min(width / picture.width, height / picture.height)
    return picture.resize([max(1, round(side * scale)) for side in picture.size], Image.Resampling.BILINEAR)


def put(ground: Image.Image, thing: Image.Image, box: Box, *, to_the_left: bool = False) -> Image.Image:
    """Fitted into a box whose sides are shares of the ground's."""
    left, top, right, bottom = (share * side for share, side in zip(box, ground.size * 2, strict=True))
    thing = fitted(thing, right - left, bottom - top)
    corner = left if to_the_left else (left + right - thing.width) / 2, (top + bottom - thing.height) / 2
    ground.alpha_composite(thing, (max(0, round(corner[0])), max(0, round(corner[1]))))
    return ground


def recoloured(picture: Image.Image, change) -> Image.Image:
    """With a change to its colours, and its transparency as it was."""
    (changed := change(picture.convert("RGB")).convert("RGBA")).putalpha(picture.getchannel("A"))
    return changed
