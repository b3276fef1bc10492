"""Endless articles from nginx, for measuring scaling: a site in Python would take a good part of one core."""

from contextlib import contextmanager

from benchmarks.galleries.software import process
from tests.support.runs import free_port


@contextmanager
def articles(folder, html, picture, hosts=1):
    """Every address that ends in .jpg gives the picture, and every other the page. Gives the origins."""
    (folder / "page.html").write_text(html), (folder / "lead.jpg").write_bytes(picture)
    folder.chmod(0o755)
    port, addresses = free_port(), [f"127.0.0.{number + 1}" for number in range(hosts)]
    (folder / "site.conf").write_text(
        f"daemon off; pid {folder}/site.pid; events {{ worker_connections 4096; }} http {{ access_log off; sendfile on; "
        f"types {{ text/html html; image/jpeg jpg; }} keepalive_requests 100000; server {{ root {folder}; "
        + "".join(f"listen {address}:{port}; " for address in addresses)
        + "location = /robots.txt { return 404; } location = /favicon.ico { return 404; } "
        "location ~ \\.jpg$ { try_files /lead.jpg =404; } location / { try_files /page.html =404; } } }"
    )
    with process(port, "nginx", "-e", "stderr", "-c", folder / "site.conf"):
        yield [f"http://{address}:{port}" for address in addresses]
