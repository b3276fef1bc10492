import io

import pytest
from PIL import ExifTags, Image

from imgspider.extract.images.embedded_texts import embedded_in

COMMENT = b"\xff\xfe\xea\x62" + b"\xff\xda" * 30_000  # a segment that is full of what ends the head


@pytest.mark.parametrize("before", [b"", COMMENT, b"\xff\xff", COMMENT + b"stray"], ids=len)
def test_exif_is_found_wherever_it_stands_before_a_jpegs_pixels(before):
    (exif := Image.Exif())[ExifTags.Base.ImageDescription] = "A heron on a post"
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", exif=exif)
    data = file.getvalue()
    assert [each.text for each in embedded_in(data[:2] + before + data[2:], b"").texts] == ["A heron on a post"]
