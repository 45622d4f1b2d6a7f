"""The painted layers and vertex colours of the ground."""

import json
import struct

import numpy as np
import pytest
from builders import creation as build
from builders.creation_assets import mipped_dds, plain_dds
from builders.creation_ground import base_field, land_texture, layer_fields, painted_land
from support.creation import CELL, decode, helper, new_world, warnings, write_master, write_mod

from water_import.decode.creation.install.load_order import open_load_order
from water_import.decode.creation.install.stand_ins import color_for_name
from water_import.decode.creation.water import ground_paint
from water_import.decode.creation.water.land_paint import read_paint
from water_import.model import Report, Selection
from water_import.model.color import srgb_of

RED, GREEN, BLUE = 0x810, 0x812, 0x814


@pytest.fixture
def read(tmp_path):
    """Import a row of cells with these LANDs' paint, over three plain textures."""
    records = []
    for form, name, rgb in (
        (RED, "Red", (255, 0, 0)),
        (GREEN, "Green", (0, 255, 0)),
        (BLUE, "Blue", (0, 0, 255)),
    ):
        records += land_texture(form, name, f"Land\\{name}.dds")
        build.write(tmp_path / "Textures" / "Land" / f"{name}.dds", plain_dds(*rgb))

    def read(*paints, more=(), game="fallout4", **options):
        world = new_world()
        for x, paint in enumerate(paints):
            world.add(0x900 + 2 * x, (x, 0), painted_land(0x901 + 2 * x, 400, **paint))
        path = write_master(tmp_path, *records, *more, world, game=game)
        contents = decode(path, **{"scenery": True, "horizon": False, **options})
        return contents, helper(contents, "ground")

    return read


def at(ground, name, column, row):
    distances = np.abs(ground.world_positions[:, :2] - np.array([column, row]) * CELL / 32).sum(axis=1)
    assert distances.min() < 0.01
    return ground.mesh.attributes[name][distances.argmin()]


def layers_of(ground):
    return {layer.name: layer for own in ground.paint.sets for layer in own}


def test_opacities_are_shares_at_their_own_points_and_the_base_has_the_rest(read):
    spot = np.zeros((17, 17))
    spot[2, 5] = 1
    fields = [base_field(RED, quadrant) for quadrant in range(4)]
    fields += [layer_fields(GREEN, 1, spot * 0.5), layer_fields(BLUE, 1, spot * 0.25, 1)]
    fields += [layer_fields(GREEN, 2, spot * 7), layer_fields(BLUE, 2, spot, 1)]
    contents, ground = read({"fields": fields})
    assert at(ground, "ground_color", 21, 2) == pytest.approx([0.25, 0.5, 0.25, 1], abs=1e-3)
    assert at(ground, "ground_color", 5, 18) == pytest.approx([0, 0.5, 0.5, 1], abs=1e-3)
    assert at(ground, "ground_color", 16, 16) == pytest.approx([1, 0, 0, 1], abs=1e-3)
    green = layers_of(ground)["Green"]
    assert (at(ground, green.weight, 21, 2), ground.mesh.attributes[green.weight].sum()) == (0.5, 1)
    assert (warnings(contents), contents.report.skipped) == ([], [])


def test_vertex_colors_tint_their_own_points_and_a_cell_without_is_white(read):
    colors = np.full((33, 33, 3), 255)
    colors[3, 30] = 128, 0, 255
    _, ground = read({"shares": {RED: 1}, "colors": colors}, {"shares": {RED: 1}})
    assert at(ground, "ground_tint", 30, 3) == pytest.approx([0.2159, 0, 1, 1], abs=1e-3)
    assert (ground.mesh.attributes["ground_tint"] < 1).any(axis=1).sum() == 1


def test_nothing_is_painted_where_nothing_is_known(read):
    _, ground = read({})
    assert (ground.paint, list(ground.mesh.attributes)) == (None, ["above_water"])


@pytest.mark.parametrize("spacing", [1.8, 7, 30, 60])
def test_without_scenery_the_ground_has_the_colors_but_no_textures(read, spacing):
    east = np.linspace(0, 1, 33)
    _, ground = read({"shares": {RED: 1 - east, BLUE: east}}, scenery=False, ground_spacing=spacing)
    east = ground.world_positions[:, 0] / CELL
    wanted = np.column_stack([1 - east, 0 * east, east])
    np.testing.assert_allclose(ground.mesh.attributes["ground_color"][:, :3], wanted, atol=1e-3)
    assert not layers_of(ground)


@pytest.mark.parametrize(
    ("game", "file", "units"),
    [
        ("skyrim", "Landscape/Dirt02.dds", 170.67),
        ("fallout4", "Landscape/Ground/CommonwealthDefault01_d.dds", 341.33),
    ],
)
def test_ground_that_names_no_texture_has_the_games_default(read, tmp_path, game, file, units):
    build.write(tmp_path / "Textures" / file, plain_dds(0, 0, 255))
    _, ground = read({}, game=game)
    assert layers_of(ground)["Default"].tile_metres == pytest.approx(units * CELL / 4096, abs=1e-3)
    assert at(ground, "ground_color", 9, 9) == pytest.approx([0, 0, 1, 1], abs=1e-3)


def test_textures_are_capped_and_a_material_file_wins(read, tmp_path):
    levels = [struct.pack("<HHI", 0xF800, 0, 0) * (side // 4) ** 2 for side in (256, 128, 64)]
    build.write(tmp_path / "Textures" / "large.dds", mipped_dds(levels, 256, 256))
    paths = [b"large.dds\0", b"Land/Blue.dds\0", *[b"\0"] * 7]
    texts = b"".join(struct.pack("<I", len(path)) + path for path in paths)
    build.write(tmp_path / "Materials" / "own.bgsm", b"BGSM\2" + bytes(58) + texts + bytes(200))
    more = land_texture(0x820, "Large", "Land\\Green.dds", material="own.bgsm")
    layer = layers_of(read({"shares": {0x820: 1}}, more=more, texture_size=128)[1])["Large"]
    assert (struct.unpack_from("<2I", layer.texture.content, 12), layer.color) == ((128, 128), (1, 0, 0))
    assert (layer.normal.name, layer.normal.is_color) == ("blue.dds", False)


def test_a_missing_texture_is_named_once_and_its_name_gives_a_color(read):
    more = [*land_texture(0x820, "LSnow01", "gone.dds"), *land_texture(0x822, "L02", "FieldGrass.dds")]
    contents, ground = read({"shares": {0x820: 1}}, {"shares": {0x820: 1}}, {"shares": {0x822: 1}}, more=more)
    red, green, blue, _ = at(ground, "ground_color", 70, 5)
    assert (at(ground, "ground_color", 40, 5).min() > 0.6, green > red > blue) == (True, True)
    assert (" ".join(warnings(contents)).count("gone.dds"), contents.report.counts["textures not found"]) == (
        1,
        2,
    )


@pytest.mark.parametrize(
    ("name", "like"),
    [
        ("LRocks01NoRocks", "rock"),
        ("LDirt01NoGrass", "dirt"),
        ("LFrozenMarshIce01", "ice"),
        ("LCoastBeach02", "sand"),
    ],
)
def test_a_name_suggests_its_color(name, like):
    assert color_for_name(name) == color_for_name(like) != color_for_name("office") is None


def test_without_its_master_a_mod_still_has_snow_where_skyrims_is(tmp_path):
    world = new_world().add(0x1000900, (0, 0), painted_land(0x1000901, 400, {0x89B: 0.9, 0x6A1B1: 0.1}))
    contents = decode(write_mod(tmp_path / "Mod.esp", world, game="skyrim"), scenery=True)
    assert at(helper(contents, "ground"), "ground_color", 5, 5).min() > 0.6
    assert contents.report.counts["ground textures whose record is missing"] == 2
    assert sum("ground's textures" in warning for warning in warnings(contents)) == 1


def many(count):
    forms = range(0xA00, 0xA00 + 2 * count, 2)
    return forms, [one for form in forms for one in land_texture(form, f"L{form}", "Land\\Red.dds")]


def test_every_triangle_gets_a_small_set_that_holds_its_layers(read):
    forms, more = many(20)
    _, ground = read(*({"shares": dict.fromkeys(forms[x : x + 5], 0.2)} for x in range(16)), more=more)
    sets, triangles = ground.paint.sets, ground.mesh.triangles
    assert (max(map(len, sets)) <= 8, 3 <= len(sets) <= 7) == (True, True)
    for number, own in enumerate(sets):
        shown = sum(ground.mesh.attributes[layer.weight] for layer in own)
        assert shown[triangles[ground.paint.set_of_triangle == number]] == pytest.approx(1, abs=1e-5)


def test_layers_past_a_limit_keep_their_mean_color(read, monkeypatch):
    forms, more = many(10)
    paint = {"shares": {form: (number + 1) / 55 for number, form in enumerate(forms)}}
    assert set(layers_of(read(paint, more=more)[1])) == {f"L{form}" for form in forms[2:]}
    monkeypatch.setattr(ground_paint, "MAX_WEIGHTS", 3 * 33**2)
    contents, ground = read(paint, more=more)
    assert set(layers_of(ground)) == {f"L{form}" for form in forms[7:]}
    assert at(ground, "ground_color", 4, 4) == pytest.approx([1, 0, 0, 1], abs=1e-3)
    assert "7 of its 10 textures show only as their mean colour" in warnings(contents)[0]


def test_past_the_limit_of_materials_a_warning_says_so(read, monkeypatch):
    monkeypatch.setattr(ground_paint, "MAX_SETS", 1)
    forms, more = many(10)
    contents, ground = read(*({"shares": {form: 1}} for form in forms), more=more)
    assert (len(ground.paint.sets), ground.paint.set_of_triangle.max()) == (1, 0)
    assert ["limit of 1 materials" in warning for warning in warnings(contents)] == [True]


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (base_field(RED, 4), "none of the four"),
        (build.sub("ATXT", b"ab"), "none of the four"),
        (layer_fields(RED, 0, np.nan), "finite"),
        (layer_fields(RED, 0, 0) + build.sub("VTXT", struct.pack("<H2xf", 289, 1)), "outside the quadrant"),
        (layer_fields(RED, 0, 0) * 129, "more than 256"),
        (build.sub("VCLR", bytes(99)), "shorter than 3267"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_paint_costs_its_cell_only_the_paint(read, field, cause):
    contents, ground = read({"fields": [field], "flags": 0}, {"shares": {GREEN: 1}})
    (notice,) = contents.report.skipped
    assert (cause in notice.cause, "LAND 00000901" in notice.place, ground.facts["cells"]) == (True, True, 2)
    assert at(ground, "ground_color", 40, 5) == pytest.approx([0, 1, 0, 1], abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "northern-sea/SeaofGhosts.esp",
        "loose/plugins/vFFP_Mahzahdnil.esp",
        "../creation-engine/fallout4/PPF.esm",
    ],
)
def test_real_lands_hold_the_paint_that_came_with_them(samples, name):
    folder = samples / "creation-scenery"
    stated = json.loads((folder / "expected.json").read_text())[name]["most_painted_land"]
    order = open_load_order([folder / name], Selection(), Report())
    plugin = order.plugins[-1]
    start = -1
    while (start := plugin.data.find(b"LAND", start + 1)) >= 0 and plugin.header(start)[3] != int(
        stated["id"], 16
    ):
        pass
    ((_, paint),) = read_paint(order, np.array([(plugin.position, start)]), 32)
    order.close()
    shares = dict(zip(paint.keys.tolist(), paint.shares, strict=True))
    assert sum(shares.values()) == pytest.approx(1, abs=1e-5)
    # A point on an edge between quadrants is the mean of theirs, so it counts once for each.
    edges = 1 + (np.arange(33) == 16)
    sums = dict.fromkeys(shares, 0.0)
    for quadrant in stated["quadrants"]:
        sums[plugin.key(int(quadrant["base"] or "0", 16))] += 289 - sum(
            one["opacity_sum"] for one in quadrant["layers"]
        )
        for layer in quadrant["layers"]:
            sums[plugin.key(int(layer["texture"], 16))] += layer["opacity_sum"]
            row, column = np.add(
                layer["first_row_column"], np.multiply(divmod(stated["quadrants"].index(quadrant), 2), 16)
            )
            assert shares[plugin.key(int(layer["texture"], 16))][row, column] > 0
    assert {key: edges @ share @ edges for key, share in shares.items()} == pytest.approx(sums, abs=0.1)
    tint = srgb_of(paint.tint[0].astype(float)).mean(axis=(0, 1)) * 255
    assert tint == pytest.approx(stated["mean_vertex_colour"] or (255, 255, 255), abs=0.01)
