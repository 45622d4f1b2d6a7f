"""Spline lakes: one shoreline gives the surface, the basin, collision and navigation."""

from .authoring import add_lake, lake_from_body, lake_from_curve
from .lake import Lake, lakes_in

__all__ = ["Lake", "add_lake", "lake_from_body", "lake_from_curve", "lakes_in"]
