"""Whole cards on real pages with their real pictures: ours and the peers', by the sites' own scorer."""

import importlib.util
import sys
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from benchmarks.measure import measure, print_table, read_lines, scratch
from benchmarks.real_pages import NODE, PEERS, listed


def peers_records(command, urls, folder):
    file = listed(folder, urls)
    measure([*command, "preview", file, file.parent], environment=NODE)
    answers = read_lines(file.with_name("previews.jsonl"))
    return {
        each["link"]: each | {"thumbnail_url": each["image"] and urljoin(each["link"], each["image"])}
        for each in answers
    }


def load_scorer(corpus):
    specification = importlib.util.spec_from_file_location("scorer", corpus / "evaluate.py")
    specification.loader.exec_module(scorer := importlib.util.module_from_spec(specification))
    return scorer


def main(corpus):
    scorer, cases, rows = load_scorer(corpus), read_lines(corpus / "cases.jsonl"), []
    with scorer.replay(corpus, cases) as sites, scratch() as folder:
        urls = [scorer.url_of(case, sites) for case in cases]
        answers = {"imgspider": scorer.crawl(urls, folder)}
        answers |= {name: peers_records(PEERS[name], urls, folder) for name in ("trafilatura", "metascraper")}
    for name, records in answers.items():
        verdicts = []
        for case, url in zip(cases, urls, strict=True):
            record, site = records[url], sites[case["site"]]
            # A dead picture is no thumbnail, which is right where the page has none.
            shown = urlsplit(record.get("thumbnail_url") or "")
            if shown.netloc and not (shown.netloc == site.host and site.read(scorer.address_of(shown.path))):
                record = record | {"thumbnail_url": None}
            verdicts.append(scorer.judge(case, record, site))
        scores = scorer.tally(verdicts)
        rows.append((name, *(scores[field]["percent"] for field in scorer.FIELDS)))
    print_table(f"Percent right, of {len(cases)} cards", ("", *scorer.FIELDS), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
