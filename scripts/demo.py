"""Serve a small made-up site on loopback, and preview it."""

import random
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps

# The colours of the sky's top, the horizon and the nearest ridge.
SCENES = {
    "dawn": ("#35488f", "#ffb27d", "#1d1f3d"),
    "noon": ("#3d8fd6", "#dff1f7", "#17452f"),
    "dusk": ("#2a1747", "#f2675f", "#170f24"),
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
    return picture.filter(ImageFilter.SMOOTH)


class Quiet(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def demo_site() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ridge.html").write_text(PAGE)
        for scene in SCENES:
            landscape(scene).save(folder / f"{scene}.jpg", quality=88)
        landscape("dawn").resize((450, 300)).save(folder / "dawn-small.jpg")
        landscape("noon").crop((0, 400, 1500, 600)).save(folder / "banner.jpg")
        logo = Image.new("RGB", (400, 400), "#0f766e")
        ImageDraw.Draw(logo).polygon([(90, 290), (200, 110), (310, 290)], "white")
        logo.save(folder / "logo.png")
        with Server(("127.0.0.1", 0), partial(Quiet, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/ridge.html"
            server.shutdown()


if __name__ == "__main__":
    with demo_site() as url:
        print(f"Previewing a demo page at {url}\n", flush=True)
        crawl = ["crawl", "preview", "-a", f"url={url}", "-s", "IMGSPIDER_ALLOW_NETWORKS=127.0.0.1/32"]
        sys.exit(subprocess.run([sys.executable, "-m", "scrapy", *crawl]).returncode)
