"""The settings of Web Bot Auth."""

import re
from pathlib import Path
from typing import NamedTuple

from imgspider.urls.parsing import InvalidUrlError, origin_of, parse_link


class SignatureAgent(NamedTuple):
    """The IETF's draft wants a `label` before the origin, and Cloudflare refuses one."""

    origin: str
    label: str | None


def read_agent(value: object) -> SignatureAgent | None:
    if not value:
        return None
    found = re.fullmatch(
        r'(?:([a-z][a-z\d_-]*)=)?"?(https://[^\s/"@?#]+)(?:/|/\.well-known/[\w-]+)?"?', str(value).strip()
    )
    try:
        return SignatureAgent(origin_of(parse_link(found[2] if found else "").url), found[1] if found else None)
    except InvalidUrlError:
        raise ValueError("expected the https origin that publishes the key, such as https://bot.example.com") from None


def read_key(name: object) -> bytes | None:
    """The private key's 32 bytes."""
    if not name:
        return None
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(Path(str(name)).expanduser().read_bytes(), None)
    except OSError as error:
        raise ValueError(error.strerror) from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError(
            "expected a private Ed25519 key with no password, as `openssl genpkey -algorithm ed25519` writes"
        )
    return key.private_bytes_raw()
