"""Work that numpy or zlib does without the interpreter's lock, spread over a few threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_MOST_THREADS = 4

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_rounds(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Results in order. A round's threads have ended before its results are handed on."""
    # A render farm may allow a process fewer cores than the machine has.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    waiting, threads = iter(items), min(cores, _MOST_THREADS)
    if threads == 1:
        yield from map(work, waiting)
    while batch := list(islice(waiting, 2 * threads)):
        with ThreadPoolExecutor(threads) as pool:
            results = list(pool.map(work, batch))
        yield from results
