"""Carry a pattern along the flow without stretching it: two copies drift, and each restarts unseen."""

from dataclasses import dataclass

from ...nodes import Graph, Operand, Socket, node_group


@dataclass(frozen=True)
class Phases:
    """Sample a pattern at `first` and at `second`, then `blend` the two."""

    first: Socket
    second: Socket
    weight: Socket
    #: Metres between the two.
    separation: Socket

    def blend(self, first: Socket, second: Socket, feature_size: "Operand | None" = None) -> Socket:
        """Cross-fade two samples of zero mean at constant contrast, where a plain fade pulses by 30%.

        Samples closer together than the pattern's `feature_size` are alike, and lose less contrast.
        """
        lost = self.weight * (1 - self.weight) * 2
        if feature_size is not None:
            lost = lost * self.weight.graph.smoothstep(0, feature_size, self.separation)
        return self.weight.graph.mix(second, first, self.weight) / (1 - lost).sqrt()


@node_group("Water Flow Phases")
def FLOW_PHASES(graph: Graph) -> None:
    """Two positions that drift with the flow, half a period apart."""
    position = graph.input("Position", "Vector") * (1, 1, 0)
    flow, time = graph.input("Flow", "Vector"), graph.input("Time")
    period, jump = graph.input("Period", default=1.0), graph.input("Jump")
    # Each place restarts at its own moment, so that the whole surface does not beat. Finer
    # noise would shear the pattern in a fast current.
    inputs = {"Vector": position, "Scale": 0.04, "Detail": 0.0}
    clock = time / period + graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"] * 2
    travel = flow * period
    for name, lead in (("First", 0.0), ("Second", 0.5)):
        phase = clock + lead
        hop = (phase.floor() * (0.38, 0.61, 0) + lead).fract() * jump
        graph.output(name, position - travel * (phase.fract() - 0.5) + hop)
    graph.output("Weight", 1 - abs(clock.fract() * 2 - 1))
    graph.output("Separation", travel.length() / 2 + jump)


def flow_phases(
    graph: Graph, position: Socket, flow: Operand, time: Socket, period: Operand = 1.0, jump: Operand = 7.81
) -> Phases:
    """`jump` moves each restart by up to that many metres. At 0, still water keeps its pattern exactly."""
    node = graph.call(FLOW_PHASES, position, flow, time, period, jump)
    return Phases(*(node[index] for index in range(4)))
