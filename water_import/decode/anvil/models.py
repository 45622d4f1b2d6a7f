"""Both games' stored meshes and materials as the models and looks of scenery."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.contour import used_vertices
from ...geometry.layers import parted
from ...model import Array, Mesh, Report, Texture
from ...model.attributes import COLOR, NORMAL
from ...model.looks.anvil import UV_MAPS, uv_switch
from ...model.looks.scenery import Material, SceneryLook
from ...model.mesh import joined
from ...model.scenery import VERTEX_DATA, Model
from ..texture_budget import fitting_side, lowered_warning

#: Of one import's distinct meshes. However often one is placed, it counts once.
MAX_MODEL_TRIANGLES = 15_000_000
#: The linear colour of a surface whose own is not known.
GREY = (0.2, 0.19, 0.17)

_CORNERS = np.array(list(product((0, 1), repeat=3)))


class UVRule(NamedTuple):
    """How one of a mesh's stored UV sets reaches a map: turned, then scaled, then offset."""

    scale: tuple[float, ...] = (1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0)
    #: In radians.
    rotation: float = 0.0
    uv_set: int = 0

    def applied(self, uv_sets: Sequence[Array]) -> Array:
        """Blender's UVs, whose v runs up where the games' runs down."""
        cos, sin = math.cos(self.rotation), math.sin(self.rotation)
        matrix = np.array([(cos, sin), (-sin, cos)]) * self.scale * (1, -1)
        stored = uv_sets[min(self.uv_set, len(uv_sets) - 1)]
        return (stored @ matrix + (self.offset[0], 1 - self.offset[1])).astype(np.float32)


class Vertices(NamedTuple):
    positions: Array
    #: Of any length. None leaves them to Blender.
    normals: Array | None
    #: Red, green, blue and alpha from 0 to 1, which are white where the mesh stores none.
    colors: Array
    uv_sets: Sequence[Array]


@dataclass(frozen=True, eq=False, kw_only=True)
class Draft:
    """A look before its textures are read, and what it needs of a mesh's vertices."""

    id: str
    name: str
    formula: str
    material: Material = field(default_factory=Material)
    numbers: Mapping[str, float | tuple[float, ...]] = field(default_factory=dict)
    switches: frozenset[str] = frozenset()
    #: Its colour if it has no `color` texture.
    stand_in: tuple[float, ...] = GREY
    #: By slot: the id that leads to its texture, and its UVs unless they are the stored ones.
    textures: Mapping[str, int] = field(default_factory=dict)
    uv_rules: Mapping[str, UVRule] = field(default_factory=dict)
    #: How far the vertex colour tints it, and whether the vertex alpha fades it.
    vertex_tint: float = 0.0
    vertex_alpha: bool = False
    #: The three channels of the vertex colour that its formula reads as data, if any.
    vertex_data: tuple[int, ...] = ()

    @cached_property
    def uv_maps(self) -> dict[UVRule, str]:
        """The UV map that holds each of its rules. The colour map's is the first, which exports use."""
        rules = (self.uv_rules.get(slot, UVRule()) for slot in ("color", *self.textures))
        return dict(zip(dict.fromkeys(rules), UV_MAPS, strict=False))

    def look(self, textures: Mapping[int, Texture]) -> SceneryLook:
        found = {slot: textures[key] for slot, key in self.textures.items() if key in textures}
        uv_switches = (uv_switch(slot, self.uv_maps[self.uv_rules.get(slot, UVRule())]) for slot in found)
        switches = self.switches.union(uv_switches)
        values = self.material, sorted(self.numbers.items()), sorted(switches), self.stand_in
        return SceneryLook(
            id=f"{self.id}:{sha256(repr(values).encode()).hexdigest()[:8]}",
            name=self.name,
            textures=found,
            material=self.material,
            formula=self.formula,
            numbers=self.numbers,
            switches=switches,
            stand_in=self.stand_in,
        )


@dataclass(frozen=True, eq=False)
class Shape:
    """A model before its textures are read: vertices, and the triangles that each material draws."""

    name: str
    vertices: Vertices
    parts: Mapping[Draft, Array]

    @cached_property
    def box(self) -> Array:
        """The eight corners of a box round what is drawn."""
        used = np.concatenate(list(self.parts.values())).ravel()
        axes = [axis.take(used) for axis in self.vertices.positions.T]
        return np.array([(axis.min(), axis.max()) for axis in axes], np.float64)[np.arange(3), _CORNERS]

    @property
    def size(self) -> int:
        return max(sum(map(len, self.parts.values())), len(self.vertices.positions))

    def bounds(self, matrices: Array) -> Array:
        """The lowest and the highest corner (n, 2, 3) of its box under each matrix."""
        middle, half = self.box.mean(axis=0), (self.box[-1] - self.box[0]) / 2
        centres, reach = matrices[:, :3, :3] @ middle + matrices[:, :3, 3], np.abs(matrices[:, :3, :3]) @ half
        return np.stack([centres - reach, centres + reach], axis=1)

    def model(self, looks: Mapping[Draft, SceneryLook]) -> Model:
        uv_maps = max(len(draft.uv_maps) for draft in self.parts)
        has_colors = any(draft.material.vertex_colors for draft in self.parts)
        meshes = [self._part(draft, uv_maps, has_colors) for draft in self.parts]
        counts = [len(mesh.triangles) for mesh in meshes]
        look_of_triangle = np.arange(len(meshes), dtype=np.int32).repeat(counts)
        whole = joined(meshes) if len(meshes) > 1 else meshes[0]
        return parted(Model(self.name, whole, tuple(looks[draft] for draft in self.parts), look_of_triangle))

    def _part(self, draft: Draft, uv_maps: int, has_colors: bool) -> Mesh:
        stored = self.vertices
        used, triangles = used_vertices(self.parts[draft], len(stored.positions))
        uv_sets, colors = [uv.take(used, axis=0) for uv in stored.uv_sets], stored.colors.take(used, axis=0)
        attributes = {name: rule.applied(uv_sets) for rule, name in draft.uv_maps.items()}
        attributes |= dict.fromkeys(UV_MAPS[len(attributes) : uv_maps], attributes["uv"])
        if stored.normals is not None:
            normals = stored.normals.take(used, axis=0)
            lengths = np.sqrt(np.square(normals) @ np.ones(3, np.float32))
            attributes[NORMAL] = normals / np.maximum(lengths, 1e-6)[:, None]
        if has_colors:
            shares = np.array([*[draft.vertex_tint] * 3, draft.vertex_alpha], np.float32)
            attributes[COLOR] = np.maximum(1 + shares * (colors - 1), 0)
        if draft.vertex_data:
            attributes[VERTEX_DATA] = np.ascontiguousarray(colors[:, draft.vertex_data])
        return Mesh(stored.positions.take(used, axis=0), triangles, attributes)


def shape_of(name: str, vertices: Vertices, ranges: Sequence[tuple[Draft, Array]]) -> Shape | None:
    """The ranges joined by material, less triangles that repeat a corner. None if nothing is left."""
    runs: dict[Draft, list[Array]] = {}
    for draft, triangles in ranges:
        first, second, third = triangles.T
        if len(true := triangles[(first != second) & (second != third) & (third != first)]):
            runs.setdefault(draft, []).append(true)
    return (
        Shape(name, vertices, {draft: np.concatenate(run) for draft, run in runs.items()}) if runs else None
    )


def touch(bounds: Array, rectangles: ArrayLike) -> Array:
    """Which boxes (n, 2, 2 or 3) reach into any of the rectangles, each given as west, south, east, north."""
    areas = np.reshape(rectangles, (-1, 1, 4))
    overlaps: Array = (bounds[:, 0, :2] <= areas[..., 2:]) & (bounds[:, 1, :2] >= areas[..., :2])
    return np.asarray((overlaps[..., 0] & overlaps[..., 1]).any(axis=0))


def texture_side(sizes: Sequence[tuple[int, int]], largest: int, report: Report) -> int:
    """The longest side at which textures of these sizes fit the budget. Lowering it is reported."""
    side = fitting_side(sizes, largest)
    if side < largest:
        report.warn(lowered_warning(side))
    return side
