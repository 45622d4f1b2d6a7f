"""Has the shape of moving water evaluated once, and not at every frame.

Blender runs all of an object's modifiers again when one of them reads the time. So under waves, wakes or a
flow, the modifiers that shape the surface are switched off, and their groups run on a twin, which does not
move. They keep their inputs, and the twin follows those.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import cast

from bpy.types import ID, CopyTransformsConstraint, NodesModifier, Object, Scene

from ..data.animation import curves_of
from ..data.checksums import checksum, mesh_checksum
from ..data.compat import get_modifier_input
from ..data.objects import is_local, remove_blocks
from ..data.remeshing import read_layers
from ..nodes import Graph, node_group
from ..nodes.geometry import object_info
from ..nodes.modifiers import add_modifier
from . import stack
from .body import WaterBody
from .holders import match_materials, new_holder, remove_unused
from .ledger import before_undo
from .stack import Stage

_TWIN_INPUT = "Twin"
#: On the surface: the lasting ids of the modifiers that we switched off.
_STOOD_IN_FOR = "water_still_modifiers"
#: On the twin: a checksum of what it copies.
_COPIED = "water_still_copy"


@node_group("Water Still Shape", geometry=True)
def STILL(graph: Graph) -> None:
    """Shows the result of the modifiers above it, from a twin that need not compute it at every frame."""
    graph.input("Geometry", "Geometry")
    graph.output("Geometry", object_info(graph.input(_TWIN_INPUT, "Object"))["Geometry"])


@node_group("Water Twin Shape", geometry=True)
def TWIN(graph: Graph) -> None:
    """The groups that shape one water, with the inputs of its modifiers."""
    graph.output("Geometry", graph.input("Geometry", "Geometry"))


def keep_still(_: Scene, bodies: Iterable[WaterBody]) -> None:
    """Give moving water a twin that is up to date, and take it from water that needs none."""
    for obj in (body.surface for body in bodies):
        shaping = _shaping(obj) if _can_have_twin(obj) else []
        if not shaping:
            release(obj)
        elif not _has_twin_of(obj, shaping):
            release(obj)
            _add_twin(obj, shaping)


def release(obj: Object) -> None:
    """Let the surface's own modifiers shape it again, until the next upkeep."""
    for modifier in stack.modifiers_at(obj, Stage.STILL):
        twins = stack.remove(modifier)
        trees = [item.node_group for twin in twins if not twin.users for item in twin.modifiers]
        remove_unused(twins)
        remove_blocks([tree for tree in trees if TWIN.made(tree) and is_local(tree)])
    if _STOOD_IN_FOR in obj:
        for modifier in obj.modifiers:
            if modifier.persistent_uid in list(obj[_STOOD_IN_FOR]):
                modifier.show_viewport = modifier.show_render = True
        del obj[_STOOD_IN_FOR]


def _can_have_twin(obj: Object) -> bool:
    stages = set(map(stack.stage_of, obj.modifiers))
    if Stage.SHAPE not in stages or stages.isdisjoint((Stage.FLOW, Stage.WAVES, Stage.WAKES)):
        return False
    curves = (*curves_of(obj), *(obj.animation_data.drivers if obj.animation_data else ()))
    is_keyed = any(curve.data_path.startswith("modifiers") for curve in curves)
    return obj.mode == "OBJECT" and not (is_keyed or obj.data.shape_keys or obj.data.animation_data)


def _shaping(obj: Object) -> list[NodesModifier]:
    """The shaping modifiers that the stack begins with, unless the artist has switched them off."""
    others = (item for item in obj.modifiers if stack.stage_of(item) != Stage.STILL)
    leading = takewhile(lambda item: stack.stage_of(item) == Stage.SHAPE, others)
    ours = list(obj.get(_STOOD_IN_FOR, ()))
    chosen = [
        item for item in leading if item.show_viewport or item.show_render or item.persistent_uid in ours
    ]
    return chosen if all(item.show_viewport == item.show_render for item in chosen) else []


def _copied(obj: Object, shaping: Sequence[NodesModifier]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, ID):
            return value.name_full
        return list(value) if hasattr(value, "__len__") else value  # type: ignore[call-overload]

    inputs = [[plain(item.node_group), *map(plain, stack.inputs_of(item).values())] for item in shaping]
    materials = [plain(slot.material) for slot in obj.material_slots]
    layers = read_layers(obj.data)
    values = (layers[name].values for name in sorted(layers))
    return str(checksum(inputs, materials, mesh_checksum(obj.data), sorted(layers), *values))


def _has_twin_of(obj: Object, shaping: Sequence[NodesModifier]) -> bool:
    modifier = stack.modifier_at(obj, Stage.STILL)
    twin = modifier and get_modifier_input(modifier, _TWIN_INPUT)
    return bool(
        twin
        and modifier.show_viewport
        and [item.target for item in twin.constraints] == [obj]
        and not any(item.show_viewport for item in shaping)
        and obj.modifiers.find(modifier.name) == obj.modifiers.find(shaping[-1].name) + 1
        and twin.get(_COPIED) == _copied(obj, shaping)
    )


def _add_twin(obj: Object, shaping: Sequence[NodesModifier]) -> None:
    tree = TWIN.new_tree()
    tree.name = f".{obj.name} Shape"
    tree.nodes.clear()
    graph = Graph(tree)
    geometry = graph.node("NodeGroupInput").out
    for item in shaping:
        geometry = graph.node(
            "GeometryNodeGroup", geometry, stack.inputs_of(item), node_tree=item.node_group
        ).out
    graph.node("NodeGroupOutput", geometry)
    graph.finish()

    data = obj.data.copy()
    data.name, data.use_fake_user = f"{obj.name} Twin", False
    twin = new_holder(data)
    match_materials(twin, obj)
    cast(CopyTransformsConstraint, twin.constraints.new("COPY_TRANSFORMS")).target = obj
    add_modifier(twin, "Shape", tree, {})
    twin[_COPIED] = _copied(obj, shaping)

    obj[_STOOD_IN_FOR] = [item.persistent_uid for item in shaping]
    for item in shaping:
        item.show_viewport = item.show_render = False
    modifier = add_modifier(obj, "Still Shape", STILL.tree(), {_TWIN_INPUT: twin})
    obj.modifiers.move(obj.modifiers.find(modifier.name), obj.modifiers.find(shaping[-1].name) + 1)
    before_undo(release, obj)
