import io
import struct
from importlib.util import find_spec
from unittest import mock

import pytest
import simplejpeg
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageCms, ImageStat

from imgspider.imaging.appearance import Style
from imgspider.imaging.decode import decode
from imgspider.imaging.process import process
from imgspider.imaging.size import Size, probe_size
from imgspider.imaging.thumbnails import Frame
from imgspider.reasons import LinkError
from tests.support import files
from tests.support.pictures import detailed, emblem, encode, lettering, photo, scene

RED, WHITE = pytest.approx((255, 0, 0), abs=14), pytest.approx((255, 255, 255), abs=14)
BOX = Frame(Size(400, 400))


def thumbnail(data, frame=BOX):
    return Image.open(io.BytesIO(process(data, {"only": frame}).thumbnails["only"]))


def flag(mode="RGB", ground="blue", size=(120, 80)):
    """Red in its top left corner."""
    picture = Image.new(mode, size, ground)
    picture.paste("red", (0, 0, size[0] // 3, size[1] // 2))
    return picture


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "undo"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (4, "FLIP_TOP_BOTTOM"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (7, "TRANSVERSE"),
        (8, "ROTATE_270"),
    ],
)
def test_a_rotated_picture_comes_out_upright(format, orientation, undo):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encode(flag().transpose(Image.Transpose[undo]), format, exif=exif)
    assert process(data, {}).size == thumbnail(data).size == (120, 80)
    assert thumbnail(data).getpixel((15, 15)) == RED


def test_an_avif_with_only_an_exif_rotation_is_turned_too():
    exif = Image.Exif()
    exif[0x0115] = 3  # Pillow would move the real tag into a box, so a neighbour is written and then renamed
    data = encode(flag().transpose(Image.Transpose.ROTATE_180), "AVIF", exif=exif)
    assert thumbnail(data.replace(b"\x01\x15\x00\x03", b"\x01\x12\x00\x03")).getpixel((15, 15)) == RED


def test_broken_exif_or_a_broken_profile_costs_nothing():
    for damage in (
        {"exif": b"Exif\0\0II*\0\xff\xff\xff\xff"},
        {"exif": b"Exif\0\0junk"},
        {"icc_profile": b"junk" * 50},
    ):
        assert thumbnail(encode(flag(), **damage)).getpixel((15, 15)) == RED


@pytest.mark.parametrize("size", [(120, 80), (2400, 1600)])
@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", "RGBA"), ("PNG", "P"), ("PNG", "LA"), ("GIF", "RGBA"), ("WEBP", "RGBA"), ("TIFF", "RGBA")],
)
def test_what_is_transparent_turns_white(format, mode, size):
    picture = flag("RGBA", (0, 0, 0, 0), size)
    assert (
        thumbnail(encode(picture.quantize() if mode == "P" else picture.convert(mode), format)).getpixel((-5, -5))
        == WHITE
    )


def test_white_artwork_on_nothing_stays_visible():
    picture = Image.new("RGBA", (200, 200), (0, 0, 0, 0))
    picture.paste("white", (50, 50, 150, 150))
    assert process(encode(picture, "PNG"), {}).style is not Style.BLANK


def test_sixteen_bit_cmyk_and_animation_keep_their_colours():
    assert thumbnail(encode(Image.new("I;16", (90, 90), 0x8000), "PNG")).getpixel((9, 9)) == pytest.approx(
        (128,) * 3, abs=3
    )
    assert thumbnail(encode(flag().convert("CMYK"))).getpixel((15, 15)) == RED
    for format in ("GIF", "WEBP", "PNG"):
        assert (
            thumbnail(encode(flag(), format, save_all=True, append_images=[Image.new("RGB", (120, 80))])).getpixel(
                (15, 15)
            )
            == RED
        )


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert thumbnail(encode(flag(), icc_profile=swapped)).getpixel((-5, -5)) == RED


def test_a_crop_keeps_the_most_detailed_part():
    picture = scene(1, (1200, 300), grain=12).convert("L").point(lambda value: value // 4).convert("RGB")
    picture.paste(Image.blend(detailed(1, (300, 300)), Image.new("RGB", (300, 300), "red"), 0.4), (900, 0))
    for source in (picture, picture.transpose(Image.Transpose.ROTATE_90)):
        cropped = thumbnail(encode(source), Frame(Size(100, 100), crop=True))
        assert cropped.size == (100, 100) and cropped.resize((1, 1)).getpixel((0, 0))[0] > 120


def test_flat_rich_and_blank_pictures_are_told_apart():
    pictures = (
        emblem(),
        lettering("A designed card", "with its own words"),
        photo(1),
        encode(Image.new("RGB", (99, 99))),
    )
    assert [process(data, {}).style for data in pictures] == ["flat", "flat", "rich", "blank"]


def test_an_svg_loads_nothing_from_outside(tmp_path):
    (secret := tmp_path / "secret.png").write_bytes(encode(Image.new("RGB", (9, 9), "red"), "PNG"))
    inner = (
        files.svg(f'<image href="{secret}" width="300" height="200"/>').decode().replace("<", "%3C").replace('"', "'")
    )
    references = [f'href="{secret}"', f'xlink:href="file://{secret}"', f'href="data:image/svg+xml,{inner}"']
    drawing = "".join(f'<image {reference} width="300" height="200"/>' for reference in references) + '<circle r="20"/>'
    assert thumbnail(files.svg(drawing)).getpixel((150, 100)) == WHITE


def test_an_svg_has_the_size_that_a_browser_gives_it():
    sizes = ['width="2in" height="72pt"', 'viewBox="0,0,24,12"', 'width="100%" height="50" viewBox="0 0 2 1"', ""]
    assert [probe_size(files.svg("", size, "<?xml version='1.0'?><!-- a > b -->")) for size in sizes] == [
        (192, 96),
        (24, 12),
        (100, 50),
        (300, 150),
    ]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO"])
def test_a_cut_off_file_is_corrupt(format):
    data = photo(1, (256, 256), format, grain=60)
    with pytest.raises(LinkError) as caught:
        process(data[: len(data) * 2 // 3], {})
    assert caught.value.reason == "corrupt"


def test_too_many_pixels_are_refused_before_decoding():
    as_icon = struct.pack("<HHHBBBBHHII", 0, 1, 1, 0, 0, 0, 0, 1, 32, 9999, 22) + files.pixel_bomb()
    for data in (files.pixel_bomb(), as_icon):
        with pytest.raises(LinkError) as caught:
            process(data, {})
        assert caught.value.reason == "too_large"


VARIANTS = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("PNG", {}),
    ("GIF", {}),
    ("WEBP", {}),
    ("WEBP", {"lossless": True}),
    ("AVIF", {"speed": 10}),
    ("BMP", {}),
    ("TIFF", {}),
]


@given(st.sampled_from(VARIANTS), st.integers(1, 300), st.integers(1, 300))
def test_a_prefix_gives_the_whole_files_size_or_asks_for_more(variant, width, height):
    data = encode(scene(1, (width, height)), variant[0], **variant[1])
    assert {probe_size(data[:length]) for length in range(0, 420, 3)} <= {None, (width, height)}
    assert probe_size(data[:8192]) == (width, height)


def test_an_icon_cannot_hide_a_huge_picture(monkeypatch):
    inner = encode(Image.new("1", (5000, 5000)), "PNG")
    icon = struct.pack("<3H4B2H2I", 0, 1, 1, 16, 16, 0, 0, 1, 32, len(inner), 22) + inner
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", lambda _: pytest.fail("It was decoded."))
    with pytest.raises(LinkError, match="5000×5000"):
        thumbnail(icon)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_that_fades_in_is_shown_by_a_later_frame(format):
    blank = Image.new("RGB", (120, 80), "white")
    for later in ([flag()], [flag(), blank]):
        assert thumbnail(encode(blank, format, save_all=True, append_images=later)).getpixel((10, 10)) == RED


@pytest.mark.parametrize("lost", [3, 24, 60])
@pytest.mark.parametrize(("size", "grain"), [((640, 400), 30), ((640, 400), 0), ((1203, 901), 8), ((210, 150), 30)])
def test_a_jpeg_that_lacks_its_last_bytes_shows_no_hole(lost, size, grain):
    data = encode(ImageChops.darker(scene(1, size, grain), Image.new("RGB", size, (255, 40, 40))))
    cut, whole = thumbnail(data[:-lost]), thumbnail(data)
    corner = (whole.width - 8, whole.height - 4, *whole.size)
    assert ImageStat.Stat(cut.crop(corner)).mean == pytest.approx(ImageStat.Stat(whole.crop(corner)).mean, abs=25)


@pytest.mark.parametrize(
    ("mode", "white"), [("I;16", 4095), ("I;16B", 1023), ("I;16", 65535), ("I", 16383), ("F", 255)]
)
def test_a_grey_tiff_is_as_light_as_the_bits_that_it_uses(mode, white):
    picture = Image.new("I", (90, 90), white // 2)
    picture.paste(white, (0, 0, 30, 30))
    made = thumbnail(encode(picture.convert(mode), "TIFF"))
    assert (made.getpixel((9, 9)), made.getpixel((60, 60))) == (WHITE, pytest.approx((128,) * 3, abs=4))


def test_an_os2_bitmap_has_its_own_header():
    rows = flag().transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes("raw", "BGR")
    data = b"BM" + struct.pack("<I4xI", 26 + len(rows), 26) + struct.pack("<I4H", 12, 120, 80, 1, 24) + rows
    assert probe_size(data) == (120, 80) and thumbnail(data).getpixel((15, 15)) == RED


@given(st.integers(40, 1400), st.integers(40, 900), st.sampled_from([0, 1, 2]), st.booleans(), st.integers(1, 8))
@settings(max_examples=40)
def test_libjpeg_turbo_gives_the_pixels_that_pillow_gives(width, height, subsampling, progressive, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    data = photo(width, (width, height), subsampling=subsampling, progressive=progressive, exif=exif)
    with mock.patch("simplejpeg.decode_jpeg", wraps=simplejpeg.decode_jpeg) as turbo:
        quick = decode(data, lambda size: 0.3)
    with mock.patch("simplejpeg.decode_jpeg", side_effect=ValueError):
        assert decode(data, lambda size: 0.3) == quick
    assert turbo.called or not find_spec("cykooz_resizer")
