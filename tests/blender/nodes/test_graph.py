import math

import bpy
import numpy as np
import pytest

from water_import.blender.data.compat import get_modifier_input, set_modifier_input
from water_import.blender.data.meshes import build_mesh, read_object
from water_import.blender.nodes import NodeGroup
from water_import.model import Mesh


def evaluate(expression, **inputs):
    """The vector that `expression` gives at the point (1, 2, 3), with the input Amount at 0.25."""

    def build(graph):
        geometry = graph.input("Geometry", "Geometry")
        amount = graph.input("Amount", default=0.25, panel="Settings", subtype="FACTOR", min_value=0)
        value = expression(graph, graph.node("GeometryNodeInputPosition").out, amount)
        graph.output("Geometry", graph.node("GeometryNodeSetPosition", geometry, {"Position": value}).out)

    obj = bpy.data.objects.new("Point", build_mesh("Point", Mesh(np.array([[1, 2, 3]]), np.zeros((0, 3)))))
    bpy.context.collection.objects.link(obj)
    modifier = obj.modifiers.new("Test", "NODES")
    modifier.node_group = NodeGroup("Test", build, geometry=True, variant="of this test").new_tree()
    for name, value in inputs.items():
        set_modifier_input(modifier, name, value)
        assert get_modifier_input(modifier, name) == value
    return read_object(obj, bpy.context.evaluated_depsgraph_get()).positions[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (lambda g, p, a: 1 - p * a, (0.75, 0.5, 0.25)),
        (lambda g, p, a: p**2 / (1, 2, 3), (1, 2, 3)),
        (lambda g, p, a: g.vector(p.z, p.length(), p.x > a), (3, math.sqrt(14), 1)),
        (lambda g, p, a: g.mix(p, (5, 6, 7), a), (2, 3, 4)),
        (lambda g, p, a: g.mix(0.0, 8.0, p * a), (2, 4, 6)),
        (lambda g, p, a: p.turned(math.pi / 2), (-2, 1, 3)),
        (lambda g, p, a: g.smoothstep(0, 1, a), (0.15625,) * 3),
        (lambda g, p, a: g.safe_smoothstep(p.x, 0, a), (0.84375,) * 3),
        (lambda g, p, a: g.vector(g.safe_smoothstep(p.y, 2, p.x), g.safe_smoothstep(p.y, 2, p.z)), (0, 1, 0)),
    ],
)
def test_expressions_evaluate_as_written(expression, expected):
    assert evaluate(expression) == pytest.approx(expected, abs=1e-5)


def test_a_modifier_input_reaches_the_nodes():
    assert evaluate(lambda g, p, a: p * a, Amount=1) == pytest.approx((1, 2, 3))


def test_a_group_is_found_again_after_the_artist_renames_it():
    group = NodeGroup("Double", lambda graph: graph.output("Value", graph.input("Value") * 2))
    tree = group.tree()
    tree.name = "Mine"
    assert group.tree() == tree
    assert NodeGroup("Double", group.build, version=2).tree() != tree


def test_nodes_are_laid_out_from_left_to_right():
    tree = NodeGroup("Chain", lambda graph: graph.output("Value", (graph.input("Value") + 1).sqrt())).tree()
    assert len(tree.links) == 3
    assert all(link.from_node.location.x < link.to_node.location.x for link in tree.links)
