"""Name what went wrong with a request."""

import logging
from http import HTTPStatus

from scrapy import exceptions

from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)


class TlsError(exceptions.DownloadFailedError):
    """The handshake failed."""


class UntrustedError(TlsError):
    """The certificate leads to no known authority."""


class ProxyError(exceptions.DownloadFailedError):
    """The proxy cannot be found, or opens no tunnel."""


class NoFilesError(exceptions.DownloadFailedError):
    """This process may open no more."""


_KINDS: tuple[tuple[tuple[type[BaseException], ...], Reason, str], ...] = (
    (
        (TlsError,),
        Reason.TLS,
        "The secure connection failed: the certificate is expired, self-signed or for another name, or the port "
        "does not speak TLS. To trust a private authority, set SSL_CERT_FILE.",
    ),
    ((NoFilesError,), Reason.INTERNAL, "No file was left for a connection; raise the limit with `ulimit -n`."),
    ((exceptions.DownloadCancelledError,), Reason.TOO_LARGE, "The reply is over DOWNLOAD_MAXSIZE."),
    (
        (exceptions.DownloadTimeoutError, TimeoutError),
        Reason.TIMEOUT,
        "The server did not finish answering in time; see DOWNLOAD_TIMEOUT and IMGSPIDER_LINK_TIMEOUT.",
    ),
    ((exceptions.CannotResolveHostError,), Reason.DNS, "The host's name could not be resolved; check its spelling."),
    ((exceptions.DownloadConnectionRefusedError,), Reason.CONNECTION, "The server refused the connection."),
    ((exceptions.ResponseDataLossError,), Reason.CONNECTION, "The connection broke before the whole reply had come."),
    ((ProxyError,), Reason.CONNECTION, "The proxy would not connect to the host."),
    ((exceptions.DownloadFailedError, OSError), Reason.CONNECTION, "The connection failed, or the reply was not HTTP."),
)


def known_failure(error: BaseException) -> LinkError | None:
    causes = error, error.__cause__
    for cause in causes:
        if isinstance(cause, LinkError):
            return LinkError(*cause.parts)
    if isinstance(error, exceptions.IgnoreRequest):
        return LinkError(
            Reason.IGNORED, f"A middleware refused the request: {str(error).rstrip('.') or 'IgnoreRequest'}."
        )
    for types, reason, detail in _KINDS:
        if any(isinstance(cause, types) for cause in causes):
            return LinkError(reason, detail)
    return None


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
