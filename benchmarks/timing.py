"""Measuring the time and the memory of work in this process."""

import os
import resource
import sys
import time
import traceback
import tracemalloc
from typing import NamedTuple


class Cost(NamedTuple):
    """In seconds. On a busy machine only the processor time can be trusted."""

    wall: float
    processor: float

    def each(self, count):
        return Cost(self.wall / count, self.processor / count)


def cost(work, repeats=3):
    """The shortest of a few runs."""
    runs = []
    for _ in range(repeats):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - processor))
    return Cost(*map(min, zip(*runs, strict=True)))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def traced_megabytes(work):
    """The most that Python and numpy hold at once for the work. Tracing is slow, so it runs apart."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def run_and_exit(work):
    """The bpy module can crash or hang while Python shuts down."""
    status = 0
    try:
        work()
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


def show(title, ours, peer_title, peer, target=None):
    goal = f", target at most {target}" if target else ""
    ratios = f"ratio {ours.wall / peer.wall:.2f} (processor time {ours.processor / peer.processor:.2f})"
    print(f"{title}: {ours.wall:.4g} s; {peer_title}: {peer.wall:.4g} s; {ratios}{goal}", flush=True)


def show_memory(large, usual):
    print(f"  peak memory: {large:,.1f} MB against {usual:,.1f} MB; ratio {large / usual:.1f}", flush=True)
