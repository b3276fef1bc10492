"""The service's settings: a crawl's, with times that suit a caller who waits."""

from collections.abc import Mapping
from pathlib import Path

from scrapy.settings import Settings

from imgspider.config.model import Config
from imgspider.lookup.settings import LOOKUP_DEFAULTS
from imgspider.runner import project_settings


def service_settings(given: Mapping[str, str]) -> Settings:
    settings = project_settings(given, LOOKUP_DEFAULTS, with_module=True)
    config = Config.parse(settings, strict=True)
    # Past the deadline, so that a late thumbnail is in the cache for the next caller.
    settings.set("DOWNLOAD_TIMEOUT", 1.5 * config.serve_deadline, "project")
    for name, share in (("IMGSPIDER_MAX_WAIT", 0.5), ("IMGSPIDER_LINK_TIMEOUT", 3)):
        settings.set(name, settings.get(name, share * config.serve_deadline), "project")
    # Under names of their own, because the store's limit must never cost a crawl its thumbnails.
    settings.set("IMAGES_THUMBS", {f"served-{name}": box for name, box in config.boxes.items()}, "cmdline")
    settings.set("IMGSPIDER_OUTPUT", output := config.output or Path("output"), "cmdline")
    settings.set("IMAGES_STORE", str(settings["IMAGES_STORE"] or output / "images"), "cmdline")
    settings.set("LOG_FILE_APPEND", True, "cmdline")  # the server and its workers share the file
    return settings
