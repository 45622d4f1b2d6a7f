"""What a level's scenery holds, what it leaves out, and what damage to it costs."""

import numpy as np
import pytest
from builders import shaun_white as sw
from builders.anvil_shapes import box, turned

from water_import.decode import open_source, read_water
from water_import.decode.shaun_white import lockstep, scenery, source, unpacked
from water_import.decode.shaun_white.lzo2a import Stream
from water_import.model import Selection
from water_import.model.mesh import transformed

CRATE, WOOD = sw.mesh(2, "Crate_Mesh", (3, *box())), sw.material(3, "Wood", water=False)


def read(path, **options):
    contents = read_water(path, Selection(**options))
    return contents.report, {prop.name: prop for prop in contents.helpers}


def red_map(spec_id, side=16, mips=3):
    """Red at its first level and green at the others."""
    blocks = [(side >> level) ** 2 // 16 for level in range(mips)]
    pixels = sw.flat_block(31, 0, 0) * blocks[0] + sw.flat_block(0, 63, 0) * sum(blocks[1:])
    return sw.spec(spec_id, spec_id + 1), sw.texture(spec_id + 1, "Red", 2, side, side, pixels, mips=mips)


@pytest.mark.parametrize(
    ("entity", "mesh", "material", "is_kept"),
    [
        ("01_TRIGGER_Gate", "Crate", "Wood", False),
        ("A_deathzone2", "Crate", "Wood", False),
        ("OutOfBound", "Crate", "Wood", False),
        ("FPP_Blocker_1", "Crate", "Wood", False),
        ("GFX_Medal", "Crate", "Wood", False),
        ("Crate", "RACE_CHECKPOINT", "Wood", False),
        ("Crate", "Collectible_Blocker_A", "Wood", False),
        ("Crate", "Crate", "PLH_Red", False),
        ("Crate", "Crate", "GFX_Glow_Solarize_2", False),
        ("Outrigger", "Crate", "Wood", True),
        ("OutOfBounds_Sign", "RACE_CHECKPOINT_Flag", "GFX_Lamp", True),
        ("gfx_Shop", "Crate", "Gen_Obj_Skate_blocker_012", True),
    ],
)
def test_helpers_and_effects_are_told_by_their_names(level, entity, mesh, material, is_kept):
    items = sw.entity(1, entity, 2), sw.mesh(2, mesh, (3, *box())), sw.material(3, material, water=False)
    report, props = read(level(*items, *sw.harbour()))
    assert list(props) == ([entity] if is_kept else [])
    assert (report.counts.total(), len(report.bodies)) == (0 if is_kept else 1, 1)


def test_missions_characters_lights_and_unknown_classes_are_counted(tmp_path):
    skinned = sw.mesh(6, "Walker", (3, *box()), flags=1, stride=36)
    others = sw.item("OmniLight", 8, "Lamp", bytes(93)), sw.item("Hologram", 9, "Odd", b"")
    shared, street = (
        sw.entity(1, "Shared", 2),
        [CRATE, WOOD, sw.entity(5, "Walker", 6, 8, 9), skinned, *others],
    )
    cells = [
        sw.cell("Q07_DataBlock", [shared, sw.entity(4, "Ramp", 2)]),
        sw.cell(sw.GLOBAL_CELL, [shared, *street]),
    ]
    report, props = read(sw.write_level(tmp_path, cells))
    assert list(props) == ["Shared"]
    for what in (
        "objects of missions",
        "characters",
        "omni lights",
        f"objects of the unknown class {sw.crc('Hologram'):08X}",
    ):
        assert report.counts[f"{what} left out"] == 1


@pytest.mark.parametrize("fountains", [False, True])
def test_only_the_dry_ranges_of_the_restored_city_are_scenery(level, fountains):
    materials = [
        sw.material(4, "Water"),
        sw.material(5, "Grey", water=False, more={525: sw.u32(2)}),
        sw.material(6, "Restored", water=False, more={525: sw.u32(1)}),
        sw.material(7, "Jet", water=False, surface=8),
    ]
    mesh = sw.mesh(2, "Rim", *((number, *sw.grid(z=number)) for number in range(3, 8)))
    path = level(sw.entity(1, "Basin", 2), mesh, WOOD, *materials, sw.collision_surface(8, "Water"))
    looks = read(path, fountains=fountains)[1]["Basin Rim"].model.looks
    assert [look.name for look in looks] == ["Wood", "Restored"] + ([] if fountains else ["Jet"])


def test_a_dome_is_left_out_but_neither_the_ground_nor_a_backdrop(level):
    crates = [
        sw.entity(20 + number, f"Crate{number}", 2, origin=(5 * number, 3, -0.5)) for number in range(12)
    ]
    solids = {"Dome": turned([(500, 0), (400, 200), (0, 300)]), "Ring": turned([(400, 0), (400, 90)])}
    solids["Ground"] = box((-200, -200, -1), (200, 200, 0))
    wide = [
        item
        for number, (name, solid) in enumerate(solids.items())
        for item in (sw.entity(40 + number, name, 50 + number), sw.mesh(50 + number, name, (3, *solid)))
    ]
    report, props = read(level(*crates, CRATE, WOOD, *wide))
    assert (solids.keys() - props.keys(), report.counts["sky domes left out"]) == ({"Dome"}, 1)


def test_placements_share_a_model_and_a_sheared_one_keeps_its_shape(level):
    shear = [(1, 0, 0), (0, 1, 0), (1, 0, 1)]
    entities = sw.entity(1, "Plain", 2), sw.entity(4, "Leaning", 2, origin=(9, 0, 0), axes=shear)
    path = level(*entities, CRATE, WOOD)
    _, props = read(path)
    leaning = props["Leaning"]
    assert leaning.model is props["Plain"].model
    assert transformed(leaning.mesh.positions, leaning.matrix @ leaning.instances[0])[:, 0].max() == 12
    assert list(read(path, region=(11, -5, 20, 5))[1]) == ["Leaning"]


def test_layers_get_their_own_uvs_and_the_vertex_colour_is_their_weights(level):
    second_uv, bgra = np.float32([(0.5, 0.25)]), np.uint8([0, 51, 255, 102])
    mesh = sw.mesh(2, "Quay", (3, *sw.grid()), flags=68, stride=40, uv_at=24, more={20: bgra, 32: second_uv})
    layers = {25: b"\1", 348: sw.u32(1), 360: sw.slot(10, (2, 4), (0.125, 0), 90)}
    material = sw.material(3, "Stone", water=False, diffuse=10, more=layers)
    attributes = read(level(sw.entity(1, "Quay", 2), mesh, material, *red_map(10)))[1]["Quay"].mesh.attributes
    # A quarter turn makes (-0.25, 0.5) of it. That is scaled and offset, and v is flipped.
    assert attributes["uv_2"][0] == pytest.approx([-0.375, -1])
    assert attributes["vertex_data"][0] == pytest.approx([1, 0.2, 0])
    assert attributes["Color"][0] == pytest.approx([1, 1, 1, 0.4])


@pytest.mark.parametrize(("largest", "side", "block"), [(16, 16, (31, 0, 0)), (8, 8, (0, 63, 0))])
def test_a_texture_comes_at_its_largest_level_within_the_size(level, largest, side, block):
    path = level(sw.entity(1, "Crate", 2), CRATE, sw.material(3, "Wood", False, diffuse=10), *red_map(10))
    (look,) = read(path, texture_size=largest)[1]["Crate"].model.looks
    assert look.textures["color"].content[148:] == sw.flat_block(*block) * (side**2 // 16)


def test_a_second_import_unpacks_none_of_the_scenery(tmp_path, monkeypatch):
    items = [sw.entity(1, "Crate", 2), CRATE, sw.material(3, "Wood", False, diffuse=10), *red_map(10, 1024)]
    path = sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, items)])
    monkeypatch.setattr(lockstep, "_FEWEST", 4)
    first = read(path)[1]["Crate"].model
    sizes, unpack = [], Stream._unpack
    monkeypatch.setattr(Stream, "_unpack", lambda stream, goal: sizes.append(goal) or unpack(stream, goal))
    second = read(path)[1]["Crate"].model
    # Only the entries' directories.
    assert sum(sizes) < 100
    assert first.looks[0].textures["color"].content[148:] == sw.flat_block(31, 0, 0) * 65536
    assert second.looks[0].textures["color"].digest == first.looks[0].textures["color"].digest
    assert (second.mesh.positions == first.mesh.positions).all()


@pytest.mark.parametrize(
    ("cause", "items", "names"),
    [
        ("its matrix", [sw.entity(4, "Bad", 2, origin=(np.nan, 0, 0))], ["Crate"]),
        (
            "vertex beyond",
            [sw.entity(4, "Bad", 5), sw.mesh(5, "Bad", (3, np.eye(3), [(0, 1, 3)]))],
            ["Crate"],
        ),
        (
            "too few bytes",
            [
                sw.entity(4, "Bare", 5),
                sw.mesh(5, "Bare", (6, *box())),
                sw.material(6, "Paint", False, diffuse=10),
                sw.spec(10, 11),
                sw.texture(11, "Short", 2, 64, 64, bytes(8)),
            ],
            ["Crate", "Bare"],
        ),
    ],
)
def test_damage_costs_only_what_is_damaged(level, cause, items, names):
    report, props = read(level(*sw.harbour(), sw.entity(1, "Crate", 2), CRATE, WOOD, *items))
    assert (list(props), len(report.bodies)) == (names, 1)
    assert [cause in notice.cause for notice in report.skipped] == [True]


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (scenery, "MAX_OBJECTS"),
        (scenery, "MAX_MODEL_TRIANGLES"),
        (unpacked, "MAX_UNPACKED"),
        (source, "MAX_BYTES_WITH_SCENERY"),
    ],
)
def test_past_a_limit_the_water_comes_without_scenery(tmp_path, monkeypatch, module, limit):
    for name in ("01", "02"):
        cell = sw.cell(sw.GLOBAL_CELL, [*sw.harbour(), sw.entity(1, "Crate", 2), CRATE, WOOD])
        sw.write_level(tmp_path, [cell], name)
    monkeypatch.setattr(module, limit, 0)
    report, props = read(tmp_path)
    assert (len(report.bodies), props, "without scenery" in report.warnings[0].cause) == (2, {}, True)


def test_a_sun_that_points_down_is_turned_up_and_more_ambient_light_brightens_the_sky(tmp_path):
    for name, ambient in (("01", 70), ("04", 90)):
        sun = sw.sky_light(7, direction=(-0.6, 0, -0.8), ambient=ambient)
        sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, sw.harbour())], name, roots=[sun])
    usual, bright = read(tmp_path)[0].weathers
    assert usual.sun == pytest.approx((0.6, 0, 0.8))
    assert (np.array(bright.colors["day"].upper) > usual.colors["day"].upper).all()


def test_the_check_counts_the_scenery(tmp_path):
    items = [sw.entity(1, "00_OutOfBound_1", 2), sw.entity(4, "GFX_Medal", 2), sw.entity(5, "Crate", 2, 2)]
    path = sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, [*items, CRATE, WOOD])], roots=[sw.sky_light(7)])
    with open_source(path) as opened:
        found = {row.item.removeprefix("level 01: "): row.found for row in opened.check()}
    assert found["entities with a Visual"] == "3"
    assert found["Visuals of a mesh in their own cell"] == "4"
    assert [found[item] for item in ("OutOfBound placements", "GFX_ entities with a mesh")] == ["1", "1"]
    assert (found["placements of scenery"], found["colour of the sun"]) == ("1", "249, 241, 222")
