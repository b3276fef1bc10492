"""Reading archives, on hand-built records."""

import asyncio
import gzip
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request
from scrapy.http import Response

from imgspider.downloader.archives.recorder import Recorder
from imgspider.downloader.archives.replay import Archive
from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.fetch import Fetch, fetched_at
from imgspider.downloader.link_context import LinkContext
from imgspider.reasons import LinkError, SetupError
from tests.support.archives import JPEG, archive, capture, stored
from tests.support.pictures import photo

URL, OTHER = "https://example.com/a", "https://example.com/b"


class Replay:
    def __init__(self, path, fetches_missing=False):
        self.damage, self._loop = [], asyncio.new_event_loop()
        self.archive = Archive(str(path), {}, self.damage.append, fetches_missing=fetches_missing, index=None)
        self.pages = list(self._loop.run_until_complete(self.archive.index()).pages())

    def get(self, url=URL, most=1 << 20, **headers):
        """The reply, or the reason why there is none."""
        fetch = Fetch(LinkContext(5), BodyLimit(most))
        try:
            return self._loop.run_until_complete(self.archive.reply_to(Request(url, headers=headers), fetch))
        except LinkError as error:
            return error.reason

    def __del__(self):
        self._loop.close()


@pytest.fixture
def replay(tmp_path):
    return lambda *records, **options: Replay(archive(tmp_path / "a.warc", *records), **options)


@pytest.mark.parametrize(
    ("later", "status", "body"),
    [({}, 200, b"new"), ({"status": 404}, 404, b"new"), ({"status": 503}, 200, b"old"), ({"status": 304}, 200, b"old")],
)
def test_the_latest_capture_counts_unless_it_says_nothing(replay, later, status, body):
    reply = replay(capture(URL, "new", day=2, **later), capture(URL, "old")).get()
    assert (reply.status, reply.body) == (status, body)


def test_a_reply_has_the_time_of_its_capture(replay):
    assert fetched_at(replay(capture(URL, "x", day=7)).get()) == "2020-03-07T12:00:00+00:00"


def test_a_revisit_has_its_own_head_and_the_body_with_its_digest(replay):
    found = replay(
        capture(OTHER, type="revisit", headers={"X-Robots-Tag": "noai"}, Payload_Digest="sha1:SAME", day=2),
        capture(URL, "shared", Payload_Digest="sha1:SAME"),
    )
    assert (found.get(OTHER).body, found.get(OTHER).headers["X-Robots-Tag"]) == (b"shared", b"noai")
    assert found.pages == [OTHER, URL]


def test_a_revisit_that_got_304_stands_for_the_earlier_capture(replay):
    reply = replay(capture(URL, "old"), capture(URL, type="revisit", status=304, day=9)).get()
    assert (reply.status, reply.body, fetched_at(reply)[:10]) == (200, b"old", "2020-03-09")


def test_a_revisit_of_a_body_that_is_not_there_is_no_capture(replay):
    assert replay(capture(URL, type="revisit", Payload_Digest="sha1:GONE")).get() == "not_archived"


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"3\r\n<p>\r\n4;x\r\ntext\r\n0\r\n\r\n", {"Transfer-Encoding": "chunked"}),
        (b"<p>text", {"Transfer-Encoding": "chunked"}),
        (gzip.compress(b"<p>text"), {"Content-Encoding": "gzip"}),
        (b"<p>text", {"Content-Encoding": "gzip", "Content-Length": "5"}),
        (b"<p>text", {"X-Crawler-Content-Encoding": "gzip", "X-Crawler-Content-Length": "999"}),
    ],
    ids=["chunked", "chunks removed", "compressed", "decompressed", "renamed headers"],
)
def test_a_body_is_the_same_however_it_was_stored(replay, body, headers):
    reply = replay(capture(URL, body, headers=headers)).get()
    assert reply.body == b"<p>text" and CUT not in reply.flags


def test_a_body_is_read_under_the_requests_limit(replay):
    bomb = capture(URL, gzip.compress(b" " * (50 << 20)), headers={"Content-Encoding": "gzip"})
    reply = replay(bomb).get(most=2000)
    assert len(reply.body) == 2000 and CUT in reply.flags


def test_the_start_of_a_page_is_used(replay):
    assert CUT in replay(capture(URL, "<p>te", Truncated="length"), fetches_missing=True).get().flags


@pytest.mark.parametrize(("fetches", "outcome"), [(False, "not_archived"), (True, None)])
def test_the_start_of_a_picture_is_missing(replay, fetches, outcome):
    start = capture(URL, photo(1)[:3000], JPEG, headers={"Content-Length": "9000"})
    assert replay(start, fetches_missing=fetches).get() == outcome


def test_a_range_is_cut_from_a_whole_file(replay):
    reply = replay(capture(URL, "0123456789", "video/mp4")).get(Range="bytes=4-6")
    assert (reply.status, reply.body, reply.headers["Content-Range"]) == (206, b"456", b"bytes 4-6/10")


def test_the_reply_to_a_form_is_not_what_the_address_holds(replay):
    form = capture(URL, "POST /a HTTP/1.1\r\n\r\n", "application/http", type="request", Concurrent_To="<urn:x:1>")
    assert (
        replay(capture(URL, "page"), capture(URL, "thanks", day=2, Record_ID="<urn:x:1>"), form).get().body == b"page"
    )


@pytest.mark.parametrize(
    "saved", ["<https://example.com/a%20b|c>", "https://EXAMPLE.com:443/a b%7cc", "https://example.com/%61%20b%7Cc#top"]
)
def test_an_address_is_found_however_a_tool_spelt_it(replay, saved):
    assert replay(capture(saved, "x")).get("https://example.com/a b|c").body == b"x"


def test_an_http_address_leads_to_its_https_capture(replay):
    assert replay(capture(URL, "x")).get("http://example.com/a").headers["Location"] == URL.encode()


def test_a_resource_record_is_a_reply(replay):
    found = replay(capture(URL, "<p>x", type="resource"), capture("file:///a b.html", "<p>y", type="resource"))
    assert (found.pages, found.get().body) == ([URL], b"<p>x")


def test_only_pages_are_seeds(replay):
    others = (
        capture(OTHER, photo(1), JPEG),
        capture(OTHER + "1", status=301, headers={"Location": URL}),
        capture(OTHER + "2", "gone", status=404),
        capture("https://example.com/robots.txt", "<p>Every address gives this"),
    )
    assert replay(*others, capture(URL, "x"), capture(URL, "y", day=2)).pages == [URL]


THREE = [f"{URL}{number}" for number in range(3)]


def three(**options):
    return [capture(url, f"<p>{url}" + " text" * 50, **options) for url in THREE]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_is_read_in_place(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "a.wacz", "w", method) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("archive/a.warc.gz", b"".join(three()[:2]))
        package.writestr("archive/b.warc", three(gzip=False)[2])
    assert (found := Replay(path)).pages == THREE and all(url.encode() in found.get(url).body for url in THREE)


def test_a_file_that_was_compressed_as_a_whole_is_read(replay):
    first, *others = three(gzip=False)
    found = replay(gzip.compress(first), gzip.compress(b"".join(others)))
    assert (found.pages, found.damage) == (THREE, []) and THREE[2].encode() in found.get(THREE[2]).body


@pytest.mark.parametrize("is_packed", [True, False])
@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-60], lambda data: b"\xff" * 20 + data[20:]], ids=["torn", "garbled"]
)
def test_a_damaged_record_is_named_and_the_rest_is_read(replay, is_packed, spoil):
    first, second, third = three(gzip=is_packed)
    found = replay(first, spoil(second), third)
    assert found.pages == [THREE[0], THREE[2]]
    assert len(found.damage) == 1 and f"a.warc has a damaged record at byte {len(first)}" in found.damage[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (capture(URL, "words", "text/plain", type="conversion"), "is a WET file"),
        (capture(URL, "{}", "application/json", type="metadata"), "is a WAT file"),
        (gzip.compress(b"crawl-data/CC-MAIN/x.warc.gz\n"), "list of its files"),
        (b"url\nhttps://example.com/\n", "is not a WARC or WACZ file"),
        (b"PK\3\4 cut short", "damaged WACZ"),
    ],
    ids=["wet", "wat", "paths", "csv", "zip"],
)
def test_another_kind_of_file_is_called_what_it_is(replay, content, words):
    with pytest.raises(SetupError, match=words):
        replay(content)


SAMPLE = [
    *three(gzip=False),
    capture(OTHER, b"3\r\n<p>\r\n0\r\n\r\n", headers={"Transfer-Encoding": "chunked"}, gzip=False),
    capture(URL, type="revisit", status=304, gzip=False, Refers_To_Target_URI=OTHER),
    capture(f"urn:imgspider:failure:{URL}9", '{"reason": "dns"}', type="resource", gzip=False),
]
EDITS = st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 40), st.binary(max_size=12)), max_size=8)


def edited(data, edits):
    for at, length, new in edits:
        data = data[: (at := at % (len(data) + 1))] + new + data[at + length :]
    return data


@given(inside=EDITS, outside=EDITS, is_packed=st.booleans())
def test_no_damage_breaks_the_reader_or_costs_a_whole_record(tmp_path_factory, inside, outside, is_packed):
    pack = gzip.compress if is_packed else bytes
    spoilt = edited(b"".join(pack(edited(each, inside[at::6])) for at, each in enumerate(SAMPLE)), outside)
    whole = capture("https://example.org/", "<p>whole", gzip=is_packed)
    found = Replay(archive(tmp_path_factory.getbasetemp() / "fuzz.warc", whole, spoilt))
    assert found.get("https://example.org/").body == b"<p>whole"
    assert all(isinstance(found.get(url), Response | str) for url in (*THREE, URL, OTHER, URL + "9"))


def record_pages(folder, count, **options):
    async def write():
        recorder = Recorder(folder, **options)
        for number in range(count):
            await recorder.add_reply(Request(url := f"{URL}{number}"), Response(url, body=photo(number)), None)
        await recorder.close()

    asyncio.run(write())


def test_a_recording_goes_on_in_a_new_file_at_the_limit(tmp_path):
    record_pages(tmp_path, 6, file_bytes=int(1.5 * len(gzip.compress(photo(1)))))
    kinds = [fields["WARC-Type"] for fields, _ in stored(tmp_path)]
    assert kinds.count("response") == 6 and kinds.count("warcinfo") == len(list(tmp_path.iterdir())) >= 3


def test_the_next_run_cuts_off_a_record_that_a_power_cut_tore(tmp_path):
    record_pages(tmp_path, 2)
    (file,) = tmp_path.iterdir()
    file.write_bytes((whole := file.read_bytes()) + capture(URL, photo(9))[:900])
    (tmp_path / f".{file.name}.open").touch()
    Recorder(tmp_path)
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == whole
