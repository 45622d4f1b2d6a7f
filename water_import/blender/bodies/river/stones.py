"""The shapes of stones: blocks that have split along flat faces, and whose edges are a little worn."""

import math
from itertools import product

import bmesh
import numpy as np

from ....model import Array, Mesh

_SHAPES = 24
#: How many corners are broken off each block, and how wide its worn edges are. A block is about 2 across.
_CHIPS, _WEAR = 9, 0.045


def stones(count: int, random: np.random.Generator) -> tuple[Mesh, Array]:
    """So many closed stones about the origin, each about 2 across, and the stone that each vertex is of."""
    shapes = [_block(random) for _ in range(min(count, _SHAPES))]
    positions, triangles, owners, first = [], [], [], 0
    for number, shape in enumerate(shapes):
        alike = np.arange(number, count, len(shapes))
        sizes = random.uniform((0.95, 0.7, 0.5), (1.35, 1.05, 0.85), (len(alike), 1, 3))
        x, y, z = np.moveaxis(shape.positions * sizes, 2, 0)
        # They lie on a broad side, tipped a little.
        tipped = (y + 1j * z) * np.exp(1j * random.normal(0, 0.25, (len(alike), 1)))
        turned = (x + 1j * tipped.real) * np.exp(1j * random.uniform(0, math.tau, (len(alike), 1)))
        positions.append(np.dstack([turned.real, turned.imag, tipped.imag]).reshape(-1, 3))
        starts = first + np.arange(len(alike)) * len(shape.positions)
        triangles.append((shape.triangles + starts[:, None, None]).reshape(-1, 3))
        owners.append(np.repeat(alike, len(shape.positions)))
        first += len(positions[-1])
    return Mesh(np.concatenate(positions), np.concatenate(triangles)), np.concatenate(owners)


def _block(random: np.random.Generator) -> Mesh:
    block = bmesh.new()
    bmesh.ops.create_cube(block, size=4.0)
    sides = np.vstack([np.eye(3), -np.eye(3)]) + random.normal(0, 0.2, (6, 3))
    directions = np.array([way for way in product((-1, 0, 1), repeat=3) if np.count_nonzero(way) > 1])
    chips = random.permutation(directions)[:_CHIPS] + random.normal(0, 0.25, (_CHIPS, 3))
    distances = np.concatenate([random.uniform(0.62, 0.8, 6), random.uniform(0.66, 0.9, _CHIPS)])
    for way, distance in zip(np.vstack([sides, chips]), distances, strict=True):
        normal = way / np.linalg.norm(way)
        everything = [*block.verts, *block.edges, *block.faces]
        place, facing = (normal * distance).tolist(), normal.tolist()
        bmesh.ops.bisect_plane(block, geom=everything, plane_co=place, plane_no=facing, clear_outer=True)
        bmesh.ops.holes_fill(block, edges=block.edges[:], sides=0)
    # Each face shrinks from its corners, and the hull of all faces then has a narrow one along each edge.
    worn = [
        loop.vert.co.lerp(face.calc_center_median(), _WEAR / max(face.calc_area() ** 0.5 / 2, _WEAR * 2))
        for face in block.faces
        for loop in face.loops
    ]
    block.free()
    return convex_hull(np.array(worn))


def convex_hull(points: Array) -> Mesh:
    hull = bmesh.new()
    made = bmesh.ops.convex_hull(hull, input=[hull.verts.new(point) for point in points.tolist()])
    bmesh.ops.delete(hull, geom=list({*made["geom_interior"], *made["geom_unused"]}), context="VERTS")
    hull.verts.index_update()
    mesh = Mesh(
        np.array([v.co for v in hull.verts]), np.array([[v.index for v in f.verts] for f in hull.faces])
    )
    hull.free()
    return mesh
