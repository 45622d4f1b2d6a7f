from pathlib import Path

import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_water, place_at, select, shown_vertices
from builders.waters import sheet
from support.rendering import camera_above, render

import water_import.model
from water_import.blender import import_water, query_water
from water_import.blender.data.compat import node_tree_of
from water_import.blender.simulation.sources import add_source
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.ui import simulation as bake

VALLEY = Path(water_import.model.__file__).parents[1] / "samples" / "valley"


def test_waves_flow_and_boats_play_in_a_saved_file_without_the_add_on(empty_scene, tmp_path):
    water, boat = add_water(sheet((-10, -10), (10, 10)), depth=9.0), add_boat((3, 0, 0))
    add_source((0, 0, 0), 30.0)
    flow = empty_scene.water_flow
    flow.resolution, flow.lead_in, flow.animated, flow.borders = 24, 0, True, "WALLS"
    select(water)
    bpy.ops.water.add_waves()
    bpy.ops.water.bake_flow()
    select(boat)
    bpy.ops.water.bake_floating()
    expected = {frame: (place_at(boat, frame), shown_vertices(water)) for frame in (40, 1)}
    assert expected[40][1][:, 2].mean() - expected[1][1][:, 2].mean() > 0.03
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bake.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"), use_scripts=False)
        for frame, (place, vertices) in expected.items():
            assert place_at(bpy.data.objects["Boat"], frame) == pytest.approx(place)
            assert np.array_equal(shown_vertices(bpy.data.objects["Water"]), vertices)
    finally:
        bake.register()


def test_a_wave_too_short_for_the_mesh_tilts_the_shading_normal(empty_scene):
    material = bpy.data.materials.new("Slope")
    material["water_look"] = "slope"
    tree = node_tree_of(material)
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Normal"], output.inputs["Surface"])
    water = add_water(sheet((-8, -8), (8, 8), cells=(2, 2)))
    water.data.materials.append(material)
    select(water)
    bpy.ops.water.add_waves()
    waves = wave_modifier(water).node_group.water_waves
    waves.count, waves.max_wavelength, waves.max_amplitude, waves.scale = 1, 2.0, 0.05, 1.0
    camera_above()
    assert not shown_vertices(water)[:, 2].any()
    steepest = 0.05 * 2 * np.pi / 2
    assert render(size=64, samples=4)[..., 0].max() == pytest.approx(
        steepest / np.hypot(1, steepest), rel=0.05
    )
    waves.bump = False
    assert render(samples=1)[..., 0].max() < 1e-4
    assert not output.inputs["Displacement"].is_linked


@pytest.mark.slow
def test_a_boat_runs_the_demo_valleys_river_and_comes_to_rest_on_its_lake(empty_scene):
    import_water([VALLEY])
    empty_scene.render.fps, empty_scene.frame_end = 20, 20 * 300
    boat = add_boat(
        query_water((1283, 2340, 700)).location[0], (3, 1.2, 0.5), density=250, heading=1, samples=32
    )
    select(boat)
    bpy.ops.water.bake_floating()
    track = np.array([place_at(boat, frame) for frame in range(20, empty_scene.frame_end + 1, 20)])
    sample = query_water(track, depth=True)
    kinds = [bpy.data.objects[sample.names[body]]["water_kind"] for body in sample.body]
    assert sample.inside.all()
    assert (kinds[0], kinds[-1]) == ("river", "lake")
    assert np.median(np.abs(track - sample.location)[:, 2]) == pytest.approx(0.125, abs=0.01)
    assert np.linalg.norm(track[-1] - track[-2]) < 0.02
    assert sample.depth[-1] > 1
