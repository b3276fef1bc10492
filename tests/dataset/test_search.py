import importlib.util
import json
import os
import shutil
from pathlib import Path

import pytest

from imgspider.cli import main
from tests.support.pictures import photo


def search(capsys, *arguments):
    assert main(["search", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    return [json.loads(line) for line in printed.out.splitlines()], printed.err


def test_copies_are_found_by_hash(harvests, tmp_path, capsys):
    (query := tmp_path / "query.webp").write_bytes(photo("c", (200, 125), "WEBP", quality=40))
    (found,), _ = search(capsys, harvests[0].output, query)
    assert found["url"].endswith("/c.jpg") and found["page_url"].endswith("/1") and found["score"] > 0.9
    assert Path(found["path"]).read_bytes() == photo("c")
    query.write_bytes(photo("never harvested"))
    assert search(capsys, harvests[0].output, query)[0] == []
    query.write_text("not a picture")
    assert main(["search", str(harvests[0].output), str(query)]) == 2


@pytest.mark.skipif(not os.environ.get("CI") and not importlib.util.find_spec("torch"), reason="needs the search extra")
def test_the_similarity_index_embeds_only_what_is_new(harvests, tmp_path, capsys):
    """With a small untrained model in a folder; benchmarks/search.py measures the pretrained one."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    Dinov2Model(
        Dinov2Config(hidden_size=48, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.2)
    ).save_pretrained(model := tmp_path / "model")
    (model / "preprocessor_config.json").write_text("{}")
    (query := tmp_path / "query.jpg").write_bytes(photo("c", (400, 250)))
    output = shutil.copytree(harvests[0].output, tmp_path / "output")
    lines = (output / "images.jsonl").read_text().splitlines(keepends=True)
    (output / "images.jsonl").write_text("".join(line for line in lines if "/c.jpg" not in line))
    assert "indexing 3 new" in search(capsys, output, query, "--model", model)[1]
    (output / "images.jsonl").write_text("".join(lines))
    results, notes = search(capsys, output, query, "--model", model, "--limit", 3)
    assert "indexing 1 new" in notes and len(results) == 3
    assert results[0]["url"].endswith("/c.jpg") and results[0]["score"] > results[1]["score"]
    assert search(capsys, output, query, "--model", model)[1] == ""
