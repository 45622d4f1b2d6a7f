"""The land, water, objects and trees beyond the imported cells."""

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_distance as distance
from builders.creation_ground import land_texture, painted_land
from support.creation import (
    CELL,
    LAKE,
    POND,
    UNIT,
    decode,
    helper,
    new_world,
    warnings,
    write_master,
    write_mod,
)
from support.rays import crossed, lands, waters

from water_import.decode.dds import dds_pixels

COLUMNS, ROWS, WHITE = 44, 6, 0x810
AREA = (2, 2, 3, 3)
HILLS = ((3, 3, 2500), (5.3, 3.2, 3000), (14, 2.5, 4000), (27.2, 3.1, 5000), (39.5, 3.4, 5000))
LAKE_CELL, DRY_CELL = (20, 2), (9, 0)


def terrain():
    """Round islands in a row, on a bed 29 m deep."""
    y, x = np.indices((32 * ROWS + 1, 32 * COLUMNS + 1)) / 32
    hills = (height * np.exp(-((x - east) ** 2 + (y - north) ** 2) / 1.2) for east, north, height in HILLS)
    return 8 * np.round((sum(hills) - 2000) / 8)


HEIGHTS = terrain()


def write_islands(folder, *references):
    world = new_world(0.0).add_persistent(0x9FF, *references)
    special = {LAKE_CELL: {"height": 700, "water_type": LAKE}, DRY_CELL: {"has_water": False}}
    for at, (y, x) in enumerate(np.ndindex(ROWS, COLUMNS)):
        land = painted_land(0x1001 + 2 * at, HEIGHTS[32 * y :, 32 * x :][:33, :33], {WHITE: 1})
        world.add(0x1000 + 2 * at, (x, y), land, **special.get((x, y), {}))
    build.write(folder / "textures/snow.dds", assets.plain_dds(200, 200, 200))
    return write_master(folder, *land_texture(WHITE, "Snow", "snow.dds"), world, game="skyrim")


@pytest.fixture(scope="module")
def islands(tmp_path_factory):
    """A pond at the sea's level reaches out of `AREA`."""
    return write_islands(
        tmp_path_factory.mktemp("islands"), build.reference(0x9F0, POND, (8192, 8400, 0), scale=2)
    )


@pytest.fixture(scope="module")
def first(islands):
    return decode(islands, cells=AREA)


def distant(contents, kind="land"):
    return [one for one in contents.helpers if one.facts.get("water_distant") == kind]


def color_at(land, x, y):
    """Of the picture, at the corner of a triangle that is nearest to a point."""
    corners = land.world_positions[land.mesh.triangles.ravel(), :2]
    u, v = land.mesh.corner_uv[np.linalg.norm(corners - (x, y), axis=1).argmin()]
    pixels = dds_pixels(land.picture.content)
    return pixels[int((1 - v) * len(pixels)), int(u * len(pixels)), :3].tolist()


def test_distant_land_is_within_two_pixels_of_the_games_and_light(first):
    (land,) = distant(first)
    rows, columns = np.nonzero(HEIGHTS > 0)
    for at in np.random.default_rng(1).choice(len(rows), 200):
        x, y = columns[at] * CELL / 32, rows[at] * CELL / 32
        (height,) = crossed(lands(first), x, y)
        assert (
            abs(height - HEIGHTS[rows[at], columns[at]] * UNIT)
            < max(np.hypot(x - 3 * CELL, y - 3 * CELL), 250) / 800
        )
    assert len(land.mesh.triangles) < (HEIGHTS > -560).sum()
    assert (land.role, color_at(land, 14 * CELL, 2.5 * CELL), warnings(first)) == ("horizon", [200] * 3, [])


def assert_one_of_each(pieces_of_land, pieces_of_water):
    for x, y in np.random.default_rng(2).uniform((0.5, 1), (8, 5), (300, 2)):
        height = HEIGHTS[round(32 * y), round(32 * x)] * UNIT
        found = (
            len(crossed(pieces_of_land, x * CELL, y * CELL)),
            len(crossed(pieces_of_water, x * CELL, y * CELL)),
        )
        assert found[0] == 1 if height > -6 else found[0] <= 1
        assert found[1] == 1 if height < 0 else found[1] <= 1
    assert crossed(pieces_of_water, 2 * CELL - 5, 2 * CELL + 5) == [0]


def test_nothing_is_missing_or_doubled_around_an_area(first):
    assert_one_of_each(lands(first), waters(first))


def test_nor_after_a_second_area(islands, first):
    second = decode(islands, cells=(4, 3, 5, 4), imported=first.report.areas)
    assert {one.id for one in distant(second)} == {one.id for one in distant(first)}
    assert_one_of_each([helper(first, "ground"), *lands(second)], [*first.report.bodies, *waters(second)])


def test_ground_that_comes_with_one_kind_of_water_is_left_out_of_the_distance_too(islands, first):
    options = {"cells": (1, 1, 1, 2), "kinds": "placed"}
    assert not distant(decode(islands, **options))
    second = decode(islands, **options, imported=first.report.areas)
    assert len(crossed(lands(second), 1.95 * CELL, 2.9 * CELL)) == 1
    assert crossed(waters(second), 5000, 0) == [0]


def test_the_cells_that_a_mod_changes_are_left_out_of_the_distance_in_either_order(islands, first):
    world = new_world(0.0)
    for x, y in ((4, 3), (5, 3), (5, 2), (5, 4), (6, 4)):
        world.add(0x1000 + 2 * (y * COLUMNS + x), (x, y))
    mod = write_mod(islands.with_name("Mod.esp"), world, game="skyrim")
    alone, after = decode(mod), decode(mod, imported=first.report.areas)
    assert not distant(alone)
    assert_one_of_each([helper(first, "ground"), *lands(after)], [*first.report.bodies, *waters(after)])
    place = decode(islands, cells=AREA, imported=alone.report.areas)
    assert_one_of_each(lands(alone, place), waters(alone, place))


def test_an_area_far_larger_than_the_world_gets_only_the_sea(islands):
    contents = decode(islands, region=(-1e7, -1e7, 1e7, 1e7), scenery=False, ground_spacing=60)
    assert [one.name for one in contents.helpers] == ["Wilds Ground", "Wilds Horizon"]


def test_the_seam_is_exact_and_skirts_close_it_beside_coarse_ground(islands, first):
    for y in np.linspace(2.05, 3.95, 40) * CELL:
        inside, outside = (crossed(lands(first), 4 * CELL + step, y) for step in (-0.01, 0.01))
        assert inside == pytest.approx(outside, abs=0.05) or inside[0] < -6
    coarse = decode(islands, cells=AREA, ground_spacing=15)
    corners = distant(coarse)[0].world_positions[distant(coarse)[0].mesh.triangles]
    wall = corners[(np.abs(corners[..., 0] - 4 * CELL) < 0.01).all(axis=1)]
    for y in np.linspace(2.6, 3.6, 20) * CELL:
        over = wall[(wall[..., 1].min(axis=1) < y) & (y < wall[..., 1].max(axis=1)), :, 2]
        heights = [crossed(lands(coarse), 4 * CELL + step, y)[0] for step in (-0.01, 0.01)]
        assert over.min() < min(heights) <= max(heights) < over.max() + 0.02


def test_distant_lakes_lie_at_their_own_level_and_the_sea_keeps_off_hollows(first):
    lake, dry, far = (
        crossed(waters(first), (x + 0.5) * CELL, (y + 0.5) * CELL)
        for x, y in (LAKE_CELL, DRY_CELL, (-300, 9))
    )
    assert (lake, dry, far) == (pytest.approx([700 * UNIT]), [], [0])
    assert crossed(lands(first), (DRY_CELL[0] + 0.5) * CELL, CELL / 2) == pytest.approx(
        [-2000 * UNIT], abs=0.2
    )


def test_the_whole_world_decides_whether_there_is_a_sea(tmp_path):
    def has_sea(heights):
        path = write_master(tmp_path, new_world(0.0).add_terrain(0x1000, (0, 0), heights))
        return bool(crossed(waters(decode(path, cells=(2, 2, 2, 2))), 5000, 0))

    y, x = np.indices((161, 161))
    island = 8 * (40 - np.maximum(abs(x - 80), abs(y - 80)))
    assert (has_sea(island), has_sea(-island)) == (True, False)


def test_it_can_be_turned_off_and_follows_the_ground(islands):
    assert [one.role for one in decode(islands, cells=AREA, horizon=False).helpers] == ["ground"]
    assert [one.name for one in decode(islands, cells=AREA, ground=False).helpers] == ["Wilds Horizon"]


@pytest.fixture
def shipped(tmp_path):
    """The islands with a far view whose tiles start at the cell (-1, -3)."""
    picture = np.full((16, 16, 4), (100, 100, 100, 255))
    picture[:6, :, 2] = 0
    boxes = ((12000, 12000, 0), (12100, 12100, 900)), ((9000, 18000, 0), (9100, 18100, 900))
    files = {
        "lodsettings/Wilds.lod": distance.settings(-1, -3),
        "textures/terrain/wilds/Wilds.4.3.1.dds": assets.plain_dds(100, 100, 100),
        "textures/terrain/wilds/Wilds.8.39.-3.dds": assets.dds(picture),
        "textures/terrain/wilds/trees/WildsTreeLod.dds": assets.plain_dds(),
        "textures/stone.dds": assets.plain_dds(),
        "meshes/terrain/wilds/objects/Wilds.4.-1.1.bto": distance.objects((-1, 1), 4, *boxes),
        "meshes/terrain/wilds/trees/Wilds.lst": distance.tree_kinds((200, 500, 0, 0, 0.5, 0.25)),
        "meshes/terrain/wilds/trees/Wilds.4.3.1.btt": distance.trees(
            0, (13000, 13000, 0, 0, 1), (22000, 13000, 70, 0, 2)
        ),
    }
    for path, data in files.items():
        build.write(tmp_path / path, data)
    return write_islands(tmp_path)


def test_the_games_pictures_objects_and_trees(shipped):
    contents = decode(shipped, cells=AREA)
    (land,), (objects,), (trees,) = (distant(contents, kind) for kind in ("land", "objects", "trees"))
    assert color_at(land, 5.3 * CELL, 3.2 * CELL) == [200] * 3
    assert color_at(land, 39.5 * CELL, 3.4 * CELL) == [200, 200, 0]
    np.testing.assert_allclose(objects.bounds / UNIT, [(9000, 18000, 0), (9100, 18100, 900)], atol=0.1)
    np.testing.assert_allclose(trees.bounds / UNIT, [(21800, 12800, 70), (22200, 13200, 1070)], atol=0.1)
    top = trees.mesh.attributes["uv"][trees.mesh.positions[:, 2] > 10]
    assert (top[:, 0].max(), top[:, 1].min(), trees.mesh.attributes["uv"][:, 1].min()) == (0.5, 1, 0.75)
    assert {one.role for one in (land, objects, trees)} == {"horizon"}
    assert not distant(decode(shipped, cells=AREA, scenery=False), "objects")


def test_a_larger_tile_stands_in_where_a_file_is_missing(shipped):
    boxes = ((9000, 18000, 0), (9100, 18100, 500)), ((22000, 9000, 0), (22100, 9100, 300))
    build.write(
        shipped.parent / "meshes/terrain/wilds/objects/Wilds.16.-1.-3.bto",
        distance.objects((-1, -3), 16, *boxes),
    )
    heights = sorted(
        round(one.bounds[1, 2] / UNIT) for one in distant(decode(shipped, cells=AREA), "objects")
    )
    assert heights == [300, 900]


@pytest.mark.parametrize(
    ("ending", "lost"), [("4.3.1.dds", ""), (".bto", "objects"), (".btt", "trees"), (".lst", "trees")]
)
def test_a_damaged_file_costs_only_itself(shipped, ending, lost):
    (file,) = shipped.parent.rglob(f"*{ending}")
    file.write_bytes(file.read_bytes()[:30])
    contents = decode(shipped, cells=AREA)
    assert [kind for kind in ("land", "objects", "trees") if not distant(contents, kind)] == [lost] * bool(
        lost
    )
    assert file.name in str([*contents.report.warnings, *contents.report.skipped])


@pytest.mark.parametrize(("place", "radius"), [("Sanctus", 250), ("Republic of Pirates", 60)])
def test_the_real_sea_of_ghosts(samples, place, radius):
    path = samples / "creation-atmosphere/northern-sea/SeaofGhosts.esp"
    contents = decode(path, place=place, radius=radius)
    (land,), whole = distant(contents), helper(decode(path, scenery=False), "ground")
    assert (contents.report.skipped, len(land.mesh.triangles) < 50_000) == ([], True)
    middle, points = np.mean(helper(contents, "ground").bounds, axis=0), whole.world_positions
    for x, y, z in points[points[:, 2] > 1][::300]:
        assert crossed(lands(contents), x, y) == pytest.approx(
            [z], abs=max(np.hypot(*(middle[:2] - (x, y))), 250) / 800
        )
    for turn in np.arange(7):
        assert (
            len(crossed(waters(contents), *(middle[:2] + 3000 * np.array([np.cos(turn), np.sin(turn)])))) == 1
        )
    if place == "Sanctus":
        objects = np.vstack([one.world_positions for one in distant(contents, "objects")])
        is_a_fort = np.abs(np.linalg.norm(objects[:, :2] - middle[:2], axis=1) - 550) < 60
        assert objects[is_a_fort, 2].max() > 10
