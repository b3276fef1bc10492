"""A DNS server on loopback, and an environment in which a crawl asks it."""

import contextlib
import ipaddress
import socket
import struct
import threading

from tests.support.runs import ROOT

SILENT = object()


@contextlib.contextmanager
def name_server(folder, answer):
    """`answer` gives a name's addresses, or SILENT. It is called once for IPv4 and once for IPv6, with the version."""
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        threading.Thread(target=_serve, args=(server, answer), daemon=True).start()
        (folder / "sitecustomize.py").write_text(
            "import aiodns, functools\n"
            f"aiodns.DNSResolver = functools.partial(aiodns.DNSResolver, ['127.0.0.1:{server.getsockname()[1]}'], domains=[])\n"
        )
        yield {"PYTHONPATH": f"{folder}:{ROOT}"}


def _serve(server, answer):
    with contextlib.suppress(OSError):
        while True:
            query, sender = server.recvfrom(512)
            at, labels = 12, []
            while length := query[at]:
                labels.append(query[at + 1 : (at := at + 1 + length)].decode().lower())
            kind = int.from_bytes(query[at + 1 : at + 3])
            if (found := answer(".".join(labels), version := 4 if kind == 1 else 6)) is SILENT:
                continue
            packed = [each.packed for each in map(ipaddress.ip_address, found) if each.version == version]
            head = query[:2] + struct.pack(">5H", 0x8180 if found else 0x8183, 1, len(packed), 0, 0)
            records = (struct.pack(">HHHIH", 0xC00C, kind, 1, 0, len(each)) + each for each in packed)
            server.sendto(head + query[12 : at + 5] + b"".join(records), sender)
