"""Pictures that are read: charts, screenshots and words."""

from PIL import Image, ImageChops, ImageDraw, ImageOps

from training import furniture, illustrations, photos
from training.studio import WHITE, WIDE, Studio, filled, fitted, put, recoloured

_PAGE = (*WIDE, 1.6, 1.2, 1, 0.75, 0.48)


def _canvas(studio: Studio, shapes: tuple[float, ...], clear: float = 0) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    """At twice the size, since Pillow draws with hard edges."""
    colour = studio.choice((WHITE, WHITE, WHITE, studio.pale(), studio.pale(), studio.dark()))
    size = [2 * side for side in studio.size(shapes)]
    picture = Image.new("RGBA", size, (*WHITE, 0) if studio.random() < clear else colour)
    return picture, ImageDraw.Draw(picture)


def _varied(studio: Studio, picture: Image.Image) -> Image.Image:
    if studio.one_in(6):  # a dark theme
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
        picture = recoloured(
            picture, lambda rgb: ImageChops.screen(ImageOps.invert(rgb), Image.new("RGB", rgb.size, studio.dark()))
        )
    return picture


def plot(studio: Studio) -> Image.Image:
    return _varied(studio, studio.pick("plots"))


def diagram(studio: Studio) -> Image.Image:
    picture = studio.pick("diagrams", "diagrams", "diagrams", "maps")
    return _varied(studio, studio.staged(picture, (0.8, 1), 0.8, clear=0.4, white=0.5))


def boxes_and_arrows(studio: Studio) -> Image.Image:
    picture, draw = _canvas(studio, (*WIDE, 1, 0.8, 2.8, 3.5), 0.3)
    columns, rows = studio.randint(2, 6), studio.randint(1, 2) if picture.height < 350 else studio.randint(2, 5)
    across, down = picture.width / columns, picture.height / rows
    cells = [((column + 0.5) * across, (row + 0.5) * down) for column in range(columns) for row in range(rows)]
    nodes = sorted(studio.sample(cells, studio.randint(max(2, len(cells) // 2), len(cells))))
    ink, width, shake = studio.ink_on(picture), studio.randint(1, 4), studio.choice((0, 0, 0, 4))
    palette = [studio.choice((studio.pastel, studio.pastel, studio.vivid, studio.pale))() for _ in range(3)]
    for at, (x, y) in enumerate(nodes[1:]):
        other_x, other_y = studio.choice(nodes[max(0, at - 2) : at + 1])
        draw.line([(x, y), studio.choice(((x, other_y), (x, y))), (other_x, other_y)], ink, width)
    radius, face, with_icons = studio.choice((0, 0, 8, 16, 200)), studio.face(), studio.one_in(5)
    half_width, half_height = across * studio.uniform(0.15, 0.42), min(down, across) * studio.uniform(0.12, 0.36)
    font = studio.font(min(half_width / 3.5, half_height) * studio.uniform(0.6, 1.1), face)
    for x, y in nodes:
        box = [
            side + studio.uniform(0, shake)
            for side in (x - half_width, y - half_height, x + half_width, y + half_height)
        ]
        draw.rounded_rectangle(box, radius, studio.choice(palette), ink if width > 1 else None, width)
        if with_icons:
            icon = fitted(studio.pick("icons", "logos", "glyphs"), 2 * half_height, 2 * half_height)
            picture.alpha_composite(icon, (round(x - half_height), round(y - half_height)))
        draw.text((x, y + with_icons * 1.4 * half_height), studio.phrase(1, 2)[:13], studio.dark(), font, "mm")
        if studio.one_in(3):
            draw.text((x, y - 1.5 * half_height), studio.phrase(1, 2), ink, font, "mm")
    return picture


def business_chart(studio: Studio) -> Image.Image:
    picture, draw = _canvas(studio, (*WIDE, 1, 1.2, 0.9, 3), 0.15)
    (width, height), ink, font = picture.size, studio.ink_on(picture), studio.font(studio.uniform(12, 26))
    palette, count = [studio.vivid() for _ in range(studio.choice((1, 2, 3, 6)))], studio.randint(2, 14)
    left, top, right, bottom = width * 0.12, height * 0.16, width * 0.94, height * 0.85
    draw.text((width / 2, top / 2), studio.phrase(2, 5), ink, font, "mm")
    form, step = studio.choice(("bars", "bars", "lines", "dots", "pie", "table")), (right - left) / count
    for line in range(6):
        y = top + (bottom - top) * line / 5
        draw.text((left - 8, y), str(studio.randint(0, 900)), ink, font, "rm")
        if form != "pie":
            draw.line((left, y, right, y), (190, 190, 190) if line < 5 else ink)
        for at in range(count if form == "table" else 0):
            draw.text((left + (at + 0.5) * step, y - 4), studio.word()[: int(step / 14)], ink, font, "md")
    for at in range(count):
        x, colour = left + at * step, palette[at % len(palette)]
        if form == "bars":
            draw.rectangle((x + step * 0.15, studio.uniform(top, bottom - 9), x + step * 0.85, bottom), colour)
        if form == "pie":
            side = (bottom - top) / 2
            draw.pieslice(
                (width / 2 - side, top, width / 2 + side, bottom), 360 * (at / count) ** 1.5, 360, colour, WHITE
            )
        draw.text((x + step / 2, bottom + 8), studio.word()[: int(step / 14)], ink, font, "ma")
    for colour in palette if form in ("lines", "dots") else ():
        points = [(left + at * step / 2, studio.triangular(top, bottom)) for at in range(2 * count + 1)]
        draw.line(points, colour, 3 * (form == "lines"))
        for x, y in points:
            draw.circle((x, y), 5, colour)
    return picture


def _framed(studio: Studio, screen: Image.Image) -> Image.Image:
    return studio.staged(studio.with_shadow(screen), (0.7, 1), 0.6) if studio.one_in(4) else screen


def screen(studio: Studio) -> Image.Image:
    picture = _varied(studio, studio.pick("screens"))
    return _framed(studio, studio.part(picture, 0.6, _PAGE) if studio.one_in(4) else picture)


def web_page(studio: Studio) -> Image.Image:
    """A bar, perhaps a side panel, and rows of cards, pictures and fields."""
    picture, draw = _canvas(studio, _PAGE)
    (width, height), ink, face, accent = picture.size, studio.ink_on(picture), studio.face(), studio.vivid()
    unit = studio.uniform(8, 18)
    small, shade = studio.font(unit, face), tuple(abs(value - 14) for value in picture.getpixel((0, 0))[:3])
    draw.rectangle((0, 0, width, 3 * unit), studio.choice((accent, shade, studio.dark())))
    for at in range(studio.randint(0, 3)):
        draw.circle(((1.5 + at * 1.5) * unit, 1.5 * unit), unit / 2.5, studio.vivid())
    draw.text((width - unit, unit), "     ".join(studio.word() for _ in range(4)), (150, 150, 150), small, "ra")
    left = width * studio.uniform(0.14, 0.25) * studio.one_in(2)
    draw.rectangle((0, 3 * unit, left, height), studio.choice((shade, shade, studio.dark())))
    for row in range(studio.randint(4, 14) if left else 0):
        draw.text((unit, (4 + 2.2 * row) * unit), studio.phrase(1, 2)[: int(left / unit * 1.4)], (130, 130, 140), small)
    top, margin = 4.5 * unit, width * studio.choice((0.02, 0.05, 0.2))
    while top < height - 3 * unit:
        columns, tall = studio.choice((1, 1, 2, 3, 4)), studio.uniform(4 * unit, height / 2)
        across, form = (width - left - 2 * margin) / columns, studio.choice(("picture", "prose", "prose", "field"))
        for column in range(columns):
            x, right = left + margin + column * across, left + margin + (column + 0.94) * across
            draw.rounded_rectangle((x, top, right, top + tall), 6, studio.choice((shade, None)), shade)
            if form == "picture":
                shown = studio.choice((photos.scene, photos.cut_out, illustrations.clip_art, plot))(studio)
                put(picture, shown, (x / width, top / height, right / width, (top + tall - 2 * unit) / height))
            for line in range(min(6, int(tall / unit / 1.8) - 1) if form == "prose" else 0):
                words = studio.phrase(3, 16)[: int(across / unit * 1.5)]
                draw.text((x + unit, top + (0.6 + 1.7 * line) * unit), words, ink if line else accent, small)
            if form == "field":
                draw.rounded_rectangle(
                    (x + unit, top + unit, x + min(across * 0.8, 9 * unit) + unit, top + 3 * unit), 5, accent
                )
            draw.text((x + unit, top + tall - 1.5 * unit), studio.phrase(1, 2), ink, small)
        top += tall + unit
    return _framed(studio, picture.reduce(2))


def terminal(studio: Studio) -> Image.Image:
    size = [2 * side for side in studio.size(_PAGE)]
    draw = ImageDraw.Draw(picture := Image.new("RGBA", size, studio.pale() if studio.one_in(4) else studio.dark()))
    unit, palette = studio.uniform(11, 24), [studio.ink_on(picture) for _ in range(studio.choice((1, 4)))]
    font = studio.font(unit)
    draw.rectangle((0, 0, size[0], 1.6 * unit), studio.choice(((60, 60, 60), (210, 210, 210))))
    for line in range(min(26, int(size[1] / unit / 1.4 * studio.uniform(0.4, 1)))):
        x = unit * (1 + 2 * studio.randint(0, 2))
        for words in (studio.phrase(1, 3).lower() + studio.choice(" =(:{") for _ in range(studio.randint(0, 3))):
            draw.text((x, (2.2 + 1.4 * line) * unit), words, studio.choice(palette), font)
            x += font.getlength(words)
    return _framed(studio, picture.reduce(2))


def card(studio: Studio) -> Image.Image:
    """A headline made for sharing, a banner or a poster."""
    size = studio.size((1.91, 1.91, 1.91, 1.78, 2, 2.2, 3, 4, 1, 1.3, 0.72))
    picture = studio.ground(size, 0.03, 0.12)
    if studio.one_in(3):
        behind = studio.choice((photos.scene, furniture.abstract, furniture.waves, furniture.pattern))(studio)
        picture = Image.blend(Image.new("RGBA", size, studio.colour()), behind.resize(size), studio.uniform(0.15, 0.6))
    ink, right, to_the_left = studio.ink_on(picture), 0.93, studio.one_in(1.6)
    if size[0] > 1.5 * size[1] and studio.one_in(2.2):
        right = studio.uniform(0.55, 0.7)
        put(picture, studio.pick("cut-outs", "photos", "clip art", "logos", "avatars"), (right + 0.02, 0.12, 0.97, 0.9))
    headline = "\n".join(studio.phrase(2, 4) for _ in range(studio.choice((1, 2, 2, 3))))
    headline = studio.lettering(headline.upper() if studio.one_in(4) else headline, ink, 36)
    top = studio.uniform(0.2, 0.35)
    put(picture, headline, (0.07, top, right, top + studio.uniform(0.25, 0.42)), to_the_left=to_the_left)
    if not studio.one_in(4):
        small = "\n".join(studio.phrase(3, 7) for _ in range(studio.randint(1, 2)))
        put(
            picture,
            studio.lettering(small, studio.ink_on(picture), 20),
            (0.07, 0.76, right, 0.9),
            to_the_left=to_the_left,
        )
    if studio.one_in(1.7):
        put(picture, furniture.lockup(studio, ink), (0.07, 0.06, 0.4, 0.17), to_the_left=True)
    return picture


def prose(studio: Studio) -> Image.Image:
    """A page, a cutting or a formula."""
    if studio.one_in(2.5):
        terms = ("x", "y", "(t)", " = ", " + ", " − ", "∑", "∂", "f(x)", "²", "λ", "σ", "[a, b]", "log ", "/", "∫", "W")
        lines = ["".join(studio.choices(terms, k=studio.randint(6, 14))) for _ in range(studio.choice((1, 1, 2, 4)))]
    else:
        words = studio.randint(3, 8)
        lines = [studio.phrase(words - 1, words) for _ in range(studio.randint(4, 16))]
    text = filled(studio.lettering("\n".join(lines), (0, 0, 0), 22).getchannel("A"), studio.dark())
    picture = studio.staged(text, (0.75, 0.95), 0.6, clear=0.25, white=0.75)
    if studio.one_in(3):
        paper = studio.grainy(studio.gradient(picture.size, studio.pale(), studio.pastel()), 5)
        return ImageChops.multiply(paper, Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))
    return _varied(studio, picture)


def manual(studio: Studio) -> Image.Image:
    return studio.pick("manuals")
