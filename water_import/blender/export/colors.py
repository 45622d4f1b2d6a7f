"""What a water material does to light at each depth, measured by a tiny render.

That holds for every look, and for whatever the artist has changed in it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Scene

from ...geometry.contour import grid_triangles
from ...model import Array, Mesh, WaterError
from ...model.attributes import COLOR, DEPTH, SHORE_DISTANCE
from ...storage.paths import scratch_folder
from ...storage.streams import muted
from ..bodies.looks import without_atlases
from ..data.colors import rec709_color
from ..data.compat import node_tree_of
from ..data.images import read_pixels
from ..data.meshes import build_mesh
from ..data.objects import new_object
from ..data.transaction import scratch_data
from ..materials import look_node
from ..materials.library import ATLAS_VALUES, copy_without_hulls
from ..materials.shared.ice import ICE
from ..nodes import Graph

#: A depth d lies at sqrt(d / (d + 4)) along a ramp, which gives the shallows most of it. So does Godot's.
_STOPS = (np.arange(32) + 0.5) / 32
DEPTHS = 4 * _STOPS**2 / (1 - _STOPS**2)
_TYPES = 8
_ASSUMED_DEPTH = 2.0
#: The side of each pixel's own square of water, in metres. It is wide, so that bent rays stay under it.
_SIDE = 100.0
#: From straight above. So low a sun does not glitter into the camera.
_SUN_ANGLE = math.radians(60)
_SAMPLES = 64


class Shade(NamedTuple):
    """A material, with the water types along a lake whose atlas varies them. Without those it is even."""

    material: Material | None
    types: tuple[tuple[float, ...], ...] = ()


class Ramps(NamedTuple):
    """Linear colours for each type and each of `DEPTHS`. One sees `passed` times the bed, and `own` lit."""

    own: Array
    passed: Array


def input_of(material: Material | None, name: str, default: float) -> float:
    """The value of one of a look's controls. `default` is for a material that lacks it."""
    node = look_node(material)
    return float(node.inputs[name].default_value) if node and name in node.inputs else default


def assumed_depth(material: Material | None) -> float:
    return input_of(material, "Assumed Depth", _ASSUMED_DEPTH)


def measures_depth(material: Material | None) -> bool:
    return bool(input_of(material, "Measured Depth", 1))


def shade_of(material: Material | None, types: Array | None) -> tuple[Shade, Array | None]:
    """A material's shade, and each vertex's place from 0 to 1 among its water types.

    The types lie along the line of their widest spread.
    """
    if types is None or not np.ptp(types, axis=0).any():
        return Shade(material), None
    mean = types.mean(axis=0)
    axis = np.linalg.eigh(np.cov(types.T))[1][:, -1]
    along = (types - mean) @ axis
    steps = mean + np.linspace(along.min(), along.max(), _TYPES)[:, None] * axis
    return Shade(material, tuple(map(tuple, steps.clip(1e-3).tolist()))), (along - along.min()) / np.ptp(
        along
    )


def measured_ramps(shades: Sequence[Shade]) -> dict[Shade, Ramps]:
    """Measure the looks' colours by depth.

    Each type of each shade gets two rows of pixels: one over a black bed, and one over a white.
    """
    if not shades:
        return {}
    ends = np.cumsum([2 * max(len(shade.types), 1) for shade in shades])
    with scratch_data(), scratch_folder() as folder:
        # Blender renders no fewer than four rows.
        scene = _studio(len(DEPTHS), max(int(ends[-1]), 4))
        for white in (0, 1):
            _add_rows(scene, np.arange(white, ends[-1], 2), _glowing(white), -DEPTHS)
        for (material, types), rows in zip(shades, np.split(np.arange(ends[-1]), ends), strict=False):
            plain = material and copy_without_hulls(without_atlases(material, bool(types)))
            if (node := look_node(plain)) and ICE in node.inputs:
                node.inputs[ICE].default_value = 0
            _add_rows(scene, rows, plain, 0 * DEPTHS, types)
        with muted():
            bpy.ops.render.render(scene=scene.name)
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        result.save_render(str(folder / "ramps.exr"), scene=scene)
        image = bpy.data.images.load(str(folder / "ramps.exr"))
        pixels = read_pixels(image).reshape(-1, 4)[:, :3]
    parts = np.split(np.array(rec709_color(list(pixels.T))).T.reshape(-1, len(DEPTHS), 3), ends)
    return {one: Ramps(rows[::2], rows[1::2] - rows[::2]) for one, rows in zip(shades, parts, strict=False)}


def _studio(columns: int, rows: int) -> Scene:
    scene = bpy.data.scenes.new("Water Colors")
    try:
        scene.render.engine = "CYCLES"
    except TypeError:
        raise WaterError("Cycles measures the water's colours; enable it in the preferences") from None
    scene.render.resolution_x, scene.render.resolution_y = columns, rows
    scene.render.image_settings.file_format = "OPEN_EXR"
    cycles = scene.cycles
    cycles.samples, cycles.filter_width, cycles.diffuse_bounces = _SAMPLES, 0.01, 0
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    camera = bpy.data.cameras.new("Camera")
    camera.type, camera.sensor_fit, camera.ortho_scale = "ORTHO", "HORIZONTAL", columns * _SIDE
    scene.camera = new_object("Camera", camera, scene.collection)
    scene.camera.location = (columns * _SIDE / 2, rows * _SIDE / 2, 10)
    sun: Any = bpy.data.lights.new("Sun", "SUN")
    sun.energy = math.pi / math.cos(_SUN_ANGLE)
    new_object("Sun", sun, scene.collection).rotation_euler.x = _SUN_ANGLE
    return scene


def _glowing(brightness: float) -> Material:
    material = bpy.data.materials.new("Bed")
    node_tree_of(material).nodes.clear()
    graph = Graph(material.node_tree)
    graph.node("ShaderNodeOutputMaterial", graph.node("ShaderNodeEmission", 1.0, float(brightness)).out)
    material.cycles.emission_sampling = "NONE"
    return material


def _add_rows(
    scene: Scene,
    rows: Array,
    material: Material | None,
    heights: Array,
    types: Sequence[Sequence[float]] = (),
) -> None:
    x = np.arange(len(DEPTHS))[:, None] + np.array([0, 1, 0, 1])
    y = rows[:, None, None] + np.array([0, 0, 1, 1])
    positions = np.stack(np.broadcast_arrays(x * _SIDE, y * _SIDE, heights[:, None]), axis=-1).reshape(-1, 3)
    count = len(positions)
    attributes = {
        DEPTH: np.tile(np.repeat(DEPTHS, 4), len(rows)),
        # Far from any shore, and so without its foam.
        SHORE_DISTANCE: np.full(count, 1e4),
        "uv": positions[:, :2] / _SIDE,
        COLOR: np.ones((count, 4)),
    }
    if types:
        attributes[ATLAS_VALUES] = np.repeat(types, count // len(types), axis=0)
    data = build_mesh("Rows", Mesh(positions, grid_triangles(np.arange(0, count, 4), 2), attributes))
    data.materials.append(material)
    new_object("Rows", data, scene.collection)
