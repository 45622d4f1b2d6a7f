"""A Cycles frame with each effect of white water, beside the same frame without it.

    python -m benchmarks.white_water [fall] [whitecaps] [surf] [ice]

The fall is the tutorial's, from close by. The others are on the sea of the demo's cove.
"""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

import water_import.blender
from water_import.blender.bodies.river import River
from water_import.blender.materials import look_node
from water_import.blender.shots.preview import render_png, use_cycles
from water_import.blender.simulation.spray import spray_of
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.upkeep import catch_up

from .timing import cost, run_and_exit, show

COVE = Path(water_import.__file__).parent / "samples" / "DemoCove.esp"
TARGET = 1.3


def frame_cost():
    """Of sampling alone. Loading the scene and denoising would hide the difference."""
    scene = bpy.context.scene
    catch_up(scene)
    use_cycles(scene, (256, 144), 8)
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.render.use_persistent_data = True
    with tempfile.TemporaryDirectory() as folder:
        return cost(lambda: render_png(scene, Path(folder, "frame.png")), 2)


def look_from(place, target):
    camera = bpy.context.scene.camera
    camera.location, camera.data.lens = place, 26
    camera.rotation_euler = (Vector(target) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
    bpy.context.view_layer.update()


def fall():
    bpy.ops.water.add_terrain(shape="VALLEY")
    bpy.ops.water.add_lake()
    bpy.ops.water.add_river()
    bpy.ops.water.add_sky_and_camera()
    scene = bpy.context.scene
    (found,) = River.all_in(scene)[0].falls(1.0)
    look_from(found.foot + found.downstream * 18 + np.array([5, 0, 3]), found.middle)

    def playback():
        return cost(lambda: [scene.frame_set(frame) for frame in range(2, 12)]).each(10)

    with_spray, playing = frame_cost(), playback()
    spray_of(scene).hide_render = spray_of(scene).hide_viewport = True
    show("A fall with its spray", with_spray, "without", frame_cost(), TARGET)
    show("A frame of its playback", playing, "without", playback())


def sea(place, target):
    """The sea's settings of waves, with no effect on, and its look's inputs."""
    bpy.ops.import_scene.game_water(filepath=str(COVE), place="Demo Cove", scenery=False)
    bpy.ops.water.add_sky_and_camera()
    look_from(place, target)
    bpy.ops.water.add_waves(preset="SEA", wind_speed=0)
    water = max(filter(wave_modifier, bpy.context.scene.objects), key=lambda obj: obj.dimensions.x)
    waves = wave_modifier(water).node_group.water_waves
    waves.surf = 0
    return waves, look_node(water.active_material).inputs


def whitecaps():
    waves, _ = sea((250, -100, 7), (300, -130, 0))
    calm, waves.wind_speed = frame_cost(), 20
    show("Whitecaps at 20 m/s", frame_cost(), "none", calm, TARGET)


def surf():
    waves, _ = sea((-92, -2, 5), (-115, -20, 0))
    calm, waves.surf = frame_cost(), 1
    show("Surf", frame_cost(), "none", calm, TARGET)


def ice():
    _, inputs = sea((-92, -2, 5), (-115, -20, 0))
    open_water, inputs["Ice"].default_value = frame_cost(), 0.5
    show("Ice", frame_cost(), "none", open_water, TARGET)


def main():
    water_import.blender.register()
    for effect in (fall, whitecaps, surf, ice):
        if effect.__name__ in sys.argv[1:] or not sys.argv[1:]:
            bpy.ops.wm.read_homefile(use_empty=True)
            effect()


if __name__ == "__main__":
    run_and_exit(main)
