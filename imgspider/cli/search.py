"""`imgspider search`."""

import argparse
from pathlib import Path

import orjson

from imgspider.cli.outputs import add_output_arguments, positive
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import find_outputs, warn
from imgspider.dataset.search import copies
from imgspider.dataset.selection import find_kept
from imgspider.dataset.similar import DEFAULT_MODEL, SimilarPictures, load_picture
from imgspider.storage.locations import Location


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    parser.add_argument("picture", metavar="PICTURE", type=Location.of, help="an image file")
    parser.add_argument("--similar", action="store_true", help="find look-alikes and crops too; needs the search extra")
    parser.add_argument(
        "--model", help=f"a Hugging Face name or a folder; implies --similar (default: {DEFAULT_MODEL})"
    )
    parser.add_argument("--limit", type=positive, default=5, metavar="N", help="default: %(default)s")


def run(options: argparse.Namespace) -> int:
    with Catalog(find_outputs(options.output, options.store)) as catalog:
        find_kept(catalog)
        if options.similar or options.model:
            picture = load_picture(options.picture)
            index = SimilarPictures(
                catalog, Location.of(options.output[0]).local or Path(), options.model or DEFAULT_MODEL
            )
            index.update()
            results = index.search(picture, options.limit)
        elif not (results := copies(catalog, options.picture, options.limit)):
            warn("no copy found; --similar finds crops and look-alikes.")
    for result in results:
        print(orjson.dumps(result).decode())
    return 0
