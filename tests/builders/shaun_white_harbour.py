"""A level with a quay, warehouses and a skyline round the harbour, for the manual's picture.

`python -m builders.shaun_white_harbour FOLDER`, with `tests` on the path, writes it.
"""

import itertools
import sys

import numpy as np

from . import shaun_white as sw
from .anvil_shapes import boulder, box, together, turned
from .riders_bodies import bc1_blocks
from .riders_valley import noise


def _bricks(across, down, joint=0.12):
    """Shades (128, 128) of courses of blocks."""
    u, v = np.meshgrid(np.arange(128) / 128 * across, np.arange(128) / 128 * down)
    u += v // 1 % 2 / 2
    own = np.random.default_rng(across).uniform(0.82, 1, (down, across))[
        v.astype(int), u.astype(int) % across
    ]
    return np.where((u % 1 < joint / 2) | (v % 1 < joint), 0.6, own) + 0.04 * noise(u, v, 0.3, 3)


def _facade():
    """Colours of one storey and one bay, with its window."""
    u, v = np.meshgrid(np.arange(128) / 128, np.arange(128) / 128)
    from_middle = np.maximum(np.abs(u - 0.5) / 0.22, np.abs(v - 0.48) / 0.27)[..., None]
    is_bar = (np.minimum(np.abs(u - 0.5), np.abs(v - 0.42)) < 0.012)[..., None]
    window = np.where(is_bar | (from_middle > 0.9), 255, (52, 74, 96))
    return np.where(from_middle < 1, window, 225 * _bricks(8, 16)[..., None])


class _Level:
    def __init__(self):
        self.items, self._ids = [], itertools.count(0x1000)

    def add(self, make, *arguments, **how):
        self.items.append(make(next(self._ids), *arguments, **how))
        return self.items[-1].id

    def map(self, name, colors):
        pixels = bc1_blocks(np.broadcast_to(colors, (128, 128, 3)).clip(0, 255)).tobytes()
        return self.add(sw.spec, self.add(sw.texture, name, 2, 128, 128, pixels, srgb=True))

    def paint(self, name, tint, diffuse=0, more=None):
        return self.add(
            sw.material, name, False, (*tint, 1), diffuse=diffuse, more={110: sw.f32(0.3, 8), **(more or {})}
        )

    def mesh(self, name, *ranges, tile=3.5):
        """Its second layer shows within a metre of the water."""
        whole = together(*(solid for _, solid in ranges))
        normals = np.rint(127.5 + 127.5 * whole.normals).astype(np.uint8)
        weights = np.full((len(normals), 4), (0, 0, 255, 255), np.uint8)
        weights[whole.positions[:, 2] < -1.5, 1] = 255
        stored = {
            "flags": 64,
            "stride": 32,
            "uv_at": 24,
            "uvs": whole.uvs(tile),
            "more": {12: normals, 20: weights},
        }
        return self.add(sw.mesh, name, *((material, *solid) for material, solid in ranges), **stored)

    def place(self, name, mesh, x, y, z=0.0, degrees=0.0, size=1.0):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        axes = size * np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
        self.add(sw.entity, name, mesh, origin=np.add(sw.HARBOUR_ORIGIN, (x, y, z + 2)), axes=axes)


def write_harbour(folder):
    level, random = _Level(), np.random.default_rng(4)
    blocks, facade = level.map("Blocks", 190 * _bricks(3, 6)[..., None]), level.map("Facade", _facade())
    weed = {332: sw.f32(0.16, 0.24, 0.1, 1), 360: sw.slot(blocks)}
    stone, slate = (
        level.paint("Quay", (0.9, 0.84, 0.72), blocks, weed),
        level.paint("Slate", (0.2, 0.22, 0.27), blocks),
    )
    iron, wood = level.paint("Iron", (0.02, 0.025, 0.03)), level.paint("Wood", (0.42, 0.25, 0.13), blocks)
    tints = [
        (0.7, 0.2, 0.12),
        (0.9, 0.66, 0.3),
        (0.25, 0.48, 0.6),
        (0.85, 0.8, 0.7),
        (0.3, 0.5, 0.3),
        (0.75, 0.36, 0.2),
    ]
    walls = [level.paint(f"Wall{number}", tint, facade) for number, tint in enumerate(tints)]
    quay = level.mesh(
        "Quay", (stone, together(box((-15, 0, -8), (15, 400, -1.6)), box((-15, 0, -1.6), (15, 400, 0))))
    )
    post = turned([(0.16, 0), (0.07, 0.8), (0.05, 4.4), (0, 4.4)])
    globe = turned([(0, 4.3), (0.28, 4.55), (0.28, 4.8), (0, 5.05)])
    lamp = level.mesh(
        "Lamp", (iron, post), (level.paint("GFX_Lamp", (1, 0.85, 0.6), more={87: sw.f32(1.5)}), globe)
    )
    bollard = level.mesh("Bollard", (iron, turned([(0.22, 0), (0.18, 0.5), (0.3, 0.6), (0, 0.75)])))
    level.place("Corner", level.mesh("Corner", (stone, box((-400, 0.02, -8), (0, 400, -0.02)))), 0, 600)
    for number, x in enumerate(range(15, 400, 30)):
        level.place(f"Quay_{number}", quay, x, 600)
        level.place(f"Side_Quay_{number}", quay, 0, 615 - x - 15, -0.01, 90)
        for step in (-7.5, 7.5):
            level.place(f"Lamp_{number}", lamp, x + step, 602.5)
            level.place(f"Bollard_{number}", bollard, x + step / 2, 600.8)
            level.place(f"Side_Lamp_{number}", lamp, -2.5, 600 - x + step)
    for number, along in enumerate(range(-14, 260, 14)):
        for x, y, degrees in ((along, 618, 90), (-18, 596 - along - 14, 0)):
            height = 3.5 * random.integers(2, 6)
            parts = (
                (random.choice(walls), box((-7, -7, 0), (7, 6.9, height))),
                (slate, box((-7.3, -7, height), (7.3, 6.95, height + 0.3), 4)),
            )
            level.place(f"Warehouse_{number}", level.mesh("Warehouse", *parts), x, y, 0, degrees)
    for number, (x, y) in enumerate(random.uniform((-220, 700), (300, 950), (46, 2))):
        tower = box((-14, -14, 0), (14, 14, 3.5 * random.integers(7, 26)))
        level.place(f"Tower_{number}", level.mesh("Tower", (walls[2 + number % 2], tower)), x, y)
    piles = (
        box((x - 0.15, y - 0.15, -7), (x + 0.15, y + 0.15, 0.3)) for x in (-2, 2) for y in range(-24, 0, 3)
    )
    level.place(
        "Pier",
        level.mesh("Pier", (wood, together(box((-1.9, -24.5, -0.9), (1.9, 0, -0.6)), *piles))),
        34,
        600,
    )
    rock = level.mesh("Rock", (level.paint("Rock", (0.16, 0.15, 0.14)), boulder()))
    for number, y in enumerate(random.uniform(545, 598, 40)):
        level.place(
            f"Rock_{number}", rock, random.uniform(0.5, 4), y, -2.3, 40 * number, random.uniform(0.7, 1.8)
        )
    entity, sheet, *_ = sw.harbour()
    water = [entity, sheet, sw.material(0x9000_0002, "Gen_GFX_WaterPort_Mat")]
    sun = sw.sky_light(7, direction=(0.55, -0.6, 0.58))
    return sw.write_level(folder, [sw.cell(sw.GLOBAL_CELL, [*water, *level.items])], roots=[sun])


if __name__ == "__main__":
    write_harbour(sys.argv[1])
