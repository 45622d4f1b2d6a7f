"""Currents and flow maps, as metres a second."""

import numpy as np

from ....geometry.tiles import TileIndex
from ....model import Array
from ....model.looks.creation import CreationLook
from ...dds import dds_pixels
from ..files.folders import folded
from ..install.assets import Assets
from .cells import CELL_METRES, Velocity

#: The games do not say what their velocities measure. With this factor a lake's 0.2 to 0.5 is a drift of
#: about 0.1 m/s and a river's 2.9 runs at 0.9 m/s.
METRES_A_SECOND = 0.3
FASTEST = 4.0
#: The speed of a flow map's fullest flow.
FLOW_MAP_SPEED = 1.2

_MAP_SIDE = 64
_LARGEST_MAP = 1024
#: The red and green that fill a map away from its river, and how far compression may move them.
_FILLER, _FILLER_SLACK = (120, 0), 3


def current_of(look: CreationLook, own: Velocity) -> tuple[float, float, float]:
    """The drift along x and y and the turn about z: a cell's or reference's own, or else its type's."""
    still = (0.0, 0.0, 0.0)
    values = own or (*look.fields.get("Linear Velocity", still), *look.fields.get("Angular Velocity", still))
    x, y, turn = (METRES_A_SECOND * min(max(values[at], -1e3), 1e3) for at in (0, 1, 5))
    return x, y, turn


def flow_field(currents: Array, offsets: Array) -> Array:
    """The flow at points given from a body's centre. `currents` is one current, or one for each point."""
    flow = currents[..., :2].astype(np.float32)
    if currents[..., 2].any():
        flow = flow + currents[..., 2:] * offsets[:, 1::-1] * (-1, 1)
    speed = np.hypot(flow[..., :1], flow[..., 1:])
    flow = (flow * (FASTEST / np.maximum(speed, FASTEST))).astype(np.float32)
    return flow if flow.ndim == 2 else np.tile(flow, (len(offsets), 1))


def follows_flow_maps(look: CreationLook) -> bool:
    return bool(look.facts.get("enable_flowmap"))


def flow_map_folder(plugin_name: str) -> str:
    return f"textures/water/{folded(plugin_name)}"


class FlowMaps:
    """Skyrim Special Edition's pictures of a river's direction, one for each cell."""

    def __init__(self, assets: Assets, plugin_name: str) -> None:
        """The plugin is the one that defines the world: other worlds have cells of the same numbers."""
        self._assets = assets
        self._folder = flow_map_folder(plugin_name)
        self._maps: dict[tuple[int, int], Array | None] = {}

    def of_cell(self, x: int, y: int) -> Array | None:
        if (x, y) not in self._maps and self._assets.may_hold(self._folder):
            self._maps[x, y] = self._assets.load(f"{self._folder}/flow.{x}.{y}.dds", _velocities)
        return self._maps.get((x, y))

    def steer(self, flow: Array, points: Array, cells: Array) -> None:
        """Overwrite the flow at the points (in metres) that lie in one of the cells that has a map."""
        maps = {(x, y): one for x, y in cells.tolist() if (one := self.of_cell(x, y)) is not None}
        if not maps:
            return
        index, stacked = TileIndex(np.array(list(maps))), np.stack(list(maps.values()))
        scaled = points[:, :2] / CELL_METRES
        # A point on a border belongs to whichever side has a map.
        for nudge in ((-1, -1), (1, -1), (-1, 1), (1, 1)):
            corners = np.floor(scaled + np.multiply(nudge, 1e-4)).astype(np.int64)
            found = index.find(corners)
            inside = found >= 0
            texels = np.clip(((scaled - corners)[inside] * _MAP_SIDE).astype(np.int64), 0, _MAP_SIDE - 1)
            flow[inside] = stacked[found[inside], texels[:, 1], texels[:, 0]]


def _velocities(data: bytes) -> Array:
    """A flow map as east and north speeds, the southern row first."""
    pixels = dds_pixels(data, _LARGEST_MAP)[::-1]
    rows, columns = (np.arange(_MAP_SIDE) * size // _MAP_SIDE for size in pixels.shape[:2])
    direction, blue, alpha = np.split(pixels[rows][:, columns].astype(np.float32), [2, 3], axis=2)
    is_river = (np.abs(direction - _FILLER) > _FILLER_SLACK).any(axis=2, keepdims=True)
    direction = (direction - 128) / 127
    direction /= np.maximum(np.linalg.norm(direction, axis=2, keepdims=True), 1)
    # The game scrolls its ripples by alpha, and scales them by this root.
    return direction * is_river * alpha / 255 * np.sqrt(1.01 - blue / 255) * FLOW_MAP_SPEED
