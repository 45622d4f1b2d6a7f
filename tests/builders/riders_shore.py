"""Installs with scenery: the demo's valley among woods and mountains, and a crowded square to time.

`python -m builders.riders_shore FOLDER`, with `tests` on the path, writes the valley.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from . import riders_bodies as bodies
from . import riders_scenery as rs
from . import riders_valley as valley
from .anvil_shapes import Solid, boulder, box, together, turned
from .riders import SHARED, mesh_range, quadtree, sheet
from .riders_terrain import color_blob, terrain_chunk, terrain_layer
from .riders_valley import ORIGIN, noise, smooth

SQUARE = (0, 0, 500, 500)
OBJECTS, MODELS, MATERIALS, PLANTS, SPECIES = 5000, 300, 100, 50_000, 12


def _picture(install, name, colors):
    """sRGB bytes (n, n, 3) as BC1."""
    pixels = bodies.bc1_blocks(np.clip(colors, 0, 255)).tobytes()
    return install.add(
        "TextureMap", name, bodies.texture_map(*colors.shape[:2], 2, pixels, srgb=True), SHARED
    )


def _mottled(color, seed, cells=(4, 4), contrast=0.16, side=128):
    x, y = np.meshgrid(np.arange(side) / side, np.arange(side) / side)
    periods = [(cells[0] << octave, cells[1] << octave) for octave in range(4)]
    grain = sum(noise(x * across, y * down, 1, seed + across, (across, down)) for across, down in periods)
    return np.multiply(color, 1 + contrast * grain[..., None])


def _foliage(install, name, color, seed):
    """Its cut-out is a bough: a triangle of ragged twigs."""
    u, v = np.meshgrid(np.linspace(-1, 1, 128), np.linspace(0, 1, 128))
    twigs = np.sin((v - 0.35 * np.abs(u)) * 55) + 1.5 * noise(u, v, 0.09, seed)
    is_leaf = (np.abs(u) < np.minimum(1.25 * (1 - v), 4 * v + 0.1)) & (twigs > -0.55)
    pixels = bodies.bc4_blocks(255 * is_leaf).tobytes()
    cut = install.add("TextureMap", f"{name}_Opacity", bodies.texture_map(128, 128, 6, pixels), SHARED)
    slots = {0: _picture(install, name, _mottled(color, seed)), 18: cut}
    return install.surface(
        name, "MAD_Tex1_Leaves", (), slots, threshold=128, flags=[rs.ALPHA_TEST, rs.TWO_SIDED]
    )


def _conifer(install, bark, leaves, seed, height=11.0, boughs=150):
    random = np.random.default_rng(seed)
    up = np.linspace(0.14, 0.98, boughs)
    angles, lengths = (
        2.4 * np.arange(boughs),
        height * (0.27 * (1 - up) + 0.03) * random.uniform(0.75, 1.1, boughs),
    )
    out = (
        np.column_stack([np.cos(angles), np.sin(angles), random.uniform(-0.6, -0.2, boughs)])
        * lengths[:, None]
    )
    side = np.column_stack([-np.sin(angles), np.cos(angles), random.uniform(-0.7, 0.7, boughs)])
    side, root = side * 0.42 * lengths[:, None], np.outer(up * height, (0, 0, 1))
    crown = Solid.of(
        np.stack(
            [root + side, root - side, root + out - side, root + side, root + out - side, root + out + side],
            1,
        )
    )
    uv = np.tile([(1, 0), (0, 0), (0, 1), (1, 0), (0, 1), (1, 1)], (boughs, 1))
    trunk = turned([(height / 45, -1), (0.02, height * 0.97)], 6)
    ranges = [
        (bark, bodies.vertices(trunk.positions, trunk.uvs(2), normals=trunk.normals), trunk.triangles),
        (leaves, bodies.vertices(crown.positions, uv, normals=crown.normals), crown.triangles),
    ]
    return install.add("Mesh", f"TREE_Fir_{seed}_LOD0", bodies.ranged_mesh(ranges))


def _scatter(install, name, mesh, points, sizes, random):
    """One list of instances for each tile of 128 m."""
    tiles = defaultdict(list)
    for point, size in zip(points, sizes, strict=True):
        corner = (*(point[:2] // 128 * 128 + 64), 0)
        tiles[corner].append(
            bodies.placement(point - corner, random.uniform(0, 360)) @ np.diag([size] * 3 + [1])
        )
    for number, (corner, instances) in enumerate(tiles.items()):
        install.place(f"{name}_Instances_{number}", mesh, corner, {"instances": instances}, grid=rs.SMALL)


def _painted(install, name, color, seed, shader="MAD_Tex1", **how):
    return install.surface(name, shader, slots={0: _picture(install, name, _mottled(color, seed, **how))})


def _mountains(x, y):
    x, y = x - ORIGIN[0], y - ORIGIN[1]
    warped = x + 300 * noise(x, y, 1700, 80), y + 300 * noise(x, y, 1700, 81)
    ridges = sum((1 - np.abs(noise(*warped, 2600 / 2.1**n, 82 + n))) ** 2 / 2.1**n for n in range(5))
    return ORIGIN[2] + 24 + smooth(350, 3600, np.hypot(x, y)) * 520 * ridges


def _mountain_color(x, y):
    heights = _mountains(x, y) - ORIGIN[2] + 50 * noise(x, y, 170, 90)
    color = np.array([66, 82, 52])
    for start, paint in ((90, (46, 62, 44)), (330, (112, 108, 104)), (560, (232, 236, 242))):
        color = color + (paint - color) * smooth(start, start + 90, heights)[..., None]
    return color


def wooded_valley():
    install, random = valley.valley(rs.SceneryBuilder), np.random.default_rng(5)
    install.terrain(_mountains, (-8192, -8192, 8192, 8192), [1], _mountain_color)
    install.terrain(_mountains, (-2048, 2048, 4096, 8192), [3], _mountain_color)

    def on_ground(x, y):
        return ORIGIN + np.column_stack([x, y, valley.ground(np.asarray(x, float), np.asarray(y, float))])

    x, y = random.uniform(-185, 185, 9000), random.uniform(-150, 280, 9000)
    from_water = np.minimum(np.abs(x - valley.centre(y)) - valley.half_width(y), -valley.lake_inside(x, y))
    is_wood = (
        (from_water > 7)
        & (noise(x, y, 45, 95) > random.uniform(-0.3, 0.9, len(x)))
        & (np.hypot(x - 25, y - 8) > 15)
    )
    bark = _painted(install, "Bark", (84, 66, 52), 100, "MAD_Bark", cells=(8, 1))
    for number, color in enumerate([(58, 84, 48), (78, 98, 50), (48, 74, 52)]):
        tree = _conifer(install, bark, _foliage(install, f"Needles{number}", color, 110 + number), number)
        points = on_ground(x[is_wood][number::3], y[is_wood][number::3])
        _scatter(install, f"TREE_Fir_{number}", tree, points, random.uniform(0.55, 1.35, len(points)), random)

    granite = _painted(install, "Granite", (128, 124, 118), 120, "MAD_Tex1_Rocks")
    x, y = random.uniform(-60, 60, 9000), random.uniform(-70, 90, 9000)
    from_water = np.minimum(np.abs(x - valley.centre(y)) - valley.half_width(y), -valley.lake_inside(x, y))
    points = on_ground(x, y)[(from_water > -1.5) & (from_water < 2.5)]
    for number in range(3):
        stone = install.mesh((granite, boulder(number)), name=f"ROCK_{number}_LOD0", tile=2)
        own = points[number::3]
        _scatter(install, f"ROCK_{number}", stone, own, 0.25 + 1.2 * random.random(len(own)) ** 4, random)

    logs = _painted(install, "Logs", (122, 84, 54), 130, cells=(1, 8))
    roof, glass = (
        _painted(install, "Roof", (128, 46, 36), 140, cells=(8, 1)),
        _painted(install, "Glass", (34, 42, 50), 150),
    )
    windows = together(*(box((x, -3.06, 1.2), (x + 1.1, 3.06, 2.4)) for x in (-3.2, -0.5, 2.1)))
    parts = (
        (logs, box((-4.5, -3, -3), (4.5, 3, 3))),
        (roof, box((-5, -3.6, 3), (5, 3.6, 3.15), 2.2)),
        (glass, windows),
    )
    install.place(
        "Lodge", install.mesh(*parts, name="Lodge_LOD0", tile=2), on_ground([23], [10])[0], degrees=-25
    )
    posts = (
        box((x - 0.08, y - 0.08, -4), (x + 0.08, y + 0.08, 1.1)) for x in range(-12, 13, 3) for y in (-1, 1)
    )
    rails = (box((-12, y - 0.05, 1), (12, y + 0.05, 1.12)) for y in (-1, 1))
    bridge = install.mesh(
        (logs, together(box((-12.5, -1.1, -0.25), (12.5, 1.1, 0)), *posts, *rails)), name="Bridge_LOD0"
    )
    install.place(
        "Footbridge", bridge, ORIGIN + np.array([valley.centre(22.0), 22, valley.level(22.0) + 1.7])
    )
    return install


def _rough_terrain(install, height_at, random):
    """Every tile of a level is the same, so that there are few to encode. Each is as rough as real ground."""
    nodes = {}
    for level in range(9):
        places = np.meshgrid(*[(np.arange(132) - 2) / 128] * 2)
        heights = height_at(*places) + np.pad(
            random.normal(0, 0.02 * 2 ** (8 - level) / 2, (128, 128)), 2, "wrap"
        )
        body = terrain_chunk(heights, level, color_blob(_mottled((90, 110, 60), level, side=132)))
        middle, near = 2**level // 2, 14
        for row, column in np.ndindex(*[min(2**level, 2 * near)] * 2):
            first = max(middle - near, 0)
            nodes[level, first + row, first + column] = install.add("TNLChunk", "Terrain", body)
    install.add("TerrainNodeLayer", "Terrain", terrain_layer(nodes))


def crowded_square(plants=PLANTS):
    """Within `SQUARE`: a lake, a river, and `OBJECTS` objects and so many plants."""
    install, random = rs.SceneryBuilder(), np.random.default_rng(7)
    _rough_terrain(install, lambda u, v: 48 + np.sin(2 * np.pi * u) * np.sin(2 * np.pi * v), random)
    install.lake(quadtree(0, 0, 50, 512, lambda x, y: 70 - np.hypot(x - 250, y - 120)))
    river = install.river_material()
    for number in range(4):
        install.river([mesh_range(river, sheet(75, 12, 40, 9))], at=(250, 230 + 75 * number, 50), degrees=90)

    def texture(name, side):
        levels = side * side // 2 * 4 // 3
        return install.add(
            "TextureMap", name, bodies.texture_map(side, side, 2, random.bytes(levels)), SHARED
        )

    shaders = ("MAD_Tex1", "MAD_Tex1", "MAD_Tex1", "MAD_Tex1_Rocks")
    materials = [
        install.surface(
            f"Material{number}",
            shaders[number % 4],
            [bodies.float_property(rs.HUE, number % 3 / 50), bodies.float_property(0x89D184DE, number / 500)],
            {0: texture(f"Color{number}", 1024), 1: texture(f"Normal{number}", 512)},
        )
        for number in range(MATERIALS)
    ]
    models = [
        install.mesh(
            (materials[number % MATERIALS], boulder(number, 8 + number % 14, 24)),
            (materials[number * 7 % MATERIALS], box((-0.3, -0.3, 0), (0.3, 0.3, 2))),
            name=f"Prop{number}_LOD0",
        )
        for number in range(MODELS)
    ]
    for number, (x, y) in enumerate(random.uniform(5, 495, (OBJECTS, 2))):
        body = [bodies.rigid_body(0)]
        how = {"degrees": number, "reach": 2, "ending": (bytes(130), bytes(169))}
        install.place(
            f"MAD_PRP_{number}", models[number % MODELS], (x, y, 49), more=body, level=number % 3, **how
        )
    bark = _painted(install, "Bark", (84, 66, 52), 100, "MAD_Bark")
    for number in range(SPECIES):
        tree = _conifer(
            install, bark, _foliage(install, f"Needles{number}", (58, 84, 48), number), number, 4, 400
        )
        points = random.uniform((5, 5, 49), (495, 495, 49), (plants // 4, 3))
        x, y, _ = points.T
        points = points[(np.hypot(x - 250, y - 120) > 80) & (np.abs(x - 250) > 8)][
            : len(range(number, plants, SPECIES))
        ]
        _scatter(install, f"TREE_{number}", tree, points, random.uniform(0.6, 1.3, len(points)), random)
    return install


if __name__ == "__main__":
    wooded_valley().write(Path(sys.argv[1]))
