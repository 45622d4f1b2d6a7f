"""Short names for the geometry nodes that lakes, waves and baked flow use again and again."""

from collections.abc import Callable, Sequence
from typing import Any

from .graph import Graph, Node, Operand, Socket

_POINTED = ("MESH", "CURVE")
_DATA_TYPES = {"VECTOR": "FLOAT_VECTOR", "RGBA": "FLOAT_COLOR"}


def _data_type(value: Socket) -> str:
    return _DATA_TYPES.get(value.output.type, "FLOAT")


def position(graph: Graph) -> Socket:
    return graph.node("GeometryNodeInputPosition").out


def index(graph: Graph) -> Socket:
    return graph.node("GeometryNodeInputIndex").out


def flat(point: Socket) -> Socket:
    return point * (1.0, 1.0, 0.0)


def attribute(graph: Graph, name: str | Socket, data_type: str = "FLOAT") -> Socket:
    return graph.node("GeometryNodeInputNamedAttribute", name, data_type=data_type).out


def stored(geometry: Socket, name: str | Socket, value: Any, where: Any = None, **settings: str) -> Socket:
    settings.setdefault("data_type", _data_type(value) if isinstance(value, Socket) else "FLOAT")
    return geometry.graph.node(
        "GeometryNodeStoreNamedAttribute", geometry, where, name, value, **settings
    ).out


def without(geometry: Socket, *names: str) -> Socket:
    for name in names:
        geometry = geometry.graph.node("GeometryNodeRemoveAttribute", geometry, {"Name": name}).out
    return geometry


def moved(geometry: Socket, to: Socket, where: Socket | None = None) -> Socket:
    return geometry.graph.node("GeometryNodeSetPosition", geometry, where, to).out


def only(geometry: Socket, where: Socket, domain: str = "POINT") -> Socket:
    return geometry.graph.node("GeometryNodeSeparateGeometry", geometry, where, domain=domain).out


def joined(*parts: Socket) -> Socket:
    node = parts[0].graph.node("GeometryNodeJoinGeometry")
    # The last link made is the first part joined.
    for part in reversed(parts):
        node.set(0, part)
    return node.out


def with_slots_of(own: Socket, mesh: Socket, slot: Operand = 0) -> Socket:
    """`mesh`, smooth and in a material slot of `own`. Joining one vertex of that brings its slots along."""
    graph = mesh.graph
    mesh = only(joined(only(own, index(graph) < 0.5), mesh), index(graph) > 0.5)
    mesh = graph.node("GeometryNodeSetMaterialIndex", mesh, {"Material Index": slot}).out
    return graph.node("GeometryNodeSetShadeSmooth", mesh).out


def realized(instances: Socket) -> Socket:
    return instances.graph.node("GeometryNodeRealizeInstances", instances).out


def switch(condition: Socket, off: Any, on: Any) -> Socket:
    """Choose between two values. Unless the condition is a field, only the chosen side is computed."""
    kinds = {side.output.type for side in (off, on) if isinstance(side, Socket)}
    kind = next(iter(kinds & {"GEOMETRY", "VECTOR"}), "BOOLEAN" if kinds == {"BOOLEAN"} else "FLOAT")
    return condition.graph.node("GeometryNodeSwitch", condition, off, on, input_type=kind).out


def pick(choice: Socket, options: Sequence[object], data_type: str = "FLOAT") -> Socket:
    node = choice.graph.node("GeometryNodeIndexSwitch", choice, data_type=data_type)
    for place, option in enumerate(options):
        if place >= len(node.node.index_switch_items):
            node.node.index_switch_items.new()
        node.set(place + 1, option)
    return node.out


def on_domain(domain: str, value: Socket) -> Socket:
    """A field computed on one domain, and averaged onto whichever reads it."""
    return value.graph.node(
        "GeometryNodeFieldOnDomain", value, domain=domain, data_type=_data_type(value)
    ).out


def sampled(points: Socket, value: Socket, place: Operand = 0) -> Socket:
    inputs = {"Geometry": points, "Value": value, "Index": place}
    return points.graph.node("GeometryNodeSampleIndex", inputs, data_type=_data_type(value), clamp=True).out


def face_count(mesh: Socket) -> Socket:
    return mesh.graph.node("GeometryNodeAttributeDomainSize", mesh, component="MESH")["Face Count"]


def bounds(geometry: Socket) -> tuple[Socket, Socket]:
    box = geometry.graph.node("GeometryNodeBoundBox", geometry)
    return box["Min"], box["Max"]


def gap_to_box(point: Socket, low: Socket, high: Socket) -> Socket:
    """The distance to a rectangle, seen from above; 0 within it."""
    return flat((low - point).max(point - high).max(0.0)).length()


def grid_over(low: Socket, high: Socket, cell: Socket) -> Socket:
    """A level grid that covers a rectangle, with its lines on multiples of `cell`."""
    first = (low / cell).floor()
    cells = -(high / -cell).floor() - first
    grid = cell.graph.node(
        "GeometryNodeMeshGrid", cells.x * cell, cells.y * cell, cells.x + 1, cells.y + 1
    ).out
    return moved(grid, flat(position(cell.graph) + (first + cells / 2) * cell))


def box_around(geometry: Socket, matrix: Socket) -> Socket:
    return transformed(geometry.graph.node("GeometryNodeBoundBox", geometry).out, matrix)


def ray_down(mesh: Socket, point: Socket, start: Operand = 1.0) -> Node:
    """A ray cast from the height `start` over a point."""
    inputs = {
        "Target Geometry": mesh,
        "Source Position": mesh.graph.vector(point.x, point.y, start),
        "Ray Direction": (0.0, 0.0, -1.0),
        "Ray Length": 1e9,
    }
    return mesh.graph.node("GeometryNodeRaycast", inputs)


def object_info(obj: Socket) -> Node:
    return obj.graph.node("GeometryNodeObjectInfo", obj, transform_space="ORIGINAL")


def own_transform(graph: Graph) -> Socket:
    return object_info(graph.node("GeometryNodeSelfObject").out)["Transform"]


def from_origin(origin: Socket, transform: Socket | None = None) -> Socket:
    """The matrix that puts `origin` at zero, from the world or from an object with this transform."""
    shift = origin.graph.node("FunctionNodeCombineTransform", -origin).out
    return shift if transform is None else product(shift, transform)


def inverse(matrix: Socket) -> Socket:
    return matrix.graph.node("FunctionNodeInvertMatrix", matrix).out


def placed(point: Socket, matrix: Socket) -> Socket:
    return point.graph.node("FunctionNodeTransformPoint", point, matrix).out


def transformed(geometry: Socket, matrix: Socket) -> Socket:
    return moved(geometry, placed(position(geometry.graph), matrix))


def for_each(instances: Socket, geometry: Socket, change: Callable[[Socket, Socket], Socket]) -> Socket:
    """Pass `geometry` through `change(geometry, instance)` once for each instance."""
    graph = geometry.graph
    start, end = graph.node("GeometryNodeRepeatInput"), graph.node("GeometryNodeRepeatOutput")
    start.node.pair_with_output(end.node)
    # Blender names the first item in the interface's language.
    end.node.repeat_items[0].name = "Geometry"
    end.node.repeat_items.new("INT", "Turn")
    start.set(
        "Iterations", graph.node("GeometryNodeAttributeDomainSize", instances, component="INSTANCES").out
    )
    start.set("Geometry", geometry)
    instance = realized(only(instances, abs(index(graph) - start["Turn"]) < 0.5, "INSTANCE"))
    end.set("Geometry", change(start["Geometry"], instance))
    end.set("Turn", start["Turn"] + 1)
    return end["Geometry"]


def point_count(geometry: Socket) -> Socket:
    """The number of points of a mesh or of curves."""
    sizes = (geometry.graph.node("GeometryNodeAttributeDomainSize", geometry, component=c) for c in _POINTED)
    return next(sizes)["Point Count"] + next(sizes)["Point Count"]


def product(first: Socket, second: Socket) -> Socket:
    """The matrix that does `second` and then `first`."""
    return first.graph.node("FunctionNodeMatrixMultiply", first, second).out


def scaled(matrix: Socket, factor: Socket) -> Socket:
    return product(matrix.graph.node("FunctionNodeCombineTransform", {"Scale": factor}).out, matrix)


def members(collection: Socket) -> Socket:
    """One instance for each object, in the world's coordinates."""
    return collection.graph.node(
        "GeometryNodeCollectionInfo", collection, True, transform_space="ORIGINAL"
    ).out


def welded(geometry: Socket, distance: Operand, where: Socket | None = None) -> Socket:
    return geometry.graph.node("GeometryNodeMergeByDistance", geometry, where, {"Distance": distance}).out


def attribute_or(graph: Graph, name: str, missing: Operand) -> Socket:
    node = graph.node("GeometryNodeInputNamedAttribute", name, data_type="FLOAT")
    return switch(node["Exists"], missing, node.out)
