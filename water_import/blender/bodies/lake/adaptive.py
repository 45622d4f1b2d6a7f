"""Bake every lake's surface from one quadtree, finer near the camera's path and along the shores."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Scene

from ....geometry.quadtree import Focus, Leaves, quadtree_leaves
from ....geometry.rings import distance_to, segments_of, subdivided, winding
from ....model import Array, Mesh, WaterError
from ....model.lake import COPLANAR
from ....model.mesh import transformed
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.meshes import build_mesh, replace_mesh
from ...data.objects import is_local
from ...data.stamps import SLOTS, edits_of, sign
from ...data.timeline import returning, switched_off
from ...data.transaction import upkeep_held
from ...water import still
from ...water.bakes import Record
from ..drawn.authoring import placeholder_mesh
from .exact import ARC_SAG, compacted, dilated, triangulated
from .lake import Lake, lakes_in
from .nodes.surface import IS_GRID, LOSER_REACH

#: A leaf is at most about one eighth of its distance from the camera.
_CAMERA_REACH = 8.0
_MOST_CAMERA_SAMPLES = 100


@dataclass(frozen=True)
class LeafSizes:
    """Leaf widths in metres: in open water, along the shore, and at the camera."""

    leaf: float = 24.0
    shore: float = 3.0
    finest: float = 0.75


@dataclass(frozen=True, eq=False)
class _Shape:
    lake: Lake
    shoreline: Array
    rim: Array


def bake_adaptive(scene: Scene, detail: LeafSizes | None = None) -> Array:
    """Replace the live grids of the scene's lakes. Gives each leaf's box (n, 2, 3), from bed to crest."""
    detail = detail or LeafSizes()
    lakes = [lake for lake in lakes_in(scene) if is_local(lake.surface)]
    if not lakes:
        raise WaterError("the scene has no lake; Make Editable turns imported water into one")
    _require_untouched(lakes)
    levels = [[_shape(lake) for lake in level] for level in _by_level(lakes)]
    camera = _camera_path(scene)
    trees = [_leaves(shapes, camera, detail) for shapes in levels]
    boxes = []
    for shapes, leaves in zip(levels, trees, strict=True):
        # One triangulation serves all lakes of a level, so no crack can open between two of them.
        edges = np.concatenate([part for shape in shapes for part in (shape.shoreline, shape.rim)])
        longest = detail.shore * shapes[0].lake.units_per_metre
        weld = 1e-3 * shapes[0].lake.units_per_metre
        points, triangles = triangulated(subdivided(edges, longest), leaves.corners, weld)
        owners = _owners(points[triangles].mean(axis=1), shapes)
        for number, shape in enumerate(shapes):
            _freeze(shape.lake, *compacted(points, triangles[owners == number]))
            Record(shape.lake.surface).write(scene, _fingerprint(shape.lake))
        extents = np.array([shape.lake.bounds()[:, 2] for shape in shapes])
        boxes.append(leaves.bounds(extents.min(), extents.max()))
    return np.concatenate(boxes)


def is_baked(lake: Lake) -> bool:
    return bool(get_modifier_input(lake.surface_modifier, "Baked"))


def bake_is_stale(lake: Lake) -> bool:
    return is_baked(lake) and Record(lake.surface).is_stale(bpy.context.scene, _fingerprint(lake))


def clear_adaptive(scene: Scene) -> None:
    """Go back to the live grids."""
    lakes = [lake for lake in lakes_in(scene) if is_baked(lake) and is_local(lake.surface)]
    _require_untouched(lakes)
    for lake in lakes:
        replace_mesh(lake.surface, build_mesh(lake.name, placeholder_mesh()))
        set_modifier_input(lake.surface_modifier, "Baked", False)
        Record(lake.surface).clear()


def _require_untouched(lakes: Sequence[Lake]) -> None:
    for lake in lakes:
        data = lake.surface.data
        # A new mesh takes over the material slots.
        if data.polygons and (lake.surface.vertex_groups or edits_of(data) - {SLOTS}):
            raise WaterError(
                "you have edited its mesh, which this would replace; convert it to a mesh or delete it first",
                place=lake.name,
            )


def _fingerprint(lake: Lake) -> str:
    return lake.fingerprint(lake.basin, lake.origin.round(3).tolist())


def _by_level(lakes: Sequence[Lake]) -> list[list[Lake]]:
    """Coplanar lakes together, each list with its winner first."""
    levels: list[list[Lake]] = []
    for lake in sorted(lakes, key=lambda lake: lake.level):
        if not levels or lake.level - levels[-1][-1].level >= COPLANAR * lake.units_per_metre:
            levels.append([])
        levels[-1].append(lake)
    return [sorted(level, key=lambda lake: lake.precedence) for level in levels]


def _shape(lake: Lake) -> _Shape:
    rings, scale = lake.valid_rings(), lake.units_per_metre
    rim = dilated(rings, lake.basin.dilation / 2 * scale, ARC_SAG * scale)
    if not rim:
        raise WaterError("the shore encloses no water", place=lake.name)
    return _Shape(lake, segments_of(dilated(rings, 0)), segments_of(rim))


def _camera_path(scene: Scene) -> Array:
    camera = scene.camera
    if camera is None:
        return np.zeros((0, 3))
    if not (camera.animation_data or camera.parent or camera.constraints or scene.timeline_markers):
        return np.array([camera.matrix_world.translation])
    path = []
    with returning(scene):
        for frame in np.unique(
            np.linspace(scene.frame_start, scene.frame_end, _MOST_CAMERA_SAMPLES).astype(int)
        ):
            scene.frame_set(int(frame))
            path.append(tuple(scene.camera.matrix_world.translation))
    return np.array(path)


def _leaves(shapes: Sequence[_Shape], camera: Array, detail: LeafSizes) -> Leaves:
    lake = shapes[0].lake
    scale = lake.units_per_metre
    shore = subdivided(np.concatenate([shape.shoreline for shape in shapes]), detail.shore * scale)[:, 0]
    foci = (
        Focus(camera - (0, 0, lake.level), detail.finest * scale, _CAMERA_REACH),
        Focus(np.pad(shore, ((0, 0), (0, 1))), detail.shore * scale),
    )
    return quadtree_leaves(np.concatenate([shape.rim for shape in shapes]), detail.leaf * scale, foci)


def _owners(points: Array, shapes: Sequence[_Shape]) -> Array:
    """Water goes to the first lake that has it, and a skirt to the nearest shore, as on the live grids."""
    owners, nearest = np.full(len(points), -1), np.full(len(points), np.inf)
    for number, shape in enumerate(shapes):
        distance = np.where(winding(points, shape.rim) > 0, 0.0, np.inf)
        on_skirt = (distance == 0) & (winding(points, shape.shoreline) <= 0)
        if len(shapes) > 1:
            distance[on_skirt] = distance_to(points[on_skirt], shape.shoreline)
        wins = distance < nearest * LOSER_REACH
        owners[wins], nearest[wins] = number, distance[wins]
    return owners


@upkeep_held()
def _freeze(lake: Lake, points: Array, triangles: Array) -> None:
    """Let the surface's own modifier cut the exclusions and measure depth once, and keep what it gives."""
    surface = lake.surface
    still.release(surface)
    on_water = np.column_stack([points, np.full(len(points), lake.level)])
    local = transformed(on_water, np.linalg.inv(np.array(surface.matrix_world)))
    turned = triangles[:, ::-1] if surface.matrix_world.is_negative else triangles
    replace_mesh(surface, build_mesh(lake.name, Mesh(local, turned, {IS_GRID: np.ones(len(local))})))
    set_modifier_input(lake.surface_modifier, "Baked", not len(triangles))
    with switched_off([item for item in surface.modifiers if item != lake.surface_modifier]):
        frozen = bpy.data.meshes.new_from_object(surface.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    frozen.materials.clear()
    replace_mesh(surface, frozen)
    sign(frozen)
    set_modifier_input(lake.surface_modifier, "Baked", True)
