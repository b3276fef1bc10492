"""`extract LIST` or `preview LIST FOLDER`: the same work as ours, with trafilatura, urllib3 and Pillow."""

import contextlib
import io
import json
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import urllib3
from PIL import Image, ImageOps
from trafilatura import extract_metadata

urllib3.disable_warnings()
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
pool = urllib3.PoolManager(num_pools=100, maxsize=8, ssl_context=tls, cert_reqs="CERT_NONE")


def preview(number, url):
    fields = extract_metadata(pool.request("GET", url).data, url)
    with contextlib.suppress(OSError, urllib3.exceptions.HTTPError):
        if fields.image:
            picture = Image.open(io.BytesIO(pool.request("GET", urljoin(url, fields.image)).data))
            scale = min(1, 400 / max(picture.size))
            picture.draft("RGB", (max(1, int(picture.width * scale)), max(1, int(picture.height * scale))))
            picture.thumbnail((400, 400))
            ImageOps.exif_transpose(picture).save(Path(sys.argv[3], f"{number}.jpg"), quality=85)
    return json.dumps(fields.as_dict() | {"link": url}, default=str) + "\n"


lines = Path(sys.argv[2]).read_text().splitlines()
if sys.argv[1] == "preview":
    with ThreadPoolExecutor(4) as threads:
        Path(sys.argv[3], "previews.jsonl").write_text("".join(threads.map(preview, range(len(lines)), lines)))
else:
    for url, file in (line.split("\t") for line in lines):
        extract_metadata(Path(file).read_bytes(), url)
