import gzip
import random
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import Headers

from imgspider.downloader.body_reader import BodyLimit, BodyReader
from imgspider.downloader.decompress import zstd

PACKERS = {
    "identity": bytes,
    "gzip": lambda data: gzip.compress(data[:1000]) + gzip.compress(data[1000:]),
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=3),
    "zstd": lambda data: zstd.compress(data[:1000]) + zstd.compress(data[1000:]),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data), quality=3),
}
TEXT = bytes(random.Random(1).choices(b"ab <p>", k=300_000))


def take(encoding, packed, ceiling, step, undecided=False):
    reader = BodyReader(
        BodyLimit(10**7, lambda head, *_: ceiling if len(head) > 5000 else None) if undecided else BodyLimit(ceiling)
    )
    reader.begin(Headers({"Content-Encoding": encoding}), None)
    all(reader.take(packed[at : at + step]) for at in range(0, len(packed), step))
    return reader


@pytest.mark.parametrize("encoding", PACKERS)
@given(st.integers(0, len(TEXT)), st.integers(1, len(TEXT)), st.integers(50, 70_000))
def test_a_body_is_whole_or_is_cut_exactly_at_the_cap(encoding, length, ceiling, step):
    reader = take(encoding, packed := PACKERS[encoding](TEXT[:length]), ceiling, step)
    assert (reader.body(packed), reader.cut) == (TEXT[: min(length, ceiling)], length > ceiling)


@pytest.mark.parametrize("encoding", PACKERS)
@given(st.integers(0, len(TEXT)), st.integers(50, 70_000))
def test_nothing_is_lost_while_the_first_bytes_wait_for_a_decision(encoding, length, step):
    packed = PACKERS[encoding](TEXT[:length])
    assert take(encoding, packed, 100_000, step, undecided=True).body(packed) == TEXT[: min(length, 100_000)]


def test_a_stream_that_says_nothing_for_ever_is_left():
    empty_blocks = gzip.compress(b"")[:10] + b"\0\0\0\xff\xff" * 100_000
    assert take("gzip", empty_blocks, 1000, 5000).cut


@pytest.mark.parametrize("encoding", PACKERS)
@pytest.mark.parametrize(("ceiling", "kept"), [(len(TEXT), len(TEXT)), (len(TEXT) - 1, 100)])
def test_only_the_useful_part_of_a_cut_body_is_kept(encoding, ceiling, kept):
    reader = BodyReader(BodyLimit(ceiling, useful_part=100))
    reader.begin(Headers({"Content-Encoding": encoding}), None)
    reader.take(packed := PACKERS[encoding](TEXT))
    assert reader.body(packed) == TEXT[:kept]
