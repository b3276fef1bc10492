"""A record says only what was seen of its own picture: caption, licence, original and opt-out."""

import json

import pytest

from tests.support.pictures import PROSE, images, page, photo
from tests.support.runs import crawl, exported

BY = "https://creativecommons.org/licenses/by/4.0/"
XMP = '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description {}/></rdf:RDF></x:xmpmeta>'


def listed(folder, *rows):
    (file := folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def test_a_rows_caption_goes_only_to_the_picture_that_its_link_gave(web, tmp_path):
    shop = web.put("/", page(body=f'<img src="{web.image("/shoe.jpg", photo("shoe"))}" alt="A shoe">'))
    rows = [
        {"url": web.redirect("/cat.jpg", shop), "caption": "a tabby cat", "license": BY},
        {"url": web.redirect("/photo?id=2", shop), "caption": "a horse", "license": BY},
        {"url": web.image("/dog.jpg", photo("dog")), "caption": "a dog", "license": BY},
    ]
    run = crawl(tmp_path, urls_file=listed(tmp_path, *rows))
    found = {(row["text"], row["license_id"], row["license_source"]) for row in exported(run.output)}
    assert found == {("A shoe", None, None), ("a dog", "CC-BY-4.0", "input")}


@pytest.mark.parametrize("first", ["a page", "a bare row"])
def test_a_row_keeps_its_caption_when_its_picture_was_met_before(web, tmp_path, first):
    dog = web.image("/dog.jpg", photo("dog"))
    rows = {"url": web.put("/", page(body=images(dog))) if first == "a page" else dog}, {"url": dog, "caption": "a dog"}
    run = crawl(tmp_path, urls_file=listed(tmp_path, *rows), CONCURRENT_REQUESTS=1)
    assert [row["text"] for row in exported(run.output)] == ["a dog"]


def test_each_licence_applies_only_where_it_is_given(web, tmp_path):
    def figure(name, credit, **options):
        return f"<figure>{images(web.image(f'/{name}.jpg', photo(name, **options)))}<figcaption>{credit}</figcaption></figure>"

    figures = [
        figure("rel", f'By Ana, <a rel=license href="{BY}">CC BY</a>'),
        figure("plain", f'By Bo, <a href="{BY}">licence</a>'),
        figure("reserved", "© Cy, all rights reserved"),
        figure("bare", "A pier"),
        figure("file", "A boat", xmp=XMP.format(f'cc:license="{BY}"').encode()),
    ]
    footed = (
        figure("agency", "© Agency. All rights reserved.") + f'<footer><a rel=license href="{BY}">CC BY</a></footer>'
    )
    run = crawl(tmp_path, [web.put("/", page(body=PROSE + "".join(figures))), web.put("/2", page(body=PROSE + footed))])
    assert {
        each["url"].rpartition("/")[2][:-4]: (each["license_id"], each["license_source"]) for each in run.images
    } == {
        **dict.fromkeys(("rel", "plain"), ("CC-BY-4.0", "picture")),
        **dict.fromkeys(("reserved", "bare", "agency"), (None, None)),
        "file": ("CC-BY-4.0", "file"),
    }


def test_an_unrelated_file_at_an_originals_address_is_seen_to_be_so(web, tmp_path):
    names = [*range(6), "banner"]
    for name in names:
        web.image(f"/{name}-300x200.jpg", photo(name, (300, 200)))
        web.image(f"/{name}.jpg", photo("other" if name == "banner" else name, (900, 600)))
    run = crawl(tmp_path, web.put("/", page(body=images(*(f"/{name}-300x200.jpg" for name in names)))))
    assert run.image("/banner-300x200.jpg")["status"] == "ok" and len(exported(run.output)) == len(names)


@pytest.mark.parametrize(
    "shown", ["/image/upload/w_300,e_pixelate_faces/v1/a.jpg", "/a.jpg?w=300&blur=40", "/a.jpg?w=300&mark=logo.png"]
)
def test_a_redaction_or_a_watermark_is_never_undone(web, tmp_path, shown):
    web.fallback = lambda request: request.reply(photo(1, (900, 600)), "image/jpeg")
    web.put("/robots.txt", status=404), web.put("/.well-known/tdmrep.json", status=404)
    run = crawl(tmp_path, web.put("/", page(body=images(web.image(shown, photo(1, (300, 200)))))))
    assert [each["width"] for each in run.images] == [300] and web.paths == ["/", shown]


@pytest.mark.parametrize("where", ["robots.txt", "page", "picture"])
@pytest.mark.parametrize(
    ("name", "value", "refuses"),
    [
        ("Content-Signal", "search=yes, ai-train=no", True),
        ("Content-Usage", "train-ai=n", True),
        ("Content-Signal", "ai-train=yes", False),
    ],
)
def test_a_refusal_of_training_is_an_opt_out(web, tmp_path, where, name, value, refuses):
    if where == "robots.txt":
        web.put("/robots.txt", f"User-agent: *\n{name}: {value}\nAllow: /\n", "text/plain")
    picture = web.image("/a.jpg", photo(1), headers={name: value} if where == "picture" else {})
    run = crawl(tmp_path, web.put("/", page(body=images(picture)), headers={name: value} if where == "page" else {}))
    assert run.image("/a.jpg")["reason"] == ("opted_out" if refuses else None)
    assert bool(list(run.output.rglob("*.jpg"))) != refuses


def test_a_file_may_refuse_data_mining(web, tmp_path):
    xmp = XMP.format('plus:DataMining="http://ns.useplus.org/ldf/vocab/DMI-PROHIBITED-AIMLTRAINING"').encode()
    run = crawl(tmp_path, web.image("/a.jpg", photo(1, xmp=xmp)))
    assert run.image("/a.jpg")["reason"] == "opted_out" and not list(run.output.rglob("*.jpg"))
