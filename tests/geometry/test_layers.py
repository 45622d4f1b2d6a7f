import numpy as np
import pytest

from water_import.geometry.layers import parted
from water_import.model import Mesh
from water_import.model.looks.scenery import Material, SceneryLook
from water_import.model.mesh import joined, transformed
from water_import.model.scenery import Model

WALL, BRICK = Material(), Material(color_map="brick")
DECAL, MOSS = Material(is_decal=True), Material(is_decal=True, color_map="moss")
FRONT, BACK = [(0, 1, 2), (0, 2, 3)], [(2, 1, 0), (3, 2, 0)]
#: Divided along the other diagonal.
OTHER_BACK = [(3, 1, 0), (3, 2, 1)]


def square(x=0.0, side=1.0, triangles=FRONT):
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]) * side + (x, 0, 0)
    return Mesh(corners, np.array(triangles), {"uv": corners[:, :2]})


@pytest.fixture(params=["level", "slanting"])
def heights(request):
    """Gives how many millimetres each triangle is moved out of the plane that they all start in."""
    matrix = np.eye(4)
    if request.param == "slanting":
        turn = np.linalg.qr(np.random.default_rng(3).normal(size=(3, 3)))[0]
        matrix[:3] = np.column_stack([turn * np.linalg.det(turn), (30, -20, 10)])

    def heights(*shapes):
        looks = {one: SceneryLook(id="", name="", material=one) for _, one in shapes}
        slots = np.concatenate([[list(looks).index(one)] * len(mesh.triangles) for mesh, one in shapes])
        mesh = joined([mesh for mesh, _ in shapes], [matrix] * len(shapes))
        mesh = parted(Model("", mesh, tuple(looks.values()), slots)).mesh
        corners = transformed(mesh.positions, np.linalg.inv(matrix))[mesh.triangles]
        np.testing.assert_allclose(corners[..., :2], mesh.attributes["uv"][mesh.triangles], atol=1e-4)
        assert np.ptp(corners[..., 2], axis=1).max() < 1e-4
        return np.rint(corners[:, 0, 2] * 1000).tolist()

    return heights


def test_faces_that_only_touch_stay(heights):
    assert heights((square(), WALL), (square(1), BRICK), (square(2, triangles=BACK), WALL)) == [0] * 6


def test_a_decal_is_in_front_even_if_it_is_stored_first_or_alone(heights):
    assert heights((square(), DECAL), (square(), WALL)) == [4, 4, 0, 0]
    assert heights((square(), DECAL)) == [4, 4]


def test_a_decal_on_a_decal_on_a_doubled_wall(heights):
    shapes = [(square(), material) for material in (WALL, BRICK, DECAL, MOSS)]
    assert heights(*shapes) == [0, 0, 2, 2, 4, 4, 6, 6]


@pytest.mark.parametrize("back", [BACK, OTHER_BACK])
def test_a_sheets_back_moves_outward_even_if_it_shares_its_vertices(heights, back):
    assert heights((square(triangles=FRONT + back), WALL)) == [0, 0, -2, -2]


def test_a_crates_bottom_sinks_and_the_floor_stays(heights):
    assert heights((square(2, triangles=BACK), BRICK), (square(0, 4), WALL)) == [-2, -2, 0, 0]


def test_a_long_row_of_overlapping_planks_does_not_climb(heights):
    found = np.reshape(heights(*[(square(0.9 * at), WALL) for at in range(30)]), (30, 2))
    # Only a plank's first triangle and the next one's second cover much of each other.
    assert (found[:-1, 0] != found[1:, 1]).all()
    assert found.max() <= 6


def test_a_pile_of_one_triangle_stops_at_the_last_layer():
    mesh = Mesh(square().positions, np.array(FRONT[:1] * 3000))
    model = parted(Model("", mesh, (SceneryLook(id="", name="", material=WALL),), np.zeros(3000, int)))
    assert (len(model.mesh.triangles), model.mesh.positions[:, 2].max()) == (3000, pytest.approx(0.024))
