import math

import numpy as np
import pytest
from support.edits import add_lake
from support.lakes import LEVEL, circle, heights, lake, mesh_of, square, terrain, value_at

from water_import.blender.bodies.drawn.terrain import add_terrain
from water_import.blender.bodies.lake.sketch import blob
from water_import.geometry.curves import evenly_spaced
from water_import.geometry.rings import offset
from water_import.model.lake import LIGHT_TOUCH, NATURAL

SLOPE = math.tan(math.radians(31))


def hillside(x, y):
    return LEVEL + SLOPE * x


@pytest.mark.parametrize("cells", [60, 120], ids=["by rays", "as a grid"])
def test_a_local_bank_fades_the_shores_error_and_keeps_the_hill(cells):
    ground = terrain(lambda x, y: LEVEL + 2.4 + SLOPE * (x - 20), size=120, cells=cells)
    before = mesh_of(ground).positions
    lake(square(40), on=[ground]).bank_inputs.change(falloff="Local", angle=math.radians(15))
    cut = before[:, 2] - heights(ground)
    line = (before[:, 1] == 0) & (before[:, 0] >= 22)
    along = np.minimum((before[line, 0] - 20) / 13.44, 1)
    assert cut[line] == pytest.approx(2.4 * (1 - along**2 * (3 - 2 * along)), abs=5e-3)
    assert not cut[abs(before[:, :2]).max(axis=1) > 35].any()


@pytest.mark.parametrize("preset", [NATURAL, LIGHT_TOUCH], ids=["Natural", "Light Touch"])
def test_a_new_lake_on_a_hillside_changes_only_the_ground_nearby_and_hangs_over_none(preset):
    ground = terrain(hillside)
    before = mesh_of(ground).positions
    water = lake(circle(12), on=[ground], settings=preset)
    changed = before[before[:, 2] != heights(ground)]
    assert (
        20 < np.hypot(*changed[:, :2].T).max() <= 12 + preset.bank.edge_offset + preset.bank.unevenness + 15
    )
    surface = mesh_of(water.surface, "depth")
    past_shore = np.hypot(*surface.positions[:, :2].T) > 12.5
    assert surface.attributes["depth"][past_shore].max() <= 0
    assert water.warnings() == []


def test_a_bank_that_cannot_reach_the_ground_is_named():
    assert "raise Max Reach" in lake(circle(40), on=[terrain(hillside)], settings=NATURAL).warnings()[0]


def test_a_low_island_still_rises():
    ground = terrain(LEVEL - 4)
    lake(circle(), circle(15), on=[ground], settings=NATURAL)
    assert value_at(ground, 0, 0) > LEVEL + 2


def test_two_pieces_of_a_terrain_stay_joined():
    pieces = [terrain(lambda x, y, s=s: hillside(x + s, y) / 3 + np.sin(y / 5), 80, 80) for s in (-40, 40)]
    pieces[0].location.x, pieces[1].location.x = -40, 40
    lake(circle(15, (-22, 0)), on=pieces, level=-5, settings=NATURAL)
    west, east = (mesh.positions[mesh.positions[:, 0] == 0, 2] for mesh in map(mesh_of, pieces))
    assert west == pytest.approx(east, abs=1e-3)
    assert west[40] < LEVEL / 3 - 1


@pytest.mark.parametrize("seed", range(3))
def test_sand_lies_in_coves_with_turf_between_them(empty_scene, seed):
    ground = add_terrain(empty_scene.collection, size=200, height=4, cells=200)
    water = add_lake(blob(60, seed), 0, empty_scene.collection)
    x, y = np.rint(evenly_spaced(offset(water.rings()[0], 1.0, 0.1), 400) + 100).astype(int).T
    sand, turf = (values[y * 201 + x] for values in mesh_of(ground, "sand", "turf").attributes.values())
    assert 0.15 < (sand > 0.5).mean() < 0.45
    assert (turf > 0.5).mean() > 0.5
    assert sand[turf > 0.9].max() < 0.1
