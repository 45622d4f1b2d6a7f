"""Boulders scattered along a river."""

import bmesh
import bpy
import numpy as np
from bpy.types import Object

from .....geometry.curves import lengths_along, ribbon
from .....model import Array, Mesh, tags
from .....model.attributes import ABOVE_WATER
from ....data.meshes import build_mesh
from ....data.objects import collection_of, new_object
from ....data.stamps import sign
from ....materials.rock import rock_material
from ....water import door
from ....water.solids import solids_of
from ...drawn.terrain import ground_heights
from ..river import River

MOST_ROCKS = 3000

_FACETS = 16


def _boulders(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """The vertices (count, n, 3) of chipped balls about 2 across, and the triangles of one."""
    ball = bmesh.new()
    bmesh.ops.create_icosphere(ball, subdivisions=3, radius=1.0)
    points, triangles = (
        np.array([v.co for v in ball.verts]),
        np.array([[v.index for v in f.verts] for f in ball.faces]),
    )
    ball.free()
    normals = random.standard_normal((count, _FACETS, 3))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    reach = np.maximum(
        np.einsum("vi,cfi->cvf", points, normals) / random.uniform(0.5, 0.9, (count, 1, _FACETS)), 0
    )
    # A high norm in place of the maximum wears the edges round.
    shapes = points / ((reach**24).sum(axis=2, keepdims=True) + 0.15) ** (1 / 24)
    shapes *= random.uniform((1.0, 0.75, 0.55), (1.4, 1.1, 0.9), (count, 1, 3))
    turned = (shapes[..., 0] + 1j * shapes[..., 1]) * np.exp(1j * random.uniform(0, 2 * np.pi, (count, 1)))
    return np.dstack([turned.real, turned.imag, shapes[..., 2]]), triangles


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

    shapes, triangles = _boulders(count, random)
    kept = door.remove(river.helpers(tags.ROCKS))
    is_free = np.isnan(solids_of(kept).top(centres))
    if not is_free.any():
        return None
    points = (shapes * radii[:, None, None] + centres[:, None])[is_free]
    above = (points[..., 2] - line.points[place[is_free], 2:]) / metre
    triangles = triangles + np.arange(len(points))[:, None, None] * shapes.shape[1]
    mesh = Mesh(points.reshape(-1, 3) - river.origin, triangles.reshape(-1, 3), {ABOVE_WATER: above.ravel()})
    rocks = new_object(name := f"{river.name} Rocks", build_mesh(name, mesh), collection_of(river.handle))
    rocks.data.shade_smooth()
    rocks.data.materials.append(rock_material())
    rocks.parent, rocks.matrix_parent_inverse = river.handle, river.curve_matrix.inverted_safe()
    rocks.location = river.origin.tolist()
    rocks[tags.HELPER], rocks[tags.GROUND], rocks[tags.SCALE] = tags.ROCKS, True, metre
    rocks[tags.FORMAT] = tags.FORMAT_VERSION
    bpy.context.view_layer.update()
    sign(rocks, rocks.data)
    return rocks
