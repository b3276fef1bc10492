"""Every text of a picture reaches its export, and the most descriptive is its `text`."""

import json
import struct

import pytest
from PIL import ExifTags, Image

from tests.support.pictures import PROSE, links, page, photo
from tests.support.runs import command, crawl, exported, read_lines, read_records
from tests.support.web import Web

WORDS = "Boats leave the harbour at dawn"


def with_iptc(seed, fields):
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, tag, len(text.encode())) + text.encode() for tag, text in fields)
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block + b"\0" * (len(block) % 2)
    return (data := photo(seed))[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + data[2:]


def with_exif(seed, description, artist=""):
    (exif := Image.Exif()).update({ExifTags.Base.ImageDescription: description, ExifTags.Base.Artist: artist})
    return photo(seed, exif=exif)


XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator><rdf:Seq><rdf:li>Zoë Example</rdf:li></rdf:Seq>
</dc:creator><dc:description><rdf:Alt><rdf:li xml:lang="x-default">{WORDS}</rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()
LINKED_DATA = {"@type": "ImageObject", "contentUrl": "@@", "caption": WORDS, "creator": {"name": "Ann Example"}}
# The markup, with @@ for the picture; the file; and the source and the creator that the export gives.
CASES = {
    "title": (f'<img src="@@" title="{WORDS}">', None, "title", None),
    "lightbox": (
        f'<a href="@@" data-caption="&lt;b&gt;{WORDS}&lt;/b&gt;"><img src="@@"></a>',
        None,
        "data-caption",
        None,
    ),
    "data-title": (
        f'<a href="@@" data-title="{WORDS}"><!----><img src="@@" alt="photo"></a>',
        None,
        "data-title",
        None,
    ),
    "label": (f'<div style="background: url(@@)" role="img" aria-label="{WORDS}"></div>', None, "aria-label", None),
    "json-ld": (
        f'<script type="application/ld+json">{json.dumps(LINKED_DATA)}</script><img src="@@">',
        None,
        "json-ld",
        "Ann Example",
    ),
    "product": (
        f'<div><div><div data-setbg="@@"></div></div><div><h6><a href="/p">{WORDS}</a></h6><h5>$30</h5></div></div>'
        '<div><div data-setbg="/other.jpg"></div><h6>Another thing</h6></div>',
        None,
        "name",
        None,
    ),
    "beside-a-video": (
        f'<li><div><video>Your browser cannot play this video</video><a href="/x"><img src="@@"></a><a href="/x">Show details</a></div><h3>{WORDS}</h3></li>',
        None,
        "name",
        None,
    ),
    "entry": (f'<h2><a href="/e">{WORDS}</a></h2> <a href="/e"><img src="@@"></a>', None, "name", None),
    "note": (f'<p><img src="@@"><br><em>{WORDS}</em></p>', None, "caption", None),
    "credit": (
        f'<figure><img src="@@" alt="{WORDS}"><figcaption>Photo: Example Agency</figcaption></figure>',
        None,
        "alt",
        "Example Agency",
    ),
    "both": (
        f'<figure><img src="@@" alt="IMG_2041.JPG"><figcaption>{WORDS} (Photo: Ann Example)</figcaption></figure>',
        None,
        "caption",
        "Ann Example",
    ),
    "xmp": ('<img src="@@">', photo("xmp", xmp=XMP), "xmp", "Zoë Example"),
    "iptc": ('<img src="@@">', with_iptc("iptc", [(120, WORDS), (80, "Zoë Example")]), "iptc", "Zoë Example"),
    "exif": ('<img src="@@">', with_exif("exif", WORDS, "Ann Example"), "exif", "Ann Example"),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    with Web() as web:
        web.image("/other.jpg", with_exif("other", "OLYMPUS DIGITAL CAMERA"))
        for name, (markup, data, *_) in CASES.items():
            web.image(f"/{name}.jpg", data or photo(name))
            web.put(f"/{name}", page(body=PROSE * 9 + markup.replace("@@", f"/{name}.jpg")))
        run = crawl(tmp_path_factory.mktemp("texts"), [f"{web.origin}/{name}" for name in CASES], render="never")
    return {row["url"].rpartition("/")[2].removesuffix(".jpg"): row for row in exported(run.output)}


@pytest.mark.parametrize("name", CASES)
def test_a_text_is_read_wherever_it_stands(rows, name):
    assert (rows[name]["text"], rows[name]["texts"][0]["source"], rows[name]["creator"]) == (WORDS, *CASES[name][2:])


def test_what_describes_nothing_is_listed_last(rows):
    assert [each["text"] for each in rows["other"]["texts"]] == ["Another thing", "OLYMPUS DIGITAL CAMERA"]


@pytest.fixture
def blog(web):
    web.image("/boat.jpg", photo(1, (1280, 800))), web.image("/copy.jpg", photo(1)), web.image("/bare.jpg", photo(2))
    web.put("/post", page(body='<img src="/boat.jpg" alt="A boat"><img src="/bare.jpg" alt="DSC_0042">'))
    web.put("/other", page(body=f'<figure><img src="/copy.jpg"><figcaption>{WORDS}</figcaption></figure>'))
    return web.put("/", page(body='<img src="/boat.jpg" alt="">' + links("/post", "/other")))


def test_later_pages_and_smaller_copies_pass_their_texts_on(web, blog, tmp_path):
    run = crawl(tmp_path, blog, depth=1)
    bare, boat = sorted(exported(run.output), key=lambda row: row["url"])
    assert boat["texts"] == [{"text": WORDS, "source": "caption"}, {"text": "A boat", "source": "alt"}]
    assert boat["pages"][0] == blog + "post" and sorted(boat["pages"]) == [blog, blog + "other", blog + "post"]
    assert (boat["text"], bare["text"]) == (WORDS, None)
    assert [row["id"] for row in exported(run.output, options=["--where", "text <> ''"])] == [boat["id"]]
    assert len(read_records(run.output / "sightings.jsonl")) == 3


def test_a_page_that_opts_out_gives_no_text_to_a_picture_that_another_shows(web, blog, tmp_path):
    web.put("/post", page(body='<img src="/boat.jpg" alt="Not for training">'), headers={"X-Robots-Tag": "noai"})
    assert "Not for training" not in str(exported(crawl(tmp_path, blog, depth=1).output))


def test_forget_reaches_sightings_and_a_feed_gets_them_only_if_it_asks(web, blog, tmp_path):
    asking = {"format": "jsonlines", "item_classes": ["imgspider.items.SightingsItem"]}
    feeds = {str(tmp_path / "all.jsonl"): {"format": "jsonlines"}, str(tmp_path / "seen.jsonl"): asking}
    given = {"depth": 1, "FEEDS": json.dumps(feeds), "JOBDIR": tmp_path / "job"}
    run = crawl(tmp_path, blog, **given)
    assert {each["type"] for each in read_lines(tmp_path / "all.jsonl")} == {"preview", "image"}
    assert read_lines(tmp_path / "seen.jsonl") == read_lines(run.output / "sightings.jsonl")
    command("forget", run.output, "--url", web.origin + "/boat.jpg", "--yes", status=1)
    crawl(tmp_path, blog, **given)
    for file in (run.output / "sightings.jsonl", tmp_path / "seen.jsonl"):
        assert "bare.jpg" in file.read_text() and "boat" not in file.read_text()


def test_a_list_gives_its_caption_licence_and_creator_in_any_case(web, tmp_path):
    url = web.image("/a.jpg", with_exif(1, WORDS))
    (listed := tmp_path / "list.csv").write_text(f"URL,TEXT,LICENSE,Creator\n{url},IMG_1.jpg,CC0-1.0,Ann Example\n")
    (row,) = exported((run := crawl(tmp_path, urls_file=listed)).output)
    assert (row["text"], row["creator"], row["pages"]) == ("IMG_1.jpg", "Ann Example", [])
    assert [each["source"] for each in row["texts"]] == ["input", "exif"]
    command("export", run.output, "--format", "webdataset", "--to", tmp_path / "shards")
    assert "| CC0-1.0 | 1 |" in (tmp_path / "shards" / "README.md").read_text()


def test_a_text_that_many_pictures_share_comes_after_their_own(web, tmp_path):
    markup = "".join(f'<img src="/{n}.jpg" title="From the {WORDS} series" alt="Boat {n} aground">' for n in range(5))
    web.fallback = lambda request: request.reply(photo(request.path), "image/jpeg")
    web.put("/robots.txt", "", "text/plain"), web.put("/.well-known/tdmrep.json", status=404)
    rows = exported(crawl(tmp_path, web.put("/", page(body=markup))).output)
    assert sorted(row["text"] for row in rows) == [f"Boat {n} aground" for n in range(5)]


def test_the_panels_of_a_figure_share_its_numbered_caption(web, tmp_path):
    cells = "".join(f'<td><img src="{url}"></td>' for url in (web.image(f"/{name}.jpg", photo(name)) for name in "ab"))
    body = f'<div class="figure"><table><tr>{cells}</tr></table><p><b>Figure 2.</b> {WORDS}</p> </div>'
    run = crawl(tmp_path, web.put("/", page(body=body)))
    assert [row["text"] for row in exported(run.output)] == [f"Figure 2. {WORDS}"] * 2
