"""What lies round the chosen water: its ground, its scenery, and the distance."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ...model import Array, Body, Ground, Helper, Selection, Steps, WaterError
from ...model.report import Area
from ...model.scenery import Prop
from ...model.source import within
from .areas import WIDE_MARGIN, merged, widened
from .ground import ground_pieces
from .horizon import Horizon, distant_water
from .install import WORLD, Install, WaterEntity
from .listing import list_objects
from .scenery import read_scenery
from .terrain import Plan, Terrain, plan_ground, terrain_of
from .tiles import Tiles

_Result = TypeVar("_Result")


class Surroundings:
    """Reads the land and the scenery round the water, in this order: `plan`, `decode_terrain`, `helpers`."""

    def __init__(self, install: Install, selection: Selection) -> None:
        self._install, self._selection, self._report = install, selection, install.report
        self._scenery_areas: list[Area] = []
        self._listed: dict[int, None] = {}
        self._tiles: Tiles | None = None
        self._plan: Plan | None = None
        self._terrain: Terrain | None = None
        self._horizon: Horizon | None = None

    def plan(self, water: Array) -> Steps[Plan | None]:
        """Choose the scenery and the ground for water within these boxes (n, 2, 3)."""
        selection, boxes = self._selection, water[..., :2]
        if selection.scenery and (selection.region or len(boxes)):
            self._scenery_areas = (
                [selection.region] if selection.region else merged(widened(boxes, WIDE_MARGIN))
            )
            self._listed = yield from self._spared(list_objects(self._install, self._scenery_areas), {})
        if self._listed and selection.region:
            boxes = np.concatenate([boxes, np.reshape(selection.region, (1, 2, 2))])
        if selection.ground and len(boxes):
            self._tiles = Tiles.of(self._install)
            if not self._tiles:
                self._report.warn(
                    "the forges hold no terrain, so the water's depth is assumed", self._install.folder
                )
            elif self._tiles.levels:
                self._plan = plan_ground(self._tiles, boxes, selection)
        return self._plan

    def decode_terrain(self) -> Steps[Terrain | None]:
        tiles, plan = self._tiles, self._plan
        if not tiles or not plan:
            return None
        self._install.unpacked = 0
        if plan.areas:
            self._report.areas[WORLD] = plan.areas
            near = dict.fromkeys([*plan.areas, *self._selection.imported.get(WORLD, ())])
            self._horizon = Horizon(tiles, list(near), plan.spacing)
            yield from within(tiles.decode([*plan.nodes, *self._horizon.nodes]), 0, 1)
        self._terrain = yield from terrain_of(tiles, plan.level, plan.nodes)
        return self._terrain

    def helpers(self, bodies: Sequence[Body], entities: Sequence[WaterEntity]) -> Steps[list[Helper]]:
        ground: list[Ground] = []
        distance: list[Helper] = []
        props: list[Prop] = []
        if self._terrain and self._plan and (bodies or self._listed):
            level = [body for body in bodies if body.kind in ("lake", "river")] or bodies
            water = np.concatenate([np.zeros((0, 3)), *map(_wet_points, level)])
            ground = yield from within(ground_pieces(self._terrain, self._plan, water), 0, 0.2)
        if self._horizon and ground:
            distance = yield from within(self._horizon.land(ground), 0.2, 0.4)
            if distance and self._selection.kinds != ("distant",):
                distance += distant_water(self._install, entities, self._horizon.near)
        else:
            self._report.areas.pop(WORLD, None)
        if self._listed:
            scenery = read_scenery(self._install, self._listed, self._scenery_areas, self._selection)
            props = yield from within(self._spared(scenery, props), 0.4, 1)
        return [*ground, *distance, *props]

    def _spared(self, scenery: Steps[_Result], nothing: _Result) -> Steps[_Result]:
        """Run a step of the scenery.

        If it fails, warn and return `nothing`, so that the water still comes.
        """
        try:
            return (yield from scenery)
        except WaterError as error:
            self._report.warn(f"the water comes without scenery: {error.cause}", self._install.folder)
            return nothing


def _wet_points(body: Body) -> Array:
    points, depth = body.world_positions, body.mesh.attributes.get("depth")
    return points if depth is None or not (depth > -0.5).any() else points[~(depth < -0.5)]
