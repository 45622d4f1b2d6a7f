"""Surf as nodes: the breakers on the water, and the swash that they send up the ground.

`Breakers` has the laws of `simulate/surf.py`, and serves shaders and geometry alike. Lengths are metres.
"""

from functools import cached_property
from math import tau
from typing import NamedTuple

from ...model.attributes import DEPTH, SHOREWARD, SURF_SHARE, WATERLINE
from ...simulate import GRAVITY
from ...simulate import surf as law
from ..nodes import Graph, Operand, Socket, node_group
from .shared.air import in_air
from .shared.foam import DECAY_SECONDS, MOST_FOAM, foam_cover, foam_shader
from .shared.lace import lace
from .shared.space import TIME, mesh_value, noise

#: In the order of the fields of a `Surf`.
SURF_INPUTS = ("Height", "Frequency", "Beat")
#: A wave breaks when it is this many times as high as the water is deep.
_BREAKING = 0.78
_TILE_METRES = 11.0


class SurfInputs(NamedTuple):
    height: Socket
    frequency: Socket
    beat: Socket


class Shore(NamedTuple):
    distance: Socket
    depth: Socket
    cell: Operand


def surf_inputs(graph: Graph) -> SurfInputs:
    return SurfInputs(*map(graph.input, SURF_INPUTS))


def surf_values(surf: law.Surf) -> dict[str, float]:
    return dict(zip(SURF_INPUTS, (surf.height, surf.frequency, surf.beat), strict=True))


def sea_lace(place: Socket) -> Socket:
    """The lace of whitecaps, breakers and swash, which runs on from one to the next."""
    return lace(place / _TILE_METRES)


class Breakers:
    """The breakers at a place. `lead` shifts their fronts, in periods."""

    def __init__(
        self, surf: SurfInputs, place: Socket, shore: Shore, time: Socket, lead: Operand = 0.0
    ) -> None:
        self._graph, self._surf, self._cell = place.graph, surf, shore.cell
        distance = shore.distance.max(0.0)
        self._speed = (distance * (GRAVITY * law.BEACH_SLOPE)).sqrt()
        travel = self._speed * (2 / (GRAVITY * law.BEACH_SLOPE))
        self.depth = shore.depth.max(0.0).min(distance * law.STEEPEST_BED)
        phase = (surf.frequency * time).fract() + surf.frequency * travel + lead
        for way, shift in law.BENDS:
            phase = self._graph.math("MULTIPLY_ADD", place.dot(way).sin(), shift, phase)
        #: The share of a period since the last front passed.
        self.phase = phase.fract()
        beats = (surf.beat * time).fract() + surf.beat * travel
        first, *rest = (
            (place.dot(way) + beats * (tau * times)).sin() * share for way, times, share in law.SETS
        )
        #: About 1: how many times higher than usual this one is.
        self.strength = sum(rest, first + 1)

    @cached_property
    def age(self) -> Socket:
        return self.phase / self._surf.frequency

    @cached_property
    def _amplitude(self) -> Socket:
        height = self._surf.height
        return height.min(self.depth * 0.7) * self._graph.smoothstep(height * 5, height * 1.5, self.depth)

    def _profile(self, phase: Socket) -> Socket:
        return self._graph.smoothstep(0, law.FRONT, phase) * (1 - phase) ** 3 * law.PROFILE_GAIN

    @property
    def height(self) -> Socket:
        return self._amplitude * (self._profile(self.phase) * self.strength - law.PROFILE_MEAN)

    @property
    def slope(self) -> Socket:
        """How steeply the water rises away from the shore."""
        rise = (self._profile(self.phase + 0.02) - self._profile(self.phase)) / 0.02
        return rise * self._amplitude * self.strength * self._surf.frequency / self._speed.max(0.5)

    @cached_property
    def in_mesh(self) -> Socket:
        """The share of the height that the mesh is fine enough for."""
        cells = self._speed * law.FRONT / self._surf.frequency / self._cell
        return self._graph.node("ShaderNodeMapRange", cells, *law.FRONT_CELLS).out

    def foam(self, exposure: Operand = 1.0) -> Socket:
        graph, phase, height = self._graph, self.phase, self._surf.height * exposure
        broken = graph.smoothstep(1.1, 0.85, self.depth * _BREAKING / (height * self.strength))
        white = ((self.age - 0.45).max(0.0) / -0.5).exp() * 0.4 + (self.age / -DECAY_SECONDS).exp() * 0.48
        white *= graph.smoothstep(0, 0.025, phase) * graph.smoothstep(1, 0.7, phase)
        return (broken * white).max(graph.smoothstep(height * 1.9, height * 0.3, self.depth) * 0.2)


def _ragged(place: Socket) -> Socket:
    """The edge of foam is more uneven than a mesh could be."""
    return (noise(place.graph, place, 3.0, 2) - 0.5) * 0.11


@node_group("Water Surf")
def SURF(graph: Graph) -> None:
    """The foam of breakers, and their slope where the mesh is too coarse for it."""
    place, cell, surf = graph.input("Position", "Vector"), graph.input("Cell"), surf_inputs(graph)
    onward = graph.input("Onward", "Vector", description="The waves' mean direction; shorter if they vary")
    shore = Shore(mesh_value(graph, WATERLINE), mesh_value(graph, DEPTH), cell)
    breakers = Breakers(surf, place, shore, graph.call(TIME).out, _ragged(place))
    stored = graph.node("ShaderNodeAttribute", attribute_name=SHOREWARD)["Vector"]
    turned = graph.node("ShaderNodeVectorTransform", stored, convert_from="OBJECT", convert_to="WORLD")
    shoreward, share = turned.out.normalize(), mesh_value(graph, SURF_SHARE)
    # Waves bend round to a lee shore too, but arrive there lower.
    exposure = graph.smoothstep(-0.9, -0.1, shoreward.dot(onward)) * 0.45 + 0.55
    graph.output("Amount", breakers.foam(exposure) * share)
    graph.output("Slope", shoreward * (breakers.slope * (1 - breakers.in_mesh) * share))


@node_group("Water Swash")
def SWASH(graph: Graph) -> None:
    """A film of water with a white edge that runs up the ground after each breaker, and leaves it wet."""
    ground, place = graph.input("Surface", "Shader"), graph.input("Position", "Vector")
    above, surf, run_up = graph.input("Above Water"), surf_inputs(graph), graph.input("Run-up")
    at_waterline = graph.node("ShaderNodeValue").out
    at_waterline.output.default_value = 0
    ragged = _ragged(place)
    breakers = Breakers(surf, place, Shore(at_waterline, at_waterline, 1.0), graph.call(TIME).out, ragged)
    rush = breakers.phase**0.7
    film = rush * (1 - rush) * (breakers.strength + ragged * 4) * run_up * 4 - above
    edge = (film.max(0.0) / (run_up * -0.11)).exp() * graph.smoothstep(0.75, 0.3, breakers.phase) * 0.55
    amount = (edge + (breakers.age / -DECAY_SECONDS).exp() * 0.38).min(MOST_FOAM)
    # The water's own surface takes over within its first centimetres.
    is_ashore = graph.smoothstep(-0.05, -0.01, above)
    covered = graph.smoothstep(0.0, 0.004, film) * is_ashore
    amount = graph.mix(amount * covered, breakers.foam() * is_ashore, graph.smoothstep(0.04, -0.03, above))
    pattern = sea_lace(place)

    wet = graph.smoothstep(1.3, 1.1, above / run_up + ragged * 6) * is_ashore
    inputs = {"Color": 1.0, "Roughness": graph.mix(0.22, 0.06, covered)}
    shine, white = (
        graph.node("ShaderNodeFresnel", 1.33).out * (wet * 0.4).max(covered),
        foam_cover(graph, amount, pattern),
    )
    # All of it is one layer over the ground, so that it needs the air only once.
    damp = 1 - (1 - wet * 0.3) * (1 - shine)
    hidden = 1 - (1 - damp) * (1 - white)
    water = graph.node(
        "ShaderNodeMixShader", shine / damp, None, graph.node("ShaderNodeBsdfAnisotropic", inputs).out
    )
    layer = graph.mix(water.out, foam_shader(graph, pattern), white / hidden)
    graph.output("Surface", graph.mix(ground, in_air(graph, layer), hidden))
