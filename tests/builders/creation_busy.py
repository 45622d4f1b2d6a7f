"""Busy cells: a shore under many placements of many models, in archives, with real textures."""

import struct
from dataclasses import dataclass

import numpy as np

from . import creation as build
from . import creation_assets as assets
from . import creation_scenery as scenery

TEXTURE_SIDE = 1024
SEA, WORLD, FIRST_BASE, FIRST_CELL, FIRST_REFERENCE = 0x18, 0x3C, 0x1000, 0x8000, 0x10000
#: Each codec's DXGI number and the bytes of a block.
CODECS = {b"DXT1": (71, 8), b"DXT5": (77, 16)}


@dataclass(frozen=True)
class Town:
    """Each model has a material of its own, with a colour map and a normal map."""

    placements: int
    models: int
    #: Cells along a side, from (0, 0).
    side: int

    def bases(self, first=FIRST_BASE):
        return [scenery.base(first + at, f"Thing{at}", f"Busy\\{at}.nif") for at in range(self.models)]

    def references(self, heights, plugin=0):
        """For each cell its column, its row and the references that stand on its ground."""
        random, forms = np.random.default_rng(2), iter(range(plugin | FIRST_REFERENCE, 1 << 32))
        count = -(-self.placements // self.side**2)
        for row, column in np.ndindex(self.side, self.side):
            east, north = ((random.random((count, 2)) + np.array([column, row])) * 4096).T
            places = np.column_stack(
                [east, north, heights[(north // 128).astype(int), (east // 128).astype(int)]]
            )
            bases = (plugin | FIRST_BASE) + random.integers(self.models, size=count)
            values = (
                bases,
                places,
                random.normal(0, (0.2, 0.2, 3), (count, 3)),
                random.uniform(0.6, 1.4, count),
            )
            rows = zip(*(one.tolist() for one in values), strict=True)
            yield column, row, [build.reference(next(forms), *placed, scale=scale) for *placed, scale in rows]

    def write_plugin(self, folder, game):
        """A third of the ground lies under the sea."""
        y, x = np.indices((32 * self.side + 1,) * 2)
        heights = 8 * np.round(6 * (x / self.side - 11) + 16 * np.sin(y / 13) + 6 * np.sin(x / 7)) + 4
        world = build.World(WORLD, "Shore", water_type=SEA)
        for index, (column, row, references) in enumerate(self.references(heights)):
            land = build.land(FIRST_CELL + 2 * index + 1, heights[32 * row :, 32 * column :][:33, :33])
            world.add(FIRST_CELL + 2 * index, (column, row), land, *references)
        name, visual = {
            "fallout4": ("Fallout4.esm", build.fallout4_visual()),
            "skyrim": ("Skyrim.esm", build.skyrim_visual()),
        }[game]
        contents = build.water(SEA, "Sea", visual), *self.bases(), world
        return build.write(folder / name, build.plugin(game, *contents, flags=build.MASTER))

    def textures(self, pictures):
        """Each path with its codec and mip levels. The last level makes each a texture of its own."""
        for number in range(2 * self.models):
            codec, *levels, last = pictures[number % len(pictures)]
            path = f"Textures/Busy/{number // 2}_{'dn'[number % 2]}.dds"
            yield path, codec, [*levels, struct.pack("<I", number) + last[4:]]

    def write_fallout4_assets(self, folder, pictures):
        random, files = np.random.default_rng(1), {}
        for number in range(self.models):
            material = f"Materials/Busy/{number}.bgsm"
            files[f"Meshes/Busy/{number}.nif"] = model(random, assets.FALLOUT4, name=material)
            maps = f"Busy/{number}_d.dds", f"Busy/{number}_n.dds"
            files[material] = scenery.bgsm(*maps, threshold=128 * (number % 3 == 0))
        textures = {
            path: (TEXTURE_SIDE, TEXTURE_SIDE, CODECS[codec][0], *levels)
            for path, codec, levels in self.textures(pictures)
        }
        build.write(folder / "Fallout4 - Main.ba2", assets.ba2(files))
        build.write(folder / "Fallout4 - Textures.ba2", assets.ba2(textures))

    def write_skyrim_assets(self, folder, pictures, pack):
        random = np.random.default_rng(1)
        files = {
            f"Meshes/Busy/{number}.nif": model(
                random, assets.SPECIAL_EDITION, f"Busy/{number}_d.dds", f"Busy/{number}_n.dds"
            )
            for number in range(self.models)
        }
        for path, codec, levels in self.textures(pictures):
            files[path] = assets.mipped_dds(levels, TEXTURE_SIDE, TEXTURE_SIDE, codec)
        return build.write(folder / "Skyrim.bsa", assets.bsa(files, pack=pack))


def real_pictures(folder):
    """The codec and the mip levels of each texture below a folder that is as large as the towns'."""
    pictures = []
    for path in sorted(folder.rglob("*.dds")):
        data = path.read_bytes()
        if (
            struct.unpack_from("<2I8xI", data, 12) == (TEXTURE_SIDE, TEXTURE_SIDE, 11)
            and data[84:88] in CODECS
        ):
            sizes = [max(TEXTURE_SIDE >> level + 2, 1) ** 2 * CODECS[data[84:88]][1] for level in range(11)]
            ends = np.cumsum([128, *sizes])
            pictures.append((data[84:88], *map(data.__getitem__, map(slice, ends, ends[1:]))))
    return pictures


def model(random, edition, color="", normal="", name=""):
    """A lumpy ball of 1,512 triangles and 1 to 8 m across."""
    down, around = np.meshgrid(
        np.linspace(0.02, np.pi - 0.02, 28), np.linspace(0, 2 * np.pi, 29), indexing="ij"
    )
    normals = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]).reshape(
        -1, 3
    )
    points = normals * (1 + 0.15 * np.sin(normals @ random.normal(0, 3, (3, 1)))) * 35 * 8 ** random.random()
    at = np.arange(down.size).reshape(down.shape)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    nif = scenery.ShadedNif(edition)
    shader = nif.lit(color, normal, "VERTEXCOLORS", name=name)
    values = {
        "uv": np.column_stack([around.ravel(), down.ravel()]),
        "colors": random.uniform(0.7, 1, (down.size, 4)),
    }
    nif.node(
        nif.shape(points, np.dstack([a, b, c, a, c, d]).reshape(-1, 3), shader, normals=normals, **values)
    )
    return bytes(nif)
