"""The wave table as nodes. One group node holds each wave, and the query reads those same nodes."""

from collections.abc import Callable
from math import tau
from typing import Any

import bpy
import numpy as np
from bpy.types import NodesModifier, NodeTree, Object

from ...model.attributes import DEPTH, DEPTH_KNOWN, SURF_SHARE, WATERLINE, WAVE_CELL, WAVE_SHARE
from ...simulate.surf import Surf
from ...simulate.waves import FADE_CELLS, Waves
from ..materials.shared.space import GAME_SPACE, TIME
from ..materials.surf import SURF_INPUTS, Breakers, Shore, surf_inputs, surf_values
from ..nodes import Graph, Socket, node_group
from ..nodes.geometry import (
    attribute,
    attribute_or,
    inverse,
    on_domain,
    own_transform,
    placed,
    position,
    stored,
    switch,
)
from ..nodes.modifiers import modifier_of, nodes_of, update_groups
from ..water import WaterBody

#: Each vertex's place without waves, in the world and in metres.
REST = "wave_rest"
#: For the bump: damping times the units per metre, the cell, and the number of the table.
DETAIL = "wave_detail"
UNIT_INPUT, BUDGET_INPUT = "Units per Metre", "Vertex Budget"
#: On a modifier's group: the shader group of the same waves, and the number that ties the two together.
BUMP, NUMBER = "water_wave_bump", "water_wave_number"
#: On that group: the seconds after which its waves repeat, or 0.
LOOP = "water_wave_loop"

_COLUMNS = {
    "vector": "Wave Vector",
    "amplitude": "Amplitude",
    "shift": "Shift",
    "phase": "Phase",
    "frequency": "Frequency",
}
_BUMP_COLUMNS = ("Along X", "Along Y", "Wavelength", "Amplitude", "Phase", "Frequency")


@node_group("Gerstner Wave", geometry=True)
def WAVE(graph: Graph) -> None:
    """Adds one wave to a displacement, unless the mesh is too coarse for it."""
    total, place = graph.input("Sum", "Vector"), graph.input("Position", "Vector")
    cell, time = graph.input("Cell"), graph.input("Time")
    row = {
        name: graph.input(label, "Vector" if name == "vector" else "Float")
        for name, label in _COLUMNS.items()
    }
    angle = place.dot(row["vector"]) + (row["phase"] - (row["frequency"] * time).fract() * tau)
    in_mesh = graph.node("ShaderNodeMapRange", tau / row["vector"].length() / cell, *FADE_CELLS).out
    swing = row["vector"].normalize() * -row["shift"]
    graph.output(
        "Sum", total + (swing * angle.sin() + graph.vector(z=angle.cos() * row["amplitude"])) * in_mesh
    )


@node_group("Gerstner Wave Bump", version=2)
def WAVE_BUMP(graph: Graph) -> None:
    """Adds the heights of three waves, as far as the mesh is too coarse for them.

    Cycles runs a bump three times for each ray, so each vector here holds three waves.
    """
    total, x, y, per_cell = (graph.input(name, "Vector") for name in ("Sum", "X", "Y", "Per Cell"))
    time = graph.input("Time")
    along_x, along_y, length, amplitude, phase, frequency = (
        graph.input(name, "Vector") for name in _BUMP_COLUMNS
    )
    angle = along_x.times_plus(x, along_y.times_plus(y, phase - (frequency * time).fract() * tau))
    span = FADE_CELLS[1] - FADE_CELLS[0]
    missing = (length / -span).times_plus(per_cell, FADE_CELLS[1] / span).saturate()
    graph.output("Sum", (angle.cos() * missing).times_plus(amplitude, total))


def _exists(graph: Graph, name: str) -> Socket:
    return graph.node("GeometryNodeInputNamedAttribute", name, data_type="FLOAT")["Exists"]


@node_group("Wave Mesh", version=2, geometry=True)
def WAVE_MESH(graph: Graph) -> None:
    """Subdivides a surface that was not refined for waves, and gives each vertex's damping."""
    mesh, unit, budget = (
        graph.input("Geometry", "Geometry"),
        graph.input(UNIT_INPUT),
        graph.input(BUDGET_INPUT),
    )
    shortest, mask_depth = graph.input("Shortest Wave"), graph.input("Mask Depth")
    ends = graph.node("GeometryNodeInputMeshEdgeVertices")
    to_world = own_transform(graph)
    length = (placed(ends["Position 1"], to_world) - placed(ends["Position 2"], to_world)).length() / unit
    mean = graph.node("GeometryNodeAttributeStatistic", mesh, None, length, domain="EDGE")["Mean"]
    faces = graph.node("GeometryNodeAttributeDomainSize", mesh, component="MESH")["Face Corner Count"] / 4
    needed = graph.math("CEIL", graph.math("LOGARITHM", mean * FADE_CELLS[1] / shortest, 2.0))
    levels = needed.min(graph.math("LOGARITHM", budget / faces, 4.0).floor()).max(0.0)
    measured = stored(mesh, WAVE_CELL, on_domain("EDGE", length) / graph.math("POWER", 2.0, levels))
    finer = graph.node("GeometryNodeSubdivideMesh", measured, levels).out
    is_refined = graph.node(
        "GeometryNodeSampleIndex", {"Geometry": mesh, "Value": _exists(graph, WAVE_CELL)}, data_type="FLOAT"
    ).out
    mesh = stored(switch(is_refined, finer, mesh), REST, placed(position(graph), to_world) / unit)

    known = (
        switch(_exists(graph, DEPTH_KNOWN), _exists(graph, DEPTH) * 1.0, attribute(graph, DEPTH_KNOWN)) > 0.5
    )
    lost = (attribute(graph, DEPTH).max(0.0) * -2 / mask_depth).exp() * known * (mask_depth > 0)
    graph.output("Geometry", graph.node("GeometryNodeSetShadeSmooth", mesh).out)
    graph.output("Damping", (1 - lost) * attribute_or(graph, WAVE_SHARE, 1.0) * unit)


@node_group("Water Surf Lift", geometry=True)
def SURF_LIFT(graph: Graph) -> None:
    """Raises breakers near the shore, where the mesh is fine enough for their fronts."""
    mesh, unit, time = graph.input("Geometry", "Geometry"), graph.input(UNIT_INPUT), graph.input("Time")
    share = attribute(graph, SURF_SHARE) * attribute_or(graph, WAVE_SHARE, 1.0)
    shore = Shore(attribute(graph, WATERLINE), attribute(graph, DEPTH), attribute(graph, WAVE_CELL))
    breakers = Breakers(surf_inputs(graph), attribute(graph, REST, "FLOAT_VECTOR"), shore, time)
    lift = graph.vector(z=breakers.height * breakers.in_mesh * share * unit)
    offset = graph.node("FunctionNodeTransformDirection", lift, inverse(own_transform(graph))).out
    graph.output("Geometry", graph.node("GeometryNodeSetPosition", mesh, share > 0, {"Offset": offset}).out)


def _summed(graph: Graph, waves: Waves, place: Socket, cell: Socket, time: Socket) -> Any:
    total = None
    for number in range(len(waves.amplitude)):
        row = {label: getattr(waves, name)[number].tolist() for name, label in _COLUMNS.items()}
        total = graph.call(WAVE, total, place, cell, time, row).out
    return total


def _displace(graph: Graph, waves: Waves, number: int) -> None:
    given = graph.node("NodeGroupInput")
    mesh, unit, budget = given["Geometry"], given[UNIT_INPUT], given[BUDGET_INPUT]
    ready = graph.call(WAVE_MESH, mesh, unit, budget, float(waves.wavelength.min()), waves.mask_depth)
    cell, time = attribute(graph, WAVE_CELL), graph.node("GeometryNodeInputSceneTime")["Seconds"]
    total = _summed(graph, waves, attribute(graph, REST, "FLOAT_VECTOR"), cell, time)
    mesh = stored(ready["Geometry"], DETAIL, graph.vector(ready["Damping"], cell, number))
    damping = attribute(graph, DETAIL, "FLOAT_VECTOR").x
    offset = graph.node("FunctionNodeTransformDirection", total * damping, inverse(own_transform(graph))).out
    # Blender sums the waves only for these vertices, and not under land or where the mesh holds none.
    can_move = (damping > 0) * (cell < float(waves.wavelength.max()) / FADE_CELLS[0])
    mesh = graph.node("GeometryNodeSetPosition", mesh, can_move, {"Offset": offset}).out
    if waves.surf:
        mesh = graph.call(SURF_LIFT, mesh, unit, time, surf_values(waves.surf)).out
    graph.node("NodeGroupOutput", mesh)


def _short_heights(graph: Graph, waves: Waves, place: Socket, cell: Socket) -> Socket:
    """The height of the waves that are too short for cells of this size."""
    table = np.array(
        [*waves.vector[:, :2].T, waves.wavelength, waves.amplitude, waves.phase, waves.frequency]
    )
    table = np.pad(table, ((0, 0), (0, -table.shape[1] % 3)))
    shared = [graph.vector(value, value, value) for value in (place.x, place.y, 1 / cell)]
    total, time = graph.vector(), graph.call(TIME).out
    for columns in np.hsplit(table, table.shape[1] // 3):
        total = graph.call(WAVE_BUMP, total, *shared, time, *columns.tolist()).out
    return total.dot((1, 1, 1))


def _bump(graph: Graph, waves: Waves, number: int) -> None:
    rest, detail = (
        graph.node("ShaderNodeAttribute", attribute_name=name)["Vector"] for name in (REST, DETAIL)
    )
    total = graph.vector(z=_short_heights(graph, waves, rest, detail.y))
    # A material may be shared with water that has other waves, or none.
    is_own = abs(detail.z - number) < 0.5
    # From far away so few waves would show as stripes.
    near = graph.smoothstep(40, 8, graph.call(GAME_SPACE)["Camera Distance"] / float(waves.wavelength.max()))
    own = total * (detail.x * is_own * near)
    graph.node("NodeGroupOutput", graph.node("NodeGroupInput")["Displacement"] + own)


@node_group("Water Waves", geometry=True)
def WAVES(graph: Graph) -> None:
    """Gerstner waves, moved by the scene's time."""
    mesh = graph.input("Geometry", "Geometry")
    graph.input(UNIT_INPUT, default=1.0, min_value=1e-6, description="How many Blender units a metre is")
    graph.input(
        BUDGET_INPUT, "Int", 0, min_value=0, description="How far a generated surface may be subdivided"
    )
    graph.output("Geometry", mesh)


@node_group("Water Short Waves")
def SHORT_WAVES(graph: Graph) -> None:
    """The waves that are too short for the mesh, as bump."""
    graph.output("Displacement", graph.input("Displacement", "Vector", hide_value=True))


def new_table() -> NodeTree:
    """A group for the modifiers of bodies that share their waves. Fill it with `write_table`."""
    tree = WAVES.new_tree()
    tree[NUMBER] = 1 + max(other.get(NUMBER, 0) for other in bpy.data.node_groups)
    tree[BUMP] = SHORT_WAVES.new_tree()
    return tree


def write_table(tree: NodeTree, waves: Waves) -> None:
    builders: list[tuple[Any, Callable[[Graph, Waves, int], None]]] = [
        (tree, _displace),
        (tree.get(BUMP), _bump),
    ]
    for target, build in builders:
        if target is not None:
            target.nodes.clear()
            graph = Graph(target)
            build(graph, waves, tree[NUMBER])
            graph.finish()


def read_table(tree: NodeTree) -> Waves | None:
    groups = [node for node in tree.nodes if node.type == "GROUP" and not node.mute]
    rows = [node.inputs for node in groups if WAVE.made(node.node_tree)]
    meshing = next((node for node in groups if WAVE_MESH.made(node.node_tree)), None)
    if not rows or meshing is None:
        return None
    columns = {name: np.array([row[label].default_value for row in rows]) for name, label in _COLUMNS.items()}
    columns["vector"] = columns["vector"][:, :2].astype(float)
    lifts = (node.inputs for node in nodes_of(tree, SURF_LIFT) if not node.mute)
    surf = next((Surf(*(lift[name].default_value for name in SURF_INPUTS)) for lift in lifts), None)
    return Waves(**columns, mask_depth=meshing.inputs["Mask Depth"].default_value, surf=surf)


def wave_modifier(obj: Object) -> NodesModifier | None:
    return modifier_of(obj, WAVES)


def update_tables(scene: bpy.types.Scene, bodies: list[WaterBody]) -> None:
    for tree in {modifier.node_group for body in bodies if (modifier := wave_modifier(body.surface))}:
        update_groups(tree.nodes, WAVE_MESH)
