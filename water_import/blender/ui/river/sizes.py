"""A course's width and depth as properties: of the selected points in Edit Mode, and else of all."""

from typing import Any

from bpy.props import FloatProperty
from bpy.types import BezierSplinePoint, Object, SplinePoint

from ....model.river import LEAST_DEPTH, LEAST_WIDTH
from ...bodies.river import River, authoring


def chosen_points(obj: Object) -> list[SplinePoint | BezierSplinePoint]:
    points = authoring.points_of(obj.data) if obj.type == "CURVE" else []
    selected = [
        p for p in points if (p.select_control_point if isinstance(p, BezierSplinePoint) else p.select)
    ]
    return selected if obj.mode == "EDIT" and selected else points


def _width(obj: Object) -> float:
    return authoring.mean_width(river, chosen_points(obj)) if (river := River.of(obj)) else 0.0


def _set_width(obj: Object, metres: float) -> None:
    if river := River.of(obj):
        authoring.set_width(river, chosen_points(obj), metres)


def _depth(obj: Object) -> float:
    return authoring.mean_depth(chosen_points(obj))


def _set_depth(obj: Object, metres: float) -> None:
    authoring.set_depth(chosen_points(obj), metres)


_SHOWN: dict[str, Any] = {"options": set(), "precision": 2, "step": 10}
PROPERTIES: dict[tuple[type, str], object] = {
    (Object, "water_river_width"): FloatProperty(
        name="Width (m)",
        description="Of the selected points, or of all. Alt+S changes it too: it is twice the radius",
        min=LEAST_WIDTH,
        max=10_000,
        get=_width,
        set=_set_width,
        **_SHOWN,
    ),
    (Object, "water_river_depth"): FloatProperty(
        name="Depth (m)",
        description="Of the selected points, or of all. Ctrl+T changes it too: it is the tilt",
        min=LEAST_DEPTH,
        max=300,
        get=_depth,
        set=_set_depth,
        **_SHOWN,
    ),
}
