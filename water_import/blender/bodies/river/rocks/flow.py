"""The bake that leads a river's flow round whatever stands in it."""

from collections.abc import Sequence
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Object, Scene

from .....geometry.boxes import overlap
from .....geometry.contour import used_vertices
from .....geometry.river_foam import foam_amounts
from .....model import Array, Mesh, WaterError
from .....model.attributes import DEPTH, FLOW, SHORE_DISTANCE
from .....model.mesh import transformed
from .....simulate.solids import Instances, Solids
from .....simulate.stream import unit_flow
from ....data.checksums import checksum
from ....data.compat import get_modifier_input, set_modifier_input
from ....data.meshes import fill_mesh
from ....data.objects import is_local, world_mesh
from ....data.timeline import switched_off
from ....data.transaction import upkeep_held
from ....water import SceneWater, WaterBody, still
from ....water.bakes import Record
from ....water.holders import new_holder, remove_unused
from ....water.ledger import before_undo
from ....water.solids import instance_checksums, instances_of, is_animated
from ..nodes.falls import FALL_DISTANCE
from ..nodes.mouth import ACROSS
from ..nodes.surface import ROCK_COVER, ROCK_FLOW, ROCK_FOAM, ROCKS_INPUT
from ..river import River

#: On a river's surface: its flow follows its rocks, even while an undo has taken the holder away.
_FOLLOWS = "water_follows_rocks"
#: In m/s. Slower water makes less foam at a rock.
_FROTHING_SPEED = 1.6
#: Shares of the river's depth: the least that the solver gives a rock, and the least that is shown over one.
_LEAST_SOLVED, _LEAST_SHOWN = 0.01, 0.25


def _obstacles(river: River, more: Sequence[Object] = ()) -> Instances:
    """The solids, other than its terrain, that may stand in a river."""
    parts = SceneWater.of(bpy.context.scene)
    standing = (obj for obj in parts.solids if not is_animated(obj))
    found = instances_of((obj for obj in (*standing, *more) if obj not in river.terrains), is_props=True)
    return found.only(np.flatnonzero(overlap(found.boxes, np.array(river.bounds()))))


def _rocks_checksum(river: River, obstacles: Instances) -> int:
    """A checksum of the rocks' shapes and of their places in the river.

    Moving both together does not change it.
    """
    in_river = np.linalg.pinv(np.array(river.surface.matrix_world)) @ obstacles.matrices
    rounded = Instances(obstacles.meshes, obstacles.own_boxes, in_river.round(3) + 0.0)
    return checksum(sorted(instance_checksums(rounded)))


def _course_samples(river: River) -> Array:
    line = river.valid_line()
    return (
        np.column_stack([np.gradient(line.points, axis=0), line.widths, line.depths]) / river.units_per_metre
    )


def baked_rocks(river: River) -> Object | None:
    return get_modifier_input(river.surface_modifier, ROCKS_INPUT)


def rocks_are_stale(river: River) -> bool:
    """Whether the river has changed its course since the bake. The rocks themselves are followed."""
    if (holder := baked_rocks(river)) is None:
        return False
    record = Record(holder.data)
    return record.is_wrong(bpy.context.scene, record.facts.get("inputs"), _course_samples(river))


def follow_rocks(scene: Scene, bodies: Sequence[WaterBody]) -> None:
    """Bake again each river whose rocks have moved, changed or gone."""
    if scene != bpy.context.scene:
        return
    for river in (body for body in bodies if isinstance(body, River) and body.surface_modifier):
        holder = baked_rocks(river)
        if holder or _FOLLOWS in river.surface:
            # A river that is broken keeps its bake until it is whole again.
            with suppress(WaterError):
                obstacles = _obstacles(river)
                if not holder or Record(holder.data).is_wrong(scene, _rocks_checksum(river, obstacles)):
                    _bake(river, obstacles)


def clear_rocks(river: River) -> None:
    river.surface.pop(_FOLLOWS, None)
    _drop_holder(river.surface)


def _drop_holder(surface: Object) -> None:
    if river := River.of(surface):
        holder = baked_rocks(river)
        still.release(surface)
        set_modifier_input(river.surface_modifier, ROCKS_INPUT, None)
        remove_unused([holder])


@upkeep_held()
def _bare_surface(river: River) -> Mesh:
    """The river's surface without its later modifiers."""
    still.release(river.surface)
    with switched_off([item for item in river.surface.modifiers if item != river.surface_modifier]):
        return world_mesh(river.surface, (FLOW, DEPTH, ACROSS, SHORE_DISTANCE))


def bake_rocks(river: River, more: Sequence[Object] = ()) -> None:
    """Lead the flow round the solids that stand in the river, and round `more`. Upkeep keeps it so."""
    obstacles = _obstacles(river, more)
    if not obstacles.meshes:
        raise WaterError("nothing stands in it; select your rocks too, or use Add Rocks", place=river.name)
    _bake(river, obstacles)


def _bake(river: River, obstacles: Instances) -> None:
    samples, holder = _course_samples(river), baked_rocks(river)
    if obstacles.meshes:
        # Asked first too, so that a river whose surface is off keeps its last bake.
        _require_surface(
            river, bool(river.surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons)
        )
    # A duplicate of the river shares the holder. Filling one anew leaves nothing for an undo to trip over.
    if holder is None or holder.users > 1 or not is_local(holder):
        _drop_holder(river.surface)
        holder = new_holder(bpy.data.meshes.new(f"{river.name} Rock Flow"))
        set_modifier_input(river.surface_modifier, ROCKS_INPUT, holder)
        before_undo(_drop_holder, river.surface)
    # Emptying it spares Blender the relations, which unplugging it would have it build twice.
    Record(holder.data).clear()
    holder.data.clear_geometry()
    holder.data.update()
    mesh = _changes(river, obstacles) if obstacles.meshes else Mesh(np.zeros((0, 3)), np.zeros((0, 3)))
    fill_mesh(holder.data, mesh)
    Record(holder.data).write(bpy.context.scene, _rocks_checksum(river, obstacles), samples)
    river.surface[_FOLLOWS] = True


def _require_surface(river: River, is_there: bool) -> None:
    if not is_there:
        raise WaterError("has no surface; switch its modifier on", place=river.name)


def _changes(river: River, obstacles: Instances) -> Mesh:
    """The surface's vertices, each with how the obstacles change its flow, foam and depth."""
    metre = river.units_per_metre
    mesh = _bare_surface(river)
    _require_surface(river, ACROSS in mesh.attributes)
    is_level = mesh.attributes[SHORE_DISTANCE] > FALL_DISTANCE / 2
    used, triangles = used_vertices(mesh.triangles[is_level[mesh.triangles].all(axis=1)], len(is_level))
    points, (flow, depth, across) = (
        mesh.positions[used],
        (mesh.attributes[n][used] for n in (FLOW, DEPTH, ACROSS)),
    )

    over = (points[:, 2] - Solids([obstacles]).bed(points).height) / metre
    room = np.where(over < 0, -0.2, np.nan_to_num(over, nan=np.inf))
    least = np.median(depth[depth > 0]) * _LEAST_SOLVED if (depth > 0).any() else _LEAST_SOLVED
    clear, hindered = np.maximum(depth, least), np.maximum(np.minimum(depth, room), least)
    plan = (points[:, :2] - river.origin[:2]) / metre
    before, after = (unit_flow(plan, triangles, bed, across) @ (1, 1j) for bed in (clear, hindered))
    change = (
        (after - before)
        * before.conj()
        / np.maximum(abs(before) ** 2, np.median(abs(before)) ** 2 / 4 + 1e-30)
    )

    level = np.pad(plan, ((0, 0), (0, 1)))
    foam = foam_amounts(
        level, triangles, flow[:, :2], np.minimum(room, 0.6) * (depth > 0) + 0.6 * (depth <= 0)
    )
    values = {
        ROCK_FLOW: np.column_stack([change.real.clip(-1, 2), change.imag.clip(-2, 2), np.zeros(len(used))]),
        ROCK_FOAM: _spread(foam, triangles) * np.clip(np.hypot(*flow[:, :2].T) / _FROTHING_SPEED, 0, 1) ** 2,
        ROCK_COVER: np.minimum(1 - hindered / clear, 1 - _LEAST_SHOWN),
    }
    local = transformed(points, np.linalg.pinv(np.array(river.surface.matrix_world)))
    return Mesh(local, triangles[:0], values)


def _spread(values: Array, triangles: Array) -> Array:
    """Half way to the mean of the triangles round each vertex, so that a wake has no stairs for edges."""
    corners, means = triangles.ravel(), np.repeat(values[triangles].mean(axis=1), 3)
    return (values + np.bincount(corners, means) / np.bincount(corners)) / 2
