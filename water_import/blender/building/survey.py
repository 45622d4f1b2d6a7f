"""What the import dialog knows of a source: its worlds at once, and a map of one of them soon after."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...decode import open_source
from ...decode.contents import Contents, read_contents
from ...decode.games import GAME_TITLES
from ...decode.overview.water_map import WaterMap
from ...model import Array, ImportOptions, Place, Steps, WaterError, World
from ...model.mesh import transformed
from ...model.source import Run
from ..data.objects import world_bounds
from ..water.frame import GameFrame

MAP_PIXELS = 400
_SLICE_SECONDS = 0.05

Region = tuple[float, float, float, float]


class Survey:
    def __init__(self, paths: Sequence[str], options: ImportOptions) -> None:
        self.paths = paths
        self.game = self.error = self.map_note = ""
        self.worlds: list[World] = []
        self.missing_files: tuple[str, ...] = ()
        self.map: WaterMap | None = None
        #: The water on the map, and the name of its world.
        self.contents: Contents | None = None
        self.world = ""
        self._mapping: Run[Contents] | None = None
        try:
            with open_source(paths, options) as source:
                self.game, self.missing_files = source.game, source.missing_files
                self.worlds = sorted(source.worlds(), key=_likeliest_first)
        except WaterError as error:
            self.error = str(error)

    @property
    def title(self) -> str:
        return GAME_TITLES.get(self.game, "")

    @property
    def places(self) -> Sequence[Place]:
        return self.map.places if self.map else ()

    def start_map(self, world: str, options: ImportOptions) -> None:
        """An earlier map of the same world stays until the new one is ready."""
        self.stop()
        if world != self.world:
            self.map = self.contents = None
        self.world, self.map_note = world, "Drawing the map"
        everywhere = replace(options, region=None, cells=None, place="", radius=ImportOptions.radius)
        self._mapping = Run(self._read(replace(everywhere, worlds=(world,), ground=False, scenery=False)))

    def _read(self, options: ImportOptions) -> Steps[Contents]:
        with open_source(self.paths, options) as source:
            contents = yield from read_contents(source, options)
        self.map = contents.water_map(MAP_PIXELS)
        return contents

    def advance(self) -> bool:
        """Work on the map for a moment. False if there was nothing to do."""
        if self._mapping is None:
            return False
        try:
            self.map_note = f"Drawing the map: {self._mapping.advance(_SLICE_SECONDS).fraction:.0%}"
            if self._mapping.is_done:
                self.contents, self.map_note, self._mapping = self._mapping.result, "", None
        except WaterError:
            self.map = self.contents = self._mapping = None
            self.map_note = "No water to show"
        return True

    def stop(self) -> None:
        """Let go of the game's files."""
        if self._mapping is not None:
            self._mapping.close()
            self._mapping = None


def _likeliest_first(world: World) -> tuple[bool, bool, int, str]:
    return not world.touched, world.interior, -sum(world.holds.values()), world.name.casefold()


def region_around_cursor(scene: bpy.types.Scene, options: ImportOptions, radius: float) -> Region:
    x, y, _ = _in_game(scene, options, np.array([scene.cursor.location]))[0].tolist()
    return x - radius, y - radius, x + radius, y + radius


def region_of_objects(
    scene: bpy.types.Scene, options: ImportOptions, objects: Sequence[bpy.types.Object]
) -> Region:
    if not objects:
        raise WaterError("select the objects whose bounds the water should touch")
    corners = _in_game(scene, options, world_bounds(objects))
    (left, bottom, _), (right, top, _) = np.sort(corners, axis=0).tolist()
    return left, bottom, right, top


def _in_game(scene: bpy.types.Scene, options: ImportOptions, points: Array) -> Array:
    return transformed(points, np.linalg.inv(GameFrame.for_import(scene, options).matrix))
