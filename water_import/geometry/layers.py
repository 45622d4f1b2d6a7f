"""Move apart the faces of a model that lie in one plane.

A game draws a decal in front of its wall, and only the front of a sheet's two sides. A ray tracer knows
neither rule: faces in one plane shade each other black, and a ray through a clear one misses the other.
"""

from dataclasses import replace

import numpy as np

from ..model import Array, Mesh
from ..model.scenery import Model
from .columns import runs

#: Metres between two layers. Single precision still tells them apart some kilometres from the origin.
STEP = 0.002
#: A decal also lies on other models, whose own faces may have been lifted by a step.
DECAL_LAYER = 2
MOST_LAYERS = 12

#: Faces closer than this lie in one plane, and those that overlap by less only touch.
_SAME_PLANE = 0.0005
#: Normals are alike if they round to the same multiple of one over this.
_NORMAL_STEPS = 61.3
#: No modeller's wall is parallel to it, so it tells the two sides of a plane apart.
_SLANT = np.array([0.5377, 0.3191, 0.7804], np.float32)
#: Bound the work on a mesh made of thousands of long slivers. Pairs beyond them are left as they lie.
_MOST_SWEPT, _MOST_PAIRS = 4_000_000, 400_000
_MOST_ROUNDS = 48
#: The cosine below which a face is too far from its neighbours' direction to move with them.
_ALONG = 0.7


def parted(model: Model) -> Model:
    """The model with its decals lifted, and no two faces that overlap in one plane. Call it once."""
    mesh, materials = model.mesh, [look.material for look in model.looks]
    if not len(mesh.triangles):
        return model
    faces = _Faces(mesh)
    is_decal = np.array([one.is_decal for one in materials])[model.look_of_triangle]
    first, second = _overlapping(faces)
    if not (len(first) or is_decal.any()):
        return model
    # The games draw opaque faces first, then cut-outs, then decals, and what is blended last.
    passes = [4 * bool(one.blend) + 2 * one.is_decal + bool(one.threshold) for one in materials]
    draw_pass = np.array(passes)[model.look_of_triangle]
    is_later = draw_pass[second] >= draw_pass[first]
    lower, upper = np.where(is_later, first, second), np.where(is_later, second, first)

    layers = np.where(is_decal, DECAL_LAYER, 0)
    is_opposed = faces.is_flipped[first] != faces.is_flipped[second]
    # Of a crate's bottom and the floor, the bottom moves, which nobody sees.
    mover = np.where(faces.areas[first] * 2 < faces.areas[second], first, second)
    layers[mover[is_opposed & ~is_decal[first] & ~is_decal[second]]] = 1
    lower, upper = lower[~is_opposed], upper[~is_opposed]
    layers = _stacked(layers, lower, upper, model.look_of_triangle[lower] != model.look_of_triangle[upper])
    return replace(model, mesh=_lifted(mesh, faces, layers))


class _Faces:
    """The triangles of a mesh. Arrays have the axis first and the triangle last, which is quickest."""

    def __init__(self, mesh: Mesh) -> None:
        #: By axis, corner and triangle.
        self.corners = np.ascontiguousarray(mesh.positions.T).take(mesh.triangles.T, axis=1)
        start, second, third = self.corners.swapaxes(0, 1)
        (a, b, c), (x, y, z) = second - start, third - start
        crossed = np.array([b * z - c * y, c * x - a * z, a * y - b * x])
        self.areas = np.sqrt(_dot(crossed, crossed)) / 2
        self.normals = crossed / np.maximum(2 * self.areas, 1e-20)
        self.centres = (start + second + third) / 3
        self.is_flipped = _dot(self.normals, _SLANT[:, None]) < 0


def _dot(first: Array, second: Array) -> Array:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def _overlapping(faces: _Faces) -> tuple[Array, Array]:
    """The pairs of triangles that cover each other, with the earlier one first."""
    members, planes = _sharing_a_plane(faces)
    if not len(members):
        return members, members
    # Each plane is seen along the axis that is nearest to its first triangle's normal.
    leaders = members[np.searchsorted(planes, planes)]
    along = np.abs(faces.normals.take(leaders, axis=1)).argmax(axis=0)
    x, y, z = faces.corners.take(members, axis=2)
    across, up = np.choose(along, (y, x, x)), np.choose(along, (z, z, y))
    first, second = _with_boxes_that_meet(planes, across, up)
    for _ in range(2):
        is_met = ~_is_beyond_an_edge(across, up, first, second)
        first, second = second[is_met], first[is_met]
    return np.minimum(members[first], members[second]), np.maximum(members[first], members[second])


def _sharing_a_plane(faces: _Faces) -> tuple[Array, Array]:
    """The triangles that are not alone in their plane, sorted by it, and a number for the plane of each."""
    normals = np.where(faces.is_flipped, -faces.normals, faces.normals)
    x, y, z = np.rint(normals * _NORMAL_STEPS).astype(np.float64)
    distances = _dot(normals, faces.centres).astype(np.float64)
    keys = ((x * 128 + y) * 128 + z) * (2 * np.abs(distances).max() + 1) + distances
    order = np.argsort(keys)
    order = order[faces.areas[order] > _SAME_PLANE**2]
    planes = np.cumsum(np.diff(keys[order], prepend=-np.inf) > _SAME_PLANE)
    is_shared = np.bincount(planes)[planes] > 1
    return order[is_shared], planes[is_shared]


def _with_boxes_that_meet(planes: Array, across: Array, up: Array) -> tuple[Array, Array]:
    """Sweeps across all planes, laid side by side."""
    shifts = planes * (2 * float(np.abs(across).max()) + 1)
    left, right = across.min(axis=0) + shifts, across.max(axis=0) + shifts - _SAME_PLANE
    order = np.argsort(left)
    following = np.searchsorted(left[order], right[order]) - np.arange(1, len(order) + 1)
    most = _MOST_SWEPT // len(order) if following.sum() > _MOST_SWEPT else None
    first, place = runs(following.clip(0, most))
    second = first + 1 + place
    bottom, top = up.min(axis=0)[order], up.max(axis=0)[order] - _SAME_PLANE
    met = np.flatnonzero((bottom[first] < top[second]) & (bottom[second] < top[first]))[:_MOST_PAIRS]
    return order[first[met]], order[second[met]]


def _is_beyond_an_edge(across: Array, up: Array, first: Array, second: Array) -> Array:
    """Whether each second triangle lies wholly outside one of the first's edges."""
    x, y, other_x, other_y = (values.take(one, axis=1) for one in (first, second) for values in (across, up))
    step_x, step_y = x[[1, 2, 0]] - x, y[[1, 2, 0]] - y
    winding = np.sign(step_x[0] * step_y[1] - step_y[0] * step_x[1])
    inside = (step_x * winding) * (other_y[:, None] - y) - (step_y * winding) * (other_x[:, None] - x)
    return (inside.max(axis=0) <= _SAME_PLANE * np.sqrt(step_x**2 + step_y**2)).any(axis=0)


def _stacked(least: Array, lower: Array, upper: Array, is_ordered: Array) -> Array:
    """A layer for each triangle: over those of another look under it, and apart from those of its own."""
    movers, row = np.unique(upper, return_inverse=True)
    layers, steps = least.copy(), np.arange(MOST_LAYERS + 1)
    for _ in range(_MOST_ROUNDS):
        floor = least[movers]
        np.maximum.at(floor, row[is_ordered], layers[lower[is_ordered]] + 1)
        is_taken = steps < floor[:, None]
        is_taken[row, layers[lower]] = True
        is_taken[:, -1] = False
        found = is_taken.argmin(axis=1)
        if (found == layers[movers]).all():
            break
        layers[movers] = found
    return layers


def _lifted(mesh: Mesh, faces: _Faces, layers: Array) -> Mesh:
    """Each triangle moved forward by its layer. A vertex is doubled where its triangles part."""
    moved = np.flatnonzero(layers)
    face = moved.repeat(3)
    vertex, normals = mesh.triangles[moved].ravel().astype(np.int64), faces.normals.take(face, axis=1)

    def directions(keys: Array) -> tuple[Array, Array, Array]:
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        sums = np.array([np.bincount(groups, axis) for axis in normals])
        return firsts, groups, sums / np.maximum(np.sqrt(_dot(sums, sums)), 1e-9)

    firsts, groups, forward = directions(vertex * (MOST_LAYERS + 1) + layers[face])
    is_stray = (_dot(forward.take(groups, axis=1), normals) < _ALONG) & (faces.areas[face] > 0)
    if is_stray.any():
        firsts, groups, forward = directions(np.where(is_stray, -1 - np.arange(len(groups)), groups))

    triangles = mesh.triangles.copy()
    triangles[moved] = len(mesh.positions) + groups.reshape(-1, 3)
    sources = np.concatenate([np.arange(len(mesh.positions)), vertex[firsts]])
    positions = mesh.positions[sources]
    positions[len(mesh.positions) :] += (forward * (layers[face[firsts]] * STEP)).T
    is_used = np.bincount(triangles.ravel(), minlength=len(sources)) > 0
    attributes = {name: values[sources[is_used]] for name, values in mesh.attributes.items()}
    return Mesh(positions[is_used], (np.cumsum(is_used) - 1)[triangles], attributes, mesh.corner_uv)
