"""A crowded 500 m square of Riders Republic, beside Blender's USD importer loading the same instanced scene.

    python -m benchmarks.riders_scenery

It is the default import, with its ground and its distance. It needs `bpy`, and each import runs in a fresh
process.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

from tests.builders.riders_shore import OBJECTS, PLANTS, SQUARE, crowded_square

from .scenery import import_usd, measured, write_peer
from .timing import best, in_fresh_process, show

RUNS = 2


def import_ours(folder):
    from water_import.blender import import_water
    from water_import.model import ImportOptions

    assert not import_water(folder, ImportOptions(region=SQUARE)).skipped


def write_instanced_peer(install, path):
    """Plants become USD's point instancers, which Blender reads fastest, and the rest ordinary instances."""
    import bpy

    bpy.utils.expose_bundled_modules()
    from pxr import Gf, Usd, UsdGeom, UsdUtils

    from water_import.blender.building.scatter import prototype_of

    first = measured(import_ours, install)
    scatters, plants = (
        {obj: prototype_of(obj) for obj in bpy.data.objects if prototype_of(obj)},
        defaultdict(list),
    )
    for one in bpy.context.evaluated_depsgraph_get().object_instances:
        if one.is_instance and one.parent.original in scatters:
            plants[scatters[one.parent.original].data].append(one.matrix_world.decompose())
    bpy.data.batch_remove(scatters)
    for number, mesh in enumerate(plants):
        bpy.context.scene.collection.objects.link(bpy.data.objects.new(f"Plant{number}", mesh))
    write_peer(path)
    stage = Usd.Stage.Open(plain := str(path.with_suffix(".usdc")))
    written = {
        prim.GetName().partition("_")[0]: prim.GetPath()
        for prim in stage.GetPrimAtPath("/root").GetChildren()
    }
    for number, poses in enumerate(plants.values()):
        instancer = UsdGeom.PointInstancer.Define(stage, f"/root/Plants{number}")
        prototype = stage.DefinePrim(f"/root/Plants{number}/Plant")
        prototype.GetReferences().AddInternalReference(written[f"Plant{number}"])
        instancer.CreatePrototypesRel().AddTarget(prototype.GetPath())
        instancer.CreateProtoIndicesAttr([0] * len(poses))
        instancer.CreatePositionsAttr([place[:] for place, _, _ in poses])
        instancer.CreateOrientationsAttr([Gf.Quath(*turn) for _, turn, _ in poses])
        instancer.CreateScalesAttr([scale[:] for _, _, scale in poses])
    stage.Save()
    assert UsdUtils.CreateNewUsdzPackage(plain, str(path))
    return first


def main():
    with tempfile.TemporaryDirectory() as name:
        install, peer = crowded_square().write(Path(name, "install")), Path(name, "peer.usdz")
        first, made = in_fresh_process(write_instanced_peer, install, peer)
        print(f"{OBJECTS:,} objects and {PLANTS:,} plants: {made}", flush=True)
        ours = [first, *(in_fresh_process(measured, import_ours, install)[0] for _ in range(RUNS - 1))]
        theirs, made = zip(*(in_fresh_process(measured, import_usd, peer) for _ in range(RUNS)), strict=True)
        show("Our import", best(ours), "the USD importer", best(theirs), 0.75)
        print(f"  it made {made[0]}")


if __name__ == "__main__":
    main()
