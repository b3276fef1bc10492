"""The sites of the yardstick."""

from contextlib import contextmanager
from functools import partial

from benchmarks.galleries import software
from benchmarks.galleries.photos import write_photos
from benchmarks.galleries.shop import shop

SITES = {
    **{f"sigal-{theme}": partial(software.sigal, theme=theme) for theme in ("colorbox", "galleria", "photoswipe")},
    "fgallery": software.fgallery,
    "lazygal": software.lazygal,
    "recitale": software.recitale,
    "dokuwiki": partial(software.dokuwiki, rewrites=False),
    "dokuwiki-rewriting": partial(software.dokuwiki, rewrites=True),
    "wordpress": software.wordpress,
    "mediawiki": software.mediawiki,
    "shop": shop,
}


@contextmanager
def built(folder, name, corpus=None):
    """The photos, a route that serves the site, and its first path. What `folder` already holds is used again."""
    if not (photos := folder / "photos").exists():
        write_photos(photos, corpus)
    (folder / name).mkdir(exist_ok=True)
    with SITES[name](photos, folder / name) as (route, start):
        yield photos, route, start
