"""The tokens that callers may give. Their file is read again every second, so one can be replaced without a stop."""

import hmac
import logging
import time
from typing import NamedTuple

from imgspider.config.model import Config
from imgspider.extract.html.text import to_text
from imgspider.reasons import SetupError

logger = logging.getLogger(__name__)

_LEAST_OF_SEVERAL = 8


class Token(NamedTuple):
    number: int
    only_reads: bool


class Tokens:
    def __init__(self, config: Config) -> None:
        self._file, self._given = config.serve_token_file, _listed("IMGSPIDER_SERVE_TOKEN", config.serve_token)
        self._reading = _listed("IMGSPIDER_SERVE_READ_TOKEN", config.serve_read_token)
        self._from_file, self._read_at = self._read(), time.monotonic()
        self.required = bool(self._given or self._reading or self._file)
        if self._file and not (self._given or self._from_file):
            raise SetupError("IMGSPIDER_SERVE_TOKEN_FILE is set, but holds no token.")

    def find(self, token: str) -> Token | None:
        """One that is listed both ways only reads."""
        if self._file and time.monotonic() - self._read_at > 1:
            self._read_at = time.monotonic()
            try:
                self._from_file = self._read()
            except SetupError as error:
                logger.warning("%s The tokens that it last held stay valid.", error)
        given, known = token.strip().encode(errors="surrogateescape"), self._reading + self._given + self._from_file
        matches = [hmac.compare_digest(given, each.encode(errors="surrogateescape")) for each in known]
        return Token(number := matches.index(True), number < len(self._reading)) if any(matches) else None

    def _read(self) -> list[str]:
        try:
            lines = to_text(self._file.read_bytes()).splitlines() if self._file else []
        except OSError as error:
            raise SetupError(f"IMGSPIDER_SERVE_TOKEN_FILE={self._file} cannot be read: {error.strerror}.") from None
        return [token for line in lines if (token := line.strip()) and not token.startswith("#")]


def _listed(setting: str, text: str | None) -> list[str]:
    tokens = [each.strip() for each in (text or "").split(",") if each.strip()]
    if text and not tokens:
        raise SetupError(f"{setting} is set, but holds no token.")
    if len(tokens) > 1 and min(map(len, tokens)) < _LEAST_OF_SEVERAL:
        raise SetupError(
            f"A comma in {setting} separates tokens, and each part would let a caller in. "
            f"One has under {_LEAST_OF_SEVERAL} characters: lengthen it, or use a token with no comma."
        )
    return tokens
