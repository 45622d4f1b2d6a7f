"""Boulders for a river, and its flow round them."""

from .boulders import add_rocks
from .flow import bake_rocks, baked_rocks, clear_rocks, follow_rocks, rocks_are_stale

__all__ = ["add_rocks", "bake_rocks", "baked_rocks", "clear_rocks", "follow_rocks", "rocks_are_stale"]
