"""Verdicts that take more than one page, or more than the first copy, to get right."""

import random
from itertools import count

import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

from tests.support.pictures import PROSE, chart, detailed, emblem, encode, images, page, photo, wordmark
from tests.support.runs import Run, command, crawl, exported, read_lines, start_crawl

BY = '<a rel="license" href="https://creativecommons.org/licenses/by/4.0/">Licence</a>'
ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1}
in_both_orders = pytest.mark.parametrize("order", [1, -1])


def figure(path, caption):
    return f"<figure>{images(path)}<figcaption>{caption}</figcaption></figure>"


def tags(**given):
    (exif := Image.Exif()).update({ExifTags.Base[name]: value for name, value in given.items()})
    return exif.tobytes()


def stored(run):
    return sorted(file.name for file in (run.output / "images").rglob("*.*") if ".withdrawn" not in file.parts)


@in_both_orders
def test_a_flat_product_on_a_listing_is_kept_for_its_own_page(web, tmp_path, order):
    web.image("/sign.png", encode(wordmark((900, 300)), "PNG"))
    listing = web.put("/shop", page("Shop", f'{PROSE}<a href="/">{images("/sign.png")}</a>'))
    product = '<script type="application/ld+json">{"@type": "Product", "name": "Sign", "image": "/sign.png"}</script>'
    own = web.put("/sign", page("Sign", f"<h1>Sign</h1>{images('/sign.png')}{PROSE}", product))
    assert crawl(tmp_path / "alone", listing).image("/sign.png")["reason"] == "furniture"
    run = crawl(tmp_path, [listing, own][::order], **ONE_AT_A_TIME)
    assert (run.output / "images" / run.image("/sign.png")["path"]).is_file()


def test_captioned_portraits_and_those_of_a_staff_page_are_no_avatars(web, tmp_path):
    names = ["ann-headshot", *(f"staff/{name}-avatar" for name in ("bo", "cy", "di", "ed"))]
    urls = [web.image(f"/{name}.jpg", photo(name, (500, 500))) for name in names]
    staff = "".join(f'<div class="person"><img class="avatar" src="{url}"><h3>Name</h3></div>' for url in urls[1:])
    pages = [
        web.put("/talk", page("A talk", f"<article>{PROSE}{figure(urls[0], 'Ann Example at the pier')}</article>")),
        web.put("/staff", page("Our staff", f"<main><h1>Our staff</h1>{staff}</main>")),
    ]
    assert [record["status"] for record in crawl(tmp_path, pages).images] == ["ok"] * 5


def test_one_captioned_diagram_in_four_languages_is_kept_once(web, tmp_path):
    diagram = encode(chart([10, 60, 30, 90]), "PNG")
    pages = [
        web.put(f"/{each}/", page(each, PROSE + figure(web.image(f"/{each}/diagram.png", diagram), f"Sales {each}")))
        for each in ("en", "de", "fr", "ja")
    ]
    assert sorted(record["status"] for record in crawl(tmp_path, pages).images) == ["duplicate"] * 3 + ["ok"]


@pytest.mark.parametrize(
    ("name", "data"), [("removed.jpg", photo(1)), ("a7.png", emblem((600, 400)))], ids=["name", "flat"]
)
def test_rows_that_redirect_to_a_stand_in_are_placeholders(web, tmp_path, name, data):
    rows = [f"{web.redirect(f'/{number}.jpg', web.image('/' + name, data))},Dead row {number}" for number in range(12)]
    (file := tmp_path / "rows.csv").write_text(
        "\n".join(["url,caption", *rows, web.image("/b.jpg", photo(2)) + ",Boats"])
    )
    run = crawl(tmp_path, urls_file=file)
    assert [row["text"] for row in exported(run.output)] == ["Boats"]
    assert {record["reason"] for record in run.images} == {"placeholder", None}


@in_both_orders
@pytest.mark.parametrize("lesser", ["crop", "upright copy"])
def test_the_whole_original_is_kept_whichever_came_first(web, tmp_path, order, lesser):
    whole = detailed(1, (1600, 1067))
    if lesser == "crop":
        best, other = encode(whole), encode(ImageOps.fit(whole, (1080, 1080)))
    else:
        best, other = encode(whole.rotate(90, expand=True), exif=tags(Orientation=6)), encode(whole.resize((1024, 683)))
    pages = [
        web.put(f"/{at}", page(body=images(web.image(f"/{at}.jpg", data)))) for at, data in enumerate((best, other))
    ]
    run = crawl(tmp_path, pages[::order], **ONE_AT_A_TIME)
    assert (run.output / "images" / run.image("/0.jpg")["path"]).read_bytes() == best
    assert run.image("/1.jpg")["duplicate_of"] == run.image("/0.jpg")["id"]
    assert len(list((run.output / "images" / "full").rglob("*.jpg"))) == 1


def scanned(number):
    sheet, rng, font = Image.new("L", (600, 840), 245), random.Random(number), ImageFont.load_default(13)
    for line in range(40):
        words = ("".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(14))
        ImageDraw.Draw(sheet).text((50, 55 + 18 * line), " ".join(words)[:80], 30, font)
    return sheet


@pytest.mark.slow
def test_copies_are_found_among_hundreds_of_scanned_pages(web, tmp_path):
    urls = []
    for number in range(300):
        urls.append(web.image(f"/{number}.jpg", encode(sheet := scanned(number))))
        if number % 15 == 0:
            urls.append(web.image(f"/{number}-small.jpg", encode(sheet.resize((450, 630), Image.Resampling.LANCZOS))))
    run = crawl(tmp_path, urls)
    by_id = {record["id"]: record["url"] for record in run.images}
    copies = {record["url"]: by_id[record["duplicate_of"]] for record in run.images if record["duplicate_of"]}
    assert len(copies) >= 19 and all(url.replace("-small", "") == kept for url, kept in copies.items())


@in_both_orders
def test_pages_that_share_a_picture_and_a_slogan_each_get_their_own(web, tmp_path, order):
    shared = {"og_image": web.image("/site.jpg", photo("site", (1200, 630))), "og_description": "All about the coast"}
    for name in ("boats", "nets", "gulls"):
        body = f"<article><h1>On {name}</h1>{images(web.image(f'/{name}.jpg', photo(name, (1000, 700))))}"
        body += (
            f"<p>This is a long story about the {name} of the harbour, and of those who depend on them.</p></article>"
        )
        web.put(f"/{name}", page(f"On {name}", body, **shared))
    run = crawl(tmp_path, [f"{web.origin}/{name}" for name in ("boats", "nets", "gulls")][::order], **ONE_AT_A_TIME)
    assert len(run.previews) == 3
    for card in run.previews:
        assert card["thumbnail_url"] == card["url"] + ".jpg" and card["url"].rpartition("/")[2] in card["description"]


@in_both_orders
def test_a_picture_whose_own_page_says_noai_leaves_records_feeds_and_the_store(web, tmp_path, order):
    shown = images(web.image("/a.jpg", photo(1)))
    pages = [
        web.put("/index", page(body=shown)),
        web.put("/own", page("Own", shown, '<meta name="robots" content="noai">')),
    ]
    run = crawl(tmp_path, pages[::order], options=("-o", tmp_path / "feed.jsonl"), **ONE_AT_A_TIME)
    fed = [item for item in read_lines(tmp_path / "feed.jsonl") if item["type"] == "image"]
    assert run.images == fed and fed[0]["reason"] == "opted_out"
    assert stored(run) == [] and not any(card["thumbnail_path"] for card in run.previews)


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("/.well-known/tdmrep.json", '[{"location": "/", "tdm-reservation": 1}]'),
        ("/robots.txt", "User-agent: *\nContent-Signal: ai-train=no\nAllow: /"),
    ],
)
def test_a_host_on_the_way_may_reserve_a_picture(web, other_web, tmp_path, path, rules):
    other_web.put(path, rules, "text/plain")
    moved = web.redirect("/a.jpg", other_web.image("/b.jpg", photo(1)))
    for name, seed in (("page", web.put("/", page(body=images(moved)))), ("row", moved)):
        run = crawl(tmp_path / name, seed)
        assert [record["reason"] for record in run.images] == ["opted_out"] and stored(run) == []


def test_a_reservation_or_a_credit_overrules_the_pages_licence(web, tmp_path):
    notice = b"All rights reserved"
    iptc = (
        b"Photoshop 3.0\0"
        + b"8BIM\4\4\0\0"
        + (5 + len(notice)).to_bytes(4)
        + b"\x1c\2\x74"
        + len(notice).to_bytes(2)
        + notice
    )
    files = {name: photo(name) for name in ("plain", "agency", "elsewhere")}
    files["exif"] = photo("exif", exif=tags(Copyright=notice.decode()))
    files["iptc"] = b"\xff\xd8\xff\xed" + (len(iptc) + 2).to_bytes(2) + iptc + photo("iptc")[2:]
    alts = {"agency": "Boats at dawn. Photo: Reuters"}
    body = "".join(
        f'<img src="{web.image(f"/{name}", data)}" alt="{alts.get(name, "")}">' for name, data in files.items()
    )
    pages = [
        web.put("/", page(body=f"<main>{body}{PROSE}</main><footer>{BY}</footer>")),
        web.put("/b", page(body=figure("/elsewhere", "Nets. All rights reserved."))),
    ]
    found = {row["url"].rpartition("/")[2]: row["license_id"] for row in exported(crawl(tmp_path, pages).output)}
    assert found == dict.fromkeys(files) | {"plain": "CC-BY-4.0"}


def test_a_caption_gives_its_whole_licence_or_none(web, tmp_path):
    government = '<a href="https://www.nationalarchives.gov.uk/doc/open-government-licence/version/3/">OGL</a>'
    expected = {
        "Boats, CC BY\u2011NC\u2011ND 4.0": "CC-BY-NC-ND-4.0",
        "Boats, CC BY\u2013NC\u2013ND 4.0": "CC-BY-NC-ND-4.0",
        "This picture is not covered by the CC BY 4.0 licence": None,
        "The 250 cc 0-60 run": None,
        "Boats, CC BY-SA 3.0 de": "CC-BY-SA-3.0-DE",
        f"Boats, {government}": "OGL-UK-3.0",
    }
    captions = [*expected, "Photo: Ann Example, public domain"]
    pages = [
        web.put(f"/{at}", page(body=figure(web.image(f"/{at}.jpg", photo(at)), each)))
        for at, each in enumerate(captions)
    ]
    *records, last = sorted(crawl(tmp_path, pages).images, key=lambda record: record["url"])
    assert [record["license_id"] for record in records] == list(expected.values())
    assert (last["creator"], last["license"].lower()) == ("Ann Example", "public domain")


def test_forget_knows_a_picture_by_the_address_that_its_page_shows(web, tmp_path):
    for name in ("a", "b", "c"):
        web.image(f"/{name}.jpg", photo(name, (1200, 750))), web.image(f"/{name}s.jpg", photo(name, (320, 200)))
    body = f'<img src="/as.jpg" srcset="/a.jpg 1200w"><a href="/b.jpg">{images("/bs.jpg")}</a>{images("/c.jpg")}'
    output = crawl(tmp_path, web.put("/", page(body=body))).output
    command("forget", output, "--url", web.origin + "/as.jpg", "--url", web.origin + "/bs.jpg", "--yes")
    assert [row["url"] for row in exported(output)] == [web.origin + "/c.jpg"]
    assert "/nowhere" in command("forget", output, "--url", web.origin + "/nowhere", "--yes", status=1).stderr


def test_a_gallery_whose_rendering_times_out_says_so_and_is_retried(chromium, web, tmp_path):
    def shell(script):
        return web.put("/", page("Gallery", f'<div id="root"></div><script>{script}</script>'))

    web.image("/a.jpg", photo(1))
    draw, quick = "root.innerHTML = '<img src=/a.jpg>'", {"IMGSPIDER_RENDER_TIMEOUT": 2}
    before = crawl(tmp_path / "1", shell(draw))
    slow = crawl(tmp_path / "2", shell("while (true);"), **quick)
    assert (slow.preview()["status"], slow.preview()["retryable"], slow.images) == ("ok", True, [])
    assert "browser" in slow.preview()["detail"] and slow.summary["renderings_failed"] == 1
    assert '"removed"' not in command("changes", before.output, slow.output).stdout
    shell(draw)
    assert crawl(tmp_path / "3", retry=slow.output).image("/a.jpg")["status"] == "ok"


def test_runs_that_share_an_output_lose_nothing_while_one_settles(web, tmp_path):
    seeds = []
    for site in range(4):
        shown = [web.image(f"/{site}-{size}.jpg", photo(site, (size, size * 5 // 8))) for size in (400, 800)]
        seeds.append(web.put(f"/{site}", page(body=images(*shown))))
    started = [start_crawl(tmp_path / str(at), url, IMGSPIDER_OUTPUT=tmp_path / "all") for at, url in enumerate(seeds)]
    assert [(each.communicate(), each.returncode)[1] for each in started] == [0] * 4
    assert sorted(record["status"] for record in Run(tmp_path / "all").images) == ["duplicate"] * 4 + ["ok"] * 4


NOAI = '<meta name="robots" content="noai">'


@pytest.fixture
def night(tmp_path):
    numbers, memory = count(), {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "images"}
    return lambda seeds: crawl(tmp_path / str(next(numbers)), seeds, RETRY_TIMES=0, **memory)


@pytest.mark.slow
def test_a_later_opt_out_reaches_the_copies_until_it_is_lifted(web, night, tmp_path):
    # For each of three pictures, which of its two copies opts out, and how.
    objections = {1: ("large", "page"), 2: ("small", "page"), 3: ("small", "header")}

    def show(picture, name, objection=None):
        data = encode(detailed(picture, (1200, 800)).resize((1200, 800) if name == "large" else (600, 400)))
        refusal = {"headers": {"X-Robots-Tag": "noai"}, "status": 203} if objection == "header" else {}
        shown = images(web.image(f"/{name}{picture}.jpg", data, **refusal))
        return web.put(f"/{name}{picture}", page(f"{name} {picture}", shown, NOAI * (objection == "page")))

    runs = [night(pages := [show(picture, name) for picture in objections for name in ("large", "small")])]
    for picture, (name, how) in objections.items():
        show(picture, name, how)
    for _ in range(2):
        runs.append(night(pages))
        assert {record["reason"] for record in runs[-1].images} == {"opted_out"} and not list(tmp_path.rglob("*.jpg"))
        assert exported(runs[-1].output) == exported(*(run.output for run in runs)) == []
    for picture, (name, _) in objections.items():
        show(picture, name)
    assert [row["width"] for row in exported(night(pages).output)] == [1200] * 3


@pytest.mark.slow
def test_what_a_page_said_holds_while_it_is_down(web, night):
    shown = images(web.image("/a.jpg", photo(1)), web.image("/b.jpg", photo(2)))
    pages = [
        web.put("/", page("Index", f"<main>{shown}{PROSE}</main><footer>{BY}</footer>")),
        web.put("/a", page("Mine", images("/a.jpg"), NOAI)),
        web.put("/b", page("Boats", figure("/b.jpg", "Boats. All rights reserved."))),
    ]
    for status in (None, 500, 500, 404):
        for path in ("/a", "/b") if status else ():
            web.put(path, status=status)
        found = sorted((row["url"][-5:], row["license_id"]) for row in exported(night(pages).output))
        assert found == ([("a.jpg", "CC-BY-4.0"), ("b.jpg", "CC-BY-4.0")] if status == 404 else [("b.jpg", None)])


def test_an_opt_out_covers_the_pictures_that_max_images_cuts_off(web, tmp_path):
    urls = [web.image(f"/{number}.jpg", photo(number)) for number in range(25)]
    pages = [web.put("/own", page("Own", images(*urls), NOAI)), web.put("/other", page("Other", images(urls[-1])))]
    assert {record["reason"] for record in crawl(tmp_path, pages).images} == {"opted_out"}


@pytest.mark.parametrize("folder", ["first", "second"])
def test_an_opt_out_that_a_retry_finds_removes_the_first_runs_files(web, tmp_path, folder):
    pages = [web.put("/", page(body=images(web.image("/a.jpg", photo(1))))), web.put("/own", status=500)]
    first = crawl(tmp_path / "first", pages, RETRY_TIMES=0)
    assert stored(first)
    web.put("/own", page("Own", images("/a.jpg"), NOAI))
    crawl(tmp_path / folder, retry=first.output)
    assert stored(first) == []


def test_an_original_that_fails_for_now_is_not_replaced_by_its_small_copy(web, night):
    web.image("/s.jpg", photo(1, (640, 400))), web.put("/large.jpg", status=500)
    pages = [web.put("/", page(body='<img src="/s.jpg" srcset="/s.jpg 640w, /large.jpg 1280w">'))]
    assert night(pages).image("/large.jpg")["retryable"]
    web.image("/large.jpg", photo(1, (1280, 800)))
    second = night(pages)
    web.put("/large.jpg", status=500)
    assert [row["width"] for row in exported(second.output, night(pages).output)] == [1280]
