import re
from pathlib import Path

import pytest
from builders import creation
from support import plugins

from water_import import decode
from water_import.decode import Selection, WaterError, open_source, read_water
from water_import.decode.games import GAME_OPTIONS, GAMES


def causes(source, **options):
    with open_source(source, Selection(**options)) as opened:
        return [notice.cause for notice in opened.report.warnings if "does nothing" in notice.cause]


def test_an_option_of_another_game_gives_a_warning(tmp_path):
    assert causes(plugins.VALLEY, cells=(0, 0, 1, 1), lod=1, flow_speed=3) == [
        "--cells is for Fallout 4 or Skyrim, so it does nothing for Riders Republic"
    ]
    assert causes(plugins.bay(tmp_path / "Bay.esp"), cells=(0, 0, 1, 1), ground=False, lod=1) == [
        "--lod is for Riders Republic or Shaun White Skateboarding, so it does nothing for Fallout 4"
    ]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_a_record_lists_the_options_that_its_decoder_reads(game):
    folder = Path(decode.__file__).parent / game.open.__module__.split(".")[2]
    code = "".join(file.read_text("utf-8") for file in folder.rglob("*.py"))
    assert set(re.findall(r"selection\.(\w+)", code)) & set(GAME_OPTIONS) <= set(game.options)


@pytest.fixture
def mod(tmp_path):
    touched = creation.World(0x900, "Bay", heights=(0.0, 704.0), water_type=0x800).add(0x1000, (2, 1))
    return creation.write(
        tmp_path / "mods" / "Mod.esp", creation.plugin("fallout4", touched, masters=["Base.esm"])
    )


def test_a_named_master_lends_its_water_types_and_not_its_worlds(mod, tmp_path):
    master = plugins.bay(tmp_path / "elsewhere" / "Base.esm")
    other = plugins.bay(tmp_path / "Other.esm", "skyrim")
    report = read_water(mod, Selection(masters=[master, other])).report
    assert [(body.look.name, round(body.area)) for body in report.bodies] == [
        ("BayWater", round(plugins.CELL**2))
    ]
    assert f"{other}: this master is for Skyrim, so it is not used" in map(str, report.warnings)
    with pytest.raises(WaterError, match=r"Gone\.esm: cannot be read"):
        read_water(mod, Selection(masters="Gone.esm"))
