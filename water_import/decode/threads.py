"""Work that numpy or zlib does without the interpreter's lock, spread over a few threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

THREADS = min(os.cpu_count() or 1, 4)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_rounds(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Results in order. A round ends before they are handed on, so no thread runs while the caller waits."""
    waiting = iter(items)
    with ThreadPoolExecutor(THREADS) as pool:
        while batch := list(islice(waiting, 2 * THREADS)):
            yield from list(pool.map(work, batch))
