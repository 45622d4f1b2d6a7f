"""The colours of the two Ubisoft games' scenery, rendered without light."""

import json

import bpy
import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders import riders_scenery as rs
from builders import shaun_white as sw
from builders.anvil_shapes import box
from support.rendering import camera_above, mean_color, plain_world

from water_import.blender import import_water
from water_import.model import ImportOptions
from water_import.model.color import srgb_of


def import_unlit(path, **options):
    """Import, and let each surface give off its base colour and reflect nothing."""
    import_water(path, ImportOptions(ground=False, sky=False, **options))
    for tree in (material.node_tree for material in bpy.data.materials if "is_effect" in material):
        for shader in (node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"):
            base, glow = shader.inputs["Base Color"], shader.inputs["Emission Color"]
            glow.default_value, shader.inputs["Emission Strength"].default_value = base.default_value, 1
            for link in base.links:
                tree.links.new(link.from_socket, glow)
                tree.links.remove(link)
            base.default_value = (0, 0, 0, 1)
    scene = bpy.context.scene
    scene.cycles.max_bounces, scene.render.use_persistent_data = 0, True
    return camera_above(width=0.02)


def color_at(camera, position):
    camera.location = np.add(position, (0, 0, 0.3))
    return mean_color(size=4, samples=1)


@pytest.mark.parametrize("game", ["riders-republic", "shaun-white"])
def test_the_samples_colour_probes_hold(samples, game):
    folder = samples / "anvil-scenery" / game
    expected = json.loads((folder / "expected.json").read_text())["scenery"]
    choice = {"worlds": [expected["world"]]} if "world" in expected else {"region": expected["region"]}
    camera = import_unlit(folder, **choice)
    probes = {
        tuple(np.array(probe["colour"]) // 6): (placement["name"], probe)
        for placement in expected["placements"][::-1]
        for probe in placement.get("probes", ())
    }
    found = [
        (name, srgb_of(color_at(camera, one["position"])) * 255, one["colour"])
        for name, one in probes.values()
    ]
    assert len(found) > 5
    assert [row for row in found if np.abs(row[1] - row[2]).max() > 12] == []


def riders_color(install, tmp_path, material, vertex_color=255):
    install.place("Crate", install.mesh((material, box()), colors=vertex_color), (5, 5, 0))
    camera = import_unlit(install.write(tmp_path), region=(0, 0, 10, 10))
    return color_at(camera, (5.3, 5.4, 2))


def test_tex1_adds_its_shift_where_the_mask_says_and_takes_a_share_of_the_vertex_colour(tmp_path):
    install = rs.SceneryBuilder()
    values = {rs.HUE: -2 / 3, rs.LUMINOSITY: 0.2, rs.VERTEX_TINT: 0.5}
    slots = {0: install.flat((102, 0, 0)), 7: install.flat((51, 0, 0))}
    material = install.surface(
        properties=[bodies.float_property(*pair) for pair in values.items()], slots=slots
    )
    # Red of 0.4 becomes green of 0.6, of which a fifth shows. The vertices then halve the red.
    found = riders_color(install, tmp_path, material, (0, 255, 255, 0))
    assert found == pytest.approx([0.16, 0.12, 0], abs=0.005)


@pytest.mark.parametrize(("vertex_alpha", "share"), [(0, 0), (102, 0.25), (255, 1)])
def test_tex2_blends_by_height_and_vertex_alpha(tmp_path, vertex_alpha, share):
    install = rs.SceneryBuilder()
    maps = {rs.COLOR: install.flat((255, 0, 0, 255)), 0xB72C97CC: install.flat((0, 0, 255, 255))}
    values = {0xD4D490B6: 1, 0xA72E5763: 0.7}
    properties = [bodies.texture_property(*pair) for pair in maps.items()]
    properties += [bodies.float_property(*pair) for pair in values.items()]
    # At 0.4 the heights are 0.6 and 0.4, and the floor is 0.3.
    found = riders_color(
        install, tmp_path, install.surface("Wall", "MAD_Tex2", properties), (9, 9, 9, vertex_alpha)
    )
    assert found == pytest.approx([1 - share, 0, share], abs=0.005)


@pytest.mark.parametrize(("red", "is_seen"), [(40, False), (200, True)])
def test_leaves_are_cut_by_the_red_of_their_opacity_map(tmp_path, red, is_seen):
    install = rs.SceneryBuilder()
    slots = {0: install.flat((0, 255, 0, 255 - red)), 18: install.flat((red, 255 - red, 0, 255 - red))}
    leaves = install.surface("Leaves", "MAD_Tex1_Leaves", (), slots, threshold=128, flags=[rs.ALPHA_TEST])
    plain_world((1, 0, 0))
    assert (riders_color(install, tmp_path, leaves)[0] < 0.5) == is_seen


def test_shaun_whites_vertex_colour_weighs_a_tint_and_a_layer_by_its_alpha(tmp_path):
    white, blue = sw.flat_block(31, 63, 31), sw.flat_block(0, 0, 31, alpha=102)
    maps = [
        sw.spec(10, 11),
        sw.texture(11, "White", 2, 4, 4, white),
        sw.spec(12, 13),
        sw.texture(13, "Blue", 5, 4, 4, blue),
    ]
    third = {434: sw.f32(1, 1, 0.5, 1), 462: sw.slot(12), 494: b"\1"}
    material = sw.material(3, "Stone", False, tint=(1, 0.5, 0, 1), diffuse=10, more=third)
    mesh = sw.mesh(
        2, "Quay", (3, *sw.grid()), flags=64, stride=32, uv_at=24, more={20: np.uint8([255, 0, 204, 0])}
    )
    path = sw.write_level(
        tmp_path, [sw.cell(sw.GLOBAL_CELL, [sw.entity(1, "Quay", 2), mesh, material, *maps])]
    )
    # Four fifths of the tint give (1, 0.6, 0.2), and the third layer covers two fifths of that.
    assert color_at(import_unlit(path), (1, 1, 0)) == pytest.approx([0.6, 0.36, 0.32], abs=0.005)
