"""Saved pages, each an archive beside the JSON that it should give. `scripts/add-page --help` says how to add one."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.support.runs import crawl, read_lines

FOLDER = Path(__file__).parent
# These change with the encoder, the classifier or the run, and say nothing of extraction.
_LEFT_OUT = """schema_version type id crawl_id fetched_at depth detail candidates thumbnail_path thumbnail_placeholder
thumbnail_color thumbnail_kind thumbnail_focus clues aliases context""".split()


def names():
    return sorted(each.stem for each in FOLDER.glob("*.json"))


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def _stated(fields):
    return {name: value for name, value in fields.items() if value and name not in _LEFT_OUT}


def results(folder, urls):
    """By address, from one crawl of all the archives."""
    run = crawl(folder, urls, archive=FOLDER, documents=True)
    sightings, documents = (
        {line["id"]: line for line in read_lines(run.output / f"{name}.jsonl")} for name in ("sightings", "documents")
    )
    return {
        preview["url"]: {
            "preview": _stated(preview),
            "pictures": [_stated(each) for each in sightings.get(preview["id"], {}).get("pictures", ())],
            "document": [
                part.get("text") or f"<{part['image']}>" for part in documents.get(preview["id"], {}).get("parts", ())
            ],
        }
        for preview in run.previews
    }


def main():
    parser = argparse.ArgumentParser(
        prog="scripts/add-page",
        description="Save a page as a test. With no arguments, write all expected results again.",
    )
    parser.add_argument("name", nargs="?", help="such as shop-with-two-prices")
    parser.add_argument("url", nargs="?")
    parser.add_argument("--archive", type=Path, help="take the page from this archive, and not from the web")
    given = parser.parse_args()
    if bool(given.name) != bool(given.url):
        parser.error("give both a name and a link")
    with tempfile.TemporaryDirectory() as name:
        work, urls = Path(name), {each: expected(each)["preview"]["url"] for each in ([] if given.name else names())}
        if given.name:
            source = {"archive": given.archive.resolve()} if given.archive else {}
            urls[given.name] = crawl(
                work / "live", given.url, record=work / "warc", documents=True, **source
            ).preview()["url"]
            (FOLDER / f"{given.name}.warc.gz").write_bytes(b"".join(map(Path.read_bytes, work.glob("warc/*.warc.gz"))))
        found = results(work, list(urls.values()))
    for each, url in urls.items():
        (FOLDER / f"{each}.json").write_text(json.dumps(found[url], indent=1, ensure_ascii=False) + "\n", "utf-8")
    print(f"Wrote {len(urls)} JSON files in {FOLDER}. Read them, and correct what is wrong.")


if __name__ == "__main__":
    main()
