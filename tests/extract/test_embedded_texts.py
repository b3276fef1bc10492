import io

import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from imgspider.extract.images.embedded_texts import embedded_in
from tests.support.pictures import photo

COMMENT = b"\xff\xfe\xea\x62" + b"\xff\xda" * 30_000  # a segment that is full of what ends the head


@pytest.mark.parametrize("before", [b"", COMMENT, b"\xff\xff", COMMENT + b"stray"], ids=len)
def test_exif_is_found_wherever_it_stands_before_a_jpegs_pixels(before):
    (exif := Image.Exif())[ExifTags.Base.ImageDescription] = "A heron on a post"
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", exif=exif)
    data = file.getvalue()
    assert [each.text for each in embedded_in(data[:2] + before + data[2:], b"").texts] == ["A heron on a post"]


def test_windows_fields_are_read():
    (exif := Image.Exif()).update(
        {ExifTags.Base.XPTitle: "Café am Kai\0".encode("utf-16-le"), ExifTags.Base.Artist: "Picasa"}
    )
    found = embedded_in(photo(1, exif=exif), b"")
    assert ([each.text for each in found.texts], found.creator) == (["Café am Kai"], None)


def test_a_pngs_description_is_read():
    (texts := PngInfo()).add_text("Description", "Café am Kai")
    assert [(each.text, each.source) for each in embedded_in(photo(1, format="PNG", pnginfo=texts), b"").texts] == [
        ("Café am Kai", "png")
    ]
