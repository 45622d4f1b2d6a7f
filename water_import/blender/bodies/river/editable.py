"""Make Editable: an imported reach becomes a river with its level, width, depth, speed and look."""

import bpy
import numpy as np
from bpy.types import Object

from ....geometry.centreline import centrelines, within
from ....geometry.curves import fitted
from ....model import Array, tags
from ....model.attributes import DEPTH, FLOW
from ....model.mesh import transformed, triangle_areas
from ....model.river import DEPTH as USUAL_DEPTH
from ....model.river import SPEED, Channel, Course, RiverSettings
from ...data.meshes import read_mesh
from ...data.objects import collection_of
from ...water import GameFrame, units_per_metre
from ..drawn.terrain import set_terrains, terrains_under
from ..looks import without_atlases
from .authoring import add_river
from .river import River

#: The share of a reach that its rivers must cover.
_LEAST_COVERED = 0.8
#: In metres. A game's sheet runs on under its banks, and a rock may stand this far out of it.
_HIGHEST_ROCK = 0.3


def reaches_of(obj: Object) -> list[Array]:
    """Rows of position, flow, depth and width from source to mouth; none if the mesh is no stream."""
    mesh = read_mesh(obj.data, (FLOW, DEPTH))
    flow, depth = mesh.columns(FLOW, 2), mesh.columns(DEPTH, missing=np.nan)[:, 0]
    points = np.column_stack(
        [transformed(mesh.positions.astype(float), np.array(obj.matrix_world)), flow, depth]
    )
    triangles = mesh.triangles[~(depth[mesh.triangles] < -_HIGHEST_ROCK).all(axis=1)]
    lines = list(centrelines(points, triangles)) if len(triangles) else []
    areas = triangle_areas(points[:, :3], triangles)
    covered = lines and areas[within(points[triangles, :2].mean(axis=1), np.vstack(lines), 0.8)].sum()
    return (
        [_downstream(rows, units_per_metre(obj)) for rows in lines]
        if lines and covered >= _LEAST_COVERED * areas.sum()
        else []
    )


def _downstream(rows: Array, metre: float) -> Array:
    """By its fall, or else by its flow."""
    fall, carried = (rows[0, 2] - rows[-1, 2]) / metre, (np.diff(rows[:, :2], axis=0) * rows[1:, 3:5]).sum()
    return rows if (fall if abs(fall) > 0.1 else carried) >= 0 else rows[::-1]


def river_of(obj: Object, rows: Array) -> River:
    """Make an editable river of imported water.

    It measures its depth on the terrain that is there, and does not carve it.
    """
    metre, window = units_per_metre(obj), np.ones(min(5, len(rows) - 1 | 1))
    widths, depths, speeds = (
        np.convolve(np.pad(values, len(window) // 2, "edge"), window / len(window), "valid")
        # The middle of a parabolic bed is half as deep again as its mean.
        for values in (
            rows[:, -1],
            np.nan_to_num(rows[:, 5] * 1.5, nan=USUAL_DEPTH).clip(0.1),
            np.hypot(*rows[:, 3:5].T),
        )
    )
    width = np.median(widths)
    kept = fitted(
        np.column_stack([rows[:, :3], widths]), np.array([width / 8, width / 8, 0.08 * metre, width / 4])
    )
    # The source's speed that carries what the reach does on average.
    speed = np.median(speeds * widths * depths) / (widths[0] * depths[0]) or SPEED
    settings = RiverSettings(Channel(speed=float(min(speed, 100)), berm_width=1.0), layers=())
    material = next((slot.material for slot in obj.material_slots if slot.material), None)
    course = Course(rows[kept, :3], widths[kept], depths[kept])
    river = add_river(
        course,
        collection_of(obj),
        (),
        settings,
        material and without_atlases(material),
        f"{obj.name} River",
        metre,
    )
    if tags.SCALE in obj:
        # The ripples stay where they were.
        GameFrame.of(obj).store(river.surface)
    set_terrains(river, terrains_under(bpy.context.scene, rows[:, :2]))
    return river
