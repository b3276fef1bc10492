import sqlite3
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from imgspider.arguments import Arguments, Order
from imgspider.frontier.disk_backlog import SCHEMA, DiskBacklog
from imgspider.frontier.task import Task, page_key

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
    database.executescript(SCHEMA)
    finished, open_tasks = [], []
    for step in count():
        if step == 0 or step in crashes:
            backlog, open_tasks = DiskBacklog(database, arguments, lambda key: False), []
            backlog.add([Task(url(0), site=1)])
        while len(open_tasks) < at_once and (task := backlog.take(lambda host: True)):
            open_tasks.append(task)
        if not open_tasks:
            assert backlog.is_empty() and not backlog.waiting()
            return finished
        task = open_tasks.pop(step % len(open_tasks))
        finished.append(number := int(task.url.rpartition("/")[2]))
        keys = {page_key(url(child)): child for child in graph[number]}
        found = [
            Task(url(keys[key]), task.depth + 1, 1, traits=f"word={keys[key] % 3}")
            for key in backlog.unseen(list(keys))
        ]
        backlog.finish(task, number % 4, list(keys), found)
    raise AssertionError


@given(GRAPHS, st.sampled_from(Order), st.integers(1, 5), st.integers(1, 3), st.sets(st.integers(1, 15)))
def test_every_order_visits_each_page_within_the_depth_once_whenever_it_crashes(graph, order, depth, at_once, crashes):
    assert sorted(walk(graph, Arguments(depth=depth, order=order), at_once, crashes)) == sorted(within(graph, depth))


@given(GRAPHS, st.sampled_from(Order), st.integers(1, 15), st.integers(1, 3), st.sets(st.integers(1, 15)))
def test_the_budget_is_spent_exactly(graph, order, budget, at_once, crashes):
    finished = walk(graph, Arguments(depth=15, order=order, max_pages=budget), at_once, crashes)
    assert len(finished) == len(set(finished)) == min(budget, len(within(graph, 15)))
