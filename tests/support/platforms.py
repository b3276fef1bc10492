"""Real host names, answered on loopback: a proxy that ends each tunnel itself and connects to nothing."""

import contextlib
import json
import ssl
from urllib.parse import parse_qs, urlsplit

import trustme

from tests.support.dns import name_server
from tests.support.web import Handler, Web


class Internet:
    """A reply is filed under its address, without the scheme."""

    def __init__(self, web):
        self.routes, self.asked, self.providers = {}, [], {}
        self._authority, self._contexts = trustme.CA(), {}
        web.fallback = self._tunnel
        web.routes["/"] = self._answer

    def put(self, address, body="", content_type="text/html; charset=utf-8", **options):
        self.routes[address] = lambda request: request.reply(body, content_type, **options)
        return "https://" + address

    def redirect(self, address, target):
        return self.put(address, status=301, headers={"Location": target})

    def oembed(self, endpoint, about, status=200, **reply):
        self.providers.setdefault(endpoint, {})[about] = status, reply

    def _tunnel(self, request):
        if request.command != "CONNECT":
            return self._answer(request)
        host = request.path.partition(":")[0]
        if host not in self._contexts:
            self._authority.issue_cert(host).configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            self._contexts[host] = context
        request.start(200)
        request.close_connection = True
        with self._contexts[host].wrap_socket(request.connection, server_side=True) as inner:
            return Handler(inner, request.client_address, request.server)

    def _answer(self, request):
        address, parts = request.headers["Host"] + request.path, urlsplit(request.path)
        self.asked.append(address)
        if (known := self.providers.get(request.headers["Host"] + parts.path)) is not None:
            status, reply = known.get(parse_qs(parts.query)["url"][0], (404, {}))
            return request.reply(json.dumps(reply), "application/json", status)
        return self.routes.get(address, lambda request: request.reply("Not here", status=404))(request)

    def trust(self, file):
        self._authority.cert_pem.write_to_path(file)
        return {"SSL_CERT_FILE": str(file)}


@contextlib.contextmanager
def internet(folder):
    """Gives it, and the options of a crawl that reaches nothing else."""
    with Web() as web, name_server(folder, lambda *_: ["127.0.0.1"]) as environment:
        hosts = Internet(web)
        yield hosts, {"IMGSPIDER_PROXY": web.origin, "environment": environment | hosts.trust(folder / "authority.pem")}
