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
    """Blender exports each model once. It is too slow with many instances, so USD itself adds those."""
    import bpy

    bpy.utils.expose_bundled_modules()
    from pxr import Gf, Sdf, UsdUtils

    (path.parent / "textures").mkdir()
    for image in (image for image in bpy.data.images if image.packed_file and image.name.endswith(".dds")):
        image.filepath_raw = str(path.parent / "textures" / image.name)
        Path(image.filepath_raw).write_bytes(image.packed_file.data)
        image.unpack(method="REMOVE")
    models, placements, others = {}, [], []
    for obj in bpy.context.scene.objects:
        if obj.get("water_helper") == "scenery":
            name = models.setdefault(obj.data, f"Model{len(models)}")
            placements.append((name, [list(column) for column in obj.matrix_basis.col]))
        elif obj.type == "MESH":
            others.append((obj.data, obj.name))
    scene = bpy.data.scenes.new("Peer")
    for mesh, name in (*models.items(), *others):
        scene.collection.objects.link(bpy.data.objects.new(name, mesh))
    plain = str(path.with_suffix(".usdc"))
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.wm.usd_export(filepath=plain, export_textures_mode="KEEP", root_prim_path="/root")
    layer = Sdf.Layer.FindOrOpen(plain)
    with Sdf.ChangeBlock():
        for name in models.values():
            layer.GetPrimAtPath(f"/root/{name}").specifier = Sdf.SpecifierClass
        for number, (name, matrix) in enumerate(placements):
            prim = Sdf.PrimSpec(layer.GetPrimAtPath("/root"), f"Thing{number}", Sdf.SpecifierDef, "Xform")
            prim.referenceList.Prepend(Sdf.Reference(primPath=f"/root/{name}"))
            prim.instanceable = True
            Sdf.AttributeSpec(prim, "xformOp:transform", Sdf.ValueTypeNames.Matrix4d).default = Gf.Matrix4d(
                matrix
            )
            order = Sdf.AttributeSpec(
                prim, "xformOpOrder", Sdf.ValueTypeNames.TokenArray, Sdf.VariabilityUniform
            )
            order.default = ["xformOp:transform"]
    layer.Save()
    assert UsdUtils.CreateNewUsdzPackage(plain, str(path))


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
    print(
        f"  {importer.__name__}: {spent.processor:.1f} s of processor time, {megabytes:,.0f} MB",
        file=sys.stderr,
    )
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
