"""Private APIs. The guard, endless headers, the end of a page and the browser's start are covered end to end."""

import ssl

import trustme

from tests.support.pictures import page
from tests.support.runs import crawl
from tests.support.web import Web


def test_the_trust_store_is_read_once_for_all_connections(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(roots := tmp_path / "roots.pem")
    with Web(tls=context) as first, Web(tls=context) as second:
        url = first.on("/", lambda request: (roots.unlink(), request.reply(status=302, headers={"Location": target})))
        target = second.put("/", page("Still trusted"))
        run = crawl(tmp_path, url, environment={"SSL_CERT_FILE": str(roots)})
    assert run.preview()["title"] == "Still trusted"


def test_a_connection_is_reused_and_then_closed_when_idle(web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nCrawl-delay: 6", "text/plain")
    crawl(tmp_path, [web.put("/a", page()), web.put("/b", page())], images="none")
    assert (len(web.requests), web.connections) == (3, 2)
