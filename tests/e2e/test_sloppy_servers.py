"""If Chromium shows a page, we preview it."""

import datetime
import gzip
import ipaddress
import ssl
import zlib
from contextlib import ExitStack

import brotli
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs7

from tests.support.browser import open_tab
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import ROOT, crawl
from tests.support.web import Web

BODY = page("Shown", PROSE * 20).encode()
LENGTH, CHUNKED, GZIP = b"Content-Length: %d" % len(BODY), b"Transfer-Encoding: chunked", b"Content-Encoding: gzip"
PACKED = gzip.compress(BODY)


def reply(*headers, status=b"HTTP/1.1 200 OK", body=BODY, end=b"\r\n"):
    return end.join([status, *headers, b"Content-Type: text/html", b"Connection: close", b"", body])


def chunks(size=b"%x", end=b"\r\n", last=b"0\r\n\r\n"):
    return size % len(BODY) + end + BODY + end + last


def redirect(location=b"/target", *headers, code=302, body=b""):
    return reply(b"Location: " + location, *headers, status=b"HTTP/1.1 %d Moved" % code, body=body)


QUIRKS = {
    **{
        f"status line {line!r}": reply(status=line)
        for line in (
            b"HTTP/1.1 200",
            b"HTTP/1.0 200 OK",
            b"http/1.1 200 ok",
            b"HTTP/1.1  200  OK",
            b"HTTP/2 200 OK",
            b"HTTP 200 OK",
            b"\r\nHTTP/1.1 200 OK",
            b" HTTP/1.1 200 OK",
            b"HTTP/1.1 200OK",
            b"HTTP/1.1 200 \xe9t\xe9",
            b"HTTP/1.1",
            b"HTTP/1.1 299 Fine",
        )
    },
    **{
        f"header {line[:40]!r}": reply(line)
        for line in (
            b"X-A: one\r\n two",
            b" X-Starts: folded",
            b"no colon",
            b"Bad Name: x",
            b": no name",
            b"X-\xe9: \xff",
            b"X-Long: " + b"a" * 100_000,
            b"X-Empty:",
            b"Content-Type: text/plain",
            b"Set-Cookie: \x01=; expires=never",
            b"Content-Encoding: UTF-8",
            b"Content-Encoding: identity",
            b"Transfer-Encoding: identity",
            b"Content-Length: lots",
            b"Content-Length: -1",
            b"Content-Length:",
            LENGTH + b"\r\n" + LENGTH,
            LENGTH + b", %d" % len(BODY),
            LENGTH.replace(b":", b" :"),
        )
    },
    "line feeds alone": reply(LENGTH, end=b"\n"),
    "a short body": reply(b"Content-Length: %d" % (len(BODY) + 9)),
    "a long body": reply(LENGTH, body=BODY + b"and more"),
    "lengths that disagree": reply(LENGTH, b"Content-Length: 7"),
    "a length beside chunks": reply(b"Content-Length: 7", CHUNKED, body=chunks()),
    "chunked twice": reply(CHUNKED, CHUNKED, body=chunks()),
    "chunked in a list": reply(b"Transfer-Encoding: identity, Chunked", body=chunks()),
    "no last chunk": reply(CHUNKED, body=chunks(last=b"")),
    "no end after the last chunk": reply(CHUNKED, body=chunks(last=b"0\r\n")),
    "a bad second chunk": reply(CHUNKED, body=chunks(last=b"oops\r\n")),
    "a padded chunk size": reply(CHUNKED, body=chunks(b"00%X  ")),
    "a chunk extension": reply(CHUNKED, body=chunks(b"%x;a=b")),
    "chunks with line feeds": reply(CHUNKED, body=chunks(end=b"\n", last=b"0\n\n")),
    "a trailer": reply(CHUNKED, body=chunks(last=b"0\r\nX-Sum: 1\r\n\r\n")),
    "gzip with no trailer": reply(GZIP, body=PACKED[:-8]),
    "gzip and then rubbish": reply(GZIP, body=PACKED + b"\n<!-- cached -->"),
    "gzip with a wrong checksum": reply(GZIP, body=PACKED[:-8] + bytes(8)),
    "gzip twice": reply(GZIP, GZIP, body=gzip.compress(PACKED)),
    "gzip that is not": reply(GZIP),
    "raw deflate": reply(b"Content-Encoding: deflate", body=zlib.compress(BODY)[2:-4]),
    "brotli": reply(b"Content-Encoding: BR", body=brotli.compress(BODY)),
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n" * 2 + reply(LENGTH),
    "an unasked 100": b"HTTP/1.1 100 Continue\r\n\r\n" + reply(LENGTH),
    **{
        f"location {each!r}": redirect(each)
        for each in (b"target", b"/target?a b", b"/target?\xe9", b"\\target", b"/x/../target#top", b"  /target ")
    },
    "location twice": redirect(b"/target", b"Location: /target"),
    "a redirect with a short body": redirect(b"/target", b"Content-Length: 99", body=b"x"),
    "a redirect with bad chunks": redirect(b"/target", CHUNKED, body=b"oops\r\n"),
    "a redirect with bad gzip": redirect(b"/target", GZIP, b"Content-Length: 5", body=b"plain"),
    "status 300": redirect(code=300),
    "nothing at all": b"",
}
# Each is in the manual, with its reason.
DIFFERENCES = {"gzip with a wrong checksum"}


def shown_by(tab, urls):
    """Each reply in a frame of one page, which is far quicker than a tab for each."""
    tab.goto(urls[0].rpartition("/")[0] + "/target")
    return tab.evaluate(
        """urls => Promise.all(urls.map(src => new Promise(resolve => {
            const frame = Object.assign(document.createElement("iframe"), {src});
            frame.onload = () => resolve(frame.contentDocument?.title === "Shown");
            setTimeout(frame.onload, 8000);
            document.body.append(frame);
        })))""",
        urls,
    )


def test_what_chromium_shows_is_previewed(chromium, web, tmp_path):
    def raw(data):
        return lambda request: (request.write(data), setattr(request, "close_connection", True))

    web.put("/target", BODY)
    urls = {name: web.on(f"/{number}", raw(data)) for number, (name, data) in enumerate(QUIRKS.items())}
    cut = web.on("/cut.jpg", raw(reply(b"Content-Length: 99999", body=photo(1)[:-20])))
    run = crawl(tmp_path, [*urls.values(), cut], RETRY_TIMES=0)
    with open_tab(chromium) as tab:
        shown = {name for name, is_shown in zip(urls, shown_by(tab, [*urls.values()]), strict=True) if is_shown}
    assert len(shown) > 50
    assert {name for name in shown if run.preview(urls[name])["title"] != "Shown"} <= DIFFERENCES
    assert all(name in (ROOT / "docs" / "troubleshooting.md").read_text() for name in DIFFERENCES)
    assert run.preview(urls["a short body"])["truncated"] and run.preview(urls["no last chunk"])["truncated"]
    assert run.preview(cut)["reason"] == "connection" and run.images == []


def certificate(name, issuer=None, *, issuer_at=None):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    made = x509.CertificateBuilder(
        issuer[0].subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - datetime.timedelta(1),
        now + datetime.timedelta(1),
    ).add_extension(x509.BasicConstraints(not issuer_at, None), True)
    if issuer_at:
        access = [
            x509.AccessDescription(x509.OID_CA_ISSUERS, x509.UniformResourceIdentifier(each))
            for each in issuer_at.split()
        ]
        made = made.add_extension(x509.AuthorityInformationAccess(access), False)
        made = made.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(name))]), False)
    return made.sign(issuer[1] if issuer else key, hashes.SHA256()), key


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_missing_intermediate_is_fetched_through_the_guard_and_must_lead_to_a_trusted_root(
    web, canary, tmp_path, version
):
    pem, root, rogue = serialization.Encoding.PEM, certificate("Root"), certificate("Rogue")
    (tmp_path / "root.pem").write_bytes(root[0].public_bytes(pem))
    issuers = {
        "good": certificate("A", root),
        "private": certificate("B", root),
        "untrusted": certificate("C", rogue),
        "own root": rogue,
        "second in a bundle": certificate("The last by name", root),
        "at the second address": certificate("E", root),
    }
    with ExitStack() as stack:
        urls = []
        for number, (name, issuer) in enumerate(issuers.items()):
            served = issuer[0].public_bytes(serialization.Encoding.DER)
            if name == "second in a bundle":
                served = pkcs7.serialize_certificates(
                    [certificate("0", rogue)[0], issuer[0]], serialization.Encoding.DER
                )
            address = (canary if name == "private" else web).put(f"/{number}.der", served)
            if name == "at the second address":
                address = f"{web.origin}/gone.der {address}"
            leaf, key = certificate("127.0.0.1", issuer, issuer_at=address)
            secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            (tmp_path / "leaf.pem").write_bytes(leaf.public_bytes(pem) + secret)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tmp_path / "leaf.pem")
            context.maximum_version = version
            urls.append(stack.enter_context(Web(tls=context)).put("/", BODY))
        run = crawl(tmp_path, urls, environment={"SSL_CERT_FILE": str(tmp_path / "root.pem")})
    assert [run.preview(url)["reason"] for url in urls] == [
        None,
        "tls",
        "tls",
        "tls",
        None,
        None,
    ] and canary.connections == 0
