"""Servers that misbehave. `add_faults` returns what each address must end as."""

import socket
import struct
import zlib
from functools import cache

import brotli

from imgspider.downloader.decompress import zstd
from tests.support import files
from tests.support.pictures import images, page, photo

START = page("Survived").encode()


@cache
def bomb(encoding):
    """Half a gigabyte of one page."""
    if encoding == "br":
        packer = brotli.Compressor(quality=1)
        pack, end = packer.process, packer.finish
    else:
        packer = zlib.compressobj(1, wbits=31) if encoding == "gzip" else zstd.ZstdCompressor()
        pack, end = packer.compress, packer.flush
    return pack(START) + b"".join(pack(b" " * (1 << 20)) for _ in range(512)) + end()


def raw(*parts, repeat=b"", pause=0.0, reset=False):
    def route(request):
        request.close_connection = True
        request.write(b"".join(parts))
        while repeat and not request.server.web.closing.wait(pause):
            request.write(repeat)
        if reset:
            request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            request.rfile.close(), request.connection.close()

    return route


def add_faults(web):
    """Each path with the fields that its preview must have."""
    ok = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    survived, picture = {"status": "ok", "title": "Survived"}, photo("fault", grain=40)
    expected = {}

    def add(path, route, **fields):
        web.on(path, route)
        expected[path] = fields

    def serve(path, body, content_type="text/html", headers=None, **fields):
        add(path, lambda request: request.reply(body, content_type, headers=headers), **fields)

    add("/silent", lambda request: request.hang(), reason="timeout")
    add("/drip-headers", raw(ok, b"X: ", repeat=b"x", pause=0.2), reason="timeout")
    add("/drip-body", raw(ok, b"\r\n", repeat=b"<p>", pause=0.2), reason="timeout")
    add("/endless-headers", raw(ok, repeat=b"X-Pad: " + b"x" * 900 + b"\r\n"), reason="too_large")
    add("/endless-header", raw(ok, b"X: ", repeat=b"x" * 9000), reason="too_large")
    add("/endless-continue", raw(repeat=b"HTTP/1.1 100 Continue\r\n\r\n" * 100), reason="too_large")
    add(
        "/endless-chunks",
        raw(
            ok,
            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(START), START),
            repeat=b"2000\r\n" + b" " * 0x2000 + b"\r\n",
        ),
        **survived,
        truncated=True,
    )
    add("/bad-chunks", raw(ok, b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"), reason="connection")
    add("/length-too-long", raw(ok, b"Content-Length: 99999\r\n\r\n", START), **survived)
    add("/length-too-short", raw(ok, b"Connection: close\r\nContent-Length: 60\r\n\r\n", START), **survived)
    add("/length-negative", raw(ok, b"Content-Length: -5\r\n\r\n", START), **survived)
    add("/reset", raw(ok, b"Content-Length: 99999\r\n\r\n", reset=True), reason="connection")
    add("/not-http", raw(b"SSH-2.0-OpenSSH\r\n\r\n"), reason="connection")
    add("/hangs-up", raw(), reason="connection")
    add(
        "/sloppy",
        raw(b"HTTP/1.1 200\nno colon\nBad Name: \xff\nContent-Type: text/html; charset=\xff\x00\n\n", START),
        **survived,
    )
    add("/status-999", raw(b"HTTP/1.1 999 No\r\nContent-Length: 0\r\n\r\n"), reason="bot_wall", http_status=999)
    add("/no-content", raw(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"), status="ok")
    add(
        "/no-location",
        raw(b"HTTP/1.1 302 Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
        reason="http_error",
    )
    for encoding in ("gzip", "br", "zstd"):
        serve(f"/bomb-{encoding}", bomb(encoding), headers={"Content-Encoding": encoding}, **survived, truncated=True)
        serve(f"/false-{encoding}", START, headers={"Content-Encoding": encoding}, reason="corrupt")
    for name, markup in {
        "divs": b"<div>" * 100_000,
        "lists": b"<ul><li>" * 100_000,
        "spans": b'<span class="author date"><h1>' * 50_000,
        "paragraphs": b"<p><b><i><a href=x>" * 100_000,
        "attributes": b"<a " + b" ".join(b"a%d" % number for number in range(200_000)) + b">",
        "images": b"".join(b'<img src="/%d.jpg">' % number for number in range(100_000)),
        "metas": b'<meta property="og:image" content="/x.jpg">' * 50_000,
        "json": b'<script type="application/ld+json">' + b'{"@graph":' * 100_000 + b"</script>",
    }.items():
        serve(f"/many-{name}", START + markup, **survived)
    serve("/pixels.png", files.pixel_bomb(), "image/png", reason="too_large")
    serve("/cut.jpg", picture[:9000], "image/jpeg", reason="corrupt")
    add("/endless.jpg", lambda request: request.stream(picture, bytes(65536), "image/jpeg"), reason="too_large")
    serve(
        "/entities.svg",
        files.svg("<text>&e9;</text>", prologue=files.entity_bomb("svg")),
        "image/svg+xml",
        reason="corrupt",
    )
    serve("/slow.pdf", cache(files.slow_pdf)(), "application/pdf", status="ok", title="Slow", thumbnail_path=None)

    def ranged(content_range, body):
        def route(request):
            if request.headers["Range"]:
                return request.reply(body, "image/jpeg", 206 if body else 416, {"Content-Range": content_range})
            return request.reply(picture, "image/jpeg")

        return route

    for name, route in {
        "elsewhere": ranged(f"bytes 500-999/{len(picture)}", picture[500:1000]),
        "lying": ranged(f"bytes 0-499/{len(picture)}", picture[500:1000]),
        "garbled": ranged("pages 1-2", picture[:500]),
        "refused": ranged("bytes */0", b""),
    }.items():
        body = images(web.on(f"/range-{name}.jpg", route), "/gone.jpg")
        serve(f"/range-{name}", page("Survived", body), **survived, thumbnail_width=640)
    return expected
