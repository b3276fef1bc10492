"""Describe an export in MLCommons' Croissant format, version 1.0, which catalogues and loaders of datasets read."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from urllib.parse import quote

import orjson

from imgspider import __version__
from imgspider.dataset.export.options import ExportOptions
from imgspider.resolver.outputs import Record

_OWN_TERMS = """citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key
    equivalentProperty samplingRate md5 parentField path recordSet references regex repeated replace separator source
    subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
} | {term: f"cr:{term}" for term in _OWN_TERMS.split()}
_TYPES = {"VARCHAR": "sc:Text", "BIGINT": "sc:Integer", "DOUBLE": "sc:Float", "BOOLEAN": "sc:Boolean"}
_MEDIA = {"parquet": "application/x-parquet", "webdataset": "application/x-tar", "imagefolder": "application/jsonlines"}
_ENDINGS = ("jpg", "png", "webp", "gif", "bmp", "tiff", "ico")


def croissant(options: ExportOptions, files: Mapping[str, str], columns: Mapping[str, str], count: int) -> bytes:
    """`files` are the shards or the listings, each with its SHA-256. Columns that nest are left to the files."""
    target, layout = options.target, options.format
    objects = [
        _node("FileObject", path, contentUrl=path, encodingFormat=_MEDIA[layout], sha256=digest)
        for path, digest in files.items()
    ]
    plain = {column: _TYPES[sql_type] for column, sql_type in columns.items() if sql_type in _TYPES}
    sets, records = _LAYOUTS[layout](list(files), plain | {"fetched_at": "sc:DateTime"})
    described = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": target.name,
        # Where a local export lies is its owner's own affair, so it is named as from beside it.
        "url": options.dataset_url or (f"./{quote(target.name)}" if target.local else target.address),
        "creator": {"@type": "sc:Organization", "name": options.creator or "imgspider"},
        "description": f"{count} pictures from the web, exported by imgspider {__version__}.",
        "license": "Each picture remains its owner's. Its licence, where one was stated, is in the field license.",
        "datePublished": datetime.now(UTC).date().isoformat(),
        "version": "1.0.0",
        "distribution": objects + sets * bool(files),
        "recordSet": records * bool(files),
    }
    return orjson.dumps(described, option=orjson.OPT_INDENT_2)


def _parquet(files: Sequence[str], columns: Mapping[str, str]) -> tuple[list[Record], list[Record]]:
    shards = _node("FileSet", "shards", encodingFormat=_MEDIA["parquet"], includes=list(files))
    fields = {name: (kind, {"column": name}) for name, kind in {**columns, "image": "sc:ImageObject"}.items()}
    records = _records("pictures", "shards", fields)
    records["field"][-1]["source"]["transform"] = {"jsonPath": "bytes"}
    return [shards], [records]


def _webdataset(files: Sequence[str], columns: Mapping[str, str]) -> tuple[list[Record], list[Record]]:
    inside = {"containedIn": [{"@id": path} for path in files]}
    sets = [
        _node("FileSet", "image-files", **inside, **_image_files()),
        _node("FileSet", "text-files", **inside, encodingFormat="text/plain", includes="*.txt"),
        _node("FileSet", "metadata-files", **inside, encodingFormat="application/json", includes="*.json"),
    ]
    # Of a file in an archive, mlcroissant reads only the name and the whole content.
    texts, metadata = _whole("texts", "text-files", "text"), _whole("pictures", "metadata-files", "metadata")
    return sets, [_whole("images", "image-files", "image"), texts, metadata]


def _image_folder(files: Sequence[str], columns: Mapping[str, str]) -> tuple[list[Record], list[Record]]:
    sets = [
        _node("FileSet", "image-files", **_image_files()),
        _node("FileSet", "listings", encodingFormat=_MEDIA["imagefolder"], includes=list(files)),
    ]
    metadata = {name: (kind, {"column": name}) for name, kind in {"file_name": "sc:Text", **columns}.items()}
    return sets, [_whole("images", "image-files", "image"), _records("pictures", "listings", metadata)]


_LAYOUTS = {"parquet": _parquet, "webdataset": _webdataset, "imagefolder": _image_folder}


def _image_files() -> Record:
    """Those that are named by an id, which the card's sheet is not."""
    return {"encodingFormat": "image/jpeg", "includes": [f"*{'[0-9a-f]' * 8}.{ending}" for ending in _ENDINGS]}


def _whole(name: str, file_set: str, field: str) -> Record:
    """A record for each file: the picture's id, and the content."""
    content = "sc:ImageObject" if field == "image" else "sc:Text", {"fileProperty": "content"}
    records = _records(name, file_set, {"id": ("sc:Text", {"fileProperty": "filename"}), field: content})
    records["field"][0]["source"]["transform"] = {"regex": "^([0-9a-f]+)"}
    return records


def _records(name: str, file_set: str, fields: Mapping[str, tuple[str, Record]]) -> Record:
    described = [
        _node("Field", f"{name}/{field}", dataType=kind, source={"fileSet": {"@id": file_set}, "extract": extract})
        for field, (kind, extract) in fields.items()
    ]
    return _node("RecordSet", name, field=described)


def _node(kind: str, name: str, **properties: object) -> Record:
    return {"@type": f"cr:{kind}", "@id": name, "name": name} | properties
