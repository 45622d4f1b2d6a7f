"""Whitecaps: foam where the waves are steepest, and where they were so a moment ago.

They need no mesh, so they reach the horizon. Lengths are metres.
"""

from math import log, sqrt, tau

import numpy as np

from ...simulate.waves import Waves
from ..nodes import Graph, Operand, Socket, node_group
from .shared.foam import DECAY_SECONDS
from .shared.lace import lace
from .shared.space import TIME, noise

#: The steepest waves are summed, three to a vector.
_VECTORS = 5
_COLUMNS = ("Along X", "Along Y", "Phase", "Frequency", "Weight")
#: How many times a trail looks into the past, a quarter of a period apart.
_LOOKS_BACK = 5
#: The longest wave for which the patterns have the sizes that stand here.
_USUAL_WAVELENGTH = 60.0


def whitecap_cover(wind_speed: float) -> float:
    """The share of the sea that is white, by Monahan's law."""
    return 3.84e-6 * wind_speed**3.41


@node_group("Water Whitecaps")
def WHITECAPS(graph: Graph) -> None:
    """The amount of foam on crests, in their trails and in streaks along the wind."""
    place, time = graph.input("Position", "Vector"), graph.call(TIME).out
    downwind = place.turned(-graph.input("Wind")) / graph.input("Size", default=1.0)
    threshold, streaks, step = graph.input("Threshold"), graph.input("Streaks"), graph.input("Step")
    waves = []
    for number in range(_VECTORS):
        x, y, phase, frequency, weight = (graph.input(f"{name} {number}", "Vector") for name in _COLUMNS)
        angle = graph.math("SUBTRACT", phase, (frequency * time).fract() * tau)
        waves.append((x.times_plus(place.x, y.times_plus(place.y, angle)), frequency, weight))

    def steepness(seconds_ago: Socket) -> Socket:
        turned: Socket = seconds_ago * tau
        total: Operand = 0.0
        for angle, frequency, weight in waves:
            total = frequency.times_plus(turned, angle).cos().times_plus(weight, total)
        return graph.node("ShaderNodeVectorMath", total, (1, 1, 1), operation="DOT_PRODUCT").out

    threshold += (
        noise(graph, downwind, (110, 70, 1), 0) * 1.6 + noise(graph, downwind, (7, 5, 1)) * 3.5 - 2.55
    )
    # Flat foam would vanish when seen edge-on.
    threshold -= graph.smoothstep(0.1, 0.0, graph.node("ShaderNodeNewGeometry")["Incoming"].z) * 0.5
    amount = graph.smoothstep(-0.2, 0.8, steepness(step * -0.12) - threshold) * 0.85

    # Each place keeps the moments that it looks back to, so that its foam fades steadily.
    windrows = lace(downwind / (170, 42, 1))
    since = (time / step + windrows * 0.25).fract()
    for look in range(_LOOKS_BACK):
        age = (since + look) * step
        trail = graph.smoothstep(-0.6, 0.6, steepness(age) - threshold) * (age / -DECAY_SECONDS).exp()
        amount = amount.max(trail * (0.55 if look < _LOOKS_BACK - 1 else (1 - since) * 0.55))
    graph.output("Amount", amount.max(graph.smoothstep(0, 2, windrows) * streaks))


def whitecap_values(waves: Waves, wind_speed: float, loop: float) -> dict[str, object]:
    """The inputs of `WHITECAPS` for waves that have a height. `loop` is in seconds, or 0."""
    steepness = waves.wavenumber * waves.amplitude
    rows = np.argsort(-steepness, kind="stable")[: 3 * _VECTORS]
    weights = steepness[rows] / sqrt((steepness[rows] ** 2).sum() / 2)
    step = float(1 / np.average(waves.frequency[rows], weights=weights**2)) / 4
    table = np.zeros((len(_COLUMNS), 3 * _VECTORS))
    table[:, : len(rows)] = *waves.vector[rows].T, waves.phase[rows], waves.frequency[rows], weights
    cover, longest = whitecap_cover(wind_speed), waves.wavenumber.argmin()
    return {
        "Wind": float(np.arctan2(*waves.vector[longest, ::-1])),
        "Size": min(max(float(waves.wavelength[longest]) / _USUAL_WAVELENGTH, 0.1), 2.0),
        # Fitted to renders from above, so that they show the cover of the law.
        "Threshold": 1.72 * sqrt(-log(max(cover, 1e-12))) - 1.12,
        "Streaks": min(0.8 * sqrt(cover), 0.4),
        "Step": loop / max(round(loop / step), 1) if loop else step,
        **{
            f"{name} {number}": vector.tolist()
            for name, column in zip(_COLUMNS, table, strict=True)
            for number, vector in enumerate(column.reshape(-1, 3))
        },
    }
