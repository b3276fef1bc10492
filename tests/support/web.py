"""A web server on loopback whose replies a test writes, and which remembers what it was asked."""

import contextlib
import hashlib
import re
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    path: str
    headers: Message
    at: float
    sent: int = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server.web
        self.seen = Seen(self.path, self.headers, time.monotonic())
        if web.remember:
            web.requests.append(self.seen)
        route = web.routes.get(self.path) or web.routes.get(self.path.partition("?")[0]) or web.fallback
        with contextlib.suppress(OSError):
            route(self)

    do_HEAD = do_POST = do_PUT = do_CONNECT = do_GET

    def start(self, status=200, headers=()):
        self.send_response(status)
        for name, value in headers.items() if isinstance(headers, dict) else headers:
            if value is not None:
                self.send_header(name, value)
        self.end_headers()

    def write(self, data):
        self.wfile.write(data)
        self.seen.sent += len(data)

    def reply(self, body=b"", content_type="text/html; charset=utf-8", status=200, headers=None, ranges=True):
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": content_type, **(headers or {})}
        if status == 200:
            headers["ETag"] = f'"{hashlib.md5(body).hexdigest()}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                return self.start(304)
            if ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")):
                whole, first = len(body), int(asked[1])
                body, status = body[first : int(asked[2]) + 1], 206
                headers["Content-Range"] = f"bytes {first}-{first + len(body) - 1}/{whole}"
        self.start(status, {"Content-Length": len(body), **headers})
        return self.write(body)

    def stream(self, first, chunk, content_type="text/html", headers=None, pause=0.0):
        """Never ends, short of a gigabyte."""
        self.close_connection = True
        self.start(200, {"Content-Type": content_type, "Connection": "close", **(headers or {})})
        self.write(first)
        while self.seen.sent < 1 << 30 and not self.server.web.closing.wait(pause):
            self.write(chunk)

    def hang(self):
        self.server.web.closing.wait(120)
        self.close_connection = True

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def get_request(self):
        accepted = super().get_request()
        self.web.connections += 1
        return accepted

    def handle_error(self, *_):
        """Clients hang up early on purpose."""


class Web:
    def __init__(self, host="127.0.0.1", tls=None, port=0, remember=True, poll=0.02):
        self.routes, self.requests, self.connections, self.remember = {}, [], 0, remember
        self.fallback = lambda request: request.reply("Not here", status=404)
        self.closing = threading.Event()
        self._server = Server((host, port), Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self._server.server_port
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(poll,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def on(self, path, route):
        self.routes[path] = route
        return self.origin + path

    def put(self, path, body=b"", content_type="text/html; charset=utf-8", **options):
        return self.on(path, lambda request: request.reply(body, content_type, **options))

    def image(self, path, data, **options):
        return self.put(path, data, "image/jpeg", **options)

    def redirect(self, path, target, **headers):
        return self.put(path, status=302, headers={"Location": target, **headers})

    def asked(self, path):
        return [seen for seen in self.requests if seen.path == path]

    @property
    def paths(self):
        """What was asked for, apart from a site's rules for crawlers."""
        return [seen.path for seen in self.requests if seen.path not in ("/robots.txt", "/.well-known/tdmrep.json")]
