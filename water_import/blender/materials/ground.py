"""A neutral ground: sand at the water, turf above it, rock where it is steep, and a wet band."""

from collections.abc import Callable

import bpy

from ...model import tags
from ...model.attributes import ABOVE_WATER, ABOVE_WATER_KNOWN
from ..data.colors import working_color
from ..data.objects import find_tagged
from ..nodes import Graph, Node, Operand, Socket, node_group
from .library import helper_material
from .shared import GAME_SPACE
from .shared.space import mesh_value

FLAT_COLOR = (0.2, 0.18, 0.11, 1.0)
MUD = (0.085, 0.06, 0.036)
_DRY_HEIGHT = 5.0


def _noise(graph: Graph, position: Socket, size: float, detail: float, roughness: float = 0.6) -> Node:
    inputs = {"Vector": position, "Scale": 1 / size, "Detail": detail, "Roughness": roughness}
    return graph.node("ShaderNodeTexNoise", inputs)


def _rock(graph: Graph, position: Socket, coarse: Node, fine: Node) -> tuple[Socket, Socket]:
    """Color and a jolt for the normal: flat facets in tilted beds."""
    bedded = (position + coarse["Color"] * 2.5 + fine["Color"] * 0.7) * (0.55, 0.55, 1.25)
    inputs = {"Vector": bedded, "Scale": 0.5, "Detail": 2.0, "Roughness": 0.6, "Lacunarity": 2.7}
    cells = graph.node("ShaderNodeTexVoronoi", inputs, normalize=True)
    facets, crevice = cells["Color"], graph.smoothstep(0.28, 0.48, cells["Distance"])
    tone = graph.smoothstep(0.34, 0.64, facets.x * 0.35 + coarse["Fac"] * 0.3 + fine["Fac"] * 0.35)
    color = graph.mix((0.09, 0.085, 0.08), (0.3, 0.265, 0.215), tone) * (1 - crevice * 0.6)
    return color, (facets - 0.5) * 1.7 + (fine["Color"] - 0.5) * 0.9


def _sand(graph: Graph, position: Socket, stony: Socket, fine: Node) -> Socket:
    inputs = {"Vector": position + fine["Color"] * 0.15, "Scale": 5.0}
    pebbles = graph.node("ShaderNodeTexVoronoi", inputs, voronoi_dimensions="2D")
    shade = graph.smoothstep(0.8, 0.25, pebbles["Distance"]) * (pebbles["Color"].x * 0.6 + 0.3) + 0.5
    return graph.mix((0.27, 0.225, 0.155), (0.38, 0.33, 0.24), fine["Fac"]) * graph.mix(1.0, shade, stony)


class GroundPatterns:
    """The noises and masks that every ground is made of."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        position = graph.call(GAME_SPACE)["Position"]
        coarse, self.fine = _noise(graph, position, 9.0, 3.0), _noise(graph, position, 0.8, 3.0, 0.75)
        self.ragged = ragged = coarse["Fac"] * 0.6 + self.fine["Fac"] * 0.4 - 0.5
        stored = mesh_value(graph, ABOVE_WATER)
        self.height = graph.mix(
            _DRY_HEIGHT, stored, mesh_value(graph, ABOVE_WATER_KNOWN).max(abs(stored) > 0.0)
        )
        geometry = graph.node("ShaderNodeNewGeometry")
        self.normal = geometry["Normal"]
        low = graph.smoothstep(0.6, -0.2, self.height + ragged * 3)
        self.stony = low * graph.smoothstep(0.62, 0.45, coarse["Fac"])
        self.sand = _sand(graph, position, self.stony, self.fine)
        self.rock, self.jolt = _rock(graph, position, coarse, self.fine)
        # A cliff of one tall face has the smooth normals of the level ground above and below it.
        upright = self.normal.z.min(geometry["True Normal"].z + 0.25)
        self.steep = graph.smoothstep(0.84, 0.78, upright + ragged * 0.45)

    def layer(self, name: str) -> Socket:
        """What a lake has painted, with a ragged edge."""
        return self._graph.smoothstep(0.3, 0.7, mesh_value(self._graph, name) * (self.ragged * 1.6 + 1))

    def mottled(self, color: Operand) -> Socket:
        return (self.fine["Fac"] + 0.5) * color

    def wet(self, up_to: Socket) -> Socket:
        return self._graph.smoothstep(1.15, 0.7, (self.height + self.ragged * 0.4) / up_to.max(0.01))


@node_group("Water Ground", version=3)
def GROUND(graph: Graph) -> None:
    """Ground colored by its height above the water and its steepness."""
    beach = graph.input("Beach Height", default=0.9, description="Metres above the water where turf begins")
    wet_height = graph.input("Wet Height", default=0.3, description="Metres above the water that are dark")
    lush = graph.input("Turf", "Color", (0.058, 0.078, 0.03))
    dry = graph.input("Dry Turf", "Color", (0.18, 0.16, 0.075))
    mud = graph.input("Mud", "Color", MUD)
    ground = GroundPatterns(graph)

    turf = ground.mottled(graph.mix(lush, dry, graph.smoothstep(-0.16, 0.2, ground.ragged)))
    inland = graph.smoothstep(0.8, 1.2, (ground.height + ground.ragged * 2.5) / beach.max(0.01))
    # Between a shore's coves the turf comes down to the water, and is darker there.
    bank = ground.layer("turf") * graph.smoothstep(0.03, 0.1, ground.height + ground.ragged * 0.25)
    turf *= 1 - mesh_value(graph, "turf") * 0.3
    grassy = (inland * (1 - ground.layer("sand"))).max(bank)
    muddy = ground.layer("mud") * (1 - bank)
    color = graph.mix(graph.mix(ground.sand, turf, grassy), ground.mottled(mud), muddy)
    jolt = graph.mix((ground.fine["Color"] - 0.5) * (grassy + 0.3), ground.jolt, ground.steep)
    inputs = {
        "Color": graph.mix(color, ground.rock, ground.steep) * (1 - ground.wet(wet_height) * 0.38),
        "Normal": (ground.normal + jolt).normalize(),
    }
    graph.output("Surface", graph.node("ShaderNodeBsdfDiffuse", inputs).out)


def ground_material() -> bpy.types.Material:
    return matt_material("ground", "Ground", lambda graph: graph.call(GROUND).out)


def matt_material(key: str, name: str, surface: Callable[[Graph], Socket]) -> bpy.types.Material:
    """The file's ground material of this key."""
    is_new = not find_tagged(bpy.data.materials, tags.HELPER, key)
    material = helper_material(
        key, name, lambda graph: graph.node("ShaderNodeOutputMaterial", surface(graph))
    )
    if is_new:
        material.diffuse_color, material.roughness = working_color(FLAT_COLOR), 1.0
    return material
