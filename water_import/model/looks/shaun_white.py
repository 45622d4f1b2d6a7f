"""Shaun White Skateboarding's water materials.

The textures, each of which may be missing, are `normal` (X, Y and Z as RGB), `specular`, `cube` (a panorama
in the cube's own axes) and, on fountains, `diffuse`.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..look import Look


@dataclass(frozen=True)
class Tiling:
    """How the game's UV, whose v runs down, reaches a map: turned, then scaled, then offset."""

    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)
    #: Degrees.
    rotation: float = 0.0
    #: Along u and v: `wrap`, `clamp` or `border`.
    edges: tuple[str, str] = ("wrap", "wrap")


@dataclass(frozen=True, eq=False, kw_only=True)
class ShaunWhiteLook(Look):
    shader = "shaun_white"

    #: RGBA as stored, taken to be sRGB. The default is the harbour's.
    tint: tuple[float, ...] = (41 / 255, 60 / 255, 71 / 255, 1.0)
    specular_level: float = 1.0
    specular_power: float = 50.0
    normal_strength: float = 1.0
    #: Keyed like the textures.
    tilings: Mapping[str, Tiling] = field(default_factory=dict)

    # The rest is ours: the game's files hold none of it.
    cube_reflection: bool = False
    cube_y_up: bool = False
    motion: bool = True

    @property
    def values(self) -> dict[str, Any]:
        return {
            "tint": list(self.tint),
            "specular_level": self.specular_level,
            "specular_power": self.specular_power,
            "normal_strength": self.normal_strength,
            "tilings": {role: asdict(tiling) for role, tiling in self.tilings.items()},
            "textures": {role: texture.name for role, texture in self.textures.items()},
            "cube_reflection": self.cube_reflection,
            "cube_y_up": self.cube_y_up,
            "motion": self.motion,
        }
