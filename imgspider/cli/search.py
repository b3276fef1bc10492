"""`imgspider search`."""

import argparse
from pathlib import Path

import orjson

from imgspider.cli.outputs import add_output_arguments, positive
from imgspider.dataset.annotations.models import IMAGE_MODEL, IMAGE_TEXT_MODEL, model_name
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.annotations.tables import merged_manifest
from imgspider.dataset.conditions import choose_kept
from imgspider.dataset.search import ContentSearch, copies, embed_queries
from imgspider.dataset.sheet import MOST_IMAGES, contact_sheet
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record, find_outputs, warn
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location

_SHEET_FORMATS = {".jpg": "jpeg", ".jpeg": "jpeg", ".png": "png"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s OUTPUT [OUTPUT ...] [PICTURE ...] [--text WORDS] [options]"
    add_output_arguments(parser, "+")
    add = parser.add_argument
    add("--text", action="append", default=[], metavar="WORDS", help="what to find; may be repeated")
    add("--similar", action="store_true", help="for a PICTURE, find look-alikes and crops too")
    add("--model", help="a name on the hub, or a folder; implies --similar (default: the one that annotate used)")
    add("--where", metavar="SQL", help="only among the pictures that meet a condition, as in export")
    add("--sheet", metavar="FILE", help="draw the results into a .jpg or .png file")
    add("--limit", type=positive, default=5, metavar="N", help="results for each query (default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    folders, pictures = _folders_and_images(options)
    queries = [*map(str, pictures), *options.text]
    sheet_format = options.sheet and _sheet_format(options.sheet, len(queries) * options.limit)
    with resolved(find_outputs(folders, options.store)) as catalog:
        choose_kept(catalog, options.where)
        by_hash = [] if options.similar or options.model else pictures
        found = [copies(catalog, each, options.limit) for each in by_hash]
        if not all(found):
            warn("no copy found; --similar finds crops and look-alikes.")
        if len(found) < len(queries):
            found += _by_content(catalog, options, folders, pictures[len(by_hash) :])
    if sheet_format:
        cells = [[(Location.of(each["path"]), _label(each)) for each in results] for results in found]
        Location.of(options.sheet).write(contact_sheet(list(zip(queries, cells, strict=True)), sheet_format))
    for query, results in zip(queries, found, strict=True):
        for result in results:
            print(orjson.dumps(result | {"query": query}).decode())
    return 0


def _by_content(
    catalog: Catalog, options: argparse.Namespace, folders: list[Location], pictures: list[Location]
) -> list[list[Record]]:
    usual = merged_manifest(catalog.homes).model or (IMAGE_TEXT_MODEL if options.text else IMAGE_MODEL)
    session = Session(catalog, model_name(options.model or usual), folders)
    vectors = embed_queries(session.model, pictures, options.text)
    session.embed_the_rest()
    for fault in session.faults.values():
        warn(f"left out {fault}")
    search = ContentSearch(session)
    return [search.find(vector, options.limit) for vector in vectors]


def _folders_and_images(options: argparse.Namespace) -> tuple[list[Location], list[Location]]:
    first, *rest = map(Location.of, options.output)
    pictures = [each for each in rest if each.is_file()] or ([] if options.text else rest[-1:])
    if not all(map(str.strip, options.text)) or not (pictures or options.text):
        raise SetupError('Say what to find: a picture\'s file, or --text "a red kettle".')
    return [first, *(each for each in rest if each not in pictures)], pictures


def _sheet_format(name: str, count: int) -> str:
    if not (found := _SHEET_FORMATS.get(Path(name).suffix.lower())):
        raise SetupError(f"--sheet {name}: name a .jpg or .png file.")
    if count > MOST_IMAGES:
        raise SetupError(f"--sheet holds up to {MOST_IMAGES} pictures; lower --limit, or give fewer queries.")
    return found


def _label(result: Record) -> str:
    return f"{result['score']:.3f}  {result['url'].rpartition('/')[2]}"
