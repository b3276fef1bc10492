"""Lists of images on a slow line, behind a poor resolver, and with few files and little memory. No row is lost."""

import resource
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support.dns import SILENT, name_server
from tests.support.pictures import photo
from tests.support.runs import ROOT, crawl, peak_memory, reporting_memory, usual_memory
from tests.support.web import Web

pytestmark = pytest.mark.slow


@pytest.fixture
def hosts():
    with ExitStack() as stack:
        yield [stack.enter_context(Web(poll=0.2)) for _ in range(70)]


def rows_on(hosts, count, route):
    for host in hosts:
        host.fallback = lambda request: route(request) if request.path.endswith(".jpg") else request.reply(status=404)
    return [f"{hosts[number % len(hosts)].origin}/{number}.jpg" for number in range(count)]


def padded(request, size):
    """A picture of its own for each address, with as many bytes after its end as make up the size."""
    return photo(request.path, (240, 160)).ljust(size, b"\0")


def outcomes(run):
    return Counter(record["reason"] or record["status"] for record in run.images + run.previews)


def test_every_row_arrives_over_a_line_that_cannot_carry_them_all_at_once(hosts, tmp_path):
    line = threading.Lock()

    def through_the_line(request):
        request.start(200, {"Content-Length": len(data := padded(request, 60_000))})
        for at in range(0, len(data), 4000):
            with line:
                request.write(data[at : at + 4000])
                time.sleep(0.004)
            time.sleep(0.0001)  # so that another has its turn

    run = crawl(tmp_path, rows_on(hosts, 200, through_the_line), DOWNLOAD_TIMEOUT=3, IMGSPIDER_LINK_TIMEOUT=5)
    assert outcomes(run) == {"ok": 400}


def test_a_host_that_hangs_on_an_idle_line_is_asked_once(hosts, tmp_path):
    run = crawl(tmp_path, rows_on(hosts, 70, lambda request: request.hang()), DOWNLOAD_TIMEOUT=2)
    assert outcomes(run) == {"timeout": 70} and {len(host.paths) for host in hosts} == {1}


def test_names_that_get_no_answer_hold_up_no_others(web, tmp_path):
    rows_on([web], 0, lambda request: request.reply(padded(request, 0)))
    urls = [
        f"http://{'host' if number % 2 else 'silent'}{number}.test:{web.port}/{number}.jpg" for number in range(400)
    ]
    with name_server(tmp_path, lambda name, _: SILENT if "silent" in name else ["127.0.0.1"]) as environment:
        run = crawl(tmp_path, urls, environment=environment, DNS_TIMEOUT=3)
    assert outcomes(run) == {"ok": 400, "dns": 200}


def test_a_resolver_that_drops_what_is_over_its_rate_loses_no_row(web, tmp_path):
    answered = Counter()

    def at_a_rate(*_):
        answered[moment := int(time.monotonic() * 5)] += 1
        return ["127.0.0.1"] if answered[moment] <= 15 else SILENT

    rows_on([web], 0, lambda request: request.reply(padded(request, 0)))
    with name_server(tmp_path, at_a_rate) as environment:
        run = crawl(tmp_path, [f"http://h{at}.test:{web.port}/{at}.jpg" for at in range(400)], environment=environment)
    assert outcomes(run) == {"ok": 800}


@pytest.mark.parametrize("files", [256, 1024])
def test_a_low_limit_on_open_files_only_slows_it(web, tmp_path, files):
    rows_on([web], 0, lambda request: (time.sleep(1), request.reply(padded(request, 0))))
    urls = [f"http://host{number}.test:{web.port}/{number}.jpg" for number in range(files + 100)]
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))}
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (max(4096, (own := resource.getrlimit(resource.RLIMIT_NOFILE))[0]), own[1])
    )
    with name_server(tmp_path, lambda *_: ["127.0.0.1"]) as environment:
        assert outcomes(crawl(tmp_path, urls, environment=environment, process=limited)) == {"ok": 2 * len(urls)}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_hundreds_of_slow_large_files_stay_within_the_memory_budget(hosts, tmp_path):
    pictures, padding = {f"/{at}.jpg": photo(at, (240, 160)) for at in range(520)}, bytes(2_900_000)

    def slowly(request):
        time.sleep(2)  # the width grows while nothing arrives
        request.start(200, {"Content-Length": len(pictures[request.path]) + len(padding) + 1})
        request.write(pictures[request.path])
        request.write(padding)
        time.sleep(1)
        request.write(b"\0")

    run = crawl(
        tmp_path, rows_on(hosts, 520, slowly), environment=reporting_memory(tmp_path), IMGSPIDER_KEEP_ORIGINALS=False
    )
    assert outcomes(run) == {"ok": 1040}
    assert (peak_memory(tmp_path) - usual_memory()) * 1024 < len(pictures) * len(padding) / 4.3


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), 9)", "raise MemoryError"])
def test_a_decoder_that_dies_or_runs_out_of_memory_leaves_a_sound_picture_retryable(web, tmp_path, fault):
    (tmp_path / "sitecustomize.py").write_text(f"""if True:
        import os, sys
        from PIL import Image
        def failing(file, *more, usual=Image.open, **options):
            if "decoder_child" in sys.argv and b"unlucky" in file.getvalue():
                {fault}
            return usual(file, *more, **options)
        Image.open = failing""")
    urls = [web.image(f"/{at}.jpg", photo(at, (120, 90)) + b"unlucky" * (at == 299)) for at in range(300)]
    slow = {"DOWNLOAD_DELAY": 0.02, "RANDOMIZE_DOWNLOAD_DELAY": False}  # so that a child has started by then
    run = crawl(tmp_path, urls, environment={"PYTHONPATH": f"{tmp_path}:{ROOT}"}, **slow)
    assert [(each["url"], each["retryable"]) for each in run.images if each["reason"]] == [(urls[-1], True)]
    assert "recorded as retryable" in run.stderr
    assert crawl(tmp_path / "again", retry=run.output).image("/299.jpg")["status"] == "ok"
