"""From the scenery that a level's index lists to props."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.columns import ColumnIndex
from ...model import Array, DamagedDataError, Selection, Texture, WaterError
from ...model.mesh import transformed, translation
from ...model.scatter import Scatter
from ...model.scenery import Model, Prop
from ..anvil.models import MAX_MODEL_TRIANGLES, Draft, Shape, shape_of, texture_side, touch
from ..scenery_limits import MAX_OBJECTS, warn_of_too_much_scenery
from . import records, textures
from .archive import Stored, Work, share_of
from .index import Address, LevelIndex, Standing
from .install import Resolver, level_name
from .meshes import CompiledMesh, read_material_ids, read_mesh
from .placing import is_sheared, matrix_of
from .records import GAME
from .scenery_looks import PLAIN, draft_of
from .unpacked import Span, Unpacked, heads

#: A sky spans this share of the level's objects. With fewer objects than this, any house would.
_SKY_SPANS, _FEWEST_UNDER_A_SKY = 0.9, 10
#: Metres. Ground that spans the level may lie a little above the origins of what stands in it.
_LOWEST_SKY = 3.0


class _StoredMesh(NamedTuple):
    stored: Stored
    name: str
    compiled: CompiledMesh


class _Placed(NamedTuple):
    standing: Standing
    matrix: Array
    shape: Shape
    bounds: Array


class SceneryReader:
    """Meshes, materials and textures are each read in one sweep of the level."""

    def __init__(
        self, resolver: Resolver, unpacked: Unpacked, index: LevelIndex, selection: Selection
    ) -> None:
        self._resolver, self._unpacked, self._index, self._selection = resolver, unpacked, index, selection
        self._report, self._level = resolver.report, resolver.level
        self._wet_entities = {placement.entity for placement in index.placements}
        #: The object that first named each material or texture, beside which that is sought first.
        self._referrers: dict[int, Stored] = {}

    def props(self) -> Work[list[Prop]]:
        if len(self._index.scenery) > MAX_OBJECTS:
            warn_of_too_much_scenery(self._report)
            return []
        for what, count in self._index.left_out:
            self._report.counts[f"{what} left out"] += count
        shapes = yield from share_of(self._shapes(), 0, 0.45)
        placed = self._without_skies(list(self._placed(shapes)))
        if placed and self._selection.region:
            is_near = touch(np.array([one.bounds for one in placed]), [self._selection.region])
            placed = [placed[number] for number in np.flatnonzero(is_near)]
        needed = dict.fromkeys(one.shape for one in placed)
        drafts = dict.fromkeys(draft for shape in needed for draft in shape.parts)
        images = yield from share_of(self._textures(drafts), 0.45, 0.85)
        looks = {draft: draft.look(images) for draft in drafts}
        models = {}
        for number, shape in enumerate(needed):
            yield 0.85 + 0.15 * number / len(needed)
            models[shape] = shape.model(looks)
        self._unpacked.keep()
        return [self._prop(one, models[one.shape]) for one in placed]

    def _address(self, standing: Standing) -> Address:
        return standing.meshes[min(self._selection.lod, len(standing.meshes) - 1)]

    def _shapes(self) -> Work[dict[Address, Shape | str]]:
        """Each mesh's shape, or what it is if that is no scenery."""
        spans = {}
        for address in dict.fromkeys(map(self._address, self._index.scenery)):
            stored = yield from self._resolver.stored(address)
            others = [copy for copy in stored.archive.copies(stored.id) if copy != stored]
            spans[address] = heads([stored, *others])
        meshes = yield from share_of(self._unpacked.parse(spans, _read_mesh), 0, 0.8)
        if sum(mesh.compiled.size for mesh in meshes.values()) > MAX_MODEL_TRIANGLES:
            raise WaterError(f"its meshes pass the limit of {MAX_MODEL_TRIANGLES:,} triangles")
        for mesh in meshes.values():
            for material_id in mesh.compiled.material_ids:
                self._referrers.setdefault(material_id, mesh.stored)
        wanted = yield from self._heads_of(list(self._referrers))
        drafts = yield from share_of(self._unpacked.parse(wanted, self._draft), 0.8, 1)
        shapes: dict[Address, Shape | str] = {}
        for address, mesh in meshes.items():
            yield None
            try:
                shapes[address] = _shape(mesh, drafts)
            except DamagedDataError as error:
                mesh.stored.skip(error, self._report)
        return shapes

    def _heads_of(self, ids: Iterable[int]) -> Work[dict[int, list[Span]]]:
        """The copies of small objects: materials, specs, and the headers of textures."""
        found = {}
        for key in filter(None, ids):
            copies = yield from self._resolver.copies(key, self._referrers[key])
            found[key] = heads(copies, records.LONGEST_HEAD)
        return found

    def _draft(self, span: Span, held: bytes) -> Draft | None:
        """Draft a material's look, or give None if its ranges are no scenery."""
        record = span.stored.open(held)
        if (record.class_id, record.size) != (records.MATERIAL, records.MATERIAL_SIZE):
            self._report.counts["materials of an unknown layout drawn grey"] += 1
            return PLAIN
        material = records.Material(record)
        is_fountain = any(wet.id == span.stored.id for wet in self._index.materials)
        if material.is_water or (is_fountain and self._selection.fountains):
            return None
        if material.is_only_in_grey_city:
            self._report.counts["materials that only the grey city shows left out"] += 1
            return None
        draft = draft_of(material)
        for spec in draft.textures.values():
            self._referrers.setdefault(spec, span.stored)
        return draft

    def _placed(self, shapes: dict[Address, Shape | str]) -> Iterable[_Placed]:
        for standing in self._index.scenery:
            shape = shapes.get(self._address(standing))
            if isinstance(shape, Shape):
                try:
                    matrix = matrix_of(standing.rows)
                except DamagedDataError as error:
                    self._report.skip(error, self._level.path, f"entity {standing.name}")
                else:
                    yield _Placed(standing, matrix, shape, shape.bounds(matrix[None])[0])
            elif shape:
                self._report.counts[f"{shape} left out"] += 1

    def _without_skies(self, placed: list[_Placed]) -> list[_Placed]:
        """Drop the sky domes, which would shut out Blender's sun and sky. Only their shape tells them."""
        if len(placed) < _FEWEST_UNDER_A_SKY:
            return placed
        origins = np.array([one.matrix[:3, 3] for one in placed])
        middle = np.median(origins, axis=0)
        kept = [one for one in placed if not _is_sky(one, origins, middle)]
        if len(kept) < len(placed):
            self._report.counts["sky domes left out"] += len(placed) - len(kept)
        return kept

    def _textures(self, drafts: Iterable[Draft]) -> Work[dict[int, Texture]]:
        """Read the drafts' textures within the budget, by the ids of their specs."""
        specs = dict.fromkeys(spec for draft in drafts for spec in draft.textures.values())
        wanted = yield from self._heads_of(specs)
        targets = yield from share_of(self._unpacked.parse(wanted, self._spec_target), 0, 0.1)
        wanted = yield from self._heads_of(targets.values())
        maps = yield from share_of(self._unpacked.parse(wanted, _read_flat_map), 0.1, 0.2)
        sizes = [(one.width, one.height) for one in maps.values()]
        side = texture_side(sizes, self._selection.texture_size, self._report)
        levels = {key: one.level_within(side) for key, one in maps.items()}
        spans = {
            key: [Span(head.stored, level.start, level.size) for head in wanted[key]]
            for key, level in levels.items()
        }
        read = self._unpacked.parse(spans, lambda span, pixels: levels[span.stored.id].texture(pixels))
        images = yield from share_of(read, 0.2, 1)
        found = {spec: images[target] for spec, target in targets.items() if target in images}
        if len(found) < len(specs):
            self._report.counts["textures of scenery that are missing or damaged"] += len(specs) - len(found)
        return found

    def _spec_target(self, span: Span, held: bytes) -> int:
        record = span.stored.open(held)
        target = records.read_spec_target(record) if record.class_id == records.TEXTURE_SPEC else 0
        self._referrers.setdefault(target, span.stored)
        return target

    def _prop(self, placed: _Placed, model: Model) -> Prop:
        standing, matrix, world = placed.standing, placed.matrix, level_name(self._level.path)
        key = f"{GAME}:{world}:scenery:{standing.entity:08X}:{standing.target:08X}"
        # The water of the same entity keeps the plain name.
        name = f"{standing.name} {model.name}" if standing.entity in self._wet_entities else standing.name
        facts = {"entity_id": f"{standing.entity:08X}", "model": model.name}
        if not is_sheared(matrix[:3, :3]):
            return Prop(
                id=key,
                name=name,
                world=world,
                matrix=matrix,
                mesh=model.mesh,
                model=model,
                facts=facts,
            )
        # An object cannot hold a shear, but an instance can.
        return Scatter(
            id=key,
            name=name,
            world=world,
            matrix=translation(matrix[:3, 3]),
            mesh=model.mesh,
            model=model,
            facts=facts,
            instances=(translation(-matrix[:3, 3]) @ matrix)[None],
        )


def _read_mesh(span: Span, held: bytes) -> _StoredMesh:
    record = span.stored.open(held)
    compiled = read_mesh(record.read(0, record.size), read_material_ids(record))
    return _StoredMesh(span.stored, record.name, compiled)


def _read_flat_map(span: Span, held: bytes) -> textures.FlatMap:
    return textures.read_flat_map(span.stored.open(held))


def _shape(mesh: _StoredMesh, drafts: dict[int, Draft | None]) -> Shape | str:
    """A mesh's shape, or the name of what it is if it is no scenery.

    The string is empty for a mesh that is all water, or all of the grey city.
    """
    compiled = mesh.compiled
    if compiled.is_skinned:
        return "characters"
    drawn = {key: draft for key in compiled.material_ids if (draft := drafts.get(key, PLAIN))}
    ranges = [(draft, compiled.triangles_of(key)) for key, draft in drawn.items()]
    return (shape_of(mesh.name, compiled.vertices(), ranges) if ranges else None) or ""


def _is_sky(placed: _Placed, origins: Array, middle: Sequence[float] | Array) -> bool:
    low, high = placed.bounds[:, :2]
    if not (low[0] <= middle[0] <= high[0] and low[1] <= middle[1] <= high[1]):
        return False
    if ((origins[:, :2] >= low) & (origins[:, :2] <= high)).all(axis=1).mean() < _SKY_SPANS:
        return False
    points = transformed(placed.shape.vertices.positions, placed.matrix)
    triangles = np.concatenate(list(placed.shape.parts.values()))
    hits = ColumnIndex(points, triangles).hits(np.array([middle]))
    return bool((hits.interpolated(points[triangles[hits.triangle], 2]) > middle[2] + _LOWEST_SKY).any())
