"""Real plugins and archives, against the figures of a reader written apart from this one."""

import hashlib
import json
import shutil
from collections import Counter

import numpy as np
import pytest
from support.creation import CELL, UNIT, bodies, decode, helper, warnings

from water_import.decode.creation.files.archives import open_archive
from water_import.decode.creation.files.folders import folded_path
from water_import.decode.dds import check_dds
from water_import.model import DamagedDataError, WaterError

SKYRIM_FIELDS = {
    "opacity": ["Opacity"],
    "sun_specular_power": ["Sun Specular Power"],
    "reflectivity": ["Reflectivity Amount"],
    "fresnel": ["Fresnel Amount"],
    "fog_near_far": ["Above Water Fog Near", "Above Water Fog Far"],
    "fog_amount": ["Above Water Fog Amount"],
    "shallow_color": ["Shallow Color"],
    "deep_color": ["Deep Color"],
    "reflection_color": ["Reflection Color"],
    "noise_falloff": ["Noise Falloff"],
    "underwater_fog_amount": ["Underwater Fog Amount"],
    "underwater_fog_near_far": ["Underwater Fog Near", "Underwater Fog Far"],
    "refraction_magnitude": ["Refraction Magnitude"],
    "flowmap_scale": ["Flowmap Scale"],
    "linear_velocity": ["Linear Velocity"],
    "angular_velocity": ["Angular Velocity"],
    "wind_direction": [f"Layer {layer} Wind Direction" for layer in "123"],
    "wind_speed": [f"Layer {layer} Wind Speed" for layer in "123"],
    "uv_scale": [f"Layer {layer} UV Scale" for layer in "123"],
    "amplitude": [f"Layer {layer} Amplitude Scale" for layer in "123"],
}


@pytest.fixture(scope="module")
def folder(samples):
    return samples / "creation-engine"


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def read_alone(folder, expected, tmp_path_factory):
    """Each plugin's expected values and contents, read away from its masters."""
    results = []
    for name, entry in expected.items():
        if name.startswith(("fallout4/", "skyrim/")):
            path = shutil.copy(folder / name, tmp_path_factory.mktemp("alone"))
            game = "skyrim" if entry["game"] == "other" else ""
            results.append((entry, decode(path, keep_buried=True, interior_planes=True, game=game)))
    assert len(results) == 20
    return results


def test_every_plugin_imports_as_its_game_and_names_its_missing_masters(read_alone):
    for entry, contents in read_alone:
        assert contents.report.game == ("fallout4" if entry["game"] == "fallout4" else "skyrim")
        assert not contents.report.skipped
        for master in entry["masters"]:
            assert any(f"master {master} is missing" in warning for warning in warnings(contents))


def test_cells_agree(read_alone):
    for entry, contents in read_alone:
        wanted, found = Counter(), Counter()
        default = "000018:Fallout4.esm" if entry["game"] == "fallout4" else "000018:Skyrim.esm"
        for row in entry["water_cells"]:
            if row["height"] is not None:
                wanted[row["place"], round(row["height"], 1), row["water"] or default] += row["cells"]
            else:
                assert any(row["place"] in text and "--default-height" in text for text in warnings(contents))
        for body in contents.report.bodies:
            values = round(body.bounds[0, 2] / UNIT, 1), body.look.facts["form_id"]
            if body.kind == "cell":
                found[body.world, *values] += round(body.area / CELL**2)
            elif body.kind == "interior":
                found["interior", *values] += 1
        assert found == wanted, entry["file"]


def test_waters_agree(read_alone):
    checked = 0
    for entry, contents in read_alone:
        looks = {
            look.facts["form_id"]: look for look in contents.report.looks if "stand_in" not in look.facts
        }
        assert set(looks) == {water["id"] for water in entry["waters"]}
        for water in entry["waters"]:
            look = looks[water["id"]]
            assert (look.name, look.facts["flags"]) == (water["editor_id"], water["flags"])
            assert look.facts["layer1_texture"] in [path for _, path in water["textures"]]
            for key, names in SKYRIM_FIELDS.items():
                wanted = 1.0 if water[key] is None else water[key]
                np.testing.assert_allclose(np.ravel([look.fields[name] for name in names]), wanted, rtol=1e-6)
            checked += 1
    assert checked == 48


def test_terrain_agrees(folder, expected):
    contents = decode(folder / "skyrim/SeaofGhosts.esp", worlds="DESSeaofGhosts")
    land, ground = (
        expected["skyrim/SeaofGhosts.esp"]["land"]["094B35:SeaofGhosts.esp"],
        helper(contents, "ground"),
    )
    assert ground.facts["cells"] == land["with_heights"]
    assert ground.bounds[1, 2] / UNIT == pytest.approx(land["highest"])
    # The deep bed is coarser than the game's, and may miss the very lowest sample.
    assert land["lowest"] <= round(ground.bounds[0, 2] / UNIT) < land["lowest"] + 100


def test_the_sea_takes_its_water_type_from_the_other_plugin(folder):
    plugins = [folder / "skyrim/SunHelmSurvival.esp", folder / "skyrim/SeaofGhosts.esp"]
    contents = decode(plugins, worlds="DESSeaofGhosts")
    for body in contents.report.bodies:
        assert body.name.startswith("DLC2DefaultWater")
        assert (body.facts["plugin"], body.look.facts["plugin"]) == ("SeaofGhosts.esp", "SunHelmSurvival.esp")
        assert np.isfinite(body.mesh.attributes["depth"]).all()
    assert np.ptp(helper(contents, "horizon").bounds[:, 0]) > 40_000


def test_the_commonwealth_of_the_region_names_patch(folder, tmp_path):
    path = shutil.copy(folder / "fallout4/PRP-Compat-RegionNames.esp", tmp_path)
    heights = Counter()
    for body in bodies(path, worlds="Commonwealth", keep_buried=True):
        heights[body.facts["height"]] += round(body.area / CELL**2)
    assert (heights.total(), heights[450], heights[7250]) == (1018, 830, 31)


@pytest.mark.parametrize("over", [[], ["webstomachholefix.esp"]])
def test_the_world_eaters_stomach(folder, over):
    (acid,) = bodies([folder / "skyrim" / name for name in ("WorldEaterBeater.esp", *over)], kinds="placed")
    assert acid.name.startswith("_WEB_AlduinStomachAcid")
    assert (acid.look.name, acid.facts["scale"]) == ("_WEB_AlduinAcidType", 10)
    np.testing.assert_allclose(acid.bounds.mean(axis=0) / UNIT, (289.76, 262.70, -10317.17), atol=0.01)
    np.testing.assert_allclose(np.ptp(acid.bounds, axis=0) / UNIT, (2340, 560, 0), atol=0.01)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("other-games/morrowind/Blank.esm", "Morrowind"),
        ("other-games/oblivion/Blank.esm", "Oblivion"),
        ("other-games/fallout3/Fallout3.esp", "Fallout 3"),
        ("other-games/falloutnv/Experimental.esp", "New Vegas"),
        ("other-games/starfield/Blank.full.esm", "Starfield"),
        ("skyrim/Blank - Master Dependent.esm", "--game"),
    ],
)
def test_other_games_are_refused_by_name(folder, name, title):
    with pytest.raises(WaterError) as raised:
        decode(folder / name)
    assert title in raised.value.cause
    assert raised.value.file == str(folder / name)


def test_archives_unpack_to_their_hashes(folder, expected):
    names = [name for name in expected if name.startswith("archives/") and "oblivion" not in name]
    assert len(names) == 8
    for name in names:
        archive = open_archive(folder / name)
        for file in expected[name]["files"]:
            path = folded_path(file["name"])
            assert archive.may_hold(path.rpartition("/")[0])
            data = archive.read(path)
            if "dxgi_format" in file:
                assert np.frombuffer(check_dds(data), "<u4", 2, 12).tolist() == [
                    file["height"],
                    file["width"],
                ]
                data = data[148:]
            assert hashlib.sha256(data).hexdigest() == file["sha256"]


def test_oblivions_archive_is_refused(folder):
    with pytest.raises(DamagedDataError, match="version 103"):
        open_archive(folder / "archives/oblivion/Blank.bsa")
