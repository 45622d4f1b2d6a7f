"""A frame of the demo's cove with each effect of a shot, beside the same frame without it."""

import tempfile
from pathlib import Path

import bpy

import water_import.blender
from water_import.blender.materials import look_node
from water_import.blender.shots.air import set_amounts
from water_import.blender.shots.preview import render_png, use_cycles
from water_import.blender.water.roles import with_role

from .timing import cost, run_and_exit, show

COVE = Path(water_import.__file__).parent / "samples" / "DemoCove.esp"


def frame_cost():
    """Of sampling alone. Loading the scene and denoising would hide the difference."""
    scene = bpy.context.scene
    use_cycles(scene, (320, 180), 16)
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.render.use_persistent_data = True
    with tempfile.TemporaryDirectory() as folder:
        return cost(lambda: render_png(scene, Path(folder, "frame.png")))


def air_cost(haze=1.0, mist=0.0):
    """At 0, Cycles drops all the nodes of either."""
    set_amounts(bpy.context.scene, haze, mist)
    found = frame_cost()
    set_amounts(bpy.context.scene, 1.0, 0.0)
    return found


def set_caustics(amount):
    for node in filter(None, map(look_node, bpy.data.materials)):
        if "Caustics" in node.inputs:
            node.inputs["Caustics"].default_value = amount


def main():
    water_import.blender.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.game_water(filepath=str(COVE), place="Demo Cove", scenery=True)
    bpy.ops.water.add_sky_and_camera()
    usual = frame_cost()
    clear = air_cost(haze=0.0)
    show("With haze", usual, "in clear air", clear, 1.15)
    show("With haze and mist", air_cost(mist=1.0), "in clear air", clear, 1.15)
    set_caustics(0)
    show("With caustics", usual, "without", frame_cost(), 1.15)
    set_caustics(1)
    bpy.ops.water.make_loop()
    show("In a loop", frame_cost(), "in none", usual, 1.3)
    bpy.ops.water.clear(what="LOOP")
    bpy.ops.water.add_sky_and_camera(view="underwater")
    diving = frame_cost()
    for fog in with_role(bpy.context.scene.objects, "fog"):
        fog.hide_render = True
    show("Under water", diving, "without its fog", frame_cost(), 1.6)


if __name__ == "__main__":
    run_and_exit(main)
