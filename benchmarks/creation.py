"""Read a built Fallout 4 install of the real one's proportions, beside a loop that only hops and inflates."""

import mmap
import os
import resource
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
from water_import.decode import open_source, read_water
from water_import.model import Selection

SIDE = 192
#: The part of the world that players visit, where nearly all references are.
MAP_SIDE = 62
EXTERIOR_REFERENCES, PERSISTENT_REFERENCES, INTERIORS, REFERENCES_AN_INTERIOR = 700_000, 30_000, 1_000, 270
PLUGINS, CELLS_A_PLUGIN, REFERENCES_A_CHANGED_CELL = 200, 25, 12
MASTER_SIZE = 330_000_000
WORLD, SEA, LAKE, POND, STATIC, FIRST_CELL, FIRST_REFERENCE = (
    0x3C,
    0x18,
    0x801,
    0x900,
    0xA00,
    0x10000,
    0x100000,
)
SEA_LEVEL = 450.0
RUNS = 3


def hills(random, knots, samples):
    """Smooth noise over the whole world."""
    at = np.linspace(0, knots - 1, samples)
    weights = np.maximum(1 - abs(at[:, None] - np.arange(knots)), 0).astype(np.float32)
    return weights @ random.standard_normal((knots, knots), np.float32) @ weights.T


def terrain(random):
    """Heights in steps of 8 units, 57.6% of them under the sea as in the Commonwealth."""
    samples = 32 * SIDE + 1
    steps = sum(
        size * hills(random, knots, samples) for knots, size in ((7, 500), (25, 130), (97, 30), (500, 5))
    )
    return np.round(steps - np.quantile(steps[::16, ::16], 0.576) + SEA_LEVEL / 8)


def land(form, steps, random):
    """A LAND of about 3 KB, with normals before its heights and colours after."""
    normals = np.dstack([*np.gradient(steps), np.full((33, 33), 120)]) + random.integers(-4, 5, (33, 33, 3))
    colours = np.repeat(random.integers(160, 256, 33 * 11, np.uint8), 9)
    fields = build.sub("VNML", normals.astype(np.int8).tobytes()), build.height_field(steps * 8)
    flags = build.packed("DATA", "I", 3)
    return build.record(
        "LAND", form, flags, *fields, build.sub("VCLR", colours.tobytes()), flags=build.COMPRESSED
    )


class References:
    """One in 1,500 places water, and one in 32 has a field before its base."""

    def __init__(self, first_form):
        self.form = first_form
        self.plain = build.reference(0, STATIC, scale=1.0, parent=(0x14, 0))
        self.named = build.reference(0, STATIC, first=build.sub("EDID", "SomeNamedReference"))

    def take(self, count, grid=(0, 0), level=0.0):
        records = []
        for form in range(self.form, self.form + count):
            if form % 1500 == 0:
                position = (4096 * grid[0] + form % 4093, 4096 * grid[1] + form % 4001, level)
                records.append(build.reference(form, POND, position, (0, 0, form)))
            else:
                model = self.plain if form % 32 else self.named
                records.append(model[:12] + form.to_bytes(4, "little") + model[16:])
        self.form += count
        return b"".join(records)


def cell_form(x, y):
    return FIRST_CELL + 2 * ((y + SIDE // 2) * SIDE + x + SIDE // 2)


def commonwealth(**values):
    return build.World(WORLD, "Commonwealth", "Commonwealth", (0.0, SEA_LEVEL), SEA, **values)


def master(random):
    steps, references = terrain(random), References(FIRST_REFERENCE)
    world = commonwealth(extra=build.sub("RNAM", bytes(120)) * 8000)
    world.add_persistent(0xF000, references.take(PERSISTENT_REFERENCES, (40, 40)))
    counts = random.multinomial(EXTERIOR_REFERENCES, random.dirichlet(np.ones(MAP_SIDE**2))).tolist()
    for row, column in np.ndindex(SIDE, SIDE):
        x, y = column - SIDE // 2, row - SIDE // 2
        own = steps[32 * row : 32 * row + 33, 32 * column : 32 * column + 33]
        on_map = min(x, y) >= -MAP_SIDE // 2 and max(x, y) < MAP_SIDE // 2
        placed = references.take(counts.pop(), (x, y), 8 * own.mean()) if on_map else b""
        # As in the real world, about 500 cells hold lakes at some 50 heights.
        has_lake = on_map and (x // 4 + 3 * (y // 4)) % 7 == 0
        lake = {"height": 400 * (8 * own.mean() // 400 + 1), "water_type": LAKE} if has_lake else {}
        world.add(cell_form(x, y), (x, y), land(cell_form(x, y) + 1, own, random), placed, **lake)
    rooms = [
        build.cell(
            0x1000 + room, None, references.take(REFERENCES_AN_INTERIOR), editor_id=f"Room{room}", height=0
        )
        for room in range(INTERIORS)
    ]
    waters = [build.water(SEA, "ExtOceanWater", build.fallout4_visual(depth=3007))]
    waters += [build.water(LAKE + index, f"Water{index}", build.fallout4_visual()) for index in range(41)]
    bases = [build.activator(POND, "Water1024", LAKE)]
    bases += [build.activator(0x2000 + index, f"Switch{index}", None) for index in range(2000)]
    contents = [*waters, *bases, *rooms, bytes(world)]
    other = build.record("NPC_", 0x3000, build.sub("DATA", bytes(3000)))
    rest = build.group("NPC_", 0, other * ((MASTER_SIZE - sum(map(len, contents))) // len(other)))
    return build.plugin("fallout4", rest, *contents, flags=build.MASTER)


def mod(random):
    """A plugin that changes a block of cells somewhere on the map."""
    references = References(0x01000800)
    world = commonwealth().add_persistent(0xF000, references.take(20))
    west, south = random.integers(-MAP_SIDE // 2, MAP_SIDE // 2 - 5, 2).tolist()
    for x, y in ((west + index % 5, south + index // 5) for index in range(CELLS_A_PLUGIN)):
        world.add(cell_form(x, y), (x, y), references.take(REFERENCES_A_CHANGED_CELL, (x, y), 9000))
    ponds = build.activator(0x01000801, "Lever", None)
    return build.plugin("fallout4", ponds, world, masters=["Fallout4.esm"])


def write_install(folder):
    random = np.random.default_rng(0)
    build.write(folder / "Data" / "Fallout4.esm", master(random))
    names = [build.write(folder / "Data" / f"Mod{index}.esp", mod(random)).name for index in range(PLUGINS)]
    build.write(folder / "plugins.txt", "".join(f"*{name}\n" for name in names))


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
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"default import    {seconds:6.3f} s  {vertices:,} vertices, target 3,000,000; "
        f"peak memory {peak / 1e9:.2f} GB with Blender's own, target 2",
        flush=True,
    )
    os._exit(0)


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
        STAGES[sys.argv[1]](Path(sys.argv[2]))
    else:
        main()
