"""Tokens, and cards that must not outlive their page."""

import socket

from tests.support.pictures import page
from tests.support.runs import command
from tests.support.service import Service


def test_a_short_part_of_a_token_stops_the_start(tmp_path):
    done = command("serve", "-s", "IMGSPIDER_SERVE_TOKEN=a-long-SECRET,7", cwd=tmp_path, status=2)
    assert "comma" in done.stderr and "SECRET" not in done.stderr


def test_a_malformed_request_is_not_quoted_in_the_log(tmp_path):
    with (
        Service(tmp_path, LOG_FILE=tmp_path / "log") as service,
        socket.create_connection(("127.0.0.1", service.port)) as client,
    ):
        client.sendall(b"GET /preview?token=hush&url=http://a:hush@b/c d HTTP/1.1\r\n\r\n")
        assert b" 400 " in client.recv(100)
    assert "malformed" in (log := (tmp_path / "log").read_text()) and "hush" not in log


def test_a_refresh_that_finds_the_page_gone_drops_its_card(web, tmp_path):
    url = web.put("/", page("Here"))
    with Service(tmp_path) as service:
        assert service.get("/preview", url=url).json["title"] == "Here"
        web.put("/", status=410)
        service.get("/preview", url=url, refresh=1)
        assert "Here" not in service.get("/preview", url=url).body.decode()
