"""Which of a scene's objects can matter to upkeep. Its steps ask dozens of times, and a city has 100,000."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Object, Scene

from ...model import tags
from ..data.objects import is_alive
from .roles import SCENERY, role_of

_MARKS = frozenset((tags.KIND, tags.BAKE, tags.DRY))


class _Census:
    def __init__(self, scene: Scene) -> None:
        self.scene, self._count = scene, len(bpy.data.objects)
        self.notable: list[Object] = []
        self.scenery: list[Object] = []
        for obj in scene.objects:
            role = role_of(obj)
            if role == SCENERY:
                self.scenery.append(obj)
            if role not in ("", SCENERY) or obj.modifiers or not _MARKS.isdisjoint(obj.keys()):
                self.notable.append(obj)

    def is_current(self) -> bool:
        return self._count == len(bpy.data.objects) and all(map(is_alive, self.notable))


_open: list[_Census] = []


@contextmanager
def counted(scene: Scene) -> Iterator[None]:
    """Go through the scene only when objects come or go. Within, no plain object may be given a role."""
    _open.append(_Census(scene))
    try:
        yield
    finally:
        _open.pop()


def _census_of(scene: Scene) -> _Census | None:
    if not _open or _open[-1].scene != scene:
        return None
    if not _open[-1].is_current():
        _open[-1] = _Census(scene)
    return _open[-1]


def notable(scene: Scene) -> Iterable[Object]:
    """At least the objects that have modifiers, a bake, a dry hull, or any role but that of scenery."""
    return census.notable if (census := _census_of(scene)) else scene.objects


def all_scenery(scene: Scene) -> list[Object]:
    """The imported scenery, whether it shows or not."""
    if census := _census_of(scene):
        return census.scenery
    return [obj for obj in scene.objects if obj.get(tags.HELPER) == SCENERY and role_of(obj) == SCENERY]
