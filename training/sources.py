"""The openly licensed pictures that the classifier learns from: packages of Debian 12 and of npm, read into pools."""

import gzip
import io
import json
import multiprocessing
import pickle
import random
import re
import subprocess
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import resvg_py
from PIL import Image

LONG_SIDE = 640
_MOST_FROM_A_SOURCE = 1200
_RASTER = r"\.(png|jpe?g|webp)$"
_FONTS = """dejavu-core roboto-unhinted open-sans lato inter liberation2 comfortaa quicksand cabin lobster
league-spartan ebgaramond firacode dancingscript cantarell play karla manrope cabinsketch kaushanscript vollkorn"""
_AVATARS = """adventurer big-ears big-smile croodles dylan lorelei micah miniavs notionists open-peeps personas
toon-head"""

# A pool, a package, and the paths in it. An npm package has its version.
SOURCES = [
    ("photos", "gcompris-qt-data", r"/(erase|categorization|photo_hunter|explore_\w+)\.rcc"),
    ("photos", "lomiri-wallpapers-16.04", r"/(?!umang|analog)\w[^/]*\.jpg"),
    ("photos", "mate-backgrounds", r"nature/.*\.jpg"),
    ("photos", "tuxpaint-data", r"templates/.*\.jpg"),
    ("photos", "palapeli-data", r"collection/.*\.jpg"),
    ("photos", "scratch", r"Backgrounds/(Nature|Outdoors|Sports)/.*\.jpg"),
    ("photos", "python3-skimage", r"/(coffee|camera|astronaut|motorcycle_left|rocket|chelsea|coins)\."),
    ("photos", "libjxl-testdata", r"wesaturate/500px/.*png|/flower\.png$"),
    ("photos", "opencv-doc", r"examples/data/(?!left|right|Happy|Linux|Windows|ml|pic|tmpl|text|ellip|lena).*\.jpg"),
    ("photos", "plasma-workspace-wallpapers", r"/(BytheW|ColdR|Darkest|Evening|Fallen|OneS|Path|summer)\w*/.*/images/"),
    ("cut-outs", "tuxpaint-stamps-default", r"stamps/(?!symbols|seasonal|space|natural)(?!.*cartoon).*\.png"),
    ("cut-outs", "tuxpaint-stamps-default", r"/(asl|money)/.*\.png"),
    ("renders", "sweethome3d-furniture", r"\.sh3f$"),
    ("garments", "dataset-fashion-mnist", r"t10k-images"),
    ("figures", "scratch", r"Costumes/(People|Animals|Things)/.*\.png"),
    ("clip art", "openclipart-png", r"png/(animals|buildings|education|food|people|plants|transportation)/.*\.png"),
    ("clip art", "tuxpaint-stamps-default", r"stamps/(?!symbols).*cartoon/.*\.(png|svg)"),
    ("clip art", "gcompris-qt-data", r"/lang\.rcc"),
    ("clip art", "wesnoth-1.16-data", r"core/images/portraits/.*" + _RASTER),
    ("clip art", "@gravity-ui/illustrations@2.1.1", r"svgs/.*-(light|dark)\.svg"),
    ("drawings", "pysiogame", r"art4apps/.*\.jpg"),
    ("paintings", "wesnoth-1.16-data", r"core/images/story/.*" + _RASTER),
    ("paintings", "wordpress-theme-twentytwentyone", r"assets/.*\.jpg"),
    ("paintings", "wordpress-theme-twentytwentytwo", r"assets/.*\.jpg"),
    ("paintings", "renpy-thequestion", r"images/.*\.jpg"),
    ("paintings", "plasma-workspace-wallpapers", r"/(Altai|Autumn|Kite|SafeLanding|Patak)\w*/.*/images/"),
    ("emoji", "@iconify-json/fluent-emoji-flat@1", r"icons\.json"),
    ("emoji", "@iconify-json/noto@1", r"icons\.json"),
    ("plots", "python-sklearn-doc", r"_images/sphx_glr_plot.*\d\.png"),
    ("plots", "python-scipy-doc", r"_images/.*\.png"),
    ("plots", "python-statsmodels-doc", r"_images/.*\.png"),
    ("plots", "python-pandas-doc", r"_images/.*\.png"),
    ("plots", "python-astropy-doc", r"_images/.*\.png"),
    ("diagrams", "linux-doc-6.1", r"_images/[^/]*\.svg"),
    ("diagrams", "python-astropy-doc", r"inheritance-.*\.svg"),
    ("diagrams", "imagemagick-6-doc", r"__(coll|inherit)__graph\.svg|_incl\.svg"),
    ("diagrams", "python-pandas-doc", r"_images/.*\.svg"),
    ("diagrams", "python-biopython-doc", r"Doc/images/.*\.png"),
    ("maps", "kgeography-data", r"share/kgeography/[^/]*\.png"),
    ("screens", "gimp-help-en", r"images/.*(dialog|option|menu|prefs).*\.png"),
    ("screens", "debian-handbook", r"en-US/images/(inst-|.*(desktop|gnome|kde|xfce|synaptic|aptitude|office)).*\.png"),
    ("screens", "debian-edu-doc-en", r"bookworm.*\.png"),
    ("screens", "qtcreator-doc", r"/qtcreator/images/.*" + _RASTER),
    ("screens", "qtbase5-doc-html", r"qtwidgets/images/.*(example|screenshot|fusion).*\.png"),
    ("screens", "qtquickcontrols2-5-doc-html", r"images/.*(chat|gallery|editor|contact|music|wear|auto|material).*png"),
    ("screens", "gnome-devel-docs", r"/C/gnome-devel-demos/media/.*\.png"),
    ("screens", "parley-data", r"HTML/en/.*\.png"),
    ("manuals", "opencv-doc", r"opencv4/html/(?!.*(class|struct|group__|inherit|dir_)).*" + _RASTER),
    ("manuals", "grass-doc", r"html/[^/]*" + _RASTER),
    ("manuals", "kicad-doc-en", r"en/images/.*\.png"),
    ("logos", "@iconify-json/logos@1", r"icons\.json"),
    ("logos", "@iconify-json/devicon@1", r"icons\.json"),
    ("logos", "@iconify-json/skill-icons@1", r"icons\.json"),
    ("logos", "@iconify-json/cryptocurrency-color@1", r"icons\.json"),
    ("marks", "@iconify-json/simple-icons@1", r"icons\.json"),
    ("glyphs", "@iconify-json/mdi@1", r"icons\.json"),
    ("glyphs", "@iconify-json/tabler@1", r"icons\.json"),
    ("glyphs", "@iconify-json/ph@1", r"icons\.json"),
    ("icons", "@iconify-json/flat-color-icons@1", r"icons\.json"),
    ("icons", "@iconify-json/streamline-color@1", r"icons\.json"),
    ("icons", "adwaita-icon-theme", r"(512x512|256x256)/.*\.png"),
    ("icons", "gnome-icon-theme", r"256x256/.*\.png"),
    ("icons", "tango-icon-theme", r"scalable/.*\.svg"),
    ("icons", "yaru-theme-icon", r"/Yaru/256x256/.*\.png"),
    ("icons", "breeze-icon-theme", r"/breeze/\w+/64/.*\.svg"),
    ("app icons", "moka-icon-theme", r"/256x256/apps/.*\.png"),
    ("app icons", "numix-icon-theme-circle", r"/48/apps/.*\.svg"),
    ("abstracts", "gnome-backgrounds", r"backgrounds/gnome/"),
    ("abstracts", "mate-backgrounds", r"(abstract|desktop)/(?!Green).*" + _RASTER),
    ("abstracts", "ukui-wallpapers", r"/(fluent|string|rollpaper|city|2004|rhythm|desert)[^/]*" + _RASTER),
    (
        "abstracts",
        "plasma-workspace-wallpapers",
        r"/(Canopee|Cascade|Cluster|Elarun|Flow|Honey|Kay|Kokk|Shell).*/images",
    ),
    ("textures", "krita-data", r"patterns/.*\.png"),
    ("textures", "palapeli-data", r"backgrounds/.*\.jpg"),
    *(("fonts", f"fonts-{name}", r"\.[ot]tf$") for name in _FONTS.split()),
]


def gather(folder: Path) -> dict[str, list[bytes]]:
    """Each pool's files. Packages, and what was read from them, stay in the folder for the next run."""
    pools = defaultdict(list)
    for pool, package, pattern in SOURCES:
        if not (read := folder / "pools" / (re.sub(r"\W+", "-", f"{pool} {package} {pattern}") + ".pickle")).exists():
            read.parent.mkdir(parents=True, exist_ok=True)
            read.write_bytes(pickle.dumps(_read(folder, pool, package, pattern)))
        pools[pool] += pickle.loads(read.read_bytes())
    pools["avatars"] = _avatars(folder / "avatars")
    return dict(pools)


def _read(folder: Path, pool: str, package: str, pattern: str) -> list[bytes]:
    with tarfile.open(fileobj=io.BytesIO(_archive(folder / "packages", package))) as archive:
        members = [each for each in archive if each.isfile() and re.search(pattern, each.name)]
        files = [part for each in members for part in _unpacked(each.name, archive.extractfile(each).read())]
    files = sorted(set(files))
    random.Random(package).shuffle(files)
    with multiprocessing.Pool() as workers:
        found = (
            files[:12] if pool == "fonts" else list(filter(None, workers.map(_reduced, files[:_MOST_FROM_A_SOURCE])))
        )
    print(f"{pool}: {len(found)} from {package}", flush=True)
    return found


def _archive(folder: Path, package: str) -> bytes:
    folder.mkdir(parents=True, exist_ok=True)
    if "@" in package:
        return (folder / _run(folder, "npm", "pack", "--silent", package).decode().strip()).read_bytes()
    if not any(folder.glob(f"{package}_*.deb")):
        _run(folder, "apt-get", "download", package)
    return _run(folder, "dpkg", "--fsys-tarfile", str(next(folder.glob(f"{package}_*.deb"))))


def _run(folder: Path, *command: str) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def _unpacked(name: str, data: bytes) -> Iterator[bytes]:
    if name.endswith(".rcc"):  # Qt's resources, in which WebP files lie uncompressed
        for found in re.finditer(rb"RIFF(....)WEBP", data, re.S):
            yield data[found.start() : found.start() + 8 + int.from_bytes(found[1], "little")]
    elif name.endswith(".sh3f"):
        library = zipfile.ZipFile(io.BytesIO(data))
        yield from (library.read(each) for each in library.namelist() if re.fullmatch(r"[^/]+/[^/]+\.png", each))
    elif name.endswith("icons.json"):
        whole = json.loads(data)
        for icon in whole["icons"].values():
            box = " ".join(str(icon.get(side) or whole.get(side, 16)) for side in ("width", "height"))
            yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {box}">{icon["body"]}</svg>'.encode()
    elif name.endswith("ubyte.gz"):
        raw = gzip.decompress(data)
        yield from (b"P5 28 28 255\n" + raw[at : at + 784] for at in range(16, len(raw), 784))
    else:
        yield data


def _reduced(data: bytes) -> bytes | None:
    """Without its transparent margin, in a format that is quick to read. None for a small or a broken one."""
    if data.startswith(b"P5"):
        return data
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        if b"<svg" in data[:2000]:
            options = {"width": 560, "height": 560, "font_family": "DejaVu Sans", "serif_family": "DejaVu Serif"}
            if b"<text" not in data:
                options = {"width": 400, "height": 400, "skip_system_fonts": True}
            data = resvg_py.svg_to_bytes(data.decode(), dpi=96, **options)
        picture = Image.open(io.BytesIO(data))
        picture.draft(None, (LONG_SIDE, LONG_SIDE))
        if picture.width * picture.height > 20_000_000:
            return None
        picture = picture.convert("RGBA")
        picture = picture.crop(picture.getbbox())
        if picture.getbbox() and max(picture.size) >= 110 and min(picture.size) >= 32:
            picture.thumbnail((LONG_SIDE, LONG_SIDE))
            is_opaque = picture.getextrema()[3][0] == 255
            (picture.convert("RGB") if is_opaque else picture).save(out := io.BytesIO(), "PNG", compress_level=1)
            return out.getvalue()
    return None


def _avatars(folder: Path) -> list[bytes]:
    """DiceBear's styles that are under CC0 or CC BY, which a program puts together."""
    if not (made := folder / "avatars.pickle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        styles = [f"@dicebear/{name}" for name in _AVATARS.split()]
        _run(
            folder,
            "npm",
            "install",
            "--silent",
            "--prefix",
            ".",
            *(f"{each}@9" for each in ["@dicebear/core", *styles]),
        )
        script = f"""const {{createAvatar}} = await import('@dicebear/core'), all = [];
            for (const name of {json.dumps(styles)}) for (let seed = 0; seed < 60; seed++)
                all.push(createAvatar(await import(name), {{seed: String(seed)}}).toString());
            console.log(JSON.stringify(all))"""
        drawn = json.loads(_run(folder, "node", "--input-type=module", "--eval", script))
        made.write_bytes(pickle.dumps(list(filter(None, (_reduced(each.encode()) for each in drawn)))))
    return pickle.loads(made.read_bytes())
