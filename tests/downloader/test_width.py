import asyncio

import pytest

from imgspider.downloader.memory_budget import MemoryBudget
from imgspider.downloader.width import Width


def widened(open_requests, reply_seconds):
    async def fill():
        for _ in range(open_requests):
            await width.gate.enter()

    (width := Width(64, 20, MemoryBudget())).gate.set_limit(400)
    asyncio.run(fill())
    width.adjust(512, is_wanted=True)
    for _ in range(40):
        width.note_reply(reply_seconds, 1000)
    return width


def test_a_timeout_among_late_replies_is_blamed_on_the_widening():
    width = widened(400, reply_seconds=12)
    assert width.takes_the_blame(0, 20) and width.gate.limit == 64


@pytest.mark.parametrize(("open_requests", "reply_seconds"), [(400, 0.3), (64, 12)])
def test_a_timeout_among_prompt_replies_or_at_the_first_width_is_the_hosts(open_requests, reply_seconds):
    width = widened(open_requests, reply_seconds)
    assert not width.takes_the_blame(0, 20) and width.gate.limit == 400
