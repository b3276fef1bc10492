"""Name what went wrong with a request."""

import logging
from collections.abc import Iterator
from http import HTTPStatus

from OpenSSL import SSL
from scrapy import exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from service_identity import CertificateError, VerificationError
from twisted.internet import error as twisted_errors
from twisted.web.client import RequestTransmissionFailed

from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)

_KINDS: tuple[tuple[tuple[type[BaseException], ...], Reason, str], ...] = (
    (
        (SSL.Error, VerificationError, CertificateError),
        Reason.TLS,
        "The secure connection failed: the certificate is expired, self-signed or for another name, or the port "
        "does not speak TLS. To trust a private authority, set SSL_CERT_FILE.",
    ),
    ((exceptions.DownloadCancelledError,), Reason.TOO_LARGE, "The reply is over DOWNLOAD_MAXSIZE."),
    (
        (exceptions.DownloadTimeoutError, TimeoutError),
        Reason.TIMEOUT,
        "The server did not finish answering in time; see DOWNLOAD_TIMEOUT and IMGSPIDER_LINK_TIMEOUT.",
    ),
    ((exceptions.CannotResolveHostError,), Reason.DNS, "The host's name could not be resolved; check its spelling."),
    ((exceptions.DownloadConnectionRefusedError,), Reason.CONNECTION, "The server refused the connection."),
    ((exceptions.ResponseDataLossError,), Reason.CONNECTION, "The connection broke before the whole reply had come."),
    ((TunnelError,), Reason.CONNECTION, "The proxy would not connect to the host."),
    (
        (
            exceptions.DownloadFailedError,
            RequestTransmissionFailed,
            twisted_errors.ConnectError,
            twisted_errors.ConnectionClosed,
            OSError,
        ),
        Reason.CONNECTION,
        "The connection failed, or the reply was not HTTP.",
    ),
)


def known_failure(error: BaseException) -> LinkError | None:
    causes = list(_causes(error))
    if isinstance(error, exceptions.DownloadTimeoutError):
        causes = [error]
    for cause in causes:
        if isinstance(cause, LinkError):
            return LinkError(cause.reason, cause.detail, cause.http_status)  # without the frames that hold a body
    if isinstance(error, exceptions.IgnoreRequest):
        return LinkError(
            Reason.IGNORED, f"A middleware refused the request: {str(error).rstrip('.') or 'IgnoreRequest'}."
        )
    for types, reason, detail in _KINDS:
        if any(isinstance(cause, types) for cause in causes):
            return LinkError(reason, detail)
    return None


def is_verification_failure(error: BaseException) -> bool:
    return any(isinstance(cause, SSL.Error) and "verify failed" in str(cause) for cause in _causes(error))


def as_link_error(error: BaseException) -> LinkError:
    if known := known_failure(error):
        return known
    logger.error("Unexpected error; the link is recorded as `internal`", exc_info=error)
    return internal_error(error)


def internal_error(error: BaseException) -> LinkError:
    return LinkError(
        Reason.INTERNAL,
        f"A fault in imgspider or in a component added to it ({type(error).__name__}); the log has its traceback.",
    )


def http_error(status: int) -> LinkError:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    return LinkError(Reason.HTTP_ERROR, f"The server answered {status}{phrase}.", status)


def too_many_redirects(limit: int) -> LinkError:
    return LinkError(Reason.REDIRECT_LOOP, f"The link was still redirecting after REDIRECT_MAX_TIMES={limit} hops.")


def _causes(error: BaseException, depth: int = 0) -> Iterator[BaseException]:
    """Twisted wraps the real error in lists of failures, and Scrapy wraps those."""
    yield error
    inner = [error.__cause__, *(failure.value for failure in getattr(error, "reasons", ()))]
    for cause in inner if depth < 4 else ():
        if isinstance(cause, BaseException):
            yield from _causes(cause, depth + 1)
