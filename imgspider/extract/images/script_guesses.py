"""Guess at the originals of pictures whose addresses a script puts together from a name, a folder and a width."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from imgspider.extract.images.renditions import size_rank
from imgspider.imaging.candidates import Candidate, Guess
from imgspider.urls.parsing import origin_of

_WIDTH = re.compile(r"(?<![\d.])[1-9]\d{2,3}(?!\d|\.\d|px|ms)")
_WIDTHS = range(200, 8193)
# A folder or an ending that stands alone in a script, or beside a name that is filled in.
_PIECE = re.compile(r"""(?<=["'`}])(?:[\w./-]{1,60}/|[-_/.][\w-]{1,20}\.(?:jpe?g|png|webp|avif))(?=["'`]|\$\{)""")
_NEARBY, _MOST_MENTIONS, _MOST_PIECES, _MOST_OF_A_KIND = 80, 20, 200, 3


def add_script_guesses(pictures: Iterable[Candidate], texts: list[str]) -> None:
    """`texts` are the page's markup and its own scripts."""
    pieces = list(islice(dict.fromkeys(found[0] for text in texts for found in _PIECE.finditer(text)), _MOST_PIECES))

    @cache
    def wider_than(width: str) -> list[int]:
        """Those that are listed with it."""
        mentions = (found for text in texts for found in re.finditer(rf"{width}(?!\d)", text))
        around = (
            found.string[max(0, found.start() - _NEARBY) : found.end() + _NEARBY]
            for found in islice((each for each in mentions if not _is_in_an_address(each)), _MOST_MENTIONS)
        )
        listed = {int(number) for text in around for number in _WIDTH.findall(text)}
        return sorted((each for each in listed if each > int(width) and each in _WIDTHS), reverse=True)

    for picture in pictures:
        origin = origin_of(picture.url)
        rest = picture.url[len(origin) :]
        guesses = list(islice(_with_other_pieces(rest, pieces), _MOST_OF_A_KIND))
        for found in [each for each in _WIDTH.finditer(rest) if int(each[0]) in _WIDTHS and int(each[0]) % 2 == 0][-1:]:
            guesses += [
                (f"width {width}", f"{rest[: found.start()]}{width}{rest[found.end() :]}")
                for width in wider_than(found[0])[:_MOST_OF_A_KIND]
            ]
        picture.guesses += tuple(Guess(rule, origin + path) for rule, path in guesses)


def _is_in_an_address(mention: re.Match[str]) -> bool:
    return bool(re.match(r"[\w/-]*\.(?:jpe?g|png|webp|avif)", mention.string[mention.end() : mention.end() + 100]))


def _with_other_pieces(path: str, pieces: list[str]) -> Iterator[tuple[str, str]]:
    for own in sorted((each for each in pieces if each.lstrip("./") and each.lstrip(".") in path), key=size_rank)[:2]:
        others = (each for each in pieces if each != own and each.endswith("/") == own.endswith("/"))
        for other in sorted(others, key=lambda each: -size_rank(each)):
            if size_rank(other) > size_rank(own):
                before, _, after = path.rpartition(own.lstrip("./"))
                yield f"{own} to {other}", before + other.lstrip("./") + after
