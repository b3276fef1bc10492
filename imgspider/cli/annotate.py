"""`imgspider annotate`."""

import argparse
import contextlib

from imgspider.cli.cluster import prepare_for_ray
from imgspider.cli.outputs import add_output_arguments, outputs_to_read
from imgspider.dataset.annotations.annotate import annotate
from imgspider.dataset.annotations.annotator import Runner, run_here
from imgspider.dataset.annotations.models import IMAGE_TEXT_MODEL
from imgspider.dataset.conditions import DescribedImages
from imgspider.resolver.outputs import warn
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location
from imgspider.storage.manifests import lock_for_writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    add = parser.add_argument
    add("--model", help=f"an image-text model's name on the hub, or a folder (default: {IMAGE_TEXT_MODEL})")
    add(
        "--classifier",
        action="append",
        default=[],
        type=_named_model,
        metavar="NAME=MODEL",
        help="add an image classifier's scores as the column NAME; may be repeated",
    )
    add("--where", metavar="SQL", help="annotate only the pictures that meet this condition, as in export")
    add("--join", type=Location.of, metavar="FILE", help="a table of your own columns, as in export")
    add("--caption-column", metavar="NAME", help="the list's column that is each picture's text")
    add("--address", help="run on Ray: local starts it here; auto, or host:port, joins a cluster")


def run(options: argparse.Namespace) -> int:
    with contextlib.ExitStack() as stack:
        catalog = stack.enter_context(resolved(outputs_to_read(options)))
        for folder in filter(None, (home.local for home in catalog.homes)):
            stack.enter_context(lock_for_writing(folder))
        runner: Runner = run_here
        if options.address:
            prepare_for_ray(options.address)
            from imgspider.distributed.ray.annotators import annotators

            runner = stack.enter_context(annotators(options.address))
        pictures = DescribedImages(catalog, options.caption_column, options.join)
        done = annotate(catalog, pictures, options.where, options.model, dict(options.classifier), runner)
    print(f"Annotated {done.pictures} pictures, {done.new} of them new, in {done.groups} groups.")
    for fault in done.faults:
        warn(f"could not read {fault}")
    return int(bool(done.faults))


def _named_model(text: str) -> tuple[str, str]:
    name, _, model = (each.strip() for each in text.partition("="))
    if not (name and model):
        raise argparse.ArgumentTypeError("expected NAME=MODEL, such as nsfw=owner/model")
    return name, model
