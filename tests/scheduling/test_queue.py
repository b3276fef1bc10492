import sqlite3
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from imgspider.config.arguments import Arguments, Order
from imgspider.scheduling.disk_queue import DiskPageQueue
from imgspider.storage.job import JOB_FORMAT
from imgspider.storage.page_request import PageRequest, page_key

GRAPHS = st.lists(st.lists(st.integers(0, 14), max_size=4, unique=True), min_size=15, max_size=15)


def url(number):
    return f"http://host{number % 2}/{number}"


def within(graph, depth):
    reached = {0}
    for _ in range(depth):
        reached |= {child for page in reached for child in graph[page]}
    return reached


def walk(graph, arguments, at_once, crashes):
    """Returns the pages that were finished, in order. A crash forgets everything but the database."""
    database = sqlite3.connect(":memory:")
    database.executescript(JOB_FORMAT.schema)
    finished, open_tasks = [], []
    for step in count():
        if step == 0 or step in crashes:
            queue, open_tasks = DiskPageQueue(database, arguments, lambda key: False), []
            queue.add([PageRequest(url(0), site=1)])
        while len(open_tasks) < at_once and (page := queue.take(lambda host: True)):
            open_tasks.append(page)
        if not open_tasks:
            assert queue.is_empty() and not queue.waiting()
            return finished
        page = open_tasks.pop(step % len(open_tasks))
        finished.append(number := int(page.url.rpartition("/")[2]))
        keys = {page_key(url(child)): child for child in graph[number]}
        found = [
            PageRequest(url(keys[key]), page.depth + 1, 1, traits=f"word={keys[key] % 3}")
            for key in queue.unseen(list(keys))
        ]
        queue.finish(page, number % 4, list(keys), found)
    raise AssertionError


@given(GRAPHS, st.sampled_from(Order), st.integers(1, 5), st.integers(1, 3), st.sets(st.integers(1, 15)))
def test_every_order_visits_each_page_within_the_depth_once_whenever_it_crashes(graph, order, depth, at_once, crashes):
    assert sorted(walk(graph, Arguments(depth=depth, order=order), at_once, crashes)) == sorted(within(graph, depth))


@given(GRAPHS, st.sampled_from(Order), st.integers(1, 15), st.integers(1, 3), st.sets(st.integers(1, 15)))
def test_the_budget_is_spent_exactly(graph, order, budget, at_once, crashes):
    finished = walk(graph, Arguments(depth=15, order=order, max_pages=budget), at_once, crashes)
    assert len(finished) == len(set(finished)) == min(budget, len(within(graph, 15)))
