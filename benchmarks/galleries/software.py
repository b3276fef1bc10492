"""Sites made from a folder of photos by real software. Each gives a route and a first path."""

import http.client
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import folder_route
from tests.support.runs import free_port, is_listening, wait_for


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-1500:]}{done.stderr[-1500:]}")


@contextmanager
def process(port, *command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as child:
        try:
            wait_for(lambda: is_listening(port))
            yield
        finally:
            os.killpg(child.pid, 15)


@contextmanager
def sigal(photos, folder, theme):
    if not (site := folder / "site").exists():
        (folder / "sigal.conf.py").write_text(f"theme = {theme!r}\nkeep_orig = True\nimg_size = (1200, 900)\n")
        run("sigal", "build", "-c", folder / "sigal.conf.py", photos, site)
    yield folder_route(site), "/"


@contextmanager
def fgallery(photos, folder):
    if not (site := folder / "site").exists():
        run("fgallery", "-i", "-d", "-o", "-j", "2", "-k", photos, site)
    yield folder_route(site), "/"


@contextmanager
def lazygal(photos, folder):
    if not (site := folder / "site").exists():
        run("lazygal", "--original", "--output-directory", site, photos)
    yield folder_route(site), "/"


@contextmanager
def recitale(photos, folder):
    if not (site := folder / "site").exists():
        (folder / "settings.yaml").write_text("title: Photos")
        for day, album in enumerate(sorted(photos.iterdir()), 1):
            shutil.copytree(album, folder / album.name)
            cover, second, *rest = sorted(each.name for each in album.iterdir())
            sections = [
                {"type": "full-picture", "image": cover},
                {"type": "bordered-picture", "image": second},
                {"type": "pictures-group", "images": [rest[at : at + 3] for at in range(0, len(rest), 3)]},
            ]
            settings = f"title: {album.name}\ndate: 2020-01-{day:02}\ncover: {cover}\nsections: {json.dumps(sections)}"
            (folder / album.name / "settings.yaml").write_text(settings)
        run("recitale", "build", cwd=folder)
        (folder / "build").rename(site)
    yield folder_route(site), "/"


@contextmanager
def php(site):
    """Behind a route of ours, which counts the traffic."""
    port = free_port()

    def route(request):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", request.path, headers={"Host": request.headers["Host"]})
        reply = connection.getresponse()
        location = {"Location": reply.getheader("Location")}
        request.reply(reply.read(), reply.getheader("Content-Type"), reply.status, location)

    command = "php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "-t", site
    with process(port, *command, env=os.environ | {"PHP_CLI_SERVER_WORKERS": "3"}):
        yield route


@contextmanager
def wordpress(photos, folder):
    site, data, port = folder / "site", folder / "data", free_port()
    if is_new := not site.exists():
        shutil.copytree("/usr/share/wordpress", site, ignore_dangling_symlinks=True)
        shutil.copy(Path(__file__).parent / "wp-config.php", site)
        run("mariadb-install-db", "--no-defaults", f"--datadir={data}", "--user=root")
    options = f"--datadir={data}", f"--socket={folder}/socket", f"--port={port}", "--bind-address=127.0.0.1"
    with process(port, "mariadbd", "--no-defaults", *options, "--user=root"):
        if is_new:
            run("mariadb", "--no-defaults", f"--socket={folder}/socket", "-e", "CREATE DATABASE blog")
            for step in ("install", "write"):
                run("php", "-d", "memory_limit=1G", Path(__file__).parent / "wp-posts.php", site, step, photos)
        with php(site) as route:
            yield route, "/"


@contextmanager
def mediawiki(photos, folder):
    site = folder / "site"
    environment = os.environ | {"MW_INSTALL_PATH": str(site)}
    if not site.exists():
        ignored = shutil.ignore_patterns("extensions", "LocalSettings.php")
        shutil.copytree("/usr/share/mediawiki", site, ignore=ignored, ignore_dangling_symlinks=True)

        def maintain(script, *arguments, **options):
            run("php", site / "maintenance" / script, *arguments, env=environment, **options)

        database = "--dbtype=sqlite", f"--dbpath={folder}/data", "--scriptpath=", "--server=http://127.0.0.1"
        maintain("install.php", *database, "--skins=Vector", "--pass=only-for-a-benchmark", "Photos", "Admin")
        with (site / "LocalSettings.php").open("a") as settings:
            settings.write(
                "$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1'); $wgEnableUploads = true;"
                "$wgUseImageMagick = false; $wgPingback = false; $wgMemoryLimit = '512M';"
            )
        maintain("importImages.php", "--search-recursively", photos)
        albums = sorted(photos.iterdir())
        for album in albums:
            names = sorted(each.name for each in album.iterdir())
            text = "".join(f"[[File:{name}|thumb|A photo]] Some words.\n" for name in names[:5])
            maintain("edit.php", album.name, input=text + "\n".join(["<gallery>", *names[5:], "</gallery>"]))
        maintain("edit.php", "Main Page", input="".join(f"* [[{album.name}]]\n" for album in albums))
    with php(site) as route:
        yield route, "/"


@contextmanager
def dokuwiki(photos, folder, rewrites):
    """With `rewrites`, the address of the page about a picture ends like the picture's own."""
    if not (site := folder / "site").exists():
        shutil.copytree("/usr/share/dokuwiki", site, ignore_dangling_symlinks=True)
        shutil.copytree("/etc/dokuwiki", site / "conf", ignore_dangling_symlinks=True, dirs_exist_ok=True)
        shutil.copytree("/var/lib/dokuwiki/data", data := site / "data", dirs_exist_ok=True)
        (site / "inc/preload.php").unlink(missing_ok=True)  # Debian's points at /etc
        # A page is marked nofollow for its first days, unless `indexdelay` is 0.
        settings = f"$conf['savedir'] = '{data}'; $conf['updatecheck'] = 0; $conf['indexdelay'] = 0;"
        (site / "conf/local.php").write_text(f"<?php {settings} $conf['userewrite'] = {2 * rewrites};")
        for file in photos.rglob("*.jpg"):
            shutil.copy(file, data / "media")
        albums = sorted(photos.iterdir())
        for album in albums:
            shown = (f"{{{{:{each.name}?300|A photo}}}} Some words.\n\n" for each in sorted(album.iterdir()))
            (data / "pages" / f"{album.name}.txt").write_text(f"====== {album.name} ======\n{''.join(shown)}")
        (data / "pages/start.txt").write_text("".join(f"  * [[{album.name}]]\n" for album in albums))
    with php(site) as route:
        yield route, "/doku.php"
