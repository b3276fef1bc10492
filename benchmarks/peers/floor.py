"""The least that each job takes: the same transfers, parse and decode, with no rules, guard or records.

`extract LIST`, `preview LIST FOLDER` or `harvest LIST FOLDER`.
"""

import contextlib
import io
import ssl
import sys
from pathlib import Path
from urllib.parse import urljoin

import urllib3
from PIL import Image
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

urllib3.disable_warnings()
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
pool = urllib3.PoolManager(num_pools=100, ssl_context=tls, cert_reqs="CERT_NONE")


def declared_image(html):
    tag = LexborHTMLParser(html_to_unicode(None, html)[1]).css_first("meta[property='og:image']")
    return tag and tag.attrs.get("content")


def thumbnail(data, side, name):
    picture = Image.open(io.BytesIO(data))
    picture.thumbnail((side, side), reducing_gap=1)
    picture.save(Path(sys.argv[3], f"{name}.jpg"), quality=85)


lines = Path(sys.argv[2]).read_text().splitlines()
for number, line in enumerate(lines):
    if sys.argv[1] == "extract":
        declared_image(Path(line.split("\t")[1]).read_bytes())
    elif sys.argv[1] == "harvest":
        thumbnail(data := pool.request("GET", line).data, 256, number)
        Path(sys.argv[3], f"{number}.original").write_bytes(data)
    elif image := declared_image(pool.request("GET", line).data):
        with contextlib.suppress(OSError, urllib3.exceptions.HTTPError):
            thumbnail(pool.request("GET", urljoin(line, image)).data, 400, number)
if sys.argv[1] == "preview":
    Path(sys.argv[3], "previews.jsonl").write_text("{}\n" * len(lines))
