"""A small file can ask for any amount of work. Each kind ends at a limit, in a refusal or a warning."""

import struct
import sys
import zlib

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from support.creation import (
    CELL,
    LAKE,
    POND,
    UNIT,
    WORLD,
    decode,
    island,
    new_world,
    warnings,
    write_master,
    write_mod,
)

from water_import.decode.creation.install import assets as asset_reader
from water_import.decode.creation.water import budget, references
from water_import.model import WaterError

MESH = "meshes/water/water1024.nif"


def ponds(count, base=POND, *, rise=0, **values):
    return [
        build.reference(0x10000 + at, base, (900, 900, 450 + rise * at), (0, 0, at), **values)
        for at in range(count)
    ]


def one_cell(*children):
    return new_world().add(0x900, (0, 0), *children)


def terraces(count):
    world = new_world()
    for x in range(count):
        world.add(0x1000 + x, (x, 0), height=x)
    return world


@pytest.mark.parametrize(
    "contents",
    [[terraces(11)], [one_cell(*ponds(10))], [build.cell(0x1000 + at, height=5) for at in range(11)]],
    ids=["cells", "placed", "interiors"],
)
def test_too_many_bodies(tmp_path, monkeypatch, contents):
    path = write_master(tmp_path, *contents)
    monkeypatch.setattr(budget, "MAX_BODIES", 11)
    assert decode(path).report.bodies
    monkeypatch.setattr(budget, "MAX_BODIES", 10)
    with pytest.raises(WaterError, match=r"more than 10 bodies.*--cells"):
        decode(path)


def test_too_much_placed_water(tmp_path, monkeypatch):
    path = write_master(tmp_path, one_cell(*ponds(400, scale=1000)))
    with pytest.raises(WaterError, match="reaches into cells more than 100,000 times"):
        decode(path)
    monkeypatch.setattr(references, "MAX_REFERENCES", 399)
    with pytest.raises(WaterError, match="more than 399 references"):
        decode(path)


def test_too_many_worldspaces_or_water_types(tmp_path):
    worlds = [build.World(0x1000 + at, "", parent=0x1001 + at, inherits=9) for at in range(1001)]
    with pytest.raises(WaterError, match=r"Fallout4\.esm: .*limit of 1,000 worldspaces"):
        decode(write_master(tmp_path, *worlds))
    with pytest.raises(WaterError, match="more than 2,000 water types"):
        decode(write_master(tmp_path, *(build.water(0x1000 + at, "") for at in range(2000))))


def test_thousands_of_compression_bombs_refuse_the_file(tmp_path):
    bomb = struct.pack("<I", 60_000) + zlib.compress(bytes(60_000))
    cells = [((0, 0), build.stored_record("CELL", 0x1000 + at, bomb, build.COMPRESSED)) for at in range(5001)]
    with pytest.raises(WaterError, match=r"Fallout4\.esm: more than 5,000 of its records are damaged"):
        decode(write_master(tmp_path, new_world(cells=cells)))


def test_assets_are_bounded_in_all_as_well_as_each(tmp_path, monkeypatch):
    picture = assets.plain_dds(side=512)
    build.write(tmp_path / "Mod - Main.ba2", assets.ba2({f"textures/{at}.dds": picture for at in range(3)}))
    water = build.water(0x800, "Heavy", build.fallout4_visual(), textures=["0.dds", "1.dds", "2.dds"])
    monkeypatch.setattr(asset_reader, "MAX_TOTAL_SIZE", 3 << 20)
    contents = decode(build.write(tmp_path / "Mod.esp", build.plugin("fallout4", water)))
    assert list(contents.report.looks[0].textures) == ["layer1", "layer2"]
    assert "textures/2.dds: cannot be used: the import has reached its limit of 3 MB" in warnings(contents)[0]


def test_a_name_of_a_megabyte_is_cut(tmp_path):
    water = build.water(0x800, "x" * 1_000_000, build.fallout4_visual())
    (look,) = decode(build.write(tmp_path / "Mod.esp", build.plugin("fallout4", water))).report.looks
    assert look.name == "x" * 512


def test_long_rings_of_masters_and_enable_parents_need_no_stack(tmp_path):
    count = sys.getrecursionlimit()
    ring = [
        build.reference(0x10000 + at, 0x999 if at else POND, parent=(0x10000 + (at + 1) % count, 0))
        for at in range(count)
    ]
    write_master(tmp_path, one_cell(*ring))
    for at in range(count):
        path = write_mod(tmp_path / f"{at}.esp", masters=[f"{(at + 1) % count}.esp"])
    assert [body.kind for body in decode(path, worlds="Wilds").report.bodies] == ["placed", "cell"]


def test_overlaps_are_all_cut_or_else_refused(tmp_path, monkeypatch):
    """Three strips cross forty others, on the sea and at its level."""
    strip = build.activator(0x803, "Strip", LAKE, bounds=(-1800, -20, 0, 1800, 20, 0))
    across = [build.reference(0x10000 + at, 0x803, (2048, 300 + 85 * at, 450)) for at in range(40)]
    along = [
        build.reference(0x10100 + at, 0x803, (300 + 85 * at, 2048, 450), (0, 0, np.pi / 2)) for at in range(3)
    ]
    path = write_master(tmp_path, strip, one_cell(*across, *along))
    *strips, sea = decode(path, horizon=False).report.bodies
    assert [body.area / UNIT**2 for body in strips[40:]] == pytest.approx(
        [40 * (3600 - 40 * 40)] * 3, rel=1e-3
    )
    assert sum(body.area for body in (*strips, sea)) == pytest.approx(CELL**2, rel=1e-4)
    monkeypatch.setattr(budget, "CUTTING", 100_000)
    with pytest.raises(WaterError, match="overlaps of placed water"):
        decode(path)


def test_a_sieve_is_cut_out_of_the_sea(tmp_path):
    rows, columns = np.indices((90, 90)).reshape(2, -1)
    corners = (91 * rows + columns)[(rows % 3 != 1) | (columns % 3 != 1), None]
    nif = assets.Nif(assets.SPECIAL_EDITION)
    nif.node(
        nif.shape(
            8 * np.indices((1, 91, 91)).reshape(3, -1).T[:, ::-1],
            (corners + np.array([0, 1, 92, 0, 92, 91])).reshape(-1, 3),
        )
    )
    build.write(tmp_path / MESH, bytes(nif))
    contents = decode(write_master(tmp_path, one_cell(*ponds(1))), horizon=False)
    assert [body.area for body in contents.report.bodies] == pytest.approx(
        [sieve := 8 / 9 * (720 * UNIT) ** 2, CELL**2 - sieve], rel=1e-3
    )


def test_long_thin_water_keeps_to_the_budget_of_vertices(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "PLACED_VERTICES", 5000)
    needle = build.activator(0x803, "Needle", LAKE, bounds=(-32000, 0, 0, 32000, 1, 0))
    path = write_master(tmp_path, needle, one_cell(build.land(0x901, 0), *ponds(50, 0x803, rise=9)))
    found = decode(path, kinds="placed").report.bodies
    assert 1000 < sum(len(body.mesh.positions) for body in found) <= 5000


def test_the_worlds_of_an_import_share_the_horizons_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "HORIZON_TILES", 100)
    worlds = [build.World(0x1000 + at, f"Sea{at}").add(0x2000 + at, (0, 0)) for at in range(2)]
    contents = decode(write_master(tmp_path, *worlds))
    assert (len(contents.report.bodies), len(contents.helpers)) == (2, 1)


def test_children_of_one_world_each_get_their_own_part_of_its_terrain(tmp_path):
    heights = island(12, 1, bed=-400) + 8 * (np.arange(385) // 32)
    parent = new_world().add_terrain(0x1000, (0, 0), heights)
    children = [
        build.World(0x2000 + x, f"Child{x}", parent=WORLD, inherits=9).add(0x2100 + x, (x, 0))
        for x in (0, 11)
    ]
    found = decode(write_master(tmp_path, parent, *children)).report.bodies
    assert [round(body.mesh.attributes["depth"].max() / UNIT) for body in found if body.world != "Wilds"] == [
        850,
        850 - 88,
    ]
