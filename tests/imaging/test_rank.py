from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider.imaging.appearance import Style
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.filters import Filters
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.rank import judge, rank
from imgspider.imaging.size import Size

SIZES = st.builds(Size, st.integers(1, 4000), st.integers(1, 4000))
CANDIDATES = st.builds(
    Candidate,
    url=st.sampled_from(["http://a/x.jpg", "http://a/sprite.png"]),
    source=st.sampled_from(Source),
    clues=st.sets(st.sampled_from(Clue), max_size=4),
    place=st.integers(0, 30),
    stated_width=st.none() | st.integers(17, 2000),
)


@given(CANDIDATES, SIZES, st.sampled_from(Style), st.sampled_from(PictureKind), st.floats(0, 1))
def test_learning_more_never_raises_a_score(candidate, size, style, kind, furniture):
    """The search for the winner stops early on the strength of this."""
    decoded = replace(candidate, size=size, style=style, kind=kind, furniture=furniture)
    unseen, sized, seen = (judge(each, Filters()).score for each in (candidate, replace(candidate, size=size), decoded))
    assert unseen >= sized >= seen >= 0


@given(st.lists(CANDIDATES, max_size=6), st.randoms())
def test_the_scores_do_not_depend_on_the_order_and_each_says_why(candidates, random):
    ranking = rank(candidates)
    assert [each.score for each in rank(random.sample(candidates, len(candidates)))] == [each.score for each in ranking]
    assert all(each.why for each in ranking)


@given(CANDIDATES)
def test_a_sprite_counts_a_tenth(candidate):
    candidate = replace(candidate, clues=candidate.clues - {Clue.SHOWS_A_SPRITE, Clue.KEPT_BY_RULE})
    plain, sprite = (judge(replace(candidate, url=f"http://a/{name}.png"), Filters()).score for name in ("x", "sprite"))
    assert sprite == plain / 10


@pytest.mark.parametrize(
    ("clues", "furniture", "stays"),
    [
        ((), 0.55, True),
        ((), 0.92, False),
        ((Clue.OF_A_PRODUCT,), 0.92, True),
        ((Clue.MAIN_CONTENT,), 0.92, True),
        ((Clue.OF_A_PRODUCT,), 0.99, False),
        ((Clue.SITE_WIDE,), 0.1, False),
    ],
)
def test_an_author_is_overruled_only_on_strong_evidence(clues, furniture, stays):
    declared = Candidate(
        "http://a/x.jpg", Source.OPEN_GRAPH, clues=set(clues), kind=PictureKind.LOGO, furniture=furniture
    )
    shown = Candidate("http://a/y.jpg", Source.IMG, clues={Clue.MAIN_CONTENT})
    assert (rank([declared, shown])[0].candidate is declared) == stays
    assert rank([declared])[0].score > 0
