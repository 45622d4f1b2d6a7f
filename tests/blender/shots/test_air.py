import math

import bpy
import numpy as np
import pytest
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper
from builders import creation, stored_scene
from builders import creation_weather as weathers
from support.plugins import UNIT
from support.rendering import EEVEE, camera_towards, glowing, plain_world, render, seen_towards, square
from support.scene import helpers, reopen

from water_import.blender import ImportOptions, import_water
from water_import.blender.data.compat import node_tree_of
from water_import.blender.data.stamps import STAMP, edits_of, is_untouched, sign
from water_import.blender.export.plain import PlainMaterials
from water_import.blender.materials.ground import ground_material
from water_import.blender.materials.shared.air import AIR
from water_import.blender.nodes import Graph
from water_import.blender.shots import sky, sun
from water_import.blender.shots.weather import store_weathers
from water_import.decode.shaun_white.index import Sunlight
from water_import.decode.shaun_white.weather import weather_of
from water_import.model import Report

EYE = (0, 0, 50)
#: In metres: near, far, power and maximum.
DAY, NIGHT = (2, 800, 0.4, 0.85), (0, 100, 1, 0.5)


def fog(metres, near, far, power, most):
    return min(most, min(max((metres - near) / (far - near), 0), 1) ** power)


def import_coast(folder, options=None, **weather):
    """A world whose weather has this fog, and a sky so bright that no gain is applied to its colours."""
    laws = ((near / UNIT, far / UNIT, *rest) for near, far, *rest in (DAY, NIGHT))
    weather["extra"] = weathers.fog(*laws) + weather.get("extra", b"")
    records = [
        weathers.weather(0x800, "Own", **{"sky": (168,) * 3, "rows": {1: 255, 12: 255}} | weather),
        weathers.climate(0x810, {0x800: 100}, hours=(5, 7, 17, 19)),
        creation.World(0x900, "Coast", extra=weathers.in_climate(0x810)).add(0x901, (-5, -5)),
    ]
    path = creation.write(folder / "Mod.esp", creation.plugin("skyrim", *records))
    import_water(path, options or ImportOptions(horizon=False, ground=False))


def card(x, material=None, z=EYE[2], y=0.0):
    """It stands across the X axis, and is black."""
    obj = square("Card", z, side=abs(x) / 10, material=material or glowing(0))
    obj.location.xy, obj.rotation_euler.y = (x, y), math.pi / 2
    return obj


def material_of(shader):
    material = bpy.data.materials.new("Mine")
    node_tree_of(material).nodes.clear()
    graph = Graph(material.node_tree)
    graph.node("ShaderNodeOutputMaterial", shader(graph))
    return material


@pytest.mark.parametrize("engine", ["CYCLES", EEVEE])
def test_black_cards_show_the_weathers_law(operators, tmp_path, engine):
    import_coast(tmp_path)
    black, distances = glowing(0), (5, 40, 300, 3000)
    # Each fills one column of the picture.
    for column, metres in enumerate(distances):
        card(metres, black, y=(1.5 - column) * metres / 100).scale.y = 0.1
    operators.water.add_air()
    camera_towards(EYE, (1, 0, 0), lens=900)
    seen = render(size=32, samples=2, engine=engine)[16, 4::8]
    assert seen == pytest.approx(np.outer([fog(metres, *DAY) for metres in distances], (1, 1, 1)), abs=0.02)


def test_the_fog_follows_the_hour_the_haze_and_the_scale_without_scripts(operators, tmp_path):
    rows = dict.fromkeys((1, 12), ((0, 0, 0), (255, 0, 0), (0, 0, 0), (0, 0, 255)))
    import_coast(tmp_path, ImportOptions(horizon=False, ground=False, scale=2), rows=rows)
    card(80)
    operators.water.add_air()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fog.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fog.blend"), use_scripts=False)
    by_day = fog(40, *DAY)
    assert seen_towards(EYE, 0, 0) == pytest.approx((by_day, 0, 0), abs=0.01)
    for haze in (0, 2):
        bpy.context.scene["water_haze"] = float(haze)
        assert seen_towards(EYE, 0, 0)[0] == pytest.approx(1 - (1 - by_day) ** haze, abs=0.01)
    bpy.context.scene["water_haze"] = 1.0
    sun.set_hour(*helpers("sun"), 0)
    assert seen_towards(EYE, 0, 0) == pytest.approx((0, 0, fog(40, *NIGHT)), abs=0.01)
    plain_world()
    assert not seen_towards(EYE, 0, 0).any()


def test_a_mirror_shows_a_card_as_foggy_as_the_whole_way(operators, tmp_path):
    import_coast(tmp_path)
    card(420, z=20).scale.x = 2
    mirror = material_of(lambda graph: graph.node("ShaderNodeBsdfAnisotropic", 1.0, 0.0).out)
    square("Mirror", side=80, material=mirror).location.x = 100
    operators.water.add_air()
    assert seen_towards((0, 0, 5), 0, -math.degrees(math.atan(5 / 100))) == pytest.approx(
        [fog(420, *DAY)] * 3, abs=0.03
    )


def test_the_sky_is_unchanged_even_through_a_cut_out(operators, empty_scene):
    sky.add_sky(empty_scene, haze=0)
    clear = seen_towards(EYE, 0, 1)

    def cut_out(graph):
        alpha = graph.node("ShaderNodeValue").out * 0
        return graph.node("NodeReroute", graph.node("ShaderNodeBsdfPrincipled", {"Alpha": alpha}).out).out

    card(900, material_of(cut_out))
    sky.add_sky(empty_scene, haze=3)
    operators.water.add_air()
    assert seen_towards(EYE, 0, 1) == pytest.approx(clear, rel=1e-3)


def test_the_sea_meets_the_sky_without_a_step(pool, empty_scene):
    pool.scale = (100, 100, 1)
    steps = []
    for haze in (0, 1):
        sky.add_sky(empty_scene, haze=haze)
        # Its rows are those of a picture 1920 wide at 30 mm.
        camera_towards((0, 0, 30), (1, 0, 0), lens=30 * 1920 / 24)
        rows = render(size=24, samples=8).mean(axis=(1, 2))
        steps.append((np.abs(rows[2:] - rows[:-2]) / rows[2:]).max())
    assert steps[1] < min(0.1, steps[0] / 2)


def test_the_haze_takes_the_colour_that_the_artist_gives_the_sky(operators, empty_scene):
    sky.add_sky(empty_scene)
    card(25_000)
    operators.water.add_air()
    ramp = next(node for node in empty_scene.world.node_tree.nodes if node.label == "Horizon")
    for stop in ramp.color_ramp.elements:
        stop.color = (0.9, 0.1, 0.2, 1)
    assert seen_towards(EYE, 0, 0) == pytest.approx((0.9, 0.1, 0.2), abs=0.01)


def test_fog_that_hides_the_land_hides_the_sky_too(tmp_path):
    import_coast(tmp_path, rows=dict.fromkeys((1, 12), (255, 0, 0)), extra=weathers.fog((0, 70 / UNIT, 1, 1)))
    assert seen_towards(EYE, 0, 40) == pytest.approx((1, 0, 0), abs=0.02)


def test_mist_lies_low_on_the_water(operators, pool, empty_scene):
    pool.location.z = 7
    operators.water.add_sky_and_camera(haze=0, mist=0.5)
    card(60, z=9).scale.x = 20
    operators.water.add_air()
    horizon = seen_towards((0, 0, 5000), 180, 0.01)
    for height in (0.5, 2, 20):
        share = 1 - math.exp(-0.01 * 60 * math.exp(-height / 2))
        # Thin mist is between the sky's colour and half that of its middle.
        assert 0.4 * share - 1e-3 <= seen_towards((0, 0, 7 + height), 0, 0)[2] / horizon[2] <= share + 1e-3
    assert empty_scene["water_mist_level"] == pytest.approx(7)


def test_mist_veils_the_low_sky(empty_scene):
    sky.add_sky(empty_scene, mist=1)
    sky.sky_node(empty_scene).inputs["Clouds"].default_value = 0
    sun.set_time_of_day(lamp := helpers("sun")[0], "Sunset")
    sun.turn_towards(lamp, 0)
    # The sun's disc is far brighter than the sky round it.
    low, high = (seen_towards((0, 0, height), 0, 2.6)[0] for height in (0, 500))
    assert low / high == pytest.approx(math.exp(-0.02 * 2 / math.sin(math.radians(2.6))), abs=0.03)


def test_our_ground_has_the_air_but_not_under_water_or_for_a_diver(tmp_path):
    import_coast(tmp_path, sunlight=(0, 0, 0), rows={1: (255, 0, 0), 12: (255, 0, 0)})
    ground = square("Ground", material=ground_material(), above_water=3.0)

    def redness():
        red, _, blue = seen_towards((0, 0, 300), 0, -89)
        return red - blue

    assert redness() == pytest.approx(fog(300, *DAY), abs=0.05)
    helpers("sun")[0]["water_submerged"] = 1.0
    helpers("sun")[0].update_tag()
    assert redness() < 0.1
    helpers("sun")[0]["water_submerged"] = 0.0
    helpers("sun")[0].update_tag()
    ground.data.attributes["above_water"].data.foreach_set("value", [-3.0] * 4)
    ground.data.update()
    assert redness() < 0.1


def test_the_artists_materials_get_the_air_only_by_the_button_and_come_back_exactly(
    operators, tmp_path, capfd
):
    def leaf(graph):
        clear, solid = graph.node("ShaderNodeBsdfTransparent").out, graph.node("ShaderNodeBsdfPrincipled").out
        return graph.mix(clear, solid, graph.node("ShaderNodeTexNoise")["Fac"])

    def hidden(graph):
        inner = Graph(bpy.data.node_groups.new("Leaf", "ShaderNodeTree"))
        inner.output("Shader", leaf(inner))
        return graph.node("ShaderNodeGroup", node_tree=inner.tree).out

    plain = material_of(lambda graph: graph.node("ShaderNodeBsdfPrincipled").out)
    mine = [plain, material_of(leaf), material_of(hidden)]
    mine[2].name = "Hidden"
    for material in mine:
        card(50, material)
    square("Bare")
    sign(*mine)
    import_coast(tmp_path)
    assert all(map(is_untouched, mine))

    operators.water.add_air()
    counts = [len(material.node_tree.nodes) for material in mine]
    operators.water.add_air()
    assert [len(material.node_tree.nodes) for material in mine] == counts
    assert list(map(is_untouched, mine)) == [False, False, True]
    assert "node group: Bare, Hidden" in capfd.readouterr().out
    assert AIR.made(plain.node_tree.get_output_node("CYCLES").inputs[0].links[0].from_node.node_tree)
    assert edits_of(PlainMaterials(tmp_path).without_air(plain)) == set()
    assert PrincipledBSDFWrapper(plain).node_principled_bsdf

    names = [material.name for material in mine]
    reopen(tmp_path / "mine.blend")
    operators.water.add_air(remove=True)
    for material in map(bpy.data.materials.get, names):
        assert (edits_of(material), list(material.keys())) == (set(), [STAMP])


def test_an_older_file_keeps_its_clear_air_until_haze_is_asked_for(operators):
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / "format-2.blend"), use_scripts=False)
    scene = bpy.context.scene
    ours = [
        material for material in bpy.data.materials if {"water_look", "water_helper"} & set(material.keys())
    ]
    sign(*ours)
    nodes = len(scene.world.node_tree.nodes)
    sky.add_sky(scene)
    assert (len(scene.world.node_tree.nodes), any(map(AIR.made, bpy.data.node_groups))) == (nodes, False)
    operators.water.add_haze()
    assert all(map(is_untouched, ours))
    for material in (bpy.data.materials["Ground"], next(one for one in ours if "water_look" in one)):
        obj = card(25_000, material, z=5000, y=0)
        obj.data.attributes.new("depth", "FLOAT", "POINT").data.foreach_set("value", [9.0] * 4)
        assert seen_towards((0, 0, 5000), 0, 0.5) == pytest.approx(
            seen_towards((0, 9000, 5000), 0, 0.5), rel=0.02
        )
        bpy.data.objects.remove(obj)


def test_ambient_light_comes_from_the_weathers_sides_and_water_takes_its_tint(operators, tmp_path):
    sides = weathers.ambient((200, 0, 0), (0, 0, 200), *[(0, 60, 0)] * 4)
    import_coast(tmp_path, sunlight=(0, 0, 0), rows={14: (40, 0, 0)}, extra=sides * 4)
    bpy.context.scene["water_haze"] = 0.0
    card(50, material_of(lambda graph: graph.node("ShaderNodeBsdfDiffuse").out))
    assert seen_towards(EYE, 0, 0, samples=32).argmax() == 0
    assert seen_towards((100, 0, 50), 180, 0, samples=32).argmax() == 2

    (water,) = (obj for obj in bpy.context.scene.objects if "water_kind" in obj)
    x, y, z = np.mean([water.matrix_world @ vertex.co for vertex in water.data.vertices], axis=0)
    water.active_material.node_tree.nodes["Group"].inputs["Unlit"].default_value = True
    tinted = seen_towards((x, y, z + 5), 0, -89, samples=32)
    bpy.context.scene.world.driver_remove('["water_air_tint"]')
    del bpy.context.scene.world["water_air_tint"]
    red, green, _ = seen_towards((x, y, z + 5), 0, -89, samples=32) - tinted
    assert abs(red) < 0.002 < green


def test_clouds_dim_and_soften_the_sun(empty_scene):
    sharp, soft, found = sky.add_sky(empty_scene).data, helpers("soft sun")[0].data, []
    for clouds in (0.5, 0.75, 1):
        sky.sky_node(empty_scene).inputs["Clouds"].default_value = clouds
        bpy.context.view_layer.update()
        found.append((sharp.color[0] + soft.color[0], math.degrees(soft.angle)))
    assert np.array(found) == pytest.approx(np.array([(1, 1), (0.56, 8.25), (0.12, 30)]), abs=0.01)
    # Only this lamp is mirrored, and it would be a disc of 30 degrees.
    assert not any(sharp.color)
    red, _, blue = seen_towards(EYE, 0, 85)
    assert blue / red == pytest.approx(1.1 / 0.93, rel=0.02)


def test_a_games_rain_softens_the_sun_and_leaves_its_colour(tmp_path):
    import_coast(tmp_path, flags=weathers.RAIN, sunlight=(255, 128, 0))
    bpy.context.view_layer.update()
    light = helpers("soft sun")[0].data
    assert (*light.color, math.degrees(light.angle)) == pytest.approx((1, 0.22, 0, 30), abs=0.01)


def test_clouds_drift_and_come_back_in_a_loop(operators, pool, empty_scene):
    sky.add_sky(empty_scene)
    camera_towards((0, 0, 5000), (1, 0, 0.2), lens=80)
    empty_scene.render.use_persistent_data = True

    def picture(frame):
        empty_scene.frame_set(frame)
        return render(size=24, samples=1)

    assert np.abs(picture(1) - picture(251)).max() > 0.05
    operators.water.make_loop()
    first = picture(1)
    assert np.abs(first - picture(251)).max() < 1e-3 < 0.02 < np.abs(first - picture(126)).max()


def test_playing_and_moving_the_camera_leave_the_materials_alone(empty_scene):
    camera, updated = camera_towards(EYE, (1, 0, 0)), set()
    square("Ground", material=ground_material())
    sky.add_sky(empty_scene, mist=1)
    bpy.context.view_layer.update()

    def note(scene, depsgraph):
        updated.update(update.id.name for update in depsgraph.updates)

    bpy.app.handlers.frame_change_post.append(note)
    camera.location.z = 3
    empty_scene.frame_set(9)
    bpy.app.handlers.frame_change_post.remove(note)
    assert updated & {"Water Sky", "Ground"} == {"Water Sky"}


def test_snow_is_not_blown_out_and_the_artists_exposure_stays(pool, empty_scene):
    snow = material_of(lambda graph: graph.node("ShaderNodeBsdfDiffuse", 0.7).out)
    square("Snow", z=1, material=snow, ground_color=(0.7, 0.7, 0.7, 1))["water_helper"] = "ground"
    sky.add_sky(empty_scene)
    lit = seen_towards((0, 0, 5), 0, -89, samples=32).max()
    assert 0.55 < lit * 2**empty_scene.view_settings.exposure < 0.8 * lit
    empty_scene.view_settings.exposure = 1
    sky.follow_place(empty_scene)
    assert empty_scene.view_settings.exposure == 1


def test_a_games_sun_stays_where_it_stands_until_a_time_is_asked(operators, pool, empty_scene):
    towards = [0.48, -0.36, 0.8]
    level = weather_of("Level", Sunlight(towards, [1, 1, 1], 2.5, [0.3] * 3))
    store_weathers(empty_scene, Report("shaun_white", weathers=[level]))
    operators.water.add_sky_and_camera(weather="Level")
    operators.water.next_spot()
    (lamp,) = helpers("sun")
    assert sun.direction_of(lamp)[:] == pytest.approx(towards, abs=1e-5)
    operators.water.add_sky_and_camera(time=12)
    assert sun.direction_of(lamp)[:] != pytest.approx(towards, abs=0.01)


def test_an_interior_has_its_own_fog_no_sky_and_more_exposure(operators, empty_scene, tmp_path):
    lit = weathers.lighting(light=(30, 30, 30), fog_color=(0, 40, 0), law=(0, 40 / UNIT, 1, 0.8))
    records = [
        creation.cell(0x910, editor_id="Cave", height=70.0, extra=lit),
        creation.World(0x900, "Coast").add(0x901, (-5, -5)),
    ]
    path = creation.write(tmp_path / "Mod.esp", creation.plugin("skyrim", *records))
    import_water(path, ImportOptions(worlds=("Coast",), horizon=False))
    import_water(path, ImportOptions(worlds=("Cave",), interior_planes=True))
    operators.water.show_world(world="Cave")
    green = (40 / 255) ** 2.2
    assert seen_towards(EYE, 0, 40)[1] == pytest.approx(green, rel=0.02)
    assert not any(any(obj.data.color) for role in ("sun", "soft sun", "moon") for obj in helpers(role))
    assert 2 < empty_scene.view_settings.exposure <= 6
    card(20)
    operators.water.add_air()
    assert seen_towards(EYE, 0, 0) == pytest.approx((0, green / 2, 0), abs=2e-4)
    operators.water.show_world(world="Coast")
    assert (seen_towards(EYE, 0, 85)[2], empty_scene.view_settings.exposure) == pytest.approx(
        (0.42, 0), abs=0.02
    )
