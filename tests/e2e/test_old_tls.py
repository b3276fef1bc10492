"""Old TLS set-ups, served by GnuTLS, which still offers what OpenSSL has dropped; and hosts with dead addresses."""

import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest
import trustme
from playwright.sync_api import Error

from tests.support.browser import open_tab
from tests.support.dns import name_server
from tests.support.namespace import ran_in_a_namespace
from tests.support.pictures import page
from tests.support.runs import crawl, free_port, is_listening, wait_for

TLS_1_2 = "NORMAL:-VERS-ALL:+VERS-TLS1.2"
PRIORITIES = {
    "TLS 1.3": "NORMAL",
    "TLS 1.0": "NORMAL:-VERS-ALL:+VERS-TLS1.0",
    "TLS 1.1": "NORMAL:-VERS-ALL:+VERS-TLS1.1",
    "RSA key exchange": f"{TLS_1_2}:-KX-ALL:+RSA",
    "CBC with SHA-1": f"{TLS_1_2}:-CIPHER-ALL:+AES-128-CBC:-MAC-ALL:+SHA1",
    "RSA key exchange and CBC": f"{TLS_1_2}:-KX-ALL:+RSA:-CIPHER-ALL:+AES-256-CBC:-MAC-ALL:+SHA1",
    "no secure renegotiation": f"{TLS_1_2}:%DISABLE_SAFE_RENEGOTIATION",
    "no extended master secret": f"{TLS_1_2}:%NO_SESSION_HASH",
    "P-256 alone": "NORMAL:-GROUP-ALL:+GROUP-SECP256R1",
    "signatures without PSS": f"{TLS_1_2}:-SIGN-ALL:+SIGN-RSA-SHA256",
}


def test_what_chromium_connects_to_is_previewed(request, chromium, gnutls_server, tmp_path):
    if ran_in_a_namespace(request):  # the server listens on every interface
        return
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(root := tmp_path / "root.pem")
    leaf = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    leaf.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "leaf.pem")
    with ExitStack() as stack:
        urls, shown = {}, set()
        for name, priority in PRIORITIES.items():
            options = f"--port={(port := free_port())}", f"--priority={priority}"
            command = [gnutls_server, "--http", "--quiet", f"--x509certfile={pem}", f"--x509keyfile={pem}", *options]
            server = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(server.kill)
            wait_for(lambda port=port: is_listening(port))
            urls[name] = f"https://127.0.0.1:{port}/"
        run = crawl(tmp_path, urls.values(), ROBOTSTXT_OBEY=False, environment={"SSL_CERT_FILE": str(root)})
        with open_tab(chromium) as tab:
            for name, url in urls.items():
                with suppress(Error), tab.context.browser.new_page(ignore_https_errors=True) as own:
                    own.goto(url)
                    shown |= {name} if "GnuTLS" in own.content() else set()
    assert len(shown) > 5
    assert {name for name, url in urls.items() if run.preview(url)["status"] == "ok"} == shown


@pytest.mark.parametrize("first", ["127.0.0.3", "127.0.0.4", "::1"], ids=["refuses", "is silent", "is silent in IPv6"])
def test_a_dead_first_address_is_passed_over(web, tmp_path, first):
    web.put("/", page("Shown"))
    with ExitStack() as stack:
        if first != "127.0.0.3":  # a listener whose queue is full answers no further connection
            family = socket.AF_INET6 if ":" in first else socket.AF_INET
            stack.enter_context(socket.create_server((first, web.port), family=family, backlog=0))
            stack.enter_context(socket.create_connection((first, web.port)))
        environment = stack.enter_context(name_server(tmp_path, lambda *_: [first, "127.0.0.1"]))
        # Within this time, an address that was waited for would leave none for the next.
        settings = {"IMGSPIDER_ALLOW_NETWORKS": f"127.0.0.1,{first}", "DOWNLOAD_TIMEOUT": 4, "RETRY_TIMES": 0}
        run = crawl(tmp_path, f"http://two.test:{web.port}/", environment=environment, **settings)
    assert run.preview()["title"] == "Shown"
