import numpy as np
import pytest

from water_import.geometry.columns import ColumnIndex
from water_import.geometry.contour import grid_triangles
from water_import.geometry.rings import border_edges, distance_to
from water_import.geometry.simplify import simplify
from water_import.geometry.tiles import neighbours_of, side_divisions, tessellate
from water_import.model import finish

SIDE = 41


def grid():
    x, y = np.meshgrid(*[np.arange(SIDE, dtype=float)] * 2)
    cells = np.flatnonzero((x < SIDE - 1) & (y < SIDE - 1))
    return np.column_stack([x.ravel(), y.ravel()]), grid_triangles(cells, SIDE)


def simplified(plan, triangles, values, tolerance, **options):
    return finish(simplify(plan, triangles, values.reshape(len(plan), -1), np.array(tolerance), **options))


def values_at(points, plan, triangles, values):
    hits = ColumnIndex(plan, triangles).hits(points)
    found = np.full(len(points), np.nan)
    found[hits.point] = (hits.weights * values[triangles[hits.triangle]]).sum(axis=1)
    return found


def areas(plan, triangles):
    u, v = (plan[triangles[:, corner]] - plan[triangles[:, 0]] for corner in (1, 2))
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


def test_a_plane_keeps_little_more_than_its_corners():
    plan, triangles = grid()
    kept = simplified(plan, triangles, plan @ (0.3, -0.1), 1e-6)
    assert {0, SIDE - 1, SIDE * (SIDE - 1), SIDE**2 - 1} <= set(kept.vertices)
    assert len(kept.vertices) < 10
    assert areas(plan[kept.vertices], kept.triangles).sum() == pytest.approx((SIDE - 1) ** 2)


@pytest.mark.parametrize("between", [False, True])
def test_every_vertex_stays_within_its_own_tolerance_in_every_column(between):
    plan, triangles = grid()
    x, y = plan.T
    values = np.column_stack([np.sin(x / 7) * np.cos(y / 9), (x > 20) * 1.0])
    tolerances = np.column_stack([0.01 + y / 400, np.full(len(y), 0.1)])
    kept = simplified(plan, triangles, values, tolerances, between=between)
    assert len(kept.vertices) < len(plan) / 4
    assert areas(plan[kept.vertices], kept.triangles).min() > 0
    pairs = triangles[:, :2] if between else np.arange(len(plan))[:, None]
    for column, allowed in zip(values.T, tolerances.T, strict=True):
        found = values_at(
            plan[pairs].mean(axis=1), plan[kept.vertices], kept.triangles, column[kept.vertices]
        )
        assert (np.abs(found - column[pairs].mean(axis=1)) <= allowed[pairs].min(axis=1) + 1e-6).all()


def test_the_outline_strays_no_further_than_it_may():
    plan, triangles = grid()
    triangles = triangles[np.abs(np.hypot(*(plan[triangles].mean(axis=1) - 20).T) - 12) < 6]
    outline = plan[border_edges(triangles)]
    exact, rough = (simplified(plan, triangles, np.zeros(len(plan)), 1, outline=by) for by in (1e-4, 1.5))
    assert areas(plan[exact.vertices], exact.triangles).sum() == pytest.approx(len(triangles) / 2)
    assert distance_to(outline[:, 0], plan[rough.vertices][border_edges(rough.triangles)]).max() <= 1.5
    assert len(rough.vertices) < len(exact.vertices) / 2


def test_locked_vertices_the_edge_of_the_unknown_and_what_faces_down_stay():
    plan, triangles = grid()
    x, y = plan.T
    triangles[0] = triangles[0, ::-1]
    kept = simplified(plan, triangles, np.where(x > 30, np.nan, 1), 0.1, locked=y == 20)
    assert {*np.flatnonzero((y == 20) | (x == 30) | (x == 31)), *triangles[0]} <= set(kept.vertices)
    assert len(kept.vertices) < 5 * SIDE


def test_a_corner_on_a_seam_keeps_to_its_side():
    plan, triangles = grid()
    is_east = np.repeat(plan[triangles, 0].mean(axis=1) > 20, 3)
    kept = simplified(plan, triangles, np.zeros(len(plan)), 1, locked=plan[:, 0] == 20)
    assert (triangles.ravel()[kept.corners] == kept.vertices[kept.triangles]).all()
    assert ((plan[kept.vertices][kept.triangles, 0].mean(axis=1) > 20) == is_east[kept.corners].T).all()


def test_a_mesh_whose_holes_are_smaller_than_the_outlines_tolerance_comes_to_an_end():
    # With this seed, a vertex that could still go has lost all of its triangles.
    random = np.random.default_rng(2665)
    side = random.integers(3, 9)
    plan = np.mgrid[:side, :side][::-1].reshape(2, -1).T + random.uniform(-0.3, 0.3, (side**2, 2))
    triangles = grid_triangles((np.arange(side - 1)[:, None] * side + np.arange(side - 1)).ravel(), side)
    triangles = triangles[random.random(len(triangles)) < random.choice([0.8, 0.95])]
    kept = simplified(plan, triangles, np.zeros(len(plan)), 0.1, outline=random.choice([2.0, 9.0]))
    assert 0 < len(kept.triangles) < len(triangles)
    assert areas(plan[kept.vertices], kept.triangles).min() > 0


def test_nothing_gives_nothing():
    kept = finish(simplify(np.zeros((0, 2)), np.zeros((0, 3), int), np.zeros((0, 1)), np.array(1.0)))
    assert kept.triangles.shape == (0, 3)


def large_grid(side=161):
    """With a round hole, and far from the origin, as 32-bit numbers."""
    x, y = np.meshgrid(*[np.arange(side, dtype=float)] * 2)
    cells = np.flatnonzero((x < side - 1) & (y < side - 1) & (np.hypot(x - 70, y - 50) > 9))
    plan = np.column_stack([x.ravel(), y.ravel()]) * 1.8288 + (3000, -700)
    return plan.astype(np.float32).astype(float), grid_triangles(cells, side), x.ravel(), y.ravel()


def check_large(plan, triangles, values, tolerances, **options):
    kept = simplified(plan, triangles, values, tolerances[:, None], **options)
    left = plan[kept.vertices]
    assert len(left) < len(plan) / 3
    assert (triangles.ravel()[kept.corners] == kept.vertices[kept.triangles]).all()
    assert areas(left, kept.triangles).min() > 0
    assert areas(left, kept.triangles).sum() == pytest.approx(areas(plan, triangles).sum())
    lengths = [
        np.linalg.norm(np.diff(points[border_edges(faces)], axis=1), axis=2).sum()
        for points, faces in ((plan, triangles), (left, kept.triangles))
    ]
    assert lengths[0] == pytest.approx(lengths[1]), "a crack"
    edges = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    for pairs in (edges[:, :1], edges)[: 1 + options.get("between", False)]:
        pairs = np.unique(pairs, axis=0)
        found = values_at(plan[pairs].mean(axis=1), left, kept.triangles, values[kept.vertices])
        assert np.isnan(found).mean() < 0.01
        assert not (np.abs(found - values[pairs].mean(axis=1)) > tolerances[pairs].max(axis=1) + 1e-3).any()
    return kept


@pytest.mark.parametrize("between", [False, True])
def test_a_large_grid_keeps_its_tolerances_its_outline_and_its_locked_vertices(between):
    plan, triangles, x, y = large_grid()
    values = 3 * np.sin(x / 27) * np.cos(y / 19) + (x + y > 200) * 2
    kept = check_large(plan, triangles, values, 0.02 + y / 2000, between=between, locked=y == 101)
    assert set(np.flatnonzero(y == 101)) <= set(kept.vertices)


def test_tiles_of_unlike_detail_stay_welded():
    tiles = np.argwhere(np.ones((6, 6), bool))
    divisions = np.random.default_rng(2).choice([32, 32, 32, 32, 32, 16, 8, 1], len(tiles))
    sides = side_divisions(divisions, neighbours_of(tiles))
    (patch,) = tessellate(tiles, divisions, sides, np.zeros(len(tiles)))
    plan = patch.coordinates(tiles).astype(float)
    assert len(plan) > 20_000
    values = np.sin(plan[:, 0] / 23) * np.cos(plan[:, 1] / 31)
    check_large(plan, patch.triangles, values, np.full(len(plan), 0.02), between=True)
