"""Land that the game hides, and land that only our coarse ground would put over water."""

import numpy as np
import pytest
from builders import creation as build
from support.creation import CELL, POND, UNIT, decode, helper, new_world, write_master
from support.rays import crossed, lands, waters

from water_import.decode.creation.water import budget

QUADRANTS = {1: (0.25, 0.25), 2: (0.75, 0.25), 4: (0.25, 0.75), 8: (0.75, 0.75)}


@pytest.mark.parametrize("spacing", [0, 60])
@pytest.mark.parametrize("hidden", [1, 2, 4, 8, 6, 15, 0xABCDEF03])
def test_hidden_quadrants_are_not_drawn_and_bury_nothing(tmp_path, hidden, spacing):
    ponds = [
        build.reference(0x910 + bit, POND, (4096 * x, 4096 * y, 600)) for bit, (x, y) in QUADRANTS.items()
    ]
    world = new_world().add(0x900, (0, 0), build.land(0x901, 800), *ponds, hidden=hidden)
    world.add(0x902, (1, 0), build.land(0x903, 800))
    contents = decode(write_master(tmp_path, world), ground_spacing=spacing, horizon=False)
    for bit, (x, y) in QUADRANTS.items():
        ground, water = (
            np.round(np.array(crossed(one(contents), x * CELL, y * CELL)) / UNIT).tolist()
            for one in (lands, waters)
        )
        assert (ground, water) == (([], [450, 600]) if hidden & bit else ([800], [450]))
    ground = helper(contents, "ground").mesh
    assert len(np.unique(ground.triangles)) == len(ground.positions)


def test_water_over_a_hidden_quadrant_has_no_depth_from_it(tmp_path):
    (sea,) = decode(
        write_master(tmp_path, new_world().add(0x900, (0, 0), build.land(0x901, 800), hidden=1))
    ).report.bodies
    is_inside = (sea.world_positions[:, :2] < CELL / 2 - 0.1).all(axis=1)
    assert (np.isnan(sea.mesh.attributes["depth"]) == is_inside).all()


def test_a_world_without_landscape_has_no_ground(tmp_path):
    world = new_world(extra=build.packed("DATA", "B", 0x10)).add(0x900, (0, 0), build.land(0x901, 800))
    contents = decode(write_master(tmp_path, world))
    assert (len(contents.report.bodies), lands(contents)) == (1, [])


@pytest.mark.parametrize("is_placed", [False, True])
@pytest.mark.parametrize("coarse", ["by budget", "by spacing"])
def test_coarse_ground_never_covers_a_creek(tmp_path, monkeypatch, coarse, is_placed):
    """The creek is 5 m wide, and winds between the vertices of the coarse ground and over a cell's border."""
    y, x = np.indices((33, 65))
    middle = np.round(13 + 6 * np.sin(x / 9))
    world = new_world(-9000.0 if is_placed else 450.0)
    world.add_terrain(0x900, (0, 0), np.where(np.abs(y - middle) <= 1, 400, 640))
    world.add_persistent(0x920, *[build.reference(0x921, POND, (4096, 2048, 450), scale=8)] * is_placed)
    if coarse == "by budget":
        monkeypatch.setattr(budget, "CELL_VERTICES", 400)
    contents = decode(
        write_master(tmp_path, world), ground_spacing=15 * (coarse == "by spacing"), horizon=False
    )
    assert helper(contents, "ground").facts["finest_spacing"] > 7
    for column in range(1, 64):
        (ground,) = crossed(lands(contents), column * CELL / 32, middle[0, column] * CELL / 32)
        assert ground < 450 * UNIT
    assert crossed(lands(contents), CELL, CELL - 0.01) == pytest.approx([640 * UNIT], abs=0.01)
