"""Apply Look: any mesh becomes water."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, Object

from ...decode.games import LOOK_PRESETS
from ...model import Array, WaterError, tags
from ...model.looks.riders_republic import DEFAULT_LAKE, WATER_TYPE_MAXIMA, WATER_TYPE_NAMES
from ..data.images import read_pixels
from ..data.meshes import corner_vertices
from ..data.objects import find_tagged, is_local, require_local
from ..materials import look_node, material_for
from ..materials.library import ATLAS_VALUES, LOOK, look_materials
from ..nodes import Graph, Node
from ..water import WaterBody, units_per_metre
from ..water.frame import GameFrame
from ..water.identity import disown, new_id
from ..water.upgrades import renew_look


def look_names() -> list[str]:
    """The file's looks, then the built-in ones."""
    return list(dict.fromkeys([*(material.name for material in look_materials()), *LOOK_PRESETS]))


def apply_look(objects: Sequence[Object], name: str) -> None:
    material = next((material for material in look_materials() if material.name == name), None)
    if material is None and name not in LOOK_PRESETS:
        raise WaterError(f"there is no look named {name!r}")
    require_local(*objects, *(obj.data for obj in objects))
    material = without_atlases(material or material_for(LOOK_PRESETS[name]))
    renew_look(material)
    scene = bpy.context.scene
    for obj in objects:
        if not obj.material_slots:
            obj.data.materials.append(material)
        for slot in body.look_slots if (body := WaterBody.of(obj)) else obj.material_slots:
            old, slot.material = slot.material, material
            if old and not old.users and is_local(old):
                # Blender saves no material that is unused.
                old.use_fake_user = True
        if tags.KIND in obj or obj.get(tags.HELPER) in ("horizon", "swatch"):
            continue
        # The scene's own frame keeps the ripples in step with imported water beside it.
        frame = GameFrame.of(scene) if tags.SCALE in scene else GameFrame(units_per_metre(obj))
        frame.store(obj)
        disown(obj)
        obj.pop(tags.HELPER, None)
        obj[tags.KIND], obj[tags.ID] = "surface", new_id()


def without_atlases(material: Material, reads_mesh: bool = False) -> Material:
    """A lake's atlases fit its own UVs and no other mesh, so other meshes get a copy without them.

    One that `reads_mesh` takes the water type from the mesh's `atlas_values`, where it has those.
    """
    if not (water := look_node(material)) or not _is_fed_by_image(water):
        return material
    key = f"{material[LOOK]}/{'mesh' if reads_mesh else 'plain'}"
    plain = find_tagged(bpy.data.materials, LOOK, key)
    if plain is None:
        plain = material.copy()
        plain.name, plain[LOOK] = f"{material.name} Plain", key
        water, texels = look_node(plain), _water_types(plain)
        for node in list(plain.node_tree.nodes):
            if node != water and node.type != "OUTPUT_MATERIAL":
                plain.node_tree.nodes.remove(node)
        for output in (node for node in plain.node_tree.nodes if node != water):
            is_cycles = output.target == "CYCLES" and "Cycles Surface" in water.outputs
            plain.node_tree.links.new(
                water.outputs["Cycles Surface" if is_cycles else "Surface"], output.inputs[0]
            )
        if texels is not None:
            for name, amount in zip(
                WATER_TYPE_NAMES, _mean_type(texels) ** 2 * WATER_TYPE_MAXIMA, strict=True
            ):
                water.inputs[name].default_value = amount
        if texels is not None and reads_mesh:
            graph = Graph(plain.node_tree)
            Node(graph, water).set(
                "Params", graph.node("ShaderNodeAttribute", attribute_name=ATLAS_VALUES)["Vector"]
            )
            graph.finish()
    return plain


def _is_fed_by_image(node: bpy.types.Node) -> bool:
    sources = {link.from_node for socket in node.inputs for link in socket.links}
    return any(source.type == "TEX_IMAGE" or _is_fed_by_image(source) for source in sources)


def atlas_values(obj: Object, material: Material | None) -> dict[str, Array]:
    """What a lake's atlas of water types holds at each vertex, for its material `without_atlases`."""
    texels, data = _water_types(material), obj.data
    if texels is None or not data.uv_layers:
        return {}
    corner_uv, uv = np.empty(len(data.loops) * 2, np.float32), np.zeros((len(data.vertices), 2))
    data.uv_layers[0].uv.foreach_get("vector", corner_uv)
    uv[corner_vertices(data)] = corner_uv.reshape(-1, 2)
    size = np.array(texels.shape[1::-1])
    column, row = (uv * size).astype(int).clip(0, size - 1).T
    found = texels[row, column, :3]
    return {ATLAS_VALUES: np.where(found.any(axis=1, keepdims=True), found, _mean_type(texels))}


def _water_types(material: Material | None) -> Array | None:
    node = look_node(material)
    links = node.inputs["Params"].links if node and "Params" in node.inputs else ()
    atlases = (
        (other.image for other in material.node_tree.nodes if other.label == "Params") if links else iter(())
    )
    if (image := next(atlases, None)) is None:
        return None
    return read_pixels(image)


def _mean_type(texels: Array) -> Array:
    """As stored, which is the root of the amounts."""
    wet = texels[(texels[..., 3] > 0.5) & texels[..., :3].any(axis=-1), :3]
    return np.sqrt((wet**2).mean(axis=0)) if len(wet) else np.sqrt(np.divide(DEFAULT_LAKE, WATER_TYPE_MAXIMA))
