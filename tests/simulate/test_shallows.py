import numpy as np
import pytest
from builders.waters import box, sheet

from water_import.geometry.boxes import box_around
from water_import.geometry.edges import open_edges
from water_import.geometry.splitting import Pieces
from water_import.model import Mesh
from water_import.model.mesh import translation
from water_import.simulate import shallows, stand_ins
from water_import.simulate.shallows import SCENERY_GAUGE, Gauge, measure
from water_import.simulate.solids import Instances

SEA = Pieces.whole(*sheet((-30, -30), (30, 30)))


def placed(shape, *places):
    mesh = Mesh(*shape)
    boxes = np.array([box_around(mesh.positions)] * len(places), float)
    return Instances([lambda: mesh] * len(places), boxes, np.array([translation(at) for at in places]), True)


def marked(result, own_depth=4.0):
    """The vertices with their depth and foam."""
    (marks,), points = result.marks, result.pieces.points
    return points, marks.over_depth(np.full(len(points), own_depth)), marks.over_foam(np.zeros(len(points)))


def round_box(size, z, water=SEA, gauge=SCENERY_GAUGE, own_depth=4.0):
    """Also how far outside the box each vertex lies."""
    result = measure(water, [(placed(box(size), (0, 0, z)), gauge)])
    points, depth, foam = marked(result, own_depth)
    return result.pieces, (np.abs(points[:, :2]) - np.divide(size[:2], 2)).max(axis=1), depth, foam


def test_foam_rings_a_pier_and_the_water_stays_whole():
    pieces, outside, depth, foam = round_box((4, 10, 6), -1)
    assert (np.abs(outside) < 0.5).sum() > 30
    assert foam[np.abs(outside) < 0.5].min() > 0.3
    assert foam[outside > 2.5].max() == 0
    assert (depth[outside > 0.5] == 4).all()
    assert (depth[outside < -0.1] == 0.25).all()
    a, b, c = pieces.points[pieces.triangles].swapaxes(0, 1)
    assert np.cross(b - a, c - a)[:, 2].min() > 0
    start, end = pieces.points[open_edges(pieces.triangles)[0].T]
    assert np.linalg.norm(end - start, axis=1).sum() == pytest.approx(4 * 60)
    assert len(foam) < 1000


def test_a_bridge_casts_no_foam_and_takes_no_depth():
    pieces, _, depth, foam = round_box((20, 4, 1), 1.5)
    assert (len(pieces.points), foam.max(), depth.min()) == (4, 0, 4)


@pytest.mark.parametrize("own", [4.0, np.nan])
def test_a_sunken_rock_makes_the_water_shallow_without_foam(own):
    _, outside, depth, foam = round_box((10, 10, 3), -2.5, own_depth=own)
    assert (outside < -0.5).sum() > 20
    np.testing.assert_allclose(depth[outside < -0.5], 1)
    np.testing.assert_allclose(depth[outside > 0.5], own)
    assert not foam.any()


def test_a_post_thinner_than_the_spacing_has_foam():
    _, outside, _, foam = round_box((0.1, 0.1, 6), 0)
    assert foam[outside < 1].max() > 0.5


def test_on_a_sloping_river_only_what_breaks_the_surface_has_foam():
    river = Pieces.whole(*sheet((-50, -5), (50, 5), lambda x, y: x / 5, cells=(10, 1)))
    rocks = placed(box((2, 2, 2)), (-30, 0, -6), (0, 0, -3), (30, 0, 0), (40, 0, 8))
    points, depth, foam = marked(measure(river, [(rocks, SCENERY_GAUGE)]), 9.0)
    assert {round(x, -1) for x in points[foam > 0, 0]} == {-30, 40}
    over = np.abs(points[:, :2]).max(axis=1) < 0.9
    assert depth[over] == pytest.approx(2 + points[over, 0] / 5)
    assert over.any()


def test_much_scenery_is_measured_more_coarsely(monkeypatch):
    fine = round_box((40, 40, 6), -1)[0]
    monkeypatch.setattr(shallows, "MOST_NEW_VERTICES", 400)
    coarse, _, _, foam = round_box((40, 40, 6), -1)
    assert foam.any()
    assert len(coarse.points) < min(len(fine.points) / 3, 600)


def test_a_dense_model_is_measured_by_a_stand_in_that_keeps_its_depth_and_its_thin_post(monkeypatch):
    slab, post = sheet((-4, -4), (4, 4), -2, cells=(100, 100)), box((0.1, 0.1, 6), (7.2, 0.2, 0))
    model = np.vstack([slab[0], post[0]]), np.vstack([slab[1], post[1] + len(slab[0])])
    monkeypatch.setattr(stand_ins, "MOST_TRIANGLES", 1500)
    many = placed(model, (0, 0, 0), (0, 20, 0), (0, -20, 0))
    assert sum(len(read().triangles) for read in stand_ins.stand_ins(many, 0.1).meshes) < 1500
    points, depth, foam = marked(measure(SEA, [(many, SCENERY_GAUGE)]))
    assert depth[np.abs(points[:, :2]).max(axis=1) < 3] == pytest.approx(2)
    assert foam[np.hypot(points[:, 0] - 7.2, points[:, 1]) < 1].max() > 0.5


def test_measuring_only_round_a_moved_rock_gives_what_measuring_all_does():
    sea, gauge = Pieces.whole(*sheet((-200, -200), (200, 200), cells=(4, 4))), Gauge(0.5, 0.8)
    others = [(x, 3, 0) for x in range(-150, 150, 9)]
    before, after = (placed(box((3, 3, 3)), at, *others) for at in ((0.3, 7, 0), (100.2, 90, -0.5)))
    changed = np.array([before.boxes[0], after.boxes[0]])
    stepwise = marked(measure(sea, [(after, gauge)], measure(sea, [(before, gauge)]), changed))
    values = {tuple(point): (depth, foam) for point, depth, foam in zip(*stepwise, strict=True)}
    for point, depth, foam in zip(*marked(measure(sea, [(after, gauge)])), strict=True):
        assert values[tuple(point)] == pytest.approx((depth, foam))
    points, depth, foam = stepwise
    where_it_was = np.abs(points[:, :2] - (0.3, 7.5)).max(axis=1) < 1.2
    assert (foam[where_it_was].max(), depth[where_it_was].min()) == (0, 4)
