"""The game's own colours on its terrain.

A point's colour is (`ground_color` + the sum of weight * (texel - the layer's `color`)) * `ground_tint`. So
the ground is right from afar without any layer, and each layer only adds its texture's detail.
"""

from dataclasses import dataclass

from ..look import Texture
from ..mesh import Array

#: Colour attributes. Ground without a tint has none.
GROUND_COLOR, GROUND_TINT = "ground_color", "ground_tint"
#: The attribute with a layer's share is named so.
WEIGHT_PREFIX = "paint_"
#: EEVEE gives a material 15 attributes, and few more images than these layers' sixteen.
MOST_LAYERS_IN_A_SET = 8

Color = tuple[float, float, float]

EARTH: Color = (0.125, 0.095, 0.062)


@dataclass(frozen=True, eq=False, kw_only=True)
class GroundLayer:
    """A texture that repeats over the game's world: U to the east, and its rows to the north."""

    name: str
    #: The mesh attribute that holds its share.
    weight: str
    #: The texture's mean.
    color: Color
    texture: Texture
    #: Its red leans east and its green north.
    normal: Texture | None
    tile_metres: float


@dataclass(frozen=True, eq=False)
class GroundPaint:
    """Each set of layers becomes one material."""

    sets: tuple[tuple[GroundLayer, ...], ...]
    set_of_triangle: Array
