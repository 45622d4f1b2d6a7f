"""The search of a level for its water and scenery.

Nothing lists an object's class but its own first bytes, so each id costs a look into one chunk. The search
goes through the file once, in order, and then follows references through what it has kept.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from ...model import DamagedDataError, Notice, Report
from . import records
from .archive import Archive, Stored, Work
from .index import Address, Census, LevelIndex, Lod, Placement, Remark, Sunlight, Tally, WetMaterial
from .install import Install, Resolver
from .meshes import read_material_ids
from .records import Entity, Material
from .sorting import Drawn, Sorter
from .weather import read_sunlight

MAX_PLACEMENTS = 50_000
START_ENTITY = "CH_GAME_StartPosition"

_SWEEP_SHARE = 0.9
_OBJECTS_PER_STEP = 8
_IDS_SHOWN = 5
#: The more there are side by side, the quicker each is. One takes about 50 KB.
_CHUNKS_A_BATCH = 4096

_Lods = list[tuple[Stored, list[int]]]


def survey_level(install: Install, level: Archive) -> Work[LevelIndex]:
    survey = _Survey(Resolver(install, level, Report()))
    yield from survey.sweep()
    return (yield from survey.follow())


def _copies_to_classify(level: Archive) -> set[int]:
    """One copy of each id: where it has several, one in a chunk that must be unpacked anyway."""
    copies = defaultdict(list)
    for number, object_id in enumerate(level.table[:, 0].tolist()):
        copies[object_id].append(number)
    chunk_of = level.first_chunks().tolist()
    chosen, opened = set(), set()
    for numbers in sorted(copies.values(), key=len):
        number = next((number for number in numbers if chunk_of[number] in opened), numbers[0])
        chosen.add(number)
        opened.add(chunk_of[number])
    return chosen


def _batches(level: Archive, chosen: set[int]) -> dict[int, list[tuple[int, int]]]:
    """By the object that each batch begins with: the row and the last header of each chunk that it opens."""
    chunk_of = level.first_chunks()
    opened = np.unique(chunk_of[list(chosen)])
    batches = np.array_split(opened, -(-len(opened) // _CHUNKS_A_BATCH)) if chosen else []
    return {
        int(chunk_of.searchsorted(batch[0])): level.table[
            chunk_of.searchsorted(batch, "right") - 1, 1:3
        ].tolist()
        for batch in batches
    }


class _Survey:
    """Each reader below keeps its result, or None for a damaged object, so nothing is read twice."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._level = resolver.level
        self._report = resolver.report
        self._classes: dict[int, int | None] = {}
        self._entities: dict[Stored, Entity | None] = {}
        self._selectors: dict[int, list[int] | None] = {}
        self._meshes: dict[Stored, tuple[int, ...] | None] = {}
        self._materials: dict[int, Material | None] = {}
        self._wet: dict[int, WetMaterial | None] = {}
        self._water_surfaces = {0: False}
        self._missing: set[int] = set()
        #: Of meshes and materials, by their ids.
        self._names: dict[int, str] = {}
        self._sorter = Sorter()

    def sweep(self) -> Work[None]:
        yield None
        chosen = _copies_to_classify(self._level)
        count = len(self._level.table)
        batches = _batches(self._level, chosen)
        for number in range(count):
            if number in batches:
                yield from self._level.read_ahead(batches[number])
            if number % _OBJECTS_PER_STEP == 0:
                yield _SWEEP_SHARE * number / count
            stored = self._level.object(number)
            if number in chosen:
                self._class(self._preferring(stored))
            class_id = self._classes.get(stored.id)
            if class_id == records.ENTITY and stored.row in self._level.cells:
                yield from self._entity(stored)
            elif class_id == records.MESH:
                self._mesh(stored)
            elif class_id == records.MATERIAL and number in chosen:
                self._material(self._preferring(stored))
            elif class_id == records.LOD_SELECTOR and number in chosen:
                self._selector(self._preferring(stored))

    def _preferring(self, stored: Stored) -> list[Stored]:
        return sorted(self._level.copies(stored.id), key=lambda copy: copy != stored)

    def follow(self) -> Work[LevelIndex]:
        entities = self._in_cells(records.ENTITY)
        placements: dict[tuple[int, int], Placement] = {}
        placed_meshes: set[int] = set()
        seen: set[tuple[int, int]] = set()
        for done, stored in enumerate(map(self._level.object, entities)):
            yield _SWEEP_SHARE + (1 - _SWEEP_SHARE) * done / len(entities)
            entity = yield from self._entity(stored)
            if entity is None:
                continue
            for target in entity.targets:
                lods = yield from self._lods(target, stored)
                if any(wet for _, wet in lods) and (stored.id, target) not in placements:
                    placements[stored.id, target] = self._placement(stored, entity, target, lods)
                    placed_meshes.update(mesh.id for mesh, _ in lods)
                if (stored.id, target) not in seen:
                    seen.add((stored.id, target))
                    self._sort(stored, entity, target, [mesh for mesh, _ in lods])
            if len(placements) > MAX_PLACEMENTS:
                raise DamagedDataError(f"places water more than {MAX_PLACEMENTS} times", self._level.path)
        for material in list(filter(None, self._materials.values())):
            yield from self._wet_material(material.stored.id, material.stored)
        wet_materials = list(filter(None, self._wet.values()))
        index = LevelIndex(
            materials=wet_materials,
            placements=list(placements.values()),
            scenery=self._sorter.scenery,
            left_out=self._sorter.left_out,
            suns=self._suns(),
            census=self._census(),
            warnings=[],
            skipped=[],
        )
        self._warn_of_unplaced(index, placed_meshes)
        self._warn_of_missing()
        index.warnings.extend(map(_portable, self._report.warnings))
        index.skipped.extend(map(_portable, self._report.skipped))
        return index

    def _in_cells(self, class_id: int | None = None) -> list[int]:
        """The numbers of the cells' objects, or of those of one class."""
        ids, rows = self._level.table[:, :2].T
        wanted = np.isin(rows, list(self._level.cells))
        if class_id:
            wanted &= np.isin(ids, [key for key, found in self._classes.items() if found == class_id])
        return np.flatnonzero(wanted).tolist()

    def _cells_of(self, entity: Stored) -> list[str]:
        rows = [copy.row for copy in self._level.copies(entity.id) if copy.row in self._level.cells]
        return [self._level.entry_names[row] for row in rows]

    def _placement(self, stored: Stored, entity: Entity, target: int, lods: _Lods) -> Placement:
        meshes = [Lod(_address(mesh), wet) for mesh, wet in lods]
        return Placement(stored.id, entity.name, self._cells_of(stored), list(entity.rows), target, meshes)

    def _sort(self, stored: Stored, entity: Entity, target: int, meshes: list[Stored]) -> None:
        if not meshes:
            self._sorter.add_without_mesh(self._classes.get(target))
            return
        materials = self._meshes[meshes[0]] or ()
        # Water's own materials are named like effects.
        dry = [self._names.get(key, "") for key in materials if not self._is_water(key)]
        if dry:
            drawn = Drawn(list(map(_address, meshes)), self._names[meshes[0].id], dry)
            self._sorter.add(stored.id, entity, self._cells_of(stored), target, drawn)

    def _is_water(self, material_id: int) -> bool:
        material = self._materials.get(material_id)
        return material is not None and material.is_water

    def _suns(self) -> list[Sunlight]:
        """The level's sunlight, if it has any. The first in the file is the one in the world's root."""
        ids = [key for key, class_id in self._classes.items() if class_id == records.SKY_LIGHT]
        copies = sorted(
            (copy for key in ids for copy in self._level.copies(key)), key=lambda copy: copy.number
        )
        try:
            return [read_sunlight(copy.open()) for copy in copies[:1]]
        except DamagedDataError as error:
            self._report.warn(f"our own sun stands in for the level's: {error.cause}", self._level.path)
            return []

    def _find(self, object_id: int, referrer: Stored) -> Work[tuple[int | None, list[Stored]]]:
        """The class and the copies of what a reference names."""
        yield None
        copies = yield from self._resolver.copies(object_id, referrer)
        if not copies:
            self._missing.add(object_id)
            return None, []
        return self._class(copies), copies

    def _lods(self, target: int, referrer: Stored) -> Work[_Lods]:
        """The meshes that a Visual draws. Lights, trees and particles have none."""
        class_id, copies = yield from self._find(target, referrer)
        slots = [(class_id, copies)]
        if class_id == records.LOD_SELECTOR:
            slots = []
            for slot in self._selector(copies) or ():
                slots.append((yield from self._find(slot, copies[0])))
        lods = []
        for copies in (copies for class_id, copies in slots if class_id == records.MESH):
            if mesh := next((copy for copy in copies if self._mesh(copy) is not None), None):
                wet = []
                for material_id in dict.fromkeys(filter(None, self._mesh(mesh) or ())):
                    if (yield from self._wet_material(material_id, mesh)):
                        wet.append(material_id)
                lods.append((mesh, wet))
        return lods

    def _wet_material(self, material_id: int, referrer: Stored) -> Work[WetMaterial | None]:
        if material_id not in self._wet:
            class_id, copies = yield from self._find(material_id, referrer)
            material = self._material(copies) if class_id == records.MATERIAL else None
            self._wet[material_id] = None
            if material and (material.is_water or (yield from self._has_water_surface(material))):
                address = _address(material.stored)
                self._wet[material_id] = WetMaterial(material_id, material.name, address, material.is_water)
        return self._wet[material_id]

    def _has_water_surface(self, material: Material) -> Work[bool]:
        surface = material.collision_surface
        if surface not in self._water_surfaces:
            copies = yield from self._resolver.copies(surface, material.stored)
            record = self._resolver.first_sound(copies, Stored.open)
            found = record and (record.class_id, record.name.casefold())
            self._water_surfaces[surface] = found == (records.COLLISION_SURFACE, "water")
        return self._water_surfaces[surface]

    def _class(self, copies: list[Stored]) -> int | None:
        if copies[0].id not in self._classes:
            self._classes[copies[0].id] = self._resolver.first_sound(copies, Stored.class_id)
        return self._classes[copies[0].id]

    def _entity(self, stored: Stored) -> Work[Entity | None]:
        if stored not in self._entities:
            try:
                self._entities[stored] = yield from records.read_entity(stored.open())
            except DamagedDataError as error:
                stored.skip(error, self._report)
                self._entities[stored] = None
        return self._entities[stored]

    def _selector(self, copies: list[Stored]) -> list[int] | None:
        if copies[0].id not in self._selectors:
            targets = self._resolver.first_sound(copies, lambda copy: records.read_lod_targets(copy.open()))
            self._selectors[copies[0].id] = targets
        return self._selectors[copies[0].id]

    def _mesh(self, stored: Stored) -> tuple[int, ...] | None:
        if stored not in self._meshes:
            self._meshes[stored] = self._resolver.first_sound([stored], self._read_mesh)
        return self._meshes[stored]

    def _material(self, copies: list[Stored]) -> Material | None:
        if copies[0].id not in self._materials:
            self._materials[copies[0].id] = self._resolver.first_sound(copies, self._read_material)
        return self._materials[copies[0].id]

    def _read_mesh(self, stored: Stored) -> tuple[int, ...]:
        self._names[stored.id] = stored.open().name
        return read_material_ids(stored)

    def _read_material(self, stored: Stored) -> Material | None:
        record = stored.open()
        self._names[stored.id] = record.name
        # The game has two materials of other sizes. Their layout is unknown, and they count as dry.
        return Material(record) if record.size == records.MATERIAL_SIZE else None

    def _census(self) -> Census:
        ids = self._level.table[self._in_cells(), 0]
        materials = self._level.table[self._in_cells(records.MATERIAL), 0].tolist()
        starts = (item.rows[12:15] for item in self._entities.values() if item and item.name == START_ENTITY)
        return Census(
            objects=len(ids),
            entities=len(self._in_cells(records.ENTITY)),
            material_objects=len(materials),
            distinct_materials=sum(1 for key in set(materials) if self._materials.get(key)),
            start=list(next(starts, ())),
            others=[Tally(*pair) for pair in self._figures(set(materials)).items()],
        )

    def _figures(self, material_ids: set[int]) -> Counter[str]:
        figures = self._sorter.figures.copy()
        materials = filter(None, map(self._materials.get, material_ids))
        figures["two-sided materials"] = sum(material.is_two_sided for material in materials)
        held = set(zip(*self._level.table[:, :2].T.tolist(), strict=True))
        with_meshes = (records.MESH, records.LOD_SELECTOR)
        for stored, entity in self._entities.items():
            if entity is None:
                continue
            classes = [self._classes.get(target) for target in entity.visuals]
            figures["entities with a Visual"] += bool(classes)
            figures["FPP_Blocker entities"] += entity.name.startswith("FPP_Blocker")
            if entity.name.startswith("GFX_"):
                figures["GFX_ entities with a mesh"] += any(found in with_meshes for found in classes)
            for target, found in zip(entity.visuals, classes, strict=True):
                is_beside = (target, stored.row) in held
                figures["Visuals of a mesh in their own cell"] += is_beside and found == records.MESH
                figures["Visuals of a selector in their own cell"] += (
                    is_beside and found == records.LOD_SELECTOR
                )
                figures["Visuals that point elsewhere"] += not is_beside
        kept = {standing.meshes[0] for standing in self._sorter.scenery}
        meshes = {mesh.id: ids or () for mesh, ids in self._meshes.items() if _address(mesh) in kept}
        used = filter(None, map(self._materials.get, {key for ids in meshes.values() for key in ids}))
        figures["distinct meshes of scenery"] = len(meshes)
        figures["ranges of the scenery's meshes"] = sum(map(len, meshes.values()))
        figures["textures of scenery"] = len({spec for one in used for spec in one.layer_specs})
        return figures

    def _warn_of_unplaced(self, index: LevelIndex, placed_meshes: set[int]) -> None:
        water = {material.id for material in index.materials if material.flagged}
        used = {key for placement in index.placements for _, wet in placement.lods for key in wet}
        for material in index.materials:
            if material.id in water - used:
                cause = f"the water material {material.name} is on no placed mesh"
                self._report.warn(cause, material.address.forge)
        unplaced = {
            mesh.id: mesh
            for mesh, materials in self._meshes.items()
            if mesh.id not in placed_meshes and not water.isdisjoint(materials or ())
        }
        for mesh in unplaced.values():
            if record := self._resolver.first_sound([mesh], Stored.open):
                self._report.warn(
                    f"no entity places the water mesh {record.name}", mesh.archive.path, mesh.place
                )

    def _warn_of_missing(self) -> None:
        if self._missing:
            shown = ", ".join(f"{key:08X}" for key in sorted(self._missing)[:_IDS_SHOWN])
            self._report.warn(
                f"{len(self._missing)} meshes or materials that it uses are in no forge of this folder, "
                f"so any water among them is missing (first ids: {shown})",
                self._level.path,
            )


def _address(stored: Stored) -> Address:
    return Address(stored.archive.path.name, stored.number)


def _portable(notice: Notice) -> Remark:
    return Remark(notice.cause, Path(notice.file).name, notice.place)
