"""Built levels, imported and rendered from straight above."""

import json

import bpy
import numpy as np
import pytest
from builders import shaun_white as sw

from water_import.blender import import_water
from water_import.blender.data.compat import node_tree_of
from water_import.blender.materials import look_node
from water_import.model import ImportOptions

SIDE = 8
BLACK = (0, 0, 0, 1)
#: Full reflection from any angle, off the normal map alone.
MIRROR = {"Specular Level": 100, "Specular Power": 1e6, "Natural Ripples": 0}
#: Leans towards +u, towards -u, up the image and down it, each by 38 / 127.5.
LEANS = {"east": (166, 128), "west": (89, 128), "up": (128, 166), "down": (128, 89)}


def normal_map(*rows):
    """Blocks of 8 x 8 texels, each named in `LEANS`, the first row on top."""
    leans = np.array([[LEANS[name] for name in row] for row in rows], np.uint8).repeat(8, 0).repeat(8, 1)
    stored = np.dstack([np.full(leans.shape[:2], 249, np.uint8), leans[..., ::-1], leans[..., 0]])
    return [sw.spec(20, 21), sw.texture(21, "Leans", 0, *leans.shape[1::-1], stored.tobytes())]


@pytest.fixture
def water(tmp_path):
    """Import a 4 m square whose UV runs from 0 to 1 along X and Y, and return its material's inputs."""

    def build(*items, inputs=None, options=None, axes=None, **material):
        pool = sw.entity(1, "Pool", 2, axes=axes), sw.mesh(2, "Sheet", (3, *sw.grid(4, 4)))
        surface = sw.collision_surface(4, "Water")
        cell = sw.cell(sw.GLOBAL_CELL, [*pool, surface, sw.material(3, "Wet", **material), *items])
        import_water(sw.write_level(tmp_path, [cell]), ImportOptions(sky=False, **options or {}))
        sockets = look_node(bpy.data.materials["Wet"]).inputs
        for name, value in (inputs or {}).items():
            sockets[name].default_value = value
        return sockets

    return build


@pytest.fixture
def render(tmp_path, empty_scene):
    """Linear pixels by Y, then X. The sky is a color, or by default shows the direction looked in."""
    scene = empty_scene
    scene.render.engine = "CYCLES"
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(tmp_path / "view.exr")
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 64, False, 0.01
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4
    scene.collection.objects.link(scene.camera)

    def shoot(sky=None, frame=0, over=(2, 2)):
        scene.camera.location = (*over, 3)
        scene.world = sky_of(sky)
        scene.frame_set(frame)
        bpy.ops.render.render(write_still=True)
        pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels).reshape(SIDE, SIDE, 4)[..., :3]
        return pixels - 1 if sky is None else pixels

    return shoot


def sky_of(color):
    world = bpy.data.worlds.new("Sky")
    world.cycles.sampling_method = "NONE"
    tree = node_tree_of(world)
    background = next(node for node in tree.nodes if node.type == "BACKGROUND")
    if color is None:
        shifted = tree.nodes.new("ShaderNodeVectorMath")
        shifted.inputs[1].default_value = (1, 1, 1)
        tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"], shifted.inputs[0])
        tree.links.new(shifted.outputs[0], background.inputs[0])
    else:
        background.inputs[0].default_value = (color,) * 3 + (1,)
    return world


def leaning(rays):
    """The normals that send a ray from straight above in these directions."""
    halfway = rays + np.array([0, 0, 1])
    return (halfway / np.linalg.norm(halfway, axis=-1, keepdims=True))[..., :2]


def test_the_sample_install_arrives_as_expected(samples):
    install = samples / "shaun-white"
    assert not import_water(install).skipped
    objects = {obj.name: obj for obj in bpy.data.objects if obj.get("water_kind") == "surface"}
    bodies = json.loads((install / "expected.json").read_text())["bodies"]
    assert objects.keys() == {body["name"] for body in bodies}
    for body in bodies:
        obj, figures = objects[body["name"]], body["lods"][0]
        points = np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])
        assert np.allclose([points.min(0), points.max(0)], list(figures["bounds"].values()), atol=0.01)
        assert np.allclose(obj.location, body["translation"], atol=0.01)
        assert len(obj.data.polygons) == figures["triangles"]
        assert obj.active_material.name == body["material"]
    maps = [image for image in bpy.data.images if "GFX" in image.name]
    assert maps
    assert all(image.packed_file and image.size[0] for image in maps)


def test_deep_water_shows_the_tint(water, render):
    water(inputs={"Unlit": True, "Specular Level": 0, "Assumed Depth": 50})
    # 41, 60 and 71 on the sRGB curve.
    assert render(sky=0).mean(axis=(0, 1)) == pytest.approx([0.02217, 0.04519, 0.06301], rel=0.02)


@pytest.mark.parametrize(("alpha", "depth"), [(0.8, 50), (1, 0.5)])
def test_the_bed_shows_through_the_alpha_and_the_shallows(water, render, alpha, depth):
    water(tint=(0, 0, 0, alpha), inputs={"Specular Level": 0, "Assumed Depth": depth})
    assert render(sky=1).mean() == pytest.approx(1 - alpha * (1 - np.exp(-1.5 * depth)), abs=0.01)


def test_the_specular_map_and_level_set_the_reflection(water, render):
    shine = sw.texture(21, "Shine", 0, 16, 1, bytes([255] * 32 + [64] * 32))
    water(sw.spec(20, 21), shine, specular=20, tint=BLACK, inputs={"Assumed Depth": 50})
    view = render(sky=1)
    assert view[:, :4].mean() == pytest.approx(0.08 * 0.75, rel=0.05)
    assert view[:, 4:].mean() == pytest.approx(0.08 * 0.75 * 64 / 255, rel=0.05)


def test_the_normal_map_leans_the_water(water, render):
    inputs = water(*normal_map(["east", "west"], ["up", "down"]), normal=20, inputs=MIRROR)
    # The game's v runs down the image and, on this mesh, along +Y: so up the image is -Y.
    wanted = np.array([[(0.3, 0), (-0.3, 0)], [(0, -0.3), (0, 0.3)]])
    assert np.allclose(leaning(render())[1::4, 1::4], wanted, atol=0.015)
    inputs["Normal Strength"].default_value = 0
    assert np.allclose(leaning(render()), 0, atol=0.015)


def test_the_normal_map_turns_with_the_entity(water, render):
    water(*normal_map(["east"]), normal=20, inputs=MIRROR, axes=[(0, 1, 0), (-1, 0, 0), (0, 0, 1)])
    assert np.allclose(leaning(render(over=(-2, 2))), (0, 0.3), atol=0.015)


@pytest.mark.parametrize(
    ("tiling", "signs_along_x"),
    [
        ({"scale": (2, 1)}, "++--++--"),
        ({"scale": (-1, 1)}, "----++++"),
        ({"offset": (0.25, 0)}, "++----++"),
        ({"scale": (2, 1), "edges": (1, 0)}, "++------"),
        # Turned first and scaled second, u is -2 v: along this row -0.625, which wraps to 0.375.
        ({"scale": (2, 1), "rotation": 90}, "++++++++"),
        ({"rotation": 90}, "--------"),
    ],
    ids=str,
)
def test_tiling_follows_the_games_formula(water, render, tiling, signs_along_x):
    water(*normal_map(["east", "west"]), normal=sw.slot(20, **tiling), inputs=MIRROR)
    assert "".join("+" if lean > 0 else "-" for lean in render()[2, :, 0]) == signs_along_x


@pytest.mark.parametrize("mapped", [True, False])
@pytest.mark.parametrize("motion", [True, False])
def test_motion_can_be_switched_off(water, render, motion, mapped):
    inputs = {"Specular Level": 100, "Specular Power": 1e6}
    water(*normal_map(["east", "west"]), normal=20 * mapped, inputs=inputs, options={"motion": motion})
    first, later = render(frame=0), render(frame=96)
    assert first[..., :2].std() > 0.03
    assert (np.abs(later - first).mean() > 0.01) == motion


def test_the_cube_is_an_option_and_needs_no_light(water, render):
    inputs = water(*sw.maps(10), cube=12, inputs={"Specular Level": 100})
    assert render(sky=0).max() == 0
    inputs = water(*sw.maps(10), cube=12, options={"cube_reflection": True})
    assert np.allclose(render(sky=0), (1, 1, 1), atol=0.02)
    inputs["Cube Y Up"].default_value = True
    assert np.allclose(render(sky=0), (0, 1, 0), atol=0.02)


def test_the_cubes_sides_lie_along_the_worlds_axes(water, render):
    leans = normal_map(["east", "west"], ["up", "down"])
    steep = {**MIRROR, "Normal Strength": 2}
    water(*sw.maps(10), *leans, normal=20, cube=12, inputs=steep, options={"cube_reflection": True})
    plus_x, minus_x, plus_y, minus_y = (1, 0, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1)
    assert np.allclose(render(sky=0)[1::4, 1::4], [[plus_x, minus_x], [minus_y, plus_y]], atol=0.02)


def test_a_fountain_is_colored_and_cut_out_by_its_diffuse_map(water, render):
    spray = sw.texture(21, "Spray", 0, 16, 1, bytes([0, 0, 255, 255] * 8 + [0, 0, 255, 0] * 8), srgb=True)
    inputs = {"Unlit": True, "Specular Level": 0, "Assumed Depth": 50}
    fountain = {"water": False, "surface": 4, "diffuse": 20, "tint": (1, 1, 1, 1)}
    water(sw.spec(20, 21), spray, inputs=inputs, options={"fountains": True}, **fountain)
    assert np.allclose(render(sky=0.5)[3, [1, 6]], [(1, 0, 0), (0.5, 0.5, 0.5)], atol=0.02)
