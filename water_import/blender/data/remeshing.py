"""Make a new mesh from pieces of an old one, with all of its attributes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import bpy
import numpy as np
from bpy.types import Object

from ...geometry.splitting import Pieces, corner_weights
from ...model import Array, Mesh
from .checksums import checksum
from .meshes import FIRST_POSITION, fill_mesh, read_mesh, triangle_corners, triangle_faces

#: For each type of attribute that is carried over: its field, its width, and its type in numpy.
_LAYOUTS = {
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
}
#: Blender sets one weight at a call, so a rebuilt mesh gets its weights in this many steps.
_WEIGHT_STEPS = 255


@dataclass(frozen=True, eq=False)
class Layer:
    domain: str
    data_type: str
    values: Array

    def write(self, data: bpy.types.Mesh, name: str) -> None:
        part, _, kind = _LAYOUTS[self.data_type]
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])
        attribute = data.attributes.new(name, self.data_type, self.domain)  # type: ignore[arg-type]
        attribute.data.foreach_set(part, np.ascontiguousarray(self.values, kind).ravel())


def read_layers(data: bpy.types.Mesh) -> dict[str, Layer]:
    """The attributes of a mesh's points, corners and faces, without its positions and topology."""
    layers = {}
    for attribute in data.attributes:
        name = attribute.name
        if (
            attribute.data_type in _LAYOUTS
            and attribute.domain != "EDGE"
            and (name[0] != "." or name == FIRST_POSITION)
            and name != "position"
        ):
            part, width, kind = _LAYOUTS[attribute.data_type]
            values: Array = np.empty(len(attribute.data) * width, kind)
            attribute.data.foreach_get(part, values)
            layers[name] = Layer(attribute.domain, attribute.data_type, values.reshape(-1, width))
    return layers


def read_groups(obj: Object) -> dict[str, Array]:
    """The weights of a mesh object's vertex groups by name. Blender has no way to read them at once."""
    names = [group.name for group in obj.vertex_groups]
    if not names:
        return {}
    weights = np.zeros((len(names), len(obj.data.vertices)), np.float32)
    for vertex in obj.data.vertices:
        for member in vertex.groups:
            if member.group < len(names):
                weights[member.group, vertex.index] = member.weight
    return dict(zip(names, weights, strict=True))


@dataclass(frozen=True, eq=False)
class Original:
    """A mesh as arrays, which stay valid whatever then happens to the scene."""

    mesh: Mesh
    layers: dict[str, Layer]
    #: For each triangle, its three corners and its face.
    corners: Array
    faces: Array
    corner_count: int
    #: The names of the UV map and the colour attribute that a render uses by default.
    uv_map: str
    color: str
    groups: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, data: bpy.types.Mesh) -> Self:
        mesh = read_mesh(data)
        corners, faces = triangle_corners(data), triangle_faces(data)
        uv_map = next((layer.name for layer in data.uv_layers if layer.active_render), "")
        color = data.attributes.default_color_name
        return cls(mesh, read_layers(data), corners, faces, len(data.loops), uv_map, color)

    @classmethod
    def of_object(cls, obj: Object) -> Self:
        """Its mesh with its vertex groups."""
        return replace(cls.of(obj.data), groups=read_groups(obj))

    def without(self, *names: str) -> Self:
        return replace(self, layers={name: layer for name, layer in self.layers.items() if name not in names})

    def checksum(self) -> int:
        values = {name: layer.values for name, layer in self.layers.items()} | self.groups
        names = sorted(values)
        return checksum(self.mesh.positions, self.mesh.triangles, names, *(values[name] for name in names))

    def _carrier_to(self, pieces: Pieces) -> Callable[[str, Array], Array]:
        """A function that carries the values of a domain over to `pieces`."""
        parents, points = np.repeat(pieces.parents, 3), pieces.triangles.ravel()
        a_corner = np.zeros(len(pieces.points), np.intp)
        a_corner[points] = np.arange(len(points))

        def weights_at(corners: Array) -> Array:
            around = self.mesh.positions[self.mesh.triangles[parents[corners]]].astype(float)
            return corner_weights(pieces.points[points[corners], :3], around).astype(np.float32)

        @cache
        def shares(domain: str) -> tuple[Array, Array]:
            """For each point or corner: the three that it is blended from, and their weights."""
            if domain == "POINT":
                return self.mesh.triangles[parents[a_corner]], weights_at(a_corner)
            # Most corners lie in the same parent as the one that their point was weighed in.
            weights = shares("POINT")[1].take(points, axis=0)
            elsewhere = np.flatnonzero(parents != parents[a_corner].take(points))
            weights[elsewhere] = weights_at(elsewhere)
            return self.corners.take(parents, axis=0), weights

        def blend(domain: str, values: Array) -> Array:
            return (
                values[self.faces[pieces.parents]] if domain == "FACE" else _blended(values, *shares(domain))
            )

        return blend

    def layers_on(self, pieces: Pieces) -> dict[str, Layer]:
        """Its attributes on `pieces`, whose points are in its coordinates, on or near their parents."""
        if not len(pieces.triangles):
            return {}
        blend = self._carrier_to(pieces)
        return {
            name: replace(layer, values=blend(layer.domain, layer.values))
            for name, layer in self.layers.items()
        }

    def fill(self, data: Any, pieces: Pieces) -> None:
        """Put `pieces`, with this one's attributes, in place of a mesh's geometry."""
        data.clear_geometry()
        fill_mesh(data, Mesh(pieces.points[:, :3], pieces.triangles))
        for attribute, layer in self.layers_on(pieces).items():
            layer.write(data, attribute)
        if self.uv_map in data.uv_layers:
            data.uv_layers.active = data.uv_layers[self.uv_map]
            data.uv_layers.active.active_render = True
        if self.color in data.color_attributes:
            data.attributes.default_color_name = data.attributes.active_color_name = self.color

    def give_groups(self, obj: Object, pieces: Pieces) -> None:
        """Give its vertex groups to the object of a mesh that was filled with `pieces`."""
        if not (self.groups and len(pieces.triangles)):
            return
        weights = self._carrier_to(pieces)("POINT", np.column_stack(list(self.groups.values())))
        for name, steps in zip(self.groups, np.rint(weights.T * _WEIGHT_STEPS), strict=True):
            group = obj.vertex_groups.new(name=name)
            for step in np.unique(steps[steps > 0]):
                group.add(np.flatnonzero(steps == step).tolist(), step / _WEIGHT_STEPS, "REPLACE")


def _blended(values: Array, sources: Array, weights: Array) -> Array:
    if values.dtype.kind != "f":
        return values[sources[np.arange(len(sources)), weights.argmax(axis=1)]]
    return np.einsum("ij,ijk->ik", weights, values.take(sources, axis=0))
