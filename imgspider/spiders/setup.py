"""Scrapy's settings before a run: checked, and completed from other settings and the spider's arguments."""

import contextlib
import logging
import math
import os
import re
import sys
import warnings
from dataclasses import fields
from enum import StrEnum
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from imgspider import values
from imgspider.arguments import Arguments
from imgspider.feeds import with_fixed_columns
from imgspider.reasons import SetupError

_Level = StrEnum("_Level", "DEBUG INFO WARNING WARN ERROR CRITICAL")


def check_scrapy_settings(settings: BaseSettings) -> None:
    """Read what `-s` gave as its default's type. Scrapy would find a slip mid-run, with a traceback."""
    for name in [str(name) for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]]:
        given, usual = settings[name], getattr(default_settings, name, None)
        if name in (each.name for each in fields(Arguments)):
            raise SetupError(f"{name} is an argument, not a setting: use -a {name}=….")
        if isinstance(usual, bool):
            settings.set(name, values.read(name, given, values.flag), "cmdline")
        elif isinstance(usual, int | float):
            values.read(name, given, values.number(-math.inf))
        elif name == "LOG_LEVEL":
            settings.set(name, values.read(name, given, values.choice(_Level)).upper(), "cmdline")


def derive_settings(settings: BaseSettings, arguments: Arguments, scrapyd_job: str | None) -> None:
    """Whatever was given with `-s` keeps its meaning."""

    def default(name: str, value: object) -> None:
        if not settings.getpriority(name):
            settings.set(name, value, "project")

    # scrapyd runs every job in one working directory.
    job_folder = re.sub(r"[^\w-]", "_", scrapyd_job or "")
    if not settings.get("IMGSPIDER_OUTPUT"):
        settings.set("IMGSPIDER_OUTPUT", str(Path("output", job_folder)), "cmdline")
    output = str(settings["IMGSPIDER_OUTPUT"]).replace("%(job)s", job_folder)
    settings.set("IMGSPIDER_OUTPUT", output, "cmdline")
    store = str(settings.get("IMAGES_STORE") or Path(output, "images"))
    # Scrapy glues the file's path to an S3 prefix, slash or no slash.
    settings.set(
        "IMAGES_STORE", store.rstrip("/") + "/" if "://" in store else str(Path(store).expanduser()), "cmdline"
    )
    default("AUTOTHROTTLE_ENABLED", arguments.depth > 0)
    if arguments.depth:
        default("IMGSPIDER_MAX_WAIT", 600)  # nobody waits for a harvest, and a refused pause fails a site's whole queue
    if settings.get("IMGSPIDER_PROXY"):
        settings.set("HTTPPROXY_ENABLED", True, "cmdline")
    if settings.get("LOG_FILE") and settings.get("LOG_LEVEL") == "WARNING":
        settings.set("LOG_LEVEL", "INFO", "project")
    feeds = {uri: with_fixed_columns(feed) for uri, feed in settings.getdict("FEEDS").items()}
    settings.set("FEEDS", feeds, "cmdline")


def prepare_process(settings: BaseSettings) -> None:
    # Scrapy leaves its loggers at DEBUG and filters in the handler, after each record has been built.
    logging.getLogger("scrapy").setLevel(settings["LOG_LEVEL"])
    warnings.filterwarnings("ignore", module="PIL")  # about strangers' files; the record says what matters
    with contextlib.suppress(ImportError, ValueError):
        import resource

        # Each host holds a socket or two, and the usual limit is as low as 256.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(10_000, hard if hard > 0 else 10_000)), hard))
    if sys.platform != "linux":
        import certifi

        os.environ.setdefault("SSL_CERT_FILE", certifi.where())  # OpenSSL finds the system's roots only on Linux
