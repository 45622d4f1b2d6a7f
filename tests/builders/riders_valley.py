"""The demo valley: a river runs south through rapids and falls into a lake.

Run `python -m builders.riders_valley` with `tests` on the path to write water_import/samples/valley anew.
Everything here is in metres from the middle of the waterfall's lip, and from the lake's level.
"""

from functools import cache
from pathlib import Path

import numpy as np
import zstandard

from . import riders_bodies as bodies
from .riders import SHARED, InstallBuilder, grid_faces, mesh_range, quadtree

FOLDER = Path(__file__).resolve().parents[2] / "water_import" / "samples" / "valley"
ORIGIN = np.array([1280.0, 2208.0, 640.0])
BOX = (1088, 2048, 1472, 2496)
FALL_HEIGHT, FALL_RUN = 2.6, 2.6
SOURCE = 168.0

#: x, y, radius and height over the water. They leave a channel down the river's middle.
_BOULDERS = [
    *[
        (-5.4, 5.5, 1.7, 1.0),
        (5.8, 9, 2.0, 1.2),
        (-4.6, 15, 1.4, 0.7),
        (7.5, 19, 1.5, 0.9),
        (-2.6, 26, 1.7, 0.9),
    ],
    *[
        (9.6, 31, 1.7, 1.0),
        (-1.0, 39, 1.5, 0.8),
        (11, 47, 2.1, 1.3),
        (-8.6, -0.4, 2.8, 3.7),
        (8.8, -0.2, 3.0, 3.9),
    ],
    *[(-10.5, -4.5, 2.4, 1.6), (11.5, -4.8, 2.3, 1.5), (-11, -10, 1.9, 1.4), (8.6, -12, 1.7, 1.3)],
    *[(14.5, -12, 2.0, 1.2), (12.2, -15, 1.3, 0.6), (-15, -9.5, 2.0, 1.3), (-4.2, -0.9, 1.9, 3.0)],
]


def smooth(start, end, values):
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def _hashed(*whole_numbers):
    """0 to 1, by integer arithmetic, so that it is the same everywhere."""
    mixed = np.zeros(1, np.uint64)
    for number in whole_numbers:
        mixed = (mixed + np.atleast_1d(number).astype(np.int64).view(np.uint64) + np.uint64(1)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(40)) / 2**24


@cache
def _gradients(seed):
    return np.exp(2j * np.pi * _hashed(seed, *np.indices((64, 64))))


def noise(x, y, size, seed, period=(64, 64)):
    """Gradient noise of about -1 to 1, which repeats after `period` cells."""
    x, y = np.broadcast_arrays(x / size, y / size)
    column, row = np.floor(x).astype(int), np.floor(y).astype(int)
    x, y = x - column, y - row
    total = 0
    for right in (0, 1):
        for up in (0, 1):
            slope = _gradients(seed)[(column + right) % period[0], (row + up) % period[1]]
            weight = smooth(1 - right, right, x) * smooth(1 - up, up, y)
            total = total + weight * (slope.real * (x - right) + slope.imag * (y - up))
    return total * 1.8


def centre(y):
    return 5 * smooth(4, 45, y) - 17 * smooth(50, 105, y) + 42 * smooth(100, 180, y)


def half_width(y):
    return (6.8 + 2.2 * smooth(2, 25, y) + 0.9 * np.sin(y / 11)) * (1 - 0.8 * smooth(70, SOURCE, y))


def bow(x, y):
    """How far upstream the lip lies, and less so the lines across the river that are near it."""
    ragged = 1.7 * np.exp(-((x - 1) ** 2) / 22) + 0.55 * np.sin(x * 0.85 + 1) - 0.14 * x - 0.6
    return ragged * np.exp(-(y**2) / 500)


def level(y):
    """The water's height along the river: a gentle fall, three rapids, the waterfall, and the lake at 0."""
    rapids = 0.6 * smooth(11, 19, y) + 0.8 * smooth(32, 41, y) + 0.9 * smooth(62, 74, y)
    lip = 1 - np.clip(-y / FALL_RUN, 0, 1) ** 1.8
    return FALL_HEIGHT * lip + 0.012 * np.maximum(y, 0) + rapids


def lake_inside(x, y):
    """Roughly the metres from the lake's shore; negative on land."""
    bowl = (1 - np.hypot((x + 6) / 66, (y + 66) / 54)) * 56 + 5 * noise(x, y, 34, 1)
    cove = (1 - np.hypot((x - 1) / 22, (y + 24) / 25)) * 22 + 1.2 * noise(x, y, 9, 2)
    return np.minimum(np.logaddexp(bowl / 3, cove / 3) * 3, -y - 1 + np.abs(x) * 0.1)


def _outside_river(x, y):
    return np.hypot(x - centre(y), np.maximum(y - SOURCE + 6, 0)) - half_width(y) + 0.7 * noise(x, y, 7, 3)


def _hills(x, y, away):
    x, y = x + 14 * noise(x, y, 90, 4), y + 14 * noise(x, y, 90, 5)
    ridges, weight = 0, 1
    for octave, size in enumerate((150, 66, 29, 13)):
        crest = (1 - np.hypot(noise(0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x, size, 10 + octave), 0.06)) ** 2
        ridges, weight = ridges + crest * weight * (size / 150) ** 1.05, np.clip(crest * 1.5, 0.25, 1)
    rise = smooth(2, 135, away)
    outcrops = smooth(0.15, 0.5, noise(x, y, 19, 21)) * smooth(5, 16, away) * smooth(75, 45, away)
    crags = np.abs(noise(x, y, 5.5, 20)) * (
        smooth(0.75, 1.1, ridges) * smooth(0.05, 0.3, rise) + 1.6 * outcrops
    )
    crags += 0.9 * outcrops
    behind = smooth(-70, -10, y)
    return rise * (10 + 25 * ridges) + smooth(1, 30, away) * 2.6 * ridges + 1.1 * crags * behind


@cache
def boulders():
    """Those placed one by one, and more along the banks."""
    count = np.arange(44)
    y = 3 + 95 * _hashed(count, 1) ** 1.4
    side = np.where(count % 2, 1, -1)
    x = centre(y) + side * (half_width(y) - 1.3 + 4 * _hashed(count, 2) ** 2)
    radius = 1.1 + 1.3 * _hashed(count, 3) ** 2
    return [*_BOULDERS, *zip(x, y, radius, radius * 0.55 + 1.3 * _hashed(count, 2) ** 2, strict=True)]


def _with_boulders(x, y, heights):
    """Each is the lowest of some tilted planes, so that it has facets."""
    for number, (at_x, at_y, radius, top) in enumerate(boulders()):
        near = (np.abs(x - at_x) < 2.2 * radius) & (np.abs(y - at_y) < 2.2 * radius)
        if near.any():
            faces = np.arange(9)
            angles = faces * 2.4 + 6.3 * _hashed(number, 4) + 0.5 * _hashed(number, faces, 5)
            along = (x[near, None] - at_x) * np.cos(angles) + (y[near, None] - at_y) * np.sin(angles)
            cap = (along + 0.1 * radius) * 0.95
            wall = (along - radius * (0.45 + 0.3 * _hashed(number, faces, 6))) * 2.6
            drop = np.where(faces < 3, cap, wall).max(axis=1)
            water = level(at_y) if at_y > 2 else 0
            heights[near] = np.maximum(heights[near], water + top + 0.3 * radius - drop)
    return heights


def ground(x, y):
    river, lake = _outside_river(x, y), -lake_inside(x, y)
    away = np.minimum(np.hypot(np.maximum(river, 0), np.minimum(y, 0)), np.maximum(lake, 0))
    close = smooth(60, 20, away) * smooth(-60, -35, y)
    lumps = (0.16 * noise(x, y, 5, 6) + 0.05 * noise(x, y, 1.9, 7) * smooth(14, 5, away)) * close

    # The step that makes the waterfall is a cliff at the river, and fades into a slope on either side.
    step_width = 1.6 + 0.32 * np.maximum(np.abs(x) - 9, 0)
    along = y - bow(np.clip(x, -11, 11), y)
    edge = along + 0.2 + 1.3 * noise(x, y, 6, 8) * smooth(6, 11, np.abs(x))
    upland = level(np.maximum(along, 0)) * smooth(-step_width, step_width * 0.4, edge)
    bank = 0.6 * smooth(0, 2.2, river) + 0.06 * np.clip(river, 0, 20) - 1.05 * smooth(0, -4.5, river)
    bank = np.where(
        river < 0, np.minimum(bank, river * 0.22).clip(-1.05), np.maximum(bank, river.clip(0, 1) * 0.25)
    )
    shore = np.where(lake < 0, -5.5 * smooth(0, -52, lake) - 1.0 * (1 - np.exp(lake.clip(None, 0) / 7)), 0)
    shore += 1.3 * (1 - np.exp(-lake.clip(0) / 4)) - 1.2 * np.exp(-(x**2) / 40 - (y + 5) ** 2 / 30)
    low = shore + (bank - shore) * smooth(-step_width, 0, edge)
    return _with_boulders(x, y, upland + low + lumps + _hills(x, y, away))


def ground_color(x, y):
    """sRGB bytes for a tile's samples: gravel along the water, meadow above, and rock where it is steep."""
    heights = ground(x, y)
    slope = np.hypot(*np.gradient(heights, 0.5))
    above = heights - np.where(_outside_river(x, y) < -lake_inside(x, y), level(y - bow(x, y)), 0)
    broad, ragged = noise(x, y, 41, 70), noise(x, y, 6.5, 71)
    color = np.array([72, 84, 50])
    for share, paint in [
        (smooth(-0.1, 0.5, broad + 0.25 * ragged), (104, 106, 64)),
        (smooth(17, 30, heights + 7 * broad), (120, 114, 72)),
        (smooth(1.15, 0.75, above + 0.45 * ragged), (84, 72, 52)),
        (smooth(0.75, 0.45, above + 0.3 * ragged), (146, 135, 112)),
        (smooth(-0.8, -3.5, above), (104, 96, 74)),
        (smooth(0.62, 0.85, slope + 0.12 * ragged), (122, 116, 108)),
    ]:
        color = color + (paint - color) * share[..., None]
    # Far from the water one colour to a block of texels is enough, and keeps the file small.
    blocks = color.reshape(33, 4, 33, 4, 3).mean(axis=(1, 3)).repeat(4, axis=0).repeat(4, axis=1)
    away = np.minimum(_outside_river(x, y), -lake_inside(x, y))[::4, ::4].repeat(4, axis=0).repeat(4, axis=1)
    return np.rint(np.where(((away > 45) | (away < -12))[..., None], blocks, color))


def river_flow(x, y):
    """Down the river, as a share of full flow: quick in rapids and in the middle, and parted by boulders."""
    heading = -(np.gradient(centre(y), axis=0) / np.gradient(y, axis=0) + 1j)
    heading /= np.abs(heading)
    slope = (level(y + 1) - level(y - 1)) / 2
    speed = np.minimum(0.5 + 5 * slope, 0.9) * (
        1 - 0.75 * smooth(0.45, 1.15, np.abs(x - centre(y)) / half_width(y))
    )
    turned = 1
    for at_x, at_y, radius, _ in _BOULDERS[:8]:
        place = (x - at_x + 1j * (y - at_y)) / heading
        turned = turned - np.conj(
            (0.7 * radius) ** 2 * np.conj(place) ** 2 / np.maximum(np.abs(place), radius) ** 4
        )
    flow = heading * speed * turned
    return flow / np.maximum(np.abs(flow), 1)


def _river_grid():
    """Rows run from the foot of the waterfall upstream, so the water is one surface down to the lake."""
    rows = [np.linspace(-FALL_RUN, 0, 6)[:-1], np.arange(0, 50, 0.625), np.arange(50, SOURCE, 2.0)]
    across, y = np.meshgrid(np.linspace(-1, 1, 33), np.concatenate(rows))
    x = centre(y) + across * (half_width(y) + 1.6)
    flow = river_flow(x, y)
    return np.stack([x, y + bow(x, y), level(y)], axis=-1), np.stack([flow.real, flow.imag], axis=-1)


def _add_strip(install, name, material, points, uv, colors=255, lods=(1,)):
    at = np.rint(points.mean(axis=(0, 1)))
    meshes = []
    for step in lods:
        rows = np.unique(np.append(np.arange(0, len(points), step), len(points) - 1))
        own = points[rows, ::step]
        shape = (own - at).reshape(-1, 3), grid_faces(*own.shape[:2])
        meshes.append(
            bodies.ranged_mesh([mesh_range(material, shape, uv[rows, ::step].reshape(-1, 2), colors=colors)])
        )
    name = f"River_Mesh_generation_[18,20]_PACK_{name}"
    install.entity(name, [install.visual(meshes, name)], at=ORIGIN + at)


def _white_with_alpha(alpha):
    return np.column_stack([np.full((alpha.size, 3), 255), np.rint(255 * alpha.ravel())])


def _add_waterfall(install, material):
    across, along = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(1, -0.6, 17))
    x = across * 7.6
    y = -along * FALL_RUN
    ropes = (0.5 + 0.5 * noise(x, along * 0.5, 1.3, 30)) * smooth(-0.3, 0.7, along)
    points = np.stack(
        [x, y + bow(x, y) - 0.12 - 1.1 * ropes, level(y) + 0.04 + 0.1 * ropes - 0.2 * smooth(0.9, 1, along)],
        -1,
    )
    uv = np.stack([x / 5, along * 0.55], axis=-1)
    # The lip is glassy, and breaks into white sooner along some streaks than along others.
    alpha = smooth(-0.5, 0.9, along + 0.5 * noise(x, 0.5, 1.3, 30)) * smooth(1, 0.85, np.abs(across))
    _add_strip(install, "3_Waterfall", material, points, uv, _white_with_alpha(alpha))


def _add_skirt(install, material):
    across, out = np.meshgrid(np.linspace(-1, 1, 49), np.linspace(1, 0, 21) ** 1.4)
    x = across * (7.6 + 5 * out)
    y = -FALL_RUN - 0.2 - out * (17 - 8 * across**2)
    boil = 0.5 * smooth(0.17, 0.03, out) * (0.7 + 0.5 * noise(x, y, 1.1, 31))
    trails = 1 + 0.7 * noise(across * 9, y / 2.5, 2.2, 32)
    alpha = 0.26 * smooth(1, 0, out) ** 2 * trails + 0.9 * smooth(0.36, 0.1, out / trails)
    alpha = alpha.clip(0, 1) * smooth(1, 0.7, np.abs(across))
    points, uv = np.stack([x, y + bow(x, y), 0.03 + boil], axis=-1), np.stack([x / 4.2, -y / 6], axis=-1)
    _add_strip(install, "4_Skirt", material, points, uv, _white_with_alpha(alpha))


def _paint_lake(x, y):
    x, y = x - ORIGIN[0], y - ORIGIN[1]
    inside = lake_inside(x, y)
    # The water reaches well under the banks, so that it is the ground that draws the shore.
    coverage = 255 * smooth(-4.5, -1.5, inside) * smooth(0.5, -2, y)
    outwards = x + 1j * (y - 12)
    outwards /= np.maximum(np.abs(outwards), 1)
    jet = np.exp(-((x / (8 - 0.3 * np.minimum(y, 0))) ** 2)) * np.clip(1 + y / 32, 0, 1)
    # Clear mountain water near the fall, and the game's default lake further out.
    far = smooth(-35, -110, y)
    amounts = (0.1 + 3.9 * far) / 40, (2.2 - 1.7 * far) / 100, 5 * far / 40
    shoreward = inside - lake_inside(x + 1, y) + 1j * (inside - lake_inside(x, y + 1))
    shoreward /= np.maximum(np.abs(shoreward), 1e-3)
    ripples = smooth(9, 0, inside) * smooth(-8, -25, y) * (coverage > 0)
    # A direction without a magnitude says nothing, and would only make the file larger.
    outwards, shoreward = outwards * (jet > 0.002), shoreward * (ripples > 0.002)
    return (
        (127 + 127 * outwards.real, 127 + 127 * outwards.imag, 230 * jet, coverage),
        (*(255 * np.sqrt(amount) for amount in amounts), coverage),
        (127 + 127 * shoreward.real, 127 + 127 * shoreward.imag, 170 * ripples, 48),
    )


def _tile(size, cells, seed, octaves=3):
    """Seamless noise of unit spread; `cells` are those of its coarsest octave, across and down."""
    x, y = np.meshgrid(np.arange(size) / size, np.arange(size) / size)
    total = 0
    for octave in range(octaves):
        period = cells[0] << octave, cells[1] << octave
        total = total + noise(x * period[0], y * period[1], 1, seed + octave, period) * 0.7**octave
    return total / total.std()


def _add_materials(install):
    def texture(name, values, texture_format=6):
        stored = np.rint(values * 255).clip(0, 255).astype(np.uint8)
        pixels = bodies.bc4_blocks(stored).tobytes() if texture_format == 6 else bodies.white_bc3(stored)
        return install.add(
            "TextureMap", name, bodies.texture_map(*stored.shape, texture_format, pixels), SHARED
        )

    lace = 0.62 - 0.24 * np.sqrt(np.abs(_tile(128, (7, 7), 40, 2))) + 0.11 * _tile(128, (5, 5), 44)
    churn = 0.75 * _tile(128, (4, 4), 52, 5) - np.abs(_tile(128, (7, 7), 48))
    churn = 0.62 * smooth(-0.9, 0.9, churn) ** 2 + 0.3 * smooth(-3.0, 0.2, churn)
    foam, mask = (
        texture("Valley Foam", lace),
        texture("Valley Foam Mask", 0.5 + 0.15 * _tile(64, (3, 3), 56, 2)),
    )
    return (
        install.river_material(foam, mask),
        install.waterfall_material(texture("Valley Cascade", 0.5 + 0.15 * _tile(128, (9, 1), 60))),
        install.skirt_material(texture("Valley Skirt Foam", churn, 5)),
    )


def valley(builder=InstallBuilder):
    install = builder()
    river, waterfall, skirt = _add_materials(install)
    points, flow = _river_grid()
    for number, rows in enumerate([slice(85, None), slice(43, 86), slice(0, 44)]):
        _add_strip(install, number, river, points[rows], (flow[rows] + 1) / 2, lods=(1, 4))
    _add_waterfall(install, waterfall)
    _add_skirt(install, skirt)

    def inside(x, y):
        return lake_inside(np.array([x - ORIGIN[0]]), np.array([y - ORIGIN[1]]))[0] + 4

    squares = quadtree(1024, 2048, ORIGIN[2], 512, inside, smallest=16)
    install.lake(squares, _paint_lake, "WaterVisualEntity_009_010", at=ORIGIN)
    install.terrain(
        lambda x, y: ground(x - ORIGIN[0], y - ORIGIN[1]) + ORIGIN[2],
        BOX,
        [8],
        lambda x, y: ground_color(x - ORIGIN[0], y - ORIGIN[1]),
    )
    return install


if __name__ == "__main__":
    valley().write(FOLDER, compress=zstandard.ZstdCompressor(level=19).compress)
