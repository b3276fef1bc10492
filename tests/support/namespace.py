"""Run a test in a network namespace that has only loopback, for software that would otherwise call out."""

import functools
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.runs import ROOT

ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@functools.cache
def can_isolate():
    return bool(shutil.which("unshare")) and not subprocess.run([*ISOLATED, "true"], capture_output=True).returncode


def ran_in_a_namespace(request):
    """True once this same test has passed in one; False inside it, where the test goes on."""
    if os.environ.get("IN_TEST_NAMESPACE"):
        return False
    if not can_isolate():
        pytest.skip("needs unshare, ip, and the right to make a network namespace")
    command = [*ISOLATED, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        command, cwd=ROOT, env=environment | {"IN_TEST_NAMESPACE": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    return True
