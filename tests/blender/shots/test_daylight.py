import math

import bpy
import numpy as np
import pytest
from builders import creation, stored_scene
from builders import creation_weather as weathers
from support.rendering import LUMINANCE, camera_above, glowing, render, seen_towards, square
from support.scene import census, helpers

from water_import.blender import ImportOptions, import_water
from water_import.blender.shots import sky, sun

HIGH_UP = (0, 0, 5000)


def height_of(lamp):
    bpy.context.view_layer.update()
    return math.degrees(math.asin(lamp.matrix_world[2][2]))


@pytest.fixture
def lamp(empty_scene):
    lamp = sky.add_sky(empty_scene)
    sky.sky_node(empty_scene).inputs["Clouds"].default_value = 0
    return lamp


@pytest.mark.parametrize(
    ("time", "height"), [("DAWN", 6), ("DAY", 32), ("SUNSET", 2.6), ("DUSK", -4), ("NIGHT", -18)]
)
def test_presets_only_turn_the_sun(operators, lamp, time, height):
    before = census()
    operators.water.set_time(time=time)
    assert height_of(lamp) == pytest.approx(height, abs=0.1)
    assert census() == before


@pytest.mark.parametrize("hour", [12, 18, 23])
def test_no_dark_band_lies_below_the_horizon(lamp, hour):
    sun.set_hour(lamp, hour)
    assert seen_towards(HIGH_UP, 0, -2) == pytest.approx(seen_towards(HIGH_UP, 0, 0.2), rel=0.1)


@pytest.mark.parametrize(("time", "role"), [("Day", "sun"), ("Sunset", "soft sun"), ("Night", "moon")])
def test_only_the_lamp_that_shines_has_shadows(lamp, time, role):
    sun.set_time_of_day(lamp, time)
    bpy.context.view_layer.update()
    roles = ("sun", "soft sun", "moon")
    assert [one for one in roles if helpers(one)[0].data.use_shadow] == [role]


def test_the_haze_does_not_show_through_water_without_ground(pool, lamp, empty_scene):
    pool.data.attributes["depth"].data.foreach_set("value", [1.0] * 4)
    hazy = seen_towards((0, 0, 5), 90, -15, samples=64)
    floor = square("Floor", z=-30, side=4000, material=glowing((0.05, 0.06, 0.07)))
    floor.visible_diffuse = floor.visible_shadow = False
    assert hazy == pytest.approx(seen_towards((0, 0, 5), 90, -15, samples=64), rel=0.1)


def test_the_horizon_glows_red_towards_a_setting_sun(lamp):
    sun.set_hour(lamp, 18)
    sun.turn_towards(lamp, 0)
    red, _, blue = seen_towards(HIGH_UP, 10, 0.5)
    assert red > 3 * blue
    red, _, blue = seen_towards(HIGH_UP, 180, 0.5)
    assert red < 1.5 * blue


def test_a_keyed_sun_darkens_the_sky_steadily_without_scripts(empty_scene, tmp_path):
    lamp = sky.add_sky(empty_scene)
    for frame, hour in ((1, 12), (7, 21)):
        sun.set_hour(lamp, hour)
        lamp.keyframe_insert("rotation_euler", index=0, frame=frame)
    camera = camera_above()
    camera.data.type, camera.data.panorama_type = "PANO", "FISHEYE_EQUIDISTANT"
    camera.rotation_euler.x = math.pi
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "day.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "day.blend"), use_scripts=False)
    skies, suns = [], []
    for frame in (1, 4, 5, 6, 7):
        bpy.context.scene.frame_set(frame)
        light = render(16, samples=2) @ LUMINANCE
        skies.append(light[np.hypot(*(np.indices((16, 16)) - 7.5)) < 7.3].mean())
        suns.append(sum(obj.data.color[0] for obj in (*helpers("sun"), *helpers("soft sun"))))
    assert skies == sorted(skies, reverse=True)
    assert (skies[0], skies[-1]) == pytest.approx((0.35, 0.012), rel=0.3)
    assert (suns[0], suns[-1]) == (1, 0)
    assert min(helpers("moon")[0].data.color) > 0.5
    assert height_of(helpers("moon")[0]) > 15


def test_the_sky_takes_the_places_weather_and_any_other_by_name(operators, empty_scene, tmp_path):
    green, red, blue = (0, 150, 0), (150, 0, 0), (0, 0, 150)
    records = [
        weathers.weather(0x800, "Own", sky=[red, green, blue, (0, 0, 0)], sunlight=(0, 160, 0)),
        weathers.weather(0x801, "Other", sky=red, game="fallout4"),
        weathers.climate(0x810, {0x800: 100}),
        creation.World(0x900, "Coast", extra=weathers.in_climate(0x810)).add(0x901, (0, 0)),
    ]
    import_water(path := creation.write(tmp_path / "Mod.esp", creation.plugin("skyrim", *records)))

    def zenith():
        return seen_towards(HIGH_UP, 0, 85).argmax()

    for hour, channel in ((7.2, 0), (18.8, 2), (13, 1)):
        operators.water.add_sky_and_camera(time=hour)
        assert zenith() == channel
    (lamp,) = helpers("sun")
    assert np.argmax(lamp.data.color) == 1
    lamp.water_hour = 19
    assert (height_of(lamp), lamp.water_hour) == pytest.approx((0, 19), abs=1e-3)

    operators.water.set_weather(weather="other")
    operators.water.add_sky_and_camera()
    assert (zenith(), lamp.water_hour) == (0, pytest.approx(19))
    with pytest.raises(RuntimeError, match="nearest names are: Other"):
        operators.water.set_weather(weather="Otter")
    import_water(path, ImportOptions(weather="Default"))
    operators.water.add_sky_and_camera(time=12)
    assert zenith() == 2


def test_each_scene_has_its_own_time(lamp, empty_scene):
    other = bpy.data.scenes.new("Other")
    other.world = empty_scene.world
    sun.set_hour(sky.add_sky(other), 23)
    assert other.world != empty_scene.world
    assert seen_towards(HIGH_UP, 0, 85)[2] == pytest.approx(0.42, abs=0.02)


def test_the_sky_of_the_first_release_learns_the_time(operators):
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / "format-1.blend"), use_scripts=False)
    worlds = census()["worlds"]
    operators.water.set_time(time="NIGHT")
    # It had no stamp, so the artist may have edited it.
    assert census()["worlds"] == sorted([*worlds, "Water Sky Edited"])
    assert seen_towards(HIGH_UP, 0, 85).max() < 0.05
