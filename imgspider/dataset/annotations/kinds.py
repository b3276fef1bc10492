"""Name a picture's kind by the descriptions that it is nearest to, with the small classifier as a second opinion."""

import numpy as np

from imgspider.dataset.annotations.models import Array, Embedder
from imgspider.imaging.kinds import PictureKind

_DESCRIPTIONS = {
    PictureKind.PHOTO: (
        *("a photo", "a photo of a person", "a portrait photo", "a photo of people at an event", "a photo of food"),
        *("a product photo on a white background", "a photo of a landscape", "a photo of a building or a room"),
        *("a photo of an animal", "a photo of a plant", "a photo of clothes", "a photo of a device"),
    ),
    PictureKind.ILLUSTRATION: (
        *("an illustration", "a cartoon character", "a drawing", "a painting", "a 3d render", "a comic"),
        *("a flat vector illustration of a scene", "a cartoon avatar", "digital art"),
    ),
    PictureKind.CHART: (
        *("a chart", "a plot of data with axes", "a diagram with boxes and arrows", "a hand-drawn diagram", "a map"),
        *("a technical schematic", "a scientific figure", "an infographic"),
    ),
    PictureKind.SCREENSHOT: (
        *("a screenshot of a website", "a screenshot of an application", "a screenshot of a mobile app"),
        *("a screenshot of a terminal", "a screenshot of code in an editor", "a screenshot of a dashboard"),
    ),
    PictureKind.TEXT: (
        *("a banner with a headline", "a title card of a blog post", "a poster with text", "a mathematical formula"),
        *("a page of text", "an announcement with large text", "a presentation slide"),
    ),
    PictureKind.LOGO: ("a logo", "a company logo with its name", "a wordmark", "a brand's emblem", "an app logo"),
    PictureKind.ICON: ("an icon", "a simple black glyph icon", "a desktop icon", "a button", "a badge", "an emoji"),
    PictureKind.DECORATION: (
        *("an abstract background", "a colour gradient", "a seamless pattern", "a plain texture"),
        *("a blank placeholder image", "an abstract decorative shape"),
    ),
}
_KINDS = tuple(PictureKind)
# Cosines are all close together, so they are spread out before they are taken for log odds.
_SPREAD = 100
_WEIGHT_OF_PIXELS = 0.5


class KindNamer:
    def __init__(self, embedder: Embedder) -> None:
        self._descriptions = [embedder.embed_texts(_DESCRIPTIONS[kind]) for kind in _KINDS]

    def name(self, vectors: Array, by_pixels: Array) -> list[PictureKind]:
        """`by_pixels` has the small classifier's probabilities, a row for each picture."""
        by_words = [np.logaddexp.reduce(_SPREAD * vectors @ each.T, axis=1) for each in self._descriptions]
        odds = np.stack(by_words, axis=1) + _WEIGHT_OF_PIXELS * np.log(by_pixels + 1e-3)
        return [_KINDS[at] for at in odds.argmax(axis=1)]
