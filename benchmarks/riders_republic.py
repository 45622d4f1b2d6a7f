"""Importing all the water of a full-size install, beside Blender's own importers loading the same objects.

    python -m benchmarks.riders_republic [--runs 5] [--peers USD glTF] [--ground off on]

Needs `bpy`, and a file system with sparse files. Every import runs in a fresh process.
"""

import argparse
import tempfile
from pathlib import Path

from tests.builders.riders_full import write_full_install

from .timing import best, in_fresh_process, peak_megabytes, show, timed

PEERS = {"USD": "water.usdc", "glTF": "water.glb"}
#: The most that our time may be of a peer's, without ground and with it.
TARGETS = {("USD", False): 0.9, ("glTF", False): 0.33, ("USD", True): 1.0}
MOST_MEGABYTES = 1000
#: The game's detail is not published, so there are two guesses at it. Whether each has `large_atlases`.
INSTALLS = {"Detailed rivers, small atlases": False, "Light rivers, large atlases": True}


def prepare(folder, ground, peers):
    """Write the objects that the install gives in the peers' formats, with default settings."""
    import bpy

    _, _, size = measure("ours", folder, ground)
    for collection in bpy.data.collections:
        collection.hide_viewport = collection.hide_render = False
    layers = [bpy.context.view_layer.layer_collection]
    for layer in layers:
        layer.exclude = layer.hide_viewport = False
        layers += layer.children
    for peer in peers:
        export = bpy.ops.wm.usd_export if peer == "USD" else bpy.ops.export_scene.gltf
        export(filepath=str(folder / PEERS[peer]))
    return size


def measure(importer, folder, ground):
    """The cost, the megabytes above Blender's own, and what the scene then holds."""
    import bpy

    from water_import.blender import import_water
    from water_import.model import ImportOptions

    def work():
        if importer == "ours":
            assert not import_water(folder / "install", ImportOptions(ground=ground)).skipped
        else:
            load = bpy.ops.wm.usd_import if importer == "USD" else bpy.ops.import_scene.gltf
            load(filepath=str(folder / PEERS[importer]))
        bpy.context.view_layer.update()

    bpy.ops.wm.read_homefile(use_empty=True)
    before = peak_megabytes()
    seconds, _ = timed(work)
    meshes = [obj.data for obj in bpy.data.objects if obj.type == "MESH"]
    size = f"{len(meshes):,} objects of {sum(len(mesh.polygons) for mesh in meshes):,} triangles"
    return seconds, peak_megabytes() - before, size


def compare(folder, title, ground, runs, peers):
    size = in_fresh_process(prepare, folder, ground, peers)
    print(f"{title}, {'with' if ground else 'without'} ground: {size}", flush=True)
    costs, megabytes = {name: [] for name in ("ours", *peers)}, 0
    for _ in range(runs):
        for name, found in costs.items():
            seconds, peak, loaded = in_fresh_process(measure, name, folder, ground)
            assert loaded == size, f"{name} gave {loaded}"
            found.append(seconds)
            megabytes = max(megabytes, peak) if name == "ours" else megabytes
    for peer in peers:
        show(
            "  Our import",
            best(costs["ours"]),
            f"{peer} importer",
            best(costs[peer]),
            TARGETS.get((peer, ground)),
        )
    print(f"  peak memory above Blender's own: {megabytes:.0f} MB, target at most {MOST_MEGABYTES}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=5, help="the best of this many is taken")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="glTF is slow")
    parser.add_argument("--ground", nargs="+", choices=("off", "on"), default=["off", "on"])
    arguments = parser.parse_args()
    for title, large_atlases in INSTALLS.items():
        with tempfile.TemporaryDirectory() as folder:
            write_full_install(Path(folder, "install"), large_atlases=large_atlases)
            for ground in arguments.ground:
                compare(Path(folder), title, ground == "on", arguments.runs, arguments.peers)


if __name__ == "__main__":
    main()
