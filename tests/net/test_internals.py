"""Private APIs. Endless headers, TLS and the browser's late start are covered end to end."""

from types import SimpleNamespace

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.settings import Settings
from twisted.web.client import HTTPConnectionPool

from imgspider.net import internals


def test_connections_share_one_tls_context_and_idle_ones_are_closed_soon():
    handler = SimpleNamespace(_pool=HTTPConnectionPool(None))
    internals.tune_handler(handler, SimpleNamespace(settings=Settings({"DOWNLOAD_VERIFY_CERTIFICATES": True})))
    protocol = SimpleNamespace(factory=SimpleNamespace(wrappedFactory=None))
    first, second = (
        handler._contextFactory.creatorForNetloc(host, 443).clientConnectionForTLS(protocol)
        for host in (b"a.test", b"b.test")
    )
    assert first.get_context() is second.get_context()
    assert (first.get_servername(), second.get_servername()) == (b"a.test", b"b.test")
    assert handler._pool.cachedConnectionTimeout < HTTPConnectionPool.cachedConnectionTimeout


def test_what_we_replace_is_still_what_scrapy_uses():
    assert {"_contextFactory", "_pool", "_fail_on_dataloss_warned"} <= set(
        HTTP11DownloadHandler.download_request.__code__.co_names
    )
