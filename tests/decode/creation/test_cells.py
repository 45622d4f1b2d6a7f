"""Which cells have water, at what height and of what type."""

import struct

import numpy as np
import pytest
from builders import creation as build
from support.creation import (
    CELL,
    LAKE,
    POND,
    UNIT,
    WORLD,
    bodies,
    cells_by_water,
    decode,
    helper,
    new_world,
    warnings,
    write_master,
    write_mod,
)

from water_import.decode import open_source
from water_import.model import WaterError, World


def block(side, first=0):
    world = new_world()
    for index, (x, y) in enumerate(np.ndindex(side, side)):
        world.add(0x1000 + index, (first + x, first + y))
    return world


@pytest.mark.parametrize(
    ("bits", "height"),
    [
        (0x7F7FFFFF, 450),
        (0x4F7FFFC9, 450),
        (0x4F7FFFFC, 450),
        (0x7FC00000, 450),
        (None, 450),
        (0, 0),
        (0xC3480000, -200),
        (0xCF000000, None),
        (0xFF7FFFFF, None),
    ],
)
def test_height_markers(tmp_path, bits, height):
    stated = bits if bits is None else struct.unpack("<f", struct.pack("<I", bits))[0]
    contents = decode(write_master(tmp_path, new_world().add(0x900, (-3, 2), height=stated)))
    if height is None:
        assert not contents.report.bodies
        assert contents.report.counts["cells whose water is marked invisible"] == 1
    else:
        (body,) = contents.report.bodies
        corners = [(-3 * CELL, 2 * CELL, height * UNIT), (-2 * CELL, 3 * CELL, height * UNIT)]
        np.testing.assert_allclose(body.bounds, corners, atol=1e-4)


def test_dry_ignored_and_persistent_cells_have_no_plane(tmp_path):
    world = new_world().add(0x900, (1, 0), has_water=False, height=5).add(0x901, (2, 0), flags=build.IGNORED)
    assert not bodies(write_master(tmp_path, world.add_persistent(0x902)))


@pytest.mark.parametrize(
    ("inherits", "wanted"), [(0, (70, "Lake")), (1, (450, "Lake")), (8, (70, "Sea")), (9, (450, "Sea"))]
)
def test_height_and_type_follow_their_own_parent_flags(tmp_path, inherits, wanted):
    middle = build.World(0x900, "Middle", heights=None, parent=WORLD, inherits=9)
    child = build.World(0x901, "Child", None, (0, 70), LAKE, 0x900, inherits).add(0x902, (0, 0))
    assert cells_by_water(bodies(write_master(tmp_path, new_world(), middle, child))) == {wanted: 1}


def test_the_chain_ends_in_the_engines_defaults_even_in_a_ring(tmp_path):
    first = build.World(0x900, "First", heights=None, parent=0x901, inherits=9).add(0x902, (0, 0))
    second = build.World(0x901, "Second", heights=None, parent=0x900, inherits=9)
    assert cells_by_water(bodies(write_master(tmp_path, first, second))) == {(0, "Sea"): 1}


def test_a_height_in_a_missing_master_must_be_given(tmp_path):
    child = build.World(0x1000900, "Child", heights=None, parent=WORLD, inherits=9)
    path = write_mod(tmp_path / "Mod.esp", child.add(0x1000901, (0, 0)).add(0x1000902, (1, 0), height=9))
    contents = decode(path)
    assert [body.facts["height"] for body in contents.report.bodies] == [9]
    assert any("Fallout4.esm" in text and "--default-height" in text for text in warnings(contents))
    assert [body.facts["height"] for body in bodies(path, default_height=-70)] == [-70, 9]


def test_the_last_record_wins_whole_and_a_partial_one_changes_nothing(tmp_path):
    world = new_world()
    for x in range(4):
        world.add(0x900 + x, (2 * x, 0), height=100 + x, water_type=LAKE)
    master = write_master(tmp_path, world)
    changes = new_world(flags=build.PARTIAL).add(0x900, (0, 0)).add(0x901, (2, 0), flags=build.DELETED)
    changes.add(0x902, (4, 0), flags=build.PARTIAL)
    found = bodies([master, write_mod(tmp_path / "Mod.esp", changes)])
    assert [(body.facts["height"], body.look.name, body.facts["plugin"]) for body in found] == [
        (450, "Sea", "Mod.esp"),
        (102, "Lake", "Fallout4.esm"),
        (103, "Lake", "Fallout4.esm"),
    ]


@pytest.mark.parametrize(
    ("values", "wanted"), [({"heights": None}, {(450, "Sea"): 1}), ({"flags": build.DELETED}, {})]
)
def test_an_overridden_worldspace(tmp_path, values, wanted):
    master = write_master(tmp_path, block(1))
    assert cells_by_water(bodies([master, write_mod(tmp_path / "Mod.esp", new_world(**values))])) == wanted


def test_form_ids_are_mapped_through_each_files_own_masters(tmp_path):
    write_master(tmp_path, block(1))
    write_mod(tmp_path / "OTHER.ESM")
    write_mod(tmp_path / "waters.esl", build.water(0x1000001, "Low Id", build.fallout4_visual()))
    world = new_world().add(0x1000, (0, 0), water_type=0x2000001)
    contents = decode(write_mod(tmp_path / "Mod.esp", world, masters=["Other.esm", "Waters.ESL"]))
    assert contents.report.bodies[0].look.name == "Low Id"
    assert not warnings(contents)


def test_two_cells_made_at_one_place_give_one_plane(tmp_path):
    master = write_master(tmp_path, block(1))
    mod = write_mod(tmp_path / "Mod.esp", new_world().add(0x1000900, (0, 0), height=7))
    assert cells_by_water(bodies([master, mod])) == {(7, "Sea"): 1}


def test_an_oversized_field_is_stepped_over(tmp_path):
    large = build.sub("OFST", bytes(70_000))
    fields = (
        build.packed("XCLC", "2i", 0, 0),
        large,
        build.sub("DATA", b"\2"),
        build.packed("XCWT", "I", LAKE),
    )
    world = new_world(extra=large, cells=[((0, 0), build.record("CELL", 0x900, *fields))])
    assert cells_by_water(bodies(write_master(tmp_path, world))) == {(450, "Lake"): 1}


def test_a_mod_brings_only_what_it_touches_unless_the_world_is_asked_for(tmp_path):
    write_master(tmp_path, block(3))
    mod = write_mod(tmp_path / "Mod.esp", new_world().add(0x1000, (0, 0)))
    for options, cells in (
        ({}, 1),
        ({"worlds": "wilds"}, 9),
        ({"worlds": "Wilds", "whole_worlds": False}, 1),
    ):
        contents = decode(mod, **options)
        assert cells_by_water(contents.report.bodies) == {(450, "Sea"): cells}
        assert bool(helper(contents, "horizon")) == (cells == 9)


@pytest.mark.parametrize(
    ("options", "cell_range"),
    [
        ({"cells": (-9, -1, 0, 8)}, [-9, -1, 0, 8]),
        ({"cells": (9, 9, 99, 99)}, [9, 9, 9, 9]),
        ({"region": (-1, 0, 2 * CELL, CELL + 1)}, [-1, 0, 1, 1]),
        ({"region": (0, 0, 500, 500), "cells": (-5, -5, 2, 3)}, [0, 0, 2, 3]),
    ],
)
def test_a_range_of_cells(tmp_path, options, cell_range):
    contents = decode(write_master(tmp_path, block(20, first=-10)), horizon=False, **options)
    (body,) = contents.report.bodies
    assert body.facts["cell_range"] == cell_range
    np.testing.assert_allclose(body.bounds[:, :2].ravel() / CELL, np.add(cell_range, (0, 0, 1, 1)), atol=1e-5)
    assert not contents.helpers


def test_a_whole_lake_keeps_its_id_and_a_cut_sea_does_not(tmp_path):
    master = write_master(tmp_path, block(6))
    paths = [master, write_mod(tmp_path / "Mod.esp", new_world().add(0x1007, (1, 1), water_type=LAKE))]
    (sea, lake), (part, same_lake) = bodies(paths), bodies(paths, cells=(0, 0, 3, 3))
    assert lake.id == same_lake.id == "fallout4:cell:00003c:fallout4.esm:1,1"
    assert sea.id != part.id


def test_the_listing_says_what_each_world_holds(tmp_path):
    world = block(2).add_persistent(0x900, build.reference(0x901, POND))
    rooms = [
        build.cell(
            0x902, None, build.reference(0x903, POND), editor_id="Cave", name="A Cave", has_water=False
        ),
        build.cell(0x904, editor_id="Dry", has_water=False),
        build.cell(0x905, editor_id="wilds", height=0),
    ]
    write_master(tmp_path, world, *rooms)
    with open_source(write_mod(tmp_path / "Mod.esp", rooms[2])) as source:
        assert source.worlds() == [
            World("Wilds", holds={"cell": 4, "placed": 1}, touched=False),
            World("Cave", "A Cave", True, {"placed": 1}, touched=False),
            World("wilds 000905:Fallout4.esm", "", True, {"interior": 1}),
        ]
        assert [path.name for path in source.files()] == ["Fallout4.esm", "Mod.esp"]


def test_an_unknown_world_is_answered_with_the_nearest_names(tmp_path):
    with pytest.raises(WaterError, match="nearest names are: Wilds"):
        decode(write_master(tmp_path, block(1)), worlds="Wild")


@pytest.mark.parametrize(
    ("game", "height", "has_plane"), [("fallout4", 96, True), ("fallout4", 0, False), ("skyrim", 96, False)]
)
def test_interior_planes(tmp_path, game, height, has_plane):
    furniture = [build.reference(0x901, 0xA00, (-1000, 0, 0)), build.reference(0x902, 0xA00, (3000, 500, 9))]
    furniture += [build.reference(0x903, 0xA00, (90000, 0, -30000), flags=build.DISABLED)]
    path = write_master(
        tmp_path, build.cell(0x900, None, *furniture, editor_id="Cellar", height=height), game=game
    )
    report = decode(path).report
    assert (len(report.bodies), report.counts.total()) == (has_plane, not has_plane)
    (plane,) = bodies(path, interior_planes=True)
    assert (plane.kind, plane.world, plane.look.name) == ("interior", "Cellar", "Sea")
    assert "depth" not in plane.mesh.attributes
    np.testing.assert_allclose(plane.bounds / UNIT, [(-1512, -512, height), (3512, 1012, height)], atol=0.01)
