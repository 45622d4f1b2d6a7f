"""Give bodies waves, change them, and take them away again."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import Node, NodeTree, Object, Scene

from ...model import Array, Steps, UsageError, tags
from ...simulate.waves import generate_waves
from ..data.compat import get_modifier_input, set_modifier_input
from ..data.objects import is_local, require_local
from ..data.stamps import amending
from ..data.timeline import loop_seconds
from ..materials.library import water_materials
from ..water import SceneWater, WaterBody, bodies_in, sheets, stack, units_per_metre
from ..water.changes import note_change
from ..water.stack import Stage
from .breaking import remove_breakers, show_whitecaps_and_surf
from .pieces import with_other_pieces
from .refining import Refinement, Surfaces, can_have_sheet, grading_of
from .wake_nodes import wake_modifiers
from .wave_nodes import (
    BUDGET_INPUT,
    BUMP,
    LOOP,
    UNIT_INPUT,
    new_table,
    read_table,
    wave_modifier,
    write_table,
)
from .wave_settings import BodyWaves, settings_of, store_settings


def bodies_with(tree: NodeTree) -> list[Object]:
    return [
        obj for obj in bpy.data.objects if (modifier := wave_modifier(obj)) and modifier.node_group == tree
    ]


def whole_waters(selected: Sequence[Object]) -> list[Object]:
    """These surfaces with the other pieces of their water, and with all that share their waves."""
    chosen = set(with_other_pieces(selected, SceneWater.of(bpy.context.scene).bodies))
    trees = {modifier.node_group for obj in chosen if (modifier := wave_modifier(obj))}
    chosen |= {obj for tree in trees for obj in bodies_with(tree) if obj.users_scene}
    return sorted((obj for obj in chosen if obj in selected or is_local(obj)), key=lambda obj: obj.name)


def bodies_for_waves(selected: Sequence[Object]) -> list[Object]:
    """The selected water or, if there is none, all visible water that lies flat enough for waves."""
    if selected:
        return whole_waters(selected)
    if not (everything := [b.surface for b in SceneWater.of(bpy.context.scene).bodies if not b.is_veil]):
        raise UsageError("the scene has no visible water")
    return everything


def add_waves(objects: Sequence[Object], settings: BodyWaves, focus: Array) -> Steps[NodeTree]:
    """Give the objects one set of waves in place of any they had, and return its group.

    `focus` is the place in the scene where the surface is finest, if it cannot be fine everywhere.
    """
    require_local(*objects)
    refinement = yield from _refinement(objects, settings, focus)
    _take_waves_from(objects)
    tree = new_table()
    for obj in objects:
        _give_waves(obj, tree, settings.vertex_budget // len(objects))
    change_waves(tree, settings)
    refinement.show(tree)
    return tree


def refine_waves(tree: NodeTree, focus: Array) -> Steps[None]:
    """Refine all water that has these waves anew, for their present settings."""
    objects = [obj for obj in bodies_with(tree) if obj.name in bpy.context.scene.objects]
    require_local(tree, *objects)
    (yield from _refinement(objects, settings_of(tree), focus)).show(tree)


def _refinement(objects: Sequence[Object], settings: BodyWaves, focus: Array) -> Steps[Refinement]:
    if not (steady := [body.surface for body in bodies_in(objects) if can_have_sheet(body)]):
        return Refinement([], None)
    budget = settings.vertex_budget * len(steady) // len(objects)
    return (yield from Surfaces(steady).graded_anew(generate_waves(settings), focus, budget))


def _give_waves(obj: Object, tree: NodeTree, budget: int) -> None:
    stack.add(obj, "Waves", tree, {UNIT_INPUT: units_per_metre(obj), BUDGET_INPUT: budget})


def change_waves(tree: NodeTree, settings: BodyWaves) -> None:
    """Generate the table anew, for every body that shares it."""
    tree[LOOP] = loop_seconds(bpy.context.scene)
    waves = generate_waves(settings).looped(tree[LOOP])
    write_table(tree, waves)
    store_settings(tree, settings)
    for obj in bodies_with(tree):
        obj[tags.MAX_WAVE_HEIGHT] = waves.height + settings.height_offset
        obj.update_tag()
    refresh_bump(tree)
    show_whitecaps_and_surf(tree, bodies_with(tree))
    note_change()


def remove_waves(objects: Sequence[Object]) -> None:
    """From these surfaces, and from the other pieces of their water."""
    objects = with_other_pieces(objects, SceneWater.of(bpy.context.scene).bodies)
    require_local(*filter(wave_modifier, objects))
    for obj in filter(wave_modifier, objects):
        sheets.remove(obj, Stage.FINE)
    _take_waves_from(objects)


def _take_waves_from(objects: Iterable[Object]) -> None:
    trees = set()
    for obj in objects:
        if modifier := wave_modifier(obj):
            trees.add(modifier.node_group)
            obj.modifiers.remove(modifier)
            obj.pop(tags.MAX_WAVE_HEIGHT, None)
    for tree in trees:
        refresh_bump(tree)
        show_whitecaps_and_surf(tree, bodies_with(tree))
        if not bodies_with(tree):
            remove_breakers(tree)
            bpy.data.batch_remove([block for block in (tree, tree.get(BUMP)) if block])


def refresh_bump(tree: NodeTree) -> None:
    """Have the short waves' group in the water materials of the bodies with these waves, and in no other."""
    if (group := tree.get(BUMP)) is None:
        return
    bodies = bodies_with(tree) if settings_of(tree).bump else []
    wanted = {material for obj in bodies for material in water_materials(obj)}
    for material in bpy.data.materials:
        nodes = material.node_tree.nodes if material.node_tree and not material.library else None
        if nodes is None:
            continue
        found = next((node for node in nodes if node.type == "GROUP" and node.node_tree == group), None)
        if found and material not in wanted:
            with amending(material):
                _unplug(material.node_tree, found)
        elif not found and material in wanted:
            with amending(material):
                _plug(material.node_tree, group)


def _plug(tree: NodeTree, group: NodeTree) -> None:
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group
    for output in [other for other in tree.nodes if other.type == "OUTPUT_MATERIAL"]:
        socket = output.inputs["Displacement"]
        if socket.is_linked:
            tree.links.new(socket.links[0].from_socket, node.inputs[0])
        tree.links.new(node.outputs[0], socket)
        node.location = (output.location.x, output.location.y - 200)


def _unplug(tree: NodeTree, node: Node) -> None:
    if node.inputs[0].is_linked:
        source = node.inputs[0].links[0].from_socket
        for target in [link.to_socket for link in node.outputs[0].links]:
            tree.links.new(source, target)
    tree.nodes.remove(node)


def spread_waves(scene: Scene, bodies: list[WaterBody]) -> None:
    """Give new pieces of a water its waves, and keep the heights and materials of all pieces in step."""
    owners = {modifier.node_group: modifier for b in bodies if (modifier := wave_modifier(b.surface))}
    if not owners or scene != bpy.context.scene:
        return
    shown = SceneWater.of(scene).bodies
    # A surface that has a wave height but no waves lost them by the artist's hand.
    calm = [b for b in shown if tags.MAX_WAVE_HEIGHT not in b.surface and not wave_modifier(b.surface)]
    for tree, modifier in owners.items():
        sharing = [body for body in shown if (own := wave_modifier(body.surface)) and own.node_group == tree]
        pieces = [body.surface for body in sharing]
        # An older file stays as it was saved, since a new piece would change the mesh under its boats.
        if calm and grading_of(tree):
            pieces = with_other_pieces(pieces, sharing + calm)
        for obj in pieces:
            if is_local(obj) and not wave_modifier(obj):
                _give_waves(obj, tree, get_modifier_input(modifier, BUDGET_INPUT))
            if tags.MAX_WAVE_HEIGHT not in obj and (waves := read_table(tree)):
                obj[tags.MAX_WAVE_HEIGHT] = waves.height + settings_of(tree).height_offset
        refresh_bump(tree)


def follow_scale(scene: Scene, bodies: list[WaterBody]) -> None:
    for body in bodies:
        unit = body.surface.get(tags.SCALE)
        for modifier in filter(None, (wave_modifier(body.surface), *wake_modifiers(body.surface))):
            if unit and not np.isclose(get_modifier_input(modifier, UNIT_INPUT), unit):
                set_modifier_input(modifier, UNIT_INPUT, unit)


def loop_waves(scene: Scene, bodies: list[WaterBody]) -> None:
    """Have the waves repeat with the scene's loop, also after its frame rate has changed."""
    seconds = loop_seconds(scene)
    for tree in {modifier.node_group for body in bodies if (modifier := wave_modifier(body.surface))}:
        if is_local(tree) and tree.get(LOOP, 0) != seconds and (waves := read_table(tree)):
            write_table(tree, waves.looped(seconds))
            tree[LOOP] = seconds
