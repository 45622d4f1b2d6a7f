"""Importing a level of level 01's proportions, beside unpacking all of its chunks.

    python -m benchmarks.shaun_white [--scale 0.25]

With `bpy` installed the import runs to finished objects and materials; without it, to decoded bodies.
"""

import argparse
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.builders.shaun_white_midtown import write_midtown
from water_import.decode import open_source, read_water
from water_import.decode.contents import read_contents
from water_import.decode.shaun_white.archive import Archive
from water_import.model import ImportOptions

from .timing import run_and_exit, timed

MOST_UNPACKED = 0.35
LEAST_SPEEDUP = 10


def unpack_everything(path):
    """The same decoder over every chunk. Returns the chunks, the raw ones among them and their bytes."""
    archive = Archive(path)
    chunks = []
    for row in range(1, archive.forge.count):
        for block in archive.blocks(row):
            block.read()
            chunks += block.chunks()
    archive.close()
    return len(chunks), sum(size == stored for _, size, stored in chunks), sum(size for _, size, _ in chunks)


def watch_decoding(path, options):
    """The chunks that an import opens, those that every id's first header lies in, and the longest pause."""
    with open_source(path, options) as source:
        moments = [time.process_time(), *(time.process_time() for _ in read_contents(source, options))]
        archive = source.install.archive(path)
        directories = sum(len(archive.blocks(row)[0].chunks()) for row in range(1, archive.forge.count))
        firsts = np.unique(archive.table[:, 0], return_index=True)[1]
        headers = len(set(archive.first_chunks()[firsts]))
        return len(archive.unpacked) + directories, headers, np.diff(moments).max()


def import_level(path, options):
    if find_spec("bpy"):
        import bpy

        from water_import.blender import import_water

        bpy.ops.wm.read_homefile(use_empty=True)
        seconds, report = timed(import_water, [path], options)
    else:
        seconds, report = timed(lambda: read_water(path, options).report)
    assert [body.name for body in report.bodies] == ["WaterPort"]
    assert not report.skipped
    return seconds


def show_speedup(title, ours, whole, goal=""):
    faster = (
        f"{whole.wall / ours.wall:.1f} times faster (processor time {whole.processor / ours.processor:.1f})"
    )
    print(f"{title}: {ours.wall:.3g} s; {faster}{goal}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=0.25, help="share of level 01's size; 1 is all of it")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as name:
        path = write_midtown(Path(name), scale)
        whole, (chunks, raw, size) = timed(unpack_everything, path)
        options = ImportOptions(cache=f"{name}/timed", scenery=False)
        first, second = import_level(path, options), import_level(path, options)
        watched = ImportOptions(cache=f"{name}/watched", scenery=False)
        opened, headers, pause = watch_decoding(path, watched)
        reopened, _, _ = watch_decoding(path, watched)
        stored = path.stat().st_size

    print(f"Level: {stored / 1e6:.0f} MB, {size / 1e6:.0f} MB unpacked, {chunks} chunks, {raw} of them raw")
    print(f"Chunks that hold an id's first header: {headers / chunks:.1%}")
    print(f"Import runs to {'Blender objects' if find_spec('bpy') else 'decoded bodies'}")
    print(f"Unpack every chunk: {whole.wall:.3g} s")
    show_speedup("First import", first, whole, f", target at least {LEAST_SPEEDUP}")
    show_speedup("Second import", second, whole)
    print(f"Chunks opened, first   {opened:6}  {opened / chunks:6.1%} (target: at most {MOST_UNPACKED:.0%})")
    print(f"Chunks opened, second  {reopened:6}  {reopened / chunks:6.1%}")
    print(f"Longest pause in progress: {1000 * pause:.0f} ms", flush=True)


if __name__ == "__main__":
    run_and_exit(main)
