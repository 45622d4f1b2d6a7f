"""The one owner of a scene's water: what is water, ground or a helper, where it lies, and what changed."""

from .body import WaterBody, surface_of
from .frame import GameFrame, units_per_metre
from .roles import can_be_ground, is_ground, is_water, role_of, with_role
from .scene import SceneWater, bodies_in

__all__ = [
    "GameFrame",
    "SceneWater",
    "WaterBody",
    "bodies_in",
    "can_be_ground",
    "is_ground",
    "is_water",
    "role_of",
    "surface_of",
    "units_per_metre",
    "with_role",
]
