"""A `WaterBodyRiver`'s width, depth and speed at each point of its spline."""

import numpy as np

from ...geometry.contour import grid_triangles
from ...geometry.curves import bezier_points, handles_of, ribbon
from ...model import Array, DamagedDataError, Mesh
from ...model.river import DEPTH, LEAST_DEPTH, LEAST_WIDTH, SPEED, UNREAL_WIDTH, Course
from .actors import Actor
from .spline import keys_of
from .t3d import Block

CURVES = ("RiverWidth", "Depth", "WaterVelocityScalar")
#: In metres, or metres a second.
_MOST = 1e4
_STEPS = 8


def river_course(actor: Actor, spline: Block, controls: Array) -> Course:
    """A river's course from its actor.

    `controls` are the spline's points and handles in metres. A river of negative speed is turned round.
    """
    curves = spline.values("SplineCurves").part("SplineCurves")
    inputs = [key.number("InVal") for key in keys_of(curves.part("Position"), "SplineCurves")]
    # The spline's own scale repeats the width and the depth. At 1 it holds neither.
    scales = [key.triple("OutVal") for key in keys_of(curves.part("Scale"), "SplineCurves")]
    scaled = np.array(scales).T / 100 if len(scales) == len(inputs) and np.max(scales) > 1 else ()
    fallbacks = (*(scaled[:2] if len(scaled) else (UNREAL_WIDTH, DEPTH)), SPEED)

    def values(name: str, fallback: Array | float) -> Array:
        owners = (block for block in actor.components.values() if name.lower() in block.lines)
        owner = next(
            (block for block in owners if "metadata" in f"{block.class_name}{block.name}".lower()), None
        )
        keys = keys_of(owner.values(name).part(name), name) if owner else []
        stored = np.array(sorted((key.number("InVal"), key.number("OutVal") / 100) for key in keys))
        found = np.interp(inputs, *stored.T) if keys else np.broadcast_to(fallback, len(inputs))
        if abs(found).max() > _MOST:
            raise DamagedDataError(f"{name} holds a value over {_MOST * 100:,.0f}")
        return found

    widths, depths, speeds = map(values, CURVES, fallbacks)
    way = -1 if speeds.mean() < 0 else 1
    points, left, right = controls if way > 0 else controls[[0, 2, 1], ::-1]
    return Course(
        points,
        np.maximum(widths[::way], LEAST_WIDTH),
        np.maximum(depths[::way], LEAST_DEPTH),
        left,
        right,
        np.maximum(speeds[::way] * way, 0),
    )


def stand_in(course: Course) -> Mesh:
    segments = bezier_points(course.points, *handles_of(course), _STEPS)[:-1, :-1]
    line = np.vstack([*segments, course.points[-1]])
    if np.ptp(line[:, :2], axis=0).max() < LEAST_WIDTH:
        raise DamagedDataError("the river has no length seen from above")
    widths = np.interp(np.arange(len(line)) / _STEPS, np.arange(len(course.points)), course.widths)
    return Mesh(ribbon(line, widths)[:, ::-1].reshape(-1, 3), grid_triangles(np.arange(len(line) - 1) * 2, 2))
