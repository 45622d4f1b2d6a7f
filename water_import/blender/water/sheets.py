"""Sheets: finer copies of a surface, with values of our own, which a modifier shows in its place.

The modifier shows its input instead as soon as that differs from what the sheet was made of, so an edit is
never hidden, even without the add-on. Upkeep then lays a new sheet.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import bpy
import numpy as np
from bpy.types import NodesModifier, Object, Scene

from ...geometry.splitting import Pieces
from ...model import Array
from ...model.attributes import DEPTH, FLOW, FOAM
from ..data.checksums import checksum
from ..data.compat import get_modifier_input
from ..data.meshes import FIRST_POSITION, corner_vertices, write_attribute
from ..data.objects import is_local
from ..data.remeshing import Original, read_groups, read_layers
from ..nodes import Graph, NodeGroup, Socket
from ..nodes.geometry import attribute, index, object_info, position, sampled, switch
from ..nodes.modifiers import ensure_input
from . import stack
from .body import WaterBody
from .holders import has_materials_of, match_materials, new_holder, remove_unused
from .ledger import before_undo
from .stack import Stage

SHEET_INPUT, _CORNERS_INPUT = "Sheet", "Corners"
_NAMES = {Stage.SOLIDS: "Shallows", Stage.FINE: "Fine Mesh"}
#: On a sheet's object: the surface's number of corners, checksums of it, and the caller's recipe.
_MADE = "water_sheet"


def _mark_of(stage: Stage) -> str:
    """The hidden attribute in which a sheet's first vertices sum up those of the surface below."""
    return f".water_below_{stage.name.lower()}"


def _show_sheet(mark: str, graph: Graph) -> None:
    own = graph.input("Geometry", "Geometry")
    sheet = object_info(graph.input(SHEET_INPUT, "Object", description="The finer copy"))["Geometry"]
    corners = graph.input(_CORNERS_INPUT, "Int", description="How many the surface had when it was copied")
    flow = attribute(graph, FLOW, "FLOAT_VECTOR")
    summed = position(graph) + flow + graph.vector(attribute(graph, FOAM), 0.0, attribute(graph, DEPTH))

    def differs(vertex: Socket) -> Socket:
        then = sampled(sheet, attribute(graph, mark, "FLOAT_VECTOR"), vertex)
        is_apart = (summed - then).length() > summed.length() * 1e-5 + 1e-3
        return graph.node("GeometryNodeAttributeStatistic", own, None, is_apart)["Max"]

    def size_of(mesh: Socket) -> Socket:
        return graph.node("GeometryNodeAttributeDomainSize", mesh, component="MESH")["Face Corner Count"]

    # Another Blender may put the vertices of a cut in another order. Only then are they searched for.
    nearest = graph.node("GeometryNodeSampleNearest", sheet, position(graph)).out
    is_changed = switch(differs(index(graph)), 0.0, differs(nearest))
    may_fit = (abs(size_of(own) - corners) < 0.5) * (size_of(sheet) > 0)
    graph.output("Geometry", switch(switch(may_fit, 1.0, is_changed), sheet, own))


def _group(stage: Stage) -> NodeGroup:
    def build(graph: Graph) -> None:
        """Shows a finer copy of the surface, for as long as the surface is unchanged."""
        _show_sheet(_mark_of(stage), graph)

    return NodeGroup(f"Water {_NAMES[stage]}", build, geometry=True)


def sheet_of(obj: Object, stage: Stage) -> Object | None:
    modifier = stack.modifier_at(obj, stage)
    return modifier and get_modifier_input(modifier, SHEET_INPUT)


def has_first_wake_sheet(obj: Object) -> bool:
    """Whether it still has a wake's sheet from format 2, which fits only the very same vertices."""
    return bool((sheet := sheet_of(obj, Stage.FINE)) and _MADE not in sheet)


def surfaces_below(objects: Sequence[Object], stage: Stage) -> list[Original]:
    """Each surface as this stage is given it, in its own coordinates."""
    with stack.below(objects, stage):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        return [Original.of_object(obj.evaluated_get(depsgraph)) for obj in objects]


def surface_below(obj: Object, stage: Stage) -> Original:
    return surfaces_below([obj], stage)[0]


def build(name: str, source: Original, pieces: Pieces, attributes: Mapping[str, Array]) -> Object:
    """A sheet that nothing shows yet. `pieces` begin with the vertices of `source`, in its coordinates."""
    return _filled(new_holder(bpy.data.meshes.new(name)), source, pieces, attributes)


def _filled(sheet: Object, source: Original, pieces: Pieces, attributes: Mapping[str, Array]) -> Object:
    source.without(FIRST_POSITION).fill(sheet.data, pieces)
    source.give_groups(sheet, pieces)
    for label, values in attributes.items():
        write_attribute(sheet.data, label, values)
    return sheet


def show(obj: Object, stage: Stage, source: Original, sheet: Object, recipe: object = None) -> None:
    """Show a sheet that was built from `source`. `recipe` stands for whatever else it depends on."""
    summed = np.zeros((len(sheet.data.vertices), 3), np.float32)
    summed[: len(source.mesh.positions)] = _summed(source)
    write_attribute(sheet.data, _mark_of(stage), summed)
    match_materials(sheet, obj)
    sheet[_MADE] = {
        "corners": source.corner_count,
        "source": str(source.checksum()),
        "edits": _edits_checksum(obj, stage),
        "recipe": str(checksum(recipe)),
    }
    old, modifier = sheet_of(obj, stage), _modifier_for(obj, stage)
    ensure_input(modifier, SHEET_INPUT, sheet)
    ensure_input(modifier, _CORNERS_INPUT, source.corner_count)
    name = old.name if old else sheet.name
    remove_unused([old])
    if bpy.data.objects.get((name, None)) is None:
        sheet.name = name
    before_undo(_TAKE_BACK[stage], obj)


def _modifier_for(obj: Object, stage: Stage) -> NodesModifier:
    """The stage's modifier that shows a sheet, added if there is none."""
    group, modifier = _group(stage), stack.modifier_at(obj, stage)
    if modifier is None or not group.made(modifier.node_group):
        if modifier:
            stack.remove(modifier)
        modifier = stack.add(obj, _NAMES[stage], group.tree(), {})
        modifier.show_in_editmode = False
    return modifier


def reserve(obj: Object, stage: Stage) -> None:
    """Give a surface an empty sheet, which shows nothing until `lay` fills it."""
    sheet = new_holder(bpy.data.meshes.new(f"{obj.name} {_NAMES[stage]}"))
    match_materials(sheet, obj)
    ensure_input(_modifier_for(obj, stage), SHEET_INPUT, sheet)


def lay(
    obj: Object,
    stage: Stage,
    source: Original,
    pieces: Pieces,
    attributes: Mapping[str, Array],
    recipe: object = None,
) -> None:
    """Show a sheet of `pieces`, in place of any that the stage had."""
    sheet = sheet_of(obj, stage)
    # A new object would have Blender go over the whole scene, which takes seconds in a city.
    if sheet and is_local(sheet) and sheet.users == sheet.data.users == 1 and not sheet.vertex_groups:
        _filled(sheet, source, pieces, attributes)
    else:
        sheet = build(f"{obj.name} {_NAMES[stage]}", source, pieces, attributes)
    show(obj, stage, source, sheet, recipe)


def remove(obj: Object, stage: Stage) -> None:
    for modifier in stack.modifiers_at(obj, stage):
        remove_unused(stack.remove(modifier))


_TAKE_BACK = {stage: partial(remove, stage=stage) for stage in _NAMES}


def _summed(source: Original) -> Array:
    """What the nodes compare: each vertex's position, flow, foam and depth, added into one vector."""
    summed = source.mesh.positions.astype(np.float32)
    for name, columns in ((FLOW, slice(0, 3)), (FOAM, slice(0, 1)), (DEPTH, slice(2, 3))):
        layer = source.layers.get(name)
        if layer and layer.domain == "POINT" and layer.values.shape == summed[:, columns].shape:
            summed[:, columns] += layer.values
    return summed


def _edits_checksum(obj: Object, stage: Stage) -> str:
    """A checksum of what the nodes cannot compare: paint, UVs, weights, and the modifiers below."""
    data, lower = obj.data, []
    for item in stack.under(obj, stage):
        kind = stack.stage_of(item)
        if kind is None:
            lower.append((item.type, item.persistent_uid, item.show_viewport))
        elif kind > Stage.STILL and item.show_viewport and (sheet := get_modifier_input(item, SHEET_INPUT)):
            lower.append(sheet.get(_MADE, {}).get("source"))
    layers = {name: layer.values for name, layer in read_layers(data).items()} | read_groups(obj)
    names = sorted(layers)
    return str(checksum(corner_vertices(data), lower, names, *(layers[name] for name in names)))


def is_current(obj: Object, stage: Stage, recipe: object = None) -> bool:
    """Whether the stage has a sheet that was made from the surface as it is, by this recipe."""
    sheet = sheet_of(obj, stage)
    if sheet is None or not has_materials_of(sheet, obj):
        return False
    if (made := sheet.get(_MADE)) is None:
        # A wake's sheet from format 2 has no record, but its own nodes tell whether it fits.
        return len(_shown(obj).vertices) == len(sheet.data.vertices)
    if made.get("recipe", str(checksum(recipe))) != str(checksum(recipe)):
        return False
    edits = _edits_checksum(obj, stage)
    if made["edits"] == edits and _shows_its_top_sheet(obj):
        return True
    if made["source"] != str(surface_below(obj, stage).checksum()):
        return False
    made["edits"] = edits
    _follow(obj, stage)
    return True


def _shown(obj: Object) -> bpy.types.Mesh:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def _shows_its_top_sheet(obj: Object) -> bool:
    top = max(stage for stage in _NAMES if stack.modifier_at(obj, stage))
    return _mark_of(top) in _shown(obj).attributes


def adopt(obj: Object, stage: Stage, sheet: Object) -> None:
    """Show a sheet of unknown recipe, which begins with the vertices of the object's own mesh."""
    show(obj, stage, Original.of_object(obj), sheet)
    del sheet[_MADE]["recipe"]


def _follow(obj: Object, stage: Stage) -> None:
    modifier: NodesModifier | None = stack.modifier_at(obj, stage)
    sheet = sheet_of(obj, stage)
    if sheet is None:
        return
    # A duplicate shares the sheet until it gets its own.
    if sheet.users == 1:
        match_materials(sheet, obj)
    if _MADE not in sheet:
        return
    fits = (
        obj.mode == "OBJECT"
        and has_materials_of(sheet, obj)
        and sheet[_MADE]["edits"] == _edits_checksum(obj, stage)
    )
    corners = sheet[_MADE]["corners"] if fits else -1
    ensure_input(modifier, _CORNERS_INPUT, corners)


def follow_edits(_: Scene, bodies: Iterable[WaterBody]) -> None:
    """Give sheets their surface's materials, and set aside those whose surface was or is being painted."""
    for body in bodies:
        for stage in _NAMES:
            _follow(body.surface, stage)
