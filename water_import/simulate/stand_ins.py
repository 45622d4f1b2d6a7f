"""Coarse stand-ins for scenery, so that the work of measuring it has a bound, however much is placed."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.clustering import clustered
from ..model import Mesh
from .solids import Instances

#: About the most triangles that all stand-ins have together.
MOST_TRIANGLES = 600_000
#: What is left of a model, however coarse it is made.
_FEWEST_TRIANGLES = 12

#: For each mesh, its stand-ins by the logarithm of their detail.
_made: WeakKeyDictionary[Mesh, dict[int, Mesh]] = WeakKeyDictionary()


def stand_ins(instances: Instances, detail: float) -> Instances:
    """The instances without detail smaller than this. If that leaves too much, the detail grows."""
    meshes = [read() for read in instances.meshes]
    counts = np.array([len(mesh.triangles) for mesh in meshes])
    sides = np.ptp(instances.boxes, axis=1)
    areas, is_kept = (sides * sides[:, [1, 2, 0]]).sum(axis=1), counts > 0
    while True:
        enough = np.maximum(2.5 * areas / detail**2, _FEWEST_TRIANGLES)
        if np.minimum(counts, enough)[is_kept].sum() <= MOST_TRIANGLES:
            break
        detail *= 2**0.5
        is_kept &= sides.max(axis=1) > detail / 2
    scales = np.linalg.norm(instances.matrices[:, :3, :3], axis=1).max(axis=1)
    levels = np.rint(2 * np.log2(detail / np.maximum(scales, 1e-9))).astype(int).tolist()
    readers: list[Callable[[], Mesh]] = [
        partial(_stand_in, mesh, level) if is_dense else read
        for read, mesh, level, is_dense in zip(instances.meshes, meshes, levels, counts > enough, strict=True)
    ]
    return Instances(readers, instances.own_boxes, instances.matrices, instances.is_props).only(
        np.flatnonzero(is_kept)
    )


def _stand_in(mesh: Mesh, level: int) -> Mesh:
    made = _made.setdefault(mesh, {})
    if level not in made:
        cubes = (
            ((mesh.positions - mesh.positions.min(axis=0)) / 2 ** (level / 2))
            .clip(max=2**20)
            .astype(np.int64)
        )
        made[level] = clustered(mesh, cubes[:, 0] << 42 | cubes[:, 1] << 21 | cubes[:, 2], keep_thin=True)
    return made[level]
