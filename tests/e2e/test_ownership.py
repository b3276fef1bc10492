"""A run owns its output: it says when it is unfinished, and a takedown reaches all that it names."""

import signal

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import Run, command, crawl, exported, read_lines, start_crawl, wait_for
from tests.support.service import Service


def stalled(web, folder, **given):
    """A crawl that has recorded its first page, and waits for its second."""
    web.put("/", page(body=images(web.image("/a.jpg", photo("a")), web.image("/b.jpg", photo("b"))) + links("/2")))
    web.on("/2", lambda request: request.hang())
    process = start_crawl(folder, web.origin, depth=1, RETRY_TIMES=0, **given)
    wait_for(lambda: web.asked("/2") and (folder / "output" / "images.jsonl").read_text().count("\n") == 2)
    return process


def files_with(folder, *contents):
    return [
        file for file in folder.rglob("*") if file.is_file() and any(each in file.read_bytes() for each in contents)
    ]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_shows_in_the_exit_status(web, tmp_path, number, status):
    process = stalled(web, tmp_path, DOWNLOAD_TIMEOUT=2)
    process.send_signal(number), process.communicate()
    assert process.returncode == status


@pytest.mark.slow
def test_a_killed_run_is_said_to_be_unfinished_until_it_is_run_again(web, tmp_path):
    crawl(tmp_path, web.put("/earlier", page()))
    process, output = stalled(web, tmp_path), tmp_path / "output"
    process.send_signal(signal.SIGKILL), process.communicate()
    assert not (output / "summary.json").exists()
    assert "unfinished" in crawl(tmp_path, retry=output).stderr and "unfinished" in command("report", output).stderr
    assert "unfinished" in command("export", output, "--format", "webdataset", "--to", tmp_path / "x").stderr
    assert "unfinished" in (tmp_path / "x" / "README.md").read_text()
    web.put("/2", page())
    crawl(tmp_path, web.origin, depth=1)
    assert not command("report", output).stderr


def test_a_takedown_waits_for_the_crawl_and_holds_across_its_resume(web, tmp_path):
    job = {"JOBDIR": tmp_path / "job", "options": ("-o", feed := tmp_path / "feed.jsonl")}
    process, forget = (
        stalled(web, tmp_path, **job),
        ("forget", tmp_path / "output", "--url", web.origin + "/a.jpg", "--yes"),
    )
    assert "A crawl is writing" in command(*forget, status=2).stderr
    process.send_signal(signal.SIGKILL), process.communicate()
    feed.touch()
    assert str(feed) in command(*forget, status=1).stderr
    web.put("/2", page(body=images("/a.jpg", web.image("/c.jpg", photo("c")))))
    run = crawl(tmp_path, web.origin, depth=1, **job)
    assert sorted(row["data"] for row in exported(run.output)) == sorted([photo("b"), photo("c")])
    assert sorted(each["url"][-5:] for each in read_lines(feed) if each.get("sha256")) == ["b.jpg", "c.jpg"]
    assert not files_with(tmp_path, photo("a"))


def test_a_takedown_reaches_earlier_nights_and_their_stores(web, tmp_path):
    url = web.put("/", page(body=images(web.image("/a.jpg", photo("a")), web.image("/b.jpg", photo("b")))))
    first, second = (crawl(tmp_path / name, url, IMGSPIDER_STATE=tmp_path / "state").output for name in "12")
    command("forget", second, "--url", web.origin + "/a.jpg", "--yes")
    assert [each["url"][-5:] for each in Run(first).images] == ["b.jpg"] and not files_with(tmp_path, photo("a"))
    assert [row["data"] for row in exported(first)] == [photo("b")]


@pytest.mark.parametrize("by", ["--url", "--image"])
def test_a_takedown_reaches_the_services_pictures(web, tmp_path, by):
    url, output = web.put("/", page(og_image=(picture := web.image("/a.jpg", photo("a"))))), tmp_path / "output"
    (query := tmp_path / "query.jpg").write_bytes(photo("a"))
    with Service(tmp_path, IMGSPIDER_OUTPUT=output) as service:
        assert service.call("POST", "/links", {"url": url, "title": "Mine", "image_url": picture}).status == 201
        assert list(output.rglob("*.jpg"))
        command("forget", output, by, picture if by == "--url" else query, "--yes")
        (link,) = service.get("/links").json["links"]
    assert (link["title"], link["image_url"]) == ("Mine", None)
    assert not [file for file in (output / "images").rglob("*") if file.is_file() and file.suffix != ".json"]


def test_a_retry_wants_the_pictures_that_its_run_wanted(web, tmp_path):
    run = crawl(tmp_path, web.put("/", status=500), min_area=100, RETRY_TIMES=0)
    web.put("/", page(body=images(web.image("/small.jpg", photo(1, (60, 60))))))
    assert crawl(tmp_path / "again", retry=run.output).image("/small.jpg")["status"] == "ok"


def test_keys_given_as_settings_are_not_logged(web, tmp_path):
    keys = {"AWS_ACCESS_KEY_ID": "AKIAhush", "AWS_SECRET_ACCESS_KEY": "hush/2", "AWS_SESSION_TOKEN": "hush3"}
    log = crawl(tmp_path, web.put("/", page()), LOG_LEVEL="INFO", FTP_PASSWORD="hush4", **keys).stderr
    assert "Overridden settings" in log and "hush" not in log
