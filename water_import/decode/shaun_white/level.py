"""From a level's index to its bodies and looks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...model import Body, DamagedDataError, Mesh, Selection, Texture
from ...model.looks.shaun_white import ShaunWhiteLook
from ..cache import CachedIndex
from . import records
from .archive import Archive, Record, Stored, Work
from .index import INDEX_VERSION, Address, LevelIndex, Placement, WetMaterial
from .install import Install, Resolver, level_name
from .meshes import read_material_ids, read_mesh
from .placing import placed, without_redundant_triangles
from .records import GAME
from .sorting import GRID_CELL
from .survey import survey_level
from .textures import read_texture, sky_is_along_y

KIND = "surface"
MAX_TRIANGLES = 5_000_000
MAX_TEXTURE_BYTES = 256 << 20


def cache_of(install: Install, archive: Archive, folder: str, suffix: str = "") -> CachedIndex:
    """A place in the cache for what is learnt of a level, once its objects are listed."""
    files, subject = [archive.path, *install.neighbours(archive)], Path(f"{archive.path}{suffix}")
    return CachedIndex(folder, subject, files, f"{GAME}/{INDEX_VERSION}/{archive.digest}")


def index_level(install: Install, archive: Archive, cache: str) -> Work[LevelIndex]:
    """Search a level, unless the cache holds the result for these very files."""
    yield from archive.list_objects()
    files = [archive.path, *install.neighbours(archive)]
    cached = cache_of(install, archive, cache)
    index = cached.load(LevelIndex)
    if index is None or not index.is_sound({path.name for path in files}):
        index = yield from survey_level(install, archive)
        cached.store(index)
    return index


class LevelReader:
    """Decodes the meshes and textures that an index points to, each once."""

    def __init__(self, resolver: Resolver, index: LevelIndex, selection: Selection) -> None:
        self._resolver = resolver
        self._archive = resolver.level
        self._index = index
        self._selection = selection
        self._report = resolver.report
        self._world = level_name(self._archive.path)
        self._materials = {material.id: material for material in index.materials}
        self._parts: dict[tuple[Address, int], tuple[Record, Mesh] | None] = {}
        self._looks: dict[int, ShaunWhiteLook] = {}
        self._textures: dict[tuple[int, str], Texture | None] = {}
        self._texture_bytes = 0

    def bodies(self) -> Work[list[Body]]:
        self._repeat_notices()
        wanted = list(self._wanted())
        bodies, triangles = [], 0
        for done, (placement, lod, material, name) in enumerate(wanted):
            yield done / len(wanted)
            if body := (yield from self._body(placement, lod, material, name)):
                bodies.append(body)
                triangles += len(body.mesh.triangles)
            if triangles > MAX_TRIANGLES:
                cause = f"its water passes the limit of {MAX_TRIANGLES} triangles"
                raise DamagedDataError(cause, self._archive.path)
        return bodies

    def _repeat_notices(self) -> None:
        """A cached search reports what the first one did."""
        folder = self._archive.path.parent
        for fault in self._archive.faults:
            self._report.skip(fault)
        for cause, name, place in self._index.skipped:
            self._report.skip(DamagedDataError(cause, folder / name, place))
        for cause, name, place in self._index.warnings:
            self._report.warn(cause, folder / name, place)

    def _wanted(self) -> Iterator[tuple[Placement, int, WetMaterial, str]]:
        """Each chosen level of detail of each material of each placement, with the name of its body."""
        seen = set()
        for placement in self._index.placements:
            levels = [lod for lod, (_, wet) in enumerate(placement.lods) if wet]
            if not self._selection.all_lods:
                if levels[0] > self._selection.lod:
                    self._report.counts["surfaces left out that only a coarser LOD has"] += 1
                levels = [lod for lod in levels if lod <= self._selection.lod][-1:]
            for lod in levels:
                address, wet = placement.lods[lod]
                for material in (self._materials[key] for key in wet):
                    name = placement.name if len(wet) == 1 else f"{placement.name} {material.name}"
                    drawn = (placement.entity, address, material.id, self._selection.all_lods and lod)
                    if drawn in seen or not self._selection.wants_name(name):
                        continue
                    seen.add(drawn)
                    if material.flagged or self._selection.fountains:
                        yield placement, lod, material, name
                    else:
                        self._report.counts["fountains left out (see the Fountains option)"] += 1

    def _body(self, placement: Placement, lod: int, material: WetMaterial, name: str) -> Work[Body | None]:
        part = yield from self._part(placement.lods[lod].mesh, material.id)
        if part is None:
            return None
        record, mesh = part
        try:
            shape = placed(mesh, placement.rows)
        except DamagedDataError as error:
            self._report.skip(error, self._archive.path, f"{placement.cells[0]}, entity {placement.name}")
            return None
        if shape is None:
            self._report.counts["surfaces of no area left out"] += 1
            return None
        if not self._selection.touches_region(shape.bounds):
            return None
        return Body(
            id=f"{GAME}:{self._world}:{placement.entity:08X}:{placement.target:08X}:{material.id:08X}",
            name=name,
            kind=KIND,
            world=self._world,
            matrix=shape.matrix,
            mesh=shape.mesh,
            look=(yield from self._look(material)),
            lod=lod if self._selection.all_lods else None,
            facts={
                "entity_id": f"{placement.entity:08X}",
                "forge": self._archive.path.name,
                "cells": ", ".join(placement.cells),
                "mission": not any(map(GRID_CELL.fullmatch, placement.cells)),
                "mesh": record.name,
                "mesh_id": f"{record.stored.id:08X}",
                "material": material.name,
                "fountain": not material.flagged,
            },
        )

    def _part(self, address: Address, material_id: int) -> Work[tuple[Record, Mesh] | None]:
        if (address, material_id) not in self._parts:
            self._parts[address, material_id] = None
            stored = yield from self._resolver.stored(address)
            try:
                record = stored.open()
                compiled = read_mesh((yield from record.fetch(0, record.size)), read_material_ids(stored))
                mesh = without_redundant_triangles(compiled.part(material_id))
                self._parts[address, material_id] = record, mesh
            except DamagedDataError as error:
                stored.skip(error, self._report)
        return self._parts[address, material_id]

    def _look(self, wet: WetMaterial) -> Work[ShaunWhiteLook]:
        if wet.id not in self._looks:
            stored = yield from self._resolver.stored(wet.address)
            look = ShaunWhiteLook(id=f"{GAME}:{wet.id:08X}", name=wet.name, motion=self._selection.motion)
            try:
                look = yield from self._with_values(look, records.Material(stored.open()))
            except DamagedDataError as error:
                stored.skip(DamagedDataError(f"{error.cause}; plain water stands in"), self._report)
            self._looks[wet.id] = look
        return self._looks[wet.id]

    def _with_values(self, look: ShaunWhiteLook, material: records.Material) -> Work[ShaunWhiteLook]:
        textures = {}
        for role, spec in material.specs.items():
            if (spec, role) not in self._textures:
                self._textures[spec, role] = yield from self._texture(spec, role, material.stored)
            if texture := self._textures[spec, role]:
                textures[role] = texture
            else:
                cause = f"{material.name} goes without its {role} map, which is missing or damaged"
                self._report.warn(cause, material.stored.archive.path, material.stored.place)
        cube = textures.get("cube")
        return replace(
            look,
            tint=material.tint,
            specular_level=material.specular[0],
            specular_power=material.specular[1],
            normal_strength=material.normal_strength,
            tilings=material.tilings,
            textures=textures,
            cube_reflection=self._selection.cube_reflection and cube is not None,
            cube_y_up=cube is not None and sky_is_along_y(np.asarray(cube.content)),
            facts={**material.facts, "fountain": not material.is_water},
        )

    def _texture(self, spec_id: int, role: str, referrer: Stored) -> Work[Texture | None]:
        specs = yield from self._resolver.copies(spec_id, referrer)
        texture_id = self._resolver.first_sound(specs, _texture_of_spec)
        for stored in (yield from self._resolver.copies(texture_id, specs[0])) if texture_id else ():
            try:
                if self._texture_bytes > MAX_TEXTURE_BYTES:
                    raise DamagedDataError(f"the water's maps pass the limit of {MAX_TEXTURE_BYTES >> 20} MB")
                if stored.class_id() == records.TEXTURE:
                    texture = yield from read_texture(stored.open(), role)
                    self._texture_bytes += np.asarray(texture.content).nbytes
                    return texture
            except DamagedDataError as error:
                stored.skip(error, self._report)
        return None


def _texture_of_spec(stored: Stored) -> int:
    return records.read_spec_target(stored.open()) if stored.class_id() == records.TEXTURE_SPEC else 0
