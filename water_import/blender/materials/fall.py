"""The sheet of a river's fall: glassy at the lip, and torn into white streaks on the way down."""

from collections.abc import Iterable

from bpy.types import Material

from ...model.attributes import FALL, FOAM
from ...simulate import GRAVITY
from ..data.colors import working_color
from ..data.objects import is_local
from ..nodes import Graph, Socket, node_group
from ..nodes.modifiers import update_groups
from .library import helper_material
from .shared import flow_phases, fresnel
from .shared.foam import foam_cover
from .shared.space import mesh_value, noise

FALL_ROLE = "fall"
_NOISE_SPREAD = 0.1
#: Metres after which a stream's sheet is torn.
_BREAK_UP = 6.0


@node_group("Water Fall", version=2)
def FALLING(graph: Graph) -> None:
    """Falling water. Its pattern goes by the time since the lip, so it stretches as the water speeds up."""
    tint = graph.input("Color", "Color", (0.55, 0.72, 0.7), description="Of the water between the streaks")
    white = graph.input("Whiteness", default=1.0, min_value=0, max_value=2, description="Multiplies the foam")
    speed = graph.input("Speed", default=1.0, min_value=0, description="Multiplies the speed of the streaks")
    stored = graph.node("ShaderNodeAttribute", attribute_name=FALL)["Vector"]
    seconds, fullness = stored.y, stored.z

    def streaks(place: Socket) -> Socket:
        broad, fine = (noise(graph, place, size, 2) - 0.5 for size in (0.625, (0.165, 0.09, 1)))
        return (broad * 0.66 + fine * 0.66) / _NOISE_SPREAD

    phases = flow_phases(graph, stored, (0.0, 1.0, 0.0), speed, period=2.0)
    # The lip shares the water out unevenly, into strands that stay where they are.
    strands = (noise(graph, stored, (1.8, 4.0, 1)) - 0.5) * (0.9 / _NOISE_SPREAD)
    pattern = phases.sampled(streaks) * 0.8 + strands * 0.7
    foam = mesh_value(graph, FOAM) * white * (fullness.max(0.0) * 0.3 + 0.7)
    cover = graph.smoothstep(0.0, 1.0, pattern * 0.22 + foam * 0.8 - 0.15 + (seconds * 0.15).min(0.25))
    # The edges fray more the further the water has fallen.
    fray = (seconds * 0.4).min(0.35)
    presence = graph.smoothstep(0.0, 0.25, fullness + (pattern * 0.6 - 0.5) * fray)
    torn = graph.smoothstep(0.3 * _BREAK_UP, 3 * _BREAK_UP, seconds * seconds * (GRAVITY / 2))
    presence *= foam_cover(graph, 1 - torn * (0.6 - fullness * 0.3), pattern)

    geometry = graph.node("ShaderNodeNewGeometry")
    normal = (geometry["Normal"] + geometry["Tangent"] * (pattern * 0.12)).normalize()
    mirror = graph.node("ShaderNodeBsdfAnisotropic", {"Color": 1.0, "Roughness": 0.15, "Normal": normal}).out
    water = graph.mix(graph.node("ShaderNodeBsdfTransparent", tint).out, mirror, fresnel(graph, normal, 0.04))
    # Spray scatters light every way, so it is lit as if it faced the sky.
    upward = (normal + graph.vector(z=0.9)).normalize()
    shade = graph.smoothstep(-1.5, 2.0, pattern) * 0.3 + 0.52
    spray = graph.node("ShaderNodeBsdfDiffuse", {"Color": shade, "Normal": upward}).out
    spray = graph.mix(spray, graph.node("ShaderNodeBsdfTranslucent", shade).out, 0.15)
    shadow = graph.node("ShaderNodeLightPath")["Is Shadow Ray"]
    nothing = graph.node("ShaderNodeBsdfTransparent", 1.0).out
    graph.output("Shader", graph.mix(nothing, graph.mix(water, spray, cover), presence * (1 - shadow * 0.75)))


def fall_material() -> Material:
    def build(graph: Graph) -> None:
        graph.node("ShaderNodeOutputMaterial", graph.call(FALLING).out)

    material = helper_material(FALL_ROLE, "Falling Water", build)
    if not material.users:
        material.diffuse_color = working_color((0.75, 0.82, 0.85, 1.0))
        material.use_transparent_shadow = True
    return material


def renew_fall_materials(materials: Iterable[Material | None]) -> None:
    """Give those that draw a river's fall today's nodes."""
    for material in filter(is_local, filter(None, materials)):
        update_groups(material.node_tree.nodes if material.node_tree else (), FALLING)
