"""What is in an export's files and columns."""

import io
import json

import pyarrow.parquet as pq
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from imgspider.imaging.location import without_location
from tests.support.pictures import emblem, encode, images, links, page, photo, scene
from tests.support.runs import command, crawl, exported

XMP = b'<rdf:RDF><rdf:Description exif:GPSLatitude="48,51.5N" dc:creator="Ana"/></rdf:RDF>'


def exif(orientation=1):
    tags = Image.Exif()
    tags.update({ExifTags.Base.Artist: "Ana", ExifTags.Base.Orientation: orientation})
    tags.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 29.0), 27: "Rue Cler, Paris"})
    return tags.tobytes()


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_location_is_removed_and_nothing_else(format_name):
    given = photo(1, format=format_name, exif=exif(), xmp=XMP)
    data = without_location(given)
    before, after = (Image.open(io.BytesIO(each)) for each in (given, data))
    assert before.getexif().get_ifd(ExifTags.IFD.GPSInfo) and not after.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert b"Rue Cler" not in data and b"48,51" not in data
    assert after.getexif()[ExifTags.Base.Artist] == "Ana" and after.tobytes() == before.tobytes()
    plain = photo(1, format=format_name)
    assert without_location(plain) == plain


def test_every_file_loads_in_plain_pillow_upright_and_with_no_location(web, tmp_path):
    served = [photo(1, exif=exif()), photo(2, exif=exif(6)), photo(3)[:-2], photo(4, format="AVIF")]
    run = crawl(tmp_path, [web.image(f"/{number}", data) for number, data in enumerate(served)])
    rows = exported(run.output)
    assert len(rows) == 4
    for row in rows:
        (picture := Image.open(io.BytesIO(row["data"]))).load()
        assert (picture.size, len(row["data"])) == ((row["width"], row["height"]), row["byte_size"])
        assert b"Rue Cler" not in row["data"] and picture.format == "JPEG"
        assert picture.size == ((400, 640) if row["url"].endswith("/1") else (640, 400))
    assert served[0] in [row["data"] for row in exported(run.output, options=["--keep-metadata"])]


def test_a_file_that_a_power_cut_emptied_is_left_out_and_named(web, tmp_path):
    run = crawl(tmp_path, [web.image(f"/{name}.jpg", photo(name)) for name in "ab"])
    (run.output / "images" / run.image("/a.jpg")["path"]).write_bytes(b"")
    assert [row["data"] for row in exported(run.output, status=1)] == [photo("b")]


def test_a_placeholders_first_copy_and_another_outputs_crop_are_left_out(web, tmp_path):
    for number in range(6):
        stand_in = web.image(f"/{number}.png", emblem((600, 400)))
        web.put(f"/p{number}", page(body=images(stand_in) + links(f"/p{min(5, number + 1)}")))
    first = crawl(tmp_path / "1", [web.origin + "/p0", web.image("/a.jpg", whole := photo(1, (900, 600)))], depth=6)
    second = crawl(tmp_path / "2", web.image("/cut.jpg", encode(ImageOps.fit(scene(1, (900, 600)), (300, 300)))))
    assert first.image("/0.png")["reason"] == "placeholder"
    assert [row["data"] for row in exported(second.output, first.output)] == [whole]


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns",
    [
        [
            {"exif": {"Make": "a", "make": "b"}, "n": 2**64 - 1, "long": "x" * 9_000_000},
            {"exif": {"Make": "c", "make": "d"}, "n": -1, "long": ""},
        ],
        [{f"c{n}": f"{row}-{n}" for n in range(600)} for row in range(2)],
    ],
    ids=["awkward", "wide"],
)
def test_whatever_a_crawl_accepts_is_exported_unchanged(web, tmp_path, columns):
    rows = [{"url": web.image(f"/{at}.jpg", photo(at))} | each for at, each in enumerate(columns)]
    (file := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    output = crawl(tmp_path, urls_file=file).output
    command("export", output, "--format", "parquet", "--to", tmp_path / "out.parquet", "--where", "width > 1")
    for found in (exported(output), pq.read_table(tmp_path / "out.parquet").to_pylist()):
        assert [row["input"] for row in sorted(found, key=lambda row: row["url"])] == columns
    command("export", output, "--previews", "--format", "parquet", "--to", tmp_path / "previews.parquet")
    assert "Records to remove: 2." in command("forget", output, "--url", rows[0]["url"], "--yes").stdout


def test_a_column_named_file_name_is_not_taken_for_a_path(web, tmp_path):
    (file := tmp_path / "coco.csv").write_text(f"url,file_name\n{web.image('/a.jpg', photo(1))},000001.jpg\n")
    assert exported(crawl(tmp_path, urls_file=file).output)[0]["input"] == {"file_name_": "000001.jpg"}


def png_texts(**given):
    texts = PngImagePlugin.PngInfo()
    for number, (name, text) in enumerate(given.items()):
        texts.add_text(name.replace("_", ":"), text, zip=number % 2)
    return texts


def test_a_png_keeps_only_the_texts_that_are_known_to_be_harmless():
    texts = png_texts(exif_GPSLatitude="48/1,51/1", exif_GPSLongitude="2/1,17/1", Place="Rue Cler", Copyright="Ana")
    assert Image.open(io.BytesIO(without_location(photo(1, format="PNG", pnginfo=texts)))).text == {"Copyright": "Ana"}


def test_a_png_that_exif_turns_keeps_its_transparency_and_its_credits(web, tmp_path):
    (given := scene(1).convert("RGBA")).paste((0, 0, 0, 0), (0, 0, 60, 60))
    served = encode(given, "PNG", exif=exif(6), pnginfo=png_texts(Copyright="Ana, 2026"))
    (row,) = exported(crawl(tmp_path, web.image("/a.png", served)).output)
    found = Image.open(io.BytesIO(row["data"]))
    assert found.tobytes() == given.rotate(-90, expand=True).tobytes() and found.text == {"Copyright": "Ana, 2026"}
    assert dict(found.getexif()) == {ExifTags.Base.Artist: "Ana"}
