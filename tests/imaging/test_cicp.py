import base64
import io
import struct
import zlib

import pytest
from PIL import Image

from imgspider.imaging.decode import decode
from tests.support.browser import open_tab
from tests.support.pictures import encode

COLOURS = [*((level,) * 3 for level in (32, 96, 128, 148, 176, 224)), (140, 90, 70), (80, 130, 90), (90, 100, 150)]
SWATCHES = Image.frombytes("RGB", (len(COLOURS), 1), bytes(sum(COLOURS, ()))).resize((32 * len(COLOURS), 32), 0)


@pytest.fixture(scope="module")
def tab(chromium):
    with open_tab(chromium) as opened:
        yield opened


def avif(primaries, transfer):
    before, nclx, after = encode(SWATCHES, "AVIF", quality=100, subsampling="4:4:4", speed=10).partition(b"nclx")
    return before + nclx + struct.pack(">HH", primaries, transfer) + after[4:]


def png(primaries, transfer):
    data, chunk = encode(SWATCHES, "PNG"), b"cICP" + bytes([primaries, transfer, 0, 1])
    return data[:33] + struct.pack(">I", 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]


def levels(picture):
    return [level for at in range(len(COLOURS)) for level in picture.getpixel((32 * at + 16, 16))[:3]]


@pytest.mark.parametrize(
    ("write", "code_points"), [(avif, (9, 16)), (avif, (9, 18)), (avif, (12, 13)), (png, (12, 13))]
)
def test_hdr_and_wide_gamuts_look_as_in_chromium(tab, write, code_points):
    data = write(*code_points)
    tab.set_content(f'<img src="data:image/{write.__name__};base64,{base64.b64encode(data).decode()}">')
    shown = levels(Image.open(io.BytesIO(tab.locator("img").screenshot())))
    assert levels(decode(data, lambda size: 1).pixels) == pytest.approx(shown, abs=12)
    assert levels(SWATCHES) != pytest.approx(shown, abs=12)
