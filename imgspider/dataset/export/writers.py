"""The layouts that training code reads. Each yields its files as it finishes them."""

import io
import itertools
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from imgspider.dataset.export.samples import NUMBER_COLUMNS, TEXT_COLUMNS, Sample
from imgspider.extras import optional

_FILE_NAME = re.compile(r"(?:^|_)file_names?$")
_ROW_GROUP_BYTES, _ROW_GROUP_ROWS = 32 * 1024 * 1024, 5000
# Without this, Hugging Face datasets reads the column as a dict.
_IMAGE_FEATURE = {"huggingface": orjson.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}


def _shards(samples: Iterator[Sample], size: int | None) -> Iterator[tuple[int, Iterator[Sample]]]:
    for number, first in enumerate(samples):
        yield number, itertools.chain([first], itertools.islice(samples, size and size - 1))


def parquet_files(samples: Iterator[Sample], folder: Path, shard_size: int | None, more: list[Any]) -> Iterator[Path]:
    """`more` are the fields that not every export has alike."""
    arrow, parquet = optional("pyarrow", "parquet"), optional("pyarrow.parquet", "parquet")
    image = arrow.struct([("bytes", arrow.binary()), ("path", arrow.string())])
    columns = [(name, arrow.string()) for name in TEXT_COLUMNS] + [(name, arrow.int64()) for name in NUMBER_COLUMNS]
    text = arrow.struct([("text", arrow.string()), ("source", arrow.string())])
    columns += [("texts", arrow.list_(text)), ("pages", arrow.list_(arrow.string()))]
    schema = arrow.schema([*columns, *more, ("image", image)], _IMAGE_FEATURE)
    for number, shard in _shards(samples, shard_size) if shard_size else [(0, samples)]:
        with parquet.ParquetWriter(file := folder / f"{number:06d}.parquet", schema) as writer:
            rows, size = [], 0
            for sample in shard:
                rows.append(sample.metadata | {"image": {"bytes": sample.data, "path": sample.file_name}})
                if (size := size + len(sample.data)) >= _ROW_GROUP_BYTES or len(rows) >= _ROW_GROUP_ROWS:
                    writer.write_table(arrow.Table.from_pylist(rows, schema))
                    rows, size = [], 0
            if rows:
                writer.write_table(arrow.Table.from_pylist(rows, schema))
        yield file


def webdataset_files(samples: Iterator[Sample], folder: Path, shard_size: int) -> Iterator[Path]:
    for number, shard in _shards(samples, shard_size):
        file = folder / f"{number:06d}.tar"
        # Each write lets another thread take the interpreter, so they are made few.
        with (
            file.open("wb", buffering=4 << 20) as buffered,
            tarfile.open(None, "w", buffered, format=tarfile.USTAR_FORMAT) as tar,
        ):
            for sample in shard:
                key = sample.metadata["id"]
                members = {
                    sample.file_name: sample.data,
                    f"{key}.json": orjson.dumps(sample.metadata),
                    f"{key}.txt": (sample.metadata["text"] or "").encode(),
                }
                for name, data in members.items():
                    member = tarfile.TarInfo(name)
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))
        yield file


def image_folder_files(samples: Iterator[Sample], folder: Path) -> Iterator[Path]:
    with (listing := folder / "metadata.jsonl").open("wb") as metadata:
        for sample in samples:
            (file := folder / sample.file_name).write_bytes(sample.data)
            metadata.write(orjson.dumps({"file_name": sample.file_name} | without_file_names(sample.metadata)) + b"\n")
            yield file
    yield listing


def without_file_names(value: Any) -> Any:
    """Hugging Face datasets takes a key such as `file_name`, at any depth, for a path in the folder."""
    if isinstance(value, dict):
        return {name + "_" * bool(_FILE_NAME.search(name)): without_file_names(each) for name, each in value.items()}
    return list(map(without_file_names, value)) if isinstance(value, list) else value
