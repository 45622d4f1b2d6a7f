"""Make Loop: the water repeats over the scene's frame range, and what cannot is named."""

from collections.abc import Iterator
from functools import cache

import bpy
import numpy as np
from bpy.types import NodeTree, Scene

from ...model import Steps, UsageError, tags
from ..data.animation import curves_of
from ..data.compat import get_modifier_input
from ..data.objects import ancestry, is_local, rendered
from ..data.timeline import frames_of, loop_seconds, returning, switched_off
from ..materials import look_node
from ..materials.shared.flow import follow_loops
from ..materials.shared.space import LOOP, TIME
from ..nodes import NodeGroup
from ..simulation import keys
from ..simulation.floating import bake_floating, floated_objects
from ..simulation.flow_nodes import STATES_INPUT, flow_modifier
from ..simulation.motion import moves
from ..simulation.wake_store import wakes_in
from ..simulation.wave_nodes import read_table, wave_modifier
from ..simulation.waves import loop_waves
from ..water import SceneWater, units_per_metre
from .sun import SOFT_SUN

#: A wave whose speed changes by more than this share looks wrong.
_MOST_SPEED_CHANGE = 0.25
_SAME_POSE = 1e-3


def make_loop(scene: Scene) -> Steps[list[str]]:
    """Make the scene's water repeat over its frame range, and return warnings.

    Cancelling it leaves the scene as it was.
    """
    if (frames := len(frames_of(scene))) < 2:
        raise UsageError("a loop needs at least two frames; lengthen the scene's frame range")
    if not (water := SceneWater.of(scene)).bodies:
        raise UsageError("the scene has no visible water")
    floats = list(filter(keys.may_bake_unasked, floated_objects(scene)))
    before = scene.get(tags.LOOP_FRAMES, 0)
    set_loop(scene, frames)
    try:
        warnings = (yield from bake_floating(floats)).warnings if floats else []
    except BaseException:
        set_loop(scene, before)
        raise
    return [*warnings, *_material_faults(water), *_wave_faults(scene, water), *_motion_faults(scene, water)]


def set_loop(scene: Scene, frames: int) -> None:
    """0 ends the loop."""
    scene[tags.LOOP_FRAMES] = frames
    follow_loops()
    # A shader's driver looks for the property only when it is tagged itself.
    for block in filter(None, (scene, scene.world, *filter(LOOP.made, bpy.data.node_groups))):
        block.update_tag()
    loop_waves(scene, SceneWater.of(scene).bodies)


def _material_faults(water: SceneWater) -> Iterator[str]:
    @cache
    def holds(tree: NodeTree, group: NodeGroup) -> bool:
        inner = (node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree)
        return group.made(tree) or any(holds(other, group) for other in inner)

    for material in dict.fromkeys(material for body in water.bodies for material in body.materials):
        node = look_node(material)
        if node and holds(node.node_tree, TIME) and not holds(node.node_tree, LOOP):
            yield f"{material.name} does not repeat: it is from an earlier version, so import it again"
        elif any(not np.isclose(*map(curve.evaluate, _ends())) for curve in curves_of(material.node_tree)):
            yield f"{material.name} does not repeat: its keys end on other values than they start with"


def _ends() -> tuple[int, int]:
    return bpy.context.scene.frame_start, bpy.context.scene.frame_end + 1


def _wave_faults(scene: Scene, water: SceneWater) -> Iterator[str]:
    owners = {modifier.node_group: obj for obj in water.surfaces if (modifier := wave_modifier(obj))}
    for tree, obj in owners.items():
        if not is_local(tree):
            yield f"The waves of {obj.name} do not repeat: they come from another file"
        elif waves := read_table(tree):
            change = np.abs(waves.frequency / waves.looped(0).frequency - 1).max()
            if change > _MOST_SPEED_CHANGE:
                yield (
                    f"A wave of {obj.name} changes its speed by {change:.0%} to repeat "
                    f"in {loop_seconds(scene):.3g} s; a longer loop keeps it truer"
                )


def _motion_faults(scene: Scene, water: SceneWater) -> Iterator[str]:
    for obj in water.surfaces:
        if (flow := flow_modifier(obj)) and get_modifier_input(flow, STATES_INPUT):
            yield f"The flow of {obj.name} does not repeat: bake it without Animated"
    for maker in dict.fromkeys(maker for wake in wakes_in(scene) for maker in wake.makers):
        yield f"The wake of {maker.name} does not repeat: it is baked frame by frame"
    moving = [obj for obj in rendered(scene.objects) if moves(obj)]
    poses = []
    with returning(scene), switched_off(map(wave_modifier, water.surfaces if moving else ())):
        for frame in _ends() if moving else ():
            scene.frame_set(frame)
            poses.append([np.array(obj.matrix_world) for obj in moving])
    loose = {
        obj
        for obj, first, last in zip(moving, *poses, strict=True)
        if not np.allclose(first, last, rtol=0, atol=_SAME_POSE * max(units_per_metre(obj), 1))
    }
    for obj in moving:
        if obj in loose and loose.isdisjoint(ancestry(obj.parent)) and obj.get(tags.HELPER) != SOFT_SUN:
            yield f"{obj.name} does not repeat: it ends elsewhere than it starts"
