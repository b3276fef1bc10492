"""Link previews and polite image harvesting, on Scrapy."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imgspider.addon import Addon
    from imgspider.api import AsyncPreviewer, Previewer, preview
    from imgspider.items import ImageItem, PreviewItem
    from imgspider.reasons import SetupError
    from imgspider.spiders.guest import preview_response
    from imgspider.urls.links_in_text import find_links

__version__ = "0.4.0"
__all__ = [
    "Addon",
    "AsyncPreviewer",
    "ImageItem",
    "PreviewItem",
    "Previewer",
    "SetupError",
    "find_links",
    "preview",
    "preview_response",
]

# Imported on first use, so that `import imgspider.extract` does not import Scrapy.
_MODULES = {
    "Addon": "addon",
    "AsyncPreviewer": "api",
    "ImageItem": "items",
    "PreviewItem": "items",
    "Previewer": "api",
    "SetupError": "reasons",
    "find_links": "urls.links_in_text",
    "preview": "api",
    "preview_response": "spiders.guest",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
