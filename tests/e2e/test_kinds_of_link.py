"""Files, players, walls, encodings and redirects: one run, one link for each."""

import gzip
import json
import zlib

import brotli
import pytest

from imgspider.downloader.decompress import zstd
from tests.support import files
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import crawl
from tests.support.web import Web

CYRILLIC, CHINESE = "Привет, мир", "你好，世界的朋友们"
PLAYER = (
    '<iframe src="https://player.example/1" width="640" height="360" onload="steal()"></iframe><script>x()</script>'
)


def add_files(web):
    web.put("/photo", photo(1, (900, 600), "PNG"), "text/html")
    web.put("/paper.pdf", files.pdf(), "application/octet-stream")
    web.put("/broken.pdf", files.pdf()[:60] + bytes(2000), "application/pdf")
    web.put("/song", files.mp3("Sea Shanty", "The Crew", photo("cover", (500, 500))), None)
    web.put("/clip", files.MP4, "application/octet-stream")
    web.put("/drawing", files.svg('<rect width="300" height="200" fill="red"/><circle r="90"/>'), "text/plain")
    web.put(
        "/download",
        b"PK\x03\x04" + bytes(5000),
        None,
        headers={"Content-Disposition": "attachment; filename*=UTF-8''b%C3%BCcher.zip"},
    )
    web.put("/notes.txt", "BMW is not a bitmap, though it starts like one.", "text/plain")
    web.put("/no-type", page("Sniffed"), None)
    web.put("/false-type.jpg", page("Sniffed"), "image/jpeg")
    web.on("/radio", lambda request: request.stream(b"\1\2", files.MP3_FRAME, "audio/mpeg", pause=0.01))
    web.on(
        "/icy",
        lambda request: request.write(b"ICY 200 OK\r\nContent-Type: audio/mpeg\r\n\r\n" + files.MP3_FRAME * 5000),
    )
    web.on("/disc.iso", lambda request: request.stream(b"", bytes(65536), "text/html", {"Content-Length": 4 << 30}))


def add_pages(web):
    meta = '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">'
    web.put("/cp1251", page(CYRILLIC, head=meta).encode("cp1251"), "text/html")
    web.put("/undeclared", page(CHINESE).encode(), "text/html")
    web.put("/bom", page(CYRILLIC).encode("utf-8-sig"), "text/html; charset=iso-8859-1")
    web.put("/utf-16", page(CYRILLIC).encode("utf-16"), "text/html")
    html = page("Unpacked").encode()
    packed = {
        "gzip": gzip.compress(html),
        "br": brotli.compress(html),
        "zstd": zstd.compress(html),
        "deflate": zlib.compress(html),
    }
    for name, body in packed.items():
        web.put(f"/{name}", body, headers={"Content-Encoding": name})
    web.put("/raw-deflate", zlib.compress(html, wbits=-15), headers={"Content-Encoding": "deflate"})
    web.put("/false-encoding", html, headers={"Content-Encoding": "UTF-8"})
    web.put("/3mb", page("Long", PROSE * 31_000))
    web.on("/endless", lambda request: request.stream(page("Long").encode(), PROSE.encode() * 500))
    web.put("/target", page("Arrived", head='<link rel="canonical" href="/">'))
    web.put("/refresh", page("Wait", head="<meta http-equiv=REFRESH content=\"0; URL='/target'\">"))
    web.put("/refresh-header", page("Wait"), headers={"Refresh": "0;url=/target"})
    web.put("/reloads", page("Live", head='<meta http-equiv="refresh" content="300; url=/target">'))
    web.put("/refresh-a", page(head='<meta http-equiv="refresh" content="0;url=/refresh-b">'))
    web.put("/refresh-b", page(head='<meta http-equiv="refresh" content="0;url=/refresh-a">'))
    web.redirect("/loop", "/loop")
    web.redirect("/to-file", "file:///etc/passwd")
    web.redirect("/to-nowhere", "http://[bad")
    web.redirect("/latin-1-location", "/target?caf\xe9")
    web.redirect("/set-cookie", "/cookie", **{"Set-Cookie": "seen=1"})
    web.on(
        "/cookie",
        lambda request: (
            request.reply(page("Arrived"))
            if request.headers["Cookie"] == "seen=1"
            else request.reply(status=302, headers={"Location": "/set-cookie"})
        ),
    )
    web.put("/%C3%BC%20x", page("Arrived"))


def add_walls(web):
    challenge = page("Just a moment...", "<h1>example.com</h1><p>Enable JavaScript and cookies to continue</p>")
    web.put("/challenge", challenge, status=403)
    web.put("/challenge-200", challenge)
    web.put("/challenge-header", b"", status=503, headers={"cf-mitigated": "challenge"})
    web.put("/consent", page("Before you continue to Example", "<p>We use cookies.</p><button>Accept all</button>"))
    web.put("/login", page("Sign in", "<form><input type=password></form>"))
    web.redirect("/private", "/login?next=/private")
    web.put(
        "/about-walls",
        page("Just a moment", "<h1>Just a moment</h1><p>Verify you are human, it says.</p>" + PROSE * 20),
    )
    web.put(
        "/cookie-banner", page("Boats", f"<div class=cookie-banner>We use cookies <button>Accept</button></div>{PROSE}")
    )


def add_embeds(web):
    def offering(name, reply, content_type="application/json", status=200, **meta):
        endpoint = web.put(
            f"/oembed/{name}", reply if isinstance(reply, str) else json.dumps(reply), content_type, status=status
        )
        link = f'<link rel="alternate" type="application/json+oembed" href="{endpoint}">'
        web.put(f"/{name}", page("Tab", head=link, **meta))

    video = {"type": "video", "version": "1.0", "title": "Provider's", "author_name": "Ada Lovelace", "html": PLAYER}
    web.image("/still.jpg", photo("still"))
    offering("merged", video | {"width": "480", "height": None}, og_title="Own title", og_description="Own words")
    offering("filled", video | {"thumbnail_url": web.origin + "/still.jpg"})
    offering("scripted", video | {"html": "<blockquote>Hi</blockquote><script src=https://x.example/w.js></script>"})
    offering("insecure", video | {"html": '<iframe src="javascript:alert(1)"></iframe>'})
    offering("html-reply", page("Not JSON"), "text/html", og_title="Own title")
    offering("gone-reply", video, status=404, og_title="Own title")
    offering(
        "entities",
        files.entity_bomb("oembed") + "<oembed><title>&e9;</title></oembed>",
        "text/xml",
        og_title="Own title",
    )
    xml = web.put("/oembed/xml", "<oembed><type>link</type><title>From XML</title></oembed>", "text/xml")
    web.put(
        "/by-header",
        page("Tab"),
        headers={"Link": f'</x.css>; rel=preload, <{xml}>; rel="alternate"; type="text/xml+oembed"'},
    )
    web.put("/watch/1", "No bots", status=403)
    web.put("/oembed/provider.json", json.dumps(video), "application/json")
    web.put(
        "/player",
        page(
            twitter_player="https://player.example/2?a=1&amp;b=&quot;",
            head='<meta name="twitter:player:width" content="640">',
        ),
    )
    web.put("/og-video", page(og_video="https://player.example/3"))
    return [
        {
            "endpoints": [
                {"url": "https://x.example"},
                {"schemes": [f"{web.origin}/watch/*"], "url": web.origin + "/oembed/provider.{format}"},
            ]
        }
    ]


@pytest.fixture(scope="module")
def site():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    add_files(site), add_pages(site), add_walls(site)
    (folder / "providers.json").write_text(json.dumps(add_embeds(site)))
    urls = [site.origin + path for path in site.routes if not path.startswith(("/oembed/", "/%C3"))]
    urls += [f" \u200b<127.0.0.1:{site.port}/ü x> ", "ftp://127.0.0.1/x", "not a link"]
    run = crawl(folder, urls, images="best", render="never", IMGSPIDER_OEMBED_PROVIDERS=folder / "providers.json")
    assert len(run.previews) == len(urls)
    return run


EXPECTED = {
    "/photo": {"kind": "image", "format": "png", "content_type": "image/png", "thumbnail_width": 900, "thumbnail_source": "link"},
    "/paper.pdf": {"kind": "pdf", "title": "Tide tables", "author": "Ada Lovelace", "published_at": "2024-01-31"},
    "/broken.pdf": {"status": "ok", "kind": "pdf", "title": "broken.pdf", "thumbnail_path": None},
    "/song": {"kind": "audio", "title": "Sea Shanty", "author": "The Crew", "thumbnail_width": 500, "thumbnail_url": None},
    "/clip": {"kind": "video", "content_type": "video/mp4", "byte_size": len(files.MP4)},
    "/drawing": {"kind": "image", "format": "svg", "thumbnail_width": 300, "thumbnail_color": "#ff0000"},
    "/download": {"kind": "file", "title": "bücher.zip", "content_type": "application/zip", "byte_size": 5004},
    "/notes.txt": {"kind": "file", "content_type": "text/plain"},
    "/radio": {"kind": "audio", "byte_size": None},
    "/icy": {"kind": "audio"},
    "/disc.iso": {"kind": "file", "byte_size": 4 << 30},
    **{link: {"kind": "page", "title": "Sniffed"} for link in ("/no-type", "/false-type.jpg")},
    **{link: {"title": CYRILLIC} for link in ("/cp1251", "/bom", "/utf-16")},
    "/undeclared": {"title": CHINESE},
    **{link: {"title": "Unpacked"} for link in ("/gzip", "/br", "/zstd", "/deflate", "/raw-deflate", "/false-encoding")},
    **{link: {"title": "Long", "truncated": True} for link in ("/3mb", "/endless")},
    **{link: {"title": "Arrived"} for link in ("/refresh", "/refresh-header", "/cookie", "/latin-1-location", "/ü x")},
    "/reloads": {"title": "Live"},
    **{link: {"reason": "redirect_loop"} for link in ("/loop", "/refresh-a")},
    **{link: {"reason": "invalid_url"} for link in ("/to-file", "/to-nowhere", "ftp://127.0.0.1/x", "not a link")},
    **{link: {"reason": "bot_wall", "title": None} for link in ("/challenge", "/challenge-200", "/challenge-header")},
    "/consent": {"reason": "consent_wall", "title": None},
    "/private": {"reason": "login_wall", "title": None},
    **{link: {"status": "ok"} for link in ("/login", "/about-walls", "/cookie-banner")},
    "/merged": {"title": "Own title", "description": "Own words", "author": "Ada Lovelace", "embed_width": 480, "embed_height": 360},
    "/filled": {"title": "Provider's", "thumbnail_source": "oembed", "thumbnail_width": 640},
    **{link: {"embed_html": None, "author": "Ada Lovelace"} for link in ("/scripted", "/insecure")},
    **{link: {"status": "ok", "title": "Own title"} for link in ("/html-reply", "/gone-reply", "/entities")},
    "/by-header": {"title": "From XML"},
    "/watch/1": {"status": "ok", "title": "Provider's", "embed_width": 640},
    "/player": {"embed_width": 640, "embed_height": None},
}  # fmt: skip


@pytest.mark.parametrize("link", EXPECTED)
def test_each_link_gets_its_record(run, link):
    preview = run.preview(link)
    assert {name: preview[name] for name in EXPECTED[link]} == EXPECTED[link]


def test_a_pdfs_first_page_is_its_thumbnail(run):
    thumbnail = run.thumbnail("/paper.pdf")
    assert thumbnail.size == (300, 400)
    assert thumbnail.getpixel((100, 300)) == pytest.approx((0, 0, 255), abs=8)


def test_the_three_addresses_stay_apart(run, site):
    preview = run.preview("/refresh")
    assert [preview[name].removeprefix(site.origin) for name in ("url", "final_url", "canonical_url")] == [
        "/refresh",
        "/target",
        "/",
    ]


def test_an_embed_is_one_sandboxed_iframe_of_our_own_making(run):
    html = run.preview("/merged")["embed_html"]
    assert html.startswith('<iframe src="https://player.example/1" width="480" height="360" sandbox=')
    assert "onload" not in html and "<script" not in html
    assert 'src="https://player.example/2?a=1&amp;b=%22"' in run.preview("/player")["embed_html"]
    assert "player.example/3" in run.preview("/og-video")["embed_html"]


def test_a_huge_download_is_left_within_its_first_megabytes(run, site):
    (download,) = site.asked("/disc.iso")
    assert download.sent < 16 << 20  # what the kernel's buffers take
    assert run.summary["bytes_downloaded"] < 8 << 20


def test_a_wall_is_not_asked_twice(run, site):
    assert len(site.asked("/challenge-header")) == len(site.asked("/challenge")) == 1
