"""The file that IMGSPIDER_SITE_RULES names."""

from pathlib import Path

from imgspider.extract.html.text import to_text
from imgspider.extract.site_rules.tables import SiteRules, parse_rules
from imgspider.reasons import SetupError


def read_site_rules(name: object) -> SiteRules:
    """Raises SetupError."""
    try:
        return parse_rules(to_text(Path(str(name)).expanduser().read_bytes())) if name else SiteRules()
    except (OSError, ValueError) as error:
        problem = str(getattr(error, "strerror", error)).rstrip(".")
        raise SetupError(f"IMGSPIDER_SITE_RULES={name}: {problem}.") from None
