"""The scene's water as `simulate` takes it. What has not changed since the last reading is not read again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, NodesModifier, NodeTree, Object
from numpy.typing import ArrayLike

from ...geometry.splitting import packed, part_above, unpacked
from ...model import Array, Mesh, UsageError, tags
from ...model.attributes import DEPTH, FLOW, SHORE_DISTANCE, SURF_SHARE, WATERLINE, WAVE_CELL, WAVE_SHARE
from ...simulate.query import Water, WaterSample
from ...simulate.solids import Solids
from ...simulate.surf import Shore
from ...simulate.surfaces import Surface, Surfaces
from ...simulate.wakes.frames import Wake
from ...simulate.waves import Waves
from ..data.checksums import checksum
from ..data.compat import get_modifier_input
from ..data.meshes import read_attribute, read_mesh
from ..data.timeline import frame_rate, go_to, now, returning
from ..water import SceneWater, WaterBody, is_ground, is_water, solids, units_per_metre
from ..water.census import all_scenery, notable
from ..water.changes import depend_on, revision
from .motion import moves
from .wake_nodes import wake_modifiers
from .wake_store import StoredWake, wakes_on
from .wave_nodes import REST, UNIT_INPUT, read_table, wave_modifier

#: In metres. Keeps the vertices of a lake that ends exactly on its shore.
_SHORE_SLACK = 1e-3
_MARKS = (tags.KIND, tags.HELPER, tags.SCALE, tags.PRIORITY, tags.GROUND)


@dataclass(frozen=True, eq=False)
class SceneReading:
    """`water` is in metres, of which each is `unit` Blender units."""

    water: Water
    unit: float
    moves: bool


class _Store:
    """Keeps what was asked for between the last two sweeps."""

    def __init__(self) -> None:
        self._old: dict[Hashable, Any] = {}
        self._new: dict[Hashable, Any] = {}

    def get(self, key: Hashable, read: Callable[..., Any], *arguments: object) -> Any:
        if key not in self._new:
            self._new[key] = self._old[key] if key in self._old else read(*arguments)
        return self._new[key]

    def sweep(self) -> None:
        self._old, self._new = self._new, {}


@dataclass(frozen=True, eq=False)
class _Content:
    """A mesh as a key of the store. Comparing its arrays costs nothing the first time, unlike a checksum."""

    mesh: Mesh

    def __hash__(self) -> int:
        return hash((len(self.mesh.positions), *self.mesh.attributes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Content) and all(map(np.array_equal, self._bits(), other._bits()))

    def _bits(self) -> list[Array]:
        arrays = self.mesh.positions, self.mesh.triangles, *self.mesh.attributes.values()
        return [values.view(np.int32) for values in arrays]


@dataclass
class _Memory:
    """`reader` serves only while `state` is the scene's. The store holds nothing that undo could free."""

    state: tuple[object, ...] = ()
    frame: float = 0.0
    reader: "_Reader | None" = None
    reading: SceneReading | None = None
    store: _Store = field(default_factory=_Store)


_memory = _Memory()


def forget() -> None:
    """Free the arrays."""
    _memory.state, _memory.reader, _memory.reading, _memory.store = (), None, None, _Store()
    solids.forget()


def query_water(points: ArrayLike, time: float | None = None, depth: bool = False) -> WaterSample:
    """The water at the nearest point of the nearest visible body, for one point or for (n, 3).

    Lengths and speeds are in the scene's units. `time` is in seconds, by default the current frame's.
    """
    points = _as_points(points)
    scene = bpy.context.scene
    if time is not None and not np.isfinite(time):
        raise UsageError("the time must be a finite number of seconds")
    reading = current_water()
    with returning(scene):
        if time is None:
            time = now(scene)
        elif reading.moves:
            go_to(scene, time * frame_rate(scene))
            reading = current_water()
        sample = reading.water.query(points / reading.unit, time, depth)
    for lengths in (sample.location, sample.velocity, sample.depth, sample.immersion):
        lengths *= reading.unit
    return sample


def _as_points(given: ArrayLike) -> Array:
    try:
        points = np.array(given, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise UsageError("the points must be numbers, three for each") from error
    if points.size and points.shape[1:] != (3,):
        raise UsageError(f"the points must have the shape (n, 3), not {points.shape}")
    if not (np.abs(points) < 1e12).all():
        raise UsageError("a point is not a finite number")
    return points.reshape(-1, 3)


def current_water(without: Collection[Object] = (), unit: float | None = None) -> SceneReading:
    """The current scene's water at the current frame. `unit` is by default that of the first body."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    left_out = frozenset(obj.session_uid for obj in without)
    state = (revision(), scene.session_uid, bpy.context.view_layer.name, left_out, unit, units_per_metre())
    if _memory.reader is None or _memory.state != state or _memory.reader.is_marked_anew():
        _memory.state, _memory.reader = (), _Reader(SceneWater.of(scene, without), unit)
        depend_on(_memory.reader.parts.objects)
    if _memory.state != state or (_memory.reader.moves and _memory.frame != scene.frame_float):
        _memory.reading = _memory.reader.read(depsgraph)
        _memory.state, _memory.frame = state, scene.frame_float
    return _memory.reading


def _marks(obj: Object) -> list[object]:
    return [obj.visible_get(), *(obj.get(name) for name in _MARKS)]


def _mesh_of(evaluated: Object) -> bpy.types.Mesh:
    """An object's evaluated mesh, in any mode.

    In Edit Mode the evaluated mesh has counts but no arrays. Blender frees the copy by itself.
    """
    return evaluated.to_mesh() if evaluated.original.mode == "EDIT" else evaluated.data


def table_checksum(waves: Waves | None) -> int:
    columns = (waves.vector, waves.amplitude, waves.shift, waves.phase, waves.frequency) if waves else ()
    surf = astuple(waves.surf) if waves and waves.surf else ()
    return checksum(*columns, waves and waves.mask_depth, *surf)


def _displacing(obj: Object, depsgraph: Depsgraph) -> NodesModifier | None:
    """The first modifier of waves or wakes that shows. It has noted where the still surface lies."""
    shown = [item for item in (wave_modifier(obj), *wake_modifiers(obj)) if item and item.show_viewport]
    return shown[0] if shown and REST in _mesh_of(obj.evaluated_get(depsgraph)).attributes else None


class _Reader:
    """Reads the same objects at any frame. Solids are read when first needed, and still ones only once."""

    def __init__(self, parts: SceneWater, unit: float | None) -> None:
        self.parts, self.store = parts, _memory.store
        self.unit = unit or (parts.bodies[0].units_per_metre if parts.bodies else 1.0)
        # Few pieces of scenery have anything that could move them, and `moves` is slow.
        able = filter(solids.is_animated, parts.scenery)
        self._moving = set(filter(moves, (*parts.objects, *able)))
        self.moves = bool(self._moving)
        self._ground, self._exclusions = self._sampler(parts.solids), self._sampler(parts.exclusions)
        hidden = (obj for obj in notable(parts.scene) if is_water(obj) or is_ground(obj))
        self._marks = {obj: _marks(obj) for obj in (*parts.objects, *hidden)}
        self._has_scenery = bool(all_scenery(parts.scene))
        self._shown = self._count_shown()

    def _count_shown(self) -> int:
        return len(bpy.context.visible_objects) if self._has_scenery else 0

    def is_marked_anew(self) -> bool:
        """Whether other objects now count as water or ground.

        A script can set a custom property without Blender noticing, and hiding names no object.
        """
        return self._shown != self._count_shown() or any(
            _marks(o) != marks for o, marks in self._marks.items()
        )

    def _sampler(self, objects: list[Object]) -> Callable[[], Solids]:
        """A function that gives these objects' solids at the current frame."""
        still = solids.lazy_instances([obj for obj in objects if obj not in self._moving], self.unit)
        moving = [obj for obj in objects if obj in self._moving]
        return lambda: Solids(
            part for read in (still, solids.lazy_instances(moving, self.unit)) for part in read()
        )

    def read(self, depsgraph: Depsgraph) -> SceneReading:
        self.depsgraph = depsgraph
        self.tables: dict[tuple[NodeTree, float], Waves | None] = {}
        bodies = tuple(self._body(body) for body in self.parts.bodies)
        wakes = self._wakes()
        self.store.sweep()
        last = _memory.reading.water.surfaces if _memory.reading else None
        surfaces = last if last and tuple(last.bodies) == bodies else Surfaces(bodies, like=last)
        return SceneReading(Water(surfaces, self._ground(), self._exclusions(), wakes), self.unit, self.moves)

    def _wakes(self) -> list[Wake]:
        lying_on: dict[StoredWake, set[str]] = defaultdict(set)
        for obj in self.parts.surfaces:
            for wake in wakes_on(obj, shown=True):
                lying_on[wake].add(obj.name)
        step = 1 / frame_rate(bpy.context.scene)
        return [
            Wake(
                frames=self.store.get(wake.run, wake.frames),
                cell=wake.record["cell"],
                start=wake.record["first_frame"] * step,
                step=step,
                bodies=names,
                makers=[obj.name for obj in wake.makers],
                scale=wake.record["unit"] / self.unit,
                run=wake.run,
            )
            for wake, names in lying_on.items()
        ]

    def _waves(self, modifier: NodesModifier) -> Waves | None:
        tree, factor = modifier.node_group, get_modifier_input(modifier, UNIT_INPUT) / self.unit
        if (tree, factor) not in self.tables:
            table = read_table(tree)
            self.tables[tree, factor] = table and self.store.get(
                (table_checksum(table), factor), table.scaled, factor
            )
        return self.tables[tree, factor]

    def _body(self, body: WaterBody) -> Surface:
        obj, evaluated = body.surface, body.surface.evaluated_get(self.depsgraph)
        modifier = _displacing(obj, self.depsgraph)
        waves = self._waves(modifier) if modifier and modifier == wave_modifier(obj) else None
        factor = (get_modifier_input(modifier, UNIT_INPUT) if modifier else units_per_metre(obj)) / self.unit
        names = (WAVE_CELL, FLOW, DEPTH, WAVE_SHARE, *([SHORE_DISTANCE] if body.has_skirt else []))
        names += (WATERLINE, SURF_SHARE) if waves and waves.surf else ()
        data, matrix = _mesh_of(evaluated), np.array(evaluated.matrix_world) / self.unit
        mesh = read_mesh(data, names)
        if modifier:
            mesh, matrix = replace(mesh, positions=read_attribute(data, REST)), np.eye(4) * factor
        facts = {"name": obj.name, "waves": waves, "priority": body.priority, "is_overlay": body.is_veil}
        key = (obj.session_uid, *facts.values(), factor, matrix.tobytes(), _Content(mesh))
        return self.store.get(key, _surface, mesh, matrix, factor, facts)


def _surface(mesh: Mesh, matrix: Array, factor: float, facts: dict[str, Any]) -> Surface:
    """A mesh as a surface for the query.

    `factor` takes the mesh's lengths to metres. It ends at the shore if it has a distance to that.
    """
    positions, triangles = mesh.positions.astype(float) @ matrix[:3, :3].T, mesh.triangles
    positions += matrix[:3, 3]
    # An attribute of the artist's may have one of our names, and another type.
    values = {
        name: found[:, :2] if found.ndim == 2 else found
        for name, found in mesh.attributes.items()
        if (found.ndim == 2) == (name == FLOW)
    }
    if SHORE_DISTANCE in values:
        whole = packed(positions, triangles, values)
        pieces = part_above(whole, values[SHORE_DISTANCE].astype(float) + _SHORE_SLACK / 2)
        positions, triangles, values = pieces.points[:, :3], pieces.triangles, unpacked(pieces, values)
    lengths = {name: values[name] * factor for name in (FLOW, DEPTH, WAVE_CELL) if name in values}
    shore = None
    if {WATERLINE, SURF_SHARE, DEPTH, WAVE_CELL} <= values.keys():
        share = values[SURF_SHARE] * values.get(WAVE_SHARE, 1.0)
        shore = Shore(values[WATERLINE], np.nan_to_num(values[DEPTH]), values[WAVE_CELL], share)
    return Surface(
        shore=shore,
        positions=positions,
        triangles=triangles,
        flow=np.nan_to_num(lengths[FLOW], copy=False) if FLOW in lengths else None,
        depth=lengths.get(DEPTH),
        cell=lengths.get(WAVE_CELL),
        wave_share=values.get(WAVE_SHARE, 1.0),
        **facts,
    )
