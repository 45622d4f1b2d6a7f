"""What the tests of Fallout 4 and Skyrim share."""

from collections import Counter

import numpy as np
from builders import creation as build

from water_import.decode import read_water
from water_import.model import Selection

UNIT = 0.0142875
CELL = 4096 * UNIT
MASTERS = {"fallout4": "Fallout4.esm", "skyrim": "Skyrim.esm"}
WORLD, SEA, LAKE, POND = 0x3C, 0x18, 0x801, 0x802
RIPPLES = "Data\\Textures\\Water\\DefaultWater.dds"


def decode(paths, **options):
    return read_water(paths, Selection(**options))


def bodies(paths, **options):
    contents = decode(paths, **options)
    assert not contents.report.skipped
    return contents.report.bodies


def helper(contents, role):
    return next((one for one in contents.helpers if one.role == role), None)


def warnings(contents):
    """All but the warning about ripples, which nearly every test would get."""
    return [str(notice) for notice in contents.report.warnings if "procedural" not in notice.cause]


def cells_by_water(found):
    """How many cells each height and water type has, measured on the meshes."""
    counts = Counter()
    for body in found:
        if body.kind == "cell":
            counts[round(body.bounds[0, 2] / UNIT), body.look.name] += round(body.area / CELL**2)
    return counts


def new_world(height=450.0, **values):
    return build.World(WORLD, "Wilds", **{"heights": (-2048.0, height), "water_type": SEA, **values})


def write_master(folder, *contents, game="fallout4", **header):
    """The game's main master, with a sea, a lake and a square activator of 1024 units."""
    visual = build.fallout4_visual() if game == "fallout4" else build.skyrim_visual()
    basics = [
        build.water(SEA, "Sea", visual, textures=[RIPPLES] * 3),
        build.water(LAKE, "Lake", visual, textures=[RIPPLES] * 3, velocity=(0.5, -0.2, 0)),
        build.activator(POND, "Pond", LAKE),
    ]
    header = {"flags": build.MASTER, **header}
    return build.write(folder / MASTERS[game], build.plugin(game, *basics, *contents, **header))


def write_mod(path, *contents, game="fallout4", masters=(), **header):
    return build.write(path, build.plugin(game, *contents, masters=[MASTERS[game], *masters], **header))


def island(columns=4, rows=4, peak=1600.0, bed=-4000.0):
    """A cone in the middle of a flat bed, in game units."""
    y, x = np.indices((32 * rows + 1, 32 * columns + 1))
    return np.maximum(peak - 8 * np.round(16 * np.hypot(x - 16 * columns, y - 16 * rows)), bed)


def open_length(positions, triangles):
    """The length of the edges that only one triangle has. A crack or a T-junction adds to it."""
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    edges, counts = np.unique(edges, axis=0, return_counts=True)
    assert counts.max() <= 2
    return np.linalg.norm(np.diff(positions[edges[counts == 1], :2], axis=1), axis=2).sum()


def upward_areas(placed):
    a, b, c = placed.world_positions[placed.mesh.triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a)[:, 2] / 2
