"""Runs inside Blender's window, and works it with simulated keys as an artist would."""

import os
import subprocess
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np

PACKAGE = "bl_ext.user_default.water_import.water_import"
SAMPLES = Path(import_module(PACKAGE).__file__).parent / "samples"
SHOTS = Path(os.environ["SHOTS"])
drawn = set()


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next((area for area in window().screen.areas if area.type == kind), None)


def inside(kind="VIEW_3D"):
    region = next(region for region in area(kind).regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window(), area=area(kind), region=region)


def press(key, **details):
    x, y = window().width // 3, window().height // 2
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    window().event_simulate(key, "PRESS", x=x, y=y, **details)
    window().event_simulate(key, "RELEASE", x=x, y=y)
    yield


def until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"never happened: {what}"
        yield


def settle():
    for _ in range(4):
        yield


def screenshot(name):
    yield from settle()
    subprocess.run(["import", "-silent", "-window", "root", str(SHOTS / f"{name}.jpg")], check=True)


def waters():
    return [obj for obj in bpy.data.objects if "water_kind" in obj]


def census():
    kinds = ("objects", "meshes", "materials", "collections", "node_groups", "images")
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


def is_importing():
    return any(operator.bl_idname == "IMPORT_SCENE_OT_game_water" for operator in window().modal_operators)


def has_map():
    return "picture" in import_module(f"{PACKAGE}.blender.ui.icons")._previews


def our_panels():
    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("WATER_PT_")]
    return sorted(panels, key=lambda panel: hasattr(panel, "bl_parent_id"))


def watch_panels():
    """Open every panel, and note each one that draws."""
    panels = our_panels()
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:

        def watched(draw, name):
            return lambda self, context: (draw(self, context), drawn.add(name))[0]

        panel.draw = watched(panel.draw, panel.__name__)
        panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
        # Blender remembers by its name that a panel was closed.
        panel.bl_idname = f"{panel.__name__}_open"
        if hasattr(panel, "bl_parent_id"):
            panel.bl_parent_id += "_open"
        bpy.utils.register_class(panel)


def choose(words):
    """Search the menus."""
    yield from press("F3")
    for letter in words:
        next(press("SPACE" if letter == " " else letter.upper(), unicode=letter))
    yield from screenshot(words.replace(" ", "-"))
    yield from press("RET")


def import_from_the_menu():
    before = census()
    yield from choose("import game water")
    yield from until(
        lambda: area("FILE_BROWSER") and area("FILE_BROWSER").spaces.active.params, "file browser"
    )
    browser = area("FILE_BROWSER").spaces.active.params
    browser.directory = os.fsencode(SAMPLES)
    yield from settle()
    browser.filename = "DemoCove.esp"
    yield from screenshot("browser")
    with inside("FILE_BROWSER"):
        bpy.ops.file.execute()
    yield from until(has_map, "the dialog's map")
    yield from screenshot("dialog")
    assert not waters()
    yield from press("RET")
    yield from until(lambda: waters() and not is_importing(), "the import")
    yield from screenshot("imported")
    view = area("VIEW_3D").spaces.active
    assert view.clip_end > view.region_3d.view_distance > 100
    assert bpy.context.view_layer.objects.active in waters()
    assert bpy.context.scene.world.get("water_helper") == "sky"
    assert any(obj.get("water_helper") == "scenery" for obj in bpy.data.objects)

    imported = census()
    yield from press("Z", ctrl=True)
    yield from until(lambda: census() == before, "one undo removing the import")
    yield from press("Z", ctrl=True, shift=True)
    yield from until(lambda: census() == imported, "redo")


def drop(path, **options):
    with inside():
        bpy.ops.import_scene.game_water(
            "INVOKE_DEFAULT", directory=str(path.parent), files=[{"name": path.name}], **options
        )
    yield from settle()


def cancel_a_long_import():
    before = census()
    yield from drop(next((SAMPLES / "valley").glob("*USNAT.forge")), ground_spacing=0.25)
    yield from screenshot("dropped")
    yield from press("RET")
    yield from until(is_importing, "the import starting")
    yield from press("ESC")
    yield from until(lambda: not is_importing(), "cancelling")
    yield from settle()
    assert census() == before


def drag_an_area():
    chooser = import_module(f"{PACKAGE}.blender.ui.worlds").WorldChooser
    yield from drop(SAMPLES / "DemoCove.esp")
    yield from until(lambda: chooser.current.survey.contents, "the map")
    with inside():
        bpy.ops.water.drag_area("INVOKE_DEFAULT")
        region = bpy.context.region
        x, y = region.x + region.width // 2, region.y + region.height // 2
        # The map takes nine tenths of the region, so this is a third of it.
        reach = round(0.3 * min(region.width, region.height))
    yield from screenshot("large-map")
    for kind, value, step in (
        ("LEFTMOUSE", "PRESS", 0),
        ("MOUSEMOVE", "NOTHING", 1),
        ("LEFTMOUSE", "RELEASE", 1),
    ):
        window().event_simulate(kind, value, x=x + step * reach, y=y + step * reach)
        yield from settle()
    yield from until(lambda: chooser.current.settings["area"] == "REGION", "the dialog with the area")
    yield from screenshot("dragged")
    raster = chooser.current.survey.map.raster
    side = raster.spacing * len(raster.values)
    wanted = [*(raster.corner + side / 2), *(raster.corner + side * 5 / 6)]
    assert abs(np.subtract(chooser.current.settings["region"], wanted)).max() < side / 100
    assert chooser.current.chosen() == [chooser.current.survey.world]
    yield from press("ESC")
    yield from until(lambda: chooser.current is None, "the dialog closing")


def show(obj, name):
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj
    area("VIEW_3D").tag_redraw()
    yield from screenshot(name)


def open_the_tab():
    area("VIEW_3D").spaces.active.show_region_ui = True
    yield from settle()
    next(region for region in area("VIEW_3D").regions if region.type == "UI").active_panel_category = "Water"


def make_a_mountain_stream():
    """From the menus alone, and then one more river with the mouse."""
    yield from open_the_tab()
    for words, count in (("add water mountain valley", 0), ("add water lake", 1), ("add water river", 2)):
        before = len(bpy.data.objects)
        yield from choose(words)
        yield from until(lambda: len(bpy.data.objects) > before and len(waters()) == count, words)  # noqa: B023
        yield from screenshot(f"tab-{words.split()[-1]}")
    stream = next(obj for obj in waters() if obj["water_kind"] == "river")
    assert any("to Mountain Lake" in material.name for material in stream.data.materials)
    with inside():
        bpy.ops.view3d.view_axis(type="TOP")
    view = area("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = (-90, 0, 0), 200
    yield from choose("add water draw river")
    x, y = window().width // 3, window().height // 2
    for kind, value, step in (
        ("LEFTMOUSE", "PRESS", 0),
        *(("MOUSEMOVE", "NOTHING", n) for n in range(1, 11)),
    ):
        window().event_simulate(kind, value, x=x + step * 15, y=y + step * 4)
        yield
    window().event_simulate("LEFTMOUSE", "RELEASE", x=x + 150, y=y + 40)
    yield from until(lambda: len(waters()) == 3, "a drawn river")
    with inside():
        bpy.ops.mesh.primitive_cube_add()
    yield from screenshot("tab-boat")
    with inside():
        bpy.ops.wm.read_homefile(load_ui=False)
    yield from settle()


def draw_every_panel(language):
    drawn.clear()
    yield from open_the_tab()
    yield from show(max(waters(), key=lambda obj: obj.dimensions.x), f"body-{language}")
    with inside():
        bpy.ops.water.add_waves()
    yield from screenshot(f"waves-{language}")
    with inside():
        bpy.ops.water.add_terrain(cells=100)
        bpy.ops.water.add_lake()
    yield from show(next(obj for obj in waters() if obj["water_kind"] == "spline"), f"lake-{language}")
    with inside():
        bpy.ops.water.add_river(length=100)
    yield from screenshot(f"river-{language}")
    with inside():
        bpy.ops.mesh.primitive_cube_add(location=(0, -40, 0))
    yield from screenshot(f"boat-{language}")
    missing = {panel.__name__ for panel in our_panels()} - drawn
    assert not missing, f"never drawn: {missing}"
    with inside():
        bpy.ops.water.show_report("INVOKE_DEFAULT")
    yield from screenshot(f"report-{language}")
    yield from press("ESC")


def type_in(*keys):
    for key in keys:
        yield from press(key, unicode={"ONE": "1", "FIVE": "5", "ZERO": "0", "TWO": "2"}.get(key, ""))
    yield from settle()


def pause():
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        yield


def edit_a_lake_by_hand():
    def named(name):
        return bpy.context.scene.objects.get(name)

    def width_of_hulls():
        hulls = [obj for obj in bpy.context.scene.objects if obj.get("water_helper") == "hull"]
        along = [(obj.matrix_world @ v.co).x for obj in hulls for v in obj.data.vertices]
        return max(along, default=0) - min(along, default=0)

    bpy.data.batch_remove(list(bpy.data.objects))
    with inside():
        bpy.ops.water.add_terrain(size=200, cells=100)
        bpy.ops.water.add_lake(radius=20)
        bpy.ops.water.build_collision()
        bpy.ops.view3d.view_axis(type="TOP")
        bpy.ops.object.select_all(action="DESELECT")
        bpy.ops.ed.undo_push()
    view = area("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = (0, 0, 0), 25
    yield from settle()
    yield from press("LEFTMOUSE")
    yield from until(
        lambda: bpy.context.view_layer.objects.selected.keys() == ["Lake"], "a click on the water"
    )
    yield from screenshot("lake-clicked")
    start, width = named("Lake").parent.location.x, width_of_hulls()
    yield from type_in("G", "X", "ONE", "FIVE", "RET")
    yield from until(lambda: abs(named("Lake").parent.location.x - start - 15) < 1e-3, "the lake moving")

    yield from type_in("S", "TWO", "RET")
    yield from until(lambda: abs(width_of_hulls() / width - 2) < 0.02, "the hulls following the shore")
    yield from press("Z", ctrl=True)
    yield from until(lambda: abs(width_of_hulls() / width - 1) < 0.02, "the hulls following an undo")

    yield from press("D", shift=True)
    yield from type_in("X", "ONE", "ZERO", "ZERO", "RET")
    assert (len(waters()), len(named("Terrain").modifiers)) == (2, 2)
    yield from pause()
    yield from press("Z", ctrl=True)
    yield from until(lambda: (len(waters()), len(named("Terrain").modifiers)) == (1, 1), "undoing the copy")

    named("Lake").select_set(False)
    named("Lake").parent.select_set(True)
    yield from type_in("DEL")
    yield from until(lambda: not waters() and not named("Terrain").modifiers, "the lake going")
    yield from pause()
    yield from press("Z", ctrl=True)
    yield from until(lambda: named("Lake") and named("Terrain").modifiers, "one undo bringing the lake back")


def find_a_view():
    # With another engine the view would switch to Material Preview, which takes minutes without a card.
    scene = bpy.context.scene
    engine, scene.render.engine, scene.camera = scene.render.engine, "BLENDER_WORKBENCH", None
    with inside():
        bpy.ops.ed.undo_push()
        assert bpy.ops.water.add_sky_and_camera("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from until(lambda: not window().modal_operators, "the search for a view")
    assert area("VIEW_3D").spaces.active.region_3d.view_perspective == "CAMERA"
    assert bpy.context.window_manager.operators[-1].bl_idname == "WATER_OT_add_sky_and_camera"
    yield from screenshot("view-found")
    yield from press("Z", ctrl=True)
    yield from until(lambda: bpy.context.scene.camera is None, "one undo removing the camera")
    bpy.context.scene.render.engine = engine


def in_another_language():
    bpy.context.preferences.view.language = "de_DE"
    bpy.context.preferences.view.use_translate_new_dataname = True
    assert bpy.app.translations.pgettext_iface("File") == "Datei"
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.materials, *bpy.data.node_groups])
    yield from drop(SAMPLES / "DemoCove.esp")
    yield from screenshot("dialog-de")
    yield from press("RET")
    yield from until(lambda: waters() and not is_importing(), "the import in German")
    yield from draw_every_panel("de")


def everything():
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    bpy.context.preferences.system.viewport_aa = "OFF"
    yield from settle()
    yield from press("ESC")
    yield from make_a_mountain_stream()
    watch_panels()
    yield from import_from_the_menu()
    yield from cancel_a_long_import()
    yield from drag_an_area()
    yield from draw_every_panel("en")
    yield from edit_a_lake_by_hand()
    yield from find_a_view()
    yield from in_another_language()


def tick(steps=everything()):  # noqa: B008
    try:
        next(steps)
        return 0.03
    except StopIteration:
        print("The window test ran to its end")  # noqa: T201
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(0)


bpy.app.timers.register(tick, first_interval=0.5, persistent=True)
