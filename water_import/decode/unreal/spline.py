"""A spline component's Hermite points as Bézier points and handles."""

import numpy as np

from ...model import Array, DamagedDataError
from .t3d import Struct

MOST_POINTS = 2_000


def is_closed(values: Struct) -> bool:
    return values.flag("bClosedLoop") or values.part("SplineCurves").part("Position").flag("bIsLooped")


def bezier_controls(values: Struct) -> Array:
    """The points, left handles and right handles (3, n, 3) of the closed spline, in its own centimetres."""
    position = values.part("SplineCurves").part("Position")
    keys = position.part("Points").entries
    if not 3 <= len(keys) <= MOST_POINTS:
        raise DamagedDataError(
            f"a shore has from 3 to {MOST_POINTS:,} points, but this spline has {len(keys)}"
        )
    if not all(isinstance(key, Struct) and not key.entries for key in keys):
        raise DamagedDataError("a point of SplineCurves is not a list of named values in brackets")
    points, arriving, leaving = (
        np.array([key.triple(name) for key in keys]) for name in ("OutVal", "ArriveTangent", "LeaveTangent")
    )
    modes = [key.text("InterpMode", "CIM_Linear").lower() for key in keys]
    chords = np.roll(points, -1, axis=0) - points

    # Tangents are per unit of the key, which usually steps by 1.
    inputs = np.array([key.number("InVal") for key in keys])
    spans = np.append(np.diff(inputs), position.number("LoopKeyOffset", 1.0))[:, None]
    spans = np.where(spans > 1e-6, spans, 1.0)
    # Unreal works out an automatic tangent that a script left out.
    unset = np.array([["auto" in mode] for mode in modes]) & ~np.hstack([arriving, leaving]).any(
        axis=1, keepdims=True
    )
    automatic = (chords + np.roll(chords, 1, axis=0)) / (spans + np.roll(spans, 1, axis=0))
    arriving, leaving = np.where(unset, automatic, arriving), np.where(unset, automatic, leaving)

    curved = np.array([["curve" in mode] for mode in modes])
    starts = np.where(curved, leaving * spans, chords)
    ends = np.where(curved, np.roll(arriving, -1, axis=0) * spans, chords)
    return np.stack([points, points - np.roll(ends, 1, axis=0) / 3, points + starts / 3])
