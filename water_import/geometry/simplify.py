"""Take vertices out of a surface that is seen from above, while it stays within a tolerance.

A vertex goes by sliding onto a neighbour, so those that stay keep their places and attributes. Every vertex
that has gone is checked again whenever the triangle under it changes, so errors do not add up. That is
slow, so a large grid is left to `lattice`, which is ten times as fast and keeps more vertices.
"""

from typing import NamedTuple

import numpy as np

from ..model import Array, Progress, Steps
from .columns import runs
from .contour import used_vertices
from .edges import edge_keys
from .lattice import Thinned, thinned

#: How many of its neighbours a vertex tries before it stays, until something changes beside it.
_TRIES = 3
#: Twice a triangle's area over the square of its longest side. No thinner one is made.
_THINNEST = 1e-4
#: A round that removes less than this share of the vertices left is the last.
_LEAST_GAIN = 0.002
_FANS_AT_ONCE = 20_000
_LARGE = 20_000


class Simplified(NamedTuple):
    #: The vertices that stay, and the triangles over those.
    vertices: Array
    triangles: Array
    #: For each corner, the one among the first mesh's `triangles.ravel()` whose attributes it takes.
    corners: Array


def simplify(
    plan: Array,
    triangles: Array,
    values: Array,
    tolerances: Array,
    *,
    locked: Array | None = None,
    outline: float = 1e-4,
    between: bool = False,
    thinnest: float = _THINNEST,
    thorough: bool = False,
) -> Steps[Simplified]:
    """Keep each column of the (n, k) `values`, such as the height, within its tolerance at every vertex.

    `between` checks the middle of every edge too. The outline strays by at most `outline`. Triangles that
    are upright or face down stay as they are, and so do vertices with a value that is NaN beside a number.
    `thorough` takes the slow way with any mesh.
    """
    locked = np.zeros(len(plan), bool) if locked is None else locked.copy()
    for unknown in np.isnan(values).T:
        if unknown.any():
            locked[triangles[unknown[triangles].sum(axis=1) % 3 > 0]] = True
    known = np.where(np.isnan(values), 0, values)
    varies = (known != known[:1]).any(axis=0)
    allowed = np.broadcast_to(tolerances, values.shape)[:, varies].astype(np.float32)
    values, tolerances = known[:, varies], np.where(np.isnan(allowed), np.inf, allowed)
    if len(plan) > _LARGE and not thorough:
        yield Progress(0, "Simplifying")
        if grid := thinned(plan, triangles, values, tolerances, locked, between):
            return _of_grid(grid, triangles, len(plan))
    mesh = _Mesh(plan, triangles, values, tolerances, outline, thinnest)
    mesh.free &= ~locked
    if between:
        mesh.sample_edges()
    tries = mesh.free * np.int8(_TRIES)
    random, at_first = np.random.default_rng(0), max(int(tries.sum()), 1)
    while tries.any():
        yield Progress(1 - (tries.sum() / at_first) ** 0.25, "Simplifying")
        fans, turns = mesh.separate_fans(tries > 0, random)
        if not len(fans):
            # The vertices that are left have lost their triangles.
            break
        centres = mesh.triangles[fans, turns]
        tries[centres] -= 1
        changed = mesh.collapse(fans, turns, random)
        tries[mesh.triangles[changed]] = _TRIES
        tries *= mesh.free
        if len(fans) < _LEAST_GAIN * len(mesh.rows):
            break
    vertices, renumbered = np.unique(mesh.triangles[mesh.rows], return_inverse=True)
    return Simplified(vertices, renumbered.reshape(-1, 3), mesh.corners[mesh.rows])


def _of_grid(grid: Thinned, triangles: Array, count: int) -> Simplified:
    # No new triangle touches a seam, so any corner of a vertex has its attributes.
    any_corner = np.zeros(count, np.int32)
    any_corner[triangles.ravel()] = np.arange(triangles.size, dtype=np.int32)
    corners = np.vstack([any_corner[grid.triangles], 3 * grid.rows[:, None] + np.arange(3)])
    return Simplified(*used_vertices(triangles.ravel()[corners], count), corners)


class _Mesh:
    """A sample is a place with its true values. Each lies in its `home` triangle, or is still a vertex."""

    def __init__(
        self, plan: Array, triangles: Array, values: Array, tolerances: Array, outline: float, thinnest: float
    ) -> None:
        count = len(plan)
        # As complex numbers, which halves the look-ups.
        self.places = plan[:, 0].astype(float) + 1j * plan[:, 1]
        self.triangles = triangles.astype(np.int32)
        self.corners = np.arange(triangles.size, dtype=np.int32).reshape(-1, 3)
        self.rows = np.arange(len(triangles), dtype=np.int32)
        self.outline, self.thinnest = outline, thinnest
        self.home = np.full(count, -1, np.int32)
        self.free = np.zeros(count, bool)
        self.free[triangles] = True
        self.free[triangles[~(_shape(*self.places[triangles.T]) > 0)]] = False
        self.values, self.tolerances = values, tolerances
        self._find_outline(count)

    def _find_outline(self, count: int) -> None:
        _, self.edges, uses = np.unique(edge_keys(self.triangles), return_index=True, return_counts=True)
        starts, ends = self._ends(self.edges[uses == 1])
        self.next, self.previous = np.full((2, count), -1, np.int32)
        self.next[starts], self.previous[ends] = ends, starts
        #: How far the first outline may lie from the edge that leads on from each vertex.
        self.strayed = np.zeros(count)
        leaving, arriving = (np.bincount(side, minlength=count) for side in (starts, ends))
        self.free &= (leaving == arriving) & (leaving < 2)
        self.free[np.concatenate(self._ends(self.edges[uses > 2]))] = False

    def _ends(self, edges: Array) -> tuple[Array, Array]:
        return self.triangles[edges // 3, edges % 3], self.triangles[edges // 3, (edges + 1) % 3]

    def sample_edges(self) -> None:
        starts, ends = self._ends(self.edges)
        tolerances = np.minimum(self.tolerances[starts], self.tolerances[ends])
        matters = np.isfinite(tolerances).any(axis=1)
        starts, ends = starts[matters], ends[matters]
        self.places = np.concatenate([self.places, (self.places[starts] + self.places[ends]) / 2])
        self.values = np.concatenate([self.values, (self.values[starts] + self.values[ends]) / 2])
        self.tolerances = np.concatenate([self.tolerances, tolerances[matters]])
        self.home = np.concatenate([self.home, (self.edges[matters] // 3).astype(np.int32)])

    def separate_fans(self, wanted: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """The triangles round many vertices that are not neighbours, in order, and that corner of each."""
        triangles = self.triangles.take(self.rows, axis=0).T.copy()
        rank = np.zeros(len(wanted), np.int32)
        rank[wanted] = random.permutation(int(wanted.sum())) + 1
        chosen, contested = np.zeros(len(wanted), bool), triangles
        for _ in range(3):
            ranks = rank.take(contested)
            best = ranks.max(axis=0)
            wins = rank > 0
            wins[contested[ranks < best]] = False
            chosen |= wins
            is_settled = wins.take(contested).any(axis=0)
            rank[contested.compress(is_settled, axis=1)] = 0
            contested = contested.compress(~is_settled & (best > 0), axis=1)
        turns, places = np.nonzero(chosen.take(triangles))
        order = np.argsort(triangles[turns, places])
        return self.rows[places[order]], turns[order]

    def collapse(self, fans: Array, turns: Array, random: np.random.Generator) -> Array:
        """Remove the centre of each fan that can do without it. Returns the triangles that changed."""
        is_first = np.diff(self.triangles[fans, turns], prepend=-1) != 0
        starts, fan_of = np.flatnonzero(is_first), np.full(len(self.triangles) + 1, -1, np.int32)
        fan_of[fans] = np.cumsum(is_first) - 1
        owners = fan_of.take(self.home)
        samples = np.flatnonzero(owners >= 0)
        batches = owners[samples] // _FANS_AT_ONCE
        limits = np.append(starts[::_FANS_AT_ONCE], [len(fans)])
        changed, is_gone = [], np.zeros(len(self.triangles), bool)
        for batch in range(len(limits) - 1):
            part, own = slice(*limits[batch : batch + 2]), samples[batches == batch]
            rows, vanish = self._collapse(fans[part], turns[part], own, owners[own] % _FANS_AT_ONCE, random)
            is_gone[rows[vanish]] = True
            changed.append(rows)
        self.rows = self.rows[~is_gone[self.rows]]
        return np.concatenate(changed)

    def _collapse(
        self, rows: Array, turns: Array, samples: Array, owners: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        middle, left, right = (self.triangles[rows, (turns + step) % 3] for step in range(3))
        centres, starts, fan = np.unique(middle, return_index=True, return_inverse=True)
        here, at_left, at_right = self.places[middle], self.places[left], self.places[right]
        # A near neighbour keeps the triangles stout, and chance makes the next try another.
        cost = np.abs(at_left - here) * random.uniform(1, 2.5, len(rows))
        targets = np.empty_like(centres)
        is_cheapest = cost == np.minimum.reduceat(cost, starts)[fan]
        targets[fan[is_cheapest]] = left[is_cheapest]
        can_go = np.ones(len(centres), bool)

        rim = np.flatnonzero(self.next[centres] >= 0)
        before, after = self.previous[centres[rim]], self.next[centres[rim]]
        targets[rim] = np.where(random.random(len(rim)) < 0.5, before, after)
        strayed = np.maximum(self.strayed[before], self.strayed[centres[rim]])
        strayed += _distance(*(self.places[vertices] for vertices in (centres[rim], before, after)))
        can_go[rim] = strayed <= self.outline

        target = targets[fan]
        vanish = (left == target) | (right == target)
        least = np.minimum(np.minimum.reduceat(_shape(here, at_left, at_right), starts), self.thinnest)
        can_go[fan[~vanish & ~(_shape(self.places[target], at_left, at_right) >= least[fan])]] = False
        counts = np.bincount(fan[~vanish], minlength=len(centres))
        can_go &= counts > 0

        new, new_rows = np.column_stack([target, left, right])[~vanish], rows[~vanish]
        firsts, homes = np.cumsum(counts) - counts, []
        # The centre alone settles most refusals, and cheaply.
        for points, whose in ((centres, np.arange(len(centres))), (samples, owners)):
            points, whose = points[can_go[whose]], whose[can_go[whose]]
            found, is_close = self._check(points, new, firsts[whose], counts[whose])
            can_go[whose[~is_close]] = False
            homes.append((points, whose, new_rows[found]))

        for points, whose, found in homes:
            moves = can_go[whose] & np.isfinite(self.tolerances[points]).any(axis=1)
            self.home[points[moves]] = found[moves]
        goes = can_go[rim]
        self.next[before[goes]], self.previous[after[goes]] = after[goes], before[goes]
        self.strayed[before[goes]] = strayed[goes]
        self.free[centres[can_go]] = False
        # On a seam the target has several corners. That of a triangle which vanishes is on our side of it.
        corners = np.empty_like(centres)
        corners[fan[vanish]] = self.corners[rows, (turns + 1 + (right == target)) % 3][vanish]
        goes = can_go[fan]
        self.triangles[rows[goes], turns[goes]] = target[goes]
        self.corners[rows[goes], turns[goes]] = corners[fan[goes]]
        return rows[goes], vanish[goes]

    def _check(self, points: Array, triangles: Array, firsts: Array, counts: Array) -> tuple[Array, Array]:
        """Of its run of triangles, the one that each point lies in, and whether that is close enough."""
        if not len(points):
            return points, np.zeros(0, bool)
        origin, left, right = self.places[triangles.T]
        left, right = left - origin, right - origin
        area = (left.conj() * right).imag
        area[area == 0] = np.inf
        point, step = runs(counts)
        triangle = firsts[point] + step
        offset = (self.places[points] - origin[firsts]).conj()[point]
        u, v = (offset * (right / area)[triangle]).imag, -(offset * (left / area)[triangle]).imag
        inside = np.minimum(np.minimum(u, v), 1 - u - v)
        is_best = inside == np.maximum.reduceat(inside, np.cumsum(counts) - counts)[point]
        best = np.zeros(len(points), np.intp)
        best[point[is_best]] = np.flatnonzero(is_best)
        first, second, third = (self.values.take(corner, axis=0) for corner in triangles[triangle[best]].T)
        error = (
            first - self.values[points] + (second - first) * u[best, None] + (third - first) * v[best, None]
        )
        return triangle[best], (np.abs(error) <= self.tolerances[points]).all(axis=1)


def _shape(first: Array, second: Array, third: Array) -> Array:
    """Near 1 for a stout triangle, near 0 for a thin one, and negative for one that faces down."""
    sides = second - first, third - first, third - second
    longest = np.max([side.real**2 + side.imag**2 for side in sides], axis=0)
    return (sides[0].conj() * sides[1]).imag / np.maximum(longest, 1e-30)


def _distance(points: Array, starts: Array, ends: Array) -> Array:
    along = ((points - starts) / (ends - starts + 1e-30)).real.clip(0, 1)
    return np.abs(starts + along * (ends - starts) - points)
