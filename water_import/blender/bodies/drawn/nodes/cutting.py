"""Cutting a surface: roughly along a margin, or exactly by a volume."""

from collections.abc import Sequence

from ....nodes import Graph, Node, Socket, node_group
from ....nodes.geometry import (
    attribute,
    bounds,
    face_count,
    for_each,
    gap_to_box,
    index,
    joined,
    members,
    moved,
    on_domain,
    only,
    position,
    sampled,
    stored,
    switch,
    transformed,
    welded,
    without,
)

MARGIN = "lake_margin"
#: On the vertices that a cut has made.
_IS_NEW = "water_cut"


def trimmed(mesh: Socket, margin: Socket, onto: Socket, cell: Socket) -> Socket:
    """Keep the faces that have a vertex of positive margin, and move their other vertices `onto` the rim."""
    kept = attribute(mesh.graph, MARGIN)
    mesh = only(stored(mesh, MARGIN, margin), on_domain("POINT", kept > cell * 1e-3), "FACE")
    return without(moved(mesh, onto, kept < 0), MARGIN)


def with_own_faces(water: Socket, own: Socket) -> Socket:
    """The water together with any faces that the artist has joined to its object."""
    every_face = index(own.graph) > -1
    return switch(face_count(own), water, joined(water, only(own, every_face, "FACE")))


def face_span(graph: Graph) -> Socket:
    """On faces: a distance from the centre within which the whole face lies."""
    ends = graph.node("GeometryNodeInputMeshEdgeVertices")
    return on_domain("EDGE", (ends["Position 1"] - ends["Position 2"]).length()) * 2


def parted_by_box(mesh: Socket, low: Socket, high: Socket) -> Node:
    """A node whose Selection has at least the faces that reach into a rectangle, seen from above."""
    is_near = gap_to_box(position(mesh.graph), low, high) < face_span(mesh.graph)
    return mesh.graph.node("GeometryNodeSeparateGeometry", mesh, is_near, domain="FACE")


def _outside(volume: Socket, mesh: Socket, margin: Socket) -> Socket:
    """A box round a volume and a mesh, in which the volume is a hollow."""
    graph, (low, high) = volume.graph, bounds(joined(volume, mesh))
    box = graph.node("GeometryNodeMeshCube", high - low + margin).out
    return joined(
        graph.node("GeometryNodeFlipFaces", volume).out, moved(box, position(graph) + (low + high) / 2)
    )


@node_group("Water Cut Volume", version=3, geometry=True)
def CUT_VOLUME(graph: Graph) -> None:
    """Cuts a closed volume out of a sheet."""
    mesh, volume = graph.input("Mesh", "Geometry"), graph.input("Volume", "Geometry")
    (low, high), (bottom, top) = bounds(volume), bounds(mesh)
    # The exact boolean is slow, so it sees only the faces close by.
    boxed = parted_by_box(mesh, low, high)
    cell = graph.input("Cell")
    may_touch = graph.input("Selection", "Bool", True, description="The faces that the volume may touch")
    parts = graph.node("GeometryNodeSeparateGeometry", boxed["Selection"], may_touch, domain="FACE")
    # Otherwise one folded sliver in the volume takes away the whole sheet.
    tolerant = {"Hole Tolerant": True}
    # A difference drops each face for which one ray of six goes wrong. An intersection goes by most of them.
    cut = graph.node("GeometryNodeMeshBoolean", tolerant, operation="INTERSECT", solver="EXACT")
    cut.set(0, stored(_outside(volume, parts["Selection"], cell), MARGIN, 1.0, domain="FACE"))
    cut.set(0, stored(parts["Selection"], _IS_NEW, -1.0))
    sheet = without(only(cut.out, attribute(graph, MARGIN) < 0.5, "FACE"), MARGIN)
    sheet = stored(sheet, _IS_NEW, attribute(graph, _IS_NEW) > -0.5)
    is_rim = on_domain("EDGE", graph.node("GeometryNodeInputMeshEdgeNeighbors").out < 1.5) > 0
    whole = welded(joined(boxed["Inverted"], parts["Inverted"], sheet), cell * 1e-5, is_rim)
    meets = (low.z < top.z) * (high.z > bottom.z) * face_count(volume)
    graph.output("Mesh", switch(meets, mesh, switch(face_count(parts["Selection"]), mesh, whole)))
    graph.output("Nearby", parts["Selection"])


def _fill_in(graph: Graph, kind: str) -> None:
    mesh, source = graph.input("Mesh", "Geometry"), graph.input("Source", "Geometry")
    name = graph.input("Name", "String")
    old = graph.node("GeometryNodeInputNamedAttribute", name, data_type=kind)
    found = graph.node("GeometryNodeSampleNearestSurface", source, old.out, data_type=kind).out
    graph.output(
        "Mesh",
        switch(sampled(source, old["Exists"]), mesh, stored(mesh, name, found, attribute(graph, _IS_NEW))),
    )


@node_group("Water Fill In Number", geometry=True)
def FILL_IN_NUMBER(graph: Graph) -> None:
    """Gives the vertices that a cut has made the value that the surface had there."""
    _fill_in(graph, "FLOAT")


@node_group("Water Fill In Vector", geometry=True)
def FILL_IN_VECTOR(graph: Graph) -> None:
    """Gives the vertices that a cut has made the vector that the surface had there."""
    _fill_in(graph, "FLOAT_VECTOR")


def cut_out(
    mesh: Socket,
    volume: Socket,
    cell: Socket,
    numbers: Sequence[str] = (),
    vectors: Sequence[str] = (),
    *,
    where: Socket | None = None,
) -> Socket:
    """A boolean leaves the attributes of its new vertices at 0. These are filled in, if the mesh has them."""
    cut = mesh.graph.call(CUT_VOLUME, mesh, volume, cell, where)
    mesh = cut["Mesh"]
    for group, names in ((FILL_IN_NUMBER, numbers), (FILL_IN_VECTOR, vectors)):
        for name in names:
            mesh = mesh.graph.call(group, mesh, cut["Nearby"], name).out
    return without(mesh, _IS_NEW)


def without_exclusions(mesh: Socket, from_world: Socket, cell: Socket, *kept: Sequence[str]) -> Socket:
    """Declares the input that names the exclusion volumes. `kept` are the attributes for `cut_out`."""
    graph = mesh.graph
    volumes = graph.input("Exclusions", "Collection", description="Closed meshes that hold no water")

    def exclude(mesh: Socket, volume: Socket) -> Socket:
        return cut_out(mesh, transformed(volume, from_world), cell, *kept)

    return for_each(members(volumes), mesh, exclude)
