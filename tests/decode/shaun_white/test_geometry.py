import numpy as np
import pytest
from builders import shaun_white as sw

ENTITY, MESH, WATER, STONE = 1, 2, 3, 4
POINTS, TRIANGLES = sw.grid(4, 2)


@pytest.fixture
def body(level, load):
    def read(*ranges, axes=None, origin=(0, 0, 0), **layout):
        pool = sw.entity(ENTITY, "Pool", MESH, axes=axes, origin=origin)
        mesh = sw.mesh(MESH, "Sheet", *(ranges or [(WATER, POINTS, TRIANGLES)]), **layout)
        report = load(
            level(pool, mesh, sw.material(WATER, "Water"), sw.material(STONE, "Stone", water=False))
        )
        assert not report.skipped
        return report.bodies[0] if report.bodies else None

    return read


def normals(body):
    first, second, third = body.world_positions[body.mesh.triangles].swapaxes(0, 1)
    return np.cross(second - first, third - first)


#: Flags, stride, where the UV lies and morph streams: every layout that is published.
LAYOUTS = [
    *[(0, 28, 20, 0), (4, 36, 20, 0), (64, 32, 24, 0), (68, 40, 24, 0), (1, 36, 20, 0), (1, 40, 20, 0)],
    *[(6, 44, 20, 0), (6, 48, 20, 0), (65, 40, 24, 0), (65, 44, 24, 0), (70, 48, 24, 0)],
    *[(0, 24, 16, 1), (4, 24, 16, 3)],
]


@pytest.mark.parametrize(("flags", "stride", "uv_at", "morphs"), LAYOUTS)
def test_vertex_layouts(body, flags, stride, uv_at, morphs):
    mesh = body(flags=flags, stride=stride, uv_at=uv_at, morphs=morphs).mesh
    assert mesh.positions.tolist() == POINTS.tolist()
    assert mesh.attributes["uv"].tolist() == [[0, 1], [1, 1], [0, 0.5], [1, 0.5]]


def test_bones_and_raw_sub_meshes_are_passed_over(body):
    false_start = sw.u32(sw.crc("CompiledMesh"), 64)
    assert body(bones=3, sub_mesh=sw.raw_sub_mesh(STONE, false_start)).area == 8


def test_water_after_a_range_with_an_odd_triangle_count(body):
    pool = body((STONE, POINTS * 9, TRIANGLES[:1]), (WATER, POINTS, TRIANGLES))
    assert pool.bounds.tolist() == [[0, 0, 0], [4, 2, 0]]


@pytest.mark.parametrize("count", [5, 70])
def test_a_long_list_of_materials(body, count):
    assert body((WATER, POINTS, TRIANGLES), *[(STONE, POINTS * 9, TRIANGLES)] * count).area == 8


def test_uvs_that_are_not_numbers_become_zero(body):
    assert body(uvs=np.full((4, 2), np.nan)).mesh.attributes["uv"].tolist() == [[0, 1]] * 4


def test_the_matrix_rows_are_the_local_axes(body):
    pool = body(axes=[(0, 2, 0), (-1, 0, 0), (0, 0, 1)], origin=(10, 20, 30))
    assert pool.bounds.tolist() == [[8, 20, 30], [10, 28, 30]]
    assert pool.mesh.positions.tolist() == POINTS.tolist()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "axes",
    [
        np.eye(3),
        np.diag([-1, 1, 1]),
        np.diag([1, -1, -1]),
        np.diag([1, 1, 0]),
        [(1, 0, 0), (1, 1, 0), (0, 0, 1)],
    ],
    ids=["plain", "mirrored", "upside down", "flattened", "sheared"],
)
def test_water_faces_up_under_a_matrix_that_an_object_can_hold(body, axes, order):
    pool = body((WATER, POINTS, TRIANGLES[:, ::order]), axes=axes, origin=(1, 2, 3))
    assert np.allclose(pool.world_positions, POINTS @ axes + (1, 2, 3))
    assert (normals(pool)[:, 2] > 0).all()
    linear = pool.matrix[:3, :3]
    assert np.linalg.det(linear) > 0
    assert np.allclose(linear.T @ linear, np.eye(3))


def test_a_back_side_and_collapsed_triangles_are_dropped(body):
    pool = body((WATER, POINTS, TRIANGLES[:, ::-1]), (WATER, POINTS, np.vstack([TRIANGLES, (0, 0, 1)])))
    assert normals(pool).tolist() == [[0, 0, 8]] * 2


def test_water_of_no_area_is_left_out(body):
    assert body(axes=np.zeros((3, 3))) is None
    assert body((WATER, POINTS, TRIANGLES[:0])) is None
