"""IIIF, against tiles that libvips has cut and manifests that the consortium's libraries have written."""

import json
from pathlib import Path

import pytest
import pyvips

from imgspider.extract.site_files.iiif import largest
from tests.support.pictures import PROSE, images, page, photo
from tests.support.runs import crawl, exported

WHOLE = 1600, 1200


def publish(web, folder, version, name):
    """Gives the service's address and those of its files."""
    picture = pyvips.Image.new_from_buffer(photo(name, WHOLE), "")
    picture.dzsave(str(folder / name), layout="iiif3" if version == 3 else "iiif", id=web.origin, tile_size=512)
    files = [file for file in (folder / name).rglob("*") if file.is_file()]
    return f"{web.origin}/{name}", [web.image(f"/{file.relative_to(folder)}", file.read_bytes()) for file in files]


def with_full_size(web, version, name):
    return web.image(f"/{name}/full/{'max' if version == 3 else 'full'}/0/default.jpg", photo(name, WHOLE))


def manifest(web, folder, version):
    """Of the services "quay" and "boats". iiif-prezi wrote that of version 2, and iiif-prezi3 that of version 3."""
    publish(web, folder, version, "quay"), publish(web, folder, version, "boats")
    written = (Path(__file__).parent / "iiif" / f"manifest-{version}.json").read_text()
    return web.put(
        "/harbour/manifest.json", written.replace("https://museum.example", web.origin), "application/ld+json"
    )


def kept(run):
    return [(each["url"], each["width"]) for each in run.images if each["status"] == "ok"]


@pytest.mark.parametrize("version", [2, 3])
def test_a_thumbnail_and_tiles_give_the_full_picture_once(web, tmp_path, version):
    _, files = publish(web, tmp_path, version, "quay")
    whole, shown = with_full_size(web, version, "quay"), [url for url in files if url.endswith(".jpg")]
    run = crawl(tmp_path, web.put("/", page(body=PROSE + images(*shown))))
    assert len(shown) > 10 and kept(run) == [(whole, WHOLE[0])] and len(run.images) == 1
    assert [path for path in web.paths if path.endswith(".jpg")] == [whole.removeprefix(web.origin)]


@pytest.mark.parametrize("version", [2, 3])
def test_a_viewers_service_with_no_full_size_gives_its_largest_whole_file(web, tmp_path, version):
    service, _ = publish(web, tmp_path, version, "quay")
    viewer = f'{PROSE}<script>OpenSeadragon({{tileSources: ["{service}/info.json"]}})</script>'
    assert [width for _, width in kept(crawl(tmp_path, web.put("/", page(body=viewer)), render="never"))] == [400]


@pytest.mark.parametrize("is_linked", [False, True], ids=["given", "linked"])
@pytest.mark.parametrize("version", [2, 3])
def test_a_manifest_gives_its_pictures_with_labels_and_rights(web, tmp_path, version, is_linked):
    url = manifest(web, tmp_path, version)
    wholes = [with_full_size(web, version, name) for name in ("quay", "boats")]
    if is_linked:
        url = web.put(
            "/item",
            page(body=f'{PROSE}{images("/quay/full/200,/0/default.jpg")}<a href="/viewer?manifest={url}">IIIF</a>'),
        )
    rows = {row["url"]: row for row in exported(crawl(tmp_path, url).output)}
    assert {url: (row["text"], row["license_id"], row["creator"]) for url, row in rows.items()} == {
        wholes[0]: ("The quay at dawn", "CC-BY-4.0", "Ann Example"),
        wholes[1]: ("Views of the harbour", "CC-BY-4.0", "Ann Example"),
    }


def test_a_manifest_has_a_card(web, tmp_path):
    url = manifest(web, tmp_path, 3)
    card = crawl(tmp_path, url, images="best").preview()
    assert (card["title"], card["author"], card["thumbnail_width"]) == ("Views of the harbour", "Ann Example", 400)


def test_a_collections_members_are_followed(web, tmp_path):
    member = manifest(web, tmp_path, 3)
    listing = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "type": "Collection",
        "items": [{"id": member}],
    }
    assert len(kept(crawl(tmp_path, web.put("/all", json.dumps(listing), "application/json"), depth=1))) == 2


@pytest.mark.parametrize(
    ("version", "limits", "size"),
    [
        (3, {"profile": "level1"}, "max"),
        (2, {"profile": ["http://iiif.io/api/image/2/level2.json"]}, "full"),
        (3, {"profile": "level2", "maxWidth": 1000}, "750,"),
        (2, {"profile": ["http://iiif.io/api/image/2/level1.json", {"maxArea": 3_000_000}]}, "1500,"),
        (3, {"profile": "level1", "width": 30_000, "height": 40_000}, "6000,"),
        (
            3,
            {"profile": "level0", "maxWidth": 700, "sizes": [{"width": 300 * at, "height": 400 * at} for at in (1, 2)]},
            "300,400",
        ),
    ],
)
def test_a_service_is_asked_for_no_more_than_it_and_we_allow(version, limits, size):
    info = {"@context": f"http://iiif.io/api/image/{version}/context.json", "width": 3000, "height": 4000} | limits
    assert largest("S", info, 48_000_000) == f"S/full/{size}/0/default.jpg"
