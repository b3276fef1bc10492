"""What one call takes, and what its card gives."""

import asyncio
import copy
import io
import json
import pickle
import threading

import pytest
from PIL import Image

import imgspider
from imgspider import PreviewItem
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import validator, wait_for

SETTINGS = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32", "DOWNLOAD_TIMEOUT": 900, "IMGSPIDER_LINK_TIMEOUT": 900}


@pytest.fixture(scope="module")
def previewer():
    with imgspider.Previewer(SETTINGS, icons=False) as started:
        yield started


def with_picture(web, data):
    return web.put("/", page("Boats", PROSE, og_image=web.image("/a.jpg", data)))


def test_a_card_gives_plain_data(previewer, web):
    card = previewer.preview(with_picture(web, photo(1)))
    assert (
        json.loads(json.dumps(dict(card)))
        == card.to_dict()
        == pickle.loads(pickle.dumps(copy.deepcopy(card))).to_dict()
    )
    assert (
        type(card.to_dict()["status"]) is str
        and card.to_dict()["candidates"][0]["width"] == card.candidates[0].width == 640
    )


def test_a_card_made_by_hand_is_a_valid_record():
    card = PreviewItem(url="https://example.com/", title="Boats")
    validator("preview").validate(card.to_dict())
    assert (card.status, card.title, card.thumbnail_bytes(width=100)) == ("ok", "Boats", None)


@pytest.mark.parametrize(
    ("source", "width", "size"),
    [
        ((1600, 1000), 1200, (1200, 750)),
        ((3200, 2000), 1200, (1200, 750)),
        ((1600, 1000), 80, (80, 50)),
        ((640, 400), 1200, (640, 400)),
    ],
)
def test_a_thumbnail_has_the_width_asked_for_but_is_never_enlarged(previewer, web, source, width, size):
    card = previewer.preview(with_picture(web, photo(1, source)))
    assert Image.open(io.BytesIO(card.thumbnail_bytes(width=width))).size == size


def test_a_width_over_the_limit_is_refused():
    with pytest.raises(ValueError, match="1200"):
        PreviewItem(url="https://example.com/").thumbnail_bytes(width=1201)


def test_the_site_is_asked_in_the_callers_language(previewer, web):
    url = web.on("/", lambda request: request.reply(page(request.headers["Accept-Language"][:5], PROSE)))
    assert previewer.preview(url, language="pt_BR").title == "pt-br"


@pytest.mark.parametrize("given", [{"language": "de\r\nX: y"}, {"timeout": -1}, {"timeout": "soon"}])
def test_a_bad_language_or_timeout_is_named(previewer, given):
    with pytest.raises(imgspider.SetupError, match=next(iter(given))):
        previewer.preview("https://example.invalid/", **given)


def test_at_the_timeout_each_link_has_what_is_known_of_it(previewer, web):
    hanging = web.on("/hang", lambda request: request.hang())
    late = web.put("/late", page("Late picture", PROSE, og_image=hanging))
    cards = previewer.preview_many([web.put("/", page("Quick", PROSE)), late, hanging], timeout=3)
    assert [(each.title, each.reason, each.retryable) for each in cards] == [
        ("Quick", None, False),
        ("Late picture", None, True),
        (None, "timeout", True),
    ]


def test_the_timeout_covers_the_engines_start(web):
    before = set(threading.enumerate())
    assert imgspider.preview(web.put("/", page("Boats")), SETTINGS, timeout=0.01).reason == "timeout"
    wait_for(lambda: set(threading.enumerate()) <= before)  # the engine is stopped after the call has returned
    assert not web.requests


def test_an_async_call_takes_a_timeout(web):
    async def call():
        async with imgspider.AsyncPreviewer(SETTINGS) as previewer:
            return await previewer.preview(web.on("/", lambda request: request.hang()), timeout=0.2)

    assert asyncio.run(call()).reason == "timeout"
