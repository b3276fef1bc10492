"""Make the samples: a recipe's picture, saved as the web saves it, and seen as the product sees it."""

import io
import multiprocessing
from pathlib import Path

import numpy as np
from PIL import Image

from imgspider.imaging.classifier import observe
from imgspider.imaging.decode import decode
from imgspider.imaging.kinds import PictureKind
from training import documents, furniture, goods, illustrations, photos
from training.sources import gather
from training.studio import Studio, fitted

# A recipe, its share of the samples, and every kind that its picture may be.
RECIPES = (
    (photos.scene, 10, "photo"),
    (photos.out_of_focus, 1, "photo"),
    (photos.cut_out, 7, "photo"),
    (photos.garment, 3, "photo"),
    (photos.moulded, 2, "photo"),
    (photos.render, 2, "photo"),
    (goods.plain, 3, "photo"),
    (goods.laid_flat, 2, "photo"),
    (goods.vessel, 1.5, "photo"),
    (goods.slab, 1.5, "photo"),
    (illustrations.clip_art, 4, "illustration"),
    (illustrations.drawing, 1.5, "illustration"),
    (illustrations.painting, 1, "illustration"),
    (illustrations.avatar, 2, "illustration"),
    (illustrations.vector_scene, 3, "illustration"),
    (illustrations.sketch, 1.5, "illustration"),
    (illustrations.figure, 0.7, "illustration photo"),
    (documents.plot, 4, "chart"),
    (documents.diagram, 2.5, "chart"),
    (documents.boxes_and_arrows, 3.5, "chart"),
    (documents.business_chart, 2, "chart"),
    (documents.screen, 4.5, "screenshot"),
    (documents.web_page, 3.5, "screenshot"),
    (documents.terminal, 1, "screenshot"),
    (documents.manual, 3, "photo chart screenshot"),
    (documents.card, 5.5, "text"),
    (documents.prose, 1.8, "text"),
    (furniture.wordmark, 7, "logo"),
    (furniture.brand, 5, "logo"),
    (furniture.mark, 3.5, "logo"),
    (furniture.seal, 1, "logo"),
    (furniture.app_icon, 1.5, "logo icon"),
    (furniture.glyph, 3.5, "icon"),
    (furniture.theme_icon, 3, "icon"),
    (furniture.button, 0.6, "icon"),
    (furniture.emoji, 0.7, "icon illustration"),
    (furniture.gradient, 1.2, "decoration"),
    (furniture.waves, 1.2, "decoration"),
    (furniture.swirls, 0.7, "decoration"),
    (furniture.pattern, 1.3, "decoration"),
    (furniture.texture, 1, "decoration"),
    (furniture.abstract, 1.2, "decoration"),
    (furniture.placeholder, 0.4, "decoration"),
)
# The chances that a file's long side is under 128, 256 and 400 pixels, or more.
_SIZES = {"icon": (4, 4, 1, 2), "logo": (1, 3, 2.5, 4), "chart": (0, 0.3, 1.5, 8), "screenshot": (0, 0.4, 1.5, 8)}
_USUAL_SIZES = (0.4, 1.5, 2.5, 6)
_BATCH = 500
_pools: dict[str, list[bytes]] = {}


def as_file(studio: Studio, picture: Image.Image, kind: str) -> bytes:
    (sides,) = studio.choices(((48, 128), (128, 256), (256, 400), (400, 400)), _SIZES.get(kind, _USUAL_SIZES))
    picture, out = fitted(picture, *[studio.randint(*sides)] * 2), io.BytesIO()
    if picture.getextrema()[3][0] == 255 and studio.one_in(1.3 if kind == "photo" else 3):
        picture.convert("RGB").save(out, "JPEG", quality=studio.randint(55, 95))
    else:
        picture = picture.quantize(studio.choice((64, 256, 256))) if studio.one_in(10) else picture
        picture.save(out, "PNG", compress_level=0)
    return out.getvalue()


def _batch(seed: int) -> list[tuple]:
    studio, samples = Studio(_pools, seed), []
    while len(samples) < _BATCH:
        ((recipe, _, kinds),) = studio.choices(RECIPES, [share for _, share, _ in RECIPES])
        try:
            picture = recipe(studio)
        except (ValueError, OSError, ZeroDivisionError):  # chance made a box or a text too small to draw
            continue
        # The product decodes as much as its thumbnails need, which differs from run to run.
        side = studio.choice((256, 400, 400))
        decoded = decode(as_file(studio, picture, kinds.split()[0]), lambda size, side=side: side / max(size))
        allowed = [kind in kinds.split() for kind in PictureKind]
        samples.append((*observe(decoded.pixels, decoded.size, decoded.transparent), allowed))
    return samples


def make_samples(folder: Path, count: int) -> list[np.ndarray]:
    """The squares, the facts and the allowed kinds of that many pictures."""
    _pools.update(gather(folder))
    columns = []
    with multiprocessing.get_context("fork").Pool() as workers:
        for at, sample in enumerate(each for batch in workers.imap(_batch, range(count // _BATCH)) for each in batch):
            columns = columns or [np.zeros((count, *np.shape(part)), np.asarray(part).dtype) for part in sample]
            for column, part in zip(columns, sample, strict=True):
                column[at] = part
    return columns
