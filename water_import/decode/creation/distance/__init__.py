"""What lies beyond the imported cells: the sea, lakes, land, objects and trees."""

from .reading import read_distance

__all__ = ["read_distance"]
