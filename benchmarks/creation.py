"""Read a built Fallout 4 install of the real one's proportions, beside a loop that only hops and inflates."""

import mmap
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.builders import creation as build
from tests.builders.creation_full import SIDE, write_install
from water_import.decode import open_source, read_water
from water_import.model import Selection

from .timing import peak_megabytes, run_and_exit

RUNS = 3


def plain_loop(folder):
    """Hop every record header and inflate each CELL and LAND. Says how many, and how large."""
    unpack, records, land_size = struct.Struct("<4sII").unpack_from, 0, 0
    for path in (folder / "Data").iterdir():
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            offset, end = 0, len(data)
            while offset < end:
                tag, size, flags = unpack(data, offset)
                offset += 24
                if tag != b"GRUP":
                    if flags & build.COMPRESSED and tag in (b"CELL", b"LAND"):
                        zlib.decompress(data[offset + 4 : offset + size])
                        land_size += size * (tag == b"LAND")
                    offset += size
                    records += 1
    return f"{records:,} records, {land_size / SIDE**2:,.0f} bytes a LAND"


def decode(folder, **options):
    selection = Selection(worlds=("Commonwealth",), load_order=str(folder / "plugins.txt"), **options)
    contents = read_water(folder, selection)
    vertices = sum(len(item.mesh.positions) for item in (*contents.report.bodies, *contents.helpers))
    return f"{len(contents.report.bodies)} bodies, {vertices:,} vertices"


def list_worlds(folder):
    with open_source(folder, Selection(load_order=str(folder / "plugins.txt"))) as source:
        worlds = source.worlds()
    return f"{len(worlds):,} worlds, the first holding {worlds[0].holds}"


JOBS = {
    "plain loop": (plain_loop, None),
    "10 x 10 cells": (lambda folder: decode(folder, cells=(-5, -5, 4, 4)), 0.1),
    "list the worlds": (list_worlds, 0.6),
    "whole worldspace": (decode, 1.5),
}


def compare(folder):
    best, notes = dict.fromkeys(JOBS, (np.inf, np.inf)), {}
    for _ in range(RUNS):
        for name, (job, _) in JOBS.items():
            wall, processor = time.perf_counter(), time.process_time()
            notes[name] = job(folder)
            best[name] = np.minimum(best[name], (time.perf_counter() - wall, time.process_time() - processor))
    for name, (_, target) in JOBS.items():
        (wall, processor), ratios = best[name], best[name] / best["plain loop"]
        verdict = (
            f"{ratios[0]:.2f} of the loop ({ratios[1]:.2f} in CPU time), target {target}; " if target else ""
        )
        print(f"{name:17} {wall:6.3f} s ({processor:.3f} s CPU)  {verdict}{notes[name]}", flush=True)


def import_in_blender(folder):
    import bpy

    from water_import.blender import import_water
    from water_import.model import ImportOptions

    bpy.ops.wm.read_factory_settings(use_empty=True)
    start = time.perf_counter()
    import_water(folder, ImportOptions(load_order=str(folder / "plugins.txt")))
    bpy.context.view_layer.update()
    seconds, vertices = time.perf_counter() - start, sum(len(mesh.vertices) for mesh in bpy.data.meshes)
    print(
        f"default import    {seconds:6.3f} s  {vertices:,} vertices, target 3,000,000; "
        f"peak memory {peak_megabytes() / 1000:.2f} GB with Blender's own, target 2",
        flush=True,
    )


STAGES = {"write": write_install, "compare": compare, "import": import_in_blender}


def main():
    """Each stage has a process of its own, so that none inherits another's memory."""
    with tempfile.TemporaryDirectory() as folder:
        for stage in STAGES:
            if stage == "import" and not find_spec("bpy"):
                print("The default import was not measured: this Python has no bpy.")
            else:
                subprocess.run([sys.executable, "-m", "benchmarks.creation", stage, folder], check=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_and_exit(lambda: STAGES[sys.argv[1]](Path(sys.argv[2])))
    else:
        main()
