"""`imgspider cluster`."""

import argparse
import os

from imgspider.cli.engine import add_engine_arguments
from imgspider.extras import optional


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--address", required=True, help="local starts Ray here; auto, or host:port, joins a cluster")
    add_engine_arguments(parser)


def prepare_for_ray(address: str) -> None:
    """Before it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # whatever the name says, this keeps Ray on loopback
    optional("ray", "ray")


def run(options: argparse.Namespace) -> int:
    prepare_for_ray(options.address)
    from imgspider.distributed.ray.driver import run_cluster

    return run_cluster(options.address, dict(options.arguments), dict(options.settings))
