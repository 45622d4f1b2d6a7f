import math
import struct

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support.creation import POND, UNIT, WORLD, decode, new_world, warnings, write_mod
from support.scenery import FALL, MIDDLE, ROCK, with_role, write_shore

from water_import.decode import open_source, scenery_limits

EDITIONS = [assets.ORIGINAL, assets.SPECIAL_EDITION, assets.FALLOUT4, 132, 139]


def rock(form=0x910, base=ROCK, position=MIDDLE, *more, **values):
    return build.reference(form, base, position, *more, **values)


def props(path, **options):
    contents = decode(path, scenery=True, **options)
    assert not contents.report.skipped
    return with_role(contents)


def model_of(folder, nif, *records, **options):
    (prop,) = props(write_shore(folder, [rock()], *records, files={"meshes/rock.nif": bytes(nif)}, **options))
    return prop.model


def waterfalls(contents):
    return [body for body in contents.report.bodies if body.kind == "waterfall"]


def test_scenery_comes_unless_declined_and_shares_its_mesh(tmp_path):
    path = write_shore(tmp_path, [rock(), rock(0x911, ROCK, (700, 0, 70), (0, 0, math.pi / 2), scale=2.0)])
    assert not with_role(decode(path, scenery=False))
    first, second = props(path)
    assert (first.name, first.id) == ("Rock 000910", "fallout4:scenery:000910:fallout4.esm")
    assert first.mesh is second.mesh
    np.testing.assert_allclose(second.bounds / UNIT, [(560, -140, -70), (840, 140, 210)], atol=1e-3)
    np.testing.assert_allclose(second.matrix[:3, 1], (2, 0, 0), atol=1e-6)


@pytest.mark.parametrize("edition", EDITIONS)
def test_uvs_colors_normals_and_flags(tmp_path, edition):
    nif = scenery.ShadedNif(edition)
    shader = nif.lit("C:\\Work\\Textures\\Stone.dds", "", "VERTEXCOLORS", "TWO_SIDED", uv=(0.5, 0.25, 2, 3))
    turned = {"rotation": (0, -1, 0, 1, 0, 0, 0, 0, 1), "alpha": nif.alpha(scenery.CUT_OUT, 90)}
    nif.node(scenery.sheet(nif, shader, colors=(0.6, 1, 0, 0.2), **turned))
    model = model_of(tmp_path, nif)
    np.testing.assert_allclose(model.mesh.attributes["uv"][[1, 3]], [(2.5, 1 - 3.25), (0.5, 0.75)])
    np.testing.assert_allclose(model.mesh.attributes["Color"][0], (0.6**2.2, 1, 0, 0.2), atol=1e-6)
    np.testing.assert_allclose(model.mesh.attributes["normal"][0], (1, 0, 0), atol=0.01)
    (look,) = model.looks
    assert (look.textures["color"].name, look.material.two_sided, look.material.threshold) == (
        "stone.dds",
        True,
        90,
    )


def test_a_trees_vertex_alpha_is_not_opacity(tmp_path):
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)
    nif.node(scenery.sheet(nif, nif.lit("stone.dds", "", "VERTEXCOLORS", "TREE"), colors=(1, 1, 1, 0.1)))
    assert model_of(tmp_path, nif).mesh.attributes["Color"].min() == 1


def test_what_the_game_does_not_show_is_left_out(tmp_path):
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)

    def at(height, shader=None, **shape):
        return scenery.sheet(nif, shader or nif.lit("stone.dds"), translation=(0, 0, height), **shape)

    nif.node(
        nif.node(at(1000), at(0), kind="NiSwitchNode", active=1),
        nif.node(at(2000), name="my editormarker"),
        at(3000, hidden=True),
        at(4000, nif.lit("stone.dds", "", "REFRACTION")),
        at(5000, nif.effect("missing glow.dds")),
        at(6000, "BSWaterShaderProperty"),
    )
    assert model_of(tmp_path, nif).mesh.positions[:, 2].max() == pytest.approx(280 * UNIT)


def test_the_original_skyrims_skin_is_posed(tmp_path):
    nif = scenery.ShadedNif(assets.ORIGINAL)
    low, high = nif.node(), nif.node(translation=(0, 0, 100))
    skin = nif.skin((low, (0, 0, 0), [(0, 1), (1, 1), (2, 0.5)]), (high, (0, 0, -20), [(2, 0.5), (3, 1)]))
    nif.node(low, high, scenery.sheet(nif, nif.lit("stone.dds"), skin=skin, translation=(9, 9, 9)))
    np.testing.assert_allclose(
        model_of(tmp_path, nif).mesh.positions[:, 2] / UNIT, (0, 0, 320, 360), atol=1e-3
    )


def test_markers_and_references_that_do_not_stand_are_left_out(tmp_path):
    bases = [
        scenery.base(0x820, "Flagged", "Rock.nif", flags=0x800000),
        scenery.base(0x821, "Named", "MarkerX.nif"),
        scenery.base(0x822, "Cloud", "Sky\\Rock.nif"),
    ]
    references = [rock(0x910 + at, base) for at, base in enumerate((0x820, 0x821, 0x822))]
    references += [
        rock(0x920, flags=build.DISABLED),
        rock(0x921, parent=(0x920, 0)),
        rock(0x922, parent=(0x920, 1)),
    ]
    files = dict.fromkeys(("meshes/markerx.nif", "meshes/sky/rock.nif"), scenery.box_nif())
    path = write_shore(tmp_path, references, *bases, files=files)
    assert [prop.name for prop in props(path)] == ["Rock 000922"]
    assert len(props(path, disabled=True)) == 3


def test_a_later_plugin_moves_deletes_and_remodels(tmp_path):
    write_shore(
        tmp_path, [rock(0x910), rock(0x911), rock(0x912)], files={"meshes/new.nif": scenery.box_nif()}
    )
    world = new_world(0.0).add(0x900, (0, 0), rock(0x910, ROCK, (70, 0, 0)), rock(0x911, flags=build.DELETED))
    world.add(0x01000930, (20, 20), rock(0x912, ROCK, (82000, 82000, 0)))
    mod = write_mod(tmp_path / "Mod.esp", scenery.base(ROCK, "Rock", "New.nif"), world)
    (prop,) = props(mod, cells=(0, 0, 0, 0))
    assert (prop.matrix[0, 3], prop.model.name, prop.facts["plugin"]) == (70 * UNIT, "new", "Mod.esp")


def test_a_cliff_that_reaches_into_the_chosen_cells_comes_too(tmp_path):
    write_shore(tmp_path, [])
    outside = [
        rock(0x01000910 + at, ROCK, (4096 + 500, 2048, 0), scale=scale) for at, scale in enumerate((1, 9))
    ]
    mod = write_mod(tmp_path / "Mod.esp", build.World(WORLD, "Wilds").add(0x01000930, (1, 0), *outside))
    assert [prop.name for prop in props(mod, cells=(0, 0, 0, 0), worlds="Wilds")] == ["Rock 000911"]


def test_a_collection_is_its_parts_or_else_its_own_mesh(tmp_path):
    rows = [(100, 0, 0, 0, 0, 0, 1), (0, 0, 50, 0, 0, 0, 0.5)]
    collections = [
        scenery.collection(0x820, "Heap", "Merged.nif", (ROCK, rows)),
        scenery.collection(0x821, "Foreign", "Merged.nif", (ROCK, rows), (0x999, rows)),
    ]
    references = [rock(0x910, 0x820, (0, 0, 0), (0, 0, math.pi / 2), scale=2.0), rock(0x911, 0x821)]
    found = props(
        write_shore(tmp_path, references, *collections, files={"meshes/merged.nif": scenery.box_nif()})
    )
    assert [prop.name for prop in found] == ["Rock 000910-1", "Rock 000910-2", "Foreign 000911"]
    np.testing.assert_allclose(found[0].matrix[:3, 3] / UNIT, (0, -200, 0), atol=1e-3)
    np.testing.assert_allclose(found[1].bounds / UNIT, [(-70, -70, 30), (70, 70, 170)], atol=1e-3)


def test_the_bases_swap_applies_and_then_the_references(tmp_path):
    files = {f"materials/{name}.bgsm": scenery.bgsm(f"{name}.dds") for name in ("plain", "moss", "wet_moss")}
    files["meshes/rock.nif"] = scenery.box_nif(name="C:\\Build\\Materials\\Plain.BGSM")
    records = [
        scenery.swap(0x820, ("Plain.bgsm", "Moss.bgsm")),
        scenery.swap(0x821, ("*.bgsm", "Wet_*.bgsm")),
        scenery.base(0x822, "Mossy", "Rock.nif", build.packed("MODS", "I", 0x820)),
    ]
    wet = build.packed("XMSP", "I", 0x821)
    references = [rock(), rock(0x911, 0x822), rock(0x912, 0x822, first=wet), rock(0x913, first=wet)]
    found = props(write_shore(tmp_path, references, *records, files=files))
    maps = [prop.model.looks[0].material.color_map for prop in found]
    assert maps == [f"textures/{name}.dds" for name in ("plain", "moss", "wet_moss", "plain")]


def test_alternate_textures_go_by_name_and_else_by_number(tmp_path):
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)
    nif.node(*(scenery.sheet(nif, nif.lit("stone.dds"), name=name) for name in ("Hull", "", "", "Sail")))
    sets = [
        build.record("TXST", 0x820 + at, build.sub("TX00", f"{name}.dds")) for at, name in enumerate("ab")
    ]
    base = scenery.base(
        ROCK, "Ship", "Rock.nif", scenery.alternates(("Hull", 0x820, 1), ("", 0x821, 2), ("Sail", 0x28, 0))
    )
    model = model_of(tmp_path, nif, *sets, base, game="skyrim")
    assert [model.looks[at].name for at in model.look_of_triangle[::2]] == ["a", "stone", "b"]


def test_missing_and_damaged_files_never_stop_the_import(tmp_path):
    bases = [scenery.base(0x820 + at, name, f"{name}.nif") for at, name in enumerate(("Gone", "Cut"))]
    references = [rock(0x910 + at, base) for at, base in enumerate((ROCK, ROCK, 0x820, 0x820, 0x821))]
    references.append(rock(0x920, ROCK, (math.nan, 0, 0)))
    files = {"meshes/cut.nif": scenery.box_nif()[:300], "textures/stone.dds": None}
    contents = decode(write_shore(tmp_path, references, *bases, files=files), scenery=True)
    assert (len(with_role(contents)), len(contents.report.bodies)) == (2, 1)
    assert (contents.report.counts["meshes not found"], contents.report.counts["textures not found"]) == (
        1,
        1,
    )
    assert [text.rpartition(": ")[2] for text in warnings(contents) if "not found" in text] == [
        "gone.nif",
        "stone.dds",
    ]
    reference, mesh = contents.report.skipped
    assert (reference.place[:13], mesh.file) == ("REFR 00000920", str(tmp_path / "meshes/cut.nif"))


@pytest.mark.parametrize("area", [{}, {"cells": (0, 0, 0, 0)}])
def test_too_much_scenery_leaves_water_and_ground_and_names_the_remedy(tmp_path, monkeypatch, area):
    heap = scenery.collection(0x820, "Heap", "", (ROCK, [(0, 0, 0, 0, 0, 0, 1)] * 2))
    path = write_shore(tmp_path, [rock(), rock(0x911, 0x820), rock(0x912, FALL)], heap)
    monkeypatch.setattr(scenery_limits, "MAX_OBJECTS", 4)
    assert len(props(path, **area)) == 4
    monkeypatch.setattr(scenery_limits, "MAX_OBJECTS", 3)
    contents = decode(path, **area)
    assert (with_role(contents), len(with_role(contents, "ground"))) == ([], 1)
    assert [body.kind for body in contents.report.bodies] == ["cell", "waterfall"]
    (warning,) = warnings(contents)
    assert ("more than 3 objects" in warning, "--radius" in warning) == (True, True)


def test_the_limit_counts_all_worlds_together(tmp_path, monkeypatch):
    cave = build.cell(0x920, None, rock(0x921, POND), rock(0x922), rock(0x923), editor_id="Cave")
    monkeypatch.setattr(scenery_limits, "MAX_OBJECTS", 2)
    contents = decode(write_shore(tmp_path, [rock()], cave))
    assert (with_role(contents), {body.world for body in contents.report.bodies}) == ([], {"Wilds", "Cave"})


def test_a_water_activator_keeps_its_solid_part(tmp_path):
    nif = scenery.ShadedNif(assets.FALLOUT4)
    water = nif.shape([(0, 0, 60), (50, 0, 60), (0, 50, 60)], [(0, 1, 2)])
    nif.node(water, nif.shape(*scenery.box((0, 0, 0), (70, 70, 50)), nif.lit("stone.dds")))
    contents = decode(
        write_shore(tmp_path, [rock(0x910, POND)], files={"meshes/water/water1024.nif": bytes(nif)})
    )
    (trough,), (pond, _) = with_role(contents), contents.report.bodies
    assert (len(trough.mesh.triangles), pond.facts["shape_from"]) == (12, "mesh")


def test_terminals_and_decals_arrive_and_the_rest_is_counted_by_kind(tmp_path):
    bases = [
        scenery.base(0x820 + at, tag, "Rock.nif", tag=tag)
        for at, tag in enumerate(("TERM", "MISC", "BOOK", "BNDS", "ADDN"))
    ]
    bases.append(
        build.record(
            "TXST",
            0x825,
            build.named("Stain"),
            build.sub("TX00", "stone.dds"),
            build.packed("DODT", "4f20x", 60, 80, 140, 140),
        )
    )
    references = [rock(0x910 + at, 0x820 + at) for at in range(6)]
    references.append(rock(0x920, 0x825, first=build.packed("XPDD", "2f", 2, 0.5)))
    references.append(build.record("ACHR", 0x921, build.packed("DATA", "6f", *MIDDLE, 0, 0, 0)))
    contents = decode(write_shore(tmp_path, references, *bases), cells=(0, 0, 0, 0))
    terminal, *stains = with_role(contents)
    assert terminal.name == "TERM 000910"
    sizes = [np.ptp(one.bounds, axis=0) / UNIT for one in stains]
    np.testing.assert_allclose(sizes, [(70, 0, 140), (140, 0, 70)], atol=0.01)
    assert contents.report.counts == {
        "loose items left out": 2,
        "wires left out": 1,
        "particle effects and hazards left out": 1,
        "people and creatures left out": 1,
    }


def test_the_dialog_can_learn_of_missing_masters(tmp_path):
    with open_source(write_mod(tmp_path / "Mod.esp", masters=["Other.esm"])) as source:
        assert set(source.missing_files) == {"Fallout4.esm", "Other.esm"}


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_waterfall_always_comes_and_falls_at_the_games_speed(tmp_path, edition):
    files = {"meshes/effects/waterfall.nif": scenery.waterfall_nif(edition=edition)}
    # Laid on its back, its foot points south.
    contents = decode(
        write_shore(tmp_path, [rock(0x910, FALL, MIDDLE, (math.pi / 2, 0, 0))], files=files), scenery=False
    )
    (body,) = waterfalls(contents)
    assert (len(body.mesh.triangles), with_role(contents)) == (4, [])
    assert [look.material.scroll for look in body.model.looks] == [(0, -0.5), (0, -0.25)]
    assert set(body.model.looks) <= set(contents.report.looks)
    wanted = [(0, -0.5 * 280 * UNIT), (0, -0.25 * 280 * UNIT)]
    np.testing.assert_allclose(body.mesh.attributes["flow"][[0, 7]], wanted, atol=1e-5)


def test_a_waterfalls_rock_is_scenery_and_the_kind_can_be_left_out(tmp_path):
    path = write_shore(tmp_path, [rock(0x910, FALL)])
    assert [len(prop.mesh.triangles) for prop in props(path)] == [12]
    assert not waterfalls(decode(path, kinds="cell"))
    assert len(decode(path, kinds="waterfall").report.bodies) == 1


@pytest.mark.parametrize(
    ("tag", "model", "texture", "mode", "is_water"),
    [
        ("STAT", "FXRapids01.nif", "cloud.dds", scenery.BLEND, True),
        ("MSTT", "Cascade.nif", "FoamTile.dds", scenery.BLEND, True),
        ("MSTT", "Cascade.nif", "WaterCaustics.dds", scenery.ADD, False),
        ("MSTT", "LavaStream.nif", "cloud.dds", scenery.BLEND, False),
        ("MSTT", "FXStream.nif", "SmokeTile.dds", scenery.BLEND, False),
        ("MSTT", "Portal.nif", "fxfluidswirl.dds", scenery.BLEND, False),
    ],
)
def test_what_counts_as_moving_water(tmp_path, tag, model, texture, mode, is_water):
    files = {f"meshes/{model}": scenery.waterfall_nif(texture, mode=mode)}
    path = write_shore(
        tmp_path, [rock(0x910, 0x820)], scenery.base(0x820, "Thing", model, tag=tag), files=files
    )
    assert len(waterfalls(decode(path))) == is_water


def test_an_interior_that_holds_water_gets_its_scenery_lamps_and_ambient_light(tmp_path):
    added = build.packed("XRDS", "f", -140) + build.packed("XLIG", "2f", -30, 1)
    inside = [rock(0x911, POND), rock(0x912), rock(0x913, 0x820, first=added), rock(0x914, 0x821)]
    lit = scenery.lighting((9, 9, 9), inherit=1) + build.packed("LTMP", "I", 0x822)
    records = [
        scenery.light(0x820, "Spot", 420, (255, 0, 0), flags=0x400),
        scenery.light(0x821, "Off", 420, (255, 0, 0), flags=0x20),
        build.record("LGTM", 0x822, scenery.lighting((0, 51, 0), tag="DATA")),
        build.cell(0x910, None, *inside, editor_id="Cave", extra=lit),
        build.cell(0x920, None, rock(0x921), editor_id="Dry", extra=lit),
    ]
    path = write_shore(tmp_path, [], *records)
    contents = decode(path, scenery=True)
    assert [prop.world for prop in with_role(contents)] == ["Cave"]
    spot, *ambient = with_role(contents, "lamp")
    assert (spot.radius, math.degrees(spot.cone), *spot.color) == pytest.approx((280 * UNIT, 60, 1.5, 0, 0))
    np.testing.assert_allclose(-spot.matrix[:3, 2], (1, 0, 0), atol=1e-9)
    np.testing.assert_allclose([lamp.color for lamp in ambient], [(0, 0.2**2.2, 0)] * 6)
    assert not with_role(decode(path, scenery=False), "lamp")


def test_a_collection_that_holds_itself_and_a_broken_base(tmp_path):
    ring = scenery.collection(0x820, "Ring", "Rock.nif", (0x820, [(0, 0, 0, 0, 0, 0, 1)]))
    broken = scenery.base(0x821, "Broken", "Rock.nif", build.sub("MODS", struct.pack("<I", 2**31)))
    path = write_shore(tmp_path, [rock(0x910, 0x820), rock(0x911, 0x821)], ring, broken, game="skyrim")
    contents = decode(path, scenery=True)
    assert ([prop.name for prop in with_role(contents)], len(contents.report.skipped)) == (["Ring 000910"], 1)
