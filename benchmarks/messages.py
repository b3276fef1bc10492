"""Search for the message of the longest allowed length whose links take longest to find."""

import argparse
import itertools
import random
import time

from imgspider.urls.links_in_text import find_links
from imgspider.urls.message import LONGEST_MESSAGE

PIECES = [
    *(
        "http://",
        "https://a.co/",
        "www.",
        "a.com",
        "a.it/",
        "a",
        "1",
        "é",
        "東",
        "を",
        "😀",
        "```",
        "~~~",
        "||",
        ">!",
        "    ",
    ),
    *("[spoiler]", "](", "[a](http://", "<http://", "> ", "- ", "\n\n", "\\_", "（", "—", "[/", "a@", "://"),
    *"`\n\r\t ()[]{}<>*_|.,-/?#@:=\\'\"",
]


def seconds_for(start, unit):
    text = (start + unit * (LONGEST_MESSAGE // len(unit)))[:LONGEST_MESSAGE]
    began = time.process_time()
    end = 0
    for link in find_links(text):
        assert end <= link.start < link.end, (start, unit)
        end = link.end
    return time.process_time() - began


def main(seconds):
    """Each piece alone, and then changes to the slowest that have been found."""
    find_links("a.it/b")
    chance, stop = random.Random(0), time.monotonic() + seconds
    found = {(start, piece): seconds_for(start, piece) for start, piece in itertools.product(("", "http://a/"), PIECES)}
    while time.monotonic() < stop:
        start, unit = chance.choice(sorted(found, key=found.get)[-25:]) if chance.random() < 0.5 else ("", "")
        at, more = chance.randint(0, len(unit)), "".join(chance.choices(PIECES, k=chance.randint(1, 3)))
        trial = (
            chance.choice((start, start, chance.choice(PIECES))),
            unit[:at] + more + unit[at + chance.randint(0, 2) :],
        )
        found[trial] = seconds_for(*trial)
    print(f"{len(found)} messages of {LONGEST_MESSAGE:,} characters; the slowest, in seconds of CPU:")
    for start, unit in sorted(found, key=found.get, reverse=True)[:5]:
        print(f"{found[start, unit]:.2f}  {start!r} + {unit!r} repeated")
    return max(found.values()) >= 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    raise SystemExit(main(parser.parse_args().seconds))
