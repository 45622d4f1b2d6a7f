"""Foam, whitecaps, surf and ice, seen from above as the share of each pixel that is white."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.lakes import mesh_of, terrain
from support.rendering import camera_above, plain_world, render, set_inputs, square
from support.scene import select, waters

from water_import.blender import query_water
from water_import.blender.data.meshes import write_attribute
from water_import.blender.materials import look_node, material_for
from water_import.blender.materials.ground import ground_material
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.simulation.wave_settings import PRESETS
from water_import.blender.upkeep import catch_up, editing
from water_import.decode.games import LOOK_PRESETS
from water_import.model.looks.creation import FALLOUT4_LAKE, Fallout4Look

#: Water that is black and mirrors nothing, so that foam alone shows.
BLACK = {"Reflectivity Amount": 0.0, "Silt Amount": 0.0, "Shallow Alpha": 1.0, "Deep Alpha": 1.0}
INK = Fallout4Look(
    id="ink",
    name="Ink",
    fields=FALLOUT4_LAKE | BLACK | dict.fromkeys(("Shallow Color", "Deep Color"), (0, 0, 0)),
)
SLOPE = 0.045


def settle():
    bpy.context.view_layer.update()
    with editing():
        pass


def sea(side=2000.0, look=INK, **attributes):
    obj = square("Sea", side=side, material=material_for(look), **{"depth": 100.0} | attributes)
    obj["water_kind"] = "surface"
    plain_world()
    camera_above(z=50, width=side * 0.95)
    bpy.context.scene.cycles.filter_width, bpy.context.scene.cycles.diffuse_bounces = 0.01, 0
    select(obj)
    return obj


def with_waves(obj, preset="SEA", **settings):
    """Few vertices, since a test's time goes with them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PRESETS, preset, replace(PRESETS[preset], **{"vertex_budget": 0} | settings))
        select(obj)
        bpy.ops.water.add_waves(preset=preset)
    return wave_modifier(obj).node_group.water_waves


def show_added(material, name="Added Foam"):
    """Make the material glow with what its effects add."""
    tree = material.node_tree
    source = look_node(material).inputs[name].links[0].from_socket
    for output in (node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"):
        tree.links.new(source, output.inputs["Surface"])


def white(frame=1, size=64, samples=1):
    bpy.context.scene.frame_set(frame)
    return render(size, samples)[..., 0]


def beach():
    """The water's edge runs along Y, and the land lies towards +X."""
    ground = terrain(lambda x, y: x * SLOPE, size=120, cells=4)
    ground.data.materials[0], ground["water_ground"] = ground_material(), True
    water = sea(120.0)
    write_attribute(water.data, "depth", np.array([60, -60, -60, 60]) * SLOPE)
    return water, ground


def test_more_foam_hides_more_water_and_always_has_holes():
    water, shares = sea(10.0, foam=0.0), []
    for amount in (0.0, 0.3, 0.6, 1.0):
        write_attribute(water.data, "foam", np.full(4, amount))
        water.data.update()
        shares.append(white(samples=4))
    assert shares[0].max() < 1e-3
    assert 0.02 < shares[1].mean() < shares[2].mean() < shares[3].mean() < 0.75
    assert shares[2].std() > 0.15


def test_rapids_have_clear_tongues_that_stay_where_they_are():
    sea(24.0, foam=0.6, flow=(2.0, 0.0))
    early, late = (np.mean([white(start + step, 24, 4) for step in (0, 9, 18)], axis=0) for start in (1, 200))
    assert (early < early.mean() / 2).mean() > 0.15
    assert np.corrcoef(early.ravel(), late.ravel())[0, 1] > 0.6


def test_whitecaps_cover_what_monahans_law_says(operators):
    water = sea()
    waves = with_waves(water, "OCEAN")
    show_added(water.active_material)
    for waves.wind_speed, law in ((7, 0.0029), (12, 0.018), (18, 0.073), (25, 0.22)):
        assert white(size=200).mean() == pytest.approx(law, rel=0.3)


def test_a_whitecap_leaves_a_trail_and_comes_back_with_the_loop(operators, empty_scene):
    water = sea(400.0)
    with_waves(water, "OCEAN", wind_speed=18)
    show_added(water.active_material, "Added Bubbles")
    first, later = white(1, 100), white(25, 100)
    assert 0.4 < later[first > 0.8].mean() / first[first > 0.8].mean() < 0.65
    empty_scene.frame_end = 240
    operators.water.make_loop()
    assert np.abs(white(241) - white(1)).mean() < 1e-4
    assert np.abs(white(100) - white(1)).mean() > 0.02


@pytest.mark.parametrize("name", ["Mountain Lake", "Mountain River", "Skyrim Water"])
def test_wind_whitens_every_look_and_a_calm_leaves_no_node(operators, name):
    water = sea(400.0, LOOK_PRESETS[name])
    waves = with_waves(water, "OCEAN", wind_speed=0.0, surf=0.0)
    nodes, calm = len(water.active_material.node_tree.nodes), white(size=32)
    waves.wind_speed = 25
    assert white(size=32).mean() > calm.mean() + 0.05
    waves.wind_speed = 0
    assert len(water.active_material.node_tree.nodes) == nodes
    assert not [tree for tree in bpy.data.node_groups if "Breaking" in tree.name and tree.users]


def test_the_operator_takes_a_wind_speed_in_place_of_the_presets(operators):
    water = sea(10.0)
    for given, speed in (({}, 11), ({"wind_speed": 0}, 0), ({"wind_speed": 22.5}, 22.5)):
        operators.water.add_waves(preset="SEA", **given)
        assert wave_modifier(water).node_group.water_waves.wind_speed == speed


def test_an_older_file_gets_whitecaps_only_when_asked(operators):
    operators.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "stored" / "format-2.blend"))
    water = next(filter(wave_modifier, waters()))
    settle()
    assert "Added Foam" not in look_node(water.active_material).inputs
    wave_modifier(water).node_group.water_waves.wind_speed = 20
    assert look_node(water.active_material).inputs["Added Foam"].is_linked
    select(water)
    operators.water.apply_look(look=water.active_material.name)
    assert look_node(water.active_material).inputs["Added Bubbles"].is_linked
    assert look_node(water.active_material).inputs["Ice"].default_value == 0


def test_surf_that_upkeep_has_shown_goes_with_an_undo_and_returns_with_a_redo(operators):
    water, _ = beach()
    waves = with_waves(water, wind_speed=0.0, surf=0.0)
    operators.ed.undo_push()
    waves.surf = 1
    operators.ed.undo_push()

    def effects():
        catch_up(bpy.context.scene)
        groups = (
            node
            for m in bpy.data.materials
            for node in getattr(m.node_tree, "nodes", ())
            if node.type == "GROUP"
        )
        return {node.node_tree.name for node in groups} & {"Water Breaking Waves", "Water Swash on Ground"}

    assert len(effects()) == 2
    operators.ed.undo()
    assert not effects()
    operators.ed.redo()
    assert len(effects()) == 2


def test_surf_spans_from_the_breaking_depth_to_the_run_up(operators, empty_scene):
    water, ground = beach()
    waves = with_waves(water, wind_speed=0.0, vertex_budget=4000, spread=0.0)
    amplitudes = (0.04 + 0.76 * (1 - np.arange(16) / 16) ** 2) * waves.scale
    height, period = 2 * np.linalg.norm(amplitudes), (2 * np.pi * 60 / 9.81) ** 0.5
    # An empty group draws black.
    ground.active_material.node_tree.nodes["Group"].node_tree.nodes.clear()
    camera_above(x=-15, z=50, width=60)
    lit = np.max([white(frame, 60) for frame in range(1, 450, 19)], axis=0)
    heights = (np.flatnonzero((lit > 0.5).mean(axis=0) > 0.5) + 0.5 - 45) * SLOPE
    assert -heights.min() == pytest.approx(height / 0.78, rel=0.2)
    assert heights.max() == pytest.approx(SLOPE * period * (9.81 * height / 2 / np.pi) ** 0.5, rel=0.2)

    empty_scene.frame_end = 300
    operators.water.make_loop()
    assert np.abs(white(301) - white(1)).mean() < 1e-3
    operators.water.remove_waves()
    assert not [
        node
        for node in ground.active_material.node_tree.nodes
        if "Swash" in str(getattr(node, "node_tree", ""))
    ]


@pytest.mark.parametrize("scale", [1.0, 2.5])
def test_the_query_answers_with_the_breakers_that_the_mesh_shows(operators, empty_scene, scale):
    water, _ = beach()
    water.scale, water["water_scale"] = (scale,) * 3, scale
    waves = with_waves(water, vertex_budget=20_000)
    empty_scene.frame_set(77)
    mesh = mesh_of(water, "waterline_distance", "wave_rest")
    assert mesh.attributes["waterline_distance"] == pytest.approx(
        -mesh.attributes["wave_rest"][:, 0], abs=0.15
    )
    x, y, _ = mesh.attributes["wave_rest"].T
    shown = mesh.positions[(x > -30) & (x < -1) & (np.abs(y) < 40)]
    assert query_water(shown).location[:, 2] == pytest.approx(shown[:, 2], abs=0.01 * scale)
    waves.surf = 0
    assert np.abs(query_water(shown).location[:, 2] - shown[:, 2]).max() > 0.4 * scale


def test_ice_grows_from_the_shore_and_stills_the_waves_under_it(operators):
    water, ground = beach()
    ground.hide_render = True
    camera_above(x=-30, z=50, width=58)
    set_inputs(water.active_material, {"Ice": 0.4})
    settle()
    frozen = white(size=58, samples=2) > 0.02
    assert frozen[:, -14:].mean() > 0.95
    assert not frozen[:, :28].any()

    with_waves(water, vertex_budget=8000, mask_depth=0.0)
    mesh = mesh_of(water)
    x, _, z = mesh.positions.T
    assert np.abs(z[x > -25]).max() < 1e-4 < 0.3 < np.abs(z[x < -45]).max()
    assert query_water((-10, 0, 0)).location[0, 2] == pytest.approx(0, abs=1e-4)
    set_inputs(water.active_material, {"Ice": 0.0})
    settle()
    assert np.abs(mesh_of(water).positions[x > -25, 2]).max() > 0.3


def test_a_plain_square_freezes_from_its_outline_and_at_1_all_over(operators):
    water = square("Pond", side=100, material=material_for(INK))
    water["water_kind"] = "surface"
    plain_world()
    camera_above(z=50, width=98)
    set_inputs(water.active_material, {"Ice": 0.3})
    frozen = white(size=32, samples=4) > 0.02
    assert frozen[[0, -1]].mean() > 0.9
    assert not frozen[8:-8, 8:-8].any()
    set_inputs(water.active_material, {"Ice": 1.0})
    assert (white(size=32, samples=4) > 0.02).all()
    set_inputs(water.active_material, {"Ice": 0.0})
    assert white(size=8).max() < 1e-3
    assert not water.modifiers
