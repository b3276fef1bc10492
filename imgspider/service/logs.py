"""The server's log. A thread writes it, so that a reader who has stopped cannot stop the service."""

import contextlib
import logging
import os
import queue
import threading

from scrapy.settings import BaseSettings

from imgspider.extensions.log_secrets import hide_secrets

_MOST_WAITING = 10_000


class _BackgroundHandler(logging.Handler):
    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._lines: queue.Queue[bytes | None] = queue.Queue(_MOST_WAITING)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(self.format(record).encode(errors="replace") + b"\n")

    def _write(self) -> None:
        while line := self._lines.get():
            with contextlib.suppress(OSError):
                os.write(self._descriptor, line)

    def close(self) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
            self._writer.join(1)
        super().close()


def configure_log(settings: BaseSettings) -> None:
    """Look-ups go to the standard output and faults to the standard error, or both to LOG_FILE."""
    if not settings.getbool("LOG_ENABLED"):
        logging.disable()
        return
    hide_secrets()
    file = settings["LOG_FILE"] and os.open(settings["LOG_FILE"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    lookups = logging.getLogger("imgspider.lookups")
    lookups.propagate = False
    is_quietened = settings["LOG_LEVEL"] in ("ERROR", "CRITICAL")
    for logger, descriptor, level in (
        (logging.root, 2, settings["LOG_LEVEL"]),
        (lookups, 1, "ERROR" if is_quietened else "INFO"),
    ):
        handler = _BackgroundHandler(file or descriptor)
        handler.setFormatter(logging.Formatter(settings["LOG_FORMAT"], settings["LOG_DATEFORMAT"]))
        logger.addHandler(handler)
        logger.setLevel(level)
