"""Harvest real pages as documents, and compare their main text with trafilatura's.

python -m benchmarks.documents SITES FOLDER [--other-half]

Every second site is set aside, and only those are measured unless the other half is asked for. FOLDER gets the
output, and samples of pictures and of documents to read.
"""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

import duckdb

from benchmarks.cards import load_scorer
from benchmarks.measure import measure, print_table, read_lines
from tests.support.runs import command, crawl_command, exported

PEERS = Path(__file__).parent / ".peers"
TRAFILATURA = """
import json, sys, trafilatura
print(json.dumps({url: trafilatura.extract(html, include_comments=False) for url, html in json.load(sys.stdin).items()}))
"""


def shingles(text):
    found = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", (text or "").lower())
    return Counter(zip(found, found[1:], found[2:], strict=False))


def share_of(text, other):
    """How many of the text's runs of three words the other has too."""
    return (shingles(text) & shingles(other)).total() / max(1, shingles(text).total())


def main(corpus, folder, other_half=False):
    scorer, cases = load_scorer(corpus), read_lines(corpus / "cases.jsonl")
    names = sorted({case["site"] for case in cases})[not other_half :: 2]
    with scorer.replay(corpus, cases) as sites:
        urls = [scorer.url_of(case, sites) for case in cases if case["site"] in names]
        settings = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/8", "AUTOTHROTTLE_ENABLED": False}
        measure(crawl_command(folder, urls, render="never", documents=True, **settings))
        pages = {url: build_opener(ProxyHandler({})).open(url).read().decode(errors="replace") for url in urls}
    peer = [PEERS / "trafilatura/bin/python", "-c", TRAFILATURA]
    theirs = json.loads(subprocess.check_output(peer, input=json.dumps(pages).encode()))
    command("export", folder / "output", "--documents", "--to", table := folder / "documents.parquet")
    documents = {
        json.loads(general)["url"]: (images, texts)
        for images, texts, general in duckdb.sql(f"SELECT images, texts, general_metadata FROM '{table}'").fetchall()
    }
    ours = {url: "\n\n".join(filter(None, documents.get(url, ((), ()))[1])) for url in urls}
    rows = [
        (name, round(100 * median(shares)), sum(share >= 0.9 for share in shares), len(shares))
        for name, first, second in (
            ("trafilatura's text in ours", theirs, ours),
            ("ours in trafilatura's", ours, theirs),
        )
        if (shares := [share_of(first[url], second[url]) for url in urls if first[url]])
    ]
    print_table("Main text", ("", "median percent", "pages over 90%", "pages"), rows)
    pictures = [{name: value for name, value in row.items() if name != "data"} for row in exported(folder / "output")]
    described = sum(any(row[name] for name in ("text", "heading", "context")) for row in pictures)
    print(f"\n{described} of {len(pictures)} pictures have a text, a heading or context.")
    samples = {
        "pictures": random.Random(0).sample(sorted(pictures, key=lambda row: row["sha256"]), min(100, len(pictures)))
    }
    samples["documents"] = [
        {"url": url, "ours": documents.get(url), "theirs": theirs[url], "html": pages[url]} for url in urls
    ]
    (folder / "samples.json").write_text(json.dumps(samples))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), "--other-half" in sys.argv)
