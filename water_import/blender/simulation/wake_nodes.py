"""The modifier that shows a wake, from a picture for each frame."""

from collections.abc import Sequence

from bpy.types import Image, NodesModifier, NodeTree, Object

from ...model.attributes import FOAM
from ...simulate.wakes.frames import ZERO
from ..nodes import Graph, Socket, node_group
from ..nodes.geometry import (
    attribute,
    inverse,
    own_transform,
    pick,
    placed,
    position,
    stored,
    switch,
    without,
)
from ..nodes.graph import Node
from ..nodes.modifiers import modifiers_of
from .wave_nodes import REST, UNIT_INPUT

#: On a frame's image: `WakeFrame.corner`.
CORNER = "water_wake_corner"
#: Blender updates a whole tree for each socket added, so no switch gets more choices than this.
_CHOICES = 16
_SAMPLE = "wake_sample"
#: What a red and a green of 1 add to the height.
_METRES_A_CHANNEL = (255 * 256 / 1000, 255 / 1000, 0.0)


@node_group("Water Wake Picture", geometry=True)
def PICTURE(graph: Graph) -> None:
    """One frame's three bytes at each vertex, less those of calm water, so that rounding cannot move that."""
    image, corner = graph.input("Image", "Image"), graph.input("Corner", "Vector")
    to_world, cell = graph.input("To World", "Matrix"), graph.input("Cell")
    info = graph.node("GeometryNodeImageInfo", image)
    size = graph.vector(info["Width"], info["Height"], 1.0)
    to_uv = graph.node(
        "FunctionNodeCombineTransform", {"Translation": (0.5 - corner) / size, "Scale": 1 / (size * cell)}
    ).out
    uv = placed(position(graph), graph.node("FunctionNodeMatrixMultiply", to_uv, to_world).out)
    texel = graph.node("GeometryNodeImageTexture", image, uv, extension="EXTEND")["Color"]
    graph.output("Sample", texel - graph.vector(ZERO // 256 / 255, ZERO % 256 / 255) * (info["Width"] > 0))


@node_group("Water Wake Frames", geometry=True)
def FRAMES(graph: Graph) -> None:
    """The picture of each frame of a wake, and where it lies."""
    graph.input("Index", "Int")
    graph.output("Image", graph.node("GeometryNodeIndexSwitch", data_type="IMAGE").out)
    graph.output("Corner", graph.vector())


@node_group("Water Wake", geometry=True)
def WAKE(graph: Graph) -> None:
    """Lifts the surface by a baked wake, and adds its foam."""
    mesh = graph.input("Geometry", "Geometry")
    graph.input(UNIT_INPUT, default=1.0, min_value=1e-6, description="How many Blender units a metre is")
    graph.output("Geometry", mesh)


def _emptied(tree: NodeTree) -> tuple[Graph, Node]:
    tree.nodes.clear()
    graph = Graph(tree)
    return graph, graph.node("NodeGroupInput")


def frames_tree(parts: Sequence[Image | NodeTree], each: int) -> NodeTree:
    """Chooses among images, or among such trees that hold `each` frames."""
    tree = FRAMES.new_tree()
    tree.name = ".Wake Frames"
    graph, given = _emptied(tree)
    choice = (given["Index"] / each).floor()
    images: Sequence[object]
    if each == 1:
        images, corners = parts, [image[CORNER][:] for image in parts]
    else:
        within = given["Index"] - choice * each
        inner = [graph.node("GeometryNodeGroup", within, node_tree=part) for part in parts]
        images, corners = ([node[name] for node in inner] for name in ("Image", "Corner"))
    graph.node("NodeGroupOutput", pick(choice, images, "IMAGE"), pick(choice, corners, "VECTOR"))
    graph.finish()
    return tree


def wake_tree(images: Sequence[Image], first_frame: int, cell: float, unit: float) -> NodeTree:
    """The node group that plays a wake's pictures.

    `cell` is in metres, of which each is `unit` Blender units.
    """
    parts: Sequence[Image | NodeTree] = images
    each = 1
    while each == 1 or len(parts) > 1:
        parts = [
            frames_tree(parts[start : start + _CHOICES], each) for start in range(0, len(parts), _CHOICES)
        ]
        each *= _CHOICES
    tree, last = WAKE.new_tree(), len(images) - 1.0
    graph, given = _emptied(tree)
    to_world = own_transform(graph)
    here = placed(position(graph), to_world)
    frame = (graph.node("GeometryNodeInputSceneTime")["Frame"] - first_frame).max(0.0).min(last)

    def picture(number: Socket) -> Socket:
        chosen = graph.node("GeometryNodeGroup", number, node_tree=parts[0])
        return graph.call(PICTURE, chosen["Image"], chosen["Corner"], to_world, cell * unit).out

    before = picture(frame.floor())
    between = graph.mix(before, picture((frame.floor() + 1).min(last)), frame.fract())
    # Without waves nothing has noted where the still surface lies, which the query reads.
    has_rest = graph.node("GeometryNodeInputNamedAttribute", REST, data_type="FLOAT_VECTOR")["Exists"]
    mesh = stored(given["Geometry"], REST, here / given[UNIT_INPUT], 1 - has_rest)
    mesh = stored(mesh, _SAMPLE, switch(frame.fract() > 0, before, between))
    sample = attribute(graph, _SAMPLE, "FLOAT_VECTOR")
    mesh = stored(mesh, FOAM, attribute(graph, FOAM).max(sample.dot((0.0, 0.0, 1.0))))
    up = graph.node("FunctionNodeTransformDirection", (0.0, 0.0, unit), inverse(to_world)).out
    mesh = graph.node("GeometryNodeSetPosition", mesh, {"Offset": up * sample.dot(_METRES_A_CHANNEL)}).out
    graph.node("NodeGroupOutput", without(mesh, _SAMPLE))
    graph.finish()
    return tree


def parts_of(tree: NodeTree) -> tuple[list[NodeTree], list[Image | None]]:
    """The trees that choose a wake's frames, and its images in order."""
    trees, images = [], []
    groups = (node.node_tree for node in tree.nodes if node.type == "GROUP")
    for inner in dict.fromkeys(filter(FRAMES.made, groups)):
        deeper, held = parts_of(inner)
        trees += [inner, *deeper]
        images += held
    sockets = (socket for node in tree.nodes if node.type == "INDEX_SWITCH" for socket in node.inputs)
    return trees, images or [socket.default_value for socket in sockets if socket.type == "IMAGE"]


def wake_modifiers(obj: Object) -> list[NodesModifier]:
    return modifiers_of(obj, WAKE)
