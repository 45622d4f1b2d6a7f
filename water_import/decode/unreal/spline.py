"""A spline component's Hermite points as Bézier points and handles."""

import re

import numpy as np

from ...model import Array, DamagedDataError
from .t3d import Block, Struct

MOST_POINTS = 2_000


def is_closed(spline: Block) -> bool:
    """Whether a spline is closed. It parses no points, since a level may hold thousands of roads."""
    said = f"bIsLooped={spline.lines.get('bclosedloop', '')},{spline.lines['splinecurves']}"
    return bool(re.search(r'(?i)bIsLooped\s*=[\s"]*(true|yes|1)', said))


def keys_of(curve: Struct, name: str) -> list[Struct]:
    entries = curve.part("Points").entries
    keys = [key for key in entries if isinstance(key, Struct) and not key.entries]
    if len(keys) < len(entries):
        raise DamagedDataError(f"a point of {name} is not a list of named values in brackets")
    return keys


def bezier_controls(spline: Block, closed: bool = True) -> Array:
    """The points, left handles and right handles (3, n, 3) of a shore or a river, in its own centimetres."""
    position = spline.values("SplineCurves").part("SplineCurves").part("Position")
    count, (what, fewest) = len(position.part("Points").entries), ("shore", 3) if closed else ("river", 2)
    if not fewest <= count <= MOST_POINTS:
        raise DamagedDataError(
            f"a {what} has from {fewest} to {MOST_POINTS:,} points, but this spline has {count}"
        )
    keys = keys_of(position, "SplineCurves")
    points, arriving, leaving = (
        np.array([key.triple(name) for key in keys]) for name in ("OutVal", "ArriveTangent", "LeaveTangent")
    )
    modes = [key.text("InterpMode", "CIM_Linear").lower() for key in keys]
    chords = np.roll(points, -1, axis=0) - points

    # Tangents are per unit of the key, which usually steps by 1.
    inputs = np.array([key.number("InVal") for key in keys])
    spans = np.append(np.diff(inputs), [position.number("LoopKeyOffset", 1.0)])[:, None]
    spans = np.where(spans > 1e-6, spans, 1.0)
    if not closed:
        # The segment that would close the spline takes no part in the tangents at its ends.
        chords[-1] = spans[-1] = 0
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
