"""`imgspider serve`."""

import argparse

from imgspider.cli.engine import add_engine_arguments
from imgspider.cli.outputs import positive
from imgspider.service.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--workers", type=positive, default=1, metavar="N", help="processes that fetch (default: 1)")
    add_engine_arguments(parser)


def run(options: argparse.Namespace) -> int:
    return serve(dict(options.settings), dict(options.arguments), options.host, options.port, options.workers)
