"""Add the file's looks to an asset library, each with a rendered preview."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material
from mathutils import Vector

from ...model import Mesh, Progress, Steps, WaterError
from ...model.attributes import ABOVE_WATER, DEPTH
from ...storage.paths import scratch_folder
from ...storage.writing import staged
from ..bodies.looks import without_atlases
from ..data.checksums import checksum
from ..data.images import read_pixels
from ..data.meshes import build_mesh
from ..data.transaction import scratch_data
from ..materials.ground import ground_material
from ..materials.library import copy_without_hulls, look_materials
from .library import SAVED_FROM, write_library
from .preview import render_png, use_cycles
from .sky import add_sky
from .sun import turn_towards

#: Fixed, so that libraries saved at different times share one catalog.
_CATALOG = "6f1c5d0e-8a47-4b53-9d2e-57a7e4c1b9a3"
_PREVIEW_PIXELS = 128
_VIEW = Vector((0.35, 1.0, -0.5))


def save_library(path: Path) -> Steps[int]:
    """Add the looks to the .blend, and list its folder among the user's libraries. Returns their count."""
    materials = look_materials()
    if not materials:
        raise WaterError("this file has no water looks to save")
    if path.resolve() == Path(bpy.data.filepath).resolve():
        raise WaterError("is the file that is open; choose another name", path)
    with staged(path) as output, scratch_data():
        stage, water = _stage()
        assets = {}
        for done, material in enumerate(materials):
            yield Progress(done / len(materials), f"Rendering {material.name}")
            water.data.materials[0] = asset = copy_without_hulls(without_atlases(material))
            asset.asset_mark()
            asset.asset_data.catalog_id = _CATALOG
            asset.asset_data.tags.new("water")
            asset[SAVED_FROM] = _origin_of(material)
            _render_preview(stage, asset)
            assets[asset] = material.name
        write_library(path, assets, output.file)
    _list_catalog(path.with_name("blender_assets.cats.txt"))
    libraries: Any = bpy.context.preferences.filepaths.asset_libraries
    if not any(Path(library.path) == path.parent for library in libraries):
        libraries.new(name=path.stem, directory=str(path.parent))
    return len(materials)


def _origin_of(material: Material) -> str:
    """Empty in a project that has never been saved, which nothing tells from another."""
    project = bpy.data.filepath
    return project and str(checksum(project, material.name))


def _list_catalog(path: Path) -> None:
    listed = path.read_bytes() if path.exists() else b"VERSION 1\n"
    if _CATALOG.encode() not in listed:
        with staged(path) as output:
            output.file.write_bytes(listed + f"\n{_CATALOG}:Water:Water\n".encode())


def _stage() -> tuple[Any, Any]:
    """A scene of a beach that shelves into water, and that water."""
    scene = bpy.data.scenes.new("Water Preview")

    def add(data: Any) -> Any:
        obj = bpy.data.objects.new("Water Preview", data)
        scene.collection.objects.link(obj)
        return obj

    flat = np.array([(-6, -20, 0), (60, -20, 0), (60, 60, 0), (-6, 60, 0)], float)
    depth = (flat[:, 0] + 0.3) * 0.6
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    water = add(build_mesh("Water Preview", Mesh(flat, triangles, {DEPTH: depth})))
    water.data.materials.append(None)
    bed = Mesh(flat - np.outer(depth, (0, 0, 1)), triangles, {ABOVE_WATER: -depth})
    add(build_mesh("Water Preview", bed)).data.materials.append(ground_material())
    scene.camera = add(bpy.data.cameras.new("Water Preview"))
    scene.camera.location = (-0.4, -8, 4)
    scene.camera.rotation_euler = _VIEW.to_track_quat("-Z", "Y").to_euler()
    turn_towards(add_sky(scene), 0.0)
    use_cycles(scene, (_PREVIEW_PIXELS, _PREVIEW_PIXELS), samples=12)
    scene.cycles.use_denoising = False
    return scene, water


def _render_preview(stage: Any, asset: Any) -> None:
    with scratch_folder() as folder:
        render_png(stage, path := Path(folder, "preview.png"))
        image = bpy.data.images.load(str(path))
        pixels = read_pixels(image).ravel()
    preview = asset.preview_ensure()
    preview.image_size = image.size
    preview.image_pixels_float.foreach_set(pixels)
