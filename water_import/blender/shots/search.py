"""The search for a camera's spots. The last result is kept, so that Next Spot and Redo are quick."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...geometry.viewpoint import Viewpoint
from ...model import Progress, Steps
from ...model.source import within
from ..data.checksums import checksum, mesh_checksum
from ..data.objects import rendered, stacked
from ..water.roles import SCENERY, has_shape, is_passable, is_water, role_of
from .asked import asked_of
from .landscape import Landscape
from .sight import Sight
from .spots import spots_in


class Found(NamedTuple):
    """It holds no datablock, so an undo cannot free any of it."""

    #: The best first, in metres.
    spots: list[Viewpoint]
    sight: Sight
    #: The scene's units in a metre.
    unit: float


_last: dict[int | None, Found] = {}


def search(scene: Scene, view: str | Viewpoint, chosen: Sequence[Object] = ()) -> Steps[Found]:
    """The spots for a kind of view of the `chosen` objects, or else of the water. A viewpoint is its own."""
    yield Progress(0.0, "Looking at the scene")
    if isinstance(view, Viewpoint):
        land = Landscape(scene, focus=view.location)
        return Found([view], land.sight, land.unit)
    # A mesh that is being edited cannot be compared.
    is_still = bpy.context.mode == "OBJECT"
    key = checksum(view, [obj.session_uid for obj in chosen], _state_of(scene)) if is_still else None
    if key is None or key not in _last:
        _last.clear()
        land = Landscape(scene, chosen)
        yield Progress(0.3, "Looking at the scene")
        sight = land.sight
        _last[key] = Found((yield from within(spots_in(land, view), 0.7, 1.0)), sight, land.unit)
    return _last[key]


def _state_of(scene: Scene) -> int:
    """Changes with the place and the shape of whatever shows."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    shown = [
        obj for obj in rendered(filter(has_shape, scene.objects)) if is_water(obj) or not is_passable(obj)
    ]
    drawn = [obj.evaluated_get(depsgraph) for obj in shown]
    meshes = dict.fromkeys(obj.data for obj in drawn if obj.type == "MESH" and role_of(obj) != SCENERY)
    return checksum(
        [obj.session_uid for obj in shown],
        stacked(obj.matrix_world for obj in drawn),
        np.array([obj.dimensions[:] for obj in drawn]),
        list(map(mesh_checksum, meshes)),
        asked_of(scene, shown),
        scene.unit_settings.scale_length,
    )
