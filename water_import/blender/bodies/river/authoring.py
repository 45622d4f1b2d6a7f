"""Making rivers and speed markers, and setting their points' widths and depths."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import BezierSplinePoint, Collection, Curve, Material, Object, Scene, SplinePoint
from mathutils import Matrix, Vector

from ....model import Array, tags
from ....model.looks.presets import RIVER_LOOK
from ....model.mesh import transformed, translation
from ....model.river import DEPTH, LEAST_DEPTH, LEAST_WIDTH, WIDTH, Course, RiverBody, RiverSettings
from ...data.objects import new_object, require_local
from ...data.transaction import all_or_nothing
from ..drawn.authoring import new_body
from .river import River

MARKERS, MARKER = "speeds", tags.MARKER
_DEFAULTS = RiverSettings()


def points_of(curve: Curve) -> list[SplinePoint | BezierSplinePoint]:
    return [point for spline in curve.splines for point in (*spline.points, *spline.bezier_points)]


def set_course(curve: Curve, course: Course) -> None:
    """Replace a curve's splines. Its widths are in the curve's units, and its depths in metres."""
    curve.splines.clear()
    points = curve.splines.new("BEZIER").bezier_points
    points.add(len(course.points) - 1)
    for name, values in (("co", course.points), ("radius", course.widths / 2), ("tilt", course.depths)):
        points.foreach_set(name, np.ravel(values))
    if course.left is not None and course.right is not None:
        points.foreach_set("handle_left", course.left.ravel())
        points.foreach_set("handle_right", course.right.ravel())
        return
    for point in points:
        point.handle_left_type = point.handle_right_type = "AUTO"


def new_course(name: str, course: Course, collection: Collection, matrix: Array) -> Object:
    curve = bpy.data.curves.new(f"{name} Course", "CURVE")
    curve.dimensions = "3D"
    set_course(curve, course)
    obj = new_object(curve.name, curve, collection)
    obj.matrix_world, obj[tags.HELPER] = Matrix(matrix.tolist()), River.role
    return obj


@all_or_nothing()
def river_from_curve(
    curve: Object,
    terrains: Sequence[Object] = (),
    settings: RiverSettings = _DEFAULTS,
    material: Material | None = None,
    name: str = "River",
    scale: float | None = None,
    width: float = WIDTH,
    depth: float = DEPTH,
) -> River:
    """Make a curve object the course of a river, from its first point to its last, and carve `terrains`.

    The artist's own curve gets this mean `width` and this `depth`, in metres. `scale` is in units a metre.
    """
    is_own = curve is not None and curve.get(tags.HELPER) != River.role
    river = new_body(River, curve, terrains, settings, material or RIVER_LOOK, name, scale)
    if is_own:
        points = points_of(curve.data)
        if tags.OWN_CURVE in curve:
            curve[tags.OWN_CURVE]["points"] = [
                {"radius": point.radius, "tilt": point.tilt} for point in points
            ]
        curve.data.dimensions = "3D"
        for spline in curve.data.splines:
            spline.use_cyclic_u = False
        for point in points:
            point.tilt = depth
        bpy.context.view_layer.update()
        set_width(river, points, width)
    return river


def add_river(
    course: Course,
    collection: Collection,
    terrains: Sequence[Object] = (),
    settings: RiverSettings = _DEFAULTS,
    material: Material | None = None,
    name: str = "River",
    scale: float | None = None,
) -> River:
    """Make a river along a course. `course` lies in the scene's coordinates, and has automatic handles."""
    origin = course.points[len(course.points) // 2]
    with all_or_nothing():
        curve = new_course(
            name, replace(course, points=course.points - origin), collection, translation(origin)
        )
        return river_from_curve(curve, terrains, settings, material, name, scale)


def river_from_body(body: RiverBody, collection: Collection, matrix: Array, material: Material) -> River:
    """Build an imported river with its speed markers. `matrix` leads from the body's metres to the scene."""
    scale, course = float(np.linalg.norm(matrix[:3, 2])), body.course
    # The scale goes into the points, so that the river's objects have none.
    lengths = {name: getattr(course, name) * scale for name in ("points", "left", "right", "widths")}
    curve = new_course(
        body.name, replace(course, **lengths), collection, matrix @ np.diag([1 / scale] * 3 + [1])
    )
    river = river_from_curve(curve, (), body.settings, material, body.name, scale)
    places, headings = transformed(course.points, matrix), (course.right - course.left) @ matrix[:3, :3].T
    for place, heading, speed in zip(places, headings, course.speeds, strict=True):
        add_marker(river, place, heading, speed)
    return river


def metres_per_radius(river: River) -> float:
    """Blender's own measure of an object's scale, by which Apply Scale changes the radii."""
    return (
        float(np.linalg.norm(np.array(river.handle.matrix_world)[:3, :3].sum(axis=1)))
        / 3**0.5
        / river.units_per_metre
    )


def mean_width(river: River, points: Sequence[SplinePoint | BezierSplinePoint]) -> float:
    """The river's mean width in metres."""
    return 2 * metres_per_radius(river) * sum(point.radius for point in points) / max(len(points), 1)


def set_width(river: River, points: Sequence[SplinePoint | BezierSplinePoint], metres: float) -> None:
    """The points keep their proportions."""
    now, metres = mean_width(river, points), max(metres, LEAST_WIDTH)
    for point in points:
        point.radius = point.radius * metres / now if now else metres / 2 / (metres_per_radius(river) or 1)


def mean_depth(points: Sequence[SplinePoint | BezierSplinePoint]) -> float:
    return sum(abs(point.tilt) for point in points) / max(len(points), 1)


def set_depth(points: Sequence[SplinePoint | BezierSplinePoint], metres: float) -> None:
    now, metres = mean_depth(points), max(metres, LEAST_DEPTH)
    for point in points:
        point.tilt = abs(point.tilt) * metres / now if now else metres


def marker_collection(scene: Scene) -> Collection | None:
    return next((c for c in scene.collection.children_recursive if c.get(tags.HELPER) == MARKERS), None)


@all_or_nothing()
def add_marker(river: River, place: Array, heading: Array, speed: float) -> Object:
    """An arrow whose length in metres is the river's mean speed there. Any empty in its collection is one."""
    collection = marker_collection(scene := bpy.context.scene)
    require_local(collection)
    if collection is None:
        collection = bpy.data.collections.new("Speed Markers")
        collection[tags.HELPER] = MARKERS
        scene.collection.children.link(collection)
    marker = new_object("Speed", None, collection)
    marker[tags.HELPER], marker.empty_display_type, marker.show_in_front = MARKER, "SINGLE_ARROW", True
    marker.parent, marker.matrix_parent_inverse = river.handle, river.curve_matrix.inverted_safe()
    marker.location, marker.scale = place.tolist(), (speed * river.units_per_metre,) * 3
    marker.rotation_euler = Vector((*heading[:2], 0)).to_track_quat("Z", "Y").to_euler()
    return marker
