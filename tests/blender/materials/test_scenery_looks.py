"""Sheets of scenery and waterfalls, rendered from above and compared with the games' formulas."""

import math

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from mathutils import Vector
from support import rendering
from support.creation import POND, UNIT, write_master
from support.scenery import ROCK, write_shore

from water_import.blender import import_water
from water_import.blender.materials.library import built_material
from water_import.model import ImportOptions

WHITE = assets.plain_dds(255, 255, 255)


def show(folder, shader, *more, name="sheet", mode=None, files=(), lighting=b"", world=1.0, **shape):
    """A sheet of 2 x 4 m lies on its back, its V running south. The camera sees its middle square metre."""
    nif = scenery.ShadedNif(assets.FALLOUT4)
    nif.node(scenery.sheet(nif, shader(nif), alpha=nif.alpha(*mode) if mode else -1, **shape))
    for path, data in {f"meshes/{name}.nif": bytes(nif), "textures/a.dds": WHITE, **dict(files)}.items():
        build.write(folder / path, data)
    inside = (
        build.reference(0x901, POND, (9000, 0, 0)),
        build.reference(0x902, 0x810, (-70, -140, 0), (math.pi / 2, 0, 0)),
    )
    room = build.cell(0x900, None, *inside, *more, editor_id="Room", extra=lighting)
    lamp = scenery.light(0x811, "Lamp", 1400, (255, 255, 255))
    import_water(
        write_master(folder, scenery.base(0x810, "Sheet", f"{name}.nif"), lamp, room),
        ImportOptions(sky=False),
    )
    rendering.plain_world(world)
    rendering.camera_above(width=1.0)


def opacity():
    """Of an unlit sheet over a white floor."""
    rendering.plain_world(0.0)
    rendering.square("Floor", z=-1000, side=2, material=rendering.glowing(1.0))
    return 1 - rendering.render(samples=256)[..., 0]


def halves(top, bottom):
    return assets.dds(np.repeat([[top] * 8, [bottom] * 8], 16, axis=0))


def test_color_is_texture_times_vertex_color_and_the_picture_is_upright(tmp_path):
    files = {"textures/a.dds": halves((255, 0, 0, 255), (0, 255, 0, 255))}
    show(tmp_path, lambda nif: nif.lit("a.dds", "", "VERTEXCOLORS"), colors=(0.6, 1, 1, 1), files=files)
    picture = rendering.render()
    np.testing.assert_allclose(picture[-1].mean(axis=0), (0.6**2.2, 0, 0), atol=0.03)
    np.testing.assert_allclose(picture[0].mean(axis=0), (0, 1, 0), atol=0.03)


def test_a_cut_out_keeps_what_reaches_its_threshold(tmp_path):
    files = {"textures/a.dds": halves((0, 0, 0, 100), (0, 0, 0, 99))}
    show(tmp_path, lambda nif: nif.lit("a.dds"), mode=(scenery.CUT_OUT, 100), files=files)
    np.testing.assert_allclose(opacity()[[0, -1]].mean(axis=1), (0, 1), atol=0.01)


def test_a_normal_maps_green_leans_down_the_picture(tmp_path):
    files = {"textures/n.dds": assets.plain_dds(128, 191, 238)}
    show(tmp_path, lambda nif: nif.lit("a.dds", "n.dds"), files=files, world=0.0)
    sun = rendering.link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, seen = math.pi, []
    for from_south in (30, -30):
        sun.rotation_euler.x = math.radians(from_south)
        seen.append(rendering.mean_color()[0])
    np.testing.assert_allclose(seen, (1, 0.5), atol=0.06)


@pytest.mark.parametrize("name", ["sheet", "waterfall"])
def test_an_effects_opacity_is_the_product_of_its_alphas_and_its_falloff(tmp_path, name):
    def shader(nif):
        return nif.effect(
            "a.dds", "VERTEXCOLORS", "FALLOFF", color=(1, 1, 1, 0.9), falloff=(1, 0, 0.75, 0), scroll=(0, 1)
        )

    files = {"textures/a.dds": assets.plain_dds(0, 0, 0, 204)}
    show(tmp_path, shader, name=name, mode=(scenery.BLEND,), colors=(1, 1, 1, 0.6), files=files)
    assert opacity().mean() == pytest.approx(0.8 * 0.9 * 0.6 * 0.75, abs=0.02)


def test_a_palette_is_read_across_by_the_texture_and_down_by_the_vertex(tmp_path):
    down, across = np.indices((64, 64)) * 4 + 2
    palette = np.dstack([(across > 128) * 255, (down > 128) * 255, 0 * down, across // 2 + down // 4])
    files = {"textures/a.dds": assets.plain_dds(0, 150, 0, 204), "textures/p.dds": assets.dds(palette)}
    flags = "VERTEXCOLORS", "GRAYSCALE_TO_PALETTE_COLOR", "GRAYSCALE_TO_PALETTE_ALPHA"
    show(
        tmp_path,
        lambda nif: nif.effect("a.dds", *flags, palette="p.dds"),
        mode=(scenery.ADD,),
        colors=(0.4, 1, 1, 0.4),
        files=files,
        world=0.0,
    )
    np.testing.assert_allclose(rendering.mean_color(), (0.8 / 2 + 0.4 / 4, 0, 0), atol=0.02)


def test_a_waterfall_runs_down_by_the_scenes_time_in_a_saved_file(tmp_path, empty_scene):
    files = {"textures/a.dds": halves((0, 0, 0, 255), (0, 0, 0, 0))}
    show(
        tmp_path,
        lambda nif: nif.effect("a.dds", scroll=(0, -0.125)),
        name="waterfall",
        mode=(scenery.BLEND,),
        files=files,
    )
    empty_scene.render.fps = 24
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"), use_scripts=False)
    bpy.context.scene.frame_set(12)
    # In half a second, the edge of the opaque half has come a sixteenth of the sheet's 4 m south.
    assert opacity().mean() == pytest.approx(0.5 + 280 * UNIT / 16, abs=0.02)


def test_a_waterfall_without_its_texture_shows_streaks(tmp_path):
    show(
        tmp_path, lambda nif: nif.effect("gone.dds", scroll=(0, -1)), name="waterfall", mode=(scenery.BLEND,)
    )
    assert np.ptp(opacity()) > 0.4


def test_ambient_light_gets_through_a_roof(tmp_path):
    show(tmp_path, lambda nif: nif.lit("a.dds"), lighting=scenery.lighting((255, 0, 0)), world=0.0)
    rendering.square("Roof", z=20, material=rendering.glowing(0.0))
    # A face along an axis sees one of the six sides, where the average face sees 1.5.
    np.testing.assert_allclose(rendering.mean_color(samples=64), (1 / 1.5, 0, 0), atol=0.04)


def test_a_lamp_is_as_bright_as_the_games_at_half_its_radius(tmp_path):
    show(
        tmp_path,
        lambda nif: nif.lit("a.dds"),
        build.reference(0x903, 0x811, (0, 0, 700), scale=3.0),
        world=0.0,
    )
    np.testing.assert_allclose(rendering.mean_color(), 1 - 0.5**2, atol=0.03)


def sun_from_above():
    sun = rendering.link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = math.pi
    return sun


def test_fallout_4s_palette_row_is_the_materials_times_the_vertexs_red(tmp_path):
    rows = np.repeat([[(255, 0, 0, 255)], [(0, 255, 0, 255)], [(0, 0, 255, 255)]], 8, axis=0).repeat(
        8, axis=1
    )
    flags = "VERTEXCOLORS", "GRAYSCALE_TO_PALETTE_COLOR"
    show(
        tmp_path,
        lambda nif: nif.lit("a.dds", "", *flags, palette="p.dds", row=0.8),
        colors=(0.6, 0, 0, 1),
        files={"textures/p.dds": assets.dds(rows)},
    )
    np.testing.assert_allclose(rendering.mean_color(), (0, 1, 0), atol=0.02)


@pytest.mark.parametrize(("glow_map", "expected"), [("g.dds", [(0, 0, 0), (2, 0, 0)]), ("gone.dds", 0)])
def test_a_surface_glows_only_where_its_map_says(tmp_path, glow_map, expected):
    show(
        tmp_path,
        lambda nif: nif.lit("a.dds", "", "EMIT_ENABLED", "GLOWMAP", glow=(1, 1, 0, 2), glow_map=glow_map),
        files={"textures/g.dds": halves((255, 0, 255, 255), (0, 0, 0, 255))},
        world=0.0,
    )
    np.testing.assert_allclose(rendering.render()[[0, -1]].mean(axis=1), expected, atol=0.02)


@pytest.mark.parametrize("dull", [(0, 255, 0, 255), (255, 0, 0, 255)], ids=["masked", "rough"])
def test_the_specular_map_says_where_the_sun_glints(tmp_path, dull):
    files = {"textures/a.dds": assets.plain_dds(0, 0, 0), "textures/s.dds": halves((255, 255, 0, 255), dull)}
    show(
        tmp_path,
        lambda nif: nif.lit("a.dds", "", "SPECULAR", gloss=0.6, specular_map="s.dds"),
        files=files,
        world=0.0,
    )
    sun_from_above()
    south, north = rendering.render()[[0, -1], :, 0].mean(axis=1)
    # The peak of the game's highlight, whose exponent is 128, on a surface that reflects 8%.
    assert north == pytest.approx(0.08 * (128 + 2) / 8, rel=0.1)
    assert south < 0.03


@pytest.mark.parametrize(("flags", "at_night"), [((), 1), (("EXTERNAL_EMITTANCE",), 0)])
def test_a_glow_that_takes_the_weathers_light_goes_out_with_the_sun(tmp_path, flags, at_night):
    show(tmp_path, lambda nif: nif.effect("a.dds", *flags), mode=(scenery.ADD,), world=0.0)
    assert rendering.mean_color()[0] == pytest.approx(at_night, abs=0.02)
    sun_from_above()
    assert rendering.mean_color(samples=64)[0] == pytest.approx(1, abs=0.1)


def test_mist_casts_no_shadow(tmp_path):
    show(tmp_path, lambda nif: nif.effect("a.dds", "TWO_SIDED"), mode=(scenery.BLEND,), world=0.0)
    sun_from_above()
    matt = built_material(
        "Matt", lambda g: g.node("ShaderNodeOutputMaterial", g.node("ShaderNodeBsdfDiffuse", 0.8).out)
    )
    floor = rendering.square("Floor", z=-30, side=1.5, material=matt)
    bpy.context.scene.camera.location.z = floor.location.z + 1
    assert rendering.mean_color()[0] == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("gap", "seen"), [(0.05, 0), (100 * UNIT, 1)])
def test_a_soft_glow_fades_as_it_nears_what_is_behind_it(tmp_path, gap, seen):
    show(tmp_path, lambda nif: nif.effect("a.dds", "SOFT_EFFECT"), mode=(scenery.ADD,), world=0.0)
    rendering.square("Floor", z=-gap, side=20, material=rendering.glowing(0.0))
    assert rendering.mean_color()[0] == pytest.approx(seen, abs=0.03)


def test_a_stain_darkens_by_its_alpha(tmp_path):
    files = {"textures/a.dds": assets.plain_dds(0, 0, 0)}
    show(
        tmp_path,
        lambda nif: nif.effect("a.dds", "VERTEXCOLORS"),
        mode=(scenery.MULTIPLY,),
        colors=(1, 1, 1, 0.4),
        files=files,
    )
    assert opacity().mean() == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(("decal_alpha", "seen"), [(255, (0, 1, 0)), (102, (0.6, 0.4, 0)), (0, (1, 0, 0))])
def test_a_decal_in_its_walls_plane_is_drawn_over_it_and_does_not_shade_it(tmp_path, decal_alpha, seen):
    nif = scenery.ShadedNif(assets.FALLOUT4)
    moss = scenery.sheet(nif, nif.lit("moss.dds", "", "DECAL"), alpha=nif.alpha(scenery.BLEND))
    nif.node(moss, scenery.sheet(nif, nif.lit("a.dds")))
    files = {
        "meshes/sheet.nif": bytes(nif),
        "textures/a.dds": assets.plain_dds(255, 0, 0),
        "textures/moss.dds": assets.plain_dds(0, 255, 0, decal_alpha),
    }
    show(tmp_path, lambda nif: nif.lit(), files=files, world=0.5)
    sun_from_above().data.energy /= 2
    np.testing.assert_allclose(rendering.mean_color(samples=64), seen, atol=0.03)


@pytest.mark.slow
def test_in_eevee_a_decal_is_whole_from_a_kilometre_away(tmp_path):
    show(tmp_path, lambda nif: nif.lit("a.dds", "", "DECAL"))
    for obj in bpy.context.scene.objects:
        obj.hide_render = not obj.name.startswith("Sheet")
    rendering.square("Wall", side=20, material=rendering.glowing(0.0))
    rendering.camera_towards((300, 0, 1000), (-300, 0, -1000), lens=50_000)
    assert rendering.render(engine=rendering.EEVEE, samples=4).min() > 0.7


def test_a_rock_in_the_water_is_dark_up_to_a_little_over_it(tmp_path):
    files = {"meshes/rock.nif": scenery.box_nif(), "textures/stone.dds": WHITE}
    places = (2048, 2048, 0), (2400, 2048, 700)
    references = [build.reference(0x910 + at, ROCK, place) for at, place in enumerate(places)]
    import_water(write_shore(tmp_path, references, files=files), ImportOptions(sky=False, scale=2.0))
    rendering.plain_world(0.0)
    sun_from_above().rotation_euler.x = math.pi / 2
    for obj in bpy.context.scene.objects:
        obj.hide_render = obj.type == "MESH" and not obj.name.startswith("Rock")

    def south_face(rock):
        camera = rendering.camera_towards(rock.matrix_world.translation - Vector((0, 9, 0)), (0, 1, 0))
        camera.data.type, camera.data.ortho_scale = "ORTHO", 3.2
        return rendering.render(size=16)[..., 0].mean(axis=1)

    wet, dry = (south_face(bpy.data.objects[f"Rock 00091{at}"]) for at in range(2))
    # The rows are 10 cm of the game's, and the water lies between the eighth and the ninth.
    np.testing.assert_allclose((wet / dry)[[2, 8, 14]], (0.5, 0.5, 1), atol=0.08)
