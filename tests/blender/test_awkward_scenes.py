"""Every operator in every awkward scene: each call works, or refuses in a sentence and changes nothing."""

from dataclasses import replace

import bpy
import pytest
from builders.afloat import add_boat
from builders.unreal import actor, level
from support import plugins
from support.scene import helpers, select, snapshot, waters

import water_import.blender
from water_import.blender.simulation import wave_settings

#: Operators that need a file browser or would touch the user's own cache.
LEFT_OUT = {"browse_to", "clear_cache"}
#: Arguments that keep the work small, for any operator that has them.
SMALL = {
    "cells": 16,
    "radius": 10,
    "spacing": 4.0,
    "pixels": 9,
    "look": "Swamp",
    "world": "Pond",
    "length": 30,
    "density": 10,
}


def named(name):
    return bpy.context.scene.objects[name]


def bay():
    return waters("Bay")[0]


@pytest.fixture(scope="module")
def coarse_waves():
    with pytest.MonkeyPatch.context() as patch:
        for name, preset in wave_settings.PRESETS.items():
            patch.setitem(wave_settings.PRESETS, name, replace(preset, vertex_budget=500, count=2))
        yield


@pytest.fixture(scope="module")
def library(tmp_path_factory, file_with_groups, coarse_waves):
    """Imported water, a lake in a terrain and a boat, all in the collection Set."""
    folder = tmp_path_factory.mktemp("library")
    bpy.ops.wm.open_mainfile(filepath=file_with_groups, load_ui=False)
    water_import.blender.register()
    scene, ops = bpy.context.scene, bpy.ops
    scene.frame_end, scene.water_flow.resolution, scene.water_flow.lead_in = 2, 8, 0.1
    scene.water_wakes.resolution = 64
    ops.import_scene.game_water(
        filepath=str(plugins.bay(folder / "Bay.esp")), horizon=False, ground_spacing=30
    )
    ops.water.add_terrain(size=60, height=3, cells=16)
    ops.water.add_lake(radius=10)
    select(*waters())
    ops.water.add_waves(preset="POND")
    add_boat((150, 90, plugins.LEVEL))
    ops.curve.primitive_bezier_curve_add(radius=20)
    bpy.context.object.name = "Curve"
    everything = bpy.data.collections.new("Set")
    for obj in list(scene.collection.objects):
        everything.objects.link(obj)
        scene.collection.objects.unlink(obj)
    for child in list(scene.collection.children):
        everything.children.link(child)
        scene.collection.children.unlink(child)
    scene.collection.children.link(everything)
    ops.wm.save_as_mainfile(filepath=str(folder / "library.blend"), compress=False, copy=True)
    # A joined river and a dry hull slow every call down, so only the scenes that are about them have them.
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Set"]
    ops.water.add_river(length=28, width=5)
    select(named("Boat"))
    ops.water.keep_dry()
    ops.wm.save_as_mainfile(filepath=str(folder / "river.blend"), compress=False, copy=True)
    water_import.blender.unregister()
    return folder / "library.blend"


def link(library, override=False):
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])
    bpy.ops.wm.save_as_mainfile(filepath=str(library.with_name("linking.blend")))
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Set"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.collection.children.link(wanted.collections[0])
    if override:
        wanted.collections[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
        if wanted.collections[0] in list(scene.collection.children):
            scene.collection.children.unlink(wanted.collections[0])
    layer.update()
    layer.active_layer_collection = layer.layer_collection.children[0]


def linked_water(library):
    link(library)
    select(named("Boat"), bay())


def linked_lake(library):
    link(library)
    select(named("Terrain"), named("Lake Shore"))


def linked_river(library):
    link(library)
    select(named("Terrain"), named("River"))


def river_at_scale_zero(library):
    named("River").parent.scale = (0, 0, 0)
    select(named("Boat"), named("River"))


def mirrored_river_in_edit_mode(library):
    named("River").parent.scale.x = -1
    select(named("River").parent)
    bpy.ops.object.mode_set(mode="EDIT")


def overridden_water(library):
    link(library, override=True)
    select(named("Boat"), bay())


def overridden_lake_and_boat(library):
    link(library, override=True)
    select(named("Lake"), named("Boat"))


def linked_scene(library):
    bpy.ops.wm.save_as_mainfile(filepath=str(library.with_name("linking.blend")))
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.scenes = ["Scene"]
    bpy.context.window_manager.windows[0].scene = wanted.scenes[0]


def nothing_at_all(library):
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])


def water_as_a_curve(library):
    select(bay())
    bay().modifiers.clear()
    bay().data.clear_geometry()
    bay().data.from_pydata([(0, 0, 0), (9, 0, 0), (0, 9, 0)], [(0, 1), (1, 2), (2, 0)], [])
    bpy.ops.object.convert(target="CURVE")
    assert bpy.context.object.type == "CURVE"


def shore_as_a_mesh(library):
    select(named("Lake Shore"))
    named("Lake").hide_select = True
    bpy.ops.object.convert(target="MESH")


def boat_at_scale_zero(library):
    named("Boat").scale = (0, 0, 0)
    select(named("Boat"))


def water_at_scale_zero(library):
    for obj in (bay(), named("Lake Shore"), named("Terrain"), named("Curve")):
        obj.scale = (0, 0, 0)
    select(named("Boat"), bay())


def curve_at_scale_zero(library):
    named("Curve").scale = (0, 0, 0)
    select(named("Terrain"), named("Curve"))


def water_without_faces(library):
    for obj in (bay(), *helpers("ground"), named("Boat")):
        obj.data.clear_geometry()
    select(named("Boat"), bay())


def edit_mode(library):
    select(named("Boat"), bay())
    bpy.ops.object.mode_set(mode="EDIT")


def excluded_collection(library):
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[0]
    layer.layer_collection.children[0].exclude = True


def deleted_node_groups(library):
    bpy.data.batch_remove(list(bpy.data.node_groups))
    select(named("Boat"), named("Lake"), bay())


def mirrored_and_keyed(library):
    for obj in (bay(), named("Lake Shore"), named("Boat")):
        obj.scale.x = -1
        obj.keyframe_insert("location", frame=1)
    select(named("Boat"), named("Lake"), bay())


QUICK = [linked_water, water_as_a_curve]
SLOW = [
    *(linked_lake, overridden_water, overridden_lake_and_boat, linked_scene, nothing_at_all, shore_as_a_mesh),
    *(boat_at_scale_zero, water_at_scale_zero, curve_at_scale_zero, water_without_faces, edit_mode),
    *(excluded_collection, deleted_node_groups, mirrored_and_keyed),
    *(linked_river, river_at_scale_zero, mirrored_river_in_edit_mode),
]


def calls(folder):
    exports = [getattr(bpy.ops.export_scene, n) for n in dir(bpy.ops.export_scene) if n.startswith("water")]
    tools = [getattr(bpy.ops.water, name) for name in dir(bpy.ops.water) if name not in LEFT_OUT]
    for operator in (*tools, *exports):
        offered = operator.get_rna_type().properties
        given = {name: value for name, value in SMALL.items() if name in offered}
        ending = offered["filter_glob"].default.split(";")[0][1:] if "filter_glob" in offered else ""
        yield operator, given | ({"filepath": str(folder / f"out{ending}")} if "filepath" in offered else {})
    (folder / "Map.t3d").write_text(level(actor()))
    for path in (plugins.bay(folder / "Bay.esp"), folder / "Map.t3d"):
        options = {"ground_spacing": 60, "move_to_origin": True, "underwater_fog": True}
        yield bpy.ops.import_scene.game_water, {"filepath": str(path), **options}


@pytest.mark.parametrize("prepare", [*QUICK, *(pytest.param(f, marks=pytest.mark.slow) for f in SLOW)])
def test_each_operator_works_or_refuses(library, operators, tmp_path, capfd, prepare):
    library = library.with_stem("river") if "river" in prepare.__name__ else library
    bpy.ops.wm.open_mainfile(filepath=str(library), load_ui=False)
    prepare(library)
    mode, path = bpy.context.mode, str(tmp_path / "awkward.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=False)
    faults, before = [], None
    for operator, given in list(calls(tmp_path)):
        # Rendering the previews of looks is slow, and the same in every scene.
        if operator.idname_py() == "water.save_looks" and prepare is not linked_lake:
            continue
        if before is None:
            bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
            if bpy.context.mode != mode:
                bpy.ops.object.mode_set(mode="EDIT")
            before = snapshot()
        if not operator.poll():
            continue
        try:
            operator(**given)
            before = None
        except RuntimeError as error:
            if "Traceback" in str(error) or snapshot() != before:
                faults.append(f"{operator.idname_py()}: {str(error)[-600:]}")
                before = None
    assert not faults, "\n".join(faults)
    # That is how Blender tells of a fault in a handler.
    assert "Traceback" not in capfd.readouterr().err
