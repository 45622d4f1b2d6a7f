"""Game files to the model. Nothing here needs Blender."""

from ..model import Selection, WaterError
from .contents import read_water
from .games import open_source

__all__ = ["Selection", "WaterError", "open_source", "read_water"]
