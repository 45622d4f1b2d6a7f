"""A scene with everything that we store, and what can be observed of it.

When the stored format changes, add a file of the new one, saved by the oldest Blender that we support:
`PYTHONPATH=tests python -m builders.stored_scene`. The files of earlier formats are never written again.
"""

import json
import os
import tempfile
from pathlib import Path

import bpy
import numpy as np
from support import plugins
from support.rendering import camera_above, mean_color, set_inputs
from support.scene import area, bounds, select, waters
from support.scenery import FALL, MIDDLE, ROCK, write_shore

import water_import.blender
from builders.afloat import add_boat, add_path
from builders.creation import reference
from water_import.blender import query_water
from water_import.blender.materials import look_node
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.model import tags

FOLDER = Path(__file__).parents[1] / "blender" / "stored"
FRAME = 20
#: The roles of objects that show points and instances, which have no area.
PARTICLES = ("splash", "spray", "plants", "rain")
#: Over the bay, the valley's river and the drawn lake.
PROBES = [(150, 100, 20), (1283, 2340, 700), (-485, 0, 0)]


def build(folder):
    scene, ops = bpy.context.scene, bpy.ops
    scene.frame_end = 24
    ops.import_scene.game_water(filepath=str(plugins.bay(folder / "Bay.esp")), horizon=False)
    (bay,) = waters("Bay")
    bay.name, bay.location.z = "Renamed Bay", bay.location.z + 0.25
    set_inputs(bay.active_material, {"Clarity": 3.0})
    ops.import_scene.game_water(filepath=str(plugins.VALLEY), ground=False, kinds={"river", "waterfall"})

    scene.cursor.location = (-500, 0, 0)
    ops.water.add_terrain(size=120, height=6, cells=40)
    ops.water.add_lake(radius=30)
    ops.water.add_island()
    ops.water.build_collision()
    ops.water.build_navigation()
    ops.water.add_waves(preset="POND")
    wave_modifier(bpy.data.objects["Lake"]).node_group.water_waves.vertex_budget = 15_000
    ops.water.refine_waves()
    ops.water.add_river(length=58, width=5)
    ops.water.add_rocks(density=20)
    select(bpy.data.objects["Terrain"])
    ops.water.scatter(amount=0.05)

    select(bay)
    scene.water_flow.resolution, scene.water_flow.lead_in = 24, 2
    ops.water.bake_flow()
    select(add_boat((150, 90, plugins.LEVEL), density=300, thrust=2))
    ops.water.bake_floating()
    swimmer = add_boat((160, 120, plugins.LEVEL - 1), size=(0.5, 0.5, 1.7))
    swimmer.name, swimmer.water_swim.swim_speed = "Swimmer", 1.25
    select(swimmer)
    ops.water.bake_swimming()

    scene.water_wakes.resolution, scene.water_wakes.vertex_budget = 64, 2000
    course = add_path([(-520, 12, 0), (-490, 18, 0)])
    launch = add_boat((-512, 14, 0), target=course, speed=3, running_start=True)
    dinghy, rock = (
        add_boat((-510, 19, 0), (2, 1, 0.5)),
        add_boat((-485, -8, 1), (0.4, 0.4, 0.4), density=2500),
    )
    launch.name, dinghy.name, rock.name, rock.water_wake.splash = "Launch", "Dinghy", "Rock", 0.02
    select(dinghy)
    ops.water.add_mooring()
    ops.water.keep_dry()
    select(launch, dinghy, rock)
    ops.water.bake_floating()
    select(launch, rock)
    ops.water.bake_wakes()
    placed = [reference(0x910, ROCK, (1500, 2048, 0)), reference(0x920, FALL, MIDDLE)]
    ops.import_scene.game_water(
        filepath=str(write_shore(folder / "Shore", placed)), scenery=True, horizon=False
    )
    ops.water.add_sky_and_camera(time=10, mist=0.2, rain=0.2)
    select(bay)
    ops.water.toggle_underwater()


def observed():
    """Numbers by name. They need the add-on for the query and the settings."""
    bpy.context.scene.frame_set(FRAME)
    facts = {}
    for obj in bpy.context.scene.objects:
        if obj.type == "MESH" and obj.visible_get() and obj.get(tags.HELPER) not in PARTICLES:
            facts[f"{obj.name} area"], facts[f"{obj.name} bounds"] = area(obj), bounds(obj)
    for material in filter(look_node, bpy.data.materials):
        for socket in look_node(material).inputs:
            facts[f"{material.name} {socket.name}"] = socket.default_value
    sample = query_water(PROBES, depth=True)
    facts |= {"levels": sample.location, "velocities": sample.velocity, "depths": np.nan_to_num(sample.depth)}
    facts["density"] = bpy.data.objects["Boat"].water_float.density
    facts["swim speed"] = bpy.data.objects["Swimmer"].water_swim.swim_speed
    facts["flow resolution"] = bpy.context.scene.water_flow.resolution
    if launch := bpy.data.objects.get("Launch"):
        facts["boat speed"], facts["wake resolution"] = (
            launch.water_float.speed,
            bpy.context.scene.water_wakes.resolution,
        )
        facts["wake"] = query_water([(-513, 14, 0), (-514, 15, 0)]).location
    return {name: np.array(value, float).ravel().round(4).tolist() for name, value in facts.items()}


def colours():
    camera, found = camera_above(), []
    for x, y, z in PROBES:
        camera.location = (x, y, z + 10)
        found += mean_color().round(4).tolist()
    return found


if __name__ == "__main__":
    path = FOLDER / f"format-{tags.FORMAT_VERSION}.blend"
    assert not path.exists(), "users have files of this format"
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    water_import.blender.register()
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        # A .blend records where it was saved, so that is no one's home folder.
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(scratch, path.name)), copy=True, compress=True)
        path.write_bytes(Path(scratch, path.name).read_bytes())
    expected = {"facts": observed(), "colours": colours()}
    path.with_suffix(".json").write_text(
        json.dumps(expected, separators=(",", ":")).replace("],", "],\n") + "\n"
    )
    os._exit(0)
