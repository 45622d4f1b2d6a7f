"""A world remembers how it was imported, for later imports that do not say."""

import json
import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from bpy.types import Scene

from ...model import ImportOptions, tags
from ...model.options import MATCHES, declared_options
from ..water import GameFrame

Values = dict[str, str | float | bool]


class WorldMemory:
    """What a scene remembers of one game's worlds, or without a game, of all."""

    def __init__(self, scene: Scene, game: str = "") -> None:
        self._scene, self._game = scene, game
        #: The world that was imported last comes last.
        self._stored: dict[str, dict[str, Values]] = json.loads(scene.get(tags.WORLD_OPTIONS, "{}"))
        objects = {
            obj[tags.WORLD]: obj
            for obj in scene.objects
            if tags.WORLD in obj and tags.SCALE in obj and game in ("", obj.get(tags.GAME))
        }
        self._frames = {world: GameFrame.of(obj) for world, obj in objects.items()}

    @property
    def worlds(self) -> Collection[str]:
        return self._frames.keys()

    def values(self, worlds: Collection[str]) -> Values:
        """The options of those of these worlds that the scene holds. Where they differ, the latest wins."""
        stored = self._stored.get(self._game, {})
        values: Values = {}
        for world in dict.fromkeys([*(world for world in self._frames if world not in stored), *stored]):
            if world in worlds and world in self._frames:
                own = stored.get(world, {})
                values |= own | self._line_up(self._frames[world], str(own.get("match", "")))
        # Importing without scenery would take the textures from the ground of a world that has it.
        if any(stored[world].get("scenery") for world in stored if world in worlds):
            values.pop("scenery", None)
        return {name: value for name, value in values.items() if name in declared_options()}

    def complete(self, options: ImportOptions, worlds: Collection[str] | None = None) -> ImportOptions:
        """The options, with the values of these worlds, or of all, for those that they do not state."""
        values = self.values(self._frames if worlds is None else worlds)
        unstated: dict = {name: value for name, value in values.items() if not options.states(name)}
        return replace(options, **unstated)

    def frame(self, options: ImportOptions, world: str) -> GameFrame:
        """Where an import with these options, as they were given, puts this world."""
        return GameFrame.for_import(self._scene, self.complete(options, [world]))

    def remember(self, options: ImportOptions, worlds: Iterable[str]) -> None:
        """Store what an import with these options, as they were given, means for each of its worlds."""
        names = [name for name, option in declared_options().items() if option.is_remembered]
        stored = self._stored.setdefault(self._game, {})
        for world in worlds:
            used = self.complete(options, [world])
            stored.pop(world, None)
            stored[world] = {name: getattr(used, name) for name in names}
        self._scene[tags.WORLD_OPTIONS] = json.dumps(self._stored)

    def _line_up(self, frame: GameFrame, match: str) -> Values:
        """Scale and line-up are read from the objects, which may come from another file or release."""
        turned = [name for name, (_, turn) in MATCHES.items() if math.isclose(math.radians(turn), frame.turn)]
        if match not in turned:
            alike = [name for name in turned if frame.turn or math.isclose(MATCHES[name][0], frame.scale)]
            match = next(iter(alike), "")
        units = GameFrame.for_import(self._scene, ImportOptions(match=match)).scale
        return {"match": match, "scale": float(f"{frame.scale / units:.14g}")}
