"""From cells to the ranges that are water."""

import pytest
from builders import shaun_white as sw

ENTITY, MESH, WATER, STONE, SELECTOR, OTHER = range(0xF000_0001, 0xF000_0007)
WATER_MATERIAL = sw.material(WATER, "Mat_07")
STONE_MATERIAL = sw.material(STONE, "Water", water=False)
POOL = sw.entity(ENTITY, "Pool", MESH)


def sheet(mesh_id=MESH, material=WATER, width=4.0):
    return sw.mesh(mesh_id, f"Sheet{width:g}", (material, *sw.grid(width, 2)))


def areas(report):
    return [round(body.area, 3) for body in report.bodies]


@pytest.mark.parametrize("packing", [{}, {"raw": True}, {"chunk_size": 7}, {"chunk_size": 100}], ids=str)
def test_objects_are_found_across_any_chunk_border(level, load, packing):
    noise = sw.item("SoundData", OTHER, "Noise", bytes(range(256)) * 8)
    report = load(level(sw.animation(9), noise, POOL, sheet(), WATER_MATERIAL, **packing))
    assert areas(report) == [8]
    assert not report.skipped + report.warnings


def test_water_behind_more_than_65535_bytes(level, load):
    large = sw.item("SoundData", OTHER, "Large", bytes(200_000))
    assert areas(load(level(large, POOL, sheet(), WATER_MATERIAL))) == [8]


def test_the_flag_decides_and_never_the_name(level, load):
    odd_size = sw.material(OTHER, "Water_Odd", size=659)
    ranges = [(STONE, *sw.grid(9, 9)), (WATER, *sw.grid(4, 2)), (OTHER, *sw.grid(7, 7))]
    report = load(level(POOL, sw.mesh(MESH, "Basin", *ranges), WATER_MATERIAL, STONE_MATERIAL, odd_size))
    assert areas(report) == [8]
    assert len(report.bodies[0].mesh.positions) == 4
    assert not report.skipped + report.warnings


def test_each_water_material_of_a_mesh_is_one_body(level, load):
    ranges = [(WATER, *sw.grid(4, 2)), (OTHER, *sw.grid(1, 1, z=1)), (WATER, *sw.grid(3, 1, z=2))]
    report = load(level(POOL, sw.mesh(MESH, "Steps", *ranges), WATER_MATERIAL, sw.material(OTHER, "Toxic")))
    assert {body.name: body.area for body in report.bodies} == {"Pool Mat_07": 11, "Pool Toxic": 1}
    assert len({body.id for body in report.bodies}) == 2


def test_visuals_are_found_among_unknown_components(level, load):
    stray = sw.unknown_component(sw.u32(sw.crc("Visual"), 1, 2) + b"\xff" + sw.u32(0x77))
    light = sw.item("Light", 0x55, "Lamp", sw.FILLER * 40)
    components = [stray, 0x55, 0, sw.visual(MESH, kind=0xFE, managed=0), OTHER]
    pool = sw.entity(ENTITY, "Pool", *components, hierarchy=b"\0" + sw.FILLER * 21)
    report = load(level(pool, light, sheet(), sheet(OTHER, width=1), sheet(0x77, width=50), WATER_MATERIAL))
    assert areas(report) == [8, 2]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [({}, [8]), ({"lod": 1}, [6]), ({"lod": 7}, [4]), ({"all_lods": True}, [8, 6, 4])],
    ids=str,
)
def test_levels_of_detail_go_by_slot(level, load, options, wanted):
    meshes = [sheet(key, width=width) for key, width in ((1, 4), (2, 3), (3, 2))]
    choice = sw.selector(SELECTOR, SELECTOR, 1, 0, 2, 3)
    report = load(level(sw.entity(ENTITY, "Pool", SELECTOR), choice, *meshes, WATER_MATERIAL), **options)
    assert areas(report) == wanted
    assert [body.lod for body in report.bodies] == ([0, 1, 2] if "all_lods" in options else [None])
    assert len({body.id for body in report.bodies}) == 1


def test_levels_of_detail_that_are_dry(level, load):
    meshes = [sheet(1, STONE), sheet(2), sheet(3, STONE), WATER_MATERIAL, STONE_MATERIAL]
    path = level(sw.entity(ENTITY, "Pool", SELECTOR), sw.selector(SELECTOR, 1, 2, 3), *meshes)
    finest = load(path)
    assert (areas(finest), finest.counts["surfaces left out that only a coarser LOD has"]) == ([], 1)
    assert areas(load(path, lod=2)) == [8]


def test_a_mesh_drawn_twice_by_one_entity_comes_once(level, load):
    pool = sw.entity(ENTITY, "Pool", MESH, MESH, SELECTOR)
    assert areas(load(level(pool, sw.selector(SELECTOR, MESH), sheet(), WATER_MATERIAL))) == [8]


def test_the_copy_of_a_mesh_beside_its_entity_wins(tmp_path, load):
    cells = [
        sw.cell("Cell00001_DataBlock", [sw.entity(1, "Dry", MESH), sheet(material=STONE), STONE_MATERIAL]),
        sw.cell("Cell00002_DataBlock", [sw.entity(2, "Wide", MESH), sheet(width=5), WATER_MATERIAL]),
        sw.cell("Cell00003_DataBlock", [sw.entity(3, "Narrow", MESH), sheet(width=1)]),
    ]
    report = load(sw.write_level(tmp_path, cells))
    assert {body.name: body.area for body in report.bodies} == {"Wide": 10, "Narrow": 2}


def test_mission_water_is_labelled_and_spawners_are_not_drawn(tmp_path, load):
    entries = [
        sw.cell("Cell00001_DataBlock", [POOL]),
        sw.cell("Race_DataBlock", [POOL, sw.entity(1, "Race Pool", MESH)]),
        sw.entry("Shared", [sheet(), WATER_MATERIAL, sw.entity(2, "Spawner", MESH)]),
    ]
    report = load(sw.write_level(tmp_path, entries))
    assert {body.name: body.facts["mission"] for body in report.bodies} == {"Pool": False, "Race Pool": True}


def test_objects_come_from_other_forges_only_when_the_level_lacks_them(tmp_path, level, load):
    shared = [sw.material(WATER, "Shared", normal=100), sheet(width=50), sheet(OTHER, width=1)]
    sw.write_forge(tmp_path / "DataPC.forge", [sw.entry("Bootstrap", shared)])
    sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, sw.maps(100))], name="02")
    path = level(sw.entity(ENTITY, "Pool", MESH, OTHER), sheet())
    for _ in ("searched", "cached"):
        report = load(path)
        assert areas(report) == [8, 2]
        assert [(look.name, list(look.textures)) for look in report.looks] == [("Shared", ["normal"])]
        assert not report.skipped + report.warnings


def test_what_is_missing_or_unplaced_is_reported(level, load):
    report = load(level(sw.entity(ENTITY, "Lost", 0xABCD), sheet(), WATER_MATERIAL))
    assert not report.bodies
    assert report.counts["levels without water"] == 1
    text = "\n".join(map(str, report.warnings))
    for part in ("0000ABCD", "Mat_07 is on no placed mesh", "places the water mesh Sheet4"):
        assert part in text


def test_fountains_are_an_option(level, load):
    path = level(
        sw.entity(ENTITY, "Jet", MESH),
        sw.entity(OTHER, "Wall", 3),
        sheet(material=WATER),
        sheet(3, material=STONE),
        sw.material(WATER, "Spray", water=False, surface=1, diffuse=101),
        sw.material(STONE, "Water_Tank", water=False, surface=2),
        sw.collision_surface(1, "Water"),
        sw.collision_surface(2, "WaterTank"),
        *sw.maps(100),
    )
    without = load(path)
    assert not without.bodies
    assert without.counts["fountains left out (see the Fountains option)"] == 1
    [jet] = load(path, fountains=True).bodies
    assert (jet.name, jet.facts["fountain"], list(jet.look.textures)) == ("Jet", True, ["diffuse"])


def test_region_and_kind(level, load):
    path = level(POOL, sw.entity(OTHER, "Far", MESH, origin=(100, 0, 0)), sheet(), WATER_MATERIAL)
    assert [body.name for body in load(path, region=(103, 1, 200, 200)).bodies] == ["Far"]
    assert len(load(path, kinds=["surface"]).bodies) == 2
    assert not load(path, kinds=["river"]).bodies
