"""The custom element `<imgspider-card>`, which the service serves as card.js and the report holds."""

from functools import cache
from importlib.resources import files


@cache
def card_script() -> str:
    """Its files as one script, whose names stay out of the page's scope."""
    parts = ((files(__name__) / f"{name}.js").read_text("utf-8") for name in ("style", "parts", "element"))
    return '(() => {\nif (customElements.get("imgspider-card")) return;\n\n' + "\n".join(parts) + "})();\n"
