"""Rocks, buildings and plants: the Visuals of an area as props that share their models."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model import Array, DamagedDataError, Progress, Selection, Steps
from ...model.report import Area
from ...model.scatter import Scatter
from ...model.scenery import Model, Prop
from ...model.source import within
from ..anvil import class_id
from ..anvil.models import MAX_MODEL_TRIANGLES, Shape, shape_of, touch
from .entity import instance_matrices
from .install import GAME, WORLD, Install, TooMuchError
from .listing import Standing, read_objects
from .meshes import LOD_LEVELS, Level, shown_levels
from .scenery_looks import SceneryLooks

#: The whole game has about 6 million.
MAX_INSTANCES = 2_000_000
#: The key of `Report.areas` under which the areas that have scenery are remembered.
SCENERY_AREAS = f"{WORLD} scenery"

_SHOWABLE = (class_id("Mesh"), class_id("LODSelector"))
_PER_STEP = 256


class _Placed(NamedTuple):
    standing: Standing
    shape: Shape
    matrix: Array
    instances: Array | None = None


def read_scenery(
    install: Install, listed: dict[int, None], areas: Sequence[Area], selection: Selection
) -> Steps[list[Prop]]:
    install.unpacked = 0
    standing = yield from within(read_objects(install, listed, areas), 0, 0.3)
    looks = SceneryLooks(install)
    shaped = yield from within(_shapes_that_fit(install, looks, standing, selection.lod), 0.3, 0.5)
    placed = _single_placements(shaped, areas)
    placed += yield from within(_instanced(install, shaped, areas, selection), 0.5, 0.55)
    shapes = dict.fromkeys(one.shape for one in placed)
    drafts = dict.fromkeys(draft for shape in shapes for draft in shape.parts)
    install.unpacked = 0
    finished = yield from within(looks.finish(drafts, selection.texture_size), 0.55, 0.85)
    models = {}
    for number, shape in enumerate(shapes):
        yield Progress(0.85 + 0.15 * number / len(shapes), "Shaping scenery")
        models[shape] = shape.model(finished)
    for one in placed:
        if not looks.fake_rivers.isdisjoint(one.shape.parts):
            x, y = one.matrix[:2, 3]
            install.warn(one.standing.entry, f"the stream at {x:.0f}, {y:.0f} is only scenery in the game")
    install.report.areas[SCENERY_AREAS] = list(areas)
    return [_prop(one, models[one.shape]) for one in placed]


def _shapes_that_fit(
    install: Install, looks: SceneryLooks, standing: list[Standing], lod: int
) -> Steps[list[tuple[Standing, Shape]]]:
    """Read each object's shape. Meshes that are too detailed are read again, at ever coarser levels."""
    level = lod
    while True:
        install.unpacked = 0
        try:
            shaped = yield from _Shapes(install, looks, level).of(standing)
        except TooMuchError as error:
            cause, level = error.cause, level + 1
            if level >= LOD_LEVELS:
                raise
        else:
            if level > lod:
                install.report.warn(f"{cause}, so it comes at level of detail {level}; choose a smaller area")
            return shaped


class _Shapes:
    """Reads each mesh once, and makes one shape for each set of materials that it is drawn with."""

    def __init__(self, install: Install, looks: SceneryLooks, lod: int) -> None:
        self._install, self._looks, self._lod = install, looks, lod
        self._levels: dict[int, Level | None] = {}
        self._shapes: dict[tuple[int, ...], Shape | None] = {}
        self._size = 0

    def of(self, standing: list[Standing]) -> Steps[list[tuple[Standing, Shape]]]:
        shaped = []
        for done, one in enumerate(standing):
            is_new = one.visual.shown not in self._levels
            if is_new or not done % _PER_STEP:
                yield Progress(done / len(standing), "Reading meshes")
            if is_new:
                self._levels[one.visual.shown] = self._level(one)
            if (level := self._levels[one.visual.shown]) and (shape := self._shape(one, level)):
                shaped.append((one, shape))
        return shaped

    def _level(self, one: Standing) -> Level | None:
        shown = self._install.find(one.visual.shown)
        level = None
        if shown is None or shown.type in _SHOWABLE:
            level = next(shown_levels(self._install, one.visual.shown, self._lod, one.entry), None)
        if level is None:
            self._install.report.counts["models without a mesh left out"] += 1
        return level

    def _shape(self, one: Standing, level: Level) -> Shape | None:
        replacements = one.visual.replacements_at(level.number)
        materials = [replacements.get(material) or material for material, _ in level.mesh.ranges]
        if (key := (level.entry.id, *materials)) not in self._shapes:
            drawn = zip(map(self._looks.draft, materials), level.mesh.ranges, strict=True)
            ranges = [(draft, triangles) for draft, (_, triangles) in drawn if draft]
            self._shapes[key] = shape = shape_of(level.entry.name, level.mesh.decoded(), ranges)
            self._size += shape.size if shape else 0
            if self._size > MAX_MODEL_TRIANGLES:
                raise TooMuchError(
                    f"the scenery's meshes pass the limit of {MAX_MODEL_TRIANGLES:,} triangles"
                )
        return self._shapes[key]


def _single_placements(shaped: list[tuple[Standing, Shape]], areas: Sequence[Area]) -> list[_Placed]:
    by_shape = defaultdict(list)
    for one, shape in shaped:
        if not one.visual.instances:
            by_shape[shape].append(one)
    placed = []
    for shape, ones in by_shape.items():
        matrices = np.array([one.entity.matrix(one.entity.scale) for one in ones])
        near = np.flatnonzero(touch(shape.bounds(matrices), areas)).tolist()
        placed += [_Placed(ones[number], shape, matrices[number]) for number in near]
    return placed


def _instanced(
    install: Install, shaped: list[tuple[Standing, Shape]], areas: Sequence[Area], selection: Selection
) -> Steps[list[_Placed]]:
    """Place the instances that lie in these areas.

    A list of instances is one object, so it keeps those that earlier imports gave it.
    """
    all_areas = [*areas, *selection.imported.get(SCENERY_AREAS, ())]
    placed, count = [], 0
    for done, (one, shape) in enumerate(shaped):
        if not one.visual.instances:
            continue
        yield Progress(done / len(shaped), "Placing plants and stones")
        try:
            instances = instance_matrices(one.visual.instances)
        except DamagedDataError as error:
            install.skip(one.entry, error.cause)
            continue
        # The entity's scale does not apply to its instances.
        matrix = one.entity.matrix(1.0)
        bounds = shape.bounds(matrix @ instances)
        if touch(bounds, areas).any():
            instances = instances[touch(bounds, all_areas)]
            placed.append(_Placed(one, shape, matrix, instances))
            if (count := count + len(instances)) > MAX_INSTANCES:
                raise TooMuchError(
                    f"it holds more than the limit of {MAX_INSTANCES:,} plants and stones; to get scenery, "
                    "choose a smaller area"
                )
    return placed


def _prop(placed: _Placed, model: Model) -> Prop:
    entry, number = placed.standing.entry, placed.standing.number
    key, matrix = f"{GAME}:scenery:{entry.id:x}:{number}", placed.matrix
    name = f"{entry.name} {number + 1}" if number else entry.name
    facts = {"entity_id": f"{entry.id:#x}", "model": model.name}
    if placed.instances is None:
        return Prop(id=key, name=name, world=WORLD, matrix=matrix, mesh=model.mesh, model=model, facts=facts)
    return Scatter(
        id=key,
        name=name,
        world=WORLD,
        matrix=matrix,
        mesh=model.mesh,
        model=model,
        facts=facts,
        instances=placed.instances,
    )
