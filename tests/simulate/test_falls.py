import numpy as np
import pytest
from builders.falls import hanging_sheet

from water_import.model import Mesh
from water_import.model.mesh import joined
from water_import.simulate.falls import Fall, Pools, falls_of_sheet, wet_rock, whole_falls


def falls_of(*meshes):
    return whole_falls([fall for mesh in meshes for fall in falls_of_sheet(mesh.positions, mesh.triangles)])


def level_water(z, side=50.0):
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * side + (0, 0, z)
    return Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)]))


def test_a_fall_of_27_m_has_a_size_of_2_6_m():
    lip, middle, foot = np.array([(0, 0, 27), (3.5, 0, 13.5), (5, 0, 0.0)])
    assert Fall(lip, middle, foot, np.array([1.0, 0, 0]), 8, 1.27).size == pytest.approx(2.6, abs=0.02)


def test_a_sheet_gives_its_height_width_and_way():
    (fall,) = falls_of(hanging_sheet(top=12, width=6, leap=3))
    assert (fall.drop, fall.width) == pytest.approx((12, 6), abs=0.1)
    assert fall.foot == pytest.approx((3, 0, 0), abs=0.1)
    assert fall.downstream == pytest.approx((1, 0, 0), abs=1e-6)
    assert fall.at_heights(np.array([6.0]))[0, 0] == pytest.approx(3 * 0.5**0.5, abs=0.05)


def test_rapids_and_steps_are_no_falls():
    assert not falls_of(hanging_sheet(top=1), level_water(0), hanging_sheet(top=3, leap=40, bend=1))


def test_stacked_pieces_and_layers_are_one_fall_and_distant_ones_are_two():
    pieces = hanging_sheet(20, 9, leap=0.2), hanging_sheet(10, 0, leap=0.5), hanging_sheet(9, 0, leap=0.9)
    (fall,) = falls_of(*pieces)
    assert fall.drop == pytest.approx(20)
    assert len(falls_of(joined([hanging_sheet(), hanging_sheet(at=(30, 0))]))) == 2


@pytest.mark.parametrize(("level", "foot"), [(2.0, 2.0), (-1.0, -1.0), (-30.0, 0.0), (11.0, 0.0)])
def test_it_lands_on_the_water_near_its_foot(level, foot):
    (fall,) = falls_of(hanging_sheet(top=12))
    assert Pools([level_water(level)]).landed(fall).foot[2] == pytest.approx(foot)


def test_the_boil_lies_on_the_water_and_ends_with_it():
    (fall,) = falls_of(hanging_sheet(top=12))
    boil = Pools([level_water(0.2, side=5)]).boil(fall, 1 / 8)
    shown = boil.positions[boil.attributes["afloat"] > 0]
    assert shown[:, 2] == pytest.approx(0.2)
    assert 4.5 < np.abs(shown[:, :2]).max() <= 5
    assert not len(Pools([]).boil(fall, 1 / 8).triangles)


def test_a_cliff_of_two_triangles_is_wet_behind_the_fall_only():
    (fall,) = falls_of(hanging_sheet(top=12, leap=1))
    cliff = np.array([(0, -80, -5), (0, 80, -5), (0, 80, 40), (0, -80, 40)], float)
    rock = wet_rock(fall, cliff, np.array([(0, 1, 2), (0, 2, 3)]))
    _, y, z = rock.positions[rock.attributes["wet"] > 0].T
    assert rock.attributes["wet"].max() > 0.8
    assert 5 < np.abs(y).max() < 3 + 5.3 * fall.size
    assert z.max() < 13
