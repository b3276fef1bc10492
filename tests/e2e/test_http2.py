"""Real HTTP/2 servers: nghttpd, which speaks nothing else, and nginx in front of a test's own server."""

import subprocess
import threading
from contextlib import contextmanager
from itertools import accumulate

import pytest
import trustme

from tests.conftest import program
from tests.support.dns import name_server
from tests.support.pictures import images, page, photo
from tests.support.runs import crawl, free_port, is_listening, wait_for


@pytest.fixture
def trust(tmp_path):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "root.pem")
    authority.issue_cert("127.0.0.1", "*.site.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "leaf.pem")
    return {"SSL_CERT_FILE": str(tmp_path / "root.pem")}


@contextmanager
def listening(port, *line):
    with subprocess.Popen(line) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield f"https://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture
def front(web, trust, tmp_path):
    """Its log has the protocol and the connection of each request."""
    folders = "".join(f"{name}_temp_path {tmp_path};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {tmp_path}/pid; events {{}}
        http {{
            log_format short '$server_protocol $connection'; access_log {tmp_path}/requests short; {folders}
            server {{
                listen 127.0.0.1:{(port := free_port())} ssl http2;
                ssl_certificate {tmp_path}/leaf.pem; ssl_certificate_key {tmp_path}/leaf.pem;
                location / {{ proxy_pass {web.origin}; proxy_buffering off; proxy_redirect off; }}
            }}
        }}""")
    with listening(port, program("nginx"), "-e", tmp_path / "errors", "-c", tmp_path / "nginx.conf") as origin:
        yield origin


def logged(folder):
    return {tuple(line.split()) for line in (folder / "requests").read_text().splitlines()}


def test_a_server_that_speaks_only_http2_gives_its_card(trust, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "index.html").write_text(page("Only two", og_image="/a.jpg")), (site / "a.jpg").write_bytes(photo(1))
    line = program("nghttpd"), "-a", "127.0.0.1", "-d", site, str(port := free_port()), *[tmp_path / "leaf.pem"] * 2
    with listening(port, *line) as origin:
        run = crawl(tmp_path, origin + "/index.html", environment=trust)
    assert (run.preview()["title"], run.thumbnail().size) == ("Only two", (400, 250))


def test_requests_share_a_connection_and_still_keep_the_hosts_limit(web, front, trust, tmp_path):
    changes, three = [], threading.Barrier(3, timeout=20)

    def counted(request):
        changes.append(1)
        three.wait()  # so fewer than three at once would fail too
        changes.append(-1)
        request.reply(photo(request.path), "image/jpeg")

    web.put("/", page("Two", images(*(web.on(f"/{at}.jpg", counted).removeprefix(web.origin) for at in range(12)))))
    run = crawl(tmp_path, front + "/", environment=trust, CONCURRENT_REQUESTS_PER_DOMAIN=3)
    assert [record["status"] for record in run.images] == ["ok"] * 12 and max(accumulate(changes)) == 3
    assert [protocol for protocol, _ in logged(tmp_path)] == ["HTTP/2.0"]


def test_a_body_is_cut_as_it_arrives_and_other_streams_go_on(web, front, trust, tmp_path):
    was_cut = threading.Event()

    def endless(request):
        try:
            request.stream(page("Endless").encode(), b"<p>more</p>" * 5000)
        finally:
            was_cut.set()

    web.on("/endless", endless)
    web.on("/slow", lambda request: was_cut.wait(20) and request.reply(page("Slow")))
    run = crawl(tmp_path, [front + "/slow", front + "/endless"], environment=trust, IMGSPIDER_MAX_HTML_BYTES=200_000)
    assert (run.preview("/endless")["truncated"], run.preview("/slow")["title"]) == (True, "Slow")
    assert web.asked("/endless")[0].sent < 60_000_000 and len(web.asked("/slow")) == 1


def test_the_guard_holds_over_http2(web, front, trust, canary, tmp_path):
    port = front.rpartition(":")[2]
    # The open connection's certificate covers the second name too, but its address is another.
    targets = [canary.origin, f"https://127.0.0.2:{canary.port}/", f"https://inner.site.test:{port}/secret"]
    targets += [f"https://inner.site.test:{canary.port}/", "file:///etc/hostname", f"gopher://127.0.0.1:{web.port}/x"]
    urls = [
        web.redirect(f"/{at}", each).replace(web.origin, f"https://www.site.test:{port}")
        for at, each in enumerate(targets)
    ]
    with name_server(tmp_path, lambda name, _: ["127.0.0.2" if "inner" in name else "127.0.0.1"]) as environment:
        run = crawl(tmp_path, urls, environment=environment | trust)
    assert [run.preview(url)["reason"] for url in urls[:4]] == ["blocked_address"] * 4
    assert {record["status"] for record in run.previews} == {"failed"} and len(web.paths) == len(urls)
    assert canary.connections == 0 and {protocol for protocol, _ in logged(tmp_path)} == {"HTTP/2.0"}
