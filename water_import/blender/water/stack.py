"""The order of our modifiers on a water's surface.

What we derive lies on top of the artist's mesh, in stages. The artist's own modifiers stay where they are.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum, auto

from bpy.types import Modifier, NodesModifier, NodeTree, Object

from ..data.compat import get_modifier_input, set_modifier_input
from ..data.timeline import switched_off
from ..nodes.groups import KEY
from ..nodes.modifiers import add_modifier


class Stage(IntEnum):
    #: What makes a lake's or a river's surface, and the mouths of rivers.
    SHAPE = auto()
    #: The shape again, from an object on which it is not evaluated at every frame.
    STILL = auto()
    #: Depth and foam from solids.
    SOLIDS = auto()
    FLOW = auto()
    #: The one refinement for waves and wakes.
    FINE = auto()
    #: Takes the waves from under ice.
    ICE = auto()
    WAVES = auto()
    WAKES = auto()


#: By the name of a group's recipe. Any other group of ours shapes the surface.
_STAGES = {
    "Water Still Shape": Stage.STILL,
    "Water Shallows": Stage.SOLIDS,
    "Water Baked Flow": Stage.FLOW,
    "Water Fine Mesh": Stage.FINE,
    "Water Wake Mesh": Stage.FINE,
    "Water Under Ice": Stage.ICE,
    "Water Waves": Stage.WAVES,
    "Water Wake": Stage.WAKES,
}
#: Ends the name of a modifier that we switched off because its bake no longer fits the scene.
_PAUSED = " (out of date)"
_LONGEST_NAME = 63


def stage_of(modifier: Modifier) -> Stage | None:
    """The stage of a modifier of ours, or None for one of the artist's."""
    tree = getattr(modifier, "node_group", None)
    if tree is None or KEY not in tree:
        return None
    return _STAGES.get(tree[KEY].partition("/")[0], Stage.SHAPE)


def modifiers_at(obj: Object, stage: Stage) -> list[NodesModifier]:
    return [item for item in obj.modifiers if stage_of(item) == stage]


def modifier_at(obj: Object, stage: Stage) -> NodesModifier | None:
    return next(iter(modifiers_at(obj, stage)), None)


def _place_of(obj: Object, stage: Stage) -> int:
    """The index of the first of our modifiers that is of this stage or a later one."""
    places = (place for place, item in enumerate(obj.modifiers) if (stage_of(item) or 0) >= stage)
    return next(places, len(obj.modifiers))


def under(obj: Object, stage: Stage) -> list[Modifier]:
    """The modifiers, ours and the artist's, whose result this stage is given."""
    return obj.modifiers[: _place_of(obj, stage)]


def add(obj: Object, name: str, tree: NodeTree, inputs: Mapping[str, object]) -> NodesModifier:
    """Add a modifier with one of our groups, before those of any later stage."""
    modifier = add_modifier(obj, name, tree, inputs)
    stage, stack = stage_of(modifier), obj.modifiers
    later = [place for place, item in enumerate(stack) if (stage_of(item) or 0) > stage]
    if later and later[0] < stack.find(modifier.name):
        stack.move(stack.find(modifier.name), later[0])
    return modifier


def inputs_of(modifier: NodesModifier) -> dict[str, object]:
    sockets = (item for item in modifier.node_group.interface.items_tree if item.item_type == "SOCKET")
    names = (s.name for s in sockets if s.in_out == "INPUT" and s.socket_type != "NodeSocketGeometry")
    return {name: get_modifier_input(modifier, name) for name in names}


def remove(modifier: NodesModifier) -> list[Object]:
    """Remove a modifier of ours, and return the objects that it was given."""
    held = {name: value for name, value in inputs_of(modifier).items() if isinstance(value, Object)}
    for name in held:
        # Blender 5 goes on counting the inputs of a removed modifier as users.
        set_modifier_input(modifier, name, None)
    modifier.id_data.modifiers.remove(modifier)
    return list(held.values())


@contextmanager
def below(objects: Iterable[Object], stage: Stage) -> Iterator[None]:
    """Evaluate the objects only as far as the input of this stage, for a while."""
    with switched_off(item for obj in objects for item in obj.modifiers[_place_of(obj, stage) :]):
        yield


def hand_over(old: Iterable[Object], new: Iterable[Object]) -> None:
    """Give surfaces the waves and wakes of those that they replace. Upkeep then refines them."""
    moving = [item for obj in old for item in obj.modifiers if (stage_of(item) or 0) >= Stage.WAVES]
    for obj in new:
        for modifier in moving:
            stage = stage_of(modifier)
            present = [item.node_group for item in modifiers_at(obj, stage)]
            if modifier.node_group not in present and not (present and stage == Stage.WAVES):
                copy = add(obj, modifier.name, modifier.node_group, inputs_of(modifier))
                copy.show_viewport, copy.show_render = modifier.show_viewport, modifier.show_render


def is_paused(modifier: Modifier) -> bool:
    return _PAUSED in modifier.name


def set_paused(modifier: Modifier, paused: bool) -> None:
    """Stop a bake's modifier or let it play again. One that the artist has switched off is left so."""
    if paused and not is_paused(modifier) and (modifier.show_viewport or modifier.show_render):
        room = _LONGEST_NAME - len(_PAUSED) - len(".001")
        modifier.name = modifier.name.encode()[:room].decode(errors="ignore") + _PAUSED
        modifier.show_viewport = modifier.show_render = False
    elif not paused and is_paused(modifier):
        modifier.name = modifier.name.partition(_PAUSED)[0]
        modifier.show_viewport = modifier.show_render = True
