"""Scrapy's own settings: those that cannot have their usual effect here, and slips in the others."""

from enum import StrEnum

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from imgspider.config import values
from imgspider.config.arguments import Arguments
from imgspider.config.values import Keyword
from imgspider.reasons import SetupError

_LEVEL = StrEnum("_LEVEL", "DEBUG INFO WARNING WARN ERROR CRITICAL")
_QUEUES = "pages wait in the job's database; use -a order= or Request.priority"
_RESOLVER = "the address guard resolves names itself; use /etc/hosts or IMGSPIDER_PROXY"

# Each with what to use in its place. docs/scrapy.md lists them, and a test holds it to that.
DOWNLOADER_EXCEPTIONS = {
    "DOWNLOADER": "ours holds the limits for each host; use a downloader middleware",
    "DOWNLOAD_HANDLERS": "another handler for http or https would bypass the address guard; use a downloader "
    "middleware, IMGSPIDER_PROXY or -a render=",
    "DOWNLOADER_CLIENTCONTEXTFACTORY": "requests go through libcurl; use DOWNLOAD_TLS_MIN_VERSION, "
    "DOWNLOADER_CLIENT_TLS_CIPHERS or SSL_CERT_FILE",
    "CONCURRENT_REQUESTS_PER_IP": "limits are kept by host; use CONCURRENT_REQUESTS_PER_DOMAIN or DOWNLOAD_SLOTS",
    "TWISTED_DNS_RESOLVER": _RESOLVER,
    "DNS_RESOLVER": _RESOLVER,
    "HTTPX_HTTP2_ENABLED": "requests are made with HTTP/1.1; use -a render=always for a site that needs HTTP/2",
}
PREVIEW_EXCEPTIONS = {
    "SCHEDULER": "ours makes a crawl safe from crashes; use -a order=, or the add-on with a spider of your own",
    "SCHEDULER_DISK_QUEUE": _QUEUES,
    "SCHEDULER_MEMORY_QUEUE": _QUEUES,
    "SCHEDULER_PRIORITY_QUEUE": _QUEUES,
    "SCHEDULER_START_DISK_QUEUE": _QUEUES,
    "SCHEDULER_START_MEMORY_QUEUE": _QUEUES,
    "DUPEFILTER_CLASS": "the job's database knows what was seen; use dont_filter, or a spider middleware",
    "REQUEST_FINGERPRINTER_CLASS": "a page is known by its URL; use a spider middleware to rewrite URLs",
    "METAREFRESH_IGNORE_TAGS": "a refresh inside <noscript> is judged page by page; use METAREFRESH_ENABLED",
}


def refuse_unsupported(settings: BaseSettings, exceptions: dict[str, str]) -> None:
    for name, advice in exceptions.items():
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["project"] and _is_changed(settings, name):
            raise SetupError(f"{name} is not supported: {advice}.")


def check_http_auth(settings: BaseSettings) -> None:
    if (settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]) and not settings.getpriority("HTTPAUTH_DOMAIN"):
        raise SetupError("HTTPAUTH_USER needs HTTPAUTH_DOMAIN, or the password would go to every host.")


def _is_changed(settings: BaseSettings, name: str) -> bool:
    if name == "DOWNLOAD_HANDLERS":
        return bool(settings.getdict(name).keys() & {"http", "https"})
    value, usual = settings[name], vars(default_settings).get(name, 0)
    return (settings.getlist(name) if isinstance(usual, list) else value) not in (usual, str(usual))


def require_asyncio_reactor(settings: BaseSettings) -> None:
    if not settings.getbool("TWISTED_REACTOR_ENABLED"):
        raise SetupError("TWISTED_REACTOR_ENABLED=False is not supported: our downloads use Twisted; leave it on.")
    if settings["TWISTED_REACTOR"] != default_settings.TWISTED_REACTOR:
        raise SetupError(f"TWISTED_REACTOR is not supported unless it is {default_settings.TWISTED_REACTOR}; use that.")


def check_typed_settings(settings: BaseSettings) -> None:
    """Read what `-s` gave as its default's type. Scrapy would find a slip mid-run, with a traceback."""
    for name in [str(name) for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]]:
        given, usual = settings[name], vars(default_settings).get(name)
        if name in Arguments.model_fields:
            raise SetupError(f"{name} is an argument, not a setting: use -a {name}=….")
        if isinstance(usual, bool):
            settings.set(name, values.read(name, given, Keyword[bool]), "cmdline")
        elif isinstance(usual, int | float):
            values.read(name, given, float)
        elif name == "LOG_LEVEL" and not isinstance(given, int):
            settings.set(name, values.read(name, given, Keyword[_LEVEL]).upper(), "cmdline")
    require_asyncio_reactor(settings)
