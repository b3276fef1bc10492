from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from imgspider.imaging.appearance import Style
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.filters import Filters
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


@given(CANDIDATES, SIZES, st.sampled_from(Style))
def test_learning_more_never_raises_a_score(candidate, size, style):
    """The search for the winner stops early on the strength of this."""
    unseen, sized, seen = (
        judge(each, Filters()).score
        for each in (candidate, replace(candidate, size=size), replace(candidate, size=size, style=style))
    )
    assert unseen >= sized >= seen >= 0


@given(st.lists(CANDIDATES, max_size=6), st.randoms())
def test_the_scores_do_not_depend_on_the_order_and_each_says_why(candidates, random):
    ranking = rank(candidates)
    assert [each.score for each in rank(random.sample(candidates, len(candidates)))] == [each.score for each in ranking]
    assert all(each.why for each in ranking)


@given(CANDIDATES)
def test_a_sprite_counts_a_tenth(candidate):
    candidate = replace(candidate, clues=candidate.clues - {Clue.SHOWS_A_SPRITE})
    plain, sprite = (judge(replace(candidate, url=f"http://a/{name}.png"), Filters()).score for name in ("x", "sprite"))
    assert sprite == plain / 10
