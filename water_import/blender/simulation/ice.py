"""What follows a look's Ice control: the nodes that draw ice, and still water under it."""

from collections.abc import Sequence

from bpy.types import Material, Object, Scene

from ...model import tags
from ...model.attributes import SHORE_DISTANCE, SURF_SHARE, WATERLINE, WAVE_SHARE
from ..data.animation import curves_of
from ..data.objects import is_local
from ..materials import look_node
from ..materials.library import look_materials, water_materials
from ..materials.shared.ice import FREEZING, ICE, RAGGED_EDGE, ice_reach
from ..nodes import Graph, node_group
from ..nodes.geometry import attribute_or, stored
from ..nodes.modifiers import ensure_input
from ..water import WaterBody, is_water, stack
from ..water.census import notable
from ..water.ledger import before_undo
from ..water.stack import Stage
from .wave_nodes import wave_modifier

#: Metres beyond the ice over which the waves come back.
_CALM = 10.0


@node_group("Water Under Ice", geometry=True)
def UNDER_ICE(graph: Graph) -> None:
    """Takes the waves from the water that ice covers, and the surf from its shore."""
    mesh = graph.input("Geometry", "Geometry")
    ice = graph.input(ICE, min_value=0, max_value=1, description="The add-on copies it from the look")
    distance = attribute_or(graph, WATERLINE, attribute_or(graph, SHORE_DISTANCE, 0.0))
    edge = ice_reach(ice) * RAGGED_EDGE[1]
    share = attribute_or(graph, WAVE_SHARE, 1.0) * graph.smoothstep(edge, edge + _CALM, distance)
    graph.output("Geometry", stored(stored(mesh, WAVE_SHARE, share), SURF_SHARE, 0.0))


def most_ice(material: Material) -> float:
    """A material's Ice, or the most that its keys or a driver may give that."""
    node = look_node(material)
    if node is None or ICE not in node.inputs:
        return 0.0
    control, animation = node.inputs[ICE], material.node_tree.animation_data
    if animation is None:
        return control.default_value
    path = control.path_from_id("default_value")
    if animation.drivers.find(path):
        return 1.0
    curves = (curve for curve in curves_of(material.node_tree) if curve.data_path == path)
    return max((key.co.y for curve in curves for key in curve.keyframe_points), default=control.default_value)


def ice_of(obj: Object) -> float:
    """The most ice that a surface's looks have. A river's joins only copy theirs."""
    return max((most_ice(m) for m in water_materials(obj) if tags.HELPER not in m), default=0.0)


def _is_freezing() -> bool:
    return any(map(most_ice, look_materials()))


def frozen_surfaces(scene: Scene) -> list[Object]:
    return [obj for obj in notable(scene) if is_water(obj) and ice_of(obj)] if _is_freezing() else []


def _let_waves_in(obj: Object) -> None:
    for modifier in stack.modifiers_at(obj, Stage.ICE):
        stack.remove(modifier)


def follow_ice(_: Scene, bodies: Sequence[WaterBody]) -> None:
    FREEZING.turn(_is_freezing())
    for obj in filter(is_local, (body.surface for body in bodies)):
        ice, modifier = (
            min(ice_of(obj), 1.0) if wave_modifier(obj) else 0.0,
            stack.modifier_at(obj, Stage.ICE),
        )
        if not ice:
            _let_waves_in(obj)
        elif modifier is None:
            stack.add(obj, "Under Ice", UNDER_ICE.tree(), {ICE: ice})
            before_undo(_let_waves_in, obj)
        else:
            ensure_input(modifier, ICE, ice)
