"""A small site with shared, repeated and broken pictures."""

import hashlib

from tests.support.pictures import PROSE, images, links, page, photo


def build_site(web, count=60):
    """Returns the addresses of its pages and of its images."""
    shared = [web.image("/shared.jpg", photo("shared")), web.origin + "/missing.jpg"]
    pages, pictures = [], list(shared)
    for number in range(count):
        own = [web.image(f"/{number}-{copy}.jpg", photo(number, (320, 240), grain=30)) for copy in "ab"]
        children = (
            f"/p{child}" for child in (3 * number + 1, 3 * number + 2, 3 * number + 3, number // 2) if child < count
        )
        pages.append(web.put(f"/p{number}", page(f"Page {number}", images(*own, *shared) + PROSE + links(*children))))
        pictures += own
    return pages, pictures


def assert_store_is_whole(run):
    store = run.output / "images"
    assert sorted(path.name for path in store.iterdir()) == ["full", "thumbs"]
    for path in store.glob("full/*/*"):
        assert hashlib.sha256(path.read_bytes()).hexdigest() == path.stem
    assert all((store / record["path"]).exists() for record in run.images if record["status"] == "ok")
