"""A forest is instances on one object, and obeys the same rule as everything else."""

import bpy
import numpy as np
import pytest
from support.scene import census, helpers

from water_import.blender.building.objects import SceneBuilder
from water_import.blender.building.pieces import Piece
from water_import.blender.building.scatter import prototype_of
from water_import.blender.water import GameFrame
from water_import.model import ImportOptions, Mesh, Report, finish
from water_import.model.mesh import translation
from water_import.model.scatter import Scatter
from water_import.model.scenery import Model

POSES = np.array([np.eye(4), np.diag([-2.0, 1, 3, 1]), np.eye(4)])
POSES[:, :3, 3], POSES[2, 0, 1] = [(1, 2, 3), (4, 5, 6), (7, 8, 9)], 0.5


def plant(poses, height=1.0, tiles=2):
    mesh = Mesh(np.array([(0, 0, 0), (1, 0, 0), (0, 0, height)]), np.array([(0, 1, 2)]))
    model = Model("Fir", mesh, (), np.zeros(1, np.int32))
    common = {"name": "Firs", "world": "Hills", "mesh": mesh, "model": model, "instances": poses}
    scatters = [Scatter(id=f"toy:{x}", matrix=translation((100 * x, 0, 0)), **common) for x in range(tiles)]
    report = Report(game="toy", helper_world="Hills")
    builder = SceneBuilder(bpy.context.scene, report, ImportOptions(), "toy:", lambda _: GameFrame())
    finish(builder.prepare([Piece(scatter, ()) for scatter in scatters]))
    builder.commit()
    return report


def instances(obj):
    found = bpy.context.evaluated_depsgraph_get().object_instances
    own = (one for one in found if one.is_instance and one.parent.original == obj)
    return [(np.array(one.matrix_world), one.object.data.vertices[2].co.z) for one in own]


def test_each_instance_has_its_whole_matrix_and_all_share_one_mesh():
    plant(POSES)
    first, second = helpers("scenery")
    matrices = np.array([matrix for matrix, _ in instances(second)])
    assert matrices == pytest.approx(translation(second.location) @ POSES, abs=1e-5)
    assert prototype_of(first) == prototype_of(second)
    before = census()
    plant(POSES)
    assert census() == before


def test_a_forest_follows_the_game_unless_the_artist_has_moved_a_tree():
    plant(POSES[:2])
    first, second = helpers("scenery")
    first.data.vertices[0].co.x += 1
    (warning,) = plant(POSES, height=5.0).warnings
    assert warning.place == first.name
    assert [[height for _, height in instances(obj)] for obj in (first, second)] == [[1, 1], [5, 5, 5]]


def test_a_forest_that_left_the_game_goes_with_its_points():
    plant(POSES, tiles=1)
    before = {kind: len(names) for kind, names in census().items()}
    plant(POSES)
    plant(POSES, height=2.0, tiles=1)
    assert {kind: len(names) for kind, names in census().items()} == before
