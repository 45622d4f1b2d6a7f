import bpy
import numpy as np
import pytest
from builders.afloat import (
    add_boat,
    add_ground,
    add_object,
    add_water,
    key_places,
    place_at,
    select,
    shown_vertices,
)
from builders.waters import sheet
from support.bakes import stale_flows, stale_objects

from water_import.blender import query_water
from water_import.blender.data.meshes import read_object
from water_import.blender.simulation.flow import FlowBake
from water_import.blender.simulation.flow_nodes import flow_modifier
from water_import.blender.simulation.sources import add_source
from water_import.model.mesh import triangle_areas


def bake(*objects, **settings):
    for name, value in settings.items():
        setattr(bpy.context.scene.water_flow, name, value)
    select(*objects)
    assert bpy.ops.water.bake_flow() == {"FINISHED"}


def area_over(centre, half_size):
    area = add_object("Area")
    area.location, area.scale = (*centre, 0), (*half_size, 1)
    return area


def key_rates(source, rates):
    for frame, rate in rates.items():
        source["water_rate"] = rate
        source.keyframe_insert('["water_rate"]', frame=frame)
    return key_places(source, {})


def shown(obj):
    return read_object(obj, bpy.context.evaluated_depsgraph_get(), ["flow", "depth"])


@pytest.fixture
def channel():
    """A closed channel, 4 m wide and 1 m deep, through which 2 m³/s are pumped: 0.5 m/s."""
    water = add_water(sheet((0, -2), (40, 2)), depth=1.0)
    add_source((1, 0, 0), 2.0)
    add_source((39, 0, 0), -2.0)
    bake(water, area=area_over((20, 0), (20, 2)), resolution=40, borders="WALLS", lead_in=200, manning=0.15)
    return water


def test_the_material_the_query_and_boats_all_use_the_bake(empty_scene, channel):
    mesh = shown(channel)
    middle = np.abs(mesh.positions[:, 0] - 20) < 2
    assert mesh.attributes["flow"][middle, 0] == pytest.approx(0.5, rel=0.05)
    assert query_water((20, 0, 0)).velocity[0, 0] == pytest.approx(0.5, rel=0.05)
    boat = add_boat((18, 0, 0))
    empty_scene.frame_end = 97
    select(boat)
    bpy.ops.water.bake_floating()
    assert place_at(boat, 97)[0] - place_at(boat, 73)[0] == pytest.approx(0.5, rel=0.05)
    flow_modifier(channel).show_viewport = False
    assert not query_water((20, 0, 0)).velocity.any()
    assert stale_objects(empty_scene) == [boat]


def test_a_flow_goes_stale_and_clears_without_a_trace(empty_scene, channel):
    empty_scene.frame_set(9)
    assert not stale_flows(empty_scene)
    bpy.data.objects["Water Source"]["water_rate"] = 3.0
    assert stale_flows(empty_scene) == [channel]
    bpy.ops.water.clear(what="FLOW")
    assert not channel.modifiers
    assert list(bpy.data.meshes) == [channel.data]


def test_a_cancelled_bake_leaves_the_last_one(empty_scene, channel):
    empty_scene.water_flow.lead_in = 1
    before = shown(channel).attributes["flow"]
    steps = FlowBake([channel]).run()
    while next(steps).text != "Building surfaces":
        pass
    steps.close()
    assert np.array_equal(shown(channel).attributes["flow"], before)


def test_a_still_lake_in_a_bumpy_bowl_stays_still_and_keeps_its_material():
    add_ground(sheet((-30, -30), (30, 30), lambda x, y: np.hypot(x, y) / 5 + np.sin(x) / 2 + 96, (60, 60)))
    lake = add_water(sheet((-1, -1), (1, 1)))
    lake.location.z, lake.scale, lake.rotation_euler.z = 100, (25, 25, 2), 0.5
    for name in ("Unused", "Lake"):
        lake.data.materials.append(bpy.data.materials.new(name))
    lake.data.polygons.foreach_set("material_index", [1, 1])
    bake(lake, resolution=48, lead_in=10)
    sample = query_water(np.random.default_rng(0).uniform(-9, 9, (99, 3)))
    assert sample.location[:, 2] == pytest.approx(100, abs=1e-3)
    assert np.abs(sample.velocity).max() < 1e-4
    data = lake.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert len(data.polygons) > 500
    assert {data.materials[face.material_index].name for face in data.polygons} == {"Lake"}


def test_an_animated_dam_break_plays_ritters_solution(empty_scene):
    empty_scene.frame_end = 121
    add_ground(sheet((-60, -9), (60, 9), 0))
    reservoir = add_water(sheet((-50, -0.5), (0, 0.5), 1))
    settings = {"resolution": 400, "quality": "FINAL", "borders": "WALLS", "manning": 0, "lead_in": 0}
    bake(reservoir, area=area_over((0, 0), (50, 0.5)), animated=True, frame_step=7, **settings)
    x, wave = np.linspace(-30, 20, 101), np.sqrt(9.81)
    points = np.outer(x, (1, 0, 0))
    for seconds in (3, 5):
        ritter = np.clip((2 * wave - x / seconds) / 3, 0, wave) ** 2 / 9.81
        sample = query_water(points, seconds + 1 / 24, depth=True)
        assert np.abs(sample.depth - ritter).sum() / ritter.sum() < 0.01
        assert sample.velocity[60, 0] == pytest.approx(2 / 3 * wave, rel=0.03)
    assert empty_scene.frame_current == 1


def test_an_imported_river_stays_fed_at_its_own_discharge():
    river = add_water(sheet((0, -6), (100, 6), lambda x, y: -x / 400), flow=(1.2, 0), depth=1.0)
    bake(river, resolution=54, quality="FINAL", lead_in=120)
    sample = query_water((50, 0, 0), depth=True)
    assert sample.depth[0] == pytest.approx(1, abs=0.15)
    assert sample.velocity[0, 0] * sample.depth[0] == pytest.approx(1.2, rel=0.15)


def test_a_river_that_starts_from_nothing_does_not_run_dry():
    def depth(x, y):
        return np.clip(x / 40, 0, 1) - (y / 5) ** 2

    add_ground(sheet((-20, -20), (120, 20), lambda x, y: -x / 400 - depth(x, y), (70, 40)))
    river = add_water(sheet((-5, -8), (100, 8), lambda x, y: -x / 400), flow=(1, 0))
    bake(river, resolution=60, lead_in=300)
    section = query_water(np.linspace((70, -8, 0), (70, 8, 0), 161), depth=True)
    # A parabola 10 m wide and 1 m deep, at 1 m/s.
    assert section.depth @ section.velocity[:, 0] / 10 == pytest.approx(20 / 3, rel=0.15)


def test_a_sea_keeps_its_surface_outside_the_area_and_its_waves_over_the_bake(empty_scene):
    sea = add_water(sheet((-30, -30), (30, 30)), depth=20.0)
    bake(sea, area=area_over((5, 5), (8, 8)), resolution=32, lead_in=1)
    mesh = shown(sea)
    assert triangle_areas(mesh.positions, mesh.triangles).sum() == pytest.approx(3600)
    bpy.ops.water.add_waves()
    bake(sea)
    assert [modifier.name for modifier in sea.modifiers] == ["Baked Flow", "Fine Mesh", "Waves"]
    vertices = shown_vertices(sea)
    inner = vertices[(np.abs(vertices[:, :2] - 5) < 7).all(axis=1)]
    outer = vertices[vertices[:, 0] < -5]
    for part in (inner, outer):
        assert np.ptp(part[:, 2]) > 0.1
        assert np.abs(query_water(part).location - part).max() < 1e-3


def test_the_estimate_and_the_limits(empty_scene):
    water = add_water(depth=2.0)
    select()
    estimate = FlowBake([]).estimate()
    assert (estimate.columns, estimate.rows, estimate.cell) == (256, 256, pytest.approx(216 / 256))
    with pytest.raises(RuntimeError, match="no cell holds water"):
        bake(water, area=area_over((500, 0), (9, 9)))
    empty_scene.frame_end = 5000
    with pytest.raises(RuntimeError, match="raise the Frame Step"):
        bake(water, area=None, animated=True)
    assert not water.modifiers


def test_a_source_follows_its_keyed_rate(empty_scene):
    """100 m² of pool, filled from 0 to 10 m³/s over 4 s, gain 5 m³ in half that time and 20 m³ in all."""
    empty_scene.frame_end = 97
    pool = add_water(sheet((-5, -5), (5, 5)), depth=1.0)
    source = key_rates(add_source((0, 0, 0), 1.0), {1: 0.0, 97: 10.0})
    source.empty_display_size = 20
    bake(pool, area=area_over((0, 0), (5, 5)), resolution=10, borders="WALLS", lead_in=1, animated=True)
    for frame, level in ((1, 0.0), (49, 0.05), (97, 0.2)):
        empty_scene.frame_set(frame)
        assert query_water((1, 1, 0)).location[0, 2] == pytest.approx(level, abs=0.002)
        assert not stale_flows(empty_scene)
    key_rates(source, {97: 5.0})
    assert stale_flows(empty_scene) == [pool]


def test_a_calm_stream_is_clear(channel):
    mesh = read_object(channel, bpy.context.evaluated_depsgraph_get(), ["foam"])
    assert mesh.attributes["foam"][np.abs(mesh.positions[:, 0] - 20) < 10].max() < 0.05
