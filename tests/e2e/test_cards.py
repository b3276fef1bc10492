"""Cards that need more than the page's markup: pixels, further requests, other formats."""

import io
import struct
import zlib

import pillow_heif
import pillow_jxl  # noqa: F401 - registers itself with Pillow
import pytest
from PIL import Image, ImageStat

from tests.support import files
from tests.support.pictures import PROSE, emblem, encode, images, page, photo, scene
from tests.support.runs import crawl
from tests.support.web import Web

ICON = encode(Image.open(io.BytesIO(emblem((256, 256)))).convert("RGBA").rotate(45), "PNG")


def with_chunk(name, data, checksum=None):
    png = photo(1, format="PNG")
    chunk = struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum or zlib.crc32(name + data))
    return png[:33] + chunk + png[33:]


def turned(format_name):
    """Stored on its side, with a tag that says so."""
    pillow_heif.register_heif_opener()
    (exif := Image.Exif())[0x0112] = 6
    return encode(scene(1), format_name, exif=exif.tobytes())


PICTURES = {
    "heic": (turned("HEIF"), (400, 640)),
    "jxl": (photo(1, format="JXL"), (640, 400)),
    "animated.avif": (encode(scene(1), "AVIF", save_all=True, append_images=[scene(2)], speed=10), (640, 400)),
    "no-end.jpg": (photo(1, grain=30)[:-2], (640, 400)),
    "no-end-progressive.jpg": (photo(1, grain=30, progressive=True)[:-2], (640, 400)),
    "bad-checksum.png": (with_chunk(b"tEXt", b"a\0b", 1), (640, 400)),
    "long-text.png": (with_chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(2_000_000))), (640, 400)),
    "cut.jpg": (photo(1, grain=30)[:-3000], None),
    "cut-progressive.jpg": (photo(1, grain=30, progressive=True)[:6000], None),
    "cut.png": (photo(1, format="PNG")[:-9000], None),
}


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    with Web() as web, Web("127.0.0.2") as canary:
        large = web.image("/large.jpg", photo("large", (1200, 800)))
        web.image("/card.jpg", photo(2)), web.image("/sprite-zero-can.jpg", photo(3)), web.image("/other.jpg", photo(4))
        web.put("/icon.png", ICON), web.put("/menu", page("Menu"))
        web.put("/story", page("The story", images("/card.jpg")))
        anubis = '<script id="anubis_challenge" type="application/json">{}</script>'
        bodies = {
            "leftover": page(
                og_image=canary.origin + "/card.jpg",
                head="<meta property=og:image:alt content='A card'><link rel=icon href=/icon.png>",
            ),
            "anubis": page("Einen Augenblick", anubis + PROSE * 30),
            "gone": page("Page not found | Shop", "<h1>Oops! That page can’t be found.</h1>"),
            "about-gone": page("Page not found", "<h1>Page not found</h1>" + PROSE * 12),
            "promoted": page(body=f"<h1>A post</h1>{PROSE}<div><span>Promoted</span>{images(large)}</div>"),
            "drink": page("Sprite Zero", "<h1>Sprite Zero</h1>" + images("/sprite-zero-can.jpg", "/other.jpg")),
            "frames": "<frameset cols=200,*><frame src=/menu><frame src=/story></frameset>",
            "rss": "<?xml version='1.0'?><rss><channel><title>Boats & more</title><description>All&nbsp;afloat</description>"
            "<image><url>/card.jpg</url><title>Logo</title></image><item><title>One</title></item></channel></rss>",
            "atom": "<feed xmlns='http://www.w3.org/2005/Atom'><title>Boats & more</title><subtitle>All afloat</subtitle>"
            "<logo>/card.jpg</logo><entry><title>One</title></entry></feed>",
            "playlist": files.MP4 + f"ffconcat version 1.0\nfile {canary.origin}/a.mp4".encode(),
            "front.mp4": files.video(index_first=True),
            "back.mp4": files.video(index_first=False),
            **{name: data for name, (data, _) in PICTURES.items()},
        }
        run = crawl(
            tmp_path_factory.mktemp("cards"),
            [web.put(f"/{name}", body) for name, body in bodies.items()],
            images="best",
            icons=True,
        )
    assert canary.connections == 0
    return run, web


@pytest.mark.parametrize(
    ("link", "fields"),
    [
        ("leftover", {"thumbnail_width": 640, "thumbnail_alt": "A card"}),
        ("anubis", {"reason": "bot_wall"}),
        ("gone", {"reason": "http_error", "http_status": 200}),
        ("about-gone", {"status": "ok"}),
        ("promoted", {"status": "ok", "thumbnail_url": None}),
        ("frames", {"title": "The story", "thumbnail_width": 640}),
        ("rss", {"title": "Boats & more", "description": "All afloat", "thumbnail_width": 640}),
        ("atom", {"title": "Boats & more", "description": "All afloat", "thumbnail_width": 640}),
        ("playlist", {"status": "ok", "thumbnail_path": None}),
    ],
)
def test_the_card(cards, link, fields):
    record = cards[0].preview("/" + link)
    assert {name: record[name] for name in fields} == fields


def test_a_photo_named_sprite_is_a_photo(cards):
    assert cards[0].preview("/drink")["thumbnail_url"].endswith("/sprite-zero-can.jpg")


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_used_if_a_browser_shows_all_of_it(cards, name):
    record, size = cards[0].preview("/" + name), PICTURES[name][1]
    assert (record["reason"], record["thumbnail_width"], record["thumbnail_height"]) == (
        (None, *size) if size else ("corrupt", None, None)
    )


@pytest.mark.parametrize("name", ["/front.mp4", "/back.mp4"])
def test_a_video_gives_its_duration_and_a_frame_that_is_not_black_from_a_few_ranges(cards, name):
    run, web = cards
    assert (run.preview(name)["duration"], run.preview(name)["page_type"]) == (120, "video")
    assert ImageStat.Stat(run.thumbnail(name).convert("L")).mean[0] > 60
    assert (
        sum(seen.sent for seen in web.asked(name) if seen.headers["Range"])
        < 1_000_000
        < run.preview(name)["byte_size"] / 4
    )


def test_an_icon_is_stored_with_its_transparency_and_asked_for_once_a_site(cards):
    run, web = cards
    icon = Image.open(run.output / "images" / run.preview("/leftover")["icon_path"])
    assert (icon.format, icon.size, icon.getpixel((0, 0))[3]) == ("PNG", (128, 128), 0)
    assert run.preview("/drink")["icon_path"] is None and len(web.asked("/favicon.ico")) == 1
