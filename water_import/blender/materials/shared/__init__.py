"""The node groups that every look is made of."""

from .controls import Controls, add_controls
from .depth import Depth, water_depth
from .flow import Phases, flow_phases, scrolling
from .foam import Foam, water_foam
from .ripples import FLOWING_RIPPLES, GUSTS, surface_normal, tile_slope
from .space import GAME_SPACE
from .surface import Optics, fresnel, output_surface

__all__ = [
    "FLOWING_RIPPLES",
    "GAME_SPACE",
    "GUSTS",
    "Controls",
    "Depth",
    "Foam",
    "Optics",
    "Phases",
    "add_controls",
    "flow_phases",
    "fresnel",
    "output_surface",
    "scrolling",
    "surface_normal",
    "tile_slope",
    "water_depth",
    "water_foam",
]
