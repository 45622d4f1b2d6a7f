"""Boulders scattered along a river."""

import numpy as np
from bpy.types import Object

from .....geometry.curves import lengths_along, ribbon
from .....model import Mesh, tags
from .....model.attributes import ABOVE_WATER
from ....data.meshes import build_mesh
from ....data.objects import collection_of, new_object
from ....data.stamps import sign
from ....materials.rock import rock_material
from ....water import door
from ....water.solids import solids_of
from ...drawn.terrain import ground_heights
from ..river import River
from ..stones import stones

MOST_ROCKS = 3000


def add_rocks(river: River, density: float, size: float, seed: int) -> Object | None:
    """Boulders along the banks, and in the stream where it is fast. `density` is their number in 100 m.

    They replace the river's earlier ones. Those stay if the artist has changed them, and none is put on them.
    """
    line, metre, random = river.valid_line(), river.units_per_metre, np.random.default_rng(seed)
    along = lengths_along(line.points[:, :2])
    count = int(np.clip(along[-1] / metre / 100 * density, 1, MOST_ROCKS))
    haste = np.minimum(line.speeds / max(line.speeds.min(), 1e-6), 3).clip(1) - 1
    # They lie in groups, as one stops the next.
    chances = (1 + haste * 0.5) * (1.3 + np.sin(along / line.widths.mean() * 3.7 + seed))
    past_lip = (along[:, None] - along[line.drops > 0]) / metre
    # None can rest on a cliff, and many lie at its top and its foot.
    on_cliff, by_cliff = ((abs(past_lip - 1.2) < reach).any(axis=1) for reach in (size + 0.8, size * 3 + 1))
    chances *= (1 - line.submerged) * ~on_cliff * (1 + 3 * by_cliff) + 1e-9
    place = random.choice(len(chances), count, p=chances / chances.sum())
    in_stream = random.random(count) < 0.04 + 0.14 * haste[place]
    across = np.where(in_stream, random.uniform(0.15, 0.85, count), random.normal(1.08, 0.2, count))
    across *= random.choice((-1, 1), count)
    right, left = ribbon(line.points, line.widths)[place].swapaxes(0, 1)
    centres = right + (left - right) * (across[:, None] + 1) / 2
    radii = (
        size
        * metre
        / 2
        * np.where(in_stream, random.uniform(0.5, 1.1, count), 0.2 + 1.1 * random.random(count) ** 3)
    )
    bed = centres[:, 2] - line.depths[place] * np.maximum(1 - across**2, 0)
    ground = ground_heights(river.terrains, centres[:, :2])
    centres[:, 2] = np.where(np.isnan(ground), bed, ground) + radii * 0.2

    # Asking after an object has come or gone would make Blender go over the whole scene.
    origin, to_river = river.origin, river.curve_matrix.inverted_safe()
    kept = door.remove(river.helpers(tags.ROCKS))
    free = np.flatnonzero(np.isnan(solids_of(kept).top(centres))) if kept else np.arange(count)
    if not len(free):
        return None
    shapes, owners = stones(len(free), random)
    points = shapes.positions * radii[free[owners], None] + centres[free[owners]]
    above = (points[:, 2] - line.points[place[free[owners]], 2]) / metre
    mesh = Mesh(points - origin, shapes.triangles, {ABOVE_WATER: above})
    rocks = new_object(name := f"{river.name} Rocks", build_mesh(name, mesh), collection_of(river.handle))
    rocks.data.shade_flat()
    rocks.data.materials.append(rock_material())
    rocks.parent, rocks.matrix_parent_inverse = river.handle, to_river
    rocks.location = origin.tolist()
    rocks[tags.HELPER], rocks[tags.GROUND], rocks[tags.SCALE] = tags.ROCKS, True, metre
    rocks[tags.FORMAT] = tags.FORMAT_VERSION
    sign(rocks, rocks.data)
    return rocks
