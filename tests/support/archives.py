"""WARC files as other tools write them, by warcio."""

import io

from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

HTML, JPEG = "text/html; charset=utf-8", "image/jpeg"


def capture(url, body=b"", kind=HTML, *, status=200, headers=None, day=1, type="response", gzip=True, **fields):
    """One record. `Truncated="length"` becomes its WARC-Truncated."""
    body, writer = body.encode() if isinstance(body, str) else body, WARCWriter(out := io.BytesIO(), gzip=gzip)
    own = {f"WARC-{name.replace('_', '-')}": value for name, value in fields.items()}
    head = StatusAndHeaders(f"{status} X", list(({"Content-Type": kind} | (headers or {})).items()), "HTTP/1.1")
    is_http = type in ("response", "revisit")
    writer.write_record(
        writer.create_warc_record(
            url,
            type,
            io.BytesIO(body),
            len(body),
            "" if is_http else kind,
            {"WARC-Date": f"2020-03-{day:02}T12:00:00Z"} | own,
            http_headers=head if is_http else None,
        )
    )
    return out.getvalue()


def archive(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(records))
    return path


def stored(folder):
    """Each record of a recording, with its digests checked: its WARC headers and its whole block."""
    found = []
    for file in sorted(folder.glob("*.warc.gz")):
        with file.open("rb") as opened:
            for each in ArchiveIterator(opened, check_digests="raise"):
                payload, head = each.raw_stream.read(), each.http_headers.to_bytes() if each.http_headers else b""
                assert each.digest_checker.passed
                found.append((dict(each.rec_headers.headers), head + payload))
    return found


def holds(folder, data):
    return any(data in block for _, block in stored(folder))
