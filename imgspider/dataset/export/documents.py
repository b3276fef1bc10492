"""Write pages as interleaved documents, in the layout of OBELICS."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import orjson

from imgspider import __version__
from imgspider.dataset.export.exporter import choose_images
from imgspider.dataset.export.options import ExportOptions
from imgspider.dataset.export.samples import EXPORT_VERSION
from imgspider.dataset.export.splits import BY_PLACE, split_of
from imgspider.record_format import DOCUMENTS_FILE
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.resolver.scratch import quoted

_STORED = dict.fromkeys(("crawl_id", "id", "url"), "VARCHAR") | {
    "parts": [{"text": "VARCHAR", "image": "VARCHAR", "of": ["VARCHAR"]}]
}
# A page's latest word counts: a night on which it failed takes nothing away, and one on which it opted out does.
_CURRENT = """
    WITH last_word AS (
        SELECT page, is_ok AND opted_out IS NULL AS is_free, run FROM visits WHERE is_ok OR is_gone OR is_forbidden
        QUALIFY row_number() OVER (PARTITION BY page ORDER BY run DESC) = 1
    ), latest_text AS (
        SELECT id AS page, run, url, parts FROM (SELECT rowid AS line, * FROM documents_read)
        JOIN runs USING (output, crawl_id) QUALIFY row_number() OVER (PARTITION BY id ORDER BY run DESC, line DESC) = 1
    ), refused AS (
        SELECT final_url AS url, run FROM visits JOIN last_word USING (run, page) WHERE is_ok AND NOT is_free
    ) SELECT t.page, t.url, parts, p.title, p.language, p.author, p.published_at, p.fetched_at, p.crawl_id
    FROM latest_text t SEMI JOIN (FROM last_word WHERE is_free) USING (page)
    ANTI JOIN refused ON refused.url = t.url AND refused.run >= t.run
    JOIN visits v ON v.run = t.run AND v.page = t.page JOIN all_previews p USING (place)
    QUALIFY row_number() OVER (PARTITION BY t.url ORDER BY t.run DESC, t.page) = 1"""
_OF_AN_IMAGE = "url, output, path, sha256, width, height, format, alt, text, creator, license, license_id"
# The picture that is kept for each address that a page may have shown it at.
_PICTURES = f"""
    SELECT address, {{{", ".join(f"{name}: c.{name}" for name in _OF_AN_IMAGE.split(", "))}, id: c.id}} AS picture
    FROM addresses JOIN (SELECT DISTINCT url, kept_id FROM records_of) r USING (url) JOIN chosen c ON c.id = kept_id
    QUALIFY row_number() OVER (PARTITION BY address ORDER BY address <> r.url, c.id) = 1"""
# One page at several addresses is one document.
_DOCUMENTS = """
    WITH named AS (SELECT page, unnest(parts).image AS address FROM current_documents), shown_here AS (
        SELECT page, list((address, picture)) AS pictures FROM (SELECT DISTINCT * FROM named)
        JOIN document_pictures USING (address) GROUP BY page
    ) SELECT *, {split} AS split FROM (
        FROM current_documents
        QUALIFY row_number() OVER (PARTITION BY site_of(url), md5(parts::VARCHAR) ORDER BY length(url), url) = 1
    ) LEFT JOIN shown_here USING (page) ORDER BY split, {order}"""
_COLUMNS = {"images": "VARCHAR[]", "metadata": "VARCHAR", "general_metadata": "VARCHAR", "texts": "VARCHAR[]"}
_OF_A_PAGE = ("url", "title", "language", "author", "published_at", "fetched_at", "crawl_id")


def export_documents(catalog: Catalog, options: ExportOptions) -> int:
    """A picture that is not chosen leaves its place, and the page stays."""
    choose_images(catalog, replace(options, shares={}))
    catalog.load_side_file("documents_read", DOCUMENTS_FILE, _STORED)
    catalog.define(current_documents=_CURRENT, document_pictures=_PICTURES)
    name = BY_PLACE[options.split_by or "page"].format("url")
    query = _DOCUMENTS.format(
        split=split_of(name, options.shares, options.seed) if options.shares else "''",
        order="url" if options.is_one_file else f"md5('{options.seed}:' || url)",
    )
    rows = (row for page in catalog.rows(query) if (row := _document(catalog, page)))
    catalog.create_table("documents", _COLUMNS | {"split": "VARCHAR"}, rows)
    if options.is_one_file:
        columns = ", ".join([*_COLUMNS, *["split"] * bool(options.shares)])
        options.target.write(
            _written(catalog, f"SELECT {columns} FROM documents", catalog.scratch / "documents.parquet")
        )
    else:
        _write_folder(catalog, options)
    return int(catalog.one("SELECT count(*) FROM documents"))


def _document(catalog: Catalog, page: Record) -> Record | None:
    pictures: dict[str, Record] = dict(page["pictures"] or ())
    entries: list[tuple[str, Record] | list[str]] = []
    for part in page["parts"]:
        last = entries[-1] if entries else None
        if part["image"]:
            picture = pictures.get(part["image"])
            if picture and not (isinstance(last, tuple) and last[1]["id"] == picture["id"]):
                entries.append((part["image"], picture))
        elif all(each in pictures for each in part["of"] or ()):
            last.append(part["text"]) if isinstance(last, list) else entries.append([part["text"]])
    if not any(isinstance(each, list) for each in entries):
        return None
    general = {"id": page["page"], **{name: page[name] for name in _OF_A_PAGE}, "export_version": EXPORT_VERSION}
    return {
        "images": [each[1]["url"] if isinstance(each, tuple) else None for each in entries],
        "texts": ["\n\n".join(each) if isinstance(each, list) else None for each in entries],
        "metadata": orjson.dumps(
            [_about(catalog, page, *each) if isinstance(each, tuple) else None for each in entries]
        ).decode(),
        "general_metadata": orjson.dumps(general).decode(),
        "split": page["split"],
    }


def _about(catalog: Catalog, page: Record, shown_at: str, picture: Record) -> Record:
    """Under OBELICS's names where it has one. `path` says where the file is."""
    file = catalog.file(picture)
    return {
        "document_url": page["url"],
        "unformatted_src": shown_at,
        "src": picture["url"],
        "alt_text": picture["alt"],
        "original_width": picture["width"],
        "original_height": picture["height"],
        "path": str(file.local.resolve()) if file.local else file.address,
        **{name: picture[name] for name in ("id", "sha256", "format", "text", "creator", "license", "license_id")},
    }


def _write_folder(catalog: Catalog, options: ExportOptions) -> None:
    """A local one appears only when it is whole. In S3, the card comes last."""
    if parent := options.target.local and options.target.local.parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".partial-") as scratch:
        for name, file in _files(catalog, options, folder := Path(scratch, "export")):
            if not options.target.local:
                (options.target / name).write(file)
        if options.target.local:
            folder.replace(options.target.local)


def _files(catalog: Catalog, options: ExportOptions, folder: Path) -> Iterator[tuple[str, Path]]:
    splits = catalog.all("SELECT split, min(rowid), max(rowid) + 1 FROM documents GROUP BY split ORDER BY split")
    folder.mkdir()
    for split, first, end in splits:
        (folder / split).mkdir(exist_ok=True)
        for number, start in enumerate(range(first, end, size := options.shard_size or end)):
            name = f"{split}/{number:06d}.parquet".lstrip("/")
            query = f"SELECT * EXCLUDE (split) FROM documents WHERE rowid >= {start} AND rowid < {start + size}"
            yield name, _written(catalog, f"{query} AND split = {quoted(split)}", folder / name)
    files = [{"split": split or "train", "path": f"{split}/*.parquet".lstrip("/")} for split, *_ in splits]
    (card := folder / "README.md").write_text(
        f"---\nconfigs: {orjson.dumps([{'config_name': 'default', 'data_files': files}]).decode()}\n---\n\n"
        "# Documents\n\n"
        f"{sum(end - first for _, first, end in splits)} pages with their pictures in place, in the layout of OBELICS, "
        f"exported by imgspider {__version__}. Each text and each picture remains its owner's.\n"
    )
    yield card.name, card


def _written(catalog: Catalog, query: str, file: Path) -> Path:
    catalog.database.sql(query).write_parquet(str(file), row_group_size=5000)
    return file
