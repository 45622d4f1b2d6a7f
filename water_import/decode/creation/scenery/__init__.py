"""Waterfalls, and the objects and lamps about the water."""

from .reading import Scenery

__all__ = ["Scenery"]
