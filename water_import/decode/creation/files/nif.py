"""The visible shapes of a mesh file (NIF), for placed water and for scenery."""

from collections import Counter
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass

import numpy as np

from ....model import Array, DamagedDataError, Mesh
from ....model.mesh import joined
from ...binary import Reader
from .nif_blocks import Blocks, links
from .nif_geometry import Geometry, linked_geometry, packed_geometry, posed

MAX_WATER_TRIANGLES = 100_000

#: What `visible_shapes` counts as left out, besides the types of blocks that it cannot read.
PARTICLES, NO_GEOMETRY = "particle effects", "shapes without stored geometry"
WATER = "BSWaterShaderProperty"

#: Nodes that show their children only in a range of states, such as stages of damage.
_RANGED = ("BSRangeNode", "BSDamageStage", "BSDebrisNode")
#: Besides these, every type whose name ends in `Node` is one.
_OTHER_NODES = ("BSDamageStage", "BSMasterParticleSystem", "NiBone", "NiRoom", "NiRoomGroup", "NiWall")
_DYNAMIC_SHAPE = "BSDynamicTriShape"
_PACKED_SHAPES = ("BSTriShape", "BSMeshLODTriShape", "BSSubIndexTriShape", _DYNAMIC_SHAPE)
_SHAPES = (*_PACKED_SHAPES, "NiTriShape", "BSLODTriShape", "BSSegmentedTriShape", "NiTriStrips")
#: The bytes of the flags, the transform and the link to a collision shape.
_PLACEMENT = "I13f4x"
_HIDDEN = 0x1


@dataclass(frozen=True)
class Shape:
    name: str
    #: Its place among all the file's shapes, by which a record may name it.
    number: int
    #: In the model's own units, with the attributes `uv`, `normal` and `color` as stored, if it has them.
    mesh: Mesh
    #: Links to its properties.
    shader: int
    alpha: int


@dataclass(frozen=True)
class _Branch:
    name: str
    kind: str
    matrix: Array
    is_visible: bool
    #: Stands after what all nodes and shapes begin with.
    rest: Reader


def water_shapes(data: bytes) -> Mesh:
    """Every visible shape with a water shader as one mesh, in the model's own units."""
    shapes = visible_shapes(Blocks(data), [WATER], MAX_WATER_TRIANGLES)
    if not shapes:
        raise DamagedDataError("it holds no water shape")
    return joined([Mesh(shape.mesh.positions, shape.mesh.triangles) for shape in shapes])


def visible_shapes(
    blocks: Blocks, shaders: Collection[str], most_triangles: int, left_out: Counter[str] | None = None
) -> list[Shape]:
    """The shapes that have one of these types of shader, in the order of the tree.

    `left_out` counts what else the game would draw, by the type of its block or of its shader.
    """
    shapes, size = [], 0
    left_out = Counter() if left_out is None else left_out
    # Damaged floats overflow on their way to the Mesh, which refuses them.
    with np.errstate(all="ignore"):
        tree = dict(_walk(blocks, left_out))
        nodes = {link: branch.matrix for link, branch in tree.items()}
        for number, branch in enumerate(one for one in tree.values() if one.kind in _SHAPES):
            data, skin, shader, alpha = _properties(branch)
            if not branch.is_visible or shader not in blocks.types:
                continue
            if blocks.types[shader] not in shaders:
                left_out[blocks.types[shader]] += 1
                continue
            if branch.kind in _PACKED_SHAPES:
                geometry = packed_geometry(blocks, branch.rest, skin, branch.kind == _DYNAMIC_SHAPE)
            else:
                geometry = linked_geometry(blocks, data, skin)
            size += max(len(geometry.points), len(geometry.triangles))
            if size > most_triangles:
                raise DamagedDataError(f"it is past the limit of {most_triangles} triangles")
            if len(geometry.triangles):
                mesh = _placed(geometry, posed(blocks, skin, geometry, nodes, branch.matrix))
                shapes.append(Shape(branch.name, number, mesh, shader, alpha))
            else:
                left_out[NO_GEOMETRY] += 1
    return shapes


def _walk(blocks: Blocks, left_out: Counter[str]) -> Iterator[tuple[int, _Branch]]:
    """Every node and shape under the first root. Hidden ones count too, since a bone may be one."""
    seen: set[int] = set()
    pending = [(root, np.eye(4), True) for root in blocks.roots[:1]]
    while pending:
        link, parent, is_visible = pending.pop()
        if link not in blocks.types or link in seen:
            continue
        kind, is_root = blocks.types[link], not seen
        seen.add(link)
        if kind not in _SHAPES and not _is_node(blocks, link):
            if is_visible and not kind.endswith(("Light", "Camera")):
                left_out[PARTICLES if "Particle" in kind else kind] += 1
            continue
        block = blocks.reader(link)
        name, _ = blocks.head(block)
        flags, *values, scale = block.unpack(_PLACEMENT)
        local = np.eye(4)
        # The reference takes the place of the root's own transform.
        if not is_root:
            local[:3, 3], local[:3, :3] = values[:3], np.reshape(values[3:], (3, 3)) * scale
        is_visible = is_visible and not flags & _HIDDEN and "editormarker" not in name.lower()
        branch = _Branch(name, kind, parent @ local, is_visible, block)
        if kind not in _SHAPES:
            children = links(block)
            shown = _shown_children(blocks, branch, len(children))
            pending += [
                (child, branch.matrix, is_visible and at in shown)
                for at, child in reversed(list(enumerate(children)))
            ]
        yield link, branch


def _is_node(blocks: Blocks, link: int) -> bool:
    """Whether a block is a node. One of an unknown type is, if it lists children where a node does."""
    kind = blocks.types[link]
    if kind.endswith("Node") or kind in _OTHER_NODES:
        return True
    if "Particle" in kind or kind.endswith(("Shape", "Light", "Camera")):
        return False
    block = blocks.reader(link)
    try:
        blocks.head(block)
        block.unpack(_PLACEMENT)
        children = set(links(block)) - {-1}
    except DamagedDataError:
        return False
    return bool(children) and children <= blocks.types.keys()


def _shown_children(blocks: Blocks, node: _Branch, count: int) -> Container[int]:
    """The places, in a node's list of children, of those that the game draws."""
    if node.kind == "NiLODNode":
        return (0,)
    if node.kind != "NiSwitchNode" and node.kind not in _RANGED:
        return range(count)
    if not blocks.is_fallout:
        links(node.rest)
    if node.kind == "NiSwitchNode":
        return node.rest.unpack("2xI")
    first, last, current = node.rest.unpack("3B")
    return range(count) if first <= current <= last else ()


def _properties(shape: _Branch) -> tuple[int, ...]:
    """A shape's links to its data, skin, shader and alpha property."""
    if shape.kind in _PACKED_SHAPES:
        return -1, *shape.rest.unpack("16x3i")
    data, skin, materials = shape.rest.unpack("iiI")
    shape.rest.skip(8 * materials + 5)
    return data, skin, *shape.rest.unpack("ii")


def _placed(geometry: Geometry, matrices: Array) -> Mesh:
    """The geometry under its matrices. `matrices` is one for all, or one for each point."""

    def turned(vectors: Array) -> Array:
        if matrices.ndim == 2:
            return vectors @ matrices[:3, :3].T
        return np.einsum("nij,nj->ni", matrices[:, :3, :3], vectors)

    attributes = dict(geometry.attributes)
    if "normal" in attributes:
        normals = turned(attributes["normal"])
        attributes["normal"] = normals / np.sqrt(np.einsum("ij,ij->i", normals, normals))[:, None]
    for name, values in attributes.items():
        values = attributes[name] = values.astype(np.float32)
        values[~(np.abs(values) < 1e6)] = 0
    return Mesh(turned(geometry.points) + matrices[..., :3, 3], geometry.triangles, attributes)
