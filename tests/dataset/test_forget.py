import shutil

import pytest

from imgspider.cli import main
from imgspider.storage.locations import Location
from tests.support.pictures import images, page, photo
from tests.support.runs import Run, command, crawl


def stored(store):
    return sorted(path.name for path in store.rglob("*") if path.is_file() and path.parent.name != ".withdrawn")


@pytest.fixture
def night(web, other_web, tmp_path):
    """Picture a is on the first site, and smaller on the second; b is the same file on both."""
    urls = [
        web.put("/", page(body=images(web.image("/a.jpg", photo("a", (960, 600))), web.image("/b.jpg", photo("b"))))),
        other_web.put(
            "/", page(body=images(other_web.image("/b.jpg", photo("b")), other_web.image("/a.jpg", photo("a"))))
        ),
    ]
    options = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store", "CONCURRENT_REQUESTS": 1}
    return lambda name: crawl(tmp_path / name, urls, **options)


def test_a_picture_goes_with_its_copies_and_does_not_come_back(night, web, tmp_path):
    first, store = night("1"), tmp_path / "store"
    (query := tmp_path / "query.jpg").write_bytes(photo("a", (320, 200)))
    before, arguments = stored(store), ("forget", first.output, "--image", query, "--state", tmp_path / "state")
    assert "Records to remove: 2." in command(*arguments, input="n\n", status=1).stdout and stored(store) == before
    command(*arguments, input="y\n")
    after = Run(first.output)
    assert [record["url"][-6:] for record in after.images] == ["/b.jpg"] * 2
    assert "a.jpg" not in (first.output / "previews.jsonl").read_text()
    assert stored(store) == [after.images[0]["sha256"] + ".jpg"] * 2
    second = night("2")
    assert {record["reason"] for record in second.images if record["url"].endswith("/a.jpg")} == {"opted_out"}
    assert len(stored(store)) == 2


def test_a_file_that_another_site_needs_stays_and_the_site_is_not_asked_again(night, web, tmp_path):
    first = night("1")
    command("forget", first.output, "--site", web.origin, "--state", tmp_path / "state", "--yes")
    kept = Run(first.output).image("/b.jpg")
    assert kept["status"] == "ok" and (tmp_path / "store" / kept["path"]).read_bytes() == photo("b")
    web.requests.clear()
    assert night("2").image("/a.jpg")["status"] == "ok" and web.requests == []


def test_an_interrupted_takedown_leaves_the_folder_whole_and_the_next_one_finishes(night, web, tmp_path, monkeypatch):
    first = night("1")
    original = tmp_path / "store" / first.images[0]["path"]
    arguments = ["forget", str(first.output), "--url", first.images[0]["url"], "--yes"]

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Location, "delete", interrupt)
        assert main(arguments) == 130
    assert all((tmp_path / "store" / each["path"]).exists() for each in Run(first.output).images if each["path"])
    assert original.exists() and main(arguments) == 0 and not original.exists()


def test_another_size_of_a_forgotten_address_does_not_come_back(web, tmp_path):
    big, small = web.image("/big.jpg", photo(1, (960, 600))), web.image("/other.jpg", photo(1))
    url, state = web.put("/", page(body=images(big, small))), tmp_path / "state"
    first = crawl(tmp_path / "1", url, IMGSPIDER_STATE=state)
    command("forget", first.output, "--url", big, "--state", state, "--yes")
    assert [each["reason"] for each in crawl(tmp_path / "2", url, IMGSPIDER_STATE=state).images] == ["opted_out"] * 2


@pytest.mark.slow
def test_a_missing_store_and_an_unfinished_cluster_run_are_named(harvests, tmp_path):
    (part := tmp_path / "run" / "parts" / "part-0").mkdir(parents=True)
    shutil.copy(harvests[1].output / "images.jsonl", part), (tmp_path / "c.jpg").write_bytes(photo("c"))
    arguments = "forget", tmp_path / "run", "--image", tmp_path / "c.jpg"
    assert "--store" in command(*arguments, status=2).stderr
    shutil.copy(harvests[1].output / "summary.json", tmp_path / "run")
    assert "Records to remove: 1." in command(*arguments, input="n", status=1).stdout
    (work := tmp_path / "run" / "_work" / "crawled").mkdir(parents=True), (work / "part-0-a.image").touch()
    assert "unfinished" in command(*arguments, status=2).stderr
