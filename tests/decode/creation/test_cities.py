"""Walled cities, which are worlds of their own inside another."""

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support.creation import CELL, POND, UNIT, WORLD, decode, new_world, warnings, write_master
from support.rays import crossed, lands, waters
from support.scenery import with_role

STAND_IN, HOUSE, FARM, PAINTED_FARM = 0x810, 0x811, 0x812, 0x813
WHITERUN, DIAMOND_CITY = 0x7F, 0x16


def write_city(folder, inherits=WHITERUN, marker_inside=True, **city_values):
    """Three cells of plain. The city stands in the first; it has nothing or a poor copy in the others."""
    build.write(folder / "meshes/box.nif", scenery.box_nif())
    build.write(folder / "textures/stone.dds", assets.plain_dds())
    marker = [build.marker(0xA10, "Gatetown", (2000, 2000, 0))]
    stand_ins = [build.reference(0x920 + at, STAND_IN, (2000, 2000, 0)) for at in range(3)]
    farms = [build.reference(0x930 + at, FARM, (10000, 2000, 0)) for at in range(30)]
    plain = new_world(0.0).add(
        0x900, (0, 0), build.land(0x901, -280), *stand_ins, build.reference(0x928, POND, (900, 900, 700))
    )
    plain.add(0x902, (1, 0), build.land(0x903, -280), build.reference(0x929, FARM, (6000, 2000, 0)))
    plain.add(0x904, (2, 0), build.land(0x905, -280), *farms)
    plain.add_persistent(0x9FF, build.reference(0x92A, STAND_IN, (99, 99, 0)), *marker * (not marker_inside))
    city = build.World(0xA00, "CityWorld", "Gatetown", parent=WORLD, inherits=inherits, **city_values)
    city.add(
        0xA01, (0, 0), build.land(0xA02, -80), build.reference(0xA03, HOUSE, (2000, 2000, 0)), height=140
    )
    city.add(0xA04, (1, 0)).add(0xA05, (2, 0), build.reference(0xA06, PAINTED_FARM, (10000, 2000, 0)))
    city.add_persistent(0xAFF, *marker * marker_inside)
    names = "StandIn", "House", "Farm", "PaintedFarm"
    return write_master(
        folder, *(scenery.base(STAND_IN + at, name, "box.nif") for at, name in enumerate(names)), plain, city
    )


def shown(contents):
    return {one.name.split()[0] for one in with_role(contents)}


def in_units(heights):
    return np.round(np.array(heights) / UNIT).tolist()


@pytest.mark.parametrize("marker_inside", [True, False])
@pytest.mark.parametrize(
    "choice",
    [
        {"place": "Gatetown"},
        {"place": "Gatetown", "worlds": "Wilds"},
        {"place": "Gatetown", "worlds": "CityWorld"},
        {"worlds": "CityWorld"},
        {"worlds": ("Wilds", "CityWorld")},
    ],
    ids=str,
)
def test_a_city_comes_with_its_country_and_without_stand_ins(tmp_path, choice, marker_inside):
    contents = decode(write_city(tmp_path, marker_inside=marker_inside), **choice)
    assert (shown(contents), warnings(contents)) == ({"House", "Farm"}, [])
    for x, water in ((13, 140), (CELL + 13, 0), (2 * CELL + 13, 0)):
        assert [in_units(crossed(one(contents), x, 13)) for one in (lands, waters)] == [[-280], [water]]


def test_a_city_with_land_of_its_own_or_with_none(tmp_path):
    contents = decode(write_city(tmp_path, DIAMOND_CITY), place="Gatetown")
    assert [in_units(crossed(lands(contents), x, 13)) for x in (13, CELL + 13)] == [[-80], [-280]]
    contents = decode(
        write_city(tmp_path, DIAMOND_CITY, extra=build.packed("DATA", "B", 0x10)), place="Gatetown"
    )
    assert (shown(contents), crossed(lands(contents), 13, 13)) == ({"House", "Farm"}, [])
    assert in_units(crossed(lands(contents), CELL + 13, 13)) == [-280]


def test_the_outer_world_lists_the_city_and_keeps_it_once_the_scene_has_it(tmp_path):
    path = write_city(tmp_path)
    alone = decode(path, worlds="Wilds")
    assert (shown(alone), [one.name for one in alone.report.places]) == ({"StandIn", "Farm"}, ["Gatetown"])
    first = decode(path, place="Gatetown", radius=10)
    second = decode(path, worlds="Wilds", cells=(0, 0, 1, 0), imported=first.report.areas)
    assert shown(second) == {"House", "Farm"}


def test_a_world_that_only_shares_its_parents_map_is_no_city(tmp_path):
    assert shown(decode(write_city(tmp_path, inherits=0x4), place="Gatetown")) == {"House", "PaintedFarm"}
