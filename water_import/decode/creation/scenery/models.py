"""Meshes as models, each built once for each way that it is retextured."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....geometry.layers import parted
from ....model import Array, DamagedDataError, Mesh, Progress, Steps
from ....model.attributes import COLOR, NORMAL
from ....model.looks.creation import GAMMA
from ....model.looks.scenery import Material
from ....model.mesh import joined
from ....model.scenery import VERTEX_DATA, Model
from ..files.folders import asset_path
from ..files.nif import NO_GEOMETRY, PARTICLES, WATER, Shape, visible_shapes
from ..files.nif_blocks import Blocks
from ..files.nif_geometry import true_triangles
from ..files.nif_shaders import EFFECT, LIGHTING, Shaders
from ..water.cells import UNIT
from ..water.context import Context
from .bases import Retexturing
from .looks import Looks, texture_paths
from .moving_water import is_named_as_water, is_unseen, velocities, water_among

#: In one mesh, and in all that a read opens.
MAX_TRIANGLES = 1_000_000
MAX_TOTAL_TRIANGLES = 30_000_000

Shapes = list[tuple[Shape, Material]]
Variant = tuple[str, Retexturing]

#: A placed decal: a square of 1 m that faces -Y, in the game's units.
_SQUARE = Mesh(
    np.array([(-0.5, 0, -0.5), (0.5, 0, -0.5), (0.5, 0, 0.5), (-0.5, 0, 0.5)]) / UNIT,
    np.array([(0, 1, 2), (0, 2, 3)]),
    {"uv": np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)},
)


@dataclass(frozen=True)
class Parts:
    """A mesh's still and moving part, and how fast the second moves at each vertex."""

    still: Model | None = None
    water: Model | None = None
    velocities: Array | None = None


class Models:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._looks = Looks(context)
        self._triangles = 0
        self._decals: dict[int, Model | None] = {}
        self._water_meshes = {
            asset_path(one.model, "meshes") for one in context.references.activators.values()
        }

    def build(self, variants: list[Variant], progress: Progress) -> Steps[dict[Variant, Parts]]:
        """Build the model of each variant. `variants` is sorted by path, so that each mesh is read once."""
        sorted_out: dict[Variant, tuple[Shapes, Shapes]] = {}
        last, shapes = "", []
        for path, retexturing in variants:
            if path != last:
                last, shapes = path, self._shapes(path)
            sorted_out[path, retexturing] = self._still_and_water(path, shapes, retexturing)
            yield progress
        materials = {material for pair in sorted_out.values() for part in pair for _, material in part}
        paths = (path for material in materials for path in texture_paths(material).values())
        yield from self._context.library.textures.preload(
            paths, Progress(progress.fraction, "Reading textures")
        )
        models = {}
        for variant in variants:
            still, water = sorted_out.pop(variant)
            drawn = [one for one in still if not self._lacks_its_shape(one[1])]
            self._count("glows, hazes and decals left out, for want of a texture", len(still) - len(drawn))
            moving = self._model(variant[0], water, is_water=True)
            models[variant] = Parts(
                self._model(variant[0], drawn), moving, velocities(moving) if moving else None
            )
            yield progress
        return models

    def decal(self, key: int) -> Model | None:
        """The square that a texture set is placed as. None if its picture is missing."""
        if key not in self._decals:
            self._decals[key] = None
            if (material := self._looks.decal(key)) and "color" in (
                look := self._looks.look(material)
            ).textures:
                self._decals[key] = self._model(look.name, [(Shape("", 0, _SQUARE, -1, -1), material)])
        return self._decals[key]

    def _lacks_its_shape(self, material: Material) -> bool:
        """Whether an effect or a decal lacks its texture, without which it would be a solid card."""
        is_overlay = material.is_effect or material.is_decal
        return is_overlay and "color" not in self._looks.look(material).textures

    def _count(self, what: str, count: int) -> None:
        if count and self._context.selection.scenery:
            self._context.report.counts[what] += count

    def _is_needed(self, path: str) -> bool:
        return self._context.selection.scenery or is_named_as_water(path)

    def _shapes(self, path: str) -> Shapes:
        if self._triangles > MAX_TOTAL_TRIANGLES:
            self._context.report.warn(
                f"the meshes have reached their limit of {MAX_TOTAL_TRIANGLES:,} triangles, so the rest "
                "are left out; choose less with --place, --cells or --world"
            )
            return []
        left_out: Counter[str] = Counter()
        read = partial(read_shapes, left_out=left_out)
        shapes = self._context.library.load(path, read, is_needed=self._is_needed(path))
        if shapes is not None and self._context.selection.scenery:
            self._report(path, left_out)
        return shapes or []

    def _report(self, path: str, left_out: Counter[str]) -> None:
        self._count("particle effects left out", left_out.pop(PARTICLES, 0))
        water = left_out.pop(WATER, 0)
        self._count(
            "water shapes left out, since no water activator places them",
            0 if path in self._water_meshes else water,
        )
        for kind, count in left_out.items():
            what = kind if kind == NO_GEOMETRY else f"parts of the type {kind}"
            self._count(f"{what} left out", count)
            self._context.report.warn(f"its {what} cannot be drawn, and are left out", place=path)

    def _still_and_water(self, path: str, shapes: Shapes, retexturing: Retexturing) -> tuple[Shapes, Shapes]:
        selection = self._context.selection
        shapes = self._looks.materials(shapes, retexturing, self._is_needed(path))
        self._count("shapes left out that only refract", sum(material.refracts for _, material in shapes))
        shapes = [one for one in shapes if not one[1].refracts and not is_unseen(one[0].name)]
        parts: tuple[Shapes, Shapes] = [], []
        for one, is_water in zip(shapes, water_among(path, [one[1] for one in shapes]), strict=True):
            if selection.wants_kind("waterfall") if is_water else selection.scenery:
                parts[is_water].append(one)
                self._triangles += max(len(one[0].mesh.triangles), len(one[0].mesh.positions))
        return parts

    def _model(self, path: str, shapes: Shapes, is_water: bool = False) -> Model | None:
        if not shapes:
            return None
        looks = [self._looks.look(material, is_water) for _, material in shapes]
        slots = {look: slot for slot, look in enumerate(dict.fromkeys(looks))}
        materials = [look.material for look in looks]
        is_wanted = {
            COLOR: any(one.has_vertex_tint or one.has_vertex_alpha for one in materials),
            VERTEX_DATA: any(
                one.vertex_colors and (one.palette_color or one.cover_color) for one in materials
            ),
            NORMAL: not is_water and all("normal" in shape.mesh.attributes for shape, _ in shapes),
        }
        wanted = {name for name in is_wanted if is_wanted[name]}
        meshes = [_in_blenders_terms(shape.mesh, material, wanted) for shape, material in shapes]
        for mesh, material in zip(meshes, materials, strict=True):
            # A real waterfall has layers painted pure green and magenta, which cannot be meant as colours.
            if is_water and material.is_effect and material.has_vertex_tint:
                mesh.attributes[COLOR][:, :3] = mesh.attributes[COLOR][:, :3].max(axis=1, keepdims=True)
        counts = [len(mesh.triangles) for mesh in meshes]
        look_of_triangle = np.array([slots[look] for look in looks], np.int32).repeat(counts)
        name = path.rpartition("/")[2].removesuffix(".nif")
        return parted(Model(name, joined(meshes), tuple(slots), look_of_triangle))


def read_shapes(data: bytes, left_out: Counter[str] | None = None) -> Shapes:
    blocks = Blocks(data)
    shaders, shapes = Shaders(blocks), []
    for shape in visible_shapes(blocks, (LIGHTING, EFFECT), MAX_TRIANGLES, left_out):
        if np.abs(shape.mesh.positions).max() > 1e7:
            raise DamagedDataError("it reaches further than ten million units")
        if len(triangles := true_triangles(shape.mesh.triangles)):
            shapes.append(
                (replace(shape, mesh=replace(shape.mesh, triangles=triangles)), shaders.material_of(shape))
            )
    return shapes


def _in_blenders_terms(mesh: Mesh, material: Material, wanted: set[str]) -> Mesh:
    """A shape's mesh in metres, with a UV map and the `wanted` attributes."""
    stored, count = mesh.attributes, len(mesh.positions)
    uv = stored.get("uv", np.zeros((count, 2))) * material.uv_scale + material.uv_offset
    attributes: dict[str, Array] = {"uv": uv * (1, -1) + (0, 1)}
    painted = stored["color"] if "color" in stored else np.ones((count, 4), np.float32)
    if NORMAL in wanted:
        attributes[NORMAL] = stored["normal"]
    if COLOR in wanted:
        color = attributes[COLOR] = np.ones((count, 4), np.float32)
        if material.has_vertex_tint:
            color[:, :3] = painted[:, :3] ** GAMMA
        if material.has_vertex_alpha:
            color[:, 3] = painted[:, 3]
    if VERTEX_DATA in wanted:
        # Red picks a palette's row, and alpha says where snow may lie.
        attributes[VERTEX_DATA] = painted[:, (0, 3)]
    return Mesh(mesh.positions * np.float32(UNIT), mesh.triangles, attributes)
