"""Web Bot Auth: signatures by which a site can tell that a request is really this operator's."""

import base64
import hashlib
import os
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import Any

import orjson

from imgspider.config.model import Config
from imgspider.urls.parsing import origin_of

DIRECTORY_PATH = "/.well-known/http-message-signatures-directory"
# A verifier refuses a signature from its future, and its clock may be behind ours.
_CLOCK_SKEW = timedelta(seconds=5)
_REQUEST_LIFETIME, _DIRECTORY_LIFETIME = timedelta(minutes=2), timedelta(days=1)


class Signer:
    """Without a key it signs nothing, and imports nothing."""

    def __init__(self, config: Config) -> None:
        self._agent = config.signature_agent
        if not config.signing_key:
            return
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from http_message_signatures import HTTPMessageSigner, algorithms

        self._key = Ed25519PrivateKey.from_private_bytes(config.signing_key)
        self._signer = HTTPMessageSigner(signature_algorithm=algorithms.ED25519)
        self._public = {"crv": "Ed25519", "kty": "OKP", "x": _base64url(self._key.public_key().public_bytes_raw())}
        self._key_id = _base64url(hashlib.sha256(orjson.dumps(self._public)).digest())  # the thumbprint of RFC 7638

    def headers_for(self, url: str) -> Mapping[str, str]:
        """They are good for this host alone, and for a short time, so they are made as the request leaves."""
        if not (agent := self._agent):
            return {}
        value = f'{agent.label}="{agent.origin}"' if agent.label else f'"{agent.origin}"'
        request = SimpleNamespace(method="GET", url=origin_of(url) + "/", headers={"Signature-Agent": value})
        covered = "@authority", f'"signature-agent";key="{agent.label}"' if agent.label else "signature-agent"
        return self._sign(request, covered, "web-bot-auth", _REQUEST_LIFETIME)

    def directory(self) -> tuple[bytes, Mapping[str, str]] | None:
        """The public key, and its reply's headers. They are signed for our own origin, so no mirror can pass for it."""
        if not (agent := self._agent):
            return None
        body = orjson.dumps({"keys": [self._public | {"kid": self._key_id, "use": "sig"}]})
        headers = {
            "Content-Type": "application/http-message-signatures-directory+json",
            "Cache-Control": "max-age=3600",
        }
        request = SimpleNamespace(method="GET", url=(url := agent.origin + DIRECTORY_PATH), headers={})
        reply = SimpleNamespace(status_code=200, url=url, request=request, headers=headers)
        covered, tag = ('"@authority";req',), "http-message-signatures-directory"
        return body, self._sign(reply, covered, tag, _DIRECTORY_LIFETIME, body if agent.label else None)

    def _sign(
        self, message: Any, covered: tuple[str, ...], tag: str, lifetime: timedelta, body: bytes | None = None
    ) -> Mapping[str, str]:
        now = datetime.now(UTC)
        prepared = self._signer.prepare(
            message,
            key_id=self._key_id,
            created=now - _CLOCK_SKEW,
            expires=now + lifetime,
            nonce=base64.b64encode(os.urandom(64)).decode(),
            label=(self._agent and self._agent.label) or "sig1",
            tag=tag,
            covered_component_ids=covered,
            body=body,
        )
        self._signer.apply(message, prepared, self._key.sign(prepared.signature_base))
        return dict(message.headers)


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
