"""Start one of our modules as a child process."""

import os
import socket
import subprocess
import sys
from multiprocessing.connection import Connection
from typing import Any


def start_child(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    # The search path is passed on because under scrapyd the package is in an egg that only this process knows.
    search_path = [*(entry or os.getcwd() for entry in sys.path), __file__.rsplit(os.sep, 2)[0]]  # noqa: PTH109
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path), "PYTHONSAFEPATH": "1"}
    # In a session of its own, or Ctrl-C would reach it too and look like a fault of its work.
    command = [sys.executable, "-m", module, *arguments]
    return subprocess.Popen(command, env=environment, start_new_session=True, **options)


def start_connected_child(module: str) -> tuple["subprocess.Popen[bytes]", Connection]:
    """The child calls `parent_connection`, and ends when that is closed."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for end in (ours, theirs):
            end.setblocking(True)  # whatever socket.setdefaulttimeout says
        child = start_child(module, str(theirs.fileno()), pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
        return child, Connection(ours.detach())


def parent_connection() -> Connection:
    os.set_inheritable(descriptor := int(sys.argv[1]), False)
    return Connection(descriptor)
