"""The scene as a camera could see it, read once. Lengths are the scene's metres."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from bpy.types import Material, Object, Scene

from ...geometry.boxes import box_around
from ...model import Array, Mesh, WaterError, tags
from ...model.attributes import DEPTH, FALL
from ...model.mesh import joined, triangle_areas
from ...model.place import plain
from ...simulate.solids import Instances
from ..data.objects import rendered, world_mesh
from ..materials.library import water_materials
from ..materials.scenery import stored_values
from ..water import bodies_in, is_water, role_of, units_per_metre
from ..water.roles import GROUND, HORIZON, SCENERY, has_shape
from ..water.solids import instances_of
from .asked import asked_of
from .sight import UP, Kind, Sight, detail_at

#: A whole world is too large to search, so only the water within this reach of the focus is.
_SEARCH_METRES = 200.0
_MOST_SCENERY_TRIANGLES = 1_500_000
_WATER_SAMPLES = 150
#: A lower fall is not worth a picture unless it is asked for.
_LEAST_FALL = 2.0
#: What an import adds to the name of a water, to tell it from others.
_NAME_ENDINGS = re.compile(r"( [0-9a-f]{8})?( LOD\d+)?$")


class Landscape:
    """`chosen` are the objects to frame. `focus` is a place to look round, instead of finding one."""

    def __init__(self, scene: Scene, chosen: Sequence[Object] = (), focus: Array | None = None) -> None:
        shown = rendered(filter(has_shape, scene.objects))
        self.asked = asked_of(scene, shown)
        self.waters = [obj for obj in shown if _is_wet(obj) and min(obj.dimensions.xy) > 0]
        if not (self.waters or chosen or self.asked.is_interior):
            raise WaterError("there is no visible water to point a camera at")
        self.unit = units_per_metre(next(iter([*self.waters, *chosen, *shown]), None))
        meshes = {obj: world_mesh(obj, (DEPTH, FALL), self.unit) for obj in self.waters}
        split = {obj: _level_and_falling(obj, mesh) for obj, mesh in meshes.items()}
        bodies = bodies_in(chosen)
        things = [obj for obj in chosen if has_shape(obj) and not bodies_in([obj])]
        named = [body.surface for body in bodies if body.surface in split] or self._named_waters()
        #: Whether water is the subject, whatever stands by it.
        self.is_about_water = bool(named) or self.asked.is_named_water
        self.own = named or [obj for obj in self.waters if tags.HELPER not in obj] or self.waters
        level, self.falls = (joined([split[obj][part] for obj in self.own]) for part in (0, 1))
        #: Round the water that is not distant, seen from above.
        self.water_box = box_around(level.positions[:, :2]) if len(level.positions) else np.zeros((2, 2))
        self.chosen = self._mesh_of(self._drawn(things))
        if chosen and not (named or len(self.chosen.triangles)):
            raise WaterError("the selected objects have no faces to frame")
        others = set(shown).difference(things, self.waters)
        self.scenery = self._drawn([obj for obj in shown if obj in others and role_of(obj) == SCENERY])
        self.marker = None if chosen or self.asked.marker is None else self.asked.marker / self.unit
        self.focus = self._find_focus(level) if focus is None else focus
        #: Places on the water round the focus, and the side of a square of that water's area.
        self.wet_places, self.water_size = _samples_near(level, self.focus)
        self._land = self._drawn([obj for obj in shown if obj in others and _is_land(obj)])
        self._levels_and_falls = list(split.values())
        extent = 0.0 if things or self.asked.is_interior else self.water_size
        self._nearest = float(np.clip(extent / 3, 10, 60))

    @cached_property
    def sight(self) -> Sight:
        meshes = {
            Kind.WATER: [part for part, _ in self._levels_and_falls],
            Kind.FALL: [part for _, part in self._levels_and_falls],
            Kind.LAND: [self._mesh_of(self._land)],
            Kind.SCENERY: [self._mesh_of(self._noticeable(self._nearest))],
            Kind.CHOSEN: [self.chosen],
        }
        return Sight(meshes, self.focus, self._nearest)

    @cached_property
    def is_indoors(self) -> bool:
        overhead = self.sight.cast(self.wet_places + UP * 0.1, UP)
        is_roofed = (overhead.is_solid & ~overhead.is_back).sum() > 0.8 * len(self.wet_places)
        return self.asked.is_interior or bool(is_roofed)

    def _named_waters(self) -> list[Object]:
        """The waters whose name, as imported, is the place's."""
        names = {obj: _NAME_ENDINGS.sub("", obj.get(tags.NAME, obj.name)) for obj in self.waters}
        return [obj for obj, name in names.items() if plain(name) == plain(self.asked.place)]

    def _drawn(self, objects: Sequence[Object]) -> Instances:
        return instances_of(objects, self.unit, counts=_hides_the_view)

    @staticmethod
    def _mesh_of(instances: Instances) -> Mesh:
        solid = instances.solid()
        return Mesh(solid.positions, solid.triangles) if solid else joined([])

    def _noticeable(self, nearest: float) -> Instances:
        """The scenery that looks largest from the focus. A town has too many triangles to take them all."""
        boxes = self.scenery.boxes
        distances = np.linalg.norm(self.focus.clip(boxes[:, 0], boxes[:, 1]) - self.focus, axis=1)
        sizes = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1) / detail_at(distances, nearest)
        rows = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 2)]
        counts = np.cumsum([len(self.scenery.meshes[row]().triangles) for row in rows])
        return self.scenery.only(rows[counts <= _MOST_SCENERY_TRIANGLES])

    def _find_focus(self, water: Mesh) -> Array:
        if len(self.chosen.triangles):
            return box_around(self.chosen.positions).mean(axis=0).astype(float)
        middles = self.scenery.boxes.mean(axis=1)
        if self.asked.is_interior and len(middles):
            return np.median(middles, axis=0)
        if not len(water.triangles):
            return (
                self.falls.positions.mean(axis=0, dtype=float) if len(self.falls.triangles) else np.zeros(3)
            )
        if self.marker is not None:
            nearest = np.linalg.norm(water.positions[:, :2] - self.marker[:2], axis=1).argmin()
            return np.append(self.marker[:2], water.positions[nearest, 2])
        if len(self.falls.triangles):
            places = places_on(self.falls, 400)
            fall = places[np.linalg.norm(places - _busiest(places, np.ones(len(places)), 20), axis=1) < 20]
            if np.ptp(fall[:, 2]) > _LEAST_FALL:
                return fall.mean(axis=0)
        depths = water.columns(DEPTH, 1, np.nan)[:, 0].take(water.triangles.T)
        shore = water.positions[water.triangles[(depths > 0).any(axis=0) & (depths <= 0).any(axis=0), 0]]
        places = np.random.default_rng(0).permutation(shore)[:400] if len(shore) else places_on(water, 400)
        furniture = _nearness(places, middles[:: len(middles) // 2000 + 1], _SEARCH_METRES / 2).sum(axis=1)
        return _busiest(places.astype(float), np.sqrt(1 + furniture), _SEARCH_METRES)


def _nearness(first: Array, second: Array, reach: float) -> Array:
    """For each pair of places, from 1 where they meet to about a third at `reach`, seen from above."""
    return np.exp(-(((first[:, None, :2] - second[:, :2]) / reach) ** 2).sum(axis=2))


def _busiest(places: Array, worth: Array, reach: float) -> Array:
    """The place for which its worth, times how many of the others lie near it, is greatest."""
    return places[(worth * _nearness(places, places, reach).sum(axis=1)).argmax()]


def places_on(mesh: Mesh, count: int) -> Array:
    """Places that are spread evenly over a mesh's faces, and are the same each time."""
    if not len(mesh.triangles):
        return np.zeros((0, 3))
    random, areas = (
        np.random.default_rng(0),
        np.cumsum(triangle_areas(mesh.positions, mesh.triangles), dtype=float),
    )
    faces = areas.searchsorted((np.arange(count) + 0.5) / count * areas[-1])
    corners = mesh.positions[mesh.triangles[random.permutation(faces)]]
    return np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), count), corners)


def _samples_near(water: Mesh, focus: Array) -> tuple[Array, float]:
    if not len(water.triangles):
        return np.zeros((0, 3)), 0.0
    distances = np.linalg.norm(water.positions[:, :2] - focus[:2], axis=1)
    first, second, third = distances.take(water.triangles.T)
    near = replace(
        water,
        triangles=water.triangles[
            np.minimum(np.minimum(first, second), third) < distances.min() + _SEARCH_METRES
        ],
    )
    # A game's water runs on under the land.
    is_wet = ~(near.columns(DEPTH, 1, np.nan)[:, 0][near.triangles] <= 0).all(axis=1)
    near = replace(near, triangles=near.triangles[is_wet]) if is_wet.any() else near
    places = places_on(near, 40 * _WATER_SAMPLES)
    distances = np.linalg.norm(places[:, :2] - focus[:2], axis=1)
    is_near = distances < distances.min() + _SEARCH_METRES
    area = triangle_areas(near.positions, near.triangles).sum() * is_near.mean()
    return places[is_near][:_WATER_SAMPLES], float(np.sqrt(area))


def _level_and_falling(obj: Object, mesh: Mesh) -> tuple[Mesh, Mesh]:
    """The part of a water that one could stand on, and its falls."""
    if obj.get(tags.KIND) == "waterfall":
        is_fall = np.ones(len(mesh.triangles), bool)
    elif FALL in mesh.attributes:
        is_fall = np.abs(mesh.columns(FALL, 3))[mesh.triangles].sum(axis=(1, 2)) > 0
    else:
        return Mesh(mesh.positions, mesh.triangles, {DEPTH: mesh.columns(DEPTH, 1, np.nan)[:, 0]}), joined([])
    first, second, third = mesh.positions[mesh.triangles.T]
    normals = np.cross(second - first, third - first)
    is_fall &= np.abs(normals[:, 2]) < 0.8 * np.linalg.norm(normals, axis=1)
    depth = {DEPTH: mesh.columns(DEPTH, 1, np.nan)[:, 0]}
    return Mesh(mesh.positions, mesh.triangles[~is_fall], depth), Mesh(
        mesh.positions, mesh.triangles[is_fall]
    )


def _is_wet(obj: Object) -> bool:
    return obj.type == "MESH" and (is_water(obj) or bool(water_materials(obj)))


def _is_land(obj: Object) -> bool:
    """Whether an object counts as land: ground, the distant land, and all that is simply the artist's."""
    return role_of(obj) in ("", GROUND) or (role_of(obj) == HORIZON and obj.get(tags.DISTANT) == "land")


def _hides_the_view(material: Material | None) -> bool:
    """Leaves do, unlike mist and glass."""
    values = stored_values(material)
    return values is None or not (values.is_effect or values.blend)
