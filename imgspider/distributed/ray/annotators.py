"""Run `annotate`'s batches on Ray. Workers read the pictures from their store; the driver writes the results."""

import contextlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import ray

from imgspider.dataset.annotations.annotator import Runner, Task, annotator_for
from imgspider.distributed.ray.connection import connected
from imgspider.reasons import SetupError
from imgspider.resolver.outputs import Record

# Each worker holds the model, which takes about a gigabyte, so a few cores share one.
_CPUS_FOR_A_MODEL = 2


def _do(model: str, task: Task) -> list[Record]:
    return annotator_for(model).do(task)


@contextlib.contextmanager
def annotators(address: str) -> Iterator[Runner]:
    def run(model: str, tasks: Iterable[Task]) -> Iterator[list[Record]]:
        cluster = ray.cluster_resources()
        cpus, gpus = int(cluster.get("CPU", 1)), int(cluster.get("GPU", 0))
        for_a_model = {"num_gpus": 1} if gpus else {"num_cpus": min(cpus, _CPUS_FOR_A_MODEL)}
        pending: deque[Any] = deque()
        for task in tasks:
            pending.append(remote.options(**({} if task.method == "compare" else for_a_model)).remote(model, task))
            if len(pending) > 2 * max(cpus, gpus):
                yield _answer(pending.popleft())
        yield from map(_answer, pending)

    # With max_calls=0 a worker that has a GPU stays, and its model with it.
    remote: Any = ray.remote(max_retries=3, max_calls=0)(_do)
    with connected(address):
        yield run


def _answer(reference: Any) -> list[Record]:
    try:
        return list(ray.get(reference))
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        if isinstance(cause, SetupError):
            raise cause from None
        raise OSError(0, f"{str(cause).splitlines()[0]} The same command goes on from here", "a worker") from None
