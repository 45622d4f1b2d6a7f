"""Ties each river to the water that it joins. From then on the nodes keep the seam."""

import re
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, NodesModifier, Object, Scene

from ....model import Mesh, tags
from ...data.checksums import checksum
from ...data.compat import get_modifier_input
from ...data.meshes import build_mesh
from ...data.objects import is_local, make_single_user, remove_objects
from ...data.stamps import STAMP, edits_of, sign
from ...materials.fall import fall_material
from ...materials.join import JOIN_ROLE, join_material
from ...nodes.modifiers import ensure_input, modifiers_given, modifiers_of, update_groups
from ...water import GameFrame, SceneWater, WaterBody, sheets, stack
from ...water.holders import new_holder
from ...water.ledger import before_undo
from ..drawn.body import DrawnBody
from ..drawn.following import converted_water
from ..looks import without_atlases
from .authoring import marker_collection
from .neighbours import Join, find_joins, first_material
from .nodes.course import MARKERS_INPUT
from .nodes.mouth import INFLOW_INPUT, MATCH_INPUT, MOUTH
from .nodes.other_water import JOIN_INPUTS, MOST_JOINS
from .nodes.surface import FALL_INPUT, SLOT_INPUTS
from .river import River

#: The parts of a join material's stamp that the artist can change. Drivers write its inputs.
_REWIRED = {"nodes", "links"}


def joined_water(river: River) -> list[Object]:
    """The surfaces that make room for this river."""
    return [modifier.id_data for modifier in _mouths_of(river.handle)]


def _mouths_of(course: Object) -> list[NodesModifier]:
    return modifiers_given(MOUTH, "Course", course)


def _holder(patch: Mesh, present: Object | None) -> Object:
    """The object that holds a patch: the present one, if that holds the same."""
    stamp = f"{checksum(patch.positions, patch.triangles, *patch.attributes.values()):08x}"
    if present and present.get(tags.MESH_CHECKSUM) == stamp:
        return present
    holder = new_holder(build_mesh("Joined Water", patch))
    holder[tags.MESH_CHECKSUM] = stamp
    return holder


def _tie(river: River, joins: Sequence[Join], inflow: float = 0.0) -> None:
    present = [get_modifier_input(river.curve_modifier, name) for name in JOIN_INPUTS]
    targets = [
        _holder(join.patch, old) if join.patch else join.curve or join.other.handle
        for join, old in zip(joins, present, strict=False)
    ]
    for number, name in enumerate(JOIN_INPUTS):
        for modifier in (river.curve_modifier, river.surface_modifier):
            ensure_input(modifier, name, targets[number] if number < len(targets) else None)
    remove_objects(obj for obj in set(present) - {None, *targets} if obj.type == "MESH" and not obj.users)

    # Both sides must go by the same depth at the seam.
    matches = any(not set(river.terrains) & set(join.other.terrains) for join in joins)
    ensure_input(river.surface_modifier, MATCH_INPUT, matches)
    mouths = {modifier.id_data: modifier for modifier in _mouths_of(river.handle)}
    for surface in filter(is_local, dict.fromkeys(join.other.surface for join in joins if not join.curve)):
        mouth = mouths.pop(surface, None) or _add_mouth(river, surface)
        # Today's cut may differ by a vertex, and a saved wake is to open as it was.
        if not sheets.has_first_wake_sheet(surface):
            update_groups([mouth], MOUTH)
        ensure_input(mouth, MATCH_INPUT, matches)
        ensure_input(mouth, INFLOW_INPUT, float(np.float32(inflow)))
    for surface, mouth in mouths.items():
        if is_local(surface):
            surface.modifiers.remove(mouth)
    _set_materials(river, joins)
    # Ripples line up across the seam if both sides lay them out alike.
    frame = next((GameFrame.of(j.other.surface) for j in joins if tags.OFFSET in j.other.surface), None)
    if frame and frame != GameFrame.of(river.surface) and frame.scale == river.units_per_metre:
        frame.store(river.surface)


def _add_mouth(river: River, surface: Object) -> NodesModifier:
    mouth = stack.add(surface, river.name, MOUTH.tree(), river.curve_input)
    mouth.show_in_editmode = False
    return mouth


def _set_materials(river: River, joins: Sequence[Join]) -> None:
    """The first slot holds the look and the second the falls. The joins' come after any of the artist's."""
    own, slots = first_material(river), list(river.surface.data.materials)
    if not slots:
        return
    old = [material for material in slots if material and material.get(tags.HELPER) == JOIN_ROLE]
    blends = [own and join.material and join_material(own, without_atlases(join.material)) for join in joins]
    keeps_fall = len(slots) > 1 and slots[1] and slots[1] != own and slots[1] not in old
    wanted = [slots[0], slots[1] if keeps_fall else fall_material()]
    wanted += [material for material in slots[2:] if material not in old]
    wanted += dict.fromkeys(filter(None, blends))
    if slots != wanted and is_local(river.surface.data):
        make_single_user(river.surface)
        _fill_slots(river.surface.data, wanted)
        for material in (material for material in old if not material.users):
            if edits_of(material) & _REWIRED:
                material.use_fake_user = True
            else:
                bpy.data.materials.remove(material)
        for blend in set(blends) - {None, *old}:
            # Its name was still taken when it was made.
            blend.name = re.sub(r"\.\d{3}$", "", blend.name)
            if STAMP not in blend:
                sign(blend)
    ensure_input(river.surface_modifier, FALL_INPUT, 1)
    for number, name in enumerate(SLOT_INPUTS):
        blend = blends[number] if number < len(blends) else None
        ensure_input(river.surface_modifier, name, wanted.index(blend) if blend else 0)


def _fill_slots(data: bpy.types.Mesh, materials: Sequence[Material | None]) -> None:
    while len(data.materials) > len(materials):
        data.materials.pop()
    for slot, material in enumerate(materials):
        if slot < len(data.materials):
            data.materials[slot] = material
        else:
            data.materials.append(material)


def _state(river: River) -> tuple[object, ...]:
    inputs = (get_modifier_input(river.curve_modifier, name) for name in JOIN_INPUTS)
    blocks = (*inputs, *river.surface.data.materials, *joined_water(river))
    return tuple(block and block.session_uid for block in blocks)


def _rivers_among(bodies: Sequence[WaterBody]) -> list[River]:
    return [river for body in bodies if (river := River.of(body.surface)) and is_local(river.handle)]


def _with_converted(river: River, joins: list[Join]) -> list[Join]:
    """A join with water that has since been converted to a mesh stays as it was."""
    targets = (get_modifier_input(river.curve_modifier, name) for name in JOIN_INPUTS)
    for curve in filter(DrawnBody.kind_of_dry, targets):
        if other := WaterBody.of(converted_water(curve)):
            kept = Join(other, first_material(other), is_mouth=True, curve=curve)
            joins = [kept, *(join for join in joins if join.other != other)]
    return joins[:MOST_JOINS]


def join_rivers(scene: Scene, bodies: list[WaterBody]) -> None:
    rivers = sorted(_rivers_among(bodies), key=lambda river: river.name)
    if not rivers or scene != bpy.context.scene:
        return
    shown = SceneWater.of(scene).bodies
    lines = {river: line for river in rivers if river in shown and (line := river.line())}
    joins = find_joins(lines, shown)

    def inflow(river: WaterBody) -> float:
        feeders = (other for other in joins if any(j.is_mouth and j.other == river for j in joins[other]))
        return sum(lines[other].discharges[-1] + inflow(other) for other in feeders)

    for river in rivers:
        before = _state(river)
        _tie(river, _with_converted(river, joins.get(river, [])), inflow(river))
        if _state(river) != before:
            before_undo(_untie, river.surface)


def update_links(scene: Scene, bodies: list[WaterBody]) -> None:
    for river in _rivers_among(bodies):
        ensure_input(river.curve_modifier, MARKERS_INPUT, marker_collection(scene))
    for body in bodies:
        for mouth in modifiers_of(body.surface, MOUTH):
            course = get_modifier_input(mouth, "Course")
            if not (course and (River.of(course) or converted_water(course))):
                body.surface.modifiers.remove(mouth)


def _untie(surface: Object) -> None:
    if river := River.of(surface):
        _tie(river, ())
