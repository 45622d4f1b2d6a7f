"""Pieces as objects. Those that the scene has are brought up to date as far as they are still ours."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils import Matrix

from ...model import Array, Body, Ground, ImportOptions, Placed, Progress, Report, Steps, tags
from ...model.lake import SplineBody
from ...model.plants import Grass
from ...model.scatter import Scatter
from ...model.scenery import Lamp, Prop, Waterfall
from ...model.source import within
from ..bodies.plants.sowing import sow_imported
from ..bodies.splines import build_spline, update_spline
from ..data.objects import is_local
from ..data.properties import storable_facts
from ..data.stamps import PLACE, SLOTS, UNSIGNED, Signer, amending, identity_edits, sign, sign_parts
from ..data.transforms import set_basis
from ..water import GameFrame, door, stack
from ..water.claims import CLAIM, Claim
from ..water.frame import game_matrix_of, imported_matrix
from ..water.holders import remove_unused
from ..water.identity import key_of
from ..water.moving import change_frame
from ..water.record import ImportRecord, world_key, world_of
from ..water.removing import remove_with_parts
from . import collections, splines
from .judging import Judge, Takeover
from .leftovers import remove_leftovers
from .making import Data, DataMaker, cut_mesh
from .matching import Matcher
from .pieces import SWATCH_WORLD, Piece
from .scatter import Prototypes, prototype_of
from .slots import Materials, give_up_edits
from .telling import Outcome

_NAME_BYTES = 63
#: Cycles' default, at which leaves and spray go black where they lie in many layers, and ours.
_DEFAULT_LAYERS, _MANY_LAYERS = 8, 64
_MADE_FIRST = 490
_OBJECTS_PER_STEP = 256

_Item = TypeVar("_Item")


@dataclass(slots=True, eq=False)
class _Job:
    piece: Piece
    obj: Object | None
    name: str = ""
    is_new: bool = False
    #: The data to give it, if that is not what it has.
    data: Data | None = None
    #: Whether its data is the game's, or will be; and whether that is made to suit the origin that it has.
    is_current: bool = True
    keeps_origin: bool = False
    #: Whether it keeps data that the artist has changed, and so its place too.
    is_reshaped: bool = False


class SceneBuilder:
    """`prepare` makes datablocks that are in no scene yet. Only `commit` changes the scene."""

    def __init__(
        self,
        scene: Scene,
        report: Report,
        options: ImportOptions,
        source: str,
        frame_of: Callable[[str], GameFrame],
        takeover: Takeover | None = None,
    ) -> None:
        self.scene, self.report, self.options, self.source = scene, report, options, source
        self.takeover, self.outcome = takeover, Outcome()
        self.earlier = [obj for obj in scene.objects if tags.MATRIX in obj and obj.type in ("MESH", "LIGHT")]
        #: After `commit`: the earlier objects that have another mesh of their own.
        self.remeshed: list[Object] = []
        self._shown_world = report.largest_world() or SWATCH_WORLD
        self._unshifted_frame, self._frame_of = frame_of, cache(self._frame)
        self._offset = GameFrame.of(scene).offset
        self._signer = Signer()

    def prepare(self, pieces: Sequence[Piece]) -> Steps[None]:
        self._worlds = dict.fromkeys(piece.placed.world for piece in pieces)
        self._layers = {(piece.placed.world, piece.layer) for piece in pieces}
        self._choose_offset(pieces)
        if self.takeover:
            given_up = self.earlier if self.takeover.objects is None else self.takeover.objects
            ours = (obj for obj in given_up if obj.get(tags.WORLD) in self._worlds)
            give_up_edits({slot.material for obj in ours for slot in obj.material_slots if slot.material})
        self._materials = Materials(self.report.looks, pieces, self.options)
        yield from within(self._materials.prepare(), 0.0, 0.2)
        self._match(pieces)
        self._jobs = [_Job(piece, obj) for piece, obj in self._matches.pieces.items()]
        self._name_new_objects()
        # Each new material slot makes Blender visit every object, so all meshes come before any object.
        new = _in_quickest_order(
            sorted((j for j in self._jobs if j.is_new), key=lambda job: job.name.lower())
        )
        for index, job in enumerate([*new, *(job for job in self._jobs if not job.is_new)]):
            self._prepare_data(job)
            if (job.data and not isinstance(job.piece.placed, Prop)) or not index % _OBJECTS_PER_STEP:
                yield Progress(0.2 + 0.4 * index / len(self._jobs), "Building meshes")
        self._cuts = {obj: self._cut(obj, rest) for obj, rest in self._matches.cut.items()}
        for index, job in enumerate(new):
            if not index % _OBJECTS_PER_STEP:
                yield Progress(0.6 + 0.4 * index / len(new), "Placing objects")
            if job.data and job.piece not in self._matches.parents:
                self._make_object(job)

    def commit(self) -> list[Object]:
        """Put what was prepared into the scene. Returns the objects that stand for the import's pieces."""
        scene = self.scene
        self._collections = collections.Collections(scene, self.report.game, self.options, self._shown_world)
        self._collection_of = cache(self._collections.of)
        self.outcome.adjusted += [material.name for material in self._materials.edited_water()]
        self._materials.update()
        self._line_up()
        for obj in self._matches.unbaked:
            for modifier in stack.modifiers_at(obj, stack.Stage.FLOW):
                remove_unused(stack.remove(modifier))
        if self.options.worlds:
            for world in self._worlds.keys() - {SWATCH_WORLD}:
                self._collections.reveal(world)
        # The Outliner lists collections as they are made: water first, swatches last.
        for job in sorted(self._jobs, key=_outliner_rank):
            if job.is_new:
                self._collection_of(job.piece.placed.world, job.piece.layer, job.piece.lod)
        for job in self._jobs:
            if isinstance(job.piece.placed, SplineBody):
                self._commit_spline(job)
            elif job.is_new:
                self._add(job)
        self._update_earlier()
        self._update_slots()
        sow_imported(
            scene, {j.obj: one.habitat for j in self._jobs if isinstance(one := j.piece.placed, Grass)}
        )
        remove_with_parts(self._matches.covered)
        remove_leftovers(self._matches.absent, self._layers, self.report, self._judge, self.outcome)
        collections.show(scene, self._collections.new)
        if self.options.all_lods:
            collections.switch_lod(scene, self.options.lod)
        # Cycles is an add-on, and may be off.
        cycles = getattr(scene, "cycles", None)
        is_layered = any(isinstance(job.piece.placed, Prop | Waterfall) for job in self._jobs)
        if is_layered and cycles and cycles.transparent_max_bounces == _DEFAULT_LAYERS:
            cycles.transparent_max_bounces = _MANY_LAYERS
        frame = self._frame_of(self._shown_world)
        scene[tags.SCALE], scene[tags.TURN], scene[tags.FORMAT] = frame.scale, frame.turn, tags.FORMAT_VERSION
        self._store_record()
        self.outcome.tell(self.report)
        return [*(job.obj for job in self._jobs), *self._matches.kept, *self._matches.spared]

    def _frame(self, world: str) -> GameFrame:
        frame = self._unshifted_frame(world)
        return GameFrame(frame.scale) if world == SWATCH_WORLD else replace(frame, offset=self._offset)

    def _choose_offset(self, pieces: Sequence[Piece]) -> None:
        shown: Sequence[Placed] = [body for body in self.report.bodies if body.world == self._shown_world]
        shown = shown or [piece.placed for piece in pieces if isinstance(piece.placed, Ground)]
        self._sets_offset = self.options.move_to_origin and bool(shown) and tags.OFFSET not in self.scene
        if self._sets_offset:
            self._offset = _centre_of(shown)

    def _match(self, pieces: Sequence[Piece]) -> None:
        # Where an object is there both linked and local, the local one is the one to update.
        objects = {key_of(obj): obj for obj in sorted(self.earlier, key=is_local)}
        self._record = ImportRecord.of(self.scene)
        self._deleted = {
            world: {key: claim for key, claim in claims.items() if key not in objects}
            for world, claims in self._record.claims.items()
        }
        scenery = [obj for obj in self.earlier if obj.type == "MESH" and tags.KIND not in obj]
        self._prototypes = Prototypes([obj for obj in scenery if obj.modifiers])
        self._maker = DataMaker(self._materials, {*(obj.data for obj in scenery), *self._prototypes.earlier})
        self._judge = Judge(
            scene=self.scene,
            source=self.source,
            is_damaged=bool(self.report.skipped),
            takeover=self.takeover,
            restored_worlds=self._restored_worlds(),
            materials=self._materials,
            edits_of=self._maker.edits_of,
            frame_of=self._frame_of,
            objects=self.earlier,
        )
        self._matches = Matcher(self.report.game, objects, self._deleted, self._judge).match(pieces)
        self.outcome.left_out += self._matches.left_out
        self.outcome.spared += [obj.name for obj in self._matches.spared]
        for obj in self._matches.kept:
            self.outcome.keep(obj)

    def _restored_worlds(self) -> set[str]:
        """Whoever deletes all that shows of an import and then imports it again wants to start afresh."""
        worlds = {world_key(self.report.game, world) for world in self._worlds}
        if self.takeover and self.takeover.objects is None:
            return worlds
        if not any(self._deleted.values()):
            return set()
        shown = (
            o for o in self.earlier if o.get(tags.KIND, o.get(tags.HELPER)) not in collections.HIDDEN_LAYERS
        )
        emptied = worlds - set(map(world_of, shown))
        return (
            emptied
            if self.options.worlds or world_key(self.report.game, self._shown_world) in emptied
            else set()
        )

    def _name_new_objects(self) -> None:
        new = [job for job in self._jobs if job.obj is None]
        for job in new:
            job.is_new, job.name = True, _fitted_name(job.piece)
        names = Counter([*(job.name for job in new), *bpy.data.objects.keys()]) if new else Counter()
        for job in new:
            if names[job.name] > 1:
                job.name = _fitted_name(job.piece, f" {zlib.crc32(job.piece.placed.id.encode()):08x}")

    def _prepare_data(self, job: _Job) -> None:
        piece, obj, frame = job.piece, job.obj, self._frame_of(job.piece.placed.world)
        if isinstance(piece.placed, SplineBody):
            return
        if obj is None:
            parent = self._matches.parents.get(piece)
            shift = _shift(parent, piece.placed) if parent else None
            job.data, job.keeps_origin = self._maker.make(piece, job.name, frame, shift), shift is not None
            return
        shift = None if isinstance(piece.placed, Prop | Lamp) else _shift(obj, piece.placed)
        if self._judge.is_given_up(obj):
            if self._judge.data_edits(obj) or shift is not None or self._has_changed(job, None):
                job.data = self._maker.make(piece, obj.name, frame)
        elif not self._has_changed(job, shift):
            job.keeps_origin = shift is not None
            if is_local(obj) and self._judge.data_edits(obj) - {SLOTS, UNSIGNED}:
                job.is_reshaped = True
                self.outcome.keep(obj)
        elif self._judge.may_replace(obj, piece):
            job.keeps_origin = shift is not None and self._counts_on_origin(obj)
            job.data = self._maker.make(piece, obj.name, frame, shift if job.keeps_origin else None)
            if isinstance(job.data, Mesh):
                for slot, material in self._judge.own_materials(obj, piece).items():
                    job.data.materials[slot] = material
        else:
            job.is_current, job.is_reshaped = False, True
            self.outcome.keep(obj)

    def _has_changed(self, job: _Job, shift: Array | None) -> bool:
        frame = self._frame_of(job.piece.placed.world)
        return job.obj.data.get(tags.MESH_CHECKSUM) != self._maker.checksum(job.piece, frame, shift)

    def _counts_on_origin(self, obj: Object) -> bool:
        """Whether anything would move if its origin did."""
        is_driven = obj.modifiers or obj.constraints or obj.animation_data or obj.parent
        return bool(is_driven) or obj in self._parents or PLACE in identity_edits(obj)

    @cached_property
    def _parents(self) -> set[Object | None]:
        # `Object.children` visits every object.
        return {obj.parent for obj in bpy.data.objects}

    def _cut(self, obj: Object, rest: Claim) -> Data:
        # What the artist gives up may have been moved about, and is cut by where it lies now.
        now = np.linalg.inv(GameFrame.of(obj).matrix) @ np.array(obj.matrix_world)
        to_game = now if self._judge.is_given_up(obj) else game_matrix_of(obj)
        return cut_mesh(obj, Claim.parse(obj[CLAIM]), rest, to_game)

    def _make_object(self, job: _Job) -> None:
        piece, placed = job.piece, job.piece.placed
        obj = job.obj = bpy.data.objects.new(job.name, job.data)
        obj.matrix_basis = Matrix(self._write_tags(job))
        is_outline = not piece.looks and not isinstance(placed, Ground | Lamp)
        if is_outline:
            obj.display_type, obj.hide_render = "WIRE", True
        is_veil = isinstance(placed, Prop) and placed.model in self._veils
        if is_veil:
            obj.visible_shadow = False
        if isinstance(placed, Scatter):
            self._prototypes.show(obj, self._maker.model(piece))
        self._signer.sign(obj, (type(placed), is_outline, is_veil, *obj.keys()))

    @cached_property
    def _veils(self) -> set[object]:
        """The models that are all mist, glow or decal, which cast no shadow."""
        models = {job.piece.placed.model for job in self._jobs if isinstance(job.piece.placed, Prop)}
        return {
            m for m in models if all(look.material.is_effect or look.material.is_decal for look in m.looks)
        }

    def _write_tags(self, job: _Job) -> list[list[float]]:
        """Store a piece's facts on its object, and return the matrix that places it."""
        piece, placed, obj = job.piece, job.piece.placed, job.obj
        frame = self._frame_of(placed.world)
        matrix = frame.matrix @ placed.matrix
        values = storable_facts(placed.facts) | frame.properties
        if isinstance(placed, Body):
            values[tags.KIND], values[tags.ID] = placed.kind, placed.id
            if placed.lod is not None:
                values[tags.LOD] = placed.lod
        else:
            values[tags.HELPER], values[tags.HELPER_ID] = placed.role, placed.id
        values[tags.GAME], values[tags.WORLD] = self.report.game, placed.world
        values[tags.SOURCE], values[tags.FORMAT] = self.source, tags.FORMAT_VERSION
        if piece.claim:
            values[CLAIM] = str(piece.claim)
        if not job.keeps_origin:
            values[tags.MATRIX] = matrix.ravel().tolist()
        if job.is_new:
            values[tags.NAME] = obj.name
        obj.id_properties_ensure().update(values)
        return matrix.tolist()

    def _add(self, job: _Job) -> None:
        piece = job.piece
        if parent := self._matches.parents.get(piece):
            # A part of an earlier object goes on with its modifiers, which count on its origin.
            obj = job.obj = parent.copy()
            obj.name, obj.data, obj.parent = job.name, job.data, None
            obj.matrix_basis = Matrix(imported_matrix(parent).tolist())
            self._write_tags(job)
            sign(obj)
            self.remeshed.append(obj)
        self._collection_of(piece.placed.world, piece.layer, piece.lod).objects.link(job.obj)

    def _commit_spline(self, job: _Job) -> None:
        placed, obj = job.piece.placed, job.obj
        assert isinstance(placed, SplineBody)
        matrix = self._frame_of(placed.world).matrix @ placed.matrix
        (material,) = wanted = self._materials.of(job.piece)
        is_edited = obj is not None and splines.is_edited(obj)
        if obj and (not is_local(obj) or (is_edited and not self._judge.is_given_up(obj))):
            self.outcome.keep(obj)
            return
        if obj and not is_edited and update_spline(obj, placed, matrix):
            self._materials.follow(obj.data, wanted)
        else:
            splines.remove([obj] if obj else [])
            collection = self._collection_of(placed.world, job.piece.layer, None)
            job.obj, job.is_new = build_spline(placed, collection, matrix, material).surface, True
        self._write_tags(job)
        splines.sign_design(job.obj)

    def _line_up(self) -> None:
        """Every earlier import takes the scene's offset, and those of the same worlds our scale and turn."""
        if self._sets_offset:
            self.scene[tags.OFFSET] = self._offset
        changes = defaultdict(list)
        for obj in self.earlier:
            world, old = obj.get(tags.WORLD), GameFrame.of(obj)
            is_ours = world in self._worlds and obj.get(tags.GAME) == self.report.game
            new = self._frame_of(world) if is_ours else replace(old, offset=self._offset)
            if new != old and world != SWATCH_WORLD and is_local(obj):
                changes[old, new].append(obj)
        for (_, new), objects in changes.items():
            change_frame(self.scene, objects, new)

    def _update_earlier(self) -> None:
        jobs = [job for job in self._jobs if not job.is_new and is_local(job.obj)]
        jobs = [job for job in jobs if not isinstance(job.piece.placed, SplineBody)]
        door.swap_data({job.obj: job.data for job in jobs if job.data} | self._cuts)
        for obj, rest in self._matches.cut.items():
            obj[CLAIM] = str(rest)
            self.remeshed.append(obj)
        for job in jobs:
            self._update(job)
        self._prototypes.remove_unused()

    def _update_slots(self) -> None:
        jobs = {}
        for job in self._jobs:
            placed = job.piece.placed
            if job.is_current and not isinstance(placed, Lamp | SplineBody):
                shown = prototype_of(job.obj) if isinstance(placed, Scatter) else job.obj
                jobs[shown and shown.data] = job
        for data, job in jobs.items():
            if data and is_local(data):
                self._materials.follow(data, self._materials.of(job.piece), self._judge.is_given_up(job.obj))

    def _update(self, job: _Job) -> None:
        obj, placed = job.obj, job.piece.placed
        is_placement = isinstance(placed, Prop | Lamp)
        obj[tags.SOURCE] = self.source
        if not job.is_current and not is_placement:
            return
        if job.data and isinstance(placed, Scatter):
            self._prototypes.show(obj, self._maker.model(job.piece))
        if job.data and not is_placement:
            self.remeshed.append(obj)
        matrix = self._frame_of(placed.world).matrix @ placed.matrix
        has_moved = not job.keeps_origin and not _is_same(obj[tags.MATRIX][:], matrix)
        is_displaced = PLACE in identity_edits(obj)
        if (is_displaced or (has_moved and job.is_reshaped)) and not self._judge.is_given_up(obj):
            (self.outcome.kept if has_moved else self.outcome.adjusted).append(obj.name)
            job.keeps_origin = True
        elif has_moved or is_displaced:
            above = np.array(obj.parent.matrix_world @ obj.matrix_parent_inverse) if obj.parent else np.eye(4)
            set_basis(obj, np.linalg.pinv(above) @ matrix if is_displaced else matrix)
            sign_parts(obj, PLACE)
        if is_placement and not job.data and not has_moved:
            return
        # The game may have facts to tell that it had not.
        is_told_more = any(value is not None and name not in obj for name, value in placed.facts.items())
        with amending(obj) if is_told_more else nullcontext():
            self._write_tags(job)

    def _store_record(self) -> None:
        self._record.claims = self._deleted
        self._record.add(obj for obj in self.scene.objects if tags.MATRIX in obj)
        areas = self._record.areas[self.report.game] = {}
        for world, rectangles in (*self.options.imported.items(), *self.report.areas.items()):
            known = areas.setdefault(world, [])
            known += [list(rectangle) for rectangle in rectangles if list(rectangle) not in known]
        self._record.store(self.scene)


def _shift(obj: Object, placed: Placed) -> Array | None:
    """From a piece's coordinates to those of the object that stands for it, unless they are the same."""
    if _is_same(obj[tags.MATRIX][:], GameFrame.of(obj).matrix @ placed.matrix):
        return None
    shift = np.linalg.pinv(game_matrix_of(obj)) @ placed.matrix
    return None if np.abs(shift - np.eye(4)).max() < 1e-5 else shift


def _is_same(stored: Sequence[float], matrix: Array) -> bool:
    values = matrix.ravel()
    return list(stored) == values.tolist() or bool(np.allclose(stored, values, rtol=1e-7, atol=1e-6))


def _outliner_rank(job: _Job) -> tuple[bool, ...]:
    placed = job.piece.placed
    return placed.world == SWATCH_WORLD, not isinstance(placed, Body), isinstance(placed, Prop | Lamp)


def _in_quickest_order(by_name: list[_Item]) -> list[_Item]:
    """The order in which to make datablocks, which Blender keeps sorted by name.

    It seeks a new one's place by going back 512 from the end and comparing names from there on. So the last
    few hundred are made first, and each of the others then finds its place at once.
    """
    return by_name[: -_MADE_FIRST - 1 : -1] + by_name[:-_MADE_FIRST]


def _fitted_name(piece: Piece, suffix: str = "") -> str:
    suffix += "" if piece.lod is None else f" LOD{piece.lod}"
    return piece.placed.name.encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix


def _centre_of(bodies: Sequence[Placed]) -> tuple[float, ...]:
    """The middle of the water in whole metres, at the level of its largest body."""
    corners = np.concatenate([body.bounds for body in bodies])
    x, y, _ = np.round((corners.min(axis=0) + corners.max(axis=0)) / 2)
    return float(x), float(y), float(max(bodies, key=lambda body: body.area).bounds[0, 2])
