"""Drawings: alone, in scenes, and as pencil lines."""

from PIL import Image, ImageChops, ImageFilter, ImageOps

from training.studio import WIDE, Studio, filled, put


def clip_art(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("clip art"), (0.6, 1), 0.45)


def drawing(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("drawings"), (0.8, 1), 0.6, clear=0, white=1)


def painting(studio: Studio) -> Image.Image:
    picture = studio.part(studio.pick("paintings"), 0.5)
    return put(picture, studio.pick("clip art"), (0.1, 0.1, studio.uniform(0.5, 1), 1)) if studio.one_in(3) else picture


def avatar(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("avatars"), (0.8, 1), 0.3, clear=0.2, white=0.15)


def figure(studio: Studio) -> Image.Image:
    return studio.staged(studio.pick("figures"), (0.6, 1))


def vector_scene(studio: Studio) -> Image.Image:
    """Flat people and things among blobs or hills, as on a landing page."""
    size = studio.size((*WIDE, 1, 1, 1.15, 0.8))
    picture = studio.ground(size, 0.3, 0.15)
    for _ in range(studio.randint(0, 3)):
        top = studio.choice((0, 0, 0.5))
        put(
            picture,
            studio.blob(size, studio.pastel()),
            (studio.uniform(0, 0.3), top, studio.uniform(0.7, 1.3), 1 + top),
        )
    for side in sorted(studio.uniform(0.12, 0.8) for _ in range(studio.randint(3, 7))):
        left, top = studio.uniform(0, 1 - side), studio.uniform(0, 1 - side)
        put(picture, studio.pick("emoji", "emoji", "clip art", "avatars"), (left, top, left + side, top + side))
    return picture


def sketch(studio: Studio) -> Image.Image:
    source = studio.choice((clip_art, clip_art, drawing, vector_scene, avatar))(studio)
    grey = Image.alpha_composite(Image.new("RGBA", source.size, "white"), source).convert("L")
    lines = ImageChops.subtract(grey.filter(ImageFilter.BoxBlur(studio.uniform(1, 3))), grey, studio.uniform(0.15, 0.5))
    paper = Image.alpha_composite(Image.new("RGBA", source.size, studio.pale()), source)
    wash = Image.blend(Image.new("RGBA", source.size, "white"), paper, studio.choice((0, 0, 0.3, 0.6)))
    picture = Image.alpha_composite(wash, filled(ImageOps.autocontrast(lines), studio.dark()))
    return studio.grainy(picture, 4) if studio.one_in(3) else picture
