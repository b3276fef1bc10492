"""Crawl a whole site once, and note each page's links and pictures, so that any order can be replayed on it."""

import contextlib
import urllib.request
from pathlib import Path

from benchmarks import generated_sites
from benchmarks.galleries.sites import built
from benchmarks.measure import folder_route, measure, read_lines, scratch
from imgspider.imaging.size import Size
from imgspider.previews.parsed_page import ParseOptions, RawPage, parse_page
from tests.support.runs import crawl_command
from tests.support.web import Web

DOCUMENTATION = {
    "python-skimage-doc": "/usr/share/doc/python-skimage-doc/html",
    "gimp-help-en": "/usr/share/gimp/2.0/help/en",
    "grass-doc": "/usr/share/doc/grass-doc/html",
    "debian-handbook": "/usr/share/doc/debian-handbook/html/en-US",
    "octave-doc": "/usr/share/doc/octave/octave.html",
}
KINDS = {
    "documentation": list(DOCUMENTATION),
    "gallery": ["mediawiki", "generated gallery"],
    "blog": ["wordpress", "generated blog", "generated photo_blog", "generated news_blog"],
    "shop": ["shop", "generated shop"],
}
DEPTH = 20


@contextlib.contextmanager
def site(folder, name):
    """Its first page's address."""
    with Web(remember=False) as web, contextlib.ExitStack() as stack:
        if name in DOCUMENTATION:
            web.fallback, start = folder_route(Path(DOCUMENTATION[name])), "/index.html"
        elif name.startswith("generated "):
            web.fallback, start = generated_sites.generated_route(getattr(generated_sites, name.split()[1])), "/"
        else:
            _, web.fallback, start = stack.enter_context(built(folder, name))
        yield web.origin + start


def crawl(seed, **arguments):
    with scratch() as folder:
        measure(crawl_command(folder, seed, depth=DEPTH, render="never", AUTOTHROTTLE_ENABLED=False, **arguments))
        return read_lines(folder / "output/previews.jsonl"), read_lines(folder / "output/images.jsonl")


def pictures_by_url(images):
    """Which picture each address gives, and whether in a good size."""
    by_id = {record["id"]: record for record in images}

    def first(record):
        return first(by_id[record["duplicate_of"]]) if record["duplicate_of"] else record["id"]

    return {
        record["url"]: (first(record), Size(record["width"], record["height"]).is_good)
        for record in images
        if record["status"] in ("ok", "duplicate")
    }


def record(seed):
    previews, images = crawl(seed, order="breadth", max_pages=900)
    known, pages = pictures_by_url(images), {}
    options = ParseOptions("imgspider", all_images=True, harvests=True, links=True, link_places=True)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for preview in previews:
        pages[preview["url"]] = {"links": {}, "pictures": []}
        if preview["kind"] == "page":
            with opener.open(preview["final_url"]) as reply:
                said = reply.headers.get_all("X-Robots-Tag") or []
                parsed = parse_page(RawPage(reply.url, reply.url, 200, {}, reply.read()), options)
            shown = [each.url for each in (*parsed.page.candidates, *parsed.others.listed)]
            pages[preview["url"]] = {
                "links": {} if "nofollow" in " ".join((*said, *parsed.robots_tags)) else dict(parsed.links),
                "pictures": [known[url] for url in (*shown, *parsed.linked_images) if url in known],
            }
    return {"seed": seed, "pages": pages}
