import bpy
import pytest
from support import plugins
from support.plugins import CELL
from support.scene import area, bounds, census, helpers, waters

from water_import.blender.building.survey import Survey
from water_import.blender.ui.options import shown_options
from water_import.model import ImportOptions


def test_the_operator_imports_and_selects_the_water(operators, bay):
    assert operators.import_scene.game_water(filepath=str(bay)) == {"FINISHED"}
    assert bpy.context.selected_objects == waters("Bay")
    assert helpers("ground")
    assert operators.water.show_report.poll()


def test_several_files_and_options(operators, bay, tmp_path):
    other = plugins.bay(tmp_path / "Other.esp", corner=(9, 9), pond=False)
    files = [{"name": bay.name}, {"name": other.name}]
    operators.import_scene.game_water(
        directory=str(tmp_path), files=files, ground=False, names="pond; nothing"
    )
    assert [water.name[:9] for water in waters()] == ["PondWater"]
    assert not helpers("ground")


@pytest.mark.parametrize(
    "choice",
    [
        {"cells": (3, 1, 3, 1)},
        {"area": "REGION", "region": (3.8 * CELL, 1.2 * CELL, 3.2 * CELL, 1.8 * CELL)},
        {"area": "CURSOR", "radius": 5},
        {"area": "SELECTED"},
    ],
)
def test_each_way_of_choosing_an_area(operators, bay, empty_scene, choice):
    empty_scene["water_offset"] = (100.0, 0.0, 0.0)
    empty_scene.cursor.location = ((3.5 * CELL - 100) * 2, 1.5 * CELL * 2, 0)
    bpy.ops.mesh.primitive_cube_add()
    operators.import_scene.game_water(filepath=str(bay), scale=2, **choice)
    assert area(*waters()) == pytest.approx(4 * CELL**2)
    assert bounds(*waters())[0, :2] == pytest.approx(((3 * CELL - 100) * 2, CELL * 2), abs=1e-3)


@pytest.mark.parametrize(
    ("choice", "message"),
    [({"worlds": "Bey"}, "nearest names are: Bay"), ({"area": "SELECTED"}, "select the")],
)
def test_a_wrong_choice_is_a_message(operators, bay, choice, message):
    before = census()
    with pytest.raises(RuntimeError, match=message) as caught:
        operators.import_scene.game_water(filepath=str(bay), **choice)
    assert "Traceback" not in str(caught.value)
    assert census() == before


def test_a_survey_lists_worlds_and_then_draws_a_map(bay):
    survey = Survey([str(bay)], ImportOptions())
    assert (survey.title, [(w.name, w.holds["cell"]) for w in survey.worlds]) == (
        "Fallout 4",
        [("Bay", 6), ("Pond", 1)],
    )
    survey.start_map("Pond", ImportOptions())
    while survey.advance():
        pass
    assert survey.map.raster.corner == pytest.approx(-0.03 * CELL)


def test_a_survey_of_a_bad_file_holds_the_message(tmp_path):
    assert "no such file" in Survey([str(tmp_path / "Gone.esp")], ImportOptions()).error


def test_an_option_of_another_game_shows_while_it_is_set():
    assert "lod" not in shown_options("skyrim", ImportOptions())["Geometry"]
    assert "Riders Republic" not in shown_options("skyrim", ImportOptions())
    assert shown_options("skyrim", ImportOptions(flow_speed=5))["Riders Republic"] == ["flow_speed"]
    assert "game" in shown_options("", ImportOptions())["Fallout 4 and Skyrim"]
