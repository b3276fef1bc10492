"""Harvest real pages with their real pictures: how many are refused as furniture, and what texts the rest get.

python -m benchmarks.harvested_pages SITES [FOLDER]     FOLDER keeps the output, to look at its report
"""

import sys
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.cards import load_scorer
from benchmarks.measure import measure, print_table, read_lines, scratch
from tests.support.runs import crawl_command, exported


def main(corpus, keep=None):
    scorer, cases = load_scorer(corpus), read_lines(corpus / "cases.jsonl")
    with scorer.replay(corpus, cases) as sites, scratch() as temporary:
        folder, urls = keep or temporary, [scorer.url_of(case, sites) for case in cases]
        settings = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/8", "AUTOTHROTTLE_ENABLED": False, "DOWNLOAD_DELAY": 0}
        measure(crawl_command(folder, urls, render="never", max_images=1000, **settings))
        records, rows = read_lines(folder / "output/images.jsonl"), exported(folder / "output")

    def labelled(label):
        return {(sites[case["site"]].host, address) for case in cases for address in case["expected"].get(label, ())}

    def key(url):
        return urlsplit(url).netloc, scorer.address_of(urlsplit(url).path)

    # Those that no other filter refuses.
    judged = [each for each in records if each["reason"] in (None, "furniture")]
    groups = {"acceptable": labelled("image") - labelled("logo"), "logos": labelled("logo") - labelled("image")}
    table = []
    for name, members in groups.items():
        found = [each for each in judged if key(each["url"]) in members or key(each["final_url"]) in members]
        refused = sum(each["reason"] == "furniture" for each in found)
        table.append((name, len(found), refused, round(100 * refused / len(found), 1)))
    print_table("Refused as furniture", ("labelled", "pictures", "refused", "percent"), table)
    print(f"\n{sum(bool(row['text']) for row in rows)} of {len(rows)} exported pictures have a text.")


if __name__ == "__main__":
    main(*(Path(each).resolve() for each in sys.argv[1:]))
