"""A file's water materials: one for each look, made once and brought up to date without losing edits."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Node, NodeSocket, NodeTree, Object, Scene

from ...model import ImportOptions, Look, tags
from ..data.colors import working_color
from ..data.compat import node_tree_of
from ..data.cycles import set_cycles
from ..data.objects import find_tagged, is_local, original_among
from ..data.properties import store_facts
from ..nodes import Graph
from ..nodes.graph import fitted
from ..nodes.groups import BROKEN
from ..nodes.groups import KEY as GROUP_KEY
from ..nodes.modifiers import swap_group
from .air_wiring import add_air
from .shading import Shading, shading_of
from .shared.controls import RAY_TRACED

LOOK = "water_look"
#: What the last import set. Whatever differs from it now is the artist's, and stays.
_IMPORTED = "water_imported"
#: Linear red, green and blue of the fog under this water, then its loss per metre.
UNDERWATER = "water_underwater"
#: On a mesh that lacks a lake's UVs: what that lake's atlas of water types held there.
ATLAS_VALUES = "water_type"


def material_for(look: Look, options: ImportOptions | None = None) -> Material:
    """The current scene's material of a look. One that other objects show in another scene is spared."""
    shading = shading_of(look)
    found = [m for m in look_materials() if m[LOOK] == look.id and is_local(m) and is_original(m)]
    elsewhere = _used_elsewhere() if found else set()
    material = next((m for m in found if m not in elsewhere), None)
    if material is None:
        here = (
            {slot.material for obj in bpy.context.scene.objects for slot in obj.material_slots}
            if found
            else ()
        )
        shared = next((m for m in found if m in here), None)
        material = shared.copy() if shared else _new_material(look, shading)
        material[_IMPORTED]["name"] = material.name
    elif look.facts.get("stand_in") and not material.get("stand_in"):
        return material
    if any(node.type == "GROUP" and _is_lost(node.node_tree) for node in material.node_tree.nodes):
        _build_nodes(material, shading)
    _update(material, look, shading, options or ImportOptions())
    add_air(material)
    return material


def is_original(material: Material) -> bool:
    """Whether an import made this material, and it is not a copy of the artist's."""
    name = material.get(_IMPORTED, {}).get("name", material.name)
    if name in (material.name, ""):
        return bool(name)
    alike = (m for m in look_materials() if m[LOOK] == material[LOOK] and not m.library)
    return material == original_among(
        [material, *(m for m in alike if m.get(_IMPORTED, {}).get("name") == name)], name
    )


def disown_material_copies() -> None:
    """Mark them while their originals are there to tell them by. Saving drops an original that is unused."""
    for material in bpy.data.materials:
        if _IMPORTED in material and material[_IMPORTED].get("name") and not is_original(material):
            mark_as_copy(material)


def mark_as_copy(material: Material) -> None:
    """Hand a material over to the artist. The next import makes another of its look."""
    material[_IMPORTED]["name"] = ""


def _used_elsewhere() -> set[Material]:
    scene = bpy.context.scene
    others = {obj for other in bpy.data.scenes if other != scene for obj in other.objects}
    return {slot.material for obj in others and others - set(scene.objects) for slot in obj.material_slots}


def _is_lost(tree: NodeTree | None) -> bool:
    return tree is None or tree.get(GROUP_KEY, "").endswith(BROKEN)


def water_materials(obj: Object) -> list[Material]:
    return [slot.material for slot in obj.material_slots if slot.material and LOOK in slot.material]


def all_water_materials() -> list[Material]:
    """The looks, and the materials in which two of them join."""
    return [material for material in bpy.data.materials if material.get(LOOK)]


def look_materials() -> list[Material]:
    return [material for material in all_water_materials() if tags.HELPER not in material]


def unplug_hulls(material: Material) -> None:
    """Take out the nodes of Keep Dry."""
    tree = material.node_tree
    for node in [node for node in tree.nodes if tags.DRY in node][::-1] if tree else ():
        if node.type == "MIX_SHADER" and node.inputs[1].is_linked:
            for target in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(node.inputs[1].links[0].from_socket, target)
        tree.nodes.remove(node)


def copy_without_hulls(material: Material) -> Material:
    unplug_hulls(copy := material.copy())
    return copy


def helper_material(key: str, name: str, build: Callable[[Graph], object]) -> Material:
    """The file's one material for a purpose other than water. `build` fills a new one."""
    if material := find_tagged(bpy.data.materials, tags.HELPER, key):
        mend(material, build)
    else:
        material = built_material(name, build)
        material[tags.HELPER] = key
    return material


def built_material(name: str, build: Callable[[Graph], object]) -> Material:
    material = bpy.data.materials.new(name)
    node_tree_of(material).nodes.clear()
    build(graph := Graph(material.node_tree))
    graph.finish()
    add_air(material)
    return material


def mend(material: Material, build: Callable[[Graph], object]) -> None:
    """Give its nodes back the images and groups that were deleted. All else stays as the artist left it."""
    tree = node_tree_of(material)
    lost = [
        node
        for node in tree.nodes
        if (node.type == "GROUP" and _is_lost(node.node_tree))
        or (node.type == "TEX_IMAGE" and not node.image)
    ]
    if not lost:
        return
    whole = built_material(material.name, build)
    for node in lost:
        twin: Node | None = whole.node_tree.nodes.get(node.name)
        if twin is None or twin.type != node.type:
            continue
        if node.type == "TEX_IMAGE":
            node.image = twin.image
        elif node.node_tree:
            swap_group(node, twin.node_tree)
        else:
            node.node_tree = twin.node_tree
            _link_as(twin, tree)
    bpy.data.materials.remove(whole)


def _link_as(twin: Node, tree: NodeTree) -> None:
    """A node loses its links with its group. This makes those of its twin in another tree, where free."""

    def same(socket: NodeSocket) -> NodeSocket | None:
        node: Node | None = tree.nodes.get(socket.node.name)
        if node is None:
            return None
        sockets = node.outputs if socket.is_output else node.inputs
        return next((one for one in sockets if one.identifier == socket.identifier), None)

    for link in twin.id_data.links:
        if twin in (link.from_node, link.to_node):
            source, target = same(link.from_socket), same(link.to_socket)
            if source and target and not target.is_linked:
                tree.links.new(source, target)


def look_node(material: Material) -> Node | None:
    """The group node that holds a water material's inputs, if it still has one."""
    if material is None or LOOK not in material or material.node_tree is None:
        return None
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP" and node.node_tree)
    return next((node for node in groups if GROUP_KEY in node.node_tree and "Surface" in node.outputs), None)


def set_raytraced(material: Material, scene: Scene, raytraced: bool) -> None:
    """Switch a look between blended and ray-traced drawing.

    In EEVEE, blended water reflects only the sky. Dithered water reflects the scene, and refracts.
    """
    material.surface_render_method = "DITHERED" if raytraced else "BLENDED"
    if (node := look_node(material)) and RAY_TRACED in node.inputs:
        node.inputs[RAY_TRACED].default_value = material.use_raytrace_refraction = raytraced
        output = material.node_tree.get_output_node("EEVEE")
        if raytraced and output and not output.inputs["Thickness"].is_linked:
            # Otherwise EEVEE takes the sheet for a solid, and tints the bed twice.
            zero = material.node_tree.nodes.new("ShaderNodeValue")
            zero.outputs[0].default_value, zero.location = 0, (output.location.x, output.location.y + 120)
            material.node_tree.links.new(zero.outputs[0], output.inputs["Thickness"])
    if raytraced:
        scene.eevee.use_raytracing = True


def _build_nodes(material: Material, shading: Shading) -> None:
    """Build a look's nodes in a material.

    Where a group was deleted, the inputs keep whatever values are left of them.
    """
    tree, old = node_tree_of(material), look_node(material)
    values = {socket.name: np.array(socket.default_value).tolist() for socket in old.inputs} if old else {}
    tree.nodes.clear()
    graph = Graph(tree)
    water = graph.call(shading.group, shading.feed(graph) if shading.feed else {})
    water.node.width = 300
    for socket in water.node.inputs:
        if socket.name in values:
            socket.default_value = values[socket.name]
    everywhere = graph.node("ShaderNodeOutputMaterial", water["Surface"])
    if "Cycles Surface" in water.node.outputs:
        # EEVEE draws the volume under an open sheet black, so only Cycles is given it.
        graph.node("ShaderNodeOutputMaterial", water["Cycles Surface"], water["Volume"], target="CYCLES")
        everywhere.node.is_active_output = True
    graph.finish()
    imported = material.get(_IMPORTED, {})
    inputs = imported["inputs"].to_dict() if old else {}
    material[_IMPORTED] = {"name": imported.get("name", ""), "group": shading.group.key, "inputs": inputs}


def _new_material(look: Look, shading: Shading) -> Material:
    material = bpy.data.materials.new(look.name)
    _build_nodes(material, shading)
    material.surface_render_method = "BLENDED"
    material.use_transparent_shadow = True
    set_cycles(material, emission_sampling="NONE")
    material.roughness = 0.15
    material[LOOK] = look.id
    material[tags.FORMAT] = tags.FORMAT_VERSION
    return material


def _update(material: Material, look: Look, shading: Shading, options: ImportOptions) -> None:
    imported = material[_IMPORTED]
    if material.name == imported["name"] and material.pop("stand_in", False):
        material.name = look.name
        imported["name"] = material.name
    depth = options.assumed_depth or shading.assumed_depth
    if node := look_node(material):
        if node.node_tree[GROUP_KEY] == imported["group"] != shading.group.key:
            swap_group(node, shading.group.tree())
            imported["group"] = shading.group.key
        _merge_inputs(node, imported["inputs"], {**shading.inputs, **_controls(options, depth)})

    # Solid view has one color for all depths, so the bed always shows a little.
    color = working_color(np.minimum(shading.flat_color(np.array([2 * depth]))[0], (1, 1, 1, 0.85)).tolist())
    if np.allclose(imported.get("color", material.diffuse_color), material.diffuse_color):
        material.diffuse_color = imported["color"] = color
    if options.raytraced_reflections:
        set_raytraced(material, bpy.context.scene, True)
    fog, loss = shading.underwater or (shading.color_at(np.array([10.0]))[0, :3].tolist(), 0.25)
    material[UNDERWATER] = [*fog, loss]
    hidden = {name: value for name, value in look.values.items() if name not in shading.inputs}
    store_facts(material, {**hidden, **look.facts})


def _controls(options: ImportOptions, assumed_depth: float) -> dict[str, Any]:
    return {
        "Clarity": options.clarity,
        "Foam": options.foam,
        # Without its ground, true depth would cut island-shaped holes into the water.
        "Measured Depth": options.ground,
        "Assumed Depth": assumed_depth,
        "Refraction": options.refraction,
        "Volume": options.volume,
    }


def _merge_inputs(node: bpy.types.Node, imported: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        socket: bpy.types.NodeSocket = node.inputs.get(name)
        if socket is None or not np.allclose(imported.get(name, socket.default_value), socket.default_value):
            continue
        value = fitted(value, socket.type)
        socket.default_value = working_color(value) if socket.type == "RGBA" else value
        imported[name] = np.array(socket.default_value).tolist()
