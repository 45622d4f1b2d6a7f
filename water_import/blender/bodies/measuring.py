"""Measure Depth: water depth and foam from any meshes, such as the rocks and quays that terrain lacks."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...geometry.shore import FAR
from ...model import Array, Mesh, Progress, Steps, WaterError, tags
from ...model.attributes import DEPTH, FOAM, ORIGINAL, SHORE_DISTANCE
from ...model.mesh import joined, transformed
from ..data.compat import set_modifier_input
from ..data.meshes import (
    build_mesh,
    read_attribute,
    read_mesh,
    read_object,
    replace_mesh,
    write_attribute,
    write_with_twin,
)
from ..data.objects import is_local, require_local, world_bounds
from ..data.transaction import all_or_nothing
from ..data.transforms import applied_since
from ..materials import look_node
from ..nodes import Graph, node_group
from ..water import WaterBody
from ..water.scene import ground_in

_MOST_NEW_VERTICES = 300_000
_MOST_ROUNDS = 16
_FOAM_METRES = 1.3
_RAY_LENGTH = 1e6
#: Stands for an unknown depth in the stored copy, since NaN would spread when faces are split.
_NO_DEPTH = 1e6


@node_group("Water Probe", geometry=True)
def PROBE(graph: Graph) -> None:
    """At each point: depth and distance to the target, and distance to its waterline."""
    points = graph.input("Geometry", "Geometry")
    target = graph.node("GeometryNodeObjectInfo", graph.input("Target", "Object"))["Geometry"]
    rays = [
        graph.node("GeometryNodeRaycast", target, {"Ray Direction": (0, 0, up), "Ray Length": _RAY_LENGTH})
        for up in (-1, 1)
    ]
    down, up = rays
    # The back of a face overhead means that we are inside land. A bridge shows its front.
    buried = up["Is Hit"] * (up["Hit Normal"].z > 0.0)
    depth = graph.mix(down["Hit Distance"], -up["Hit Distance"], buried)
    nearest = graph.node("GeometryNodeProximity", target)
    sideways = ((nearest["Position"] - graph.node("GeometryNodeInputPosition").out) * (1, 1, 0)).length()
    distance = nearest["Distance"]
    for name, value in (
        ("hit", buried.max(down["Is Hit"])),
        ("depth", depth),
        ("distance", distance),
        ("shore", distance * distance / sideways.max(1e-6)),
    ):
        points = graph.node("GeometryNodeStoreNamedAttribute", points, {"Name": name, "Value": value}).out
    graph.output("Geometry", points)


def measure_depth(
    body: WaterBody, solids: Sequence[Object], spacing: float = 0.3, foam: float = 0.8
) -> Steps[int]:
    """Give the water vertices every `spacing` metres near the solids, and measure. Returns how many hit one.

    Each measurement starts from the imported values, so a rock that has moved leaves no trace.
    """
    water = body.surface
    if not body.own_meshes:
        raise WaterError("measures its own depth, from the terrain that it carves", water.name)
    require_local(water, water.data)
    unit, matrix = body.units_per_metre, np.array(water.matrix_world)
    keep_shallower = not set(ground_in(bpy.context.scene)) <= set(solids)
    with all_or_nothing(), closing(_Probe(solids)) as probe:
        measured, hits = [data.copy() for data in body.own_meshes], 0
        for data in measured:
            budget = len(data.vertices) + _MOST_NEW_VERTICES
            # The mesh from before the waves has not followed an Apply Transform.
            data.transform(Matrix(applied_since(data, measured[0]).tolist()))
            for done in range(_MOST_ROUNDS):
                yield Progress(done / _MOST_ROUNDS, "Measuring depth")
                if not _split_near(data, matrix, probe, spacing * unit, budget):
                    break
            found = probe.at(transformed(read_mesh(data).positions, matrix))
            hit = found.get("hit", np.zeros(0)) > 0.5
            if not (hits := hits or int(hit.sum())):
                raise WaterError("none of the selected meshes lies under this water", water.name)
            _write(data, hit, found["depth"] / unit, found["shore"] / unit, keep_shallower, foam)
    if len(measured) > 1:
        measured[0][tags.PLAIN_MESH] = measured[1]
    replace_mesh(water, measured[0])
    water[tags.MEASURED] = {
        "spacing": spacing,
        "foam": foam,
        "solids": {str(n): s for n, s in enumerate(solids)},
    }
    for node in filter(None, map(look_node, filter(is_local, body.materials))):
        if "Measured Depth" in node.inputs:
            node.inputs["Measured Depth"].default_value = True
    return hits


def measure_again(body: WaterBody) -> Steps[None]:
    """Repeat a body's last measurement, if it has had one and still lies near those solids."""
    last = body.surface.get(tags.MEASURED)
    solids = [obj for obj in last["solids"].values() if obj and obj.users_scene] if last else []
    (low, high), boxes = world_bounds([body.surface])[:, :2], (world_bounds([s])[:, :2] for s in solids)
    if any((first <= high).all() and (last_corner >= low).all() for first, last_corner in boxes):
        yield from measure_depth(body, solids, last["spacing"], last["foam"])


class _Probe:
    def __init__(self, solids: Sequence[Object]) -> None:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        whole = joined(
            [read_object(s, depsgraph) for s in solids], [np.array(s.matrix_world) for s in solids]
        )
        if not len(whole.triangles):
            raise WaterError("the selected meshes have no faces to measure against")
        self.target: Any = bpy.data.objects.new("Water Probe Target", build_mesh("Water Probe Target", whole))
        self.tree = PROBE.new_tree()

    def at(self, points: Array) -> dict[str, Array]:
        data = build_mesh("Water Probe", Mesh(points, np.zeros((0, 3))))
        obj = bpy.data.objects.new("Water Probe", data)
        scene = bpy.context.scene
        try:
            scene.collection.objects.link(obj)
            modifier = obj.modifiers.new("Probe", "NODES")
            modifier.node_group = self.tree
            set_modifier_input(modifier, "Target", self.target)
            names = ("hit", "depth", "distance", "shore")
            return dict(read_object(obj, bpy.context.evaluated_depsgraph_get(), names).attributes)
        finally:
            bpy.data.batch_remove([obj, data])

    def close(self) -> None:
        bpy.data.batch_remove([self.target, self.target.data, self.tree])


def _split_near(data: bpy.types.Mesh, matrix: Array, probe: _Probe, spacing: float, budget: int) -> bool:
    """Halve the edges that are longer than their distance from a solid. False if there are none."""
    edges = np.empty(len(data.edges) * 2, np.int32)
    data.edges.foreach_get("vertices", edges)
    ends = transformed(read_mesh(data).positions, matrix)[edges.reshape(-1, 2)]
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    long = np.flatnonzero(lengths > spacing * 1.5)
    chosen = long[lengths[long] > probe.at(ends[long].mean(axis=1))["distance"] * 0.8] if len(long) else long
    if not len(chosen) or len(data.vertices) + len(chosen) > budget:
        return False
    editable: Any = bmesh.new()
    editable.from_mesh(data)
    editable.edges.ensure_lookup_table()
    split = list(map(editable.edges.__getitem__, chosen.tolist()))
    bmesh.ops.subdivide_edges(editable, edges=split, cuts=1, use_grid_fill=True, use_single_edge=True)
    bmesh.ops.triangulate(editable, faces=editable.faces)
    editable.to_mesh(data)
    editable.free()
    return True


def _write(
    data: bpy.types.Mesh, hit: Array, depth: Array, shore: Array, keep_shallower: bool, foam: float
) -> None:
    present = read_mesh(data, [DEPTH, FOAM, SHORE_DISTANCE]).attributes
    original = {}
    for name, missing in ((DEPTH, _NO_DEPTH), (FOAM, 0.0), (SHORE_DISTANCE, _NO_DEPTH)):
        values = read_attribute(data, ORIGINAL + name)
        if values is None:
            values = np.nan_to_num(present.get(name, np.full(len(hit), np.nan)), nan=missing)
            write_attribute(data, ORIGINAL + name, values)
        original[name] = values

    before = np.where(original[DEPTH] < _NO_DEPTH / 1000, original[DEPTH], np.nan)
    # A rock reaches below the bed that it stands on, and that part is no deeper water.
    write_with_twin(data, DEPTH, np.where(hit, np.fmin(depth, before) if keep_shallower else depth, before))
    shore = np.where(hit & (depth < 0), -shore, shore).clip(-FAR, FAR)
    write_attribute(data, SHORE_DISTANCE, np.minimum(shore, original[SHORE_DISTANCE]))
    write_attribute(data, FOAM, np.maximum(original[FOAM], foam * np.clip(1 - shore / _FOAM_METRES, 0, 1)))
