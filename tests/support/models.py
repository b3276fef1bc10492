"""Small untrained models in folders. benchmarks/curation.py measures the pretrained ones."""

import importlib.util
import json
import os

import pytest

needs_torch = pytest.mark.skipif(
    not os.environ.get("CI") and not importlib.util.find_spec("torch"), reason="needs the search extra"
)
WORDS = "boats harbour red kettle a photo logo icon chart"
_SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def image_text_model(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipModel

    torch.manual_seed(0)
    text = _SMALL | {"vocab_size": 16, "max_position_embeddings": 8, "bos_token_id": None, "eos_token_id": None}
    config = SiglipConfig(text_config=text, vision_config=_SMALL | {"image_size": 32, "patch_size": 8})
    model = SiglipModel(config)
    # As in a trained model, all pictures share one direction, so that some are near enough to be compared.
    torch.nn.init.constant_(model.vision_model.head.mlp.fc2.bias, 2)
    model.save_pretrained(folder)
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(["?", "_", *WORDS.split()])}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=words, pad_token="_").save_pretrained(folder)
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "_"}')
    preparation = {"size": {"height": 32, "width": 32}, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return folder


def classifier(folder, labels):
    import torch
    from transformers import ViTConfig, ViTForImageClassification

    torch.manual_seed(0)
    config = ViTConfig(**_SMALL, image_size=32, patch_size=8, id2label=dict(enumerate(labels)), initializer_range=0.2)
    ViTForImageClassification(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_processor_type": "ViTImageProcessor", "size": 32}')
    return folder


def image_model(folder):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=48, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.2)
    Dinov2Model(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text("{}")
    return folder
