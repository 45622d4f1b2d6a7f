import bpy
import numpy as np
import pytest
from builders import stored_scene
from builders.afloat import add_boat, shown_vertices
from support.bakes import stale_objects
from support.rendering import camera_above, link, render, set_inputs, square, world_of
from support.scene import select, waters

from water_import.blender import query_water
from water_import.blender.materials import material_for
from water_import.blender.shots.loops import make_loop
from water_import.decode.games import LOOK_PRESETS
from water_import.model import Texture, finish
from water_import.model.looks.creation import FALLOUT4_LAKE, Fallout4Look
from water_import.model.looks.riders_republic import SkirtLook, WaterfallLook
from water_import.model.looks.scenery import Material, SceneryLook
from water_import.model.looks.shaun_white import ShaunWhiteLook

NOISE = Texture("Noise", np.random.default_rng(0).integers(100, 156, (16, 16, 4), np.uint8))
FALLING = Material(scroll=(0.0, 0.31), blend="alpha", is_effect=True)
LOOKS = {
    **LOOK_PRESETS,
    "Game's Noise": Fallout4Look(id="a", name="a", fields=FALLOUT4_LAKE, textures={"layer1": NOISE}),
    "Shaun White": ShaunWhiteLook(id="b", name="b"),
    "Waterfall": WaterfallLook(id="c", name="c"),
    "Skirt": SkirtLook(id="d", name="d"),
    "Rapids": SceneryLook(id="e", name="e", material=FALLING, textures={"color": NOISE}),
    "Rapids Without Texture": SceneryLook(id="f", name="f", material=FALLING),
}


def sheet(look, flow=(0, 0), width=4.0, **inputs):
    """Water over a sunlit bed, under a sky that changes with direction so that ripples show."""
    water = square(
        "Water", side=width * 2, material=material_for(look), depth=1.0, flow=flow, foam=0.4 * any(flow)
    )
    water.data.uv_layers.new().data.foreach_set("uv", [0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1])
    set_inputs(water.active_material, inputs)
    world_of(lambda graph, direction: direction.x * 2 + 1)
    camera_above(width=width)
    bpy.context.scene.cycles.filter_width = 0.01
    return water


def frame(number, size=16, samples=8):
    bpy.context.scene.frame_set(number)
    return render(size, samples)[..., 1]


def rms(values):
    return np.sqrt(np.square(values).mean())


@pytest.mark.parametrize("name", [name for name in LOOKS if name not in ("Silty Lake", "Swamp")])
def test_every_look_comes_back_to_its_first_frame(operators, empty_scene, name):
    sheet(LOOKS[name], flow=(0.4, 0.1))
    square("Bed", z=-1)
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.visible_glossy = 2, False
    empty_scene.frame_start, empty_scene.frame_end, empty_scene.cycles.diffuse_bounces = 11, 110, 0
    assert rms(frame(111) - frame(11)) > 2e-3
    operators.water.make_loop()
    first = frame(11)
    # Rounding may tip one sample from reflection to refraction, so one pixel may differ.
    assert (np.abs(frame(111) - first) > 1e-4).sum() <= 1
    assert rms(frame(50) - first) > 2e-3


def mirror(speed, flow=(0, 0)):
    """One layer of ripples in a perfect mirror, so that a pixel tells the slope under it."""
    fields = {
        "Fresnel Amount": 1.0,
        "Reflectivity Amount": 1.0,
        "Sun Specular Power": 1e9,
        "Normal Magnitude": 0.3,
    }
    fields |= {"Layer 2 Amplitude Scale": 0.0, "Layer 3 Amplitude Scale": 0.0, "Layer 1 UV Scale": 70.0}
    fields |= {"Layer 1 Wind Direction": 90.0, "Layer 1 Wind Speed": speed, "Depth Amount": 10.0}
    sheet(Fallout4Look(id="a", name="a", fields=FALLOUT4_LAKE | fields), flow, width=1.0, Foam=-1)


@pytest.mark.parametrize(("speed", "flow"), [(0.05, (0, 0)), (0.26, (0, 0)), (0.0, (0.1, 0))])
def test_the_seam_is_a_step_like_any_other_and_ripples_keep_contrast_and_speed(
    operators, empty_scene, speed, flow
):
    mirror(speed, flow)
    empty_scene.frame_end = 96

    def pairs(starts):
        return np.array([[frame(number, 96, 1) for number in (start, start % 96 + 1)] for start in starts])

    def drift(frames):
        """Pixels a frame, by least squares."""
        slope = np.gradient(frames.mean(axis=1), axis=2)
        return (slope * (frames[:, 1] - frames[:, 0])).sum() / (slope * slope).sum()

    free = drift(pairs([5, 20, 33]))
    operators.water.make_loop()
    frames = pairs([12, 24, 37, 48, 61, 96])
    steps = [rms(second - first) for first, second in frames]
    assert 0.8 < steps[-1] / np.median(steps) < 1.25
    assert drift(frames) == pytest.approx(free, rel=0.1)
    contrast = frames[:, 0].std(axis=(1, 2))
    assert contrast == pytest.approx(np.full(6, contrast.mean()), rel=0.05)


@pytest.fixture
def swell(operators, pool, empty_scene):
    pool.scale, empty_scene.render.fps, empty_scene.frame_end = (0.02, 0.02, 1), 10, 60
    operators.water.add_waves(preset="SWELL")
    return pool


def test_waves_repeat_in_the_mesh_and_the_query_at_any_frame_rate(operators, swell, empty_scene):
    def gap():
        shapes = []
        for number in (1, 61):
            empty_scene.frame_set(number)
            shapes.append(np.vstack([shown_vertices(swell), query_water((1, 2, 0)).location]))
        return np.abs(shapes[1] - shapes[0]).max()

    natural = gap()
    assert natural > 0.01
    (warning,) = finish(make_loop(empty_scene))
    assert "changes its speed by 31% to repeat in 6 s" in warning
    assert gap() < 1e-4
    empty_scene.render.fps = 5
    operators.water.add_waves(preset="SEA")
    assert gap() < 1e-4
    empty_scene.render.fps = 10
    operators.water.add_waves(preset="SWELL")
    operators.water.clear(what="LOOP")
    assert gap() == pytest.approx(natural, rel=1e-3)


def test_a_floating_box_repeats_and_a_boat_under_way_is_named(operators, swell, empty_scene):
    swell.scale = (0.2, 0.2, 1)
    box, boat = add_boat(size=(1, 1, 0.5)), add_boat((0, 9, 0), thrust=2)
    box.name = "Box"
    select(box, boat)
    operators.water.bake_floating()
    warnings = finish(make_loop(empty_scene))
    assert [text.split()[0] for text in warnings if "does not repeat" in text] == [boat.name]
    assert not stale_objects(empty_scene)
    swell.modifiers["Waves"].show_viewport, poses = False, []
    for number in range(1, 64):
        empty_scene.frame_set(number)
        poses.append(np.ravel(box.matrix_world))
    assert poses[60:] == pytest.approx(np.array(poses[:3]), abs=1e-5)
    assert np.ptp(poses, axis=0)[11] > 0.03
    jolts = np.abs(np.diff(poses, 2, axis=0)).max(axis=1)
    assert jolts[58:60].max() <= jolts[:58].max()


def test_cancelling_leaves_the_waves_as_they_were(operators, swell, empty_scene):
    select(add_boat())
    operators.water.bake_floating()
    before = query_water((1, 2, 0), time=9).location
    next(steps := make_loop(empty_scene))
    steps.close()
    assert not empty_scene["water_loop_frames"]
    assert query_water((1, 2, 0), time=9).location == pytest.approx(before, abs=1e-5)


def test_what_cannot_repeat_is_named(operators, pool, empty_scene):
    camera, spinner = camera_above(), link("Spinner", None)
    link("Rider", None).parent = camera
    for number, share in ((1, 0), (empty_scene.frame_end + 1, 1)):
        camera.location.x, spinner.rotation_euler.z = share, share * 2 * np.pi
        camera.keyframe_insert("location", frame=number)
        spinner.keyframe_insert("rotation_euler", frame=number)
    assert finish(make_loop(empty_scene)) == ["Camera does not repeat: it ends elsewhere than it starts"]
    empty_scene.frame_end = 1
    with pytest.raises(RuntimeError, match="at least two frames"):
        operators.water.make_loop()


@pytest.mark.slow
def test_a_file_of_the_first_release_loops_and_looks_the_same(operators):
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / "format-1.blend"), use_scripts=False)
    before = stored_scene.colours()
    bpy.context.scene.frame_end = 72
    named = {warning.partition(" does not repeat")[0] for warning in finish(make_loop(bpy.context.scene))}
    assert stored_scene.colours() == pytest.approx(before, abs=0.03)
    assert {"Boat", "Swimmer"} <= named
    for obj in waters():
        if obj.visible_get():
            assert (obj.active_material.name in named) == (obj["water_kind"] in ("river", "waterfall"))
