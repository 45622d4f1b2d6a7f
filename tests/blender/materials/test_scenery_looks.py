"""Sheets of scenery and waterfalls, rendered from above and compared with the games' formulas."""

import math

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support import rendering
from support.creation import POND, UNIT, write_master

from water_import.blender import import_water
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
