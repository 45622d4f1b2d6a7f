"""Ice, which grows from the shore as a look's Ice control rises."""

from dataclasses import dataclass

from ....model.attributes import FAR_FROM_WATERLINE, SHORE_DISTANCE, WATERLINE
from ...nodes import Graph, Operand, Socket, node_group
from .lace import lace
from .space import mesh_value, noise
from .switches import Switch

ICE = "Ice"
FREEZING = Switch("Ice")

#: The ice's edge lies from the first to the second of these times its reach from the shore.
RAGGED_EDGE = (0.8, 1.25)
#: `shore_distance` ends here.
_FAR_SHORE = 19.0
_THICKNESS = 0.25


def ice_reach(ice: Socket) -> Socket:
    """Metres from the shore. At 1 it passes all that is measured, and so covers all."""
    return ice * ice * (FAR_FROM_WATERLINE / RAGGED_EDGE[0] + 2)


@node_group("Water Ice", version=2)
def ICE_GROUP(graph: Graph) -> None:
    """Where there is ice, its uneven surface, and the frost and the cracks that make it white."""
    ice, position = graph.input(ICE), graph.input("Position", "Vector")
    true, rough = mesh_value(graph, WATERLINE), mesh_value(graph, SHORE_DISTANCE)
    rough = graph.mix(FAR_FROM_WATERLINE, rough, (abs(rough) > 0.0) * (rough < _FAR_SHORE))
    distance = graph.mix(rough, true, abs(true) > 0.0)
    patches = graph.vector(*(noise(graph, position + shift, 7.0, 2) for shift in (0.0, 61.0, 137.0)))
    within = ice_reach(ice) * graph.mix(*RAGGED_EDGE, patches.x * 2 - 0.5) - distance
    graph.output("Cover", graph.smoothstep(-0.04, 0.04, within) * (ice > 0.0))
    geometry = graph.node("ShaderNodeNewGeometry")
    slope = graph.vector(noise(graph, position, 1.2, 0) - 0.5, patches.z - 0.5) * 0.08
    graph.output("Normal", (geometry["Normal"] + slope).normalize())

    # Each sample looks at another depth along the bent ray, which gives the lines of cracks their height.
    eye = geometry["Incoming"]
    depth = graph.node("ShaderNodeTexWhiteNoise", position)["Value"] * _THICKNESS
    inputs = {"Vector": position - eye * depth + patches * 1.6, "Scale": 1 / 3.5}
    cells = graph.node("ShaderNodeTexVoronoi", inputs, voronoi_dimensions="2D", feature="DISTANCE_TO_EDGE")
    cracks = graph.smoothstep(0.012, 0.003, cells["Distance"]) * graph.smoothstep(0.3, 0.5, patches.z)
    # The wind sweeps frost into drifts, which have a grain.
    grain = lace(position / (4.3, 1.7, 1))
    drifts = patches.y + graph.smoothstep(3.0, 0.0, distance) * 0.15 + grain * 0.022
    frost = graph.smoothstep(0.52, 0.66, drifts) * 0.8 + graph.smoothstep(0.4, 0.55, drifts) * 0.06 + 0.03
    rim = graph.smoothstep(0.5, 0.0, within + grain * 0.12) * 0.55
    graph.output("White", frost.max(cracks * 0.9).max(rim))


@dataclass(frozen=True)
class Ice:
    cover: Socket
    normal: Socket
    white: Socket

    @classmethod
    def of(cls, control: Socket, position: Socket) -> "Ice":
        node = control.graph.call(ICE_GROUP, control, position)
        return cls(node["Cover"], node["Normal"], node["White"])

    def over(self, water: Socket, frozen: Operand) -> Socket:
        """One value on open water and another under ice. While the file has no ice, the first alone."""
        return FREEZING.choose(water, water.graph.mix(water, frozen, self.cover))
