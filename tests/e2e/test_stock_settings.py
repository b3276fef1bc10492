"""Each of Scrapy's settings does what its manual says, or stops the run with a line that names it."""

import base64
import re

import pytest
from scrapy.settings import Settings, default_settings

from imgspider.config import stock_settings
from imgspider.reasons import SetupError
from tests.support.pictures import images, links, page, photo
from tests.support.runs import ROOT, crawl

REFUSED = stock_settings.DOWNLOADER_EXCEPTIONS | stock_settings.PREVIEW_EXCEPTIONS
NEEDS_THE_USUAL_REACTOR = {"TWISTED_REACTOR", "TWISTED_REACTOR_ENABLED"}
# Read by a stock component that is on, or by Scrapy's core.
BY_SCRAPY = """ADDONS ASYNCIO_EVENT_LOOP AUTOTHROTTLE_.* AWS_.* BOT_NAME CLOSESPIDER_.* COMMANDS_MODULE
COMPRESSION_ENABLED CONCURRENT_ITEMS CRAWLSPIDER_FOLLOW_LINKS DEFAULT_.* DEPTH_.* DOWNLOADER_MIDDLEWARES.*
DOWNLOADER_CLIENT_TLS_.* DOWNLOADER_STATS REACTOR_THREADPOOL_MAXSIZE DOWNLOAD_DELAY.* DOWNLOAD_HANDLERS_BASE
DOWNLOAD_TLS_.* DOWNLOAD_FAIL_ON_DATALOSS DUPEFILTER_DEBUG EDITOR EXTENSIONS.* FEED.* FILES_STORE.* FORCE_CRAWLER_PROCESS FTP_.*
GCS_PROJECT_ID HTTP2_MAX_FRAME_SIZE HTTPAUTH_.* HTTPCACHE_.* HTTPERROR_.* IMAGES_STORE.* ITEM_.* LOG_.* MAIL_.* MEM.*
NEWSPIDER_MODULE PERIODIC_LOG_.* RANDOMIZE_DOWNLOAD_DELAY REDIRECT_.* REFERER_ENABLED REFERRER_.* REMOTE_CONTROL_.*
RETRY_.* SCRAPER_SLOT_MAX_ACTIVE_SIZE SPIDER_.* STATS.* TELNETCONSOLE_.* TEMPLATES_DIR URLLENGTH_LIMIT USER_AGENT
WARN_ON_GENERATOR_RETURN_VALUE"""
# Read by one of ours, in the place of a stock component.
BY_US = """CONCURRENT_REQUESTS CONCURRENT_REQUESTS_PER_DOMAIN COOKIES_DEBUG COOKIES_ENABLED DNSCACHE_ENABLED DNSCACHE_SIZE
DNS_TIMEOUT DOWNLOAD_MAXSIZE DOWNLOAD_SLOTS DOWNLOAD_TIMEOUT DOWNLOAD_VERIFY_CERTIFICATES DOWNLOAD_WARNSIZE
HTTPPROXY_AUTH_ENCODING HTTPPROXY_ENABLED JOBDIR LOGSTATS_INTERVAL METAREFRESH_ENABLED METAREFRESH_MAXDELAY
DOWNLOAD_BIND_ADDRESS DOWNLOADER_CLIENT_TLS_CIPHERS ROBOTSTXT_OBEY ROBOTSTXT_PARSER ROBOTSTXT_USER_AGENT SCHEDULER_DEBUG"""


def test_no_default_setting_is_forgotten():
    known = "|".join([*BY_SCRAPY.split(), *BY_US.split(), *REFUSED, *NEEDS_THE_USUAL_REACTOR])
    assert [name for name in vars(default_settings) if name.isupper() and not re.fullmatch(known, name)] == []


def test_the_settings_that_we_take_over_are_read_by_our_code():
    source = "".join(path.read_text() for path in (ROOT / "imgspider").rglob("*.py") if path.name != "settings.py")
    assert [name for name in BY_US.split() if f'"{name}"' not in source and f'"{name.lower()}"' not in source] == []


@pytest.mark.parametrize("name", REFUSED)
def test_each_exception_is_refused_by_name_and_is_in_the_manual(name):
    stock_settings.refuse_unsupported(Settings({name: vars(default_settings).get(name, 0)}), REFUSED)
    with pytest.raises(SetupError, match=f"{name} is not supported: .* use "):
        stock_settings.refuse_unsupported(Settings({name: {"https": "mine.Thing"}}), REFUSED)
    assert f"`{name}`" in (ROOT / "docs" / "scrapy.md").read_text()


def test_an_exception_stops_the_run_with_one_line(web, tmp_path):
    (line,) = crawl(tmp_path, web.origin, status=2, DUPEFILTER_CLASS="mine.Filter").stderr.splitlines()
    assert "DUPEFILTER_CLASS" in line and web.connections == 0


def test_limits_and_authentication(web, tmp_path):
    narrow, wide = web.image("/narrow.jpg", photo(1, (300, 300))), web.image("/wide.jpg", photo(2, (400, 300)))
    web.put("/large", page(body="x" * 200_000)), web.put("/b", page())
    web.put("/a", page(body=links("/b")))
    web.put("/refresh", page("Stays", head='<meta http-equiv=refresh content="0;url=/b">'))
    home = web.put("/", page(body=images(narrow, wide) + links("/a", "/large", "/refresh", "/" + "long" * 20)))
    login = {"HTTPAUTH_USER": "me", "HTTPAUTH_PASS": "word", "HTTPAUTH_DOMAIN": f"127.0.0.1:{web.port}"}
    limits = {"DEPTH_LIMIT": 1, "URLLENGTH_LIMIT": 60, "IMAGES_MIN_WIDTH": 350, "DOWNLOAD_MAXSIZE": 100_000}
    off = dict.fromkeys(("METAREFRESH_ENABLED", "COMPRESSION_ENABLED", "REFERER_ENABLED"), False)
    result = crawl(tmp_path, home, depth=5, **login, **limits, **off)
    assert {record["url"].removeprefix(web.origin): record["reason"] for record in result.previews} == {
        "/": None,
        "/a": None,
        "/refresh": None,
        "/large": "too_large",
    }
    assert (result.image("/narrow.jpg")["reason"], result.image("/wide.jpg")["status"]) == ("too_small", "ok")
    sent = {
        tuple(seen.headers[name] for name in ("Authorization", "Accept-Encoding", "Referer")) for seen in web.requests
    }
    assert sent == {("Basic " + base64.b64encode(b"me:word").decode(), None, None)} and not web.asked("/b")


def test_depth_priority_outranks_the_order(web, tmp_path):
    for name, children in {"": "a b", "a": "a1", "b": "", "a1": ""}.items():
        web.put(f"/{name}", page(body=links(*children.split())))
    crawl(tmp_path, web.origin, depth=3, order="breadth", DEPTH_PRIORITY=-1, CONCURRENT_REQUESTS=1)
    assert web.paths == ["/", "/a", "/a1", "/b"]
