"""A level with the proportions of level 01, every cell's objects in random order.

Published: 253 cells (66 of them raw) with 45,032 objects of 23,961 ids, among them 6,861 entities, 3,843
copies of 1,012 materials and 221 selectors, in 658 MB. Textures, meshes and the 32,000 chunks are the level's
share of the whole game's. The spread of sizes is ours.
"""

import numpy as np

from . import shaun_white as sw

CELLS, RAW_CELLS = 253, 66
#: Distinct ids, copies and mean bytes.
POPULATION = {
    "entity": (6861, 6861, 1500),
    "material": (1012, 3843, 0),
    "selector": (221, 221, 0),
    "mesh": (1075, 2520, 50_000),
    "texture": (1700, 6380, 105_000),
    "spec": (1700, 6380, 0),
    "other": (11_139, 18_574, 13_000),
}
_POOL_SIZE = 4 << 20


class _Maker:
    def __init__(self, scale, random):
        self.random = random
        self.ids = {
            kind: [0x1000_0000 * (place + 1) + number for number in range(max(round(count * scale), 1))]
            for place, (kind, (count, _, _)) in enumerate(POPULATION.items())
        }
        # Both pools pack to about 0.57, which with the raw cells gives the published size of the file.
        self.texels = random.integers(0, 7, _POOL_SIZE, np.uint8).tobytes()
        vertices = random.integers(0, 256, (_POOL_SIZE // 32, 32), np.uint8)
        vertices[:, 12:] = random.integers(0, 256, (40, 20), np.uint8)[random.integers(0, 40, len(vertices))]
        self.vertices = vertices.tobytes()

    def sizes(self, kind):
        spread = self.random.lognormal(0, 1.0, len(self.ids[kind]))
        return np.minimum(spread / spread.mean() * POPULATION[kind][2], _POOL_SIZE // 2).astype(int).tolist()

    def pick(self, kind, count=1):
        return [self.ids[kind][place] for place in self.random.integers(0, len(self.ids[kind]), count)]

    def make(self, kind, object_id, size):
        start, name = int(self.random.integers(_POOL_SIZE // 2)), f"{kind}_{object_id:08X}"
        filler = (self.texels if kind == "texture" else self.vertices)[start : start + size]
        match kind:
            case "entity":
                targets = self.pick("selector" if object_id % 20 == 0 else "mesh")
                return sw.entity(object_id, name, sw.unknown_component(filler), *targets)
            case "material":
                return sw.material(object_id, name, water=False, diffuse=self.pick("spec")[0])
            case "selector":
                return sw.selector(object_id, *self.pick("mesh", 3))
            case "mesh":
                return sw.mesh_of_compiled(object_id, name, filler, self.pick("material", 1 + object_id % 6))
            case "texture":
                return sw.texture(object_id, name, 2, 256, 256, filler)
            case "spec":
                return sw.spec(object_id, self.pick("texture")[0])
        return sw.item("SoundData", object_id, name, filler)


def write_midtown(folder, scale=1.0, seed=1):
    """`scale` multiplies every count and leaves sizes alone. The only water is the harbour."""
    random = np.random.default_rng(seed)
    maker = _Maker(scale, random)
    cells = [[] for _ in range(max(round(CELLS * scale), 2))]
    raw = np.arange(len(cells)) < len(cells) * RAW_CELLS // CELLS
    # Raw cells are a quarter of the cells but hold a sixth of the chunks.
    weights = np.where(raw, 0.53, 1.0)
    for kind, (_, copies, _) in POPULATION.items():
        items = [maker.make(kind, *pair) for pair in zip(maker.ids[kind], maker.sizes(kind), strict=True)]
        repeats = random.integers(0, len(items), max(round(copies * scale) - len(items), 0))
        for each, count in zip(items, np.bincount(repeats, minlength=len(items)) + 1, strict=True):
            homes = random.choice(
                len(cells), min(count, len(cells)), replace=False, p=weights / weights.sum()
            )
            for home in homes:
                cells[home].append(each)
    cells[-1] += sw.harbour()
    for items in cells:
        random.shuffle(items)
    names = [*(f"Cell{number:05}_DataBlock" for number in range(len(cells) - 1)), sw.GLOBAL_CELL]
    entries = (sw.cell(name, items, raw=flag) for name, items, flag in zip(names, cells, raw, strict=True))
    return sw.write_level(folder, entries)
