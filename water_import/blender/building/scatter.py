"""Many instances of a model as one object: a mesh of points, each of which the artist can move or delete."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...model import Array
from ...model import Mesh as Points
from ..data.compat import get_modifier_input, set_modifier_input
from ..data.meshes import build_mesh
from ..nodes import Graph, node_group
from ..nodes import geometry as nodes
from ..nodes.modifiers import add_modifier, modifier_of
from ..water.holders import new_holder, remove_unused

#: On each point: how its instance is turned, scaled and sheared.
POSE = "pose"
_MODEL = "Model"


@node_group("Water Instances", geometry=True)
def INSTANCES(graph: Graph) -> None:
    """An instance of the model at each point."""
    points = graph.input("Geometry", "Geometry")
    model = nodes.object_info(graph.input(_MODEL, "Object"))["Geometry"]
    placed = graph.node("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": model}).out
    shift = graph.node("FunctionNodeCombineTransform", nodes.position(graph)).out
    pose = nodes.product(shift, nodes.attribute(graph, POSE, "FLOAT4X4"))
    posed = graph.node("GeometryNodeSetInstanceTransform", {"Instances": placed, "Transform": pose})
    graph.output("Geometry", posed.out)


def build_points(name: str, instances: Array) -> Mesh:
    data = build_mesh(name, Points(instances[:, :3, 3], np.zeros((0, 3))))
    # Blender keeps a matrix column by column.
    poses = np.array(instances.transpose(0, 2, 1), np.float32, order="C")
    poses[:, 3, :3] = 0
    layer = data.attributes.new(POSE, "FLOAT4X4", "POINT")
    layer.data.foreach_set("value", poses.ravel())
    return data


def prototype_of(obj: Object) -> Object | None:
    """The object, in no collection, whose mesh a scatter's points instance."""
    modifier = modifier_of(obj, INSTANCES)
    return get_modifier_input(modifier, _MODEL) if modifier else None


class Prototypes:
    """One for each model, however many scatters show it."""

    def __init__(self, scatters: list[Object]) -> None:
        self.earlier = {prototype.data: prototype for prototype in filter(None, map(prototype_of, scatters))}
        self._known = dict(self.earlier)
        self._tree: bpy.types.NodeTree | None = None

    def show(self, obj: Object, model: Mesh) -> None:
        if model not in self._known:
            self._known[model] = new_holder(model)
        if modifier := modifier_of(obj, INSTANCES):
            set_modifier_input(modifier, _MODEL, self._known[model])
        else:
            self._tree = self._tree or INSTANCES.tree()
            add_modifier(obj, "Instances", self._tree, {_MODEL: self._known[model]})

    def remove_unused(self) -> None:
        remove_unused(self.earlier.values())
