"""Write harvests in the formats that training code reads."""

import hashlib
import io
import itertools
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from imgspider.dataset.extras import optional
from imgspider.dataset.output import Output, Record
from imgspider.dataset.selection import largest_copies
from imgspider.imaging.decode import decode
from imgspider.imaging.thumbnails import as_jpeg
from imgspider.reasons import LinkError, SetupError

EXPORT_VERSION = 1
_TEXT_COLUMNS = (
    "id",
    "url",
    "page_url",
    "fetched_at",
    "crawl_id",
    "source",
    "alt",
    "caption",
    "license",
    "format",
    "sha256",
    "phash",
)
_NUMBER_COLUMNS = ("export_version", "width", "height", "original_width", "original_height", "byte_size")
_ROW_GROUP_BYTES = 32 * 1024 * 1024
# Readers of datasets decode with Pillow, which has no SVG.
_DRAWING_SIDE = 800


@dataclass(frozen=True, slots=True)
class Sample:
    """`metadata` describes the exported file; `original_*` is the size before any resize."""

    metadata: Record
    data: bytes

    @property
    def file_name(self) -> str:
        return f"{self.metadata['id']}.{self.metadata['format'].replace('jpeg', 'jpg')}"


def export(outputs: Sequence[Output], target: Path, format_name: str, long_side: int | None, shard_size: int) -> int:
    """Returns how many pictures were written. `target` appears only when it is whole."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise SetupError(f"{target} exists already; remove it, or name another.")
    target.parent.mkdir(parents=True, exist_ok=True)
    counter = itertools.count()
    samples = (_sample(*copy, long_side) for copy, _ in zip(largest_copies(outputs), counter, strict=False))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.partial-") as scratch:
        WRITERS[format_name](samples, partial := Path(scratch, "export"), shard_size)
        if target.is_dir():
            target.rmdir()
        partial.replace(target)
    return next(counter)


def _sample(record: Record, file: Path, long_side: int | None) -> Sample:
    data = file.read_bytes()
    metadata = {name: record[name] for name in (*_TEXT_COLUMNS, "width", "height", "byte_size")}
    metadata |= {
        "export_version": EXPORT_VERSION,
        "original_width": record["width"],
        "original_height": record["height"],
    }
    if side := long_side or (record["format"] == "svg" and _DRAWING_SIDE):
        try:
            pixels = decode(
                data, lambda size: side / max(size), record["width"] * record["height"] + _DRAWING_SIDE**2
            ).pixels
        except LinkError as error:
            raise SetupError(f"{file}: {error.detail}") from None
        data = as_jpeg(pixels)
        metadata |= {"format": "jpeg", "width": pixels.width, "height": pixels.height, "byte_size": len(data)}
        metadata["sha256"] = hashlib.sha256(data).hexdigest()
    return Sample(metadata, data)


def _parquet(samples: Iterator[Sample], file: Path, _: int) -> None:
    arrow, parquet = optional("pyarrow", "parquet"), optional("pyarrow.parquet", "parquet")
    image = arrow.struct([("bytes", arrow.binary()), ("path", arrow.string())])  # as Hugging Face datasets has it
    columns = [(name, arrow.string()) for name in _TEXT_COLUMNS] + [(name, arrow.int64()) for name in _NUMBER_COLUMNS]
    schema = arrow.schema([*columns, ("image", image)])
    with parquet.ParquetWriter(file, schema) as writer:
        rows, size = [], 0
        for sample in samples:
            rows.append(sample.metadata | {"image": {"bytes": sample.data, "path": sample.file_name}})
            if (size := size + len(sample.data)) >= _ROW_GROUP_BYTES:
                writer.write_table(arrow.Table.from_pylist(rows, schema))
                rows, size = [], 0
        if rows:
            writer.write_table(arrow.Table.from_pylist(rows, schema))


def _webdataset(samples: Iterator[Sample], folder: Path, shard_size: int) -> None:
    folder.mkdir()
    for number, shard in itertools.groupby(enumerate(samples), lambda numbered: numbered[0] // shard_size):
        with tarfile.open(folder / f"{number:06d}.tar", "w") as tar:
            for _, sample in shard:
                key, text = sample.metadata["id"], sample.metadata["caption"] or sample.metadata["alt"] or ""
                members = {
                    sample.file_name: sample.data,
                    f"{key}.json": orjson.dumps(sample.metadata),
                    f"{key}.txt": text.encode(),
                }
                for name, data in members.items():
                    member = tarfile.TarInfo(name)
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))


def _image_folder(samples: Iterator[Sample], folder: Path, _: int) -> None:
    folder.mkdir()
    with (folder / "metadata.jsonl").open("wb") as metadata:
        for sample in samples:
            (folder / sample.file_name).write_bytes(sample.data)
            metadata.write(orjson.dumps({"file_name": sample.file_name} | sample.metadata) + b"\n")


WRITERS: dict[str, Callable[[Iterator[Sample], Path, int], None]] = {
    "parquet": _parquet,
    "webdataset": _webdataset,
    "imagefolder": _image_folder,
}
