import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.redis_server import Redis
from tests.support.web import Web

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker("slow")
    # The files that take longest come first, so that the quick ones fill the end.
    slow = (*(f"tests/{each}" for each in "distributed formats docs service api e2e dataset resolver".split()), "")
    items.sort(key=lambda item: next(at for at, start in enumerate(slow) if item.nodeid.startswith(start)))


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture
def other_web():
    with Web() as server:
        yield server


@pytest.fixture
def canary():
    """Listens on an address that no test allows."""
    with Web("127.0.0.2") as server:
        yield server


def program(*names):
    if found := next(filter(None, map(shutil.which, filter(None, names))), None):
        return found
    assert not os.environ.get("CI"), f"CI must install {names[-1]}"
    return pytest.skip(f"{names[-1]} is not installed")


@pytest.fixture(scope="session")
def chromium():
    return program(os.environ.get("IMGSPIDER_CHROMIUM"), "google-chrome", "chromium-browser", "chromium")


@pytest.fixture(scope="session")
def gnutls_server():
    return program("gnutls-serv")


@pytest.fixture(scope="session")
def redis_server():
    return program("redis-server")


@pytest.fixture
def redis(redis_server, tmp_path):
    server = Redis(redis_server, tmp_path)
    yield server
    server.kill()
