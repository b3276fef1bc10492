"""A site that changes between nights."""

import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.support.pictures import images, links, page, photo
from tests.support.runs import crawl, exported, run_forked, start_crawl, wait_for
from tests.support.s3 import s3_server
from tests.support.web import Web


def refusing(request):
    """As nginx answers, with the header on a 304 too."""
    request.start(304 if request.headers["If-None-Match"] else 200, {"X-Robots-Tag": "noai", "Content-Length": 0})


@pytest.fixture
def night(web, tmp_path):
    memory = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store"}
    return lambda name, **given: crawl(tmp_path / name, web.origin + "/", **memory | given).output


def pictures(*outputs):
    return sorted(row["data"] for row in exported(*outputs))


def test_a_later_night_sees_what_has_become_of_each_picture(web, night, tmp_path):
    names = "same", "replaced", "gone", "noai", "disallowed", "signal"
    web.put("/", page(body=images(*(web.image(f"/{name}.jpg", photo(name)) for name in names))))
    first = night("1")
    web.image("/replaced.jpg", photo("new")), web.put("/gone.jpg", status=410), web.on("/noai.jpg", refusing)
    web.put("/robots.txt", "User-agent: *\nDisallow: /disallowed.jpg\nContent-Usage: /signal.jpg train-ai=n")
    assert pictures(first, night("2")) == sorted(map(photo, ("same", "new")))
    # An opt-out reaches back into the first night's files, with their thumbnails.
    assert pictures(first) == sorted(map(photo, ("same", "replaced", "gone", "disallowed")))
    assert len(list((tmp_path / "store").rglob("*.jpg"))) == 2 * 5


def test_a_fresh_picture_costs_no_request_but_robots_txt_still_applies(web, night):
    web.put("/", page(body=images(web.image("/a.jpg", photo("a"), headers={"Cache-Control": "max-age=3600"}))))
    night("1")
    assert pictures(night("2")) == [photo("a")] and len(web.asked("/a.jpg")) == 1
    web.put("/robots.txt", "User-agent: *\nDisallow: /a.jpg")
    assert pictures(night("3")) == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_picture_that_moves_to_the_archive_is_exported_with_its_successor(web, night, order):
    web.put("/", page(body=images(web.image("/latest.jpg", photo("old")))))
    first = night("1")
    one, other = [web.image("/latest.jpg", photo("new")), web.image("/arch1.jpg", photo("old"))][::order]
    web.put("/", page(body=images(one) + links(web.put("/2", page(body=images(other))))))
    second = night("2", depth=1)
    assert pictures(second) == pictures(first, second) == sorted([photo("old"), photo("new")])


@pytest.mark.slow
def test_a_state_fills_a_new_store_in_s3(web, night):
    web.put("/", page(body=images(web.image("/a.jpg", photo("a")))))
    night("1")
    with s3_server() as (client, aws):
        night("2", IMAGES_STORE="s3://bucket/night/", **aws)
        assert len(client.list_objects_v2(Bucket="bucket", Prefix="night/")["Contents"]) == 2


ADDRESSES, PICTURES = [f"/{name}.jpg" for name in "abcde"], range(6)
ANSWERS = st.sampled_from([*PICTURES, *PICTURES, "gone", "noai", "busy"])
CHANGES = st.dictionaries(st.sampled_from(ADDRESSES), ANSWERS, max_size=3)


class Nights(RuleBasedStateMachine):
    """The model: a night's export holds each picture that the site offered that night, unless it was forgotten."""

    def __init__(self):
        super().__init__()
        self.web, self.folder = Web(), Path(tempfile.mkdtemp())
        self.answers, self.forgotten, self.nights = {}, set(), []
        self.reached, self.may_go_on = threading.Event(), threading.Event()
        self.web.put("/", page(body=images(*ADDRESSES[:2]) + links("/2")))
        self.web.put("/2", page(body=images(*ADDRESSES[2:4]) + links("/3")))
        self.web.on("/3", self.last_page)

    def last_page(self, request):
        self.reached.set()
        self.may_go_on.wait(60)
        request.reply(page(body=images(*ADDRESSES[3:])))

    def change(self, changes):
        self.answers |= changes
        for address, answer in changes.items():
            if answer == "noai":
                self.web.on(address, refusing)
            elif answer in PICTURES:
                self.web.image(address, photo(answer, (240, 180)))
            else:
                self.web.put(address, status=404 if answer == "gone" else 500)

    @initialize(answers=st.lists(st.sampled_from(PICTURES), min_size=5, max_size=5))
    def first_night(self, answers):
        self.night(dict(zip(ADDRESSES, answers, strict=True)), False, None, 0)

    @rule(
        changes=CHANGES,
        killed=st.booleans(),
        takedown=st.none() | st.sampled_from(PICTURES),
        back=st.sampled_from(PICTURES),
    )
    def night(self, changes, killed, takedown, back):
        # A 404 is believed for a week.
        self.change({address: answer for address, answer in changes.items() if self.answers.get(address) != "gone"})
        self.nights.append(folder := self.folder / str(len(self.nights)))
        memory = {"IMGSPIDER_STATE": self.folder / "state", "IMAGES_STORE": self.folder / "store", "RETRY_TIMES": 0}
        job = memory | {"depth": 2, "JOBDIR": folder / "job", "AUTOTHROTTLE_ENABLED": False}
        if killed:
            self.reached.clear(), self.may_go_on.clear()
            process = start_crawl(folder, self.web.origin, **job)
            wait_for(self.reached.is_set)
            time.sleep(0.05 * back)  # before or after a commit
            process.send_signal(signal.SIGKILL), process.communicate()
        if takedown is not None:
            (query := self.folder / "query.jpg").write_bytes(photo(takedown, (480, 360)))
            done = run_forked(
                [sys.executable, "-m", "imgspider", "forget", self.nights[0] / "output", "--image", query, "--yes"]
            )
            assert not done.returncode or "matches nothing" in done.stderr, done.stderr
            self.forgotten.add(takedown)
        self.may_go_on.set()
        output = crawl(folder, self.web.origin, **job).output
        if busy := {address: back for address, answer in self.answers.items() if answer == "busy"}:
            self.check(output)
            self.change(busy)
            crawl(folder, retry=output, **memory)
        self.check(output)

    def check(self, output):
        offered = {answer for answer in self.answers.values() if answer in PICTURES} - self.forgotten
        assert pictures(output) == sorted(photo(each, (240, 180)) for each in offered)
        stored = {file.read_bytes() for file in (self.folder / "store").rglob("*") if file.is_file()}
        assert not stored & {photo(each, (240, 180)) for each in self.forgotten}

    def teardown(self):
        self.may_go_on.set()
        self.web.__exit__()
        shutil.rmtree(self.folder)


TestNights = pytest.mark.slow(Nights.TestCase)
TestNights.settings = settings(max_examples=4, stateful_step_count=4, phases=[Phase.generate])
