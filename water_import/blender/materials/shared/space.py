"""Where and when a point is shaded, in the game's terms."""

from collections.abc import Sequence

import numpy as np

from ....model import tags
from ....model.attributes import FLOW
from ...data.drivers import drive
from ...data.images import made_once
from ...nodes import Graph, Socket, node_group
from . import tiles


def mesh_value(graph: Graph, name: str) -> Socket:
    """A float attribute of the mesh, 0 if it has none."""
    return graph.node("ShaderNodeAttribute", attribute_name=name)["Fac"]


def noise(graph: Graph, position: Socket, size: float | Sequence[float], detail: int = 1) -> Socket:
    """Level noise about 0.5, with features of this size, and up to two finer octaves of `detail`."""
    cells = np.multiply(size, tiles.NOISE_CELLS).tolist()
    texel = graph.node("ShaderNodeTexImage", position / cells, image=made_once("noise/1", tiles.noise_tile))
    return graph.node("ShaderNodeSeparateXYZ", texel["Color"])[detail]


def object_property(graph: Graph, name: str, output: str = "Fac") -> Socket:
    return graph.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=name)[output]


def object_scale(graph: Graph) -> Socket:
    scale = object_property(graph, tags.SCALE)
    return scale + (scale < 1e-9)


def scene_value(graph: Graph, label: str, expression: str, **paths: str) -> Socket:
    """A number that follows properties of whichever scene is shown."""
    value = graph.node("ShaderNodeValue", label=label).out
    drive(value.output, "default_value", expression, paths)
    return value


def _seconds(graph: Graph, frames: str, **paths: str) -> Socket:
    paths |= {"fps": "render.fps", "base": "render.fps_base"}
    return scene_value(graph, "Seconds", f"{frames} * base / fps", **paths)


@node_group("Water Time")
def TIME(graph: Graph) -> None:
    """The scene's time in seconds."""
    graph.output("Seconds", _seconds(graph, "frame"))


@node_group("Water Loop")
def LOOP(graph: Graph) -> None:
    """The seconds after which the scene's water repeats, or 0."""
    graph.output("Seconds", _seconds(graph, "loop", loop=f'["{tags.LOOP_FRAMES}"]'))


@node_group("Water Game Space", version=2)
def GAME_SPACE(graph: Graph) -> None:
    """Position (m) and flow (m/s) on the game's axes, whatever the import's scale, turn and offset."""
    turn = object_property(graph, tags.TURN)
    back = -turn
    scene_position = graph.node("ShaderNodeNewGeometry")["Position"]
    offset = object_property(graph, tags.OFFSET, "Vector")
    scale = object_scale(graph)
    graph.output("Position", scene_position.turned(back) / scale + offset)
    graph.output("Flow", graph.node("ShaderNodeAttribute", attribute_name=FLOW)["Vector"].turned(back))
    graph.output("Camera Distance", graph.node("ShaderNodeCameraData")["View Distance"] / scale)
    graph.output("Turn", turn)
