"""One import: the chosen entities as bodies, then their ground, depth, foam and surroundings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, groupby
from typing import cast

import numpy as np

from ...geometry.river_foam import foam_amounts
from ...model import (
    Array,
    Body,
    DamagedDataError,
    Helper,
    Mesh,
    Progress,
    Selection,
    Steps,
    Texture,
    WaterError,
)
from ...model.mesh import joined
from ...model.source import within
from ..anvil import class_id
from ..threads import in_rounds
from . import lakes, rivers
from .beds import settle_beds
from .entity import MAX_COORDINATE
from .install import GAME, WORLD, Entry, Install, Named, TooMuchError, WaterEntity
from .lake_surface import MAX_CELLS, cell_count, patch_boxes
from .meshes import LOD_LEVELS, read_shape
from .surroundings import Surroundings
from .terrain import Plan, Terrain
from .textures import MAX_TEXTURE_BYTES, image_bytes
from .water_components import ROOT_PATCH_SIDE, Lake, Water

MAX_TRIANGLES = 25_000_000
#: The game has 2,062.
MAX_PATCHES = 200_000

_FAMILY_KINDS = {"lake": ("lake",), "distant": ("distant",), "river": rivers.KINDS}
_ENTITIES_PER_STEP = 32
#: Of rivers that are decoded, or given foam, together. So many still fit the processor's cache.
_VERTICES_PER_PASS = 40_000


class Reading:
    def __init__(self, install: Install, selection: Selection) -> None:
        self._install = install
        self._selection = selection
        self._counts = install.report.counts
        self._start_over(selection)

    def _start_over(self, detail: Selection) -> None:
        self._install.unpacked = 0
        self._rivers = rivers.Rivers(self._install, detail)
        self._bodies: list[Body] = []
        self._size = 0.0
        self._patches = 0
        #: The pieces of river that wait to be decoded together, each with its entity, and their size.
        self._waiting: list[tuple[rivers.Piece, Water, Entry]] = []
        self._waiting_size = 0
        self._helpers: list[Helper] = []
        #: A lake's grid depends on the ground's, so lakes wait until the ground is planned.
        self._lakes: list[tuple[Lake, Water, Entry, Named]] = []

    def run(self, entities: list[WaterEntity]) -> Iterator[Body | Helper | Progress]:
        selection = self._selection
        share = 0.25 if selection.ground or selection.scenery else 0.6
        yield from within(self._read_what_fits(entities), 0, share)
        around = Surroundings(self._install, selection)
        plan = yield from within(around.plan(self._boxes()), share, share)
        yield from within(self._shape_lakes(plan), share, share + 0.05)
        if terrain := (yield from within(around.decode_terrain(), share + 0.05, 0.65)):
            yield from within(self._measure_depths(terrain), 0.65, 0.68)
        yield from within(self._add_foam(), 0.68, 0.7)
        self._helpers += yield from within(around.helpers(self._bodies, entities), 0.7, 1)
        yield Progress(1.0, "Reading water")
        yield from self._bodies
        yield from self._helpers

    def _read_what_fits(self, entities: list[WaterEntity]) -> Steps[None]:
        """Read the water.

        Too much of it is read again at ever coarser levels of detail, and at last cut short.
        """
        detail, counts = self._selection, self._counts.copy()
        while True:
            try:
                yield from self._read_entities(entities)
                break
            except TooMuchError as error:
                cause = error.cause
                with suppress(TooMuchError):
                    self._take_waiting()
                if not self._rivers.could_be_coarser or detail.lod >= LOD_LEVELS:
                    if not self._bodies:
                        raise
                    self._warn(f"{cause}, so some water is left out; choose a region")
                    break
            detail = replace(detail, lod=detail.lod + (not detail.all_lods), all_lods=False)
            self._counts.clear()
            self._counts.update(counts)
            self._start_over(detail)
        if detail is not self._selection:
            self._warn(f"{cause}, so rivers come at level of detail {detail.lod}; choose a region for more")

    def _warn(self, cause: str) -> None:
        self._install.report.warn(cause, self._install.folder)

    def _read_entities(self, entities: list[WaterEntity]) -> Steps[None]:
        selection = self._selection
        families = {name for name, kinds in _FAMILY_KINDS.items() if any(map(selection.wants_kind, kinds))}
        for number, water in enumerate(entities):
            if not number % _ENTITIES_PER_STEP:
                yield Progress(number / len(entities), "Reading water")
            if water.family in families and selection.wants_name(water.name):
                entry = water.copies[0]
                entity = self._install.read(entry, Water)
                try:
                    if entity:
                        self._take(entity, entry, water)
                        self._report_faults(entity, entry)
                except DamagedDataError as error:
                    self._install.skip(entry, error.cause)
        self._take_waiting()

    def _take(self, entity: Water, entry: Entry, water: WaterEntity) -> None:
        facts: dict[str, object] = {"entity_id": f"{water.id:#x}", "forge": entry.forge.path.name}
        named = Named(id=f"{GAME}:{water.id:x}", name=water.name, world=WORLD, facts=facts)
        if entity.lakes:
            self._take_lake(entity, entry, named)
        elif entity.fake_water:
            self._take_fake_water(entity, named)
        elif entity.visuals:
            self._take_rivers(entity, entry, named)
        else:
            self._install.warn(entry, "it is named as water, but has no water component and shows nothing")

    def _take_rivers(self, entity: Water, entry: Entry, named: Named) -> None:
        has_mesh = False
        for piece in self._rivers.pieces(entity, entry, named):
            has_mesh = True
            if self._selection.wants_kind(piece.kind):
                self._waiting.append((piece, entity, entry))
                self._waiting_size += max(len(piece.vertices), len(piece.triangles))
            if self._waiting_size > _VERTICES_PER_PASS:
                self._take_waiting()
        if not has_mesh:
            self._counts["entities without a mesh"] += 1

    def _take_waiting(self) -> None:
        waiting, self._waiting, self._waiting_size = self._waiting, [], 0
        for number, body in self._rivers.bodies([piece for piece, _, _ in waiting]):
            piece, entity, entry = waiting[number]
            is_first = not self._bodies or self._bodies[-1].facts is not body.facts
            self._keep(body)
            try:
                if is_first:
                    self._take_collision(entity, entry, piece.named)
                    self._report_faults(entity, entry)
            except DamagedDataError as error:
                self._install.skip(entry, error.cause)

    def _report_faults(self, entity: Water, entry: Entry) -> None:
        for fault in entity.faults:
            self._install.warn(entry, f"one of its components is left out: {fault}")

    def _count_triangles(self, count: float) -> None:
        if self._size + count > MAX_TRIANGLES:
            raise TooMuchError(_too_many_triangles(), self._install.folder)
        self._size += count

    def _keep(self, body: Body) -> None:
        self._count_triangles(_size_of(body.mesh))
        self._bodies.append(body)

    def _take_lake(self, entity: Water, entry: Entry, named: Named) -> None:
        for number, lake in enumerate(entity.lakes):
            self._patches += len(lake.patches)
            if self._patches > MAX_PATCHES:
                raise WaterError(
                    f"the lakes have more than the limit of {MAX_PATCHES:,} patches", entry.forge.path
                )
            if not len(lake.patches):
                self._counts["lakes without patches"] += 1
            elif not self._selection.region or any(
                map(self._selection.touches_region, patch_boxes(lake.patches))
            ):
                # Room for its coarsest grid. It gets a finer one if the rest of the water leaves room.
                self._count_triangles(self._lake_triangles(lake, ROOT_PATCH_SIDE))
                self._lakes.append((lake, entity, entry, _part(named, number)))

    def _take_fake_water(self, entity: Water, named: Named) -> None:
        for number, fake in enumerate(entity.fake_water):
            body = lakes.distant_body(fake, _part(named, number)) if len(fake.triangles) else None
            if body and self._selection.wants_kind(body.kind) and self._selection.touches_region(body.bounds):
                self._keep(body)
            if self._selection.touches_region(fake.box):
                if not body:
                    self._counts["distant tiles that are only a box"] += 1
                if self._selection.tile_boxes:
                    self._helpers.append(lakes.tile_box(fake, _part(named, number, "box")))

    def _take_collision(self, entity: Water, entry: Entry, named: Named, lake: Body | None = None) -> None:
        if not self._selection.collision:
            return
        for number, shape in enumerate(entity.shapes()):
            found = self._install.find(shape)
            if found and found.type != class_id("MeshShape"):
                self._counts["collision shapes that are no mesh"] += 1
            elif mesh := self._install.load(shape, "MeshShape", read_shape, entry, found):
                instances = next((visual.instances for visual in entity.visuals if visual.instances), b"")
                if instances:
                    mesh = Mesh(*rivers.instanced(mesh.positions, mesh.triangles, instances))
                self._count_triangles(_size_of(mesh))
                matrix = entity.matrix(1.0 if instances else entity.scale)
                helper = Helper(
                    role="collision", matrix=matrix, mesh=mesh, **_part(named, number, "collision")
                )
                self._helpers.append(helper)
                if lake and _lie_apart(helper.bounds, lake.bounds):
                    cause = "its collision mesh, placed by the entity, lies beside the lake"
                    self._install.warn(entry, cause)

    def _boxes(self) -> Array:
        """A box (n, 2, 3) round each piece of water. Distant water counts only if there is no other."""
        if not (self._selection.ground or self._selection.scenery):
            return np.zeros((0, 2, 3))
        boxes = [patch_boxes(lake.patches) for lake, *_ in self._lakes]
        near = [body for body in self._bodies if body.kind != "distant"]
        boxes += [body.bounds[None] for body in (near if near or boxes else self._bodies)]
        return np.concatenate([np.zeros((0, 2, 3)), *boxes])

    def _lake_triangles(self, lake: Lake, spacing: float) -> float:
        cells = len(lake.patches) if self._selection.raw_patches else cell_count(lake.patches, spacing)
        return 2 * cells if cells <= MAX_CELLS else 0

    def _lake_spacing(self, plan: Plan | None) -> float:
        """The finest spacing at which the lakes fit the limit of triangles.

        They are counted before any is shaped, since a few bytes of patches can ask for millions of cells.
        """
        all_lakes = [lake for lake, *_ in self._lakes]
        wanted = spacing = lakes.grid_spacing(all_lakes, plan.spacing if plan else np.inf)
        self._size -= sum(self._lake_triangles(lake, ROOT_PATCH_SIDE) for lake in all_lakes)
        while (
            self._size + (more := sum(self._lake_triangles(one, spacing) for one in all_lakes))
            > MAX_TRIANGLES
        ):
            spacing *= 2
        self._size += more
        if spacing > wanted:
            self._warn(
                f"{_too_many_triangles()}, so lakes have a vertex every {spacing:g} m; choose a region"
            )
        return spacing

    def _load_atlases(self) -> Steps[list[dict[str, Texture]]]:
        self._install.unpacked = 0
        room = max(MAX_TEXTURE_BYTES - self._rivers.materials.texture_bytes, MAX_TEXTURE_BYTES // 8)
        loaded: list[dict[str, Texture]] = [{} for _ in self._lakes]
        size = 0
        for number, (lake, _, entry, _) in enumerate(self._lakes):
            yield Progress(number / len(loaded), "Reading lakes")
            try:
                loaded[number] = lakes.load_atlases(self._install, lake, entry)
            except TooMuchError as error:
                self._warn(f"{error.cause}, so some lakes are not cut to their shores; choose a region")
                break
            size += sum(map(image_bytes, loaded[number].values()))
            if size > room:
                size = lakes.thin_atlases(loaded, room)
                limit = f"the limit of {MAX_TEXTURE_BYTES >> 20} MB"
                self._warn(f"the lakes' textures pass {limit}, so the largest are halved; choose a region")
        if uncut := sum("params" not in atlases for atlases in loaded):
            self._counts["lakes without atlases, left uncut"] += uncut
        return loaded

    def _shape_lakes(self, plan: Plan | None) -> Steps[None]:
        spacing = self._lake_spacing(plan)
        atlases = yield from within(self._load_atlases(), 0, 0.3)
        loaded = ((lake, own, named) for (lake, _, _, named), own in zip(self._lakes, atlases, strict=True))
        for number, body in enumerate(in_rounds(lambda parts: self._shaped(spacing, *parts), loaded)):
            yield Progress(0.3 + 0.7 * number / len(self._lakes), "Shaping lakes")
            _, entity, entry, named = self._lakes[number]
            try:
                if isinstance(body, DamagedDataError):
                    raise body
                if body:
                    self._bodies.append(body)
                    self._take_collision(entity, entry, named, body)
                    self._report_faults(entity, entry)
                else:
                    self._counts["lakes whose atlas shows no water"] += 1
            except DamagedDataError as error:
                self._install.skip(entry, error.cause)
            except TooMuchError as error:
                self._warn(f"{error.cause}, so some collision meshes are left out; choose a region")

    def _shaped(
        self, spacing: float, lake: Lake, atlases: dict[str, Texture], named: Named
    ) -> Body | DamagedDataError | None:
        """Build a lake's body.

        A fault is returned, since raising it on a thread would end the other lakes too.
        """
        try:
            return lakes.lake_body(lake, atlases, spacing, self._selection, named)
        except DamagedDataError as error:
            return error

    def _measure_depths(self, terrain: Terrain) -> Steps[None]:
        keep_buried, report = self._selection.keep_buried, self._install.report
        depths = yield from settle_beds(self._bodies, terrain, keep_buried, report)
        self._bodies = list(depths)
        for body, depth in depths.items():
            if depth is not None:
                _attributes(body)["depth"] = depth

    def _add_foam(self) -> Steps[None]:
        # Neighbours have neighbouring names, so in this order most of them share a step.
        waiting = sorted((body for body in self._bodies if body.kind == "river"), key=lambda body: body.name)
        ends = accumulate(len(body.mesh.positions) for body in waiting)
        steps = groupby(zip(ends, waiting, strict=True), lambda pair: pair[0] // _VERTICES_PER_PASS)
        batches = [[body for _, body in pairs] for _, pairs in steps]
        for number, _ in enumerate(in_rounds(_add_foam, batches)):
            yield Progress(number / len(batches), "Finding rapids")


def _too_many_triangles() -> str:
    return f"the water has more than the limit of {MAX_TRIANGLES:,} triangles"


def _size_of(mesh: Mesh) -> int:
    return max(len(mesh.triangles), len(mesh.positions))


def _lie_apart(first: Array, second: Array) -> bool:
    return bool(((first[0] > second[1]) | (first[1] < second[0]))[:2].any())


def _attributes(body: Body) -> dict[str, Array]:
    """A body's attributes, to add to. Nobody else has seen the body yet."""
    return cast("dict[str, Array]", body.mesh.attributes)


def _add_foam(bodies: list[Body]) -> None:
    whole = joined([body.mesh for body in bodies])
    positions = np.vstack([body.world_positions for body in bodies]).clip(-MAX_COORDINATE, MAX_COORDINATE)
    foam = foam_amounts(positions, whole.triangles, whole.attributes["flow"], whole.attributes.get("depth"))
    ends = np.cumsum([len(body.mesh.positions) for body in bodies])
    for body, amounts in zip(bodies, np.split(foam, ends), strict=False):
        _attributes(body)["foam"] = amounts


def _part(named: Named, number: int, role: str = "") -> Named:
    """The id and name of one of an entity's several parts."""
    parts = [named["id"], role, str(number) if number else ""]
    return named | {"id": ":".join(filter(None, parts)), "name": f"{named['name']} {role}".rstrip()}
