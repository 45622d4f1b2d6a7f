"""The objects that a scene's water is made of."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import bpy
from bpy.types import Object, Scene

from ...model import tags
from ..data.objects import ancestry, rendered
from .body import WaterBody
from .census import all_scenery, notable
from .roles import has_shape, is_ground, is_water

EXCLUSIONS = "exclusions"


def bodies_in(objects: Iterable[Object]) -> list[WaterBody]:
    """The bodies that these are surfaces or parts of, each once."""
    return list(dict.fromkeys(filter(None, map(WaterBody.of, objects))))


def exclusion_collection(scene: Scene) -> bpy.types.Collection | None:
    return next((c for c in scene.collection.children_recursive if c.get(tags.HELPER) == EXCLUSIONS), None)


def exclusion_volumes(scene: Scene) -> list[Object]:
    """The closed meshes inside which there is no water."""
    collection = exclusion_collection(scene)
    return [obj for obj in collection.all_objects if obj.type == "MESH"] if collection else []


def ground_in(scene: Scene) -> list[Object]:
    """Other worlds of an import lie in the same place, hidden. What the artist marked counts even so."""
    return [obj for obj in filter(is_ground, notable(scene)) if obj.get(tags.GROUND) or obj.visible_get()]


def scenery_in(scene: Scene) -> list[Object]:
    """The imported scenery that shows."""
    return rendered(all_scenery(scene))


def _apart_from(objects: Iterable[Object], without: Collection[Object]) -> list[Object]:
    kept = {obj for obj in objects if has_shape(obj) and not any(link in without for link in ancestry(obj))}
    return sorted(kept, key=lambda obj: obj.name_full)


@dataclass(frozen=True)
class SceneWater:
    """The water that shows, with its ground and exclusion volumes, each in the order of their names."""

    bodies: list[WaterBody]
    #: Terrain, and whatever the artist has marked. Not all of it need be meshes.
    ground: list[Object]
    exclusions: list[Object]
    scene: Scene
    without: Collection[Object]

    @classmethod
    def of(cls, scene: Scene, without: Collection[Object] = ()) -> Self:
        """Gather a scene's water.

        `without` and their children play no part: a boat's own dry interior must not sink it.
        """
        bodies = bodies_in(_apart_from(rendered(filter(is_water, notable(scene))), without))
        ground = [*ground_in(scene), *(terrain for body in bodies for terrain in body.terrains)]
        return cls(
            bodies,
            _apart_from(ground, without),
            _apart_from(exclusion_volumes(scene), without),
            scene,
            without,
        )

    @cached_property
    def scenery(self) -> list[Object]:
        return _apart_from(scenery_in(self.scene), self.without)

    @property
    def solids(self) -> list[Object]:
        """All that water and boats meet."""
        return [*self.ground, *self.scenery]

    @property
    def surfaces(self) -> list[Object]:
        return [body.surface for body in self.bodies]

    @property
    def objects(self) -> list[Object]:
        return [*self.surfaces, *self.ground, *self.exclusions]
