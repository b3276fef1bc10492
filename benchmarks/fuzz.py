"""Fuzz a parser with atheris: python -m benchmarks.fuzz TARGET SECONDS. A finding is saved as crash-*."""

import contextlib
import csv
import io
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["imgspider"]):
    from imgspider.downloader.archives import replay
    from imgspider.downloader.archives.index import ArchiveIndex
    from imgspider.extract import sniff
    from imgspider.extract.fields import dates
    from imgspider.extract.html import walls
    from imgspider.extract.html.document import Document
    from imgspider.extract.html.layout import Layout
    from imgspider.extract.html.links import find_links
    from imgspider.extract.html.refresh import refresh_target
    from imgspider.extract.images import srcset
    from imgspider.extract.page import Page, read_page
    from imgspider.extract.site_files import oembed, opt_outs, sitemaps
    from imgspider.imaging.size import probe_size
    from imgspider.seeds.lists.text import text_rows
    from imgspider.urls.parsing import InvalidUrlError, parse_link

from scrapy import Request

from imgspider.downloader.body_reader import BodyLimit
from imgspider.reasons import LinkError
from imgspider.storage.locations import Location
from tests.support import files
from tests.support.archives import capture
from tests.support.pictures import PROSE, page, photo

URL = "https://a.example/news/boats"


def html(data):
    layout = Layout(Document(data, URL))
    found = read_page(layout, all_images=len(data) % 2 == 0)
    json.dumps([found.title, found.description, found.author], ensure_ascii=False).encode()
    walls.find_wall(layout, URL + "/old", 403), walls.is_empty_shell(layout)
    find_links(layout), refresh_target(layout.document, None), oembed.discover(layout.document, [])


def text(data):
    line = data.decode(errors="replace")
    dates.parse_date(line), dates.date_in_url(line), srcset.parse_srcset(line), opt_outs.directives([line], "bot")
    with contextlib.suppress(InvalidUrlError):
        parse_link(line)


def lists(data):
    with contextlib.suppress(ValueError, csv.Error):
        list(text_rows(io.BytesIO(data), None, str))


def replies(data):
    sniff.sniff(data, None), probe_size(data), sitemaps.parse_sitemap(data, URL), opt_outs.TdmRules(data).reserves("/a")
    if reply := oembed.parse_reply(data):
        oembed.merge(Page(), reply, URL)


def archives(data):
    with tempfile.NamedTemporaryFile() as file, contextlib.closing(ArchiveIndex(None, Location.of("."))) as index:
        file.write(data), file.flush()
        index.add(Location.of(file.name), str), index.finish()
        for headers in ({}, {"Range": "bytes=2-5"}):
            with contextlib.suppress(LinkError, *replay.DAMAGE):
                if found := index.find(URL):
                    replay._replayed(Request(URL, headers=headers), found, BodyLimit(1000))


RECORDS = [
    capture(URL, "<p>text", headers={"Content-Length": "7"}, gzip=False) + capture(URL, type="revisit", status=304, day=2, gzip=False),
    capture(URL, "3\r\n<p>\r\n0\r\n\r\n", headers={"Transfer-Encoding": "chunked", "Content-Encoding": "br"}, gzip=False),
    capture(URL, "text", status=206, headers={"Content-Range": "bytes 0-3/9"}, Truncated="length", gzip=False),
    capture(URL, "<p>text") * 2,
]  # fmt: skip
ARTICLE = {
    "@type": "Article",
    "@id": "a",
    "headline": "B",
    "author": [{"@id": "a"}],
    "image": {"url": "/i"},
    "publisher": {"logo": "/l"},
}
BODY = f"""<main><h1>Boats - X</h1><p class=byline>By <a rel=author href=/author/a>Ada King</a> <time>3 May 2021</time></p>
<figure><a href=b.jpg><picture><source srcset="c.jpg 2x"><img src=a.jpg width=300 alt=x></picture></a><figcaption>y</figcaption></figure>
<div style="background:url(d.jpg)" itemscope><meta itemprop=image content=e.jpg></div>{PROSE}</main>"""
HEAD = f'<script type=application/ld+json>{json.dumps(ARTICLE)}</script><meta http-equiv=refresh content="0;url=/"><link rel=icon sizes=1x1 href=i>'
TARGETS = {
    "html": (html, [page("Boats | X", BODY, HEAD, og_image="/o.jpg", og_video="https://v/"), page("", BODY, "<style>p{background:url(x)}</style>")]),
    "text": (text, ["2021-03-03T10:00:00+01:00", "Wed, 03 Mar 2021 10:00:00 GMT", "3. März 2021", "01/02/2024", "a.jpg 1x, b.jpg 20w", "<http://a:b@c.d/2021/may/03/>"]),
    "archives": (archives, RECORDS),
    "lists": (lists, ['sep=;\nname;url\n"a";http://a.b/\n', '{"url": "a.bc"}\n', "# c\nhttp://a/\tb\n"]),
    "replies": (replies, [files.svg(""), *(photo(1, (9, 9), name) for name in ("JPEG", "WEBP", "AVIF", "TIFF")), "<urlset><url><loc>/a</loc></url></urlset>", '{"html": "<iframe src=https://a>", "width": 1, "type": "photo", "url": "a"}', '[{"location": "/*"}]']),
}  # fmt: skip

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)
        atheris.Setup([sys.argv[0], corpus, f"-max_total_time={sys.argv[2]}", "-timeout=5"], target)
        atheris.Fuzz()
