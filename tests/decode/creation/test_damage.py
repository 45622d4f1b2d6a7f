"""Damaged files give a clear error or lose only what is damaged."""

import json
import struct
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from support.creation import (
    LAKE,
    POND,
    WORLD,
    bodies,
    cells_by_water,
    decode,
    island,
    mutations,
    new_world,
    write_master,
    write_mod,
)

from water_import.decode import open_source
from water_import.decode.creation.archives import open_archive
from water_import.decode.creation.dds import dds_pixels
from water_import.decode.creation.nif import water_shapes
from water_import.model import DamagedDataError, Progress, Selection, WaterError


def raw(tag, form, data, flags=0):
    return struct.pack("<4sIII8x", tag, len(data), flags, form) + data


def row_of_cells(count, damaged=b""):
    world = new_world()
    for x in range(count):
        world.add(0x1000 + 2 * x, (x, 0), build.land(0x1001 + 2 * x, 0), damaged * (x == 1))
    return world


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a plugin"),
        (b"TES4\x10", "ends inside its header"),
        (raw(b"TES4", 0, b""), "lacks the HEDR"),
        (raw(b"TES4", 0, b"HEDR\xff\0ab"), "TES4 header: its 'HEDR' field runs past"),
        (build.plugin("", header=(7.0, 44)), "version 7, form 44"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_plugin(tmp_path, data, said):
    with pytest.raises(WaterError, match=f"Mod.esp: .*{said}"):
        decode(build.write(tmp_path / "Mod.esp", data))


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (raw(b"CELL", 0x999, b"\x40\0\0\0junk", build.COMPRESSED), "compressed data is damaged"),
        (
            raw(b"CELL", 0x999, b"\x08\0\0\0" + zlib.compress(bytes(10**7)), build.COMPRESSED),
            "stated 8 bytes",
        ),
        (
            raw(b"CELL", 0x999, b"\xff\xff\xff\xff" + zlib.compress(bytes(99)), build.COMPRESSED),
            "past the limit",
        ),
        (raw(b"CELL", 0x999, b"XCLC\xff\0abc"), "runs past its end"),
        (raw(b"CELL", 0x999, bytes(60_000)), "more than 1024"),
        (build.record("CELL", 0x999, build.sub("XCLC", b"abc")), "XCLC is shorter than 8"),
        (build.cell(0x999, (2**31 - 1, 0)), "grid position"),
    ],
    ids=range(7),
)
def test_a_damaged_cell_is_skipped(tmp_path, record, said):
    world = row_of_cells(2)
    world.cells.insert(1, ((0, 1), record))
    report = decode(write_master(tmp_path, world)).report
    assert cells_by_water(report.bodies) == {(450, "Sea"): 2}
    (skipped,) = report.skipped
    assert (Path(skipped.file).name, skipped.place[:13]) == ("Fallout4.esm", "CELL 00000999")
    assert said in skipped.cause


@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.parametrize(
    "record",
    [
        build.record("LAND", 0x999, build.sub("VHGT", bytes(100))),
        build.record("LAND", 0x999, build.packed("VHGT", "f1092x", float("nan"))),
        raw(b"LAND", 0x999, b"\x40\0\0\0junk", build.COMPRESSED),
        build.reference(0x999, POND, (float("nan"), 0, 0)),
        build.reference(0x999, POND, scale=0),
        struct.pack("<4sI16x", b"REFR", 2**32 - 1),
        bytes(240),
    ],
    ids=range(7),
)
def test_damage_inside_a_cell_leaves_its_water(tmp_path, count, record):
    report = decode(write_master(tmp_path, row_of_cells(count, record)), horizon=False, ground=False).report
    assert cells_by_water(report.bodies) == {(450, "Sea"): count}
    assert len(report.skipped) == 1


def test_a_damaged_override_or_plugin_leaves_the_earlier_values(tmp_path, private_home):
    write_master(tmp_path, row_of_cells(1))
    junk = [raw(tag, form, b"EDID\xff\xff") for tag, form in ((b"WATR", 0x18), (b"CELL", 0x1000))]
    write_mod(tmp_path / "Mod.esp", junk[0], new_world(cells=[((0, 0), junk[1])]))
    build.write(tmp_path / "Empty.esp", b"")
    build.write(private_home / "Fallout4/plugins.txt", "*Mod.esp\n*Empty.esp")
    report = decode(tmp_path).report
    assert (cells_by_water(report.bodies), len(report.skipped)) == ({(450, "Sea"): 1}, 3)


def test_a_cut_off_file_gives_what_came_before_the_cut(tmp_path):
    path = write_master(tmp_path, row_of_cells(5))
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"CELL") + 30])
    report = decode(path).report
    assert cells_by_water(report.bodies) == {(450, "Sea"): 4}
    assert report.skipped


def test_deep_nesting_needs_no_stack(tmp_path):
    depth = 20_000
    nest = b"".join(struct.pack("<4sIIi8x", b"GRUP", 24 * (depth - at), 0, 9) for at in range(depth))
    assert len(bodies(write_master(tmp_path, row_of_cells(2, nest)))) == 1


def test_cells_scattered_too_far_for_a_horizon(tmp_path):
    world = new_world()
    for at in range(130):
        world.add(0x1000 + at, (200 * at, -200 * at))
    contents = decode(write_master(tmp_path, world))
    assert (len(contents.report.bodies), contents.helpers) == (130, [])


def test_mutated_plugins(tmp_path):
    ponds = [
        build.reference(0x910, POND, (900, 900, 450), (0, 0, 1), scale=2, parent=(0x911, 0)),
        build.reference(0x911, POND, (0, 900, 450), current=((1, 0, 0), (0, 0, 1))),
    ]
    world = new_world().add(0x900, (0, 0), build.land(0x901, -8000), *ponds, flags=0)
    world.add(0x902, (1, 0), height=8, water_type=LAKE, current=((1, 0, 0), (0, 0, 1)), flags=0)
    child = build.World(0x903, "Child", parent=WORLD, inherits=9).add(0x904, (0, 0))
    room = build.cell(
        0x905, None, build.reference(0x912, POND, (0, 0, 9)), editor_id="Room", height=9, flags=0
    )
    path = write_master(tmp_path, world, child, room)
    outcomes = set()
    for data in mutations(path.read_bytes(), 100):
        path.write_bytes(data)
        try:
            contents = decode(path)
        except WaterError:
            outcomes.add("refused")
            continue
        json.dumps(contents.report.as_json(), allow_nan=False)
        for body in contents.report.bodies:
            assert np.isfinite(body.mesh.attributes["flow"]).all()
        outcomes.add("skipped" if contents.report.skipped else "read")
    assert outcomes == {"refused", "skipped", "read"}


@pytest.mark.parametrize("edition", [assets.ORIGINAL, assets.SPECIAL_EDITION, assets.FALLOUT4])
def test_mutated_meshes(edition):
    for data in mutations(assets.wedge_nif(edition), 400):
        with suppress(DamagedDataError):
            assert np.isfinite(water_shapes(data).positions).all()


def test_mutated_textures():
    for data in mutations(assets.plain_dds(side=2), 400):
        with suppress(DamagedDataError):
            assert dds_pixels(data).size <= 2 * len(data)


@pytest.mark.parametrize(
    "archive",
    [
        assets.ba2({"a/b.c": b"data" * 9}),
        assets.ba2({"a/b.c": (4, 4, 71, bytes(8))}),
        assets.ba2({"a/b.c": (4, 4, 71, bytes(8))}, names=False),
        assets.bsa({"a/b.c": b"data" * 9}, embed_names=True),
        assets.bsa({"a/b.c": b"data" * 9}, version=104),
    ],
    ids=range(5),
)
def test_mutated_archives(tmp_path, archive):
    for data in mutations(archive, 200):
        with suppress(DamagedDataError):
            assert len(open_archive(build.write(tmp_path / "archive", data)).read("a/b.c") or b"") < 400


def test_mutated_lists_and_string_tables(tmp_path):
    write_master(tmp_path / "Game/Data", new_world(name=7).add(0x900, (0, 0)), flags=build.LOCALIZED)
    files = {
        "ModOrganizer.ini": b"gamePath=@ByteArray(Game)\nselected_profile=@ByteArray(\\x50)\n",
        "profiles/P/modlist.txt": b"+A\n-B\n",
        "profiles/P/plugins.txt": "*A.esp\n".encode("utf-16"),
        "mods/A/Strings/Fallout4_en.STRINGS": assets.string_table({7: "Name"}),
    }
    for name, original in files.items():
        build.write(tmp_path / name, original)
    assert decode(tmp_path).report.worlds[0].display_name == "Name"
    for name, original in files.items():
        for data in mutations(original, 30):
            build.write(tmp_path / name, data)
            with suppress(WaterError):
                assert len(decode(tmp_path, horizon=False).report.bodies) == 1
        build.write(tmp_path / name, original)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mapped files")
@pytest.mark.parametrize("steps", [0, 3, 6, None])
def test_closing_releases_every_file_even_in_mid_read(tmp_path, steps):
    world = new_world(extra=build.sub("OFST", bytes(300_000))).add_terrain(0x1000, (0, 0), island(2, 2))
    path = write_master(tmp_path, world)
    with open_source(path) as source:
        items = source.read(Selection())
        fractions = [item.fraction for item in islice(items, steps) if isinstance(item, Progress)]
        assert str(path) in Path("/proc/self/maps").read_text()
    assert str(path) not in Path("/proc/self/maps").read_text()
    assert fractions == sorted(fractions)
