"""Ground for export: simplified, and with the game's colours as one picture, which every format can carry."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...geometry.raster import Raster
from ...model import Array, Mesh, Steps, tags
from ...model.color import srgb_of
from ...model.looks.ground import GROUND_COLOR, GROUND_TINT, WEIGHT_PREFIX
from ...model.plants import GRASS_PREFIX
from ..data.meshes import read_attribute, read_mesh
from ..data.objects import world_points
from ..water import units_per_metre
from .attributes import set_uv
from .copies import Shape
from .scenery import PlainScenery
from .simplifying import simplify_ground

_MOST_TEXELS = 2048


def prepare_ground(
    shape: Shape, scenery: PlainScenery, waters: Sequence[Mesh] | None, between: bool = False
) -> Steps[Mesh]:
    """Give ground a plain material, and simplify it round any `waters`, which are in metres.

    Returns it in metres, at its first place.
    """
    obj, plain = shape.obj, scenery.plain
    slots = [slot for slot, material in enumerate(shape.materials) if material and tags.HELPER in material]
    raster = None
    if slots and GROUND_COLOR in obj.data.attributes:
        raster, pixels = _picture_of(obj.data)
        material, graph, shader = plain.new(shape.name, {"Roughness": 0.9})
        texture = graph.node(
            "ShaderNodeTexImage", image=plain.picture(shape.name, pixels), extension="EXTEND"
        )
        shader.set("Base Color", texture["Color"])
        for slot in slots:
            obj.data.materials[slot] = material
    scenery.flatten(shape)
    for name in [
        layer.name for layer in obj.data.attributes if layer.name.startswith((WEIGHT_PREFIX, GRASS_PREFIX))
    ]:
        obj.data.attributes.remove(obj.data.attributes[name])
    if waters is not None and len(shape.places) == 1:
        mesh = yield from simplify_ground(obj, waters, between)
    else:
        mesh = read_mesh(obj.data)
        mesh = Mesh(world_points(obj, mesh.positions, units_per_metre()), mesh.triangles)
    if raster:
        size = np.array(raster.values.shape[::-1]) * raster.spacing
        set_uv(obj.data, (read_attribute(obj.data, "position")[:, :2] - raster.corner) / size)
    return mesh


def _picture_of(data: bpy.types.Mesh) -> tuple[Raster, Array]:
    """Where the picture of its colours lies, in the mesh's own coordinates, and its RGB bytes."""
    mesh = read_mesh(data, [GROUND_COLOR, GROUND_TINT])
    points = mesh.positions
    colors = mesh.columns(GROUND_COLOR, 3) * mesh.columns(GROUND_TINT, 3, missing=1)
    # Shores have more than their share of the vertices, so there are two texels to an average step.
    texels = int(np.clip(2 * np.sqrt(len(points)), 16, _MOST_TEXELS))
    raster = Raster.covering(points.min(axis=0), points.max(axis=0), texels)
    drawn = raster.blend(points, mesh.triangles, colors)
    drawn[np.isnan(drawn[..., 0])] = colors.mean(axis=0)
    return raster, np.rint(srgb_of(drawn) * 255).astype(np.uint8)
