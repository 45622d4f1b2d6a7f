"""A river: its course and its settings, each declared once for the nodes, the panels and scripts.

Lengths are metres and angles radians.
"""

import math
from dataclasses import dataclass

from .lake import Layer, SplineBody
from .mesh import Array
from .settings import factor, length, setting

#: What Unreal gives each point of a new river. Ours starts narrower, as a mountain stream.
UNREAL_WIDTH, DEPTH, SPEED = 20.48, 1.5, 1.28
WIDTH = 8.0
LEAST_WIDTH, LEAST_DEPTH = 0.1, 0.02


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Channel:
    """The water, and the berm that holds it. Width and depth belong to the course's points."""

    speed: float = setting(
        SPEED, "Water", "Speed", "Mean speed at the source in m/s. Elsewhere it follows from width and depth",
        limits=(0, 100))
    white_water: float = setting(
        1.0, "Water", "White Water", "Multiplies the foam and the chop of steep reaches", limits=(0, 2))
    unevenness: float = factor(
        0.0, "Water", "Unevenness", "How far each bank wanders in and out, over about the river's width")
    falls: bool = setting(
        True, "Water", "Falls", "Where the course drops by over 1 m at over 45°, the water leaps into a pool")
    pool_width: float = setting(
        1.8, "Water", "Pool Width", "How many times wider than a high fall its pool is", limits=(1, 4))
    smoothing: int = setting(
        4, "Water", "Level Smoothing", "Passes that round off the kinks in the level", limits=(0, 256))
    cell: float = length(
        0.0, "Water", "Cell", "Spacing of the surface's vertices; 0 takes a tenth of the width")

    cut_exclusions: bool = setting(
        True, "Water", "Cut Exclusions", "Leave a hole where an exclusion volume meets the surface")

    berm_height: float = length(
        0.16, "Berm", "Berm Height", "How far the ground beside the river stands above the water")
    berm_width: float = length(
        2.56, "Berm", "Berm Width", "Width of the level ground between the water and the bank")

    collision_offset: float = length(
        0.0, "Collision", "Collision Height Offset", "How far the collision reaches above the water")


@dataclass(frozen=True, kw_only=True)
class RiverBank:
    """How the terrain meets the berm."""

    angle: float = setting(
        math.radians(15), "", "Falloff Angle", "The slope that the bank adds to the terrain's own",
        unit="ANGLE", limits=(math.radians(1), math.radians(89)))
    max_reach: float = length(
        15.0, "", "Max Reach", "Ground further than this from the berm is never changed")
# fmt: on


@dataclass(frozen=True)
class RiverSettings:
    water: Channel = Channel()
    bank: RiverBank = RiverBank()
    layers: tuple[Layer, ...] = (
        Layer(name="sand", edge_offset=0.5, falloff=2.5, coves=1.0),
        Layer(name="turf", edge_offset=6.0, falloff=6.0, coves=-1.0),
    )


@dataclass(frozen=True, eq=False)
class Course:
    """An open curve through `points` (n, 3), from source to mouth, with a width and a depth at each."""

    points: Array
    widths: Array
    depths: Array
    #: Bézier handles as positions. Without them the handles are automatic.
    left: Array | None = None
    right: Array | None = None
    #: Mean speeds in m/s that override the river's own at each point.
    speeds: Array | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class RiverBody(SplineBody):
    """A body of kind `river`."""

    #: In the mesh's coordinates.
    course: Course
    settings: RiverSettings
