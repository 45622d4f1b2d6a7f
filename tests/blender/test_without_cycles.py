"""Cycles is an add-on that an artist who renders in EEVEE may have switched off."""

import addon_utils
import bpy
import pytest
from builders import creation as build
from support.scenery import FALL, MIDDLE, ROCK, write_shore

from water_import.blender.shots.preview import use_cycles
from water_import.model import WaterError


@pytest.fixture(autouse=True)
def _cycles_off(empty_scene):
    addon_utils.disable("cycles", default_set=True)
    assert not hasattr(empty_scene, "cycles")
    yield
    addon_utils.enable("cycles", default_set=True)


def test_a_shore_is_imported_and_filmed_from_under_the_water(tmp_path, operators):
    path = write_shore(tmp_path, [build.reference(0x910, ROCK, MIDDLE), build.reference(0x911, FALL, MIDDLE)])
    assert operators.import_scene.game_water(filepath=str(path), horizon=False) == {"FINISHED"}
    assert operators.water.add_sky_and_camera(view="underwater") == {"FINISHED"}
    assert {"scenery", "fog", "camera"} <= {obj.get("water_helper") for obj in bpy.context.scene.objects}


def test_what_renders_says_what_to_switch_on(empty_scene):
    with pytest.raises(WaterError, match=r"needs Cycles.*Add-ons"):
        use_cycles(empty_scene, (8, 8), 1)
