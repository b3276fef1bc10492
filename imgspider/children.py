"""Run one of our modules in a process of its own, where it can be limited and stopped.

Both ways, a message is its length and then its bytes, as `multiprocessing.Connection` frames it.
"""

import asyncio
import contextlib
import ctypes
import gc
import os
import resource
import shutil
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def python() -> str:
    """Where Python is embedded, as in uWSGI, `sys.executable` is the host program."""
    if Path(sys.executable or "").name.lower().startswith(("python", "pypy")):
        return sys.executable
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = [f"{prefix}/bin" for prefix in (sys.prefix, sys.base_prefix, sys.base_exec_prefix)]
    return shutil.which(name, path=os.pathsep.join(places)) or shutil.which(name) or sys.executable


class Child:
    """Raises OSError if no process can be started. The module calls `parent_connection`."""

    def __init__(self, module: str, *arguments: str, is_quiet: bool = False) -> None:
        # The search path is passed on because under scrapyd the package is in an egg that only this process knows.
        search_path = [*(entry or os.getcwd() for entry in sys.path), __file__.rsplit(os.sep, 2)[0]]  # noqa: PTH109
        self.socket, theirs = socket.socketpair()
        with theirs:
            theirs.setblocking(True)  # whatever socket.setdefaulttimeout says
            self.socket.setblocking(False)
            try:
                self.process = subprocess.Popen(
                    [python(), "-m", module, str(theirs.fileno()), *arguments],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path), "PYTHONSAFEPATH": "1"},
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL if is_quiet else None,
                    start_new_session=True,  # or Ctrl-C would reach it too, and look like a fault of its work
                )
            except OSError:
                self.socket.close()
                raise

    async def send(self, message: bytes) -> None:
        """One at a time. That the child has gone is told by `receive`."""
        with contextlib.suppress(OSError):
            await asyncio.get_running_loop().sock_sendall(self.socket, len(message).to_bytes(4) + message)

    async def receive(self, most: int = 1 << 31) -> bytes | None:
        """None once the child has gone, or if it says more than it may."""
        head = await self._read(4)
        return await self._read(length) if head and (length := int.from_bytes(head)) <= most else None

    async def _read(self, length: int) -> bytes | None:
        parts = []
        while length:
            try:
                part = await asyncio.get_running_loop().sock_recv(self.socket, length)
            except OSError:
                return None
            if not part:
                return None
            parts.append(part)
            length -= len(part)
        return b"".join(parts)

    async def converse(
        self,
        first: bytes,
        answer: Callable[[bytes], Awaitable[bytes | None]],
        *,
        seconds: float | None = None,
        most: int = 1 << 31,
    ) -> int:
        """Answer each message until the child ends or the time is up. Gives its exit status."""
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self.send(first)
                    while (message := await self.receive(most)) is not None:
                        if (reply := await answer(message)) is not None:
                            await self.send(reply)
                    await asyncio.to_thread(self.process.wait)
        finally:
            self.kill()
        return self.process.returncode

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.socket.close()


def messages_of(module: str, message: bytes, seconds: float) -> list[bytes]:
    """All that a child says to one message, in that time. It blocks, so a crawler calls it from a thread."""
    messages: list[bytes] = []

    async def keep(said: bytes) -> None:
        messages.append(said)

    asyncio.run(Child(module, is_quiet=True).converse(message, keep, seconds=seconds))
    return messages


def parent_connection() -> Connection:
    os.set_inheritable(descriptor := int(sys.argv[1]), False)
    return Connection(descriptor)


def tune_memory() -> None:
    """For a process that has done its imports, and goes on to many like tasks."""
    # What has been imported stays for good, and need not be searched for cycles again and again.
    gc.freeze()
    gc.set_threshold(40_000)
    # glibc would give each picture's buffers back to the system, and fault their pages in again for the next.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2 << 20)
        mallopt(_M_TRIM_THRESHOLD, 32 << 20)


def limit_process(**limits: int) -> None:
    """A child's limits on itself, as `CPU=20`. macOS refuses those on memory, and the others must hold all the same."""
    for name, most in limits.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))
