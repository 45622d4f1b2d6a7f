"""Where waves break: their whitecaps and surf in the water's materials, and their swash in the ground's."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...geometry.boxes import box_around
from ...model import Array
from ...model.attributes import ABOVE_WATER, SURF_SHARE
from ...simulate.surf import Surf
from ...simulate.waves import Waves
from ..data.checksums import checksum
from ..data.compat import get_modifier_input
from ..data.meshes import read_attribute
from ..data.objects import is_local, rendered
from ..materials.effects import GROUND_SURFACE, show_in_water, show_on_ground
from ..materials.library import water_materials
from ..materials.shared.controls import ADDED_BUBBLES, ADDED_FOAM, ADDED_LACE, ADDED_SLOPE
from ..materials.shared.foam import MOST_FOAM, foam_cover
from ..materials.shared.space import mesh_value
from ..materials.surf import SURF, SWASH, sea_lace, surf_values
from ..materials.whitecaps import WHITECAPS, whitecap_values
from ..nodes import Graph, NodeGroup, Socket, node_group
from ..water import SceneWater, WaterBody
from ..water.ledger import before_undo
from .reading import table_checksum
from .wave_nodes import DETAIL, LOOP, NUMBER, REST, UNIT_INPUT, read_table, wave_modifier
from .wave_settings import settings_of

#: On a set of waves' group: its two effects. On each of those: a checksum of what it was written from.
_FROTH, _SWASH, _WRITTEN = "water_wave_froth", "water_wave_swash", "water_written_from"
#: Metres round the surf within which ground gets its swash, and the most levels of water that have any.
_INLAND, _MOST_LEVELS = 30.0, 8


@node_group("Water Breaking Waves")
def FROTH(graph: Graph) -> None:
    """The whitecaps and the surf of one set of waves."""
    for name, kind in (
        (ADDED_FOAM, "Float"),
        (ADDED_BUBBLES, "Float"),
        (ADDED_LACE, "Float"),
        (ADDED_SLOPE, "Vector"),
    ):
        graph.output(name, graph.input(name, kind, hide_value=True))


@node_group("Water Swash on Ground")
def GROUND_SWASH(graph: Graph) -> None:
    """The swash of one set of waves."""
    graph.output(GROUND_SURFACE, graph.input(GROUND_SURFACE, "Shader"))


class _Beach(NamedTuple):
    """In metres: a level of water, and a box (2, 2) round its surf."""

    level: float
    box: Array


def _effect(
    tree: NodeTree, key: str, group: NodeGroup, made_from: int, write: Callable[[Graph], None]
) -> NodeTree:
    if tree.get(key) is None:
        tree[key] = group.new_tree()
        before_undo(remove_breakers, tree)
    if (effect := tree[key]).get(_WRITTEN) != str(made_from):
        effect.nodes.clear()
        write(graph := Graph(effect))
        graph.finish()
        effect[_WRITTEN] = str(made_from)
    return effect


def _remove(tree: NodeTree, key: str) -> None:
    if effect := tree.pop(key, None):
        show_in_water(effect, ())
        bpy.data.node_groups.remove(effect)


def remove_breakers(tree: NodeTree) -> None:
    """Take a set of waves' effects out of the file."""
    for key in (_FROTH, _SWASH) if is_local(tree) else ():
        _remove(tree, key)


def _unit_of(obj: Object) -> float:
    return get_modifier_input(wave_modifier(obj), UNIT_INPUT)


def show_whitecaps_and_surf(tree: NodeTree, surfaces: Sequence[Object]) -> None:
    """Have them in the materials of these surfaces, which are all that have the waves, and in no other."""
    if not is_local(tree):
        return
    waves, wind_speed = read_table(tree), settings_of(tree).wind_speed
    if not (surfaces and waves and waves.height and (wind_speed or waves.surf)):
        _remove(tree, _FROTH)
        return
    values = (waves, wind_speed, tree.get(LOOP, 0.0), tree[NUMBER], _unit_of(surfaces[0]))
    made_from = checksum(table_checksum(waves), *values[1:])
    effect = _effect(tree, _FROTH, FROTH, made_from, partial(_write_froth, *values))
    show_in_water(effect, {material for obj in surfaces for material in water_materials(obj)})


def _write_froth(
    waves: Waves, wind_speed: float, loop: float, number: int, unit: float, graph: Graph
) -> None:
    rest, detail = (
        graph.node("ShaderNodeAttribute", attribute_name=name)["Vector"] for name in (REST, DETAIL)
    )
    given, output = graph.node("NodeGroupInput"), graph.node("NodeGroupOutput")
    # A material may be shared with water that has other waves, or none.
    is_own, amounts, slope = abs(detail.z - number) < 0.5, [], given[ADDED_SLOPE]
    if wind_speed:
        whitecaps = graph.call(WHITECAPS, rest, whitecap_values(waves, wind_speed, loop)).out
        amounts.append(whitecaps * graph.smoothstep(0.25 * unit, 0.7 * unit, detail.x))
    if waves.surf:
        onward = np.average(waves.vector / waves.wavenumber[:, None], axis=0, weights=waves.amplitude**2)
        surf = graph.call(SURF, rest, detail.y, {"Onward": onward.tolist(), **surf_values(waves.surf)})
        amounts.append(surf["Amount"])
        slope += surf["Slope"] * is_own
    amount, lace = reduce(Socket.max, amounts).min(MOST_FOAM) * is_own, sea_lace(rest)
    output.set(ADDED_FOAM, given[ADDED_FOAM].max(foam_cover(graph, amount, lace)))
    output.set(ADDED_BUBBLES, given[ADDED_BUBBLES].max(amount))
    output.set(ADDED_LACE, graph.mix(given[ADDED_LACE], lace, is_own))
    output.set(ADDED_SLOPE, slope)


def _beaches(surfaces: Sequence[Object]) -> list[_Beach]:
    depsgraph, boxes = bpy.context.evaluated_depsgraph_get(), dict[float, Array]()
    for obj in (obj for obj in surfaces if obj.mode == "OBJECT"):
        rest, share = (read_attribute(obj.evaluated_get(depsgraph).data, name) for name in (REST, SURF_SHARE))
        if rest is not None and share is not None and share.any():
            box = box_around(rest[share > 0]).astype(float)
            level = round(float(box[:, 2].mean()), 2)
            boxes[level] = box_around(np.vstack([box[:, :2].round(), boxes.get(level, np.zeros((0, 2)))]))
    largest = sorted(boxes, key=lambda level: -np.ptp(boxes[level], axis=0).prod())[:_MOST_LEVELS]
    return [_Beach(level, boxes[level]) for level in largest]


def _write_swash(surf: Surf, beaches: Sequence[_Beach], unit: float, graph: Graph) -> None:
    place = graph.node("ShaderNodeNewGeometry")["Position"] / unit

    def height_over(beach: _Beach) -> Socket:
        """Far too high for swash on ground that is away from this water, or well under it."""
        low, high = ((*corner, 0.0) for corner in beach.box.tolist())
        outside = ((place - high).max(graph.math("SUBTRACT", low, place)).max(0.0) * (1, 1, 0)).length()
        height = place.z - beach.level
        return height + (outside > _INLAND).max(height < -0.5) * 1e3

    above = reduce(Socket.min, map(height_over, beaches))
    # Low ground behind a dyke is dry.
    above += (mesh_value(graph, ABOVE_WATER) > above + 1) * 1e3
    ground = graph.node("NodeGroupInput")[GROUND_SURFACE]
    swash = graph.call(SWASH, ground, place, above, {**surf_values(surf), "Run-up": surf.run_up})
    graph.node("NodeGroupOutput", swash.out)


def follow_breakers(scene: Scene, bodies: Sequence[WaterBody]) -> None:
    """Keep the effects of each set of waves in step with its table, its waters and their ground."""
    trees = {modifier.node_group for body in bodies if (modifier := wave_modifier(body.surface))}
    if scene != bpy.context.scene:
        return
    for tree in [one for one in bpy.data.node_groups if (one in trees or _FROTH in one) and is_local(one)]:
        surfaces = [obj for obj in bpy.data.objects if (own := wave_modifier(obj)) and own.node_group == tree]
        show_whitecaps_and_surf(tree, surfaces)
        if surfaces and tree not in trees:
            continue
        waves = read_table(tree)
        shown = rendered(obj for obj in surfaces if obj.name in scene.objects)
        if not (waves and waves.surf and (beaches := _beaches(shown))):
            _remove(tree, _SWASH)
            continue
        values = (waves.surf, beaches, _unit_of(shown[0]))
        made_from = checksum(
            table_checksum(waves), [(one.level, one.box.tolist()) for one in beaches], values[2]
        )
        effect = _effect(tree, _SWASH, GROUND_SWASH, made_from, partial(_write_swash, *values))
        slots = (slot for obj in SceneWater.of(scene).ground for slot in obj.material_slots)
        show_on_ground(effect, {slot.material for slot in slots})
