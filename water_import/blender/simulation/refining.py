"""The one sheet on which a surface's waves and wakes show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...geometry.splitting import Pieces, refined
from ...geometry.waterline import Waterline
from ...model import Array, Progress, Steps, finish, tags
from ...model.attributes import DEPTH, DEPTH_KNOWN, WATERLINE, WAVE_CELL, WAVE_SHARE
from ...simulate.fine_mesh import Grading, Survey, expected_vertices, refine_for_waves
from ...simulate.seams import Quilt, twins, with_seams_closed
from ...simulate.wakes.detail import refine_for_wakes
from ...simulate.waves import Waves
from ..data.meshes import read_attribute, write_attribute
from ..data.objects import focus_of, is_local, world_points
from ..data.remeshing import Original
from ..data.transaction import all_or_nothing
from ..water import WaterBody, bodies_in, sheets, units_per_metre
from ..water.census import notable
from ..water.stack import Stage
from .ice import frozen_surfaces, ice_of
from .motion import changes_shape
from .pieces import with_touching
from .wake_store import wakes_in, wakes_on
from .waterlines import waterline_of, write_waterline
from .wave_nodes import read_table, wave_modifier
from .wave_settings import settings_of

#: On the group of a set of waves: the `Grading` of its surfaces.
_GRADING = "water_wave_grading"
#: Edited water keeps its grading until that would take this many times the budget.
_MOST_OVERDRAFT = 2


def _tree_of(obj: Object) -> NodeTree | None:
    return (modifier := wave_modifier(obj)) and modifier.node_group


def grading_of(tree: NodeTree | None) -> Grading | None:
    """How a water's fine mesh is graded.

    None for waves from formats 1 and 2, until their water is refined again.
    """
    return Grading(*tree[_GRADING]) if tree and _GRADING in tree else None


def can_have_sheet(body: WaterBody) -> bool:
    """Water that changes its shape is subdivided evenly by the nodes of its waves instead."""
    return body.surface.visible_get() and not changes_shape(body)


def _recipe(obj: Object) -> object:
    """All that a surface's sheet depends on besides the surface."""
    tree = _tree_of(obj)
    grading, scale = grading_of(tree), np.array(obj.matrix_world.to_scale()) / units_per_metre(obj)
    waves = tree and (grading and astuple(grading), settings_of(tree).mask_depth)
    recipe = waves, sorted(wake.run for wake in wakes_on(obj)), [f"{factor:.2g}" for factor in scale]
    return (*recipe, WATERLINE) if _needs_waterline(obj) else recipe


def _needs_waterline(obj: Object) -> bool:
    """Whether surf or ice needs the exact distance to a surface's shore.

    A river has no surf, and is so narrow that its ice can go by the estimated distance.
    """
    tree = _tree_of(obj)
    return obj.get(tags.KIND) != "river" and bool(ice_of(obj) or (tree and settings_of(tree).surf))


@dataclass(frozen=True, eq=False)
class Refinement:
    """Sheets that are built but not shown yet."""

    made: list[tuple[Object, Original, Object]]
    grading: Grading | None

    def show(self, tree: NodeTree | None) -> None:
        if tree and self.grading and is_local(tree):
            tree[_GRADING] = astuple(self.grading)
        for obj, source, sheet in self.made:
            sheets.show(obj, Stage.FINE, source, sheet, _recipe(obj))


class Surfaces:
    """Surfaces that are refined together, as they are below their sheets."""

    def __init__(self, objects: Sequence[Object]) -> None:
        self.objects, self.sources = objects, sheets.surfaces_below(objects, Stage.FINE)
        self.quilt = Quilt.of([_in_metres(*pair) for pair in zip(objects, self.sources, strict=True)])

    @cached_property
    def _waterline(self) -> Waterline:
        return waterline_of(self.objects, self.sources)

    def fit(self, grading: Grading, budget: int) -> bool:
        return expected_vertices(Survey(self.quilt.mesh, grading), grading.growth) <= _MOST_OVERDRAFT * budget

    def graded_anew(self, waves: Waves, focus: Array, budget: int) -> Steps[Refinement]:
        """Refine the surfaces for these waves, finest round the focus. `focus` is in the scene's units."""
        ideal = Grading.ideal(waves, focus / units_per_metre(self.objects[0]))
        finer, grading = yield from refine_for_waves(self.quilt.mesh, ideal, budget)
        return (yield from self._built(finer, waves, grading))

    def graded_by(self, waves: Waves | None, grading: Grading | None) -> Steps[Refinement]:
        finer = refined(self.quilt.mesh, grading.too_long) if grading else self.quilt.mesh
        if not grading and any(map(_needs_waterline, self.objects)):
            finer = self._waterline.refined_near(finer)
        return self._built(finer, waves, grading)

    def _built(self, finer: Pieces, waves: Waves | None, grading: Grading | None) -> Steps[Refinement]:
        if any(map(wakes_on, self.objects)):
            yield Progress(0.4, "Refining the surface")
            wakes = wakes_in(bpy.context.scene)
            details, viewpoints = [wake.detail for wake in wakes], np.vstack([w.viewpoints for w in wakes])
            finer = refine_for_wakes(finer, details, viewpoints, max(wake.budget for wake in wakes))
        has_seams = len(self.objects) > 1 or len(twins(self.quilt.mesh)[0]) > 0
        finer = with_seams_closed(finer) if has_seams else finer
        parts, made = self.quilt.taken_apart(finer), []
        with all_or_nothing():
            for obj, source, (part, _) in zip(self.objects, self.sources, parts, strict=True):
                cells = {WAVE_CELL: grading.cell(part.points)} if grading else {}
                sheet = sheets.build(
                    f"{obj.name} Fine Mesh", source, part._replace(points=part.points[:, 3:]), cells
                )
                sheet.data.shade_smooth()
                if _needs_waterline(obj) or (waves and waves.surf and obj.get(tags.KIND) != "river"):
                    write_waterline(obj, sheet.data, part.points[:, :3], self._waterline)
                made.append((obj, source, sheet))
                yield Progress(0.6 + 0.4 * len(made) / len(parts), "Building meshes")
        if waves and has_seams:
            _match_heights(waves, finer, [points for _, points in parts], [sheet.data for *_, sheet in made])
        return Refinement(made, grading)


def _in_metres(obj: Object, source: Original) -> Pieces:
    """Three more columns keep the object's own coordinates, which its matrix might not give back exactly."""
    own = source.mesh.positions
    return Pieces.whole(np.hstack([world_points(obj, own, units_per_metre(obj)), own]), source.mesh.triangles)


def _match_heights(
    waves: Waves, whole: Pieces, parts: Sequence[Array], meshes: Sequence[bpy.types.Mesh]
) -> None:
    """Where two pieces disagree about the depth at their seam, both get the lower waves."""
    shares, gains = np.ones((2, len(whole.points)))
    for points, data in zip(parts, meshes, strict=True):
        depth, known, share = (read_attribute(data, name) for name in (DEPTH, DEPTH_KNOWN, WAVE_SHARE))
        shares[points] = 1.0 if share is None else share
        if depth is not None:
            gains[points] = waves.damping(depth if known is None else np.where(known > 0.5, depth, np.nan))
    vertices, places = twins(whole)
    own, lowest = (gains * shares)[vertices], np.full(len(whole.points), np.inf)
    np.minimum.at(lowest, places, own)
    factors = np.ones(len(whole.points))
    factors[vertices] = np.where(own > lowest[places] + 1e-4, lowest[places] / np.maximum(own, 1e-9), 1)
    for points, data in zip(parts, meshes, strict=True):
        if (factors[points] < 1).any():
            write_attribute(data, WAVE_SHARE, (shares * factors)[points])


def _needs_sheet(body: WaterBody) -> bool:
    obj, tree = body.surface, _tree_of(body.surface)
    if wakes_on(obj) or grading_of(tree) or _needs_waterline(obj):
        return True
    # The nodes of older waves subdivide a lake, and an older mesh may be fine itself.
    return bool(tree and body.own_meshes and WAVE_CELL not in obj.data.attributes)


def follow_surfaces(scene: Scene, _: Sequence[WaterBody] = ()) -> None:
    """Lay new sheets on water that has changed, and take them from water that no longer needs one."""
    if scene != bpy.context.scene:
        return
    sets: dict[NodeTree | None, list[WaterBody]] = defaultdict(list)
    modified = (obj for obj in notable(scene) if obj.modifiers and obj.type == "MESH")
    for body in bodies_in((*modified, *frozen_surfaces(scene))):
        if not is_local(body.surface):
            continue
        if not _needs_sheet(body) or changes_shape(body):
            sheets.remove(body.surface, Stage.FINE)
        elif body.surface.visible_get():
            sets[_tree_of(body.surface)].append(body)
    for tree, bodies in sets.items():
        surfaces = [body.surface for body in bodies]
        if stale := [obj for obj in surfaces if not sheets.is_current(obj, Stage.FINE, _recipe(obj))]:
            finish(_refinement(tree, Surfaces(with_touching(stale, bodies)), surfaces)).show(tree)
    # Otherwise Blender would report our looking below the sheets as a new edit.
    bpy.context.view_layer.update()


def _refinement(tree: NodeTree | None, changed: Surfaces, everything: list[Object]) -> Steps[Refinement]:
    if not (waves := tree and read_table(tree)):
        return changed.graded_by(None, None)
    grading, budget = grading_of(tree), settings_of(tree).vertex_budget
    if grading and changed.fit(grading, budget):
        return changed.graded_by(waves, grading)
    unit = units_per_metre(everything[0])
    focus = np.array([grading.x, grading.y]) * unit if grading else focus_of(bpy.context.scene)
    return Surfaces(everything).graded_anew(waves, focus, budget)
