"""What a look's module hands over."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from ...model import Array, Look
from ..nodes import Graph, NodeGroup, Socket

#: What an open sky adds to water seen at an angle. Flat views have no sky, and water without it is black.
_SKY_SHEEN = np.array([0.025, 0.075, 0.115])
_LEAST_FLAT_ALPHA = 0.45


@dataclass(frozen=True, kw_only=True)
class Shading:
    #: Has the output Surface, and may have Cycles Surface and Volume.
    group: NodeGroup
    #: Values for the group's inputs, by name.
    inputs: Mapping[str, Any]
    #: Linear color and opacity (n, 4) seen from straight above, for n depths in metres.
    color_at: Callable[[Array], Array]
    #: Adds nodes to the material that feed inputs by name, so that looks with their own images share a group.
    feed: Callable[[Graph], Mapping[str, Socket]] | None = None
    #: Metres, for water whose depth is unknown.
    assumed_depth: float = 1.5
    #: The linear color that a diver's view fades to, and the loss per metre. By default, from `color_at`.
    underwater: tuple[tuple[float, ...], float] | None = None

    def flat_color(self, depths: Array) -> Array:
        """`color_at` for Solid view."""
        return made_visible(self.color_at(np.maximum(depths, 0)))


def made_visible(rgba: Array) -> Array:
    """Colours and opacities (n, 4) of water for a view without a sky: never black and never invisible."""
    alpha = _LEAST_FLAT_ALPHA + (1 - _LEAST_FLAT_ALPHA) * rgba[:, 3]
    return np.column_stack([rgba[:, :3] + _SKY_SHEEN, alpha]).clip(0, 1)


def shading_of(look: Look) -> Shading:
    return import_module(f".{look.shader}", __package__).shading(look)
