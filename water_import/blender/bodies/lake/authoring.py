"""Making lakes, islands and exclusion volumes."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, Object, Scene
from mathutils import Matrix

from ....geometry.convex import prism
from ....model import Array, tags
from ....model.lake import COPLANAR, NATURAL, LakeBody, LakeSettings, Spline
from ....model.looks.presets import DEFAULT_LOOK
from ....model.mesh import transformed, translation
from ...data.meshes import build_mesh
from ...data.objects import new_object, require_local
from ...data.transaction import all_or_nothing
from ...data.transforms import move_origin
from ...water import units_per_metre
from ...water.scene import EXCLUSIONS, exclusion_collection
from ..drawn.authoring import new_body
from ..drawn.terrain import ground_heights, terrains_under
from .lake import Lake


def add_spline(curve: Any, spline: Spline, smooth: bool = False) -> None:
    """Add a closed spline to a curve's data. `smooth` gives a polygon's points automatic handles."""
    flat = np.pad(spline.points, ((0, 0), (0, 1)))
    added = curve.splines.new("BEZIER" if smooth or spline.left is not None else "POLY")
    added.use_cyclic_u = True
    if added.type == "POLY":
        added.points.add(len(flat) - 1)
        added.points.foreach_set("co", np.pad(flat, ((0, 0), (0, 1)), constant_values=1).ravel())
        return
    points = added.bezier_points
    points.add(len(flat) - 1)
    points.foreach_set("co", flat.ravel())
    if spline.left is not None and spline.right is not None:
        for side, handles in (("handle_left", spline.left), ("handle_right", spline.right)):
            points.foreach_set(side, np.pad(handles, ((0, 0), (0, 1))).ravel())
        return
    for point in points:
        point.handle_left_type = point.handle_right_type = "AUTO"


def new_shore(
    name: str, splines: Sequence[Spline], collection: Collection, matrix: Array, smooth: bool = False
) -> Any:
    curve = bpy.data.curves.new(f"{name} Shore", "CURVE")
    # A flat curve keeps its points level however they are dragged.
    curve.dimensions = "2D"
    for spline in splines:
        add_spline(curve, spline, smooth)
    shore = new_object(curve.name, curve, collection)
    shore.matrix_world, shore[tags.HELPER] = Matrix(matrix.tolist()), "shore"
    return shore


@all_or_nothing()
def lake_from_curve(
    shore: Object,
    terrains: Sequence[Object] = (),
    settings: LakeSettings = NATURAL,
    material: Material | None = None,
    name: str = "Lake",
    scale: float | None = None,
) -> Lake:
    """Make a curve object the shore of a lake, and carve it into `terrains`.

    The largest spline is the shore, the others are islands, and their height is the water's level.
    `scale` is in units a metre, by default the scene's.
    """
    lake = new_body(Lake, shore, terrains, settings, material or DEFAULT_LOOK, name, scale)
    for spline in shore.data.splines:
        spline.use_cyclic_u = True
    shore.lock_rotation = (True, True, False)
    level_with_points(shore)
    return lake


def level_with_points(shore: Object) -> None:
    """The water lies at the height of the shore's origin, so bring that to points that lie elsewhere."""
    points = [
        point.co[:3] for spline in shore.data.splines for point in (*spline.points, *spline.bezier_points)
    ]
    if not points or shore.data.dimensions == "2D" or shore.mode != "OBJECT" or shore.data.users > 1:
        return
    turn = np.array((shore.matrix_world if shore.parent else shore.matrix_basis).to_3x3())
    heights = np.array(points) @ turn[2]
    if heights.min() > COPLANAR or heights.max() < -COPLANAR:
        move_origin(shore, np.linalg.pinv(turn) @ (0, 0, np.median(heights)))


def add_lake(
    points: Array,
    level: float,
    collection: Collection,
    settings: LakeSettings = NATURAL,
    material: Material | None = None,
) -> Lake:
    """A lake whose shore runs smoothly through `points` (n, 2), carved into any terrain plainly under it.

    On a terrain it lies just under the lower part of its shore; elsewhere at `level`.
    """
    scene = bpy.context.scene
    bpy.context.evaluated_depsgraph_get()
    terrains = terrains_under(scene, points)
    if not np.isnan(heights := ground_heights(terrains, points)).all():
        level = float(np.nanquantile(heights, 0.2)) - settings.bank.beach_height * units_per_metre()
    centre = points.mean(axis=0)
    with all_or_nothing():
        shore = new_shore("Lake", [Spline(points - centre)], collection, translation([*centre, level]), True)
        return lake_from_curve(shore, terrains, settings, material)


def _scaled(spline: Spline, scale: float) -> Spline:
    handles = (side if side is None else side * scale for side in (spline.left, spline.right))
    return Spline(spline.points * scale, *handles)


def lake_from_body(body: LakeBody, collection: Collection, matrix: Array, material: Material) -> Lake:
    """Build an imported lake. `matrix` leads from the body's metres to the scene."""
    scale = float(np.linalg.norm(matrix[:3, 2]))
    # The scale goes into the points, so that the lake's objects have none.
    shore = new_shore(
        body.name, [_scaled(body.shore, scale)], collection, matrix @ np.diag([1 / scale] * 3 + [1])
    )
    return lake_from_curve(shore, (), body.settings, material, body.name, scale)


def add_island(lake: Lake, points: Array) -> None:
    """Add a smooth island through `points` (n, 2) of the scene."""
    on_water = np.column_stack([points, np.full(len(points), lake.level)])
    local = transformed(on_water, np.linalg.inv(np.array(lake.handle.matrix_world)))
    add_spline(lake.handle.data, Spline(local[:, :2]), smooth=True)
    lake.handle.data.update_tag()


@all_or_nothing()
def add_exclusion(scene: Scene, centre: Sequence[float], size: Sequence[float]) -> bpy.types.Object:
    """A box that holds no water. Any closed mesh put in its collection does the same."""
    collection = exclusion_collection(scene)
    require_local(collection)
    if collection is None:
        collection = bpy.data.collections.new("Water Exclusions")
        collection[tags.HELPER] = EXCLUSIONS
        scene.collection.children.link(collection)
    half = np.asarray(size) / 2
    box = prism(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half[:2], -half[2], half[2])
    volume = new_object("Exclusion", build_mesh("Exclusion", box), collection)
    volume.location = centre
    volume.display_type, volume.hide_render = "WIRE", True
    volume[tags.HELPER] = "exclusion"
    return volume
