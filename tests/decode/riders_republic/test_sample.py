"""A synthetic install that was written apart from this decoder, against the values that came with it."""

import json
from functools import cache

import numpy as np
import pytest
from builders.riders import imported, value_at

from water_import.decode import open_source
from water_import.decode.riders_republic.ground import ground_pieces
from water_import.decode.riders_republic.terrain import plan_ground, terrain_of
from water_import.decode.riders_republic.tiles import Node, Tiles, spacing_at
from water_import.model import Selection, finish
from water_import.model.color import srgb_of
from water_import.model.mesh import triangle_areas


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "riders-republic" / "expected.json").read_text())


@pytest.fixture(scope="module")
def read(samples):
    return cache(lambda **options: imported(samples / "riders-republic", **options))


def of_kinds(expected, *kinds):
    return [body for body in expected["bodies"] if body["kind"] in kinds]


def by_name(report):
    return {body.name: body for body in report.bodies}


def assert_same_geometry(body, wanted):
    points, triangles = body.world_positions, body.mesh.triangles
    centroid = np.average(points[triangles].mean(axis=1), axis=0, weights=triangle_areas(points, triangles))
    assert len(triangles) == wanted["triangles"]
    assert body.area == pytest.approx(wanted["area"], rel=1e-3)
    assert body.bounds == pytest.approx(
        np.array([wanted["bounds"]["min"], wanted["bounds"]["max"]]), abs=0.01
    )
    assert centroid == pytest.approx(wanted["centroid"], abs=0.01)


def test_every_body_comes_once_from_its_winning_forge(read, expected):
    report, _ = read(raw_patches=True)
    wanted = [body for body in expected["bodies"] if body["lods"]]
    assert sorted(body.name for body in report.bodies) == sorted(body["name"] for body in wanted)
    for stated in wanted:
        body = by_name(report)[stated["name"]]
        assert (body.kind, body.facts["forge"]) == (stated["kind"], stated["forge"])
        assert body.id == f"riders-republic:{stated['id']:x}"
        assert_same_geometry(body, stated["lods"][0])


def test_nothing_is_skipped_or_warned_about(read):
    for report, _ in (read(ground=True), read(all_lods=True, collision=True, tile_boxes=True)):
        assert (report.skipped, report.warnings) == ([], [])


def test_every_level_of_detail(read, expected):
    report, _ = read(all_lods=True, collision=True, tile_boxes=True)
    for stated in of_kinds(expected, "river", "waterfall", "skirt"):
        levels = [body for body in report.bodies if body.name == stated["name"]]
        for body, wanted in zip(levels, stated["lods"], strict=True):
            assert_same_geometry(body, wanted)


def test_tile_boxes(read, expected):
    boxes = {helper.name: helper for helper in read(all_lods=True, collision=True, tile_boxes=True)[1]}
    for stated in of_kinds(expected, "distant"):
        corners = np.array([stated["box"]["min"], stated["box"]["max"]])
        assert boxes[f"{stated['name']} box"].bounds == pytest.approx(corners, abs=0.01)


def test_river_flow(read, expected):
    bodies = by_name(read(flow_speed=1.0)[0])
    for stated in of_kinds(expected, "river"):
        body = bodies[stated["name"]]
        for probe in stated["probes"]:
            flow = value_at(body, body.mesh.attributes["flow"], probe["position"])
            assert flow == pytest.approx(probe["flow"], abs=2e-3)


def test_lakes_are_cut_to_their_wet_area(read, expected):
    bodies = by_name(read(flow_speed=1.0)[0])
    for stated in of_kinds(expected, "lake"):
        area = bodies[stated["name"]].area if stated["name"] in bodies else 0
        assert area == pytest.approx(stated.get("wet_area", stated["lods"][0]["area"]), rel=1e-3)


def test_lake_atlases_and_flow(read, expected):
    raw, cut = by_name(read(raw_patches=True)[0]), by_name(read(flow_speed=1.0)[0])
    for stated in of_kinds(expected, "lake"):
        for probe in stated["probes"]:
            body = raw[stated["name"]]
            uv = value_at(body, body.mesh.corner_uv, probe["position"])
            assert uv == pytest.approx(probe["uv"], abs=1e-5)
            for role, name in (("params", "Params"), ("profile", "LocalProfile")):
                texels = body.look.textures[role].content
                row, column = (uv[::-1] * texels.shape[:2]).astype(int)
                assert texels[row, column].tolist() == probe["rgba"][name]
            if body := cut.get(stated["name"]):
                flow = value_at(body, body.mesh.attributes["flow"], probe["position"])
                assert (flow is not None) == (probe["coverage"] > 0.5)
                if flow is not None:
                    assert flow == pytest.approx(
                        np.multiply(probe["flow"], probe["speed_code"] / 255), abs=0.01
                    )


def test_materials(read, expected):
    looks = {look.name: look for look in read(raw_patches=True)[0].looks}
    for name, stated in expected["materials"].items():
        assert looks[name].facts["template"] == stated["template"]
        assert {texture.name for texture in looks[name].textures.values()} == {
            texture["name"] for texture in stated["textures"].values()
        }
    assert looks["MAD_MAT_River_Skirt_USNAT"].contrast == 3
    assert "DenseFoam" in looks["WaterMaterial_USNAT"].textures["foam"].name


@pytest.mark.parametrize("level", range(9))
def test_terrain_heights_at_every_level(samples, expected, level):
    with open_source(samples / "riders-republic") as source:
        tiles = Tiles.of(source._install)
        probes = [probe["position"] for probe in expected["terrain"]["probes"] if probe["level"] == level][
            -2:
        ]
        for probe in np.array(probes):
            terrain = finish(terrain_of(tiles, level, [Node.at(level, *probe[:2])]))
            assert terrain.heights_at(probe[None]) == pytest.approx(probe[2], abs=1e-3)


@pytest.mark.parametrize("level", [5, 6, 7, 8])
def test_terrain_colors(samples, expected, level):
    stated = expected["terrain"]
    spots = [(spot, 2) for spot in stated["probes"]] + [(spot, 12) for spot in stated["colours"]]
    spots = [(spot, allowed) for spot, allowed in spots if spot["level"] == level]
    places = np.array([spot["position"] for spot, _ in spots])
    with open_source(samples / "riders-republic") as source:
        tiles, selection = (
            Tiles.of(source._install),
            Selection(ground_spacing=spacing_at(level), horizon=False),
        )
        plan = plan_ground(tiles, np.stack([places, places], axis=1), selection)
        pieces = finish(ground_pieces(finish(terrain_of(tiles, level, plan.nodes)), plan, places))
    points = np.vstack([piece.world_positions[:, :2] for piece in pieces])
    colors = np.vstack([piece.mesh.attributes["ground_color"][:, :3] for piece in pieces])
    assert len(spots) > 8
    for spot, allowed in spots:
        nearest = np.abs(points - spot["position"][:2]).sum(axis=1).argmin()
        assert srgb_of(colors[nearest]) * 255 == pytest.approx(spot["colour"], abs=allowed)


def test_the_census_finds_every_sampled_tile_within_its_stored_range(samples):
    with open_source(samples / "riders-republic") as source:
        (row,) = [row for row in source.check() if "height range" in row.item]
    assert (row.expected, row.found) == ("53", "53")


def test_ground_and_depth_under_the_water(read, expected):
    report, helpers = read(ground=True)
    bodies = by_name(report)
    probes = [probe for probe in expected["terrain"]["probes"] if probe.get("body") in bodies]
    assert len(probes) > 20
    for probe in probes:
        body = bodies[probe["body"]]
        assert value_at(body, body.mesh.attributes["depth"], probe["position"]) == pytest.approx(
            probe["depth"], abs=0.2
        )
    for ground in helpers:
        points = ground.world_positions
        for probe in probes:
            here = np.flatnonzero(
                (points[:, 0] == probe["position"][0]) & (points[:, 1] == probe["position"][1])
            )
            if len(here):
                probe["found"] = points[here[0], 2], -ground.mesh.attributes["above_water"][here[0]]
    found = [probe for probe in probes if "found" in probe]
    assert len(found) >= 10
    for probe in found:
        assert probe["found"] == pytest.approx((probe["position"][2], probe["depth"]), abs=0.1)
