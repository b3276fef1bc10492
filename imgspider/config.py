"""The IMGSPIDER_* settings and the Scrapy settings that we rely on, validated once."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from imgspider import values
from imgspider.extract.opt_outs import OptOut, robot_token
from imgspider.imaging.decode import MAX_PIXELS
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame

_MEGABYTE = 1024 * 1024


def _networks(value: object) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(block, strict=False) for block in values.listed(value))
    except ValueError:
        raise ValueError("comma-separated CIDRs, such as 127.0.0.1/32,10.0.0.0/8") from None


def _proxy(value: object) -> str | None:
    if value and not re.fullmatch(r"http://(?:[^/]+@)?[^/@:]+(?::\d{1,5})?/?", str(value)):
        raise ValueError("http://[user:password@]host:port")
    return values.text(value)


def _opt_outs(value: object) -> frozenset[OptOut]:
    return frozenset(values.choice(OptOut)(name) for name in values.listed(value))


def _boxes(value: object) -> dict[str, Size]:
    try:
        given: Any = json.loads(value) if isinstance(value, str) else value
        boxes = {name: Size(*map(values.whole(1), box)) for name, box in given.items()}
    except (ValueError, TypeError, AttributeError):
        boxes = {}
    if not boxes or not all(re.fullmatch(r"[\w-]+", name) and max(box) <= 8000 for name, box in boxes.items()):
        raise ValueError('names and sizes as JSON, such as {"small": [200, 200]}')
    return boxes


def _path(value: object) -> Path | None:
    return Path(str(value)).expanduser() if value else None


def _setting(default: object, parse: Callable[[object], object], name: str | None = None) -> Any:
    """The setting's name is IMGSPIDER_ and the field's, unless it is one of Scrapy's."""
    return field(default=default, metadata={"parse": parse, "name": name})


@dataclass(frozen=True)
class Config:
    output: Path | None = _setting(None, _path)
    state: Path | None = _setting(None, _path)
    crawl_id: str | None = _setting(None, values.text)
    allow_networks: tuple[IPv4Network | IPv6Network, ...] = _setting((), _networks)
    proxy: str | None = _setting(None, _proxy)
    opt_outs: frozenset[OptOut] = _setting(frozenset(OptOut) - {OptOut.NOINDEX}, _opt_outs)
    oembed_providers: Path | None = _setting(None, _path)
    thumbnail_crop: bool = _setting(False, values.flag)
    summary: bool = _setting(True, values.flag)

    max_html_bytes: int = _setting(2 * _MEGABYTE + _MEGABYTE // 2, values.whole(1024))
    max_image_bytes: int = _setting(32 * _MEGABYTE, values.whole(1024))
    max_pdf_bytes: int = _setting(16 * _MEGABYTE, values.whole(1024))
    max_pixels: int = _setting(MAX_PIXELS, values.whole(1))
    link_timeout: float = _setting(45, values.number(0.1))
    max_wait: float = _setting(120, values.number(0))
    outage_seconds: float = _setting(60, values.number(0))
    trap_pages: int = _setting(100, values.whole(0))
    decode_threads: int = _setting(2, values.whole(1))

    chromium: str | None = _setting(None, values.text)
    render_pages: int = _setting(2, values.whole(1))
    render_timeout: float = _setting(20, values.number(0.1))

    lease_seconds: float = _setting(30, values.number(1))

    serve_token: str | None = _setting(None, values.text)
    serve_cors: tuple[str, ...] = _setting((), lambda value: tuple(values.listed(value)))
    serve_public_url: str | None = _setting(None, values.text)
    serve_deadline: float = _setting(8, values.number(0.1))
    serve_max_active: int = _setting(256, values.whole(1))
    serve_cache_size: int = _setting(10_000, values.whole(1))
    serve_cache_seconds: float = _setting(86_400, values.number(0))
    serve_failure_seconds: float = _setting(60, values.number(0))

    redis_url: str | None = _setting(None, values.text, "REDIS_URL")
    job_folder: Path | None = _setting(None, _path, "JOBDIR")
    concurrency: int = _setting(64, lambda value: values.whole(0)(value) or 10_000, "CONCURRENT_REQUESTS")
    concurrency_per_host: int = _setting(8, values.whole(1), "CONCURRENT_REQUESTS_PER_DOMAIN")
    download_timeout: float = _setting(20, values.number(0.01), "DOWNLOAD_TIMEOUT")
    download_delay: float = _setting(0, values.number(0), "DOWNLOAD_DELAY")
    max_redirects: int = _setting(10, values.whole(0), "REDIRECT_MAX_TIMES")
    image_days: float = _setting(90, values.number(0), "IMAGES_EXPIRES")
    boxes: dict[str, Size] = _setting(None, _boxes, "IMAGES_THUMBS")
    robots_agent: str | None = _setting(None, values.text, "ROBOTSTXT_USER_AGENT")
    user_agent: str | None = _setting(None, values.text, "USER_AGENT")

    @classmethod
    def parse(cls, settings: BaseSettings) -> Self:
        known = {each.metadata["name"] or f"IMGSPIDER_{each.name.upper()}": each for each in fields(cls)}
        for name in map(str, settings):
            # A stray variable in the environment is let be; a slip on the command line is not.
            if name.startswith("IMGSPIDER_") and name not in known and (settings.getpriority(name) or 0) >= 40:
                raise values.unknown("setting", name, (each for each in known if each.startswith("IMGSPIDER_")))
        given = {name: settings[name] for name in known if settings[name] is not None}
        return cls(
            **{known[name].name: values.read(name, given[name], known[name].metadata["parse"]) for name in given}
        )

    @classmethod
    def of(cls, crawler: Crawler) -> "Config":
        if crawler not in _PARSED:
            _PARSED[crawler] = cls.parse(crawler.settings)
        return _PARSED[crawler]

    @property
    def frames(self) -> dict[str, Frame]:
        return {name: Frame(box, self.thumbnail_crop) for name, box in self.boxes.items()}

    @property
    def robot_name(self) -> str:
        return robot_token(self.robots_agent or self.user_agent or "imgspider")


_PARSED: WeakKeyDictionary[Crawler, Config] = WeakKeyDictionary()
