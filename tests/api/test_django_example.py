"""The example, under the servers that it names."""

import io
import shutil
import sys
import urllib.request

import pytest
from PIL import Image

from tests.conftest import program
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import ROOT, free_port, run, serving, wait_for

pytestmark = pytest.mark.slow

TOKEN = "a" * 32


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "django_links", tmp_path / "project")
    assert run([sys.executable, "manage.py", "migrate"], cwd=folder).returncode == 0
    return folder


def gunicorn(address):
    return [sys.executable, "-m", "gunicorn", "wsgi", "--bind", address, "--preload", "--workers", 2]


def uwsgi(address):
    found = program(ROOT / ".venv" / "bin" / "uwsgi", "uwsgi")
    options = "--master", "--processes", 2, "--enable-threads", "--die-on-term", "--reload-mercy", 2
    # With no virtualenv named, `sys.executable` is uWSGI itself.
    paths = [part for each in sys.path if "site-packages" in each for part in ("--pythonpath", each)]
    return [found, "--http-socket", address, "--module", "wsgi", *options, *paths]


@pytest.mark.parametrize("server", [gunicorn, uwsgi])
def test_a_posted_link_becomes_a_card(project, web, server):
    url = web.put("/", page("Boats &amp; ships", PROSE, og_image=web.image("/a.jpg", photo(1, (1600, 900)))))
    origin = f"http://127.0.0.1:{(port := free_port())}"
    with serving(server(f"127.0.0.1:{port}"), port, cwd=project):
        form = urllib.request.Request(
            origin, f"url={url}&csrfmiddlewaretoken={TOKEN}".encode(), {"Cookie": f"csrftoken={TOKEN}"}
        )
        urllib.request.urlopen(form).close()
        wait_for(lambda: b">Boats &amp; ships</a>" in urllib.request.urlopen(origin).read())
        assert Image.open(io.BytesIO(urllib.request.urlopen(f"{origin}/1.jpg").read())).size == (1040, 585)


def test_its_own_test_passes_with_a_card_made_by_hand(project):
    done = run([sys.executable, "manage.py", "test"], cwd=project)
    assert done.returncode == 0 and "Ran 1 test" in done.stderr, done.stderr
