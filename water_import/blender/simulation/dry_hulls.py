"""Keep the water out of open hulls: each has a picture of its inside, by which water materials turn clear."""

from collections.abc import Iterable, Sequence
from functools import reduce

import bpy
import numpy as np
from bpy.types import Image, Material, Object, Scene
from mathutils import Matrix

from ...model import Array, UsageError
from ...model.mesh import transformed
from ...model.tags import DRY
from ...simulate.dry_hull import dry_map
from ...storage.png import encode_png
from ..data.checksums import checksum
from ..data.images import packed_image, repack
from ..data.objects import is_local, remove_blocks, require_local
from ..materials.library import all_water_materials, look_node, unplug_hulls, water_materials
from ..nodes import Graph, Socket, node_group
from ..water import WaterBody
from ..water.census import notable
from ..water.changes import is_editing
from ..water.ledger import before_undo
from .shapes import hull_mesh, unscaled

#: On the picture: a checksum of the hull's mesh, and the place, rotation and size of its box.
_SHAPE, _BOX = "water_dry_shape", "water_dry_box"
#: Each takes one of the few textures that EEVEE allows a material.
MOST_HULLS = 12


@node_group("Water Inside Hull")
def INSIDE_HULL(graph: Graph) -> None:
    """1 between a hull's underside and its gunwale. Without that, a pitched boat would erase far water."""
    place, bounds = graph.input("Place", "Vector"), graph.input("Bounds", "Vector")
    graph.output("Inside", (place.z > bounds.x) * (place.z < bounds.y))


def is_dry(obj: Object) -> bool:
    return isinstance(obj.get(DRY), Image)


def _own_mesh(obj: Object) -> tuple[Array, Array]:
    positions, triangles = hull_mesh(obj, 1.0)
    return transformed(
        positions, np.linalg.inv(np.array(obj.matrix_world)) @ unscaled(obj.matrix_world)
    ), triangles


def _shape_of(positions: Array, triangles: Array) -> list[float]:
    """Alike in every pose, but for rounding."""
    return [len(triangles), *positions.min(axis=0), *positions.max(axis=0), *positions.mean(axis=0)]


def _picture(obj: Object, reused: Image | None = None) -> Image:
    positions, triangles = _own_mesh(obj)
    # The object's own axis that is nearest to upright.
    upward = np.array(obj.matrix_world.to_3x3().normalized())[2]
    axis = int(np.abs(upward).argmax())
    up, across = np.eye(3)[axis] * np.sign(upward[axis]), np.eye(3)[(axis + 1) % 3]
    axes = np.column_stack([across, np.cross(up, across), up])
    scale = np.abs(np.array(obj.matrix_world.to_scale()) @ axes)
    try:
        pixels, low, high = dry_map(positions @ axes * scale, triangles)
    except UsageError as error:
        raise UsageError(error.cause, place=obj.name) from error
    png = encode_png(pixels, smooth=True)
    image = repack(reused, png) if reused else packed_image(f".Inside {obj.name}", png)
    image[_SHAPE] = _shape_of(positions, triangles)
    image[_BOX] = [*axes @ (low / scale), *Matrix(axes.tolist()).to_euler(), *(high - low) / scale]
    return image


def keep_dry(objects: Sequence[Object]) -> list[str]:
    """Hide the water inside these hulls, and return warnings."""
    if not objects:
        raise UsageError("select the boats to keep dry")
    require_local(*objects)
    scene = bpy.context.scene
    if len({*objects, *filter(is_dry, scene.objects)}) > MOST_HULLS:
        raise UsageError(
            f"at most {MOST_HULLS} hulls of a scene can be kept dry; close the others with a deck"
        )
    pictures = [_picture(obj) for obj in objects]
    let_in(objects)
    for obj, image in zip(objects, pictures, strict=True):
        obj[DRY] = image
    follow_hulls()
    materials = _materials_in(scene)
    with_volume = [
        m
        for m in materials
        if (node := look_node(m)) and "Volume" in node.inputs and node.inputs["Volume"].default_value
    ]
    return [
        *(
            f"{m.name} comes from another file, so its water is not kept out"
            for m in materials
            if not is_local(m)
        ),
        *(f"{m.name} has Volume on, which in Cycles still tints the inside of a hull" for m in with_volume),
    ]


def let_in(objects: Iterable[Object]) -> None:
    objects = list(filter(is_dry, objects))
    require_local(*objects)
    images = {obj[DRY] for obj in objects}
    for obj in objects:
        del obj[DRY]
    follow_hulls()
    remove_blocks([image for image in images if not image.users])


def _materials_in(scene: Scene) -> list[Material]:
    return sorted(
        {material for obj in notable(scene) for material in water_materials(obj)}, key=lambda m: m.name
    )


def follow_hulls(*_: object) -> None:
    """Give each water material the nodes for the hulls of the scenes that show it, and for no others."""
    wanted: dict[Material, list[Object]] = {}
    for scene in bpy.data.scenes:
        hulls = (obj for obj in notable(scene) if DRY in obj and is_dry(obj) and not obj.hide_render)
        if here := sorted(hulls, key=lambda obj: obj.name):
            for material in _materials_in(scene):
                wanted[material] = list(dict.fromkeys([*wanted.get(material, ()), *here]))[:MOST_HULLS]
    for material in all_water_materials():
        if is_local(material) and material.node_tree:
            served = wanted.get(material, [])
            state = str(checksum([(obj.name, obj[DRY].name, obj[DRY][_BOX][:]) for obj in served]))
            if {node[DRY] for node in material.node_tree.nodes if DRY in node} != (
                {state} if served else set()
            ):
                unplug_hulls(material)
                _plug(material, served, state)
                before_undo(unplug_hulls, material)


def _plug(material: Material, hulls: Sequence[Object], state: str) -> None:
    tree = material.node_tree
    outputs = [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL" and node.inputs[0].is_linked]
    if not (hulls and outputs):
        return
    graph, others = Graph(tree), set(tree.nodes)

    def inside(hull: Object) -> Socket:
        own = graph.node("ShaderNodeTexCoord", object=hull)["Object"]
        place = graph.node(
            "ShaderNodeMapping", own, *np.reshape(hull[DRY][_BOX], (3, 3)).tolist(), vector_type="TEXTURE"
        ).out
        # Blending between pixels would let water in along the walls.
        bounds = graph.node(
            "ShaderNodeTexImage", place, image=hull[DRY], interpolation="Closest", extension="CLIP"
        )
        return graph.call(INSIDE_HULL, place, bounds["Color"]).out

    dry, clear = reduce(Socket.max, map(inside, hulls)), graph.node("ShaderNodeBsdfTransparent").out
    for output in outputs:
        water = Socket(graph, output.inputs[0].links[0].from_socket)
        tree.links.new(graph.node("ShaderNodeMixShader", dry, water, clear).out.output, output.inputs[0])
    for row, node in enumerate(node for node in tree.nodes if node not in others):
        node[DRY], node.hide, node.location = (
            state,
            True,
            (outputs[0].location.x, outputs[0].location.y + 60 + 40 * row),
        )


def follow_shapes(scene: Scene, _: list[WaterBody]) -> None:
    """Draw a hull again that was reshaped, or whose transform was applied."""
    hulls = [obj for obj in notable(scene) if DRY in obj and is_dry(obj) and is_local(obj)]
    for obj in hulls if hasattr(Object, "water_float") else ():
        image = obj[DRY]
        is_own = sum(other[DRY] == image for other in hulls) == 1
        try:
            shape = _shape_of(*_own_mesh(obj))
            # A datablock made outside an undo step would be lost to the next undo.
            if (is_own or is_editing()) and not np.allclose(
                shape, image[_SHAPE], atol=1e-3 * np.ptp(shape[1:])
            ):
                obj[DRY] = _picture(obj, image if is_own else None)
        except UsageError:
            continue
    follow_hulls()
