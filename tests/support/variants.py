"""Copies of a picture that a duplicate check does not know, and that must not cross a split."""

from PIL import Image, ImageEnhance, ImageOps


def shifted(picture, rng):
    """The same frame, moved by up to an eighth."""
    x, y = (round(rng.choice((-1, 1)) * rng.uniform(0.03, 0.125) * side) for side in picture.size)
    return picture.transform(
        picture.size, Image.Transform.AFFINE, (1, 0, x, 0, 1, y), fillcolor=picture.getpixel((0, 0))
    )


def mirrored(picture, rng):
    return ImageOps.mirror(picture)


def off_centre(picture, rng):
    """65 to 90% of each side, from near a corner."""
    shares = [rng.uniform(0.65, 0.9) for _ in "xy"]
    starts = [(1 - share) * rng.choice((0.05, 0.95)) for share in shares]
    ends = [start + share for start, share in zip(starts, shares, strict=True)]
    return picture.crop([round(at * side) for at, side in zip([*starts, *ends], picture.size * 2, strict=True)])


def recoloured(picture, rng):
    red, green, blue = ImageEnhance.Brightness(picture).enhance(0.85).split()
    return Image.merge("RGB", (green, blue, red)) if rng.random() < 0.7 else ImageOps.grayscale(picture).convert("RGB")


CHANGES = (shifted, mirrored, off_centre, recoloured)
