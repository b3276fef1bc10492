"""Find similar pictures, with a pretrained embedding model and a usearch index that grows with the harvest."""

import hashlib
import importlib.util
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import Record, warn
from imgspider.dataset.search import CONTENT_KEY, results_by_content
from imgspider.extras import optional
from imgspider.imaging.decode import decode
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location

DEFAULT_MODEL = "facebook/dinov2-small"
INDEX_VERSION = 1
_BATCH, _SAVE_EVERY = 16, 2048
_SIDE = 224
# What ImageNet's pictures average, which most vision models expect unless their configuration says otherwise.
_USUAL_PREPARATION = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


class Embedder:
    def __init__(self, model: str) -> None:
        self._torch, self._numpy = optional("torch", "search"), optional("numpy", "search")
        transformers = optional("transformers", "search")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            loaded = transformers.AutoModel.from_pretrained(model, use_safetensors=True).eval()
            preparation, _ = transformers.ImageProcessingMixin.get_image_processor_dict(model)
        except (OSError, ValueError) as error:
            raise SetupError(f"--model {model} cannot be loaded: {str(error).splitlines()[0]}") from None
        self._model = getattr(loaded, "vision_model", loaded)
        self._mean, self._spread = (
            self._torch.tensor(preparation.get(name) or usual) for name, usual in _USUAL_PREPARATION.items()
        )

    def embed(self, pictures: Sequence[Image.Image]) -> Any:
        """The whole picture is squeezed into the model's square: a centre crop would hide what a query may show."""
        squares = [
            self._numpy.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)) for picture in pictures
        ]
        batch = (self._torch.from_numpy(self._numpy.stack(squares)) / 255 - self._mean) / self._spread
        with self._torch.inference_mode():
            return self._model(pixel_values=batch.permute(0, 3, 1, 2)).pooler_output.flatten(1).numpy()


def load_picture(file: Location) -> Image.Image:
    try:
        return decode(file.read(), lambda size: _SIDE / min(size)).pixels
    except LinkError as error:
        raise SetupError(f"{file}: {error.detail}") from None


class SimilarPictures:
    def __init__(self, catalog: Catalog, folder: Path, model: str) -> None:
        self._usearch = optional("usearch.index", "search")
        self._catalog = catalog
        self._embedder = Embedder(model)
        name = hashlib.sha256(str(Path(model).resolve() if Path(model).is_dir() else model).encode()).hexdigest()[:16]
        self._file = folder / "search" / f"v{INDEX_VERSION}-{name}.usearch"
        self._index = self._usearch.Index.restore(self._file) if self._file.exists() else None

    def update(self) -> int:
        """Embed the pictures that the index lacks, and return how many. Saved as it goes, so it can be interrupted."""
        files = {row["key"]: row for row in self._catalog.rows(f"SELECT {CONTENT_KEY} AS key, output, path FROM kept")}
        missing = [key for key in files if self._index is None or key not in self._index]
        if missing:
            warn(f"indexing {len(missing)} new pictures")
        for start in range(0, len(missing), _BATCH):
            keys = missing[start : start + _BATCH]
            vectors = self._embedder.embed([load_picture(self._catalog.file(files[key])) for key in keys])
            if self._index is None:
                self._index = self._usearch.Index(ndim=vectors.shape[1], metric="cos", dtype="f16")
            self._index.add(keys, vectors)
            if start + _BATCH >= len(missing) or (start + _BATCH) % _SAVE_EVERY == 0:
                self._file.parent.mkdir(exist_ok=True)
                self._index.save(partial := self._file.with_suffix(f".{os.getpid()}"))
                partial.replace(self._file)
        return len(missing)

    def search(self, picture: Image.Image, limit: int) -> list[Record]:
        """The score is the cosine of the two embeddings."""
        if self._index is None:
            return []
        matches = self._index.search(self._embedder.embed([picture])[0], 2 * limit + 20)
        # The index may still hold copies that a larger one has since replaced.
        scores = {int(key): 1 - float(distance) for key, distance in matches.to_list()}
        return results_by_content(self._catalog, scores)[:limit]


def remove_from_indexes(folder: Location, hashes: Collection[str]) -> None:
    """Built anew, because usearch would only mark a removed vector. Without usearch, the next search builds it."""
    gone = {int(each[:15], 16) for each in hashes}
    for file in (folder / "search").children()[0] if gone else ():
        if not (file.local and importlib.util.find_spec("usearch")):
            file.delete()
            continue
        usearch = optional("usearch.index", "search")
        old = usearch.Index.restore(file.local)
        new = usearch.Index(ndim=old.ndim, metric="cos", dtype="f16")
        for key in set(map(int, old.keys[:])) - gone:
            new.add(key, old.get(key))
        new.save(partial := file.local.with_suffix(f".{os.getpid()}"))
        partial.replace(file.local)
