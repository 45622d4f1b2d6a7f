"""Importing all the water of a full-size install, beside Blender's own importers loading the same objects.

    python -m benchmarks.riders_republic [--runs 5]

Needs `bpy`, and a file system with sparse files. Every import runs in a fresh process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .timing import peak_megabytes, run_and_exit

#: Each peer's file, and the most that our time may be of its own.
PEERS = {"USD": ("water.usdc", 1.0), "glTF": ("water.glb", 1 / 3)}
MOST_MEGABYTES = 1000


def prepare(folder):
    """Write the install, and the objects that it gives in the peers' formats, with default settings."""
    import bpy

    from tests.builders.riders_full import write_full_install

    write_full_install(folder / "install")
    result = measure("ours", folder)
    for collection in bpy.data.collections:
        collection.hide_viewport = collection.hide_render = False
    layers = [bpy.context.view_layer.layer_collection]
    for layer in layers:
        layer.exclude = layer.hide_viewport = False
        layers += layer.children
    bpy.ops.wm.usd_export(filepath=str(folder / PEERS["USD"][0]))
    bpy.ops.export_scene.gltf(filepath=str(folder / PEERS["glTF"][0]))
    return result


def measure(importer, folder):
    import bpy

    from water_import.blender import import_water
    from water_import.model import ImportOptions

    bpy.ops.wm.read_homefile(use_empty=True)
    before, start, cpu_start = peak_megabytes(), time.perf_counter(), time.process_time()
    if importer == "ours":
        assert not import_water(folder / "install", ImportOptions(ground=False)).skipped
    elif importer == "USD":
        bpy.ops.wm.usd_import(filepath=str(folder / PEERS["USD"][0]))
    else:
        bpy.ops.import_scene.gltf(filepath=str(folder / PEERS["glTF"][0]))
    bpy.context.view_layer.update()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    meshes = [obj.data for obj in bpy.data.objects if obj.type == "MESH"]
    return {
        "seconds": seconds,
        "cpu": cpu,
        "megabytes": peak_megabytes() - before,
        "objects": len(meshes),
        "triangles": sum(len(mesh.polygons) for mesh in meshes),
        "materials": len(bpy.data.materials),
        "blender": bpy.app.version_string,
    }


def take_step(step, folder):
    result = prepare(folder) if step == "prepare" else measure(step, folder)
    (folder / "result.json").write_text(json.dumps(result))


def in_fresh_process(step, folder):
    command = [sys.executable, "-m", "benchmarks.riders_republic", "--step", step, "--folder", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads((folder / "result.json").read_text())


def compare(folder, runs):
    made = in_fresh_process("prepare", folder)
    print("Blender {blender}: {objects} objects, {triangles} triangles, {materials} materials".format(**made))
    results = {name: [] for name in ("ours", *PEERS)}
    for _ in range(runs):
        for name, found in results.items():
            found.append(in_fresh_process(name, folder))
            assert (found[-1]["objects"], found[-1]["triangles"]) == (made["objects"], made["triangles"])
    best = {name: min(found, key=lambda result: result["seconds"]) for name, found in results.items()}
    print("Water Import   {seconds:6.2f} s ({cpu:5.2f} s of CPU)".format(**best["ours"]))
    for name, (_, target) in PEERS.items():
        seconds, cpu = best[name]["seconds"], best[name]["cpu"]
        ratio = best["ours"]["seconds"] / seconds
        print(f"{name + ' importer':14} {seconds:6.2f} s ({cpu:5.2f} s of CPU)", end="  ")
        print(f"ratio {ratio:.2f}, target {target:.2f}")
    megabytes = max(result["megabytes"] for result in results["ours"])
    print(f"Peak memory above Blender's own: {megabytes:.0f} MB, target {MOST_MEGABYTES}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=5, help="the best of this many is taken")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        run_and_exit(lambda: take_step(arguments.step, arguments.folder))
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), arguments.runs)


if __name__ == "__main__":
    main()
