"""Moving patterns. All of them repeat after the scene's loop, if it has one.

Where one copy of a pattern would stretch, or not come back in time, two drift, and each restarts unseen.
"""

from collections.abc import Callable
from dataclasses import dataclass

import bpy

from ....model import tags
from ...nodes import Graph, Operand, Socket, node_group
from .space import LOOP, TIME, noise
from .switches import Switch

#: A scrolling tile changes its speed by at most this share to come back in time.
_MOST_ROUNDING = 0.1

_LOOPING = Switch("Loop")


def follow_loops(*_: object) -> None:
    """Materials hold what closes a loop only while some scene has one."""
    _LOOPING.turn(any(scene.get(tags.LOOP_FRAMES) for scene in bpy.data.scenes))


@dataclass(frozen=True)
class Phases:
    """Sample a pattern at `first` and at `second`, then `blend` the two."""

    first: Socket
    second: Socket
    weight: Socket
    #: The distance between the two.
    separation: Socket
    #: While this is off, the first alone counts.
    switch: Switch | None = None

    def mean(self, first: Socket, second: Socket) -> Socket:
        """A plain cross-fade."""
        return self._switched(first, self._faded(first, second))

    def blend(self, first: Socket, second: Socket, feature_size: "Operand | None" = None) -> Socket:
        """Cross-fade two samples of zero mean at constant contrast, where a plain fade pulses by 30%.

        Samples closer together than the pattern's `feature_size` are alike, and lose less contrast.
        """
        lost = self.weight * (1 - self.weight) * 2
        if feature_size is not None:
            lost = lost * self.weight.graph.smoothstep(0, feature_size, self.separation)
        return self._switched(first, self._faded(first, second) / (1 - lost).sqrt())

    def _faded(self, first: Socket, second: Socket) -> Socket:
        return first * self.weight + second * (1 - self.weight)

    def _switched(self, first: Socket, both: Socket) -> Socket:
        return self.switch.choose(first, both) if self.switch else both

    def sampled(self, sample: Callable[[Socket], Socket]) -> Socket:
        """`blend`, for a pattern given as a function of the place."""
        return self.blend(sample(self.first), sample(self.second))


@node_group("Water Flow Phases", version=3)
def FLOW_PHASES(graph: Graph) -> None:
    """Two positions that drift with the flow, half a period apart."""
    position = graph.input("Position", "Vector") * (1, 1, 0)
    flow, speed = graph.input("Flow", "Vector"), graph.input("Speed", default=1.0)
    period, jump = graph.input("Period", default=1.0), graph.input("Jump")
    loop = graph.call(LOOP).out * speed
    cycles = (loop / period + 0.5).floor().max(1.0)
    period = graph.mix(period, loop / cycles, loop > 0.0)
    # Each place restarts at its own moment, so that the whole surface does not beat. Finer
    # noise would shear the pattern in a fast current.
    clock = graph.call(TIME).out * speed / period + noise(graph, position, 32.0, 0) * 2
    travel = flow * period
    for name, lead in (("First", 0.0), ("Second", 0.5)):
        phase = clock + lead
        # Half a cycle keeps the division clear of rounding.
        restarts = phase.floor() - ((phase.floor() + 0.5) / cycles).floor() * (cycles * (loop > 0.0))
        hop = (restarts * (0.38, 0.61, 0) + lead).fract() * jump
        graph.output(name, position - travel * (phase.fract() - 0.5) + hop)
    graph.output("Weight", 1 - abs(clock.fract() * 2 - 1))
    graph.output("Separation", travel.length() / 2 + jump)


def flow_phases(
    graph: Graph, position: Socket, flow: Operand, speed: Operand, period: Operand = 1.0, jump: Operand = 7.81
) -> Phases:
    """Two places that drift with the flow, for sampling a pattern.

    `jump` moves each restart by up to that many metres. At 0, still water keeps its pattern exactly.
    """
    node = graph.call(FLOW_PHASES, position, flow, speed, period, jump)
    return Phases(node["First"], node["Second"], node["Weight"], node["Separation"])


@node_group("Water Scroll", version=2)
def SCROLL(graph: Graph) -> None:
    """A position that moves steadily. In a loop that it cannot close, it takes turns with a second."""
    position, velocity = graph.input("Position", "Vector"), graph.input("Velocity", "Vector")
    is_tile, lead = graph.input("Is Tile", default=1.0), graph.input("Lead")
    time, loop = graph.call(TIME).out, graph.call(LOOP).out
    travel = velocity * loop
    rounding = (travel + 0.5).floor() - travel
    is_double = (rounding.length() > travel.length() * _MOST_ROUNDING).max(1 - is_tile)
    is_double *= travel.length() > 0.0
    clock = time / loop + lead
    steady = (velocity + rounding / loop) * time
    looped = graph.mix(steady, travel * (clock.fract() - 0.5), is_double)
    graph.output("First", position + _LOOPING.choose(velocity * time, looped))
    # The second copy lies further along the same line, so a strip's edges stay where they are.
    apart = travel.normalize() * 1.37
    graph.output("Second", position + travel * ((clock + 0.5).fract() - 0.5) + apart)
    graph.output("Weight", 1 - abs(clock.fract() * 2 - 1) * is_double)
    graph.output("Separation", apart.length())


def scrolling(
    graph: Graph, position: Socket, velocity: Operand, is_tile: bool = True, lead: Operand = 0.0
) -> Phases:
    """`position` plus `velocity` a second. A tile repeats at whole numbers; `lead` shifts the restarts."""
    node = graph.call(SCROLL, position, velocity, float(is_tile), lead)
    return Phases(node["First"], node["Second"], node["Weight"], node["Separation"], _LOOPING)
