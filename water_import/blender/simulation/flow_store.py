"""Baked flow as it is kept in a file: a sheet for each body, and the run that ties them together."""

from collections.abc import Iterable, Mapping, Sequence

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ..data.compat import get_modifier_input, set_modifier_input
from ..data.objects import is_local, require_local
from ..water import WaterBody, sheets, stack, units_per_metre
from ..water.census import notable
from ..water.holders import match_materials, new_holder, remove_unused
from ..water.stack import Stage
from .flow_nodes import BAKED_FLOW, SHEET_INPUT, STATES_INPUT, STEADY_FLOW, UP_INPUT, flow_modifier
from .flow_sheets import baked_vertices, can_be_laid_again, lay_again, lies_over
from .motion import is_carried

#: On a sheet: a name of its run alone.
RUN = "water_flow_run"


def flow_sheet(obj: Object) -> Object | None:
    return sheets.sheet_of(obj, Stage.FLOW)


def run_of(obj: Object) -> str | None:
    return sheet.get(RUN) if (sheet := flow_sheet(obj)) else None


def flows_in(scene: Scene) -> list[list[Object]]:
    """For each run, the bodies that show it."""
    runs: dict[str, list[Object]] = {}
    for obj in notable(scene):
        if obj.modifiers and (run := run_of(obj)):
            runs.setdefault(run, []).append(obj)
    return list(runs.values())


def _up(obj: Object) -> tuple[float, ...]:
    return tuple((np.array(obj.matrix_world.inverted_safe())[:3, 2] * units_per_metre(obj)).tolist())


def show_flow(obj: Object, sheet: Object, states: Object | None, timing: Mapping[str, object]) -> None:
    """Show a baked flow on a surface. `timing` has the modifier's inputs for playing the states."""
    if states is None:
        _add_modifier(obj, STEADY_FLOW.tree(), {SHEET_INPUT: sheet})
        return
    playing = {**timing, "Moving Vertices": baked_vertices(sheet), UP_INPUT: _up(obj)}
    _add_modifier(obj, BAKED_FLOW.tree(), {**playing, SHEET_INPUT: sheet, STATES_INPUT: states})


def _add_modifier(obj: Object, tree: NodeTree, inputs: Mapping[str, object]) -> None:
    # In Edit Mode the artist must see their own mesh.
    stack.add(obj, "Baked Flow", tree, inputs).show_in_editmode = False


def clear_flow(objects: Iterable[Object]) -> None:
    """Remove every bake that one of these bodies is part of."""
    baked = [obj for obj in objects if flow_modifier(obj)]
    runs = set(map(run_of, baked)) - {None}
    bodies = [obj for obj in bpy.data.objects if obj in baked or (runs and run_of(obj) in runs)]
    require_local(*bodies)
    remove_unused({holder for obj in bodies for holder in stack.remove(flow_modifier(obj))})


def hand_over_flow(old: Object, new: Object) -> None:
    """Show one surface's flow on another that takes its place."""
    if not (sheet := flow_sheet(old)) or flow_modifier(new):
        return
    own = new_holder(sheet.data.copy())
    for name, value in sheet.items():
        own[name] = value
    if can_be_laid_again(own):
        lay_again(own, new, sheets.surface_below(new, Stage.FLOW))
    else:
        own.data.transform(new.matrix_world.inverted_safe() @ old.matrix_world)
    inputs = stack.inputs_of(flow_modifier(old)) | {SHEET_INPUT: own}
    _add_modifier(new, flow_modifier(old).node_group, inputs)
    _turn_up(new)


def _turn_up(obj: Object) -> None:
    if get_modifier_input(modifier := flow_modifier(obj), STATES_INPUT):
        set_modifier_input(modifier, UP_INPUT, _up(obj))


def _own_sheets(objects: Iterable[Object]) -> dict[Object, Object]:
    """The flow sheets that only one surface uses, by that surface.

    A duplicate shares the sheet of its original, and neither may then change it.
    """
    found = ((obj, flow_sheet(obj)) for obj in objects)
    return {obj: sheet for obj, sheet in found if sheet and sheet.users == 1 and is_local(sheet)}


def follow_materials(_: Scene, bodies: Sequence[WaterBody]) -> None:
    for obj, sheet in _own_sheets(body.surface for body in bodies).items():
        if can_be_laid_again(sheet):
            match_materials(sheet, obj)


def follow_surfaces(objects: Sequence[Object]) -> None:
    """Carry what the artist has painted, unwrapped or reshaped since the bake over to its sheets."""
    own = {obj: s for obj, s in _own_sheets(objects).items() if can_be_laid_again(s) and obj.visible_get()}
    steady = [obj for obj in own if not is_carried(obj)]
    for obj, source in zip(steady, sheets.surfaces_below(steady, Stage.FLOW), strict=True):
        if len(source.mesh.triangles) and not lies_over(own[obj], obj, source):
            lay_again(own[obj], obj, source)
            _turn_up(obj)
