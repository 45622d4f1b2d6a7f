"""A city of central Boston's size, beside Blender's USD importer loading the same instanced scene.

    python -m benchmarks.scenery [SHARE]

A SHARE of 0.1 takes a tenth of the placements and materials. It needs `bpy`, the sample files for their real
textures, and 3 GB of disk. Every import runs in a fresh process.
"""

import sys
import tempfile
from pathlib import Path

from tests.builders.creation_busy import Town, real_pictures

from .timing import in_fresh_process, peak_megabytes, show, timed

SAMPLES = Path(__file__).parents[2] / "shared/samples"
PLACEMENTS, MATERIALS, CELLS_A_SIDE = 130_000, 3000, 9
MOST_MEGABYTES = 8000


def boston(share):
    return Town(round(PLACEMENTS * share), round(MATERIALS * share), CELLS_A_SIDE)


def import_ours(plugin):
    from water_import.blender import import_water
    from water_import.model import ImportOptions

    assert not import_water(plugin, ImportOptions(scenery=True, horizon=False)).skipped


def write_peer(path):
    """Blender's exporter writes a mesh for each object, so the placements are made instances first."""
    import bpy

    (path.parent / "textures").mkdir()
    for image in (image for image in bpy.data.images if image.packed_file and image.name.endswith(".dds")):
        image.filepath_raw = str(path.parent / "textures" / image.name)
        Path(image.filepath_raw).write_bytes(image.packed_file.data)
        image.unpack(method="REMOVE")
    props, models = [obj for obj in bpy.data.objects if obj.get("water_helper") == "scenery"], {}
    for obj in props:
        if obj.data not in models:
            models[obj.data] = bpy.data.collections.new(obj.data.name)
            models[obj.data].objects.link(bpy.data.objects.new(obj.data.name, obj.data))
        empty = bpy.data.objects.new(f"{obj.name} Instance", None)
        empty.instance_type, empty.instance_collection = "COLLECTION", models[obj.data]
        empty.matrix_basis = obj.matrix_basis
        bpy.context.scene.collection.objects.link(empty)
    bpy.data.batch_remove(props)
    bpy.ops.wm.usd_export(filepath=str(path), use_instancing=True)


def import_usd(path):
    import bpy

    bpy.ops.wm.usd_import(filepath=str(path), import_textures_mode="IMPORT_PACK")


def measured(importer, path, peer=None):
    """The cost, the peak memory, and what was made."""
    import bpy

    import water_import.blender  # noqa: F401  (an enabled add-on is already loaded)

    bpy.ops.wm.read_homefile(use_empty=True)
    spent, _ = timed(lambda: (importer(path), bpy.context.view_layer.update()))
    megabytes = peak_megabytes()
    drawn = (one.object for one in bpy.context.evaluated_depsgraph_get().object_instances)
    triangles = sum(len(obj.data.polygons) for obj in drawn if obj.type == "MESH")
    images = sum(image.name.endswith(".dds") for image in bpy.data.images if image.packed_file)
    if peer:
        write_peer(peer)
    return spent, f"{triangles:,} triangles and {images:,} textures, in {megabytes:,.0f} MB"


def main():
    if not (pictures := real_pictures(SAMPLES)):
        print("skipped: the sample files are not beside the checkout")
        return
    town = boston(float(sys.argv[1]) if sys.argv[1:] else 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        town.write_fallout4_assets(folder, pictures)
        ours, made = in_fresh_process(
            measured, import_ours, town.write_plugin(folder, "fallout4"), folder / "peer.usdz"
        )
        print(
            f"{town.placements:,} placements, {town.models:,} materials: {made} of {MOST_MEGABYTES:,}",
            flush=True,
        )
        peer, made = in_fresh_process(measured, import_usd, folder / "peer.usdz")
        show("Our import", ours, "the USD importer", peer, 0.75)
        print(f"  it made {made}")


if __name__ == "__main__":
    main()
