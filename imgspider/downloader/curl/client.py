"""Make one request with libcurl, to addresses that the guard allows. Failures are Scrapy's exceptions."""

import asyncio
import contextlib
import errno
import socket
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

import pycurl
from scrapy import Request
from scrapy import exceptions as failed
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.curl.lenient import read_leniently
from imgspider.downloader.curl.reply import Reply, Watcher, headers_too_large
from imgspider.downloader.curl.request import header_lines, one_line, plain_head, target, unrequestable
from imgspider.downloader.curl.tls import Options, tls_options
from imgspider.downloader.failures import NoFilesError, ProxyError, TlsError, UntrustedError
from imgspider.downloader.signatures import Signer

# A list of links meets thousands of hosts once each, and libcurl goes through all that it remembers of them.
_IDLE_SECONDS, _MOST_IDLE_HANDLES = 5, 512
_WEIRD_REPLY, _HTTP2_STREAM, _TOO_LARGE = 8, 92, 100  # pycurl has no names for these errors
_NO_KNOWN_ISSUER = (2, 18, 19, 20, 21)  # OpenSSL's X509_V_ERR codes
_MALFORMED = (
    *(_WEIRD_REPLY, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_BAD_CONTENT_ENCODING),
    *(pycurl.E_HTTP2, _HTTP2_STREAM),
)
_ERRORS: dict[int, type[Exception]] = {
    pycurl.E_OPERATION_TIMEDOUT: failed.DownloadTimeoutError,
    pycurl.E_COULDNT_RESOLVE_HOST: failed.CannotResolveHostError,
    pycurl.E_COULDNT_RESOLVE_PROXY: ProxyError,
    pycurl.E_PEER_FAILED_VERIFICATION: TlsError,
    **dict.fromkeys((pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SSL_CACERT_BADFILE, pycurl.E_SSL_CIPHER), TlsError),
}


class CurlClient:
    def __init__(self, crawler: Crawler, guard: AddressGuard, signer: Signer, most_connections: int) -> None:
        self._crawler, self._guard, settings = crawler, guard, crawler.settings
        self._signer = signer
        self._sizes = settings.getint("DOWNLOAD_MAXSIZE"), settings.getint("DOWNLOAD_WARNSIZE")
        self._fails_on_dataloss = settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, most_connections)
        self._multi.setopt(pycurl.M_MAXCONNECTS, most_connections)
        self._idle: list[pycurl.Curl] = []
        self._out_of_files_at = 0.0
        self._usual: Options = tls_options(settings) | {
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.PROXY: "",  # or it would take one from the environment
            pycurl.NOPROXY: "",
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.PATH_AS_IS: True,
            pycurl.NOSIGNAL: True,
            pycurl.MAXAGE_CONN: _IDLE_SECONDS,
            pycurl.DNS_CACHE_TIMEOUT: _IDLE_SECONDS,
            pycurl.BUFFERSIZE: 128 * 1024,
        }

    async def download(
        self, request: Request, addresses: Sequence[str], seconds: float, watcher: Watcher, chain: bytes | None = None
    ) -> Response:
        """A `chain` of certificates that has been verified takes the place of the trust store."""
        start, unusual = time.monotonic(), self._unusual_options(request, chain)
        # A signature is never put on the request, which redirects copy and jobs and caches store.
        signature = [f"{name}: {value}".encode() for name, value in self._signer.headers_for(request.url).items()]
        options = target(request, addresses, seconds) | {pycurl.HTTPHEADER: header_lines(request) + signature} | unusual
        curl = self._idle.pop() if self._idle and not unusual else self._handle()
        with contextlib.closing(self._reply_to(request, watcher)) as reply:
            error = await self._transfer(curl, options, reply)
            is_malformed = error and error.args[0] in _MALFORMED and reply.headers is None and not reply.error
            try:
                if not (is_malformed and request.method == "GET"):
                    return self._outcome(curl, request, reply, error, start)
            finally:
                self._idle.append(curl) if not unusual and len(self._idle) < _MOST_IDLE_HANDLES else curl.close()
        with contextlib.closing(self._reply_to(request, watcher)) as reply:
            try:
                async with asyncio.timeout(start + seconds - time.monotonic()), self._connected(options) as curl:
                    try:
                        await read_leniently(curl, plain_head(request, signature), reply)
                    except pycurl.error as broken:
                        return self._outcome(curl, request, reply, broken, start)
                    return self._outcome(curl, request, reply, None, start)
            except TimeoutError:
                raise failed.DownloadTimeoutError(f"Getting {request.url} took too long.") from None

    async def certificates(self, request: Request, addresses: Sequence[str], seconds: float) -> list[bytes]:
        """Those that the host presents, in PEM. Nothing is sent or believed on this connection."""
        options = target(request, addresses, seconds) | self._unusual_options(request, None)
        options |= {pycurl.SSL_VERIFYPEER: 0, pycurl.SSL_VERIFYHOST: 0, pycurl.OPT_CERTINFO: 1}
        async with self._connected(options) as curl:
            return [dict(each)[b"Cert"] for each in curl.getinfo_raw(pycurl.INFO_CERTINFO)]

    async def close(self) -> None:
        await self._multi.aclose()
        self._idle.clear()

    def _reply_to(self, request: Request, watcher: Watcher) -> Reply:
        meta, (most, warn_at) = request.meta, self._sizes
        sizes = meta.get("download_maxsize", most), meta.get("download_warnsize", warn_at)
        return Reply(self._crawler, request, watcher, sizes)

    def _handle(self) -> pycurl.Curl:
        return _with(pycurl.Curl(), self._usual)

    async def _transfer(self, curl: pycurl.Curl, options: Options, reply: Reply) -> pycurl.error | None:
        _with(curl, options | {pycurl.HEADERFUNCTION: reply.on_header, pycurl.WRITEFUNCTION: reply.on_data})
        if pycurl.PROXY in options:
            reply.is_tunnelling = True
            curl.setopt(pycurl.PREREQFUNCTION, reply.on_connected)
        reply.transfer = self._multi.add_handle(curl)
        try:
            await reply.transfer
        except pycurl.error as error:
            return error.with_traceback(None)
        except asyncio.CancelledError:
            if not reply.is_stopped or ((task := asyncio.current_task()) and task.cancelling()):
                raise
        return None

    @contextlib.asynccontextmanager
    async def _connected(self, options: Options) -> AsyncIterator[pycurl.Curl]:
        """In a thread, since a multi handle closes such a connection as soon as it reports it."""
        bare = {pycurl.CONNECT_ONLY: 1, pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1}
        curl = _with(self._handle(), options | bare)
        try:
            await asyncio.to_thread(curl.perform)
        except pycurl.error as error:
            raise _ERRORS.get(error.args[0], failed.DownloadFailedError)(error.args[1]) from None
        with contextlib.closing(curl):
            yield curl

    def _outcome(
        self, curl: pycurl.Curl, request: Request, reply: Reply, error: pycurl.error | None, start: float
    ) -> Response:
        if reply.error and not isinstance(reply.error, failed.StopDownload):
            raise reply.error
        if not error and reply.headers is None:
            reply.end_headers()
        code, message = error.args if error else (0, "The reply was not HTTP.")
        # Many servers hang up with no word of TLS.
        has_ended = not error or (code == pycurl.E_RECV_ERROR and reply.ends_with_the_connection)
        if reply.headers is not None and (has_ended or reply.is_stopped or reply.is_redirect):
            return reply.response(curl.getinfo(pycurl.PRIMARY_IP), [])
        if reply.headers is not None and code != pycurl.E_OPERATION_TIMEDOUT:
            if request.meta.get("download_fail_on_dataloss", self._fails_on_dataloss):
                raise failed.ResponseDataLossError(message)
            return reply.response(curl.getinfo(pycurl.PRIMARY_IP), ["dataloss"])
        if code == pycurl.E_URL_MALFORMAT:
            raise unrequestable()
        if code == pycurl.E_PEER_FAILED_VERIFICATION and curl.getinfo(pycurl.SSL_VERIFYRESULT) in _NO_KNOWN_ISSUER:
            raise UntrustedError(message)
        if code == _TOO_LARGE:
            raise headers_too_large()
        if curl.getinfo(pycurl.HTTP_CONNECTCODE) >= 300 and reply.is_tunnelling:
            raise ProxyError(message)
        if code == pycurl.E_COULDNT_CONNECT and self._out_of_files_at >= start:
            raise NoFilesError(message)
        if code == pycurl.E_COULDNT_CONNECT and curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED:
            raise failed.DownloadConnectionRefusedError(message)
        raise _ERRORS.get(code, failed.DownloadFailedError)(message)

    def _unusual_options(self, request: Request, chain: bytes | None) -> Options:
        """A handle that has had any of these is not used again."""
        options: Options = {}
        if proxy := request.meta.get("proxy"):
            login = [
                b"Proxy-Authorization: " + one_line(each) for each in request.headers.getlist("Proxy-Authorization")
            ]
            # The operator's own proxy may be at any address.
            options |= {pycurl.PROXY: proxy, pycurl.PROXYHEADER: login, pycurl.OPENSOCKETFUNCTION: self._any_socket}
        if bind := request.meta.get("bindaddress") or self._bind_address:
            host, port = (bind, 0) if isinstance(bind, str) else bind
            options |= {pycurl.INTERFACE: f"host!{host}", pycurl.LOCALPORT: port}
        if chain:
            options |= {pycurl.CAINFO: None, pycurl.CAINFO_BLOB: chain}
        if request.method == "HEAD":
            options[pycurl.NOBODY] = True
        elif request.method != "GET" or request.body:
            options |= {pycurl.CUSTOMREQUEST: one_line(request.method.encode()), pycurl.POSTFIELDS: request.body}
        return options

    def _open_socket(self, purpose: int, address: Any) -> Any:
        """libcurl is given allowed addresses alone. This holds even if it should come by another."""
        return self._any_socket(purpose, address) if self._guard.is_allowed(address.addr[0]) else pycurl.SOCKET_BAD

    def _any_socket(self, _: int, address: Any) -> Any:
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE):
                self._out_of_files_at = time.monotonic()
            return pycurl.SOCKET_BAD


def _with(curl: pycurl.Curl, options: Options) -> pycurl.Curl:
    for option, value in options.items():
        curl.setopt(option, value)
    return curl
