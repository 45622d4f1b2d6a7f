"""A lake's material."""

from typing import Any

import bpy
import numpy as np

from ...model.looks.presets import LOOK_PRESETS
from ...model.looks.riders_republic import WATER_TYPE_MAXIMA, WATER_TYPE_NAMES
from ..materials import look_node, material_for
from ..materials.library import LOOK
from .lake import Lake


def look_names() -> list[str]:
    """The presets, then the file's other water materials."""
    presets = {look.id for look in LOOK_PRESETS.values()}
    others = (m.name for m in bpy.data.materials if LOOK in m and m[LOOK] not in presets)
    return list(dict.fromkeys([*LOOK_PRESETS, *others]))


def set_look(lake: Lake, name: str) -> None:
    """Give a lake one of `look_names`."""
    material = material_for(LOOK_PRESETS[name]) if name in LOOK_PRESETS else bpy.data.materials[name]
    lake.surface.active_material = without_atlases(material)


def without_atlases(material: Any) -> Any:
    """A material fit for any mesh.

    A Riders Republic lake reads its water type from atlases laid out for the game's own mesh. It gets a copy
    that has their mean as its inputs.
    """
    node = look_node(material)
    if node is None or "Params" not in node.inputs or not node.inputs["Params"].is_linked:
        return material
    plain = f"{material[LOOK]}:plain"
    if existing := next((other for other in bpy.data.materials if other.get(LOOK) == plain), None):
        return existing
    copy = material.copy()
    copy.name, copy[LOOK] = f"{material.name} Plain", plain
    node = look_node(copy)
    image = node.inputs["Params"].links[0].from_node.image
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    texels = pixels.reshape(-1, 4)
    wet = texels[(texels[:, 3] > 0.5) & texels[:, :3].any(axis=1), :3]
    if len(wet):
        for name, amount in zip(WATER_TYPE_NAMES, (wet**2).mean(axis=0) * WATER_TYPE_MAXIMA, strict=True):
            node.inputs[name].default_value = amount
    for atlas in [other for other in copy.node_tree.nodes if other.type == "TEX_IMAGE"]:
        copy.node_tree.nodes.remove(atlas)
    return copy
