"""What the artist did to a mesh passes on to the lakes and rivers that Make Editable puts in its place."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ...model import attributes, tags
from ...model.lake import SHORE_TOLERANCE
from ..data.objects import collection_of
from ..data.stamps import UNSIGNED, amending, edits_of
from ..water import stack
from ..water.holders import new_holder
from .drawn import DrawnBody
from .drawn.nodes.paint import PAINT_TYPES, paint_group
from .lake.editable import is_moving

#: Blender's own attributes, and those that a lake or a river works out for itself.
_NOT_PAINT = {
    *("position", "material_index", "sharp_face", "sharp_edge", "custom_normal"),
    *(attributes.DEPTH, attributes.DEPTH_KNOWN, attributes.SHORE_DISTANCE, attributes.FLOW, attributes.FADE),
}
_SHOWN = ("color", "pass_index", "is_holdout", "is_shadow_catcher", "hide_render", "display_type")
_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


def inherit_edits(original: Object, heirs: Sequence[DrawnBody]) -> None:
    """Pass on its paint, modifiers, settings, children and motion. Its shape and look are theirs already."""
    surfaces, theirs = [heir.surface for heir in heirs], edits_of(original)
    for heir in heirs:
        _inherit_paint(original, heir)
        for name in (*_SHOWN, *(f"visible_{ray}" for ray in _RAYS)):
            setattr(heir.surface, name, getattr(original, name))
        if theirs & {"properties", UNSIGNED}:
            own = {key: value for key, value in original.items() if not key.startswith("water_")}
            heir.surface.id_properties_ensure().update(own)
    for modifier in original.modifiers:
        lacking = [surface for surface in surfaces if modifier.name not in surface.modifiers]
        if lacking and stack.stage_of(modifier) is None:
            with bpy.context.temp_override(object=original, active_object=original, selected_objects=lacking):
                bpy.ops.object.modifier_copy_to_selected(modifier=modifier.name)
    if parent := _carrier_of(original):
        for heir in heirs:
            if not heir.handle.parent:
                _set_parent(heir.handle, parent)
    for child in original.children:
        with amending(child):
            before = original.matrix_world @ child.matrix_parent_inverse
            child.parent = surfaces[0]
            child.matrix_parent_inverse = surfaces[0].matrix_world.inverted_safe() @ before


def _inherit_paint(original: Object, heir: DrawnBody) -> None:
    changed = edits_of(original.data)
    layers = {
        layer.name: layer.data_type
        for layer in original.data.attributes
        if f"@{layer.name}" in changed or UNSIGNED in changed
        if layer.data_type in PAINT_TYPES and layer.name not in _NOT_PAINT and not layer.name.startswith(".")
    }
    layers |= dict.fromkeys(original.vertex_groups.keys(), "FLOAT")
    if not layers:
        return
    data = original.data.copy()
    data.name = f"{heir.name} Paint"
    data.materials.clear()
    data.transform(heir.surface.matrix_world.inverted_safe() @ original.matrix_world)
    inputs: dict[str, object] = {"Source": new_holder(data)}
    if len(heir.surface[tags.REPLACES]) > 1:
        inputs["Reach"] = SHORE_TOLERANCE * heir.units_per_metre
    for name, data_type in layers.items():
        if name in original.vertex_groups and name not in heir.surface.vertex_groups:
            heir.surface.vertex_groups.new(name=name)
        stack.add(heir.surface, name, paint_group(data_type).tree(), inputs | {"Name": name})


def _carrier_of(original: Object) -> Object | None:
    """What is to move its heirs: its parent, or a copy without faces that has its keys and constraints."""
    if not is_moving(original):
        return original.parent
    carrier = original.copy()
    carrier.name = f"{original.name} Motion"
    carrier.data = bpy.data.meshes.new(carrier.name)
    carrier.modifiers.clear()
    for key in [key for key in carrier.keys() if key.startswith("water_")]:  # noqa: SIM118
        del carrier[key]
    collection_of(original).objects.link(carrier)
    return carrier


def _set_parent(child: Object, parent: Object) -> None:
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()
