"""Lay a baked flow anew, when its surfaces are replaced, get neighbours, or move with their world."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...geometry.boxes import overlap
from ...geometry.contour import used_vertices
from ...model import Array, Mesh, tags
from ...model.attributes import FOAM
from ...simulate.solids import Solids
from ...simulate.surfaces import Surface, Surfaces
from ..data.compat import get_modifier_input
from ..data.meshes import build_mesh, read_attribute
from ..data.objects import is_local, world_bounds, world_points
from ..data.remeshing import Original
from ..water import GameFrame, SceneWater, is_water, sheets, stack
from ..water.holders import new_holder, remove_unused
from ..water.stack import Stage
from .flow_nodes import STATES_INPUT, flow_modifier
from .flow_sheets import BakedPatch, can_be_laid_again
from .flow_store import RUN, flow_sheet, flows_in, run_of, show_flow
from .staleness import FlowRecord

#: In metres. New water that lies further above or below a flow takes no part in it.
_SAME_WATER = 1.0
_TIMING = ("First Frame", "Frame Step")
_NO_OWNER = -1


@contextmanager
def sharing_flows(scene: Scene) -> Iterator[None]:
    """Wrap the adding or moving of water. New water takes the flow where it lies, as from the horizon."""
    runs = [_Run.of(bodies) for bodies in flows_in(scene) if all(map(_can_be_shared, bodies))]
    earlier = set(map(_with_mesh, filter(is_water, scene.objects))) if runs else set()
    yield
    if runs:
        bpy.context.view_layer.update()
        bodies = SceneWater.of(scene).bodies
        new = [b.surface for b in bodies if _with_mesh(b.surface) not in earlier and not b.is_veil]
        for run in runs:
            moved = run.moved_with_world(scene)
            (moved or run).share_with(scene, new, has_moved=moved is not None)


def _with_mesh(obj: Object) -> tuple[int, int]:
    """A surface counts as new also when an import has given it another mesh, which may lie elsewhere."""
    return obj.session_uid, obj.data.session_uid


def _can_be_shared(obj: Object) -> bool:
    sheet, is_shown = flow_sheet(obj), obj.visible_get() and flow_modifier(obj).show_viewport
    return is_local(obj) and is_shown and can_be_laid_again(sheet) and sheet.users == 1


@dataclass(frozen=True, eq=False)
class _Run:
    """One bake in arrays, which outlast the objects that show it."""

    patch: BakedPatch
    #: For each triangle: the session id of the surface that shows it, and whether that is a horizon.
    shown_by: Array
    is_far: Array
    #: For each stored frame and vertex. Both are empty if the flow is steady.
    changes: Array
    foam: Array
    timing: dict[str, object]
    name: str
    record: dict[str, Any]
    #: Where the world of each imported surface lay, by its session id.
    frames: dict[int, GameFrame]

    @classmethod
    def of(cls, bodies: Sequence[Object]) -> Self:
        sheet, modifier = flow_sheet(bodies[0]), flow_modifier(bodies[0])
        patches = [BakedPatch.of(flow_sheet(obj)) for obj in bodies]
        meshes = [patch.mesh for patch in patches]
        starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
        whole = Mesh(
            np.vstack([mesh.positions for mesh in meshes]),
            np.vstack([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]),
            {
                name: np.concatenate([mesh.attributes[name] for mesh in meshes])
                for name in meshes[0].attributes
            },
        )
        counts = [len(mesh.triangles) for mesh in meshes]
        changes, foam = zip(*map(_states_of, bodies, np.diff(starts)), strict=True)
        return cls(
            # The box is a view of the sheet's memory, which goes with the sheet.
            replace(patches[0], mesh=whole, box=patches[0].box.copy()),
            np.repeat(_ids(bodies), counts),
            np.repeat([tags.HELPER in obj for obj in bodies], counts),
            np.concatenate(changes, axis=1),
            np.concatenate(foam, axis=1),
            {name: value for name, value in stack.inputs_of(modifier).items() if name in _TIMING},
            sheet[RUN],
            sheet[tags.MADE_FROM].to_dict(),
            {obj.session_uid: GameFrame.of(obj) for obj in bodies if tags.OFFSET in obj},
        )

    def moved_with_world(self, scene: Scene) -> Self | None:
        """None unless its world has another scale or place. A turned world needs a new bake."""
        surfaces = (obj for obj in filter(is_water, scene.objects) if obj.session_uid in self.frames)
        if (surface := next(surfaces, None)) is None:
            return None
        old, new = self.frames[surface.session_uid], GameFrame.of(surface)
        if old == new or old.turn != new.turn:
            return None
        shift = new.matrix[:3, 3] / new.scale - old.matrix[:3, 3] / old.scale
        mesh, unit = self.patch.mesh, self.patch.unit * new.scale / old.scale
        patch = BakedPatch(replace(mesh, positions=mesh.positions + shift), self.patch.box + shift[:2], unit)
        places = np.frombuffer(self.record["places"]).reshape(-1, 3) + shift
        return replace(self, patch=patch, record=self.record | {"places": places.tobytes(), "metre": unit})

    def share_with(self, scene: Scene, new: Sequence[Object], has_moved: bool) -> None:
        box = self.patch.box * self.patch.unit
        heirs = [obj for obj in new if overlap(world_bounds([obj])[:, :2], box)]
        heirs = [obj for obj in heirs if run_of(obj) in (None, self.name)]
        if not heirs and not has_moved:
            return
        present = {obj.session_uid: obj for obj in filter(is_water, scene.objects)}
        staying = [obj for obj in present.values() if run_of(obj) == self.name and obj not in heirs]
        sources = zip([*staying, *heirs], sheets.surfaces_below([*staying, *heirs], Stage.FLOW), strict=True)
        if not (takers := {obj: source for obj, source in sources if len(source.mesh.triangles)}):
            return
        owners = self._owners(takers, heirs, ~np.isin(self.shown_by, list(present)))
        for obj, source in takers.items():
            is_own = owners == obj.session_uid
            if not has_moved and np.array_equal(is_own, self.shown_by == obj.session_uid):
                continue
            for modifier in stack.modifiers_at(obj, Stage.FLOW):
                remove_unused(stack.remove(modifier))
            if is_own.any():
                patch, states = self._part(is_own, obj.name)
                sheet = patch.sheet_over(obj, source)
                sheet[RUN], sheet[tags.MADE_FROM] = self.name, self.record
                show_flow(obj, sheet, states, self.timing)
                if has_moved:
                    # Its sources went along with the world.
                    FlowRecord(scene, [obj]).accept_motion()

    def _owners(self, takers: Mapping[Object, Original], heirs: Sequence[Object], is_gone: Array) -> Array:
        """For each triangle, the session id of the surface that is to show it."""
        mesh, unit = self.patch.mesh, self.patch.unit
        bodies = [
            Surface(positions=world_points(obj, source.mesh.positions, unit), triangles=source.mesh.triangles)
            for obj, source in takers.items()
        ]
        surfaces, middles = Surfaces(bodies), mesh.positions[mesh.triangles].mean(axis=1)
        found = surfaces.over(middles, Solids())
        if (is_outside := found < 0).any():
            found[is_outside] = surfaces.nearest_edge(middles[is_outside])[0]
        nearest = _ids(takers)[surfaces.owner[found]]
        levels = np.array([np.median(body.positions[:, 2]) for body in bodies])[surfaces.owner[found]]
        lies_on = ~is_outside & (np.abs(levels - middles[:, 2]) < _SAME_WATER)
        # Flooded land goes to the nearest water, but the horizon floods nothing.
        return np.select(
            [self.is_far & ~lies_on, self.is_far | is_gone, lies_on & np.isin(nearest, _ids(heirs))],
            [_NO_OWNER, nearest, nearest],
            self.shown_by,
        )

    def _part(self, chosen: Array, name: str) -> tuple[BakedPatch, Object | None]:
        """The chosen triangles, and the holder of their states if the flow has any."""
        mesh = self.patch.mesh
        used, triangles = used_vertices(mesh.triangles[chosen], len(mesh.positions))
        values = {label: column[used] for label, column in mesh.attributes.items()}
        patch = replace(self.patch, mesh=Mesh(mesh.positions[used], triangles, values))
        if not len(self.changes):
            return patch, None
        stored = Mesh(
            self.changes[:, used].reshape(-1, 3), np.zeros((0, 3)), {FOAM: self.foam[:, used].ravel()}
        )
        return patch, new_holder(build_mesh(f"{name} Flow States", stored))


def _states_of(obj: Object, vertices: int) -> tuple[Array, Array]:
    if not (states := get_modifier_input(flow_modifier(obj), STATES_INPUT)):
        return np.zeros((0, vertices, 3)), np.zeros((0, vertices))
    changes, foam = (read_attribute(states.data, name) for name in ("position", FOAM))
    return changes.reshape(-1, vertices, 3), foam.reshape(-1, vertices)


def _ids(objects: Iterable[Object]) -> Array:
    return np.array([obj.session_uid for obj in objects], np.int64)
