"""Our own grass, reeds and pebbles, in metres. Each is a clump, so that few instances cover the ground."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ....model import Array, Mesh
from ....model.attributes import COLOR
from ....model.mesh import joined
from ..river.stones import convex_hull

#: The width of each part along its length, as shares of the greatest.
_GRASS_BLADE, _LEAF = (1, 0.8, 0), (0.4, 0.85, 1, 0.85, 0.5, 0)
_STEM, _HEAD = (1, 0.5), (0.6, 1, 1, 1, 1, 1, 1, 0.6)
#: Roots lie so far under the ground, so that none shows on a slope.
_SUNK = 0.04


def _blades(
    roots: Array,
    heading: Array,
    length: ArrayLike,
    tilts: tuple[ArrayLike, ArrayLike],
    widths: Array,
    colors: tuple[ArrayLike, ArrayLike],
) -> Mesh:
    """Ribbons that arch from their roots (n, 3).

    `tilts` are their angles from upright and `colors` their colors, at the root and at the tip.
    """
    count, rows = len(roots), len(widths)
    along = np.linspace(0, 1, rows)[:, None, None]
    first, last = (np.broadcast_to(tilt, count)[:, None] for tilt in tilts)
    tilt = first + (last - first) * along
    ahead = np.column_stack([np.cos(heading), np.sin(heading), np.zeros(count)])
    steps = (ahead * np.sin(tilt) + (0, 0, 1) * np.cos(tilt)) * np.reshape(length, (-1, 1)) / (rows - 1)
    middles = roots + np.cumsum(steps, axis=0) - steps
    aside = np.cross((0, 0, 1), ahead) * widths[:, None, None] / 2
    points = np.stack([middles - aside, middles + aside], axis=1)
    rgb = np.broadcast_to((colors[0] * (1 - along) + colors[1] * along)[:, None], points.shape)
    number = np.arange(points.size // 3).reshape(rows, 2, count)
    a, b, c, d = number[:-1, 0], number[:-1, 1], number[1:, 1], number[1:, 0]
    # A pointed tip needs only one of its two triangles.
    halves = np.stack([a, b, c], axis=-1), np.stack([a, c, d], axis=-1)[widths[1:] > 0]
    triangles = np.concatenate(halves).reshape(-1, 3)
    return Mesh(points.reshape(-1, 3), triangles, {COLOR: _opaque(rgb.reshape(-1, 3))})


def _rod(foot: Array, way: Array, radii: Array, color: Array) -> Mesh:
    """A nearly upright tube of four sides, which unlike a ribbon shows from every side."""
    ring = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    points = foot + np.linspace(0, 1, len(radii))[:, None, None] * way + radii[:, None, None] * ring
    own = np.arange(points.size // 3).reshape(-1, 4)
    beside = np.roll(own, -1, axis=1)
    triangles = np.stack([own[:-1], beside[:-1], beside[1:], own[:-1], beside[1:], own[1:]], axis=-1)
    colors = _opaque(np.tile(color, (own.size, 1)))
    return Mesh(points.reshape(-1, 3), triangles.reshape(-1, 3), {COLOR: colors})


def _opaque(rgb: Array) -> Array:
    return np.column_stack([rgb, np.ones(len(rgb))])


def _on_disc(random: Generator, count: int, radius: float) -> Array:
    turn, out = random.uniform(0, math.tau, count), radius * random.random(count) ** 0.5
    return np.column_stack([out * np.cos(turn), out * np.sin(turn), np.zeros(count)])


def grass(random: Generator) -> Mesh:
    """A few tufts. Its colors multiply the ground's."""
    tufts, each = 9, 9
    count = tufts * each
    roots = _on_disc(random, tufts, 0.4).repeat(each, axis=0) + _on_disc(random, count, 0.07) - (0, 0, _SUNK)
    length = random.uniform(0.2, 0.48, tufts).repeat(each) * random.uniform(0.6, 1.15, count)
    tilt = random.uniform(0.05, 0.5, count)
    straw = (random.random((count, 1)) ** 6) * (1.7, 0.9, 1.2)
    tips = (1.7, 1.7, 1.6) * random.uniform(0.8, 1.2, (count, 1)) + straw
    heading, tilts = random.uniform(0, math.tau, count), (tilt, tilt + random.uniform(0.4, 1.7, count))
    return _blades(roots, heading, length, tilts, np.multiply(_GRASS_BLADE, 0.016), ((1.1, 1.15, 1.1), tips))


def reeds(random: Generator) -> Mesh:
    """Stems with arching leaves, some under a brown head, and tall blades between them."""
    count, leaves, blades = 9, 4, 12
    roots, heading = _on_disc(random, count, 0.33) - (0, 0, _SUNK), random.uniform(0, math.tau, count)
    length, tilt = random.uniform(1.15, 1.9, count), random.uniform(0.02, 0.16, count)
    ways = np.column_stack([np.sin(tilt) * np.cos(heading), np.sin(tilt) * np.sin(heading), np.cos(tilt)])
    stalks, straw, brown = (
        ways * length[:, None],
        np.array((0.24, 0.2, 0.075)),
        np.array((0.045, 0.024, 0.013)),
    )

    def foliage(starts: Array, lengths: Array, tilts: tuple[ArrayLike, ArrayLike], base: ArrayLike) -> Mesh:
        tips = (0.13, 0.2, 0.04) + random.random((len(starts), 1)) ** 3 * (0.22, 0.08, 0.06)
        turns = random.uniform(0, math.tau, len(starts))
        return _blades(starts, turns, lengths, tilts, np.multiply(_LEAF, 0.026), (base, tips))

    joints = (roots + stalks * random.uniform(0.3, 0.85, (leaves, count, 1))).reshape(-1, 3)
    parts = [
        foliage(
            joints,
            random.uniform(0.3, 0.55, len(joints)),
            (0.35, random.uniform(1.0, 2.3, len(joints))),
            (0.08, 0.14, 0.03),
        ),
        foliage(
            _on_disc(random, blades, 0.36) - (0, 0, _SUNK),
            random.uniform(0.7, 1.5, blades),
            (0.0, random.uniform(0.2, 1.0, blades)),
            (0.09, 0.1, 0.03),
        ),
    ]
    for foot, stalk in zip(roots, stalks, strict=True):
        parts.append(_rod(foot, stalk, np.multiply(_STEM, 0.006), straw))
    for foot, stalk in zip(roots[:3], stalks[:3], strict=True):
        parts.append(_rod(foot + stalk * 0.82, stalk * 0.11, np.multiply(_HEAD, 0.015), brown))
    return joined(parts)


def pebbles(random: Generator) -> Mesh:
    """Worn stones, mostly small, half sunk into the ground."""
    count, parts = 14, []
    radii = 0.018 + 0.075 * random.random(count) ** 4
    for middle, radius in zip(_on_disc(random, count, 0.42), radii, strict=True):
        rise, turn = np.linspace(-0.5, 0.97, 22), np.arange(22) * 2.4 + random.normal(0, 0.25, 22)
        ring = np.sqrt(1 - rise**2) * random.uniform(0.85, 1.1, 22)
        plan = ring * (np.cos(turn) * random.uniform(1, 1.5) + 1j * np.sin(turn))
        plan *= np.exp(1j * random.uniform(0, math.tau))
        stone = convex_hull(np.column_stack([plan.real, plan.imag, rise * random.uniform(0.5, 0.8) + 0.15]))
        warmth = random.random()
        color = random.uniform(0.16, 0.46) * np.array((1 + 0.15 * warmth, 1, 0.98 - 0.25 * warmth))
        colors = _opaque(np.tile(color, (len(stone.positions), 1)))
        parts.append(replace(stone, positions=stone.positions * radius + middle, attributes={COLOR: colors}))
    return joined(parts)
