"""Sites whose pages disagree about their images give one result, however they are crawled."""

import random
import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from PIL import ImageOps

from tests.support.namespace import ran_in_a_namespace
from tests.support.pictures import PROSE, detailed, emblem, encode, links, page, wordmark
from tests.support.results import differences, result_of
from tests.support.runs import command, crawl, start_crawl
from tests.support.web import Web

pytestmark = pytest.mark.slow

BY = '<a rel="license" href="https://creativecommons.org/licenses/by/4.0/">Licence</a>'
USES = (
    '<img src="{0}">',
    '<img src="{0}" alt="Boats seen from pier {1}">',
    '<a href="/"><img src="{0}" class="logo"></a>',
    '<img src="{0}" class="avatar">',
    '<figure><img src="{0}"><figcaption>The harbour on day {1}</figcaption></figure>',
    '<figure><img src="{0}"><figcaption>Nets, day {1}. © Ann Example, all rights reserved</figcaption></figure>',
)
SETTINGS = {"depth": 3, "RETRY_TIMES": 0, "IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32,127.0.0.4/30"}


def files_of(rng):
    """Photos, each with some of the copies that a site makes, and two flat graphics."""
    files = {"logo.png": encode(wordmark(), "PNG"), "flat.png": emblem((600, 400))}
    for number in range(8):
        whole = detailed(rng.random(), (900, 600))
        copies = {
            "small": encode(whole.resize((450, 300))),
            "again": encode(whole, quality=50),
            "square": encode(ImageOps.fit(whole, (600, 600))),
            "same": encode(whole),
        }
        files[f"{number}.jpg"] = encode(whole)
        files |= {f"{number}{name}.jpg": copies[name] for name in rng.sample(sorted(copies), rng.randrange(3))}
    return files


class Sites:
    """Two sites that share some files. `before` is called with each request, and may hold it up."""

    def __init__(self, seed, stack):
        rng, self.before = random.Random(seed), lambda request: None
        self.webs = [stack.enter_context(Web(f"127.0.0.{number}")) for number in (4, 5)]
        files = files_of(rng)
        for web in self.webs:
            own = [web.image(f"/{name}", files[name]) for name in rng.sample(sorted(files), 10)]
            own += [web.redirect(f"/lost{number}.jpg", "/none.png") for number in range(5)]
            own += [web.redirect("/moved.jpg", own[0]), web.origin + "/missing.jpg"]
            web.image("/none.png", files["flat.png"])
            web.image("/share.jpg", encode(detailed(web.origin, (1200, 630))))
            for number in range(8):
                web.put(f"/p{number}", self._page(rng, number, own))
            self.shuffle(0)
            web.routes = {path: self._held(route) for path, route in web.routes.items()}
        self.seeds = [web.origin + "/" for web in self.webs]

    def _page(self, rng, number, own):
        body = "".join(rng.choice(USES).format(url, number) for url in rng.sample(own, 4)) + BY * rng.randrange(2)
        meta = {"og_image": rng.choice(["/share.jpg", "/share.jpg", rng.choice(own)])}
        meta["og_description"] = rng.choice(["The best of the coast, every day", f"What happened on day {number}"])
        head = '<meta name="robots" content="noai">' * (rng.random() < 0.06)
        return page(f"Day {number} at the harbour", f"<main>{PROSE}{body}</main>", head, **meta)

    def _held(self, route):
        return lambda request: (self.before(request), route(request))

    def shuffle(self, order):
        for web in self.webs:
            paths = random.Random(order).sample([f"/p{number}" for number in range(8)], 8)
            web.put("/", page("The harbour", PROSE + links(*paths)))


@pytest.mark.parametrize("seed", range(3))
def test_every_order_concurrency_and_interruption_gives_the_same_result(tmp_path, seed):
    with ExitStack() as stack:
        sites, delays = Sites(seed, stack), random.Random(seed)
        expected = result_of(crawl(tmp_path / "first", sites.seeds, CONCURRENT_REQUESTS=1, **SETTINGS).output)
        verdicts = Counter(row["reason"] or row["status"] for key, row in expected.items() if key[0] == "images")
        assert verdicts["ok"] > 2 and verdicts["duplicate"] and len(verdicts) > 3

        sites.shuffle(1)
        turned = crawl(tmp_path / "turned", sites.seeds[::-1], CONCURRENT_REQUESTS=1, **SETTINGS)
        assert differences(expected, result_of(turned.output)) == {}

        sites.shuffle(2)
        sites.before = lambda request: time.sleep(delays.random() / 10)
        wide = {"CONCURRENT_REQUESTS": 64, "CONCURRENT_REQUESTS_PER_DOMAIN": 64}
        assert differences(expected, result_of(crawl(tmp_path / "wide", sites.seeds, **wide, **SETTINGS).output)) == {}

        sites.shuffle(3)
        job, counted, is_due = {"JOBDIR": tmp_path / "job", **SETTINGS}, iter(range(999)), threading.Event()
        last = delays.randrange(15, 35)
        sites.before = lambda request: next(counted) < last or (is_due.set(), time.sleep(0.5))
        killed = start_crawl(tmp_path / "killed", sites.seeds, **job)
        assert is_due.wait(60)
        time.sleep(0.2)
        killed.kill()
        killed.communicate()
        sites.before = lambda request: None
        assert differences(expected, result_of(crawl(tmp_path / "killed", sites.seeds, **job).output)) == {}


def test_ray_gives_that_result_too(request, tmp_path):
    if ran_in_a_namespace(request):
        return
    with ExitStack() as stack:
        sites = Sites(0, stack)
        expected = result_of(crawl(tmp_path, sites.seeds, **SETTINGS).output)
        settings = ("IMGSPIDER_PART_ROWS=1", "IMGSPIDER_OUTPUT=out", "RETRY_TIMES=0")
        settings += (f"IMGSPIDER_ALLOW_NETWORKS={SETTINGS['IMGSPIDER_ALLOW_NETWORKS']}",)
        options = [part for each in settings for part in ("-s", each)]
        command("cluster", "--address", "local", "-a", "urls_file=links.txt", "-a", "depth=3", *options, cwd=tmp_path)
    assert len(list((tmp_path / "out").rglob("images.jsonl"))) > 1
    assert differences(expected, result_of(tmp_path / "out")) == {}
