"""Which of a picture's texts is its `text`."""

import pytest

from imgspider.dataset.conditions import DescribedImages
from imgspider.dataset.text_choice import Said, best_first, md5_of
from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from tests.support.observed import Observed, seen


def text(*texts, fits=None):
    return best_first([Said(each, source, 1, 1, False) for source, each in texts], fits or {})[0].description


def described(run):
    with resolved(find_outputs([run.write()])) as catalog:
        DescribedImages(catalog)
        return {row["url"].rpartition("/")[2]: row for row in catalog.rows("FROM described")}


@pytest.mark.parametrize(
    "note",
    [
        "dav",
        "Processed with VSCO with a6 preset",
        "SAMSUNG CSC",
        "Canon EOS 5D",
        "<KENOX S630  / Samsung S630>",
        "Created with GIMP",
        "Follow me on the web for more",
    ],
)
def test_a_cameras_or_an_apps_note_is_never_the_text(note):
    assert text(("exif", note)) is None


@pytest.mark.parametrize("words", ["Apple trees in bloom", "Canon fire over the harbour", "Made in a small workshop"])
def test_a_files_real_description_is_the_text(words):
    assert text(("exif", words)) == words


def test_the_pages_words_come_before_the_files():
    assert (
        text(("iptc", "A long description of the harbour and of all the boats in it"), ("alt", "Red boat"))
        == "Red boat"
    )


def test_a_models_scores_choose_among_texts_but_not_over_the_users():
    texts = ("caption", "The harbour master's annual report"), ("alt", "Red boat")
    fits = {md5_of(texts[0][1]): 0.01, md5_of("Red boat"): 0.2}
    assert [text(*texts), text(*texts, fits=fits), text(*texts, ("input", "Mine"), fits=fits)] == [
        texts[0][1],
        "Red boat",
        "Mine",
    ]


def test_a_line_that_many_files_share_is_no_text(tmp_path):
    run = Observed(tmp_path).page("/", *(seen(f"/{at}") for at in range(3)))
    for at in range(3):
        run.file(f"/{at}", embedded_texts=[{"text": "Sunsets and more by a keen amateur", "source": "exif"}])
    assert [row["text"] for row in described(run).values()] == [None] * 3


def test_a_products_name_beats_its_numbered_views(tmp_path):
    name = {"text": "Steel kettle", "source": "name"}
    views = [
        seen(f"/{at}", texts=[{"text": f"Model K2 vista frontale {at}", "source": "alt"}, name]) for at in range(5)
    ]
    run = Observed(tmp_path).page("/", *views)
    for at in range(5):
        run.file(f"/{at}")
    assert {row["text"] for row in described(run).values()} == {"Steel kettle"}


def test_the_context_is_that_of_the_page_that_says_most(tmp_path):
    run = Observed(tmp_path).page("/", seen("/a", heading="Latest"))
    row = described(run.page("/post", seen("/a", heading="Dawn", context="Boats leave.")).file("/a"))["a"]
    assert [row[name] for name in ("page_title", "heading", "context", "text")] == [
        "/post",
        "Dawn",
        "Boats leave.",
        None,
    ]
