"""Put together a Riders Republic install."""

import itertools

import numpy as np

from water_import.decode import read_water
from water_import.model import Selection

from . import riders_bodies as bodies
from .anvil import Resource, write_forge
from .riders_terrain import color_blob, terrain_chunk, terrain_layer, tile_samples, tile_side

BASE = "DataPC_MAD_USNAT.forge"
PATCH = "DataPC_MAD_USNAT_patch_01.forge"
SHARED = "DataPC.forge"
SHARED_PATCH = "DataPC_patch_01.forge"

RIVER_NAME = "River_Mesh_generation_[20,26]_PACK_0"
LAKE_NAME = "WaterVisualEntity_001_008"


def grid_faces(rows, columns):
    """Triangles over vertices in rows. They face up if rows run along +X and follow each other along +Y."""
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (first + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def sheet(length=20.0, width=8.0, columns=5, rows=3, fall=0.0, at=(0, 0, 0)):
    """A rectangle about `at` that drops by `fall` for each metre along +X: its positions and triangles."""
    x, y = np.meshgrid(np.linspace(-length, length, columns) / 2, np.linspace(-width, width, rows) / 2)
    return np.stack([x, y, -fall * x], axis=-1).reshape(-1, 3) + at, grid_faces(rows, columns)


def mesh_range(material, shape=None, uv=(0.75, 0.5), **how):
    positions, triangles = shape or sheet()
    return material, bodies.vertices(positions, uv, **how), triangles


class InstallBuilder:
    def __init__(self):
        self.forges = {BASE: [], PATCH: [], SHARED: [], SHARED_PATCH: []}
        self._nodes, self._layer = {}, None
        self._ids = itertools.count(2_008_284_084_114, 13)

    def add(self, kind, name, body, forge=BASE, id=None):
        resource = Resource(id or next(self._ids), kind, name, body)
        self.forges.setdefault(forge, []).append(resource)
        return resource.id

    def resource(self, id, forge=BASE):
        return next(resource for resource in self.forges[forge] if resource.id == id)

    def copy(self, id, forge=PATCH, body=None):
        """A patch's copy of a resource of the base."""
        original = self.resource(id)
        self.add(original.type, original.name, body or original.body, forge, id)
        return self.forges[forge][-1]

    def write(self, folder, **how):
        folder.mkdir(exist_ok=True, parents=True)
        for name, resources in self.forges.items():
            write_forge(folder / name, resources, **how)
        return folder

    def texture(self, name, rgba, forge=BASE, **how):
        height, width, _ = np.shape(rgba)
        return self.add(
            "TextureMap", name, bodies.texture_map(width, height, 0, bodies.bgra(rgba), **how), forge
        )

    def material(self, name, template, properties=(), slots=None, forge=BASE):
        template_id = self.add("MaterialTemplate", template, b"\1", SHARED)
        texture_set = self.add("TextureSet", f"{name}_Set", bodies.texture_set(slots), forge) if slots else 0
        return self.add("Material", name, bodies.material(template_id, properties, texture_set), forge)

    def river_material(self, foam=0, mask=0, **how):
        labels = {"FoamMaskTexture": mask, "Dense Foam Map": foam}
        textures = [bodies.texture_property(label, texture) for label, texture in labels.items()]
        return self.material("WaterMaterial_USNAT", "FlowingWater_River", textures, **how)

    def waterfall_material(self, height=0, **how):
        return self.material("MAD_MAT_Waterfall", "MAD_Waterfall", slots={3: height}, **how)

    def skirt_material(self, foam=0, contrast=3.0, **how):
        properties = [
            bodies.texture_property("Texture", foam),
            bodies.float_property("Contrast Vertex", contrast),
        ]
        return self.material("MAD_MAT_Foam_Strip", "MAD_Foam", properties, **how)

    def entity(self, name, components, at=(100, -200, 50), degrees=0, forge=BASE, id=None, **how):
        return self.add(
            "Entity", name, bodies.entity(components, bodies.placement(at, degrees), **how), forge, id
        )

    def visual(self, meshes, name=RIVER_NAME, streamed=1, **instance):
        """A Visual over a LODSelector of mesh bodies, the finest first."""
        ids = [self.add("Mesh", f"{name}_LOD{level}", mesh) for level, mesh in enumerate(meshes)]
        selector = self.add("LODSelector", name, bodies.selector(ids, streamed))
        slots = [bodies.NULL] * 5
        slots[min(streamed, 4)] = bodies.mesh_instance(**instance)
        return bodies.visual(selector, slots)

    def river(self, ranges, name=RIVER_NAME, **how):
        return self.entity(name, [self.visual([bodies.ranged_mesh(ranges)], name)], **how)

    def atlases(self, squares, paint, texels=16, name=LAKE_NAME, slots=None):
        """Patches and atlas ids for squares (x, y, z, side). `paint(x, y)` gives the three atlases' RGBA.

        Patches fill the atlas from its far end, so that neighbours in the world are none in it. `slots` is
        how many it has room for, across and up.
        """
        across = int(np.ceil(np.sqrt(len(squares)))) + 1
        across, up = slots or (across, -(-len(squares) // across))
        images = np.zeros((3, up * texels, across * texels, 4), np.uint8)
        size = np.array(images.shape[2:0:-1])
        patches = []
        for number, (x, y, z, side) in enumerate(squares):
            bottom, left = np.multiply(divmod(len(squares) - 1 - number, across), texels)
            steps = np.linspace(0, side, texels)
            for image, rgba in zip(images, paint(*np.meshgrid(x + steps, y + steps)), strict=True):
                channels = np.stack(np.broadcast_arrays(*rgba), axis=-1)
                image[bottom : bottom + texels, left : left + texels] = np.rint(channels).clip(0, 255)
            corners = (
                np.array([[left + 0.5, bottom + 0.5], [left + texels - 0.5, bottom + texels - 0.5]]) / size
            )
            patches.append(((x, y, z), corners.ravel(), 9 - int(np.log2(side))))
        roles = ("Flow", "Params", "LocalProfile")
        return patches, [
            self.texture(f"{name}_{role}", image, srgb=True)
            for role, image in zip(roles, images, strict=True)
        ]

    def lake(self, squares, paint=None, name=LAKE_NAME, texels=16, more=(), slots=None, **how):
        if paint:
            component = bodies.lake(*self.atlases(squares, paint, texels, name, slots))
        else:
            component = bodies.lake(
                [(square[:3], (0, 0, 1, 1), 9 - int(np.log2(square[3]))) for square in squares]
            )
        return self.entity(name, [*more, component], **how)

    def terrain(self, height_at, box, levels, color_at=None):
        """Tiles of `height_at(x, y)` and `color_at(x, y)` at each level, over a box (x, y, x, y)."""
        nodes = {}
        for level in levels:
            left, bottom, right, top = (np.array(box) + 8192) / tile_side(level)
            for row in range(int(bottom), int(np.ceil(top))):
                for column in range(int(left), int(np.ceil(right))):
                    x, y = tile_samples(level, row, column)
                    heights = height_at(x, y)
                    if heights is not None:
                        name = f"Terrain_{level}_{row}_{column}"
                        body = terrain_chunk(heights, level, color_blob(color_at(x, y)) if color_at else b"")
                        nodes[level, row, column] = self.add("TNLChunk", name, body)
        self._nodes |= nodes
        self._layer = self._layer or self.add("TerrainNodeLayer", "Terrain", b"")
        self.resource(self._layer).body = terrain_layer(self._nodes)
        return nodes


def quadtree(x, y, z, side, inside, smallest=8):
    """Squares that cover a lake, the smallest along its shore. `inside(x, y)` is metres from the shore."""
    distance = inside(x + side / 2, y + side / 2)
    if distance < -0.72 * side:
        return []
    if side <= smallest or (side <= 64 and distance > 0.5 * side):
        return [(x, y, z, side)]
    half = side // 2
    corners = [(x + right, y + up) for up in (0, half) for right in (0, half)]
    return [square for corner in corners for square in quadtree(*corner, z, half, inside, smallest)]


def imported(folder, **options):
    """The report and the helpers of an import, of the water alone unless more is asked for."""
    contents = read_water(
        folder, Selection(**{"ground": False, "scenery": False, "horizon": False, **options})
    )
    return contents.report, contents.helpers


def value_at(placed, values, point):
    """Per-vertex or per-corner values, interpolated at a point seen from above; None beside the mesh."""
    corners = placed.world_positions[placed.mesh.triangles][..., :2] - np.asarray(point)[:2]
    near = np.flatnonzero(
        (corners.min(axis=1) <= 1e-3).all(axis=1) & (corners.max(axis=1) >= -1e-3).all(axis=1)
    )
    for triangle in near:
        (x, y), ahead, behind = corners[triangle].T, [1, 2, 0], [2, 0, 1]
        weights = x[ahead] * y[behind] - y[ahead] * x[behind]
        if weights.sum() and (weights / weights.sum() > -1e-3).all():
            by_corner = len(values) == placed.mesh.triangles.size != len(placed.mesh.positions)
            own = (
                values[3 * triangle : 3 * triangle + 3]
                if by_corner
                else values[placed.mesh.triangles[triangle]]
            )
            return weights @ own / weights.sum()
    return None
