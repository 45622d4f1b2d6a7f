"""An open rowing boat with overlapping planks, ribs, seats and a pair of oars.

Its bow points along X, and it floats with its origin at the surface. Lengths are in metres.
"""

from dataclasses import replace

import numpy as np

from ..model import Array, Mesh
from ..model.mesh import joined
from .curves import lengths_along

LENGTH, BEAM, DRAUGHT = 4.2, 1.5, 0.17
_PLANKS_A_SIDE, _PLANK_THICKNESS = 7, 0.016
_STATIONS = np.linspace(0, 1, 29)
_ACROSS, _UP = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])
_MIRRORED = np.diag([1.0, -1.0, 1.0, 1.0])


def rowing_boat() -> Mesh:
    """A rowing boat's mesh.

    Each timber is a closed shell. Its `uv` is in metres along the grain, and V's whole part numbers it.
    """
    port = [*_planks(), _gunwale(), *_ribs(), *_floorboards(), _oar()]
    starboard = [joined([timber], [_MIRRORED]) for timber in port]
    timbers = [*port, *starboard, _keel(), _transom(), *_thwarts()]
    return joined(
        [
            replace(timber, attributes={"uv": timber.attributes["uv"] + (0, number)})
            for number, timber in enumerate(timbers)
        ]
    )


def _hull(along: Array | float, up: Array | float) -> Array:
    """Points on the port side. `along` runs from 0 at the stern to 1, and `up` from 0 at the keel to 1."""
    along, up = np.broadcast_arrays(along, up)
    aft, fore = np.maximum(1 - along / 0.42, 0), np.maximum(along - 0.42, 0) / 0.58
    half_beam = BEAM / 2 * (1 - 0.34 * aft**2 - 0.985 * fore**2.4)
    keel, rim = 0.1 * aft**2, 0.52 + 0.05 * aft**2 + 0.22 * fore**2
    # The section is round amidships, and sharpens to a V at the bow.
    angle, sharpness = up * np.pi / 2, 0.12 + 0.6 * fore**2
    width = (1 - sharpness) * np.sin(angle) + sharpness * up
    height = (1 - sharpness) * (1 - np.cos(angle)) + sharpness * up
    rake = abs(1 - height) ** 2.5 * (0.55 * fore**3) + (1 - height) * (0.1 * fore - 0.1 * aft)
    x, z = (along - 0.5) * LENGTH - rake, keel + (rim - keel) * height - DRAUGHT
    return np.stack([x, half_beam * width, z], axis=-1)


def _skin(along: Array | float, up: Array | float, outwards: float) -> Array:
    """The same points, moved outwards within their section."""
    rise = _hull(along, np.add(up, 1e-3)) - _hull(along, up)
    normal = np.cross(rise, (1, 0, 0))
    return _hull(along, up) + outwards * normal / np.linalg.norm(normal, axis=-1, keepdims=True)


def _timber(*edges: Array) -> Mesh:
    """The closed shell round four lines of equally many points, given in their order round it."""
    corners = np.stack(edges, axis=1)
    here = np.arange(corners.size // 3).reshape(-1, 4)
    beside = np.roll(here, -1, axis=1)
    sides = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1).reshape(-1, 4)
    triangles = np.vstack([sides, here[0, ::-1], here[-1]])[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    positions = corners.reshape(-1, 3)
    is_inside_out = np.linalg.det(positions[triangles]).sum() < 0
    across = np.linalg.norm(corners - corners[:, :1], axis=-1)
    uv = np.column_stack([np.repeat(lengths_along(corners.mean(axis=1)), 4), across.ravel() + 0.05])
    return Mesh(positions, triangles[:, ::-1] if is_inside_out else triangles, {"uv": uv})


def _bar(line: Array, half_width: Array, half_height: Array) -> Mesh:
    """A timber of rectangular section round a line. The half sizes are vectors."""
    low, high = line - half_height, line + half_height
    return _timber(low - half_width, low + half_width, high + half_width, high - half_width)


def _planks() -> list[Mesh]:
    """The port side's planks. Each one's lower edge lies outside the plank below."""
    seams = np.linspace(0, 1, _PLANKS_A_SIDE + 1)
    return [
        _timber(
            _skin(_STATIONS, lower, _PLANK_THICKNESS * 0.7),
            _skin(_STATIONS, lower, _PLANK_THICKNESS * 1.7),
            _skin(_STATIONS, upper, _PLANK_THICKNESS),
            _skin(_STATIONS, upper, 0),
        )
        for lower, upper in zip(np.maximum(seams[:-1] - 0.02, 0), seams[1:], strict=True)
    ]


def _gunwale() -> Mesh:
    return _bar(_skin(_STATIONS, 1, 0.005), _ACROSS * 0.038, _UP * 0.02)


def _ribs() -> list[Mesh]:
    up, half_width = np.linspace(0, 1, 11), np.array([0.016, 0, 0])
    ribs = []
    for along in np.linspace(0.08, 0.88, 12):
        outer, inner = _skin(along, up, 0.004), _skin(along, up, -0.024)
        ribs.append(_timber(outer - half_width, outer + half_width, inner + half_width, inner - half_width))
    return ribs


def _floorboards() -> list[Mesh]:
    boards = []
    for y, start, end in ((0.065, 0.1, 0.8), (0.195, 0.14, 0.7), (0.325, 0.24, 0.58)):
        ends = np.array([[(along - 0.5) * LENGTH, y, 0.13 - DRAUGHT] for along in (start, end)])
        boards.append(_bar(ends, _ACROSS * 0.058, _UP * 0.008))
    return boards


def _thwarts() -> list[Mesh]:
    """The seats. Both long edges of each end at the planks."""
    thwarts = []
    for start, end in ((0.015, 0.11), (0.37, 0.43), (0.66, 0.715)):
        aft, fore = _hull(start, 0.8), _hull(end, 0.8)
        fore[2] = aft[2]
        aft, fore = (np.array([port, port * (1, -1, 1)]) for port in (aft, fore))
        thwarts.append(_timber(aft, fore, fore + _UP * 0.03, aft + _UP * 0.03))
    return thwarts


def _oar() -> Mesh:
    """The port oar, which lies on the seats with its blade aft."""
    shares = np.array([0, 0.05, 0.2, 0.3, 0.9, 0.91, 1])[:, None]
    half_widths = np.array([0.06, 0.07, 0.055, 0.02, 0.024, 0.015, 0.015])[:, None]
    half_heights = np.array([0.005, 0.006, 0.012, 0.02, 0.024, 0.015, 0.015])[:, None]
    blade, grip = (_hull(along, 0.8) * (1, 0.62, 1) + _UP * 0.055 for along in (0.17, 0.75))
    return _bar(blade + (grip - blade) * shares, _ACROSS * half_widths, _UP * half_heights)


def _keel() -> Mesh:
    """The keel, which goes on up the bow as the stem."""
    line = np.vstack([_hull(_STATIONS, 0), _hull(1, np.linspace(0, 1, 12)[1:])]) * (1, 0, 1)
    line = np.vstack([line, line[-1] + _UP * 0.09])
    outwards = np.cross(_ACROSS, np.gradient(line, axis=0))
    return _bar(line, _ACROSS * 0.028, outwards / np.linalg.norm(outwards, axis=1, keepdims=True) * 0.04)


def _transom() -> Mesh:
    """The board that closes the stern."""
    port = _skin(0, np.linspace(0.01, 1, 12), _PLANK_THICKNESS)
    starboard, thickness = port * (1, -1, 1), np.array([0.035, 0, 0])
    board = _timber(port, starboard, starboard + thickness, port + thickness)
    # Its grain runs across the boat.
    return replace(board, attributes={"uv": board.positions[:, 1:] + (0, DRAUGHT)})
