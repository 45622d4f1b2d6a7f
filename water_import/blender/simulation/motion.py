"""Which of the scene's objects move."""

import bpy
from bpy.types import DepsgraphUpdate, Modifier, NodeTree, Object

from ..data.animation import Animated, curves_of
from ..data.compat import get_modifier_input
from ..data.objects import ancestry
from ..nodes.groups import KEY
from ..water import WaterBody
from ..water.changes import concerns_water
from ..water.scene import exclusion_volumes
from .flow_nodes import STATES_INPUT, flow_modifier

_MOVING_MODIFIERS = {"OCEAN", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "DYNAMIC_PAINT"}
_TIMED_NODES = {"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput"}


def _is_animated(block: Animated) -> bool:
    animation = getattr(block, "animation_data", None)
    return bool(animation and (len(curves_of(block)) or animation.drivers or animation.nla_tracks))


def _plays(modifier: Modifier) -> bool:
    tree = getattr(modifier, "node_group", None)
    return modifier.type in _MOVING_MODIFIERS or bool(tree and KEY not in tree and _reads_time(tree))


def _reads_time(tree: NodeTree) -> bool:
    groups = {node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree}
    is_timed = _is_animated(tree) or any(node.bl_idname in _TIMED_NODES for node in tree.nodes)
    return is_timed or any(map(_reads_time, groups))


def _deforms(obj: Object) -> bool:
    """Whether its own data or modifiers play."""
    flow = flow_modifier(obj)
    return (
        any(map(_is_animated, filter(None, (obj.data, getattr(obj.data, "shape_keys", None)))))
        or any(map(_plays, obj.modifiers))
        or bool(flow and flow.show_viewport and get_modifier_input(flow, STATES_INPUT))
    )


def is_carried(obj: Object) -> bool:
    """Whether keys or constraints, its own or a parent's, may move it."""
    return any(_is_animated(link) or link.constraints for link in ancestry(obj))


def moves(obj: Object) -> bool:
    """Whether an object may lie elsewhere or have another shape later. Waves and wakes do not count."""
    return (
        is_carried(obj)
        or _deforms(obj)
        or bool((body := WaterBody.of(obj)) and body.surface == obj != body.handle and moves(body.handle))
    )


def has_moving_holes(body: WaterBody) -> bool:
    """Whether exclusion volumes that move are cut out of it."""
    return body.cuts_exclusions and any(map(moves, exclusion_volumes(bpy.context.scene)))


def changes_shape(body: WaterBody) -> bool:
    """Whether its mesh, before waves and wakes, may differ from frame to frame."""
    if body.handle != body.surface and any(map(moves, (body.handle, *body.terrains))):
        return True
    # Hooks, lattices, armatures and cutters.
    tools = filter(None, (getattr(item, "object", None) for item in body.surface.modifiers))
    return _deforms(body.surface) or has_moving_holes(body) or any(map(moves, tools))


def is_edit(update: DepsgraphUpdate) -> bool:
    """Whether an update that came with a change of frame is an edit of the water, and not its animation."""
    block = update.id.original
    if isinstance(block, Object):
        return update.is_updated_transform and concerns_water(block) and not moves(block)
    if isinstance(block, bpy.types.Mesh | bpy.types.Curve):
        return update.is_updated_geometry and not (_is_animated(block) or block.shape_keys)
    return False
