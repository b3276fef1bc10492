"""Scrapy's TLS settings and the system's trust store, as libcurl's options."""

import contextlib
import ctypes
import os
import ssl
import sys
from functools import cache
from importlib import resources
from pathlib import Path

import certifi
import pycurl
from scrapy.settings import BaseSettings

from imgspider.reasons import SetupError

_VERSIONS = ("TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3")
# Python's own OpenSSL may have been built for another system's.
_SYSTEM_STORES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")

Options = dict[int, object]


def verifies_certificates(settings: BaseSettings) -> bool:
    """Unless the user says otherwise: Scrapy's own default is not to."""
    name = "DOWNLOAD_VERIFY_CERTIFICATES"
    return settings.getbool(name) or not settings.getpriority(name)


def trust_store() -> str:
    usual = (ssl.get_default_verify_paths().cafile, *_SYSTEM_STORES)
    system = next((each for each in usual if each and Path(each).is_file()), None)
    return os.environ.get("SSL_CERT_FILE") or system or certifi.where()


@cache
def _accept_old_servers() -> None:
    """Only in the OpenSSL that comes with pycurl. One that the whole process shares keeps the system's policy."""
    with contextlib.suppress(AttributeError, OSError):  # libcurl was built with another TLS library
        ours, pythons = (
            ctypes.CDLL(getattr(sys.modules[name], "__file__", None)) for name in ("pycurl._pycurl", "_ssl")
        )
        load, shared = ours.CONF_modules_load_file, getattr(pythons, "CONF_modules_load_file", None)
        if ctypes.cast(load, ctypes.c_void_p).value != ctypes.cast(shared or 0, ctypes.c_void_p).value:
            with resources.as_file(resources.files(__package__) / "openssl.cnf") as file:
                load(bytes(file), None, ctypes.c_ulong(0))


def tls_options(settings: BaseSettings) -> Options:
    _accept_old_servers()
    verifies, file = verifies_certificates(settings), trust_store()
    uses_keychain = sys.platform == "darwin" and "SSL_CERT_FILE" not in os.environ
    return {
        pycurl.SSL_VERIFYPEER: verifies,
        pycurl.SSL_VERIFYHOST: 2 * verifies,
        pycurl.CAINFO: file,
        pycurl.CAPATH: None,  # with a folder, libcurl reads the file again for each connection
        pycurl.PROXY_CAINFO: file,
        pycurl.PROXY_CAPATH: None,
        pycurl.SSL_OPTIONS: pycurl.SSLOPT_NO_PARTIALCHAIN | pycurl.SSLOPT_NATIVE_CA * uses_keychain,
        pycurl.SSL_CIPHER_LIST: ciphers
        if (ciphers := settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]) != "DEFAULT"
        else None,
        pycurl.SSLVERSION: _version(settings, "MIN", "SSLVERSION_") | _version(settings, "MAX", "SSLVERSION_MAX_"),
    }


def _version(settings: BaseSettings, end: str, prefix: str) -> int:
    if not (name := settings[setting := f"DOWNLOAD_TLS_{end}_VERSION"]):
        return 0
    if name not in _VERSIONS:
        raise SetupError(f"{setting}={name}: expected one of {', '.join(_VERSIONS)}.")
    return int(getattr(pycurl, prefix + name.replace(".", "_")))
