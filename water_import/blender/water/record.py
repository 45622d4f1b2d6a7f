"""What a scene has imported. Whatever is on this record but not in the scene, the artist has deleted."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Self

import bpy
from bpy.types import Object, Scene

from ...model import tags
from ...model.report import Area
from ..data.objects import is_local
from .body import WaterBody
from .claims import CLAIM
from .door import COLLECTION
from .identity import key_of

#: On a scene: its `ImportRecord`, compressed, since a city has 130,000 entries.
RECORD = "water_imports"


def world_key(game: str, world: str) -> str:
    return f"{game}:{world}"


def world_of(obj: Object) -> str:
    return world_key(obj.get(tags.GAME), obj.get(tags.WORLD))


@dataclass
class ImportRecord:
    #: For each world's key, the keys of its objects, each with its claim as text if it has one.
    claims: dict[str, dict[str, str]] = field(default_factory=dict)
    #: For each game and world, the rectangles that were imported, in the game's metres.
    areas: dict[str, dict[str, list[list[float]]]] = field(default_factory=dict)

    @classmethod
    def of(cls, scene: Scene) -> Self:
        if RECORD not in scene:
            return cls()
        return cls(**json.loads(zlib.decompress(base64.b64decode(scene[RECORD]))))

    def areas_of(self, game: str, present: Collection[str]) -> dict[str, list[Area]]:
        """A game's imported areas, unless the scene has lost all of it. `present` are its worlds there."""
        stored = self.areas.get(game, {}) if present else {}
        return {world: [(w, s, e, n) for w, s, e, n in areas] for world, areas in stored.items()}

    def add(self, objects: Iterable[Object]) -> None:
        for obj in objects:
            self.claims.setdefault(world_of(obj), {})[key_of(obj)] = obj.get(CLAIM, "")

    def store(self, scene: Scene) -> None:
        """A Linked Copy of the scene has the same objects of a world, and so gets the same record of it."""
        self._write(scene)
        for other, worlds in _sharing_worlds(scene).items():
            theirs = self.of(other)
            for game, world in worlds:
                theirs.claims[world_key(game, world)] = self.claims.get(world_key(game, world), {})
                theirs.areas.setdefault(game, {})[world] = self.areas.get(game, {}).get(world, [])
            theirs._write(other)

    def _write(self, scene: Scene) -> None:
        scene[RECORD] = base64.b64encode(zlib.compress(json.dumps(vars(self)).encode(), 1)).decode()


def _sharing_worlds(scene: Scene) -> dict[Scene, set[tuple[str, str]]]:
    """The other scenes that hold one of this scene's collections of imported objects, with those worlds."""
    own = {child for child in scene.collection.children_recursive if COLLECTION in child}
    sharing = defaultdict(set)
    for other in bpy.data.scenes:
        if other != scene and is_local(other):
            for child in own.intersection(other.collection.children_recursive):
                if first := next((obj for obj in child.objects if tags.MATRIX in obj), None):
                    sharing[other].add((first.get(tags.GAME), first.get(tags.WORLD)))
    return sharing


def begin_record(scene: Scene, _: list[WaterBody]) -> None:
    """A scene that an earlier release imported into has no record, and starts one with what it holds."""
    if RECORD not in scene and tags.SCALE in scene:
        record = ImportRecord()
        record.add(obj for obj in scene.objects if tags.MATRIX in obj)
        record._write(scene)
