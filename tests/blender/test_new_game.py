"""A new game is one file, its options and two lines: a copy of the package gets those, and nothing else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import plugins

ROOT = Path(__file__).parents[2]
IN_BLENDER = """
import json, pathlib, bpy
import water_import.blender
from water_import.blender import ImportOptions, import_water
from water_import.blender.building.survey import Survey
from water_import.blender.ui import import_dialog, options, preferences

water_import.blender.register()
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.import_scene.game_water(filepath="tub.toy", tide=2)
(tub,) = [obj for obj in bpy.data.objects if "water_id" in obj]
survey = Survey(["tub.toy"], ImportOptions())
found = {
    "tub": [tub["water_id"], (tub.matrix_world @ tub.data.vertices[0].co).z, tub.active_material.name],
    "dialog": [survey.title, [world.name for world in survey.worlds]],
    "panel": options.shown_options(survey.game, ImportOptions())["Toy Boats"],
    "other panels": list(options.shown_options("skyrim", ImportOptions())),
    "filter": bpy.ops.import_scene.game_water.get_rna_type().properties["filter_glob"].default,
    "dropped": import_dialog.WATER_FH_game_water.bl_file_extensions,
    "folder": preferences.known_folders()["toy-boats"],
    "preferences": list(preferences.WaterPreferences.bl_rna.properties.keys()),
    "looks": bpy.ops.water.add_lake.get_rna_type().properties["look"].enum_items.keys(),
    "script": import_water("tub.toy", ImportOptions(tide=3)).bodies[0].bounds[0, 2],
}
pathlib.Path("found.json").write_text(json.dumps(found))
"""

TOY_OPTIONS = """
@dataclass(frozen=True, kw_only=True)
class ToyOptions:
    tide: float = setting(0.0, "Toy Boats", "Tide", "Metres that the tide adds", limits=(0, 9))
"""


@pytest.fixture
def python(tmp_path):
    for name in ("water_import", "icons"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("samples"))
    decode = tmp_path / "water_import" / "decode"
    shutil.copy(ROOT / "tests" / "builders" / "toy_game.py", decode)
    table = (decode / "games.py").read_text()
    (decode / "games.py").write_text(table.replace("DECODERS = (\n", 'DECODERS = (\n    "toy_game",\n'))
    model = tmp_path / "water_import" / "model"
    (model / "game_options.py").write_text((model / "game_options.py").read_text() + TOY_OPTIONS)
    options = (model / "options.py").read_text().replace("class Selection(", "class Selection(ToyOptions, ")
    (model / "options.py").write_text(
        options.replace("game_options import ", "game_options import ToyOptions, ")
    )
    (tmp_path / "tub.toy").write_text("3")

    def run(*arguments, status=0):
        command = [sys.executable, *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result

    return run


def test_the_command_line_knows_it(python, tmp_path):
    def command(*arguments, **details):
        return python("-m", "water_import", *arguments, **details)

    report = json.loads(command("inspect", "tub.toy", "--tide", "1.5", "--json").stdout)
    assert (report["game"], report["bodies"][0]["bounds"]) == ("toy-boats", [[0, 0, 1.5], [3, 3, 1.5]])
    assert "--tide=1.5" in command("batch", "tub.toy", "-o", "out", "--tide", "1.5", "--dry-run").stdout
    assert "Tide must be from 0 to 9" in command("inspect", "tub.toy", "--tide", "10", status=2).stderr
    warned = command("inspect", plugins.bay(tmp_path / "Bay.esp"), "--tide", "1").stderr
    assert "--tide is for Toy Boats, so it does nothing for Fallout 4" in warned


def test_the_dialog_and_an_import_know_it(python, tmp_path, private_home):
    (install := private_home / ".steam/steam/steamapps/common/ToyBoats").mkdir(parents=True)
    python("-c", IN_BLENDER)
    found = json.loads((tmp_path / "found.json").read_text())
    assert (found["tub"], found["script"]) == (["toy:1", 2, "Bath Water"], 3)
    assert (found["dialog"], found["panel"]) == (["Toy Boats", ["Bathroom"]], ["tide"])
    assert "Toy Boats" not in found["other panels"]
    assert "*.toy" in found["filter"]
    assert ".toy" in found["dropped"]
    assert Path(found["folder"]) == install
    assert "toy_boats" in found["preferences"]
    assert "Bath Water" in found["looks"]
