import json
import math

import pytest
from builders import creation as build
from builders import creation_weather as sky
from support.plugins import UNIT

from water_import.decode import Selection, WaterError, read_water
from water_import.decode.creation.water import climates

CLEAR, FAIR, STORM, MIST = range(0x800, 0x804)
WEATHERS = [
    sky.weather(CLEAR, "Clear"),
    sky.weather(FAIR, "Fair"),
    sky.weather(STORM, "Storm", sky.RAIN),
    sky.weather(MIST, "Mist", sky.CLOUDY),
]


def read(folder, *records, regions=(), **options):
    world = build.World(0x900, "Coast", extra=sky.in_climate(0x810))
    world.add(0x901, (0, 0), extra=sky.in_regions(*regions) if regions else b"")
    child = build.World(0x902, "Town", parent=0x900, inherits=0x10).add(0x903, (0, 0))
    path = build.write(folder / "Mod.esp", build.plugin("skyrim", *WEATHERS, *records, world, child))
    return read_water(path, Selection(**options)).report


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ({STORM: 60, CLEAR: 10, FAIR: 30}, "Fair"),
        ({STORM: 30, MIST: 70, CLEAR: 0}, "Mist"),
        ({0x999: 90, STORM: 10}, "Storm"),
        ({}, "Default"),
    ],
)
def test_a_world_and_its_child_take_the_likeliest_pleasant_weather(tmp_path, chances, expected):
    report = read(tmp_path, sky.climate(0x810, chances))
    assert report.climates == dict.fromkeys(("Coast", "Town"), (expected, 7, 19))


def test_the_region_of_highest_priority_that_has_weather_comes_first(tmp_path):
    regions = [sky.region(0x820, {FAIR: 9}, 40), sky.region(0x821, {MIST: 1}, 60), sky.region(0x822, {}, 90)]
    report = read(tmp_path, sky.climate(0x810, {CLEAR: 100}), *regions, regions=(0x820, 0x821, 0x822))
    assert {one["name"]: one["worlds"] for one in report.as_json()["weathers"] if one["worlds"]} == {
        "Mist": ["Coast"],
        "Clear": ["Town"],
    }


def test_another_weather_can_be_named(tmp_path):
    assert read(tmp_path, weather=" sTORM ").climates["Coast"] == ("Storm", 6, 18)
    with pytest.raises(WaterError, match="no weather named 'Strom'; the nearest names are: Storm"):
        read(tmp_path, weather="Strom")


def test_damaged_records_are_skipped_and_the_water_imports(tmp_path):
    short = build.record("WTHR", 0x805, build.named("Short"), build.sub("NAM0", bytes(40)))
    report = read(tmp_path, short, build.record("CLMT", 0x810, build.sub("WLST", bytes(13))))
    assert [notice.cause for notice in report.skipped] == [
        "its NAM0 holds 40 bytes of 144",
        "its list of weathers holds 13 bytes, where each takes 12",
    ]
    assert (len(report.weathers), len(report.bodies)) == (4, 2)


def test_weathers_past_the_limit_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(climates, "MAX_WEATHERS", 3)
    report = read(tmp_path)
    assert len(report.weathers) == 3
    assert any("first 3 of 4 weathers" in notice.cause for notice in report.warnings)


def listed_weathers(tree):
    """The entries of the samples' expected values that describe a weather."""
    if isinstance(tree, dict) and "editor_id" in tree and "day" in tree:
        yield tree
    elif isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from listed_weathers(child)


def test_real_weathers_of_both_games(samples):
    folder = samples / "creation-scenery"
    reports = [
        read_water(path, Selection(ground=False)).report for path in folder.glob("loose/plugins/*.es?")
    ]
    found = {weather.name: weather for report in reports for weather in report.weathers}
    expected = list(listed_weathers(json.loads((folder / "expected.json").read_bytes())))
    assert {len(found[one["editor_id"]].colors) for one in expected} == {4, 8}
    for one in expected:
        for time in ("day", "sunset"):
            rows = [tuple(one[time][row]) for row in ("sky_upper", "sky_lower", "horizon", "sunlight")]
            assert list(found[one["editor_id"]].colors[time]) == rows


def test_fog_ambient_light_and_tint_of_real_weathers(samples):
    folder = samples / "creation-atmosphere"
    expected = json.loads((folder / "expected.json").read_bytes())
    for name in ("weather/TrueStormsFO4-FarHarbor.esp", "weather/vFFP_ShrineOfHeroes.esp"):
        report = read_water(folder / name, Selection(ground=False, scenery=False, horizon=False)).report
        found = {weather.name: weather for weather in report.weathers}
        for one in expected[name]["weathers"]:
            weather, (near, far, _, _, power, _, most, _) = found[one["editor_id"]], one["fog"]
            for time in ("day", "night"):
                rows = [tuple(one[time][row]) for row in ("near_fog", "far_fog", "water_multiplier")]
                assert list(weather.air[time][:3]) == rows
            *_, below, above = weather.air["day"].ambient
            assert [list(below), list(above)] == [one["day_dalc_z_plus"], one["day_dalc_z_minus"]]
            assert round(weather.wind * 255) == one["wind_speed_byte"]
            assert weather.fog[0].most == pytest.approx(most)
            if most:
                assert weather.fog[0][:3] == pytest.approx((near * UNIT, far * UNIT, power), rel=1e-5)


@pytest.mark.parametrize("law", [(0, 900, 0, 1), (900, 900, 1, 1), (0, math.nan, 1, 1), (0, 900, 1, -1)])
def test_a_law_that_makes_no_sense_gives_no_fog(tmp_path, law):
    report = read(tmp_path, sky.weather(0x805, "Odd", extra=sky.fog(law, night=(70, 700, 0.5, 2))))
    day, night = report.weathers[-1].fog
    assert (day.most, night) == (0, pytest.approx((70 * UNIT, 700 * UNIT, 0.5, 1)))


@pytest.mark.parametrize(
    ("inherit", "template", "above", "color", "far"),
    [
        (0x000, 0x822, (9, 9, 9), (1, 2, 3), 700),
        (0x001, 0x822, (0, 90, 0), (1, 2, 3), 700),
        (0x014, 0x822, (9, 9, 9), (4, 5, 6), 1400),
        (0x7FF, 0x999, (9, 9, 9), (1, 2, 3), 700),
    ],
)
def test_an_interior_takes_from_its_template_what_it_inherits(tmp_path, inherit, template, above, color, far):
    own = sky.lighting(light=(9, 9, 9), fog_color=(1, 2, 3), law=(0, 700, 1, 1), inherit=inherit)
    theirs = sky.lighting("DATA", (50, 50, 50), fog_color=(4, 5, 6), law=(0, 1400, 1, 1))
    records = (
        build.record("LGTM", 0x822, theirs, sky.ambient(*[(0, 20, 0)] * 5, (0, 90, 0))),
        build.cell(0x910, editor_id="Cave", height=70.0, extra=own + build.packed("LTMP", "I", template)),
    )
    report = read(tmp_path, *records, worlds=("Cave",), interior_planes=True)
    room = report.weathers[-1]
    assert (report.climates["Cave"].weather, room.name, room.kind) == (
        "Inside Cave",
        "Inside Cave",
        "indoors",
    )
    assert (room.air["day"].ambient[-1], room.air["day"].far_fog) == (above, color)
    assert room.fog[0].far == pytest.approx(far * UNIT)
