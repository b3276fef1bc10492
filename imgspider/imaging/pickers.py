"""The two ways to choose a thumbnail."""

from dataclasses import replace
from enum import StrEnum

from imgspider.imaging.candidates import Candidate
from imgspider.imaging.classic import rank_classic
from imgspider.imaging.filters import Filters
from imgspider.imaging.rank import Ranked, rank
from imgspider.imaging.size import Size


class Picker(StrEnum):
    SMART = "smart"
    REDDIT = "reddit"


def rank_by(picker: Picker, candidates: list[Candidate], filters: Filters) -> list[Ranked]:
    return rank_classic(candidates) if picker is Picker.REDDIT else rank(candidates, filters)


def could_be_thumbnail(picker: Picker, candidate: Candidate, size: Size, filters: Filters) -> bool:
    return rank_by(picker, [replace(candidate, size=size)], filters)[0].score > 0
