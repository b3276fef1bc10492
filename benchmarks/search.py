"""Recall at 5 of `imgspider search`, for altered copies of the pictures in a real harvest."""

from PIL import Image, ImageEnhance

from benchmarks.measure import SITES, folder_route, measure, print_table, scratch, served
from imgspider.dataset.annotations.models import IMAGE_MODEL
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.conditions import choose_kept
from imgspider.dataset.search import ContentSearch, copies, embed_queries
from imgspider.imaging.decode import decode
from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location
from tests.support.runs import crawl_command


def recoloured(picture):
    red, green, blue = ImageEnhance.Brightness(picture).enhance(0.85).split()
    return Image.merge("RGB", (green, blue, red))


CHANGES = {
    "resized to 40%": lambda picture: picture.resize([round(side * 0.4) for side in picture.size]),
    "cropped to 70% a side, off centre": lambda picture: picture.crop(
        [side * share for share in (0.1, 0.8) for side in picture.size]
    ),
    "recoloured: channels rotated, darker": recoloured,
}


def recall(catalog, folder):
    choose_kept(catalog, None)
    (session := Session(catalog, IMAGE_MODEL)).embed_the_rest()
    index = ContentSearch(session)
    kept = list(catalog.rows("SELECT * FROM kept ORDER BY url"))
    queries = [record for record in kept if min(record["width"], record["height"]) >= 200][::2]
    rows, query = [], Location.of(folder / "query.jpg")
    for name, change in CHANGES.items():
        by_hash = by_model = 0
        for record in queries:
            change(decode(catalog.file(record).read(), lambda _: 1).pixels).save(query.local, quality=85)
            by_hash += record["id"] in [result["id"] for result in copies(catalog, query, 5)]
            (vector,) = embed_queries(IMAGE_MODEL, [query], [])
            by_model += record["id"] in [result["id"] for result in index.find(vector, 5)]
        rows.append((name, f"{by_hash / len(queries):.0%}", f"{by_model / len(queries):.0%}"))
    print_table(
        f"Recall at 5: {len(queries)} queries among {len(kept)} pictures", ("query", "by hash", "--similar"), rows
    )


def main():
    with scratch() as folder:
        with served(folder_route(SITES["python-skimage-doc"])) as (origin,):
            measure(crawl_command(folder, origin + "/index.html", depth=20, render="never"))
        with resolved(find_outputs([str(folder / "output")], None)) as catalog:
            recall(catalog, folder)


if __name__ == "__main__":
    main()
