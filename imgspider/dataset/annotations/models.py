"""Pretrained models, by their name on the Hugging Face hub or from a folder."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from imgspider.extras import optional
from imgspider.reasons import SetupError

Array = Any

IMAGE_TEXT_MODEL = "google/siglip-base-patch16-224"
# A quarter of the work, where no words are needed.
IMAGE_MODEL = "facebook/dinov2-small"
_USUAL_SIDE = 224
# What ImageNet's pictures average, which most vision models expect unless their configuration says otherwise.
_USUAL_COLOURS = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_TEXTS_AT_ONCE = 32


def model_name(given: str) -> str:
    """The same from any working folder."""
    return str(Path(given).resolve()) if Path(given).is_dir() else given


class _Model:
    def __init__(self, name: str, loader: str) -> None:
        self.name = name
        self._torch, self._library = optional("torch", "search"), optional("transformers", "search")
        self._library.logging.set_verbosity_error()
        self._library.logging.disable_progress_bar()
        self._device, self._precision = _hardware(self._torch)
        with self._loading():
            model, self._fit = getattr(self._library, loader).from_pretrained(
                name, use_safetensors=True, output_loading_info=True
            )
        self._model = model.eval().to(self._device, self._precision)

    @contextlib.contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub, the weights' reader and each architecture have errors of their own
            cause = " ".join(str(error).split()).partition(". ")[0].rstrip(".")
            raise SetupError(
                f"The model {self.name} cannot be loaded ({cause}). Check its name; with no network here, run "
                f"`hf download {self.name} --local-dir FOLDER` elsewhere, and name that folder."
            ) from None


def _hardware(torch: Any) -> tuple[Any, Any]:
    """Half precision doubles the speed where the processor has instructions for it, and is very slow elsewhere."""
    if device := torch.accelerator.current_accelerator(check_available=True):
        return device, torch.float16
    has_bfloat16 = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32


class Embedder(_Model):
    """Gives vectors of length 1. Those of a picture and of a text that fits it point the same way."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "AutoModel")
        with self._loading():
            preparation, _ = self._library.ImageProcessingMixin.get_image_processor_dict(name)
        self._mean, self._spread = (np.float32(preparation.get(key) or usual) for key, usual in _USUAL_COLOURS.items())
        size = preparation.get("crop_size") or preparation.get("size") or {}
        self.side: int = size if isinstance(size, int) else size.get("height", _USUAL_SIDE)
        self.reads_text = hasattr(self._model, "get_text_features")

    def embed_images(self, pictures: Sequence[Image.Image]) -> Array:
        """The whole picture is squeezed into the model's square: a centre crop would hide what a query may show."""
        squares = np.stack([each.resize((self.side, self.side), Image.Resampling.BICUBIC) for each in pictures])
        batch = self._torch.from_numpy((squares.astype(np.float32) / 255 - self._mean) / self._spread)
        embed = self._model.get_image_features if self.reads_text else self._model
        return self._run(embed, pixel_values=batch.permute(0, 3, 1, 2).to(self._device, self._precision))

    def embed_texts(self, texts: Sequence[str]) -> Array:
        # SigLIP was trained on lower case, padded to the full length.
        length = self._model.config.text_config.max_position_embeddings
        how = {"padding": "max_length", "max_length": length, "truncation": True, "return_tensors": "pt"}
        shortened = [text[: 20 * length].lower() for text in texts]
        batches = (shortened[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        tokens = (self._tokenizer(batch, **how).input_ids.to(self._device) for batch in batches)
        return np.concatenate([self._run(self._model.get_text_features, input_ids=each) for each in tokens])

    def check_reads_text(self) -> None:
        if not self.reads_text:
            raise SetupError(f"The model {self.name} reads no text. Name one that does: --model {IMAGE_TEXT_MODEL}")

    @cached_property
    def _tokenizer(self) -> Any:
        with self._loading():
            return self._library.AutoTokenizer.from_pretrained(self.name)

    def _run(self, embed: Any, **inputs: Any) -> Array:
        with self._torch.inference_mode():
            vectors = embed(**inputs).pooler_output.flatten(1).float().cpu().numpy()
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Classifier(_Model):
    def __init__(self, name: str) -> None:
        super().__init__(name, "AutoModelForImageClassification")
        if self._fit["missing_keys"]:  # they would be filled with random numbers
            raise SetupError(f"The model {name} has no trained classifier. Name one for image classification.")
        with self._loading():
            self._prepare = self._library.AutoImageProcessor.from_pretrained(name)
        config = self._model.config
        self.labels = [str(config.id2label[number]) for number in range(config.num_labels)]
        self._labels_exclude = config.num_labels > 1 and config.problem_type != "multi_label_classification"

    def score(self, pictures: Sequence[Image.Image]) -> Array:
        """From 0 to 1, for each picture and each label."""
        batch = self._prepare(list(pictures), return_tensors="pt").pixel_values.to(self._device, self._precision)
        with self._torch.inference_mode():
            logits = self._model(pixel_values=batch).logits.float().cpu()
        return (logits.softmax(1) if self._labels_exclude else logits.sigmoid()).numpy()
