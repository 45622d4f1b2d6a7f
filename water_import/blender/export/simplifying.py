"""Lighter meshes for water and ground, to the errors that docs/exporting.md states."""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Object

from ...geometry.columns import ColumnIndex
from ...geometry.simplify import simplify
from ...model import Array, Mesh, Steps
from ...model.attributes import ABOVE_WATER, ABOVE_WATER_KNOWN, DEPTH, FADE, FLOW, FOAM, SHORE_DISTANCE
from ...model.mesh import joined
from ..data.meshes import build_mesh, read_mesh, replace_mesh
from ..data.objects import world_points
from ..data.remeshing import Layer, Original
from ..water import units_per_metre

#: In metres, for the water's level and for the ground where it meets the water.
HEIGHT_ERROR = 0.005
#: The ground may also be off by this share of its height over or under the water.
_GROUND_SHARE = 0.01
#: For each attribute of water: the error that is always allowed, and the share of its value that is.
_WATER_ERRORS = {
    DEPTH: (0.005, 0.01),
    FLOW: (0.001, 0.01),
    FOAM: (0.01, 0.0),
    FADE: (0.01, 0.0),
    SHORE_DISTANCE: (0.25, 0.5),
}
_UV_ERROR, _COLOR_ERROR = 0.002, 0.02
#: Thinner triangles would show as streaks in the ground's shading.
_THINNEST_GROUND = 0.05

#: How far the outline and the level of collision shapes and of navigation may be off, in metres.
ROUGH_OUTLINE, ROUGH_LEVEL = 0.25, 0.05

#: Values of the vertices, and how far they may be off.
Channel = tuple[Array, Array | float]


def water_channels(heights: Array, attributes: Mapping[str, Array]) -> list[Channel]:
    channels: list[Channel] = [(heights, HEIGHT_ERROR)]
    for name in filter(attributes.__contains__, _WATER_ERRORS):
        values, (least, share) = attributes[name], _WATER_ERRORS[name]
        size = np.abs(values) if values.ndim == 1 else np.linalg.norm(values, axis=1)
        channels.append((values, np.maximum(size * share, least)))
    return channels


def columns_of(channels: Sequence[Channel]) -> tuple[Array, Array]:
    """The values and the tolerances, as `simplify` takes them."""
    errors = (np.broadcast_to(error, values.T.shape).T for values, error in channels)
    return np.column_stack([values for values, _ in channels]), np.column_stack(list(errors))


def simplified_mesh(mesh: Mesh, channels: Sequence[Channel], between: bool = False) -> Steps[Mesh]:
    kept = yield from simplify(mesh.positions, mesh.triangles, *columns_of(channels), between=between)
    attributes = {name: values[kept.vertices] for name, values in mesh.attributes.items()}
    return Mesh(mesh.positions[kept.vertices], kept.triangles, attributes)


def rough_mesh(mesh: Mesh, height: float, outline: float) -> Steps[Mesh]:
    """As few triangles as may be, for a shape whose height and outline may be off by this much."""
    kept = yield from simplify(
        mesh.positions,
        mesh.triangles,
        mesh.positions[:, 2:],
        np.array(height),
        outline=outline,
        thorough=True,
    )
    return Mesh(mesh.positions[kept.vertices], kept.triangles)


def simplify_water(obj: Object) -> Steps[Mesh]:
    """Replace the mesh of an object that has no modifiers. Returns it in the scene's metres."""
    mesh = read_mesh(obj.data, _WATER_ERRORS)
    points = world_points(obj, mesh.positions, units_per_metre())
    return (yield from _simplify(obj, points, water_channels(points[:, 2], mesh.attributes)))


def simplify_ground(obj: Object, waters: Sequence[Mesh], between: bool = False) -> Steps[Mesh]:
    """Simplify a ground's mesh.

    `waters` are in the scene's metres. `between` holds the error in the middle of each edge too.
    """
    mesh = read_mesh(obj.data, (ABOVE_WATER, ABOVE_WATER_KNOWN))
    points = world_points(obj, mesh.positions, units_per_metre())
    errors = np.maximum(_gaps_to_water(points, mesh.attributes, waters) * _GROUND_SHARE, HEIGHT_ERROR)
    return (yield from _simplify(obj, points, [(points[:, 2], errors)], between, _THINNEST_GROUND))


def _gaps_to_water(points: Array, attributes: Mapping[str, Array], waters: Sequence[Mesh]) -> Array:
    """How far ground lies over or under the water. Where it does not say, every body's level counts."""
    water, heights = joined(waters), points[:, 2]
    levels = [mesh.positions[:, 2] for mesh in waters if len(mesh.positions)]
    is_told = attributes.get(ABOVE_WATER_KNOWN, np.zeros(len(points))) > 0.5
    gaps = np.where(is_told, np.abs(attributes.get(ABOVE_WATER, 0.0)), np.inf if levels else 0.0)
    untold = np.flatnonzero(~is_told)
    for low, high in {(level.min(), level.max()) for level in levels}:
        gaps[untold] = np.minimum(gaps[untold], np.abs(heights[untold] - heights[untold].clip(low, high)))
    # Water may have been added or moved since the ground was told.
    hits = ColumnIndex(water.positions, water.triangles).hits(points)
    over = hits.interpolated(water.positions[water.triangles[hits.triangle], 2])
    np.minimum.at(gaps, hits.point, np.abs(over - heights[hits.point]))
    return gaps


def _simplify(
    obj: Object, points: Array, channels: list[Channel], between: bool = False, thinnest: float = 1e-4
) -> Steps[Mesh]:
    source = Original.of(obj.data)
    triangles = source.mesh.triangles
    if not len(triangles):
        return Mesh(points, triangles)
    on_seam = np.zeros(len(points), bool)
    for name, layer in source.layers.items():
        values = layer.values
        if layer.domain == "CORNER" or name == "material_index":
            at_corners = values[source.corners if layer.domain == "CORNER" else source.faces[:, None]]
            values = np.zeros((len(points), values.shape[1]), values.dtype)
            values[triangles] = at_corners
            on_seam[triangles[(values[triangles] != at_corners).any(axis=2)]] = True
        if layer.data_type.endswith("COLOR") or name in obj.data.uv_layers:
            channels.append((values, _COLOR_ERROR if layer.data_type.endswith("COLOR") else _UV_ERROR))
    plan = points[:, 1::-1] if obj.matrix_world.is_negative else points
    kept = yield from simplify(
        plan, triangles, *columns_of(channels), locked=on_seam, between=between, thinnest=thinnest
    )
    data = build_mesh(obj.data.name, Mesh(source.mesh.positions[kept.vertices], kept.triangles))
    sources = {
        "POINT": kept.vertices,
        "CORNER": source.corners.ravel()[kept.corners.ravel()],
        "FACE": source.faces[kept.corners[:, 0] // 3],
    }
    replace_mesh(obj, data)
    for name, layer in source.layers.items():
        Layer(layer.domain, layer.data_type, layer.values[sources[layer.domain]]).write(data, name)
    if source.color in data.color_attributes:
        data.attributes.default_color_name = data.attributes.active_color_name = source.color
    if source.uv_map:
        data.uv_layers.active = data.uv_layers[source.uv_map]
        data.uv_layers.active.active_render = True
    return Mesh(points[kept.vertices], kept.triangles)
