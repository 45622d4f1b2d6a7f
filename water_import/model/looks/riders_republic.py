"""Riders Republic's four water shaders, and the laws by which its lakes and rivers absorb light.

A water type is three amounts that the game leaves unnamed. By their effect they are called here
`Organics` (which absorbs blue), `Sediment` (which absorbs all and scatters) and `Algae`.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..look import Look

Triple = tuple[float, float, float]

WATER_TYPE_NAMES = ("Organics", "Sediment", "Algae")
#: An atlas stores the square root of each amount over its maximum.
WATER_TYPE_MAXIMA = (40.0, 100.0, 40.0)

DEFAULT_LAKE = (4.0, 0.5, 5.0)
SWAMP_MUD = (20.0, 4.0, 4.0)
SILTY_LAKE = (1.0, 8.0, 0.0)
RIVER = (0.0, 5.15, 0.0)

#: Absorption per metre in red, green and blue, of water that holds nothing and of each amount.
LAKE_ABSORPTION = (0.326392, 0.101882, 0.102549)
RIVER_ABSORPTION = (0.429559, 0.151470, 0.202388)
ABSORPTION_BY_AMOUNT = (
    (0.047059, 0.039216, 0.494118),
    (0.120783, 0.132271, 0.140010),
    (0.018627, 0.055882, 0.125490),
)

#: The lighting pass's terms, whose ratio of backscatter to absorption gives the water its hue.
PURE_ABSORPTION = (0.429412, 0.150980, 0.201961)
DEEP_ABSORPTION = (0.041176, 0.049020, -0.001961)
SEDIMENT_ABSORPTION = (0.004980, 0.005333, 0.005765)
PURE_BACKSCATTER = (0.000147, 0.000490, 0.000427)
DEEP_BACKSCATTER = (0.000002, 0.000259, 0.000322)
SEDIMENT_BACKSCATTER = (0.000467, 0.000640, 0.000770)

RIPPLE_REPEATS_PER_METRE = 0.128
WATERFALL_TINT = (0.204, 0.302, 0.322)
SKIRT_CONTRAST = 3.0


@dataclass(frozen=True, eq=False, kw_only=True)
class AbsorbingLook(Look):
    """Water with a depth. Lakes and rivers differ in what they absorb before anything is added."""

    base_absorption: ClassVar[Triple]

    water_type: Triple

    @property
    def absorption(self) -> list[float]:
        """Per metre, in red, green and blue."""
        return (np.dot(self.water_type, ABSORPTION_BY_AMOUNT) + self.base_absorption).tolist()

    @property
    def values(self) -> dict[str, Any]:
        return {"water_type": self.water_type, "absorption": self.absorption}


@dataclass(frozen=True, eq=False, kw_only=True)
class LakeLook(AbsorbingLook):
    """A lake's water type and atlases.

    Without textures it suits any mesh. The atlases `params`, `profile` and `flow` follow the UV map.
    """

    shader = "riders_lake"
    base_absorption = LAKE_ABSORPTION

    #: Used wherever no atlas gives one.
    water_type: Triple = DEFAULT_LAKE


@dataclass(frozen=True, eq=False, kw_only=True)
class RiverLook(AbsorbingLook):
    """A river's look. Its textures, where found, are `foam` and `foam_mask`."""

    shader = "riders_river"
    base_absorption = RIVER_ABSORPTION

    water_type: Triple = RIVER

    @property
    def values(self) -> dict[str, Any]:
        return {**super().values, "repeats_per_metre": RIPPLE_REPEATS_PER_METRE}


@dataclass(frozen=True, eq=False, kw_only=True)
class WaterfallLook(Look):
    """A waterfall's look. Its texture, where found, is `height`."""

    shader = "riders_waterfall"

    tint: Triple = WATERFALL_TINT

    @property
    def values(self) -> dict[str, Any]:
        return {"tint": self.tint}


@dataclass(frozen=True, eq=False, kw_only=True)
class SkirtLook(Look):
    """The look of a waterfall's skirt. Its texture, where found, is `foam`."""

    shader = "riders_skirt"

    contrast: float = SKIRT_CONTRAST

    @property
    def values(self) -> dict[str, Any]:
        return {"contrast": self.contrast}
