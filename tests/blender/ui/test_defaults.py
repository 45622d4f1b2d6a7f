"""Every interface has the same defaults, and a world remembers what was asked of it."""

from dataclasses import replace

import bpy
import pytest
from builders import creation as build
from support import plugins
from support.scene import bounds, census, helpers, reopen, waters
from support.scenery import MIDDLE, ROCK, write_shore

from water_import.blender import ImportOptions, WaterError, import_water
from water_import.blender.building.survey import Survey
from water_import.cli.arguments import options_of, parse
from water_import.model.options import declared_options

#: PyNifly keeps the game's units, of which a metre has this many.
UNITS = 1 / 0.0142875


@pytest.fixture(params=["function", "operator"])
def load(request, operators):
    if request.param == "function":
        return lambda path, **given: import_water(path, ImportOptions(**given))
    return lambda path, **given: operators.import_scene.game_water(filepath=str(path), **given)


def test_the_command_line_and_the_operator_have_the_defaults_of_scripts(operators):
    assert options_of(parse(["convert", "a.esp", "-o", "a.blend"])) == ImportOptions()
    shown = operators.import_scene.game_water.get_rna_type().properties
    for name, option in declared_options().items():
        if isinstance(option.default, int | float):
            assert shown[name].default == pytest.approx(option.default), name


def test_scenery_and_a_sky_come_unasked(load, tmp_path):
    load(write_shore(tmp_path, [build.reference(0xA00, ROCK, MIDDLE)]))
    assert len(helpers("scenery")) == 1
    assert [light.type for light in bpy.data.lights if light.type == "SUN"]
    assert bpy.context.scene.world


def test_a_world_that_declined_scenery_and_a_sky_gets_none_until_they_are_stated(load, tmp_path):
    path = write_shore(tmp_path, [build.reference(0xA00, ROCK, MIDDLE)])
    load(path, scenery=False, sky=False)
    load(path)
    assert (helpers("scenery"), bpy.context.scene.world) == ([], None)
    load(path, scenery=True)
    assert len(helpers("scenery")) == 1


def test_the_artists_own_world_stays(load, bay):
    world = bpy.context.scene.world = bpy.data.worlds.new("Mine")
    load(bay)
    assert bpy.context.scene.world == world


@pytest.mark.parametrize("is_stored", [True, False], ids=["this release", "an earlier one"])
def test_a_world_keeps_its_line_up_until_another_is_stated(load, bay, tmp_path, is_stored):
    load(bay, horizon=False)
    metres = bounds(*waters())
    load(bay, match="pynifly", scale=2)
    if not is_stored:
        del bpy.context.scene["water_world_options"]
    reopen(tmp_path / "lined up.blend")
    load(bay, horizon=False)
    assert bounds(*waters()) == pytest.approx(metres * UNITS * 2, rel=1e-4, abs=0.01)
    load(bay, scale=1)
    assert bounds(*waters()) == pytest.approx(metres * UNITS if is_stored else metres, rel=1e-4, abs=0.01)


def test_an_option_changed_by_replace_is_stated_and_the_others_are_not():
    options = replace(ImportOptions(scale=1), clarity=3)
    assert [name for name in declared_options() if options.states(name)] == ["scale", "clarity"]


def test_damage_that_leaves_no_water_fails_and_changes_nothing(load, bay):
    data = bytearray(plugins.bay(bay).read_bytes())
    bay.write_bytes(data[: data.index(b"WATR") + 30])
    before = census()
    with pytest.raises((WaterError, RuntimeError), match="no water remains"):
        load(bay)
    assert census() == before


def test_the_dialog_knows_of_a_missing_master_before_importing(samples):
    mod = samples / "creation-engine/skyrim/SeaofGhosts.esp"
    assert "skyrim.esm" in map(str.casefold, Survey([str(mod)], ImportOptions()).missing_files)
    assert Survey([str(plugins.VALLEY)], ImportOptions()).missing_files == ()
