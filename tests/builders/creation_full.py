"""A Fallout 4 install of the real one's proportions: a master of 330 MB under 200 plugins."""

import numpy as np

from . import creation as build

SIDE = 192
#: The part of the world that players visit, where nearly all references are.
MAP_SIDE = 62
EXTERIOR_REFERENCES, PERSISTENT_REFERENCES, INTERIORS, REFERENCES_AN_INTERIOR = 700_000, 30_000, 1_000, 270
PLUGINS, CELLS_A_PLUGIN, REFERENCES_A_CHANGED_CELL = 200, 25, 12
MASTER_SIZE = 330_000_000
WORLD, SEA, LAKE, POND, STATIC = 0x3C, 0x18, 0x801, 0x900, 0xA00
FIRST_CELL, FIRST_REFERENCE = 0x10000, 0x100000
SEA_LEVEL = 450.0


def hills(random, knots, samples):
    """Smooth noise over the whole world."""
    at = np.linspace(0, knots - 1, samples)
    weights = np.maximum(1 - abs(at[:, None] - np.arange(knots)), 0).astype(np.float32)
    return weights @ random.standard_normal((knots, knots), np.float32) @ weights.T


def terrain(random, side):
    """Heights in steps of 8 units, 57.6% of them under the sea as in the Commonwealth."""
    samples = 32 * side + 1
    steps = sum(
        size * hills(random, knots * side // SIDE, samples)
        for knots, size in ((7, 500), (25, 130), (97, 30), (500, 5))
    )
    return np.round(steps - np.quantile(steps[::16, ::16], 0.576) + SEA_LEVEL / 8)


def land(form, steps, random):
    """A LAND of about 3 KB, with normals before its heights and colours after."""
    normals = np.dstack([*np.gradient(steps), np.full((33, 33), 120)]) + random.integers(-4, 5, (33, 33, 3))
    colours = np.repeat(random.integers(160, 256, 33 * 11, np.uint8), 9)
    fields = build.sub("VNML", normals.astype(np.int8).tobytes()), build.height_field(steps * 8)
    flags = build.packed("DATA", "I", 3)
    return build.record(
        "LAND", form, flags, *fields, build.sub("VCLR", colours.tobytes()), flags=build.COMPRESSED
    )


class References:
    """One in 1,500 places water, and one in 32 has a field before its base."""

    def __init__(self, first_form):
        self.form = first_form
        self.plain = build.reference(0, STATIC, scale=1.0, parent=(0x14, 0))
        self.named = build.reference(0, STATIC, first=build.sub("EDID", "SomeNamedReference"))

    def take(self, count, grid=(0, 0), level=0.0):
        records = []
        for form in range(self.form, self.form + count):
            if form % 1500 == 0:
                position = (4096 * grid[0] + form % 4093, 4096 * grid[1] + form % 4001, level)
                records.append(build.reference(form, POND, position, (0, 0, form)))
            else:
                model = self.plain if form % 32 else self.named
                records.append(model[:12] + form.to_bytes(4, "little") + model[16:])
        self.form += count
        return b"".join(records)


def cell_form(x, y, side):
    return FIRST_CELL + 2 * ((y + side // 2) * side + x + side // 2)


def commonwealth(**values):
    return build.World(WORLD, "Commonwealth", "Commonwealth", (0.0, SEA_LEVEL), SEA, **values)


def master(random, side, times):
    map_side = 2 * (MAP_SIDE * side // SIDE // 2)
    steps, references = terrain(random, side), References(FIRST_REFERENCE)
    world = commonwealth(extra=build.sub("RNAM", bytes(120)) * 8000)
    world.add_persistent(0xF000, references.take(PERSISTENT_REFERENCES * times, (40, 40)))
    counts = random.multinomial(EXTERIOR_REFERENCES * times, random.dirichlet(np.ones(map_side**2))).tolist()
    for row, column in np.ndindex(side, side):
        x, y = column - side // 2, row - side // 2
        own = steps[32 * row : 32 * row + 33, 32 * column : 32 * column + 33]
        on_map = min(x, y) >= -map_side // 2 and max(x, y) < map_side // 2
        placed = references.take(counts.pop(), (x, y), 8 * own.mean()) if on_map else b""
        # As in the real world, about 500 cells hold lakes at some 50 heights.
        has_lake = on_map and (x // 4 + 3 * (y // 4)) % 7 == 0
        lake = {"height": 400 * (8 * own.mean() // 400 + 1), "water_type": LAKE} if has_lake else {}
        form = cell_form(x, y, side)
        world.add(form, (x, y), land(form + 1, own, random), placed, **lake)
    rooms = [
        build.cell(
            0x4000 + room, None, references.take(REFERENCES_AN_INTERIOR), editor_id=f"Room{room}", height=0
        )
        for room in range(INTERIORS * times)
    ]
    waters = [build.water(SEA, "ExtOceanWater", build.fallout4_visual(depth=3007))]
    waters += [build.water(LAKE + index, f"Water{index}", build.fallout4_visual()) for index in range(41)]
    bases = [build.activator(POND, "Water1024", LAKE)]
    bases += [build.activator(0x2000 + index, f"Switch{index}", None) for index in range(2000)]
    contents = [*waters, *bases, *rooms, bytes(world)]
    other = build.record("NPC_", 0x3000, build.sub("DATA", bytes(3000)))
    rest = build.group("NPC_", 0, other * ((MASTER_SIZE * times - sum(map(len, contents))) // len(other)))
    return build.plugin("fallout4", rest, *contents, flags=build.MASTER)


def mod(random, side):
    """A plugin that changes a block of cells somewhere on the map."""
    references = References(0x01000800)
    world = commonwealth().add_persistent(0xF000, references.take(20))
    west, south = random.integers(-MAP_SIDE // 2, MAP_SIDE // 2 - 5, 2).tolist()
    for x, y in ((west + index % 5, south + index // 5) for index in range(CELLS_A_PLUGIN)):
        world.add(cell_form(x, y, side), (x, y), references.take(REFERENCES_A_CHANGED_CELL, (x, y), 9000))
    ponds = build.activator(0x01000801, "Lever", None)
    return build.plugin("fallout4", ponds, world, masters=["Fallout4.esm"])


def write_install(folder, times=1):
    """`times` multiplies the cells, the references and the plugins."""
    random, side = np.random.default_rng(0), 2 * round(SIDE * times**0.5 / 2)
    build.write(folder / "Data" / "Fallout4.esm", master(random, side, times))
    names = [
        build.write(folder / "Data" / f"Mod{index}.esp", mod(random, side)).name
        for index in range(PLUGINS * times)
    ]
    build.write(folder / "plugins.txt", "".join(f"*{name}\n" for name in names))
