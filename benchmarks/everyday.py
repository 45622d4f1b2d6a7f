"""Every everyday action in turn, as a script calls it, each with the update and the pause that follow it.

    python -m benchmarks.everyday [SESSION ...]

"Drawn, ten times" has ten times the terrain, among 20,000 objects of the artist's. The mods are sample files.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .timing import in_fresh_process, peak_megabytes, timed

SAMPLES = Path(__file__).parents[2] / "shared/samples"
SANCTUS = SAMPLES / "creation-atmosphere/northern-sea"
SEA = SAMPLES / "creation-engine/skyrim/SeaofGhosts.esp"


def drawn(folder, cells=400, props=0):
    """Each action of a session that draws a lake and a river, with its title."""
    import bpy

    from tests.support.scene import helpers, select

    water, objects = bpy.ops.water, bpy.data.objects
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 200))
    for number in range(props):
        prop = objects.new(f"Prop {number}", bpy.context.object.data)
        prop.location = (number % 200 * 3, number // 200 * 3, 200)
        bpy.context.scene.collection.objects.link(prop)
    bpy.ops.object.select_all(action="DESELECT")

    yield (
        "Blender's own Add Cube, to compare with",
        partial(bpy.ops.mesh.primitive_cube_add, location=(0, 0, 220)),
    )
    bpy.context.object.select_set(False)
    yield "Add Terrain", partial(water.add_terrain, shape="VALLEY", cells=cells)
    yield "Add Lake", water.add_lake
    yield "Move a point of the shore", partial(_move_point, objects["Lake Shore"])
    yield "Add River", water.add_river
    yield "Add Rocks", water.add_rocks
    yield "Move a point of the river", partial(_move_point, objects["River Course"])
    yield "Move an object of the artist's", partial(_move, objects["Cube"])
    select(objects["Lake"])
    yield "Apply Look", partial(water.apply_look, look="Fallout 4 Lake")
    yield "Build Collision", water.build_collision
    yield "Build Navigation", water.build_navigation
    yield "Add Waves", partial(water.add_waves, preset="POND")
    bpy.ops.curve.primitive_bezier_circle_add(radius=15)
    route = bpy.context.object
    yield "Add Boat", water.add_boat
    bpy.context.object.location.y, bpy.context.object.water_float.target = 15, route
    yield "Bake Floating", water.bake_floating
    yield "Bake Wakes", water.bake_wakes
    yield "Keep Dry", water.keep_dry
    yield "Add Sky and Camera", water.add_sky_and_camera
    select(*helpers("ground"))
    yield "Scatter", water.scatter
    yield "Move a point of the shore, with all of this", partial(_move_point, objects["Lake Shore"])
    yield from _shots(folder)


def imported(folder, path, **options):
    """Each action of a session with a mod."""
    import bpy

    from tests.support.scene import select, waters

    water, load = bpy.ops.water, partial(bpy.ops.import_scene.game_water, filepath=str(path), **options)
    yield "Import", load
    yield "Import again", load
    yield "Add Sky and Camera", water.add_sky_and_camera
    select(sea := max(waters(), key=lambda obj: len(obj.data.vertices)))
    yield "Move the water", partial(_move, sea)
    yield "Add Waves", partial(water.add_waves, preset="SEA")
    yield "Add Boat", water.add_boat
    yield "Bake Floating", water.bake_floating
    yield from _shots(folder)


def forest(folder):
    """The same with a square of Riders Republic that has 5,000 objects and 200,000 plants."""
    from tests.builders.riders_shore import SQUARE, crowded_square

    return imported(folder, crowded_square(200_000).write(folder / "install"), region=SQUARE)


def commands(folder):
    """Each command, from the start of Python to its end."""

    def run(*words):
        subprocess.run([sys.executable, "-m", "water_import", *words], check=True, capture_output=True)

    yield "Help", partial(run, "--help")
    yield "Inspect the Sea of Ghosts", partial(run, "inspect", SEA)
    for suffix in (".blend", ".glb", ".usdc", ".tscn"):
        output = folder / f"sanctus{suffix}"
        yield (
            f"Convert Sanctus to {suffix}",
            partial(run, "convert", SANCTUS, "--place", "Sanctus", "-o", output),
        )
    for title in ("Batch of the Sea of Ghosts", "The same again, unchanged"):
        yield title, partial(run, "batch", SEA, "-o", folder / "batch")


def _shots(folder):
    import bpy

    from tests.support.scene import select, waters
    from water_import.blender import query_water

    water, scene = bpy.ops.water, bpy.context.scene
    yield "Next Spot", water.next_spot
    yield "Move the camera", partial(_move, scene.camera)
    yield "Set the time", partial(water.set_time, time="SUNSET")
    yield "Rain", partial(water.set_rain, rain=0.5)
    select(max(waters(), key=lambda obj: len(obj.data.vertices)))
    yield "Under water", water.toggle_underwater
    yield "Back above water", water.toggle_underwater
    yield "Go to another frame", partial(scene.frame_set, 40)
    yield "Query", partial(query_water, (0, 0, 0), depth=True)
    yield "Save", partial(bpy.ops.wm.save_as_mainfile, filepath=str(folder / "scene.blend"))
    yield "Export to Godot", partial(bpy.ops.export_scene.water_godot, filepath=str(folder / "scene.tscn"))


def _move(obj):
    obj.location.x += 0.5


def _move_point(curve):
    points = curve.data.splines[0].bezier_points
    points[len(points) // 2].co.y += 0.5


SESSIONS = {
    "Drawn": drawn,
    "Drawn, ten times": partial(drawn, cells=1265, props=20_000),
    "Sanctus": partial(imported, path=SANCTUS, place="Sanctus"),
    "Sea of Ghosts": partial(imported, path=SEA),
    "Forest": forest,
    "Command line": commands,
}


def play(session, measure=timed):
    """The title and the cost of each action, and the most memory that the session held."""
    import bpy

    import water_import.blender
    from water_import.blender.upkeep import catch_up

    def whole(action):
        assert action() != {"CANCELLED"}
        bpy.context.view_layer.update()
        catch_up(bpy.context.scene)
        bpy.context.view_layer.update()

    bpy.ops.wm.read_homefile(use_empty=True)
    water_import.blender.register()
    with tempfile.TemporaryDirectory() as folder:
        costs = []
        for title, action in SESSIONS[session](Path(folder)):
            bpy.context.view_layer.update()
            costs.append((title, measure(whole, action)[0]))
    return costs, peak_megabytes()


def main():
    for session in sys.argv[1:] or SESSIONS:
        if not (session.startswith(("Drawn", "Forest")) or SAMPLES.is_dir()):
            print(f"{session}: skipped, since the sample files are not beside the checkout")
            continue
        costs, megabytes = in_fresh_process(play, session)
        print(session if SESSIONS[session] is commands else f"{session}: at most {megabytes:,.0f} MB")
        for title, cost in costs:
            print(f"  {title}: {cost.wall:.2f} s", flush=True)


if __name__ == "__main__":
    main()
