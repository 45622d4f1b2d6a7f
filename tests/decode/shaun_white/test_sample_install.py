"""A synthetic install that was written apart from this reader and its builders."""

import json

import numpy as np
import pytest

from water_import.model.mesh import triangle_areas


@pytest.fixture
def install(samples):
    return samples / "shaun-white"


@pytest.fixture
def expected(install):
    return json.loads((install / "expected.json").read_text())


def assert_agrees(body, figures):
    points = body.world_positions
    areas = triangle_areas(points, body.mesh.triangles)
    assert len(areas) == figures["triangles"]
    assert body.area == pytest.approx(figures["area"], rel=1e-3)
    assert np.allclose(body.bounds, [figures["bounds"]["min"], figures["bounds"]["max"]], atol=0.01)
    centroid = np.average(points[body.mesh.triangles].mean(axis=1), axis=0, weights=areas)
    assert np.allclose(centroid, figures["centroid"], atol=0.01)


@pytest.mark.parametrize("lod", [0, 1, 9])
def test_every_body_and_no_dry_triangle(install, expected, load, lod):
    report = load(install, lod=lod)
    assert report.game == "shaun-white"
    assert not report.skipped
    assert sorted(body.name for body in report.bodies) == sorted(body["name"] for body in expected["bodies"])
    for wanted in expected["bodies"]:
        [body] = (body for body in report.bodies if body.name == wanted["name"])
        assert_agrees(body, wanted["lods"][min(lod, len(wanted["lods"]) - 1)])
        assert np.allclose(body.matrix[:3, 3], wanted["translation"], atol=1e-4)
        assert (body.kind, body.look.name) == (wanted["kind"], wanted["material"])
        assert (body.facts["forge"], int(body.facts["entity_id"], 16)) == (wanted["forge"], wanted["id"])
        assert sorted(body.facts["cells"].split(", ")) == sorted(wanted["cells"])


def test_the_harbour_is_as_published(install, load):
    [harbour] = load(install / "DataPC_01.forge", names=["WaterPort"]).bodies
    assert [round(255 * value) for value in harbour.look.tint] == [41, 60, 71, 255]
    assert harbour.matrix[:3, 3] == pytest.approx([-296.95, 2.44, -11.0], abs=1e-4)


def test_all_levels_of_detail(install, expected, load):
    bodies = load(install, all_lods=True).bodies
    assert len(bodies) == expected["totals"]["surface"]["lod_meshes"]
    assert len({body.id for body in bodies}) == expected["totals"]["surface"]["bodies"]


def test_the_unplaced_pool_is_reported(install, load):
    [warning] = load(install).warnings
    assert "01_Unplaced_Pool_Mesh" in warning.cause


def test_materials_and_their_texels(install, expected, load):
    looks = {look.name: look for look in load(install).looks}
    assert looks.keys() == expected["materials"].keys()
    for name, wanted in expected["materials"].items():
        look = looks[name]
        assert look.tint == pytest.approx(wanted["tint"], abs=1e-5)
        assert (look.specular_level, look.specular_power) == (
            wanted["specular_level"],
            wanted["specular_power"],
        )
        assert {role: list(tiling.scale) for role, tiling in look.tilings.items()} == wanted["tiling"]
        for role, stored, ours in (("normal", [3, 1], [0, 1]), ("specular", [0, 1, 2, 3], [0, 1, 2, 3])):
            assert look.textures[role].name == wanted["textures"][role]["name"]
            pixels = look.textures[role].content[::-1].astype(int)
            for texel in wanted["textures"][role]["faces"][0]["texels"]:
                found = pixels[texel["row"], texel["column"], ours]
                assert np.allclose(found, np.array(texel["rgba"])[stored], atol=2)
        assert_cube_agrees(look.textures["cube"].content, wanted["textures"]["generic"]["faces"])


def assert_cube_agrees(panorama, faces):
    height, width, _ = panorama.shape
    for number, face in enumerate(faces):
        for texel in face["texels"]:
            s, t = ((texel[key] + 0.5) / face["width"] * 2 - 1 for key in ("column", "row"))
            # Direct3D's cube, and Blender's equirectangular projection.
            x, y, z = [(1, -t, -s), (-1, -t, s), (s, 1, t), (s, -1, -t), (s, -t, 1), (-s, -t, -1)][number]
            u, v = 0.5 - np.arctan2(y, x) / (2 * np.pi), 0.5 + np.arctan2(z, np.hypot(x, y)) / np.pi
            assert np.allclose(panorama[int(v * height), int(u * width)].astype(int), texel["rgba"], atol=2)
