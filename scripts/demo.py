"""A small made-up site on loopback. With a port, serve it there; with none, preview one of its pages."""

import contextlib
import random
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

# The colours of the sky's top, the horizon and the nearest ridge.
SCENES = {
    "dawn": ("#35488f", "#ffb27d", "#1d1f3d"),
    "noon": ("#3d8fd6", "#dff1f7", "#17452f"),
    "dusk": ("#2a1747", "#f2675f", "#170f24"),
    "mist": ("#8fa3ad", "#eef1ea", "#33463f"),
    "storm": ("#232a35", "#9fb0a6", "#101815"),
    "frost": ("#6fa8dc", "#fbe9e7", "#42597a"),
    "heath": ("#5b7fc7", "#f7e3b5", "#5a2d52"),
    "moon": ("#05081c", "#3d5a8c", "#04060f"),
}
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<title>Three days on the high ridge | Trail Notes</title>
<meta property="og:site_name" content="Trail Notes"><meta property="og:image" content="/logo.png">
<nav><a href="/"><img src="/logo.png" alt="Trail Notes"></a></nav>
<article><h1>Three days on the high ridge</h1><time datetime="2026-06-21">21 June 2026</time>
<figure><img src="/dawn.jpg" alt="Ridges at dawn"><figcaption>First light from the second camp.</figcaption></figure>
<p>Forty kilometres, two huts and one very early start: the route, the water stops and what we would pack next time.</p>
<img src="/noon.jpg" alt="Green hills at noon"><img src="/dusk.jpg" alt="Sunset"><img src="/dawn-small.jpg">
<img src="/banner.jpg"><img src="/missing.jpg"></article></html>"""
FRAME = """<!doctype html><html lang="en"><meta charset="utf-8">{head}<title>{title} | Trail Notes</title>
<meta property="og:site_name" content="Trail Notes">
<nav><a href="/"><img src="/logo.png" alt="Trail Notes" width="48"></a></nav><main><h1>{title}</h1>{body}</main>
<footer><a rel="license" href="https://creativecommons.org/licenses/by/4.0/">CC BY 4.0</a></footer></html>"""
CAPTIONS = {
    "mist": "Mist lifting from the valley",
    "storm": "A storm gathers over the pass",
    "frost": "Frost on the northern slopes",
    "heath": "Heather in bloom below the summit",
}
ALBUM = "".join(
    f'<figure><a href="/{name}.jpg"><img src="/{name}-small.jpg"></a><figcaption>{caption}</figcaption></figure>'
    for name, caption in CAPTIONS.items()
)
# By file: the title, the body and any more for the head.
PAGES = {
    "index": (
        "Walks in the hills",
        """<p>Routes, huts and photographs from a few years of walking in the hills.</p>
        <a href="/ridge.html">The high ridge</a> <a href="/album.html">Four seasons</a>
        <a href="/night.html">At night</a>""",
        "",
    ),
    "album": ("Four seasons", f"<p>The same hills in every kind of weather, from the door of the hut.</p>{ALBUM}", ""),
    "night": (
        "At night",
        '<img src="/moon.jpg" alt="The moon over the ridge"><p>This photograph is not to be used for training.</p>',
        '<meta name="robots" content="noai">',
    ),
}


@cache
def landscape(name: str) -> Image.Image:
    top, horizon, near = SCENES[name]
    rng = random.Random(name)
    picture = ImageOps.colorize(Image.linear_gradient("L").resize((1500, 1000)), top, horizon, whitepoint=150)
    draw = ImageDraw.Draw(picture)
    draw.circle((rng.randint(300, 1200), rng.randint(260, 420)), 70, "#fff6dc")
    shades = ImageOps.colorize(Image.linear_gradient("L"), horizon, near)
    for ridge in range(5):
        height, outline = 470 + 100 * ridge, []
        for x in range(0, 1551, 50):
            height += rng.randint(-38, 38)
            outline.append((x, height))
        draw.polygon([*outline, (1550, 1000), (0, 1000)], shades.getpixel((0, 75 + 45 * ridge)))
    haze = Image.new("L", picture.size, 128)
    for rows in (12, 30, 80, 200):
        noise = Image.frombytes("L", (rows * 3 // 2, rows), rng.randbytes(rows * rows * 3 // 2))
        haze = Image.blend(haze, noise.resize(picture.size, Image.Resampling.BICUBIC), 0.33)
    return Image.blend(picture, ImageChops.overlay(picture, haze.convert("RGB")), 0.4).filter(ImageFilter.SMOOTH)


class Quiet(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def demo_site(port: int = 0) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ridge.html").write_text(PAGE)
        for file, (title, body, head) in PAGES.items():
            (folder / f"{file}.html").write_text(FRAME.format(title=title, body=body, head=head))
        for scene in SCENES:
            landscape(scene).save(folder / f"{scene}.jpg", quality=88)
            landscape(scene).resize((450, 300)).save(folder / f"{scene}-small.jpg")
        landscape("noon").crop((0, 400, 1500, 600)).save(folder / "banner.jpg")
        logo = Image.new("RGB", (400, 400), "#0f766e")
        ImageDraw.Draw(logo).polygon([(90, 290), (200, 110), (310, 290)], "white")
        logo.save(folder / "logo.png")
        with Server(("127.0.0.1", port), partial(Quiet, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/"
            server.shutdown()


def serve(port: int) -> None:
    try:
        with demo_site(port) as url, contextlib.suppress(KeyboardInterrupt):
            print(f"The demo site is at {url} until you press Ctrl-C.", flush=True)
            threading.Event().wait()
    except OSError as error:
        sys.exit(f"Cannot listen on port {port}: {error.strerror}. Name another, as in: scripts/demo 8090")


def preview() -> None:
    with demo_site() as url:
        print(f"Previewing a demo page at {url}ridge.html\n", flush=True)
        crawl = ["crawl", "preview", "-a", f"url={url}ridge.html", "-s", "IMGSPIDER_ALLOW_NETWORKS=127.0.0.1/32"]
        sys.exit(subprocess.run([sys.executable, "-m", "scrapy", *crawl]).returncode)


if __name__ == "__main__":
    serve(int(sys.argv[1])) if sys.argv[1:] else preview()
