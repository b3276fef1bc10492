"""Finished previews, extraction alone, and bytes moved, on a corpus of saved pages.

Run under the corpus's replay.py, in whose private network the saved pages are the whole web.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import each_apart_from_start_up, measure, print_costs, print_table, read_lines, scratch
from tests.support.runs import crawl_command

HERE = Path(__file__).parent
PEERS = {
    "trafilatura": [HERE / ".peers/trafilatura/bin/python", HERE / "peers/with_trafilatura.py"],
    "metascraper": ["node", HERE / "peers/with_metascraper.js"],
    "floor": [sys.executable, HERE / "peers/floor.py"],
}
NODE = {"NODE_PATH": str(HERE / ".peers/node_modules"), "NODE_TLS_REJECT_UNAUTHORIZED": "0"}
REPLAY = {"render": "never", "DOWNLOAD_VERIFY_CERTIFICATES": False}


def listed(folder, lines):
    (file := Path(tempfile.mkdtemp(dir=folder), "list.txt")).write_text("\n".join(lines))
    return file


def previews(cases, folder, rounds):
    urls = [case["url"] for case in cases]

    def ours(**settings):
        def run(count):
            output = Path(tempfile.mkdtemp(dir=folder))
            cost = measure(crawl_command(output, urls[:count], images="best", **REPLAY, **settings))
            assert sum(record["status"] == "ok" for record in read_lines(output / "output/previews.jsonl")) == count
            return cost

        return run

    def peer(command):
        def run(count):
            file = listed(folder, urls[:count])
            cost = measure([*command, "preview", file, file.parent], environment=NODE)
            assert len(read_lines(file.with_name("previews.jsonl"))) == count
            return cost

        return run

    contenders = {"imgspider, no robots.txt (as the peers)": ours(ROBOTSTXT_OBEY=False), "imgspider, defaults": ours()}
    contenders |= {name: peer(command) for name, command in PEERS.items()}
    print_costs("Finished previews", each_apart_from_start_up(contenders, len(urls), rounds))


def extraction(cases, corpus, folder, rounds):
    for case in cases:
        (folder / case["id"]).write_bytes(gzip.decompress((corpus / case["file"]).read_bytes()))
    lines = [f"{case['url']}\t{folder / case['id']}" for case in cases]

    def contender(command):
        return lambda count: measure([*command, "extract", listed(folder, lines[:count])], environment=NODE)

    ours = [sys.executable, HERE / "peers/with_imgspider.py"]
    commands = {"imgspider, fallbacks=False (as a crawl)": [*ours, "--no-fallbacks"], "imgspider": ours} | PEERS
    print_costs(
        "Extraction alone",
        each_apart_from_start_up({name: contender(each) for name, each in commands.items()}, len(lines), rounds),
    )


def bytes_moved(cases, folder):
    """On pages whose declarations have been stripped. A page's own bytes are left out."""
    moved = {}
    everything = {"max_images": 1000, "min_area": 0, "max_aspect": 1000, "IMGSPIDER_OPT_OUTS": ""}
    for mode, options in {"none": {}, "best": {}, "all": everything}.items():
        measure(crawl_command(folder / mode, [case["url"] for case in cases], images=mode, **REPLAY, **options))
        moved[mode] = json.loads((folder / mode / "output/summary.json").read_text())["bytes_downloaded"]
    best, every = (moved[mode] - moved["none"] for mode in ("best", "all"))
    print_table(
        "Bytes moved to pick a thumbnail",
        ("images=best, MB", "every image, MB", "share"),
        [(best / 1e6, every / 1e6, f"{best / every:.1%}")],
    )


def main(task, corpus, rounds="5"):
    cases = read_lines(Path(corpus, "cases.jsonl"))
    with scratch() as folder:
        if task == "previews":
            previews(cases, folder, int(rounds))
        elif task == "extraction":
            extraction(cases, Path(corpus), folder, int(rounds))
        else:
            bytes_moved(cases, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
