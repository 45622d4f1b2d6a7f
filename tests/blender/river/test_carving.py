import math

import bpy
import numpy as np
import pytest
from builders.afloat import add_object
from builders.waters import box
from support.lakes import heights, mesh_of, terrain, value_at
from support.rivers import carried, hits, river, value
from support.scene import select

from water_import.blender.bodies.drawn.terrain import apply_carving
from water_import.blender.bodies.river import rocks
from water_import.blender.bodies.river.refining import refine_terrains
from water_import.blender.bodies.river.sketch import lay_on_ground
from water_import.geometry.edges import edge_keys

SLOPE = math.tan(math.radians(31))


@pytest.mark.parametrize("cells", [60, 120], ids=["by rays", "as a grid"])
def test_the_bed_is_a_parabola_and_the_bank_fades_the_berms_error(cells):
    # The berm's edge lies 6 m from the middle, and there the ground is 2.4 m over it.
    ground = terrain(lambda x, y: 0.16 + 2.4 + SLOPE * (y - 6), size=120, cells=cells)
    before = mesh_of(ground).positions
    water = river([(-30, 0, 0), (30, 0, 0)], on=[ground], berm_width=2.0)
    assert [value_at(ground, 0, y) for y in (0, 2, -2, 4, 6)] == pytest.approx(
        [-1.5, -1.125, -1.125, 0, 0.16], abs=1e-3
    )
    cut, line = before[:, 2] - heights(ground), (before[:, 0] == 0) & (before[:, 1] >= 8)
    along = np.minimum((before[line, 1] - 6) / 13.44, 1)
    assert cut[line] == pytest.approx(2.4 * (1 - along**2 * (3 - 2 * along)), abs=5e-3)
    rise = (value_at(ground, 0, 14) - value_at(ground, 0, 12)) / 2
    assert math.degrees(math.atan(rise)) == pytest.approx(41.0, abs=0.2)
    distance = np.hypot(np.maximum(abs(before[:, 0]) - 30, 0), before[:, 1])
    assert not cut[distance > 6 + 15].any()
    assert value(water.surface, 0, 0, "depth") == pytest.approx(1.5, abs=0.01)
    assert value(water.surface, 0, -4.9, "depth") < 0


def test_layers_are_painted_and_the_carving_can_be_applied():
    ground = terrain(0.3, size=120, cells=120)
    water = river(on=[ground])
    water.layer_inputs[0].change(coves=0.0, edge_offset=1.0, falloff=40.0)
    assert [value_at(ground, 0, y, "sand") for y in (0, 5, 25, 35, 50)] == pytest.approx(
        [1, 1, 0.5, 0.25, 0], abs=1e-3
    )
    assert value_at(ground, 0, 0, "above_water") == pytest.approx(-1.5)
    carved = heights(ground)
    apply_carving(water)
    assert not ground.modifiers
    assert heights(ground) == pytest.approx(carved)
    assert not [name for name in ground.data.attributes.keys() if name.startswith("river")]  # noqa: SIM118


def test_the_cliff_stays_behind_the_falling_sheet():
    ground = terrain(lambda x, y: np.interp(x, (0, 4), (6.3, 0.3)), size=80, cells=80)
    water = river([(-30, 0, 6), (0, 0, 6), (4, 0, 0), (30, 0, 0)], on=[ground])
    mesh = mesh_of(water.surface, "falling")
    _, seconds, fullness = mesh.attributes["falling"].T
    sheet = mesh.positions[(seconds > 0) & (fullness > 0.5)]
    assert (sheet[:, 2] > hits(ground, sheet[:, :2])[1]).all()
    assert value_at(ground, 3, 0) == pytest.approx(-3, abs=0.01)
    assert water.warnings() == []


def test_a_deep_cut_is_named_and_laying_it_on_the_ground_mends_it():
    ground = terrain(lambda x, y: 8 - x / 10 + np.sin(x / 12), size=120, cells=120)
    water = river(on=[ground], width=[6, 10])
    assert "cuts 14 m deep" in water.warnings()[0]
    lay_on_ground(water)
    line = water.line()
    x = line.points[:, 0]
    assert line.points[:, 2] == pytest.approx(8 - x / 10 + np.sin(x / 12) - 0.3, abs=0.27)
    assert (line.widths[0], line.widths[-1], line.drawn_depths[9]) == pytest.approx((6, 10, 1.5))
    assert water.warnings() == []
    assert len(water.handle.data.splines[0].bezier_points) < 10


@pytest.mark.parametrize("cells", [1, 12])
def test_a_coarse_terrain_is_named_and_refined_along_the_river_alone(cells):
    ground = terrain(0.3, size=120, cells=cells)
    ground.vertex_groups.new(name="Trees").add(range((cells + 1) ** 2), 0.5, "REPLACE")
    water = river([(-30, 5, 0), (30, 5, 0)], on=[ground])
    assert "too coarse" in water.warnings()[0]
    assert 0 < refine_terrains(water) < 6000
    assert water.warnings() == []
    assert value(water.surface, 0, 5, "depth") == pytest.approx(1.5, abs=0.06)
    assert ground.data.vertices[-1].groups[0].weight == 0.5
    mesh = mesh_of(ground)
    keys, uses = np.unique(edge_keys(mesh.triangles), return_counts=True)
    rim = keys[uses == 1]
    assert np.linalg.norm(
        mesh.positions[rim >> 32] - mesh.positions[rim & 0xFFFFFFFF], axis=1
    ).sum() == pytest.approx(480)


def test_baked_flow_goes_round_a_rock_and_leaves_foam_behind_it(operators):
    water = river([(-15, 0, 0), (15, 0, 0)], cell=0.25)
    rock, bridge = add_object("Rock", box((1.9, 1.9, 4))), add_object("Bridge", box((2, 12, 1)))
    bridge.location = (-10, 0, 2)
    select(rock, bridge, water.handle)
    operators.water.bake_rocks()
    assert [carried(water.surface, x) for x in (-10, -3, 5)] == pytest.approx([10.24] * 3, rel=0.02)
    assert carried(water.surface, 0) == pytest.approx(10.24, rel=0.06)
    assert value(water.surface, 0, 1.75, "flow")[0] > 1.3 * value(water.surface, -10, 1.75, "flow")[0]
    assert value(water.surface, -1.5, 0, "flow")[0] < 0.6 * 1.5
    assert value(water.surface, -1.5, 1, "flow")[1] > 0.2
    assert value(water.surface, 2, 0, "foam") > 0.5
    assert value(water.surface, -8, 0, "foam") == value(water.surface, 2, 3, "foam") == 0
    assert not rocks.rocks_are_stale(water)
    rock.location.y = 1
    bpy.context.view_layer.update()
    assert value(water.surface, 2, 1.5, "foam") > 0.5 > value(water.surface, 2, -0.75, "foam")
    operators.water.clear(what="ROCKS")
    assert value(water.surface, 2, 1.5, "foam") == 0


def test_laying_a_river_on_the_ground_does_not_make_its_pool_part_of_its_width():
    ground = terrain(lambda x, y: np.interp(x, (0, 2), (6.3, 0.3)), size=80, cells=80)
    water = river([(-30, 0, 6), (0, 0, 6), (2, 0, 0), (30, 0, 0)], on=[ground])
    lay_on_ground(water)
    assert [point.radius for point in water.handle.data.splines[0].bezier_points] == pytest.approx(
        [4] * len(water.handle.data.splines[0].bezier_points)
    )
