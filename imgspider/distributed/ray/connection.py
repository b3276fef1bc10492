"""Join a Ray cluster, or start one here."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import ray

from imgspider.reasons import SetupError


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    local: dict[str, Any] = {
        "include_dashboard": False,
        "_node_ip_address": "127.0.0.1",
        "object_store_memory": 256 << 20,
    }
    try:
        ray.init(address, logging_level=logging.ERROR, **(local if address == "local" else {}))
    except (ConnectionError, ValueError) as error:
        raise SetupError(f"--address {address}: {str(error).splitlines()[0]}") from None
    try:
        yield
    finally:
        ray.shutdown()
