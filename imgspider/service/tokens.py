"""The tokens that callers may give. Their file is read again every second, so one can be replaced without a stop."""

import hmac
import logging
import time

from imgspider.config.model import Config
from imgspider.extract.html.text import to_text
from imgspider.reasons import SetupError

logger = logging.getLogger(__name__)

_LEAST_OF_SEVERAL = 8


class Tokens:
    def __init__(self, config: Config) -> None:
        self._file, given = config.serve_token_file, config.serve_token or ""
        self._given = [each.strip() for each in given.split(",") if each.strip()]
        if len(self._given) > 1 and min(map(len, self._given)) < _LEAST_OF_SEVERAL:
            raise SetupError(
                "A comma in IMGSPIDER_SERVE_TOKEN separates tokens, and each part would let a caller in. "
                f"One has under {_LEAST_OF_SEVERAL} characters: lengthen it, or use a token with no comma."
            )
        self._from_file, self._read_at = self._read(), time.monotonic()
        self.required = bool(given or self._file)
        if self.required and not (self._given or self._from_file):
            raise SetupError("IMGSPIDER_SERVE_TOKEN or IMGSPIDER_SERVE_TOKEN_FILE is set, but holds no token.")

    def find(self, token: str) -> int | None:
        """Which of them it is."""
        if self._file and time.monotonic() - self._read_at > 1:
            self._read_at = time.monotonic()
            try:
                self._from_file = self._read()
            except SetupError as error:
                logger.warning("%s The tokens that it last held stay valid.", error)
        given = token.strip().encode(errors="surrogateescape")
        matches = [
            hmac.compare_digest(given, each.encode(errors="surrogateescape")) for each in self._given + self._from_file
        ]
        return matches.index(True) if any(matches) else None

    def _read(self) -> list[str]:
        try:
            lines = to_text(self._file.read_bytes()).splitlines() if self._file else []
        except OSError as error:
            raise SetupError(f"IMGSPIDER_SERVE_TOKEN_FILE={self._file} cannot be read: {error.strerror}.") from None
        return [token for line in lines if (token := line.strip()) and not token.startswith("#")]
