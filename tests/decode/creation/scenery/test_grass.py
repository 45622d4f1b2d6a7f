"""The games' grass: its records, and where the ground says that it grows."""

import pytest
from builders.creation import named, record, sub
from builders.creation_grass import LEANS, SCALES_EVENLY, grass
from support.creation import CELL, UNIT, decode, helper, warnings
from support.meadow import GRASS, write_meadow
from support.scenery import with_role

from water_import.decode.creation.files.plugin import Plugin
from water_import.decode.creation.scenery.grass import habitat_of
from water_import.decode.creation.water import grass_paint
from water_import.model import Report


def read(folder, *grasses, scenery=True, **values):
    contents = decode(write_meadow(folder, *grasses, **values), scenery=scenery, horizon=False)
    return contents, with_role(contents, "plants")


def test_a_real_skyrim_record_gives_its_known_values(samples):
    plugin = Plugin(samples / "creation-engine" / "skyrim" / "AllRecords.esp", Report("skyrim"))
    ((start, end),) = plugin.top_groups[b"GRAS"]
    offset = next(offset for tag, _, _, offset, _ in plugin.entries(start, end) if tag == b"GRAS")
    habitat = habitat_of(plugin.fields(offset))
    assert habitat.density * CELL**2 == pytest.approx(560, abs=1)
    assert (habitat.least_slope, habitat.most_slope, habitat.lowest, habitat.lean) == (0, 45, 0, 1)
    assert habitat.height_variety == habitat.width_variety == pytest.approx(0.3)


@pytest.mark.parametrize("game", ["fallout4", "skyrim"])
def test_a_grass_grows_where_its_texture_is_painted(tmp_path, game):
    contents, (found,) = read(tmp_path, grass(GRASS, "Tall", side=5, flags=SCALES_EVENLY | LEANS), game=game)
    ground = helper(contents, "ground")
    north, marks = ground.world_positions[:, 1] / CELL, ground.mesh.attributes[found.habitat.cover]
    assert set(marks[north > 0.51]) == {1}
    assert set(marks[north < 0.49]) == {0}
    assert found.name == "Tall"
    # The least bin is 20 units.
    assert found.habitat.density * CELL**2 == pytest.approx(0.5 * (4096 / 20) ** 2)


@pytest.mark.parametrize(
    ("rule", "allowed"),
    list(enumerate(["-1 1 3", "1", "-3", "-1", "-3 3", "-1 1", "-3 -1 1", "-1 1 3"])),
)
def test_each_water_rule_allows_its_heights(tmp_path, rule, allowed):
    habitat = read(tmp_path, grass(GRASS, "Reed", rule=rule, distance=round(2 / UNIT)))[1][0].habitat
    grows = [h for h in (-3, -1, 1, 3) if habitat.lowest <= h <= habitat.highest and abs(h) >= habitat.gap]
    assert grows == list(map(int, allowed.split()))


def test_a_texture_gives_only_its_first_three_grasses(tmp_path):
    _, found = read(tmp_path, *(grass(GRASS + number, f"G{number}") for number in range(4)))
    assert [one.name for one in found] == ["G0", "G1", "G2"]


def test_there_is_none_without_scenery_or_where_the_world_forbids_it(tmp_path):
    assert not read(tmp_path, grass(GRASS, "Tall"), scenery=False)[1]
    assert not read(tmp_path, grass(GRASS, "Tall"), extra=sub("DATA", b"\x80"))[1]


@pytest.mark.parametrize(
    "damaged",
    [
        grass(GRASS, "Bad", rule=8),
        grass(GRASS, "Bad", side=float("nan")),
        record("GRAS", GRASS, named("Bad"), sub("DATA", b"\1\2")),
        record("GRAS", GRASS, named("Bad")),
    ],
    ids=["rule", "number", "short", "absent"],
)
def test_a_damaged_grass_is_reported_and_the_others_come(tmp_path, damaged):
    contents, found = read(tmp_path, damaged, grass(GRASS + 1, "Good"))
    assert [one.name for one in found] == ["Good"]
    assert len(contents.report.skipped) == 1


def test_grasses_past_the_limit_are_told_of(tmp_path, monkeypatch):
    monkeypatch.setattr(grass_paint, "MAX_GRASSES", 1)
    contents, found = read(tmp_path, grass(GRASS, "One"), grass(GRASS + 1, "Two"))
    assert len(found) == 1
    assert any("1 rarest of its 2 grasses" in text for text in warnings(contents))
