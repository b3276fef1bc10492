"""Start one of our modules as a child process, and talk to it."""

import asyncio
import os
import pickle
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


def start_connected_child(module: str, **options: Any) -> tuple["subprocess.Popen[bytes]", Connection]:
    """The child calls `parent_connection`, and ends when that is closed."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for end in (ours, theirs):
            end.setblocking(True)  # whatever socket.setdefaulttimeout says
        child = start_child(
            module, str(theirs.fileno()), pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, **options
        )
        return child, Connection(ours.detach())


def parent_connection() -> Connection:
    os.set_inheritable(descriptor := int(sys.argv[1]), False)
    return Connection(descriptor)


async def as_streams(connection: Connection) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    with connection:
        own = socket.socket(fileno=os.dup(connection.fileno()))
    return await asyncio.open_unix_connection(sock=own, limit=1 << 20)


def send(writer: asyncio.StreamWriter, *message: object) -> None:
    """Framed as a `Connection` frames it, so the other side may use either."""
    if not writer.is_closing():
        data = pickle.dumps(message)
        writer.writelines([len(data).to_bytes(4), data])


async def receive(reader: asyncio.StreamReader) -> tuple[Any, ...] | None:
    """None once the other side has gone."""
    try:
        return tuple(pickle.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4)))))
    except (asyncio.IncompleteReadError, ConnectionError):
        return None
