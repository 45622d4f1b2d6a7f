import numpy as np
import pytest
from builders.waters import sheet

from water_import.geometry.edges import edge_keys
from water_import.geometry.splitting import Pieces, corner_weights, cut, refined


def signed_areas(mesh):
    a, b, c = mesh.points[mesh.triangles, :3].swapaxes(0, 1)
    return np.cross(b - a, c - a)[:, 2] / 2


def edge_lengths(mesh):
    keys, uses = np.unique(edge_keys(mesh.triangles), return_counts=True)
    return np.linalg.norm(mesh.points[keys >> 32, :3] - mesh.points[keys & 0xFFFFFFFF, :3], axis=1), uses


def test_graded_refinement_keeps_the_area_and_opens_no_crack():
    positions, triangles = sheet((0, 0), (58, 58), cells=(2, 1))
    mesh = refined(Pieces.whole(positions, triangles), lambda at, length: length > 0.5 + at[:, 0] / 5)
    lengths, uses = edge_lengths(mesh)
    assert lengths.min() < 0.5 < 6 < lengths.max()
    assert lengths[uses == 1].sum() == pytest.approx(4 * 58)
    assert signed_areas(mesh).min() > 0
    assert np.bincount(mesh.parents, signed_areas(mesh)) == pytest.approx([58**2 / 4] * 4)


@pytest.mark.parametrize("step", [16.0, 21.7, 32.0])
def test_refinement_ends_where_the_size_changes_in_a_step(step):
    positions, triangles = sheet((0, 0), (64, 64), cells=(1, 1))
    rounds = iter(range(60))

    def too_long(at, length):
        next(rounds)
        return length > np.where(at[:, 0] < step, 1.0, 100.0)

    mesh = refined(Pieces.whole(positions, triangles), too_long)
    lengths, uses = edge_lengths(mesh)
    assert lengths[uses == 1].sum() == pytest.approx(4 * 64)
    # Halving a square's triangles across their longest edges only ever gives their own shape again.
    spans = np.linalg.norm(np.diff(mesh.points[mesh.triangles[:, [0, 1, 2, 0]]], axis=1), axis=2)
    assert signed_areas(mesh) == pytest.approx(spans.max(axis=1) ** 2 / 4)
    assert spans[mesh.points[mesh.triangles, 0].max(axis=1) < step].max() <= 1


def test_a_cut_follows_the_contour_and_carries_attributes():
    positions, triangles = sheet((0, 0), (10, 10), cells=(3, 3))
    mesh = Pieces.whole(np.column_stack([positions, positions[:, 0] + positions[:, 1] - 4]), triangles)
    mesh = cut(mesh, mesh.points[:, 3])
    corner = mesh.only(mesh.points[mesh.triangles, 3].sum(axis=1) < 0)
    assert signed_areas(corner).sum() == pytest.approx(8)
    assert corner.points[:, 3] == pytest.approx(corner.points[:, :2].sum(axis=1) - 4)


def test_corner_weights_stay_inside_the_triangle():
    corners = np.array([[[0, 0, 0], [4, 0, 0], [0, 0, 4.0]]] * 2)
    weights = corner_weights(np.array([[1, 0, 2.0], [9, 0, 0]]), corners)
    assert weights == pytest.approx(np.array([[0.25, 0.25, 0.5], [0, 1, 0]]))
