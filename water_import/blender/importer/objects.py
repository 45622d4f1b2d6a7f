"""Pieces as objects. One that the scene already has, by id, is updated and keeps the artist's edits."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import Collection, Light, Material, Object, Scene
from mathutils import Matrix

from ...geometry.shore import estimate_shore_distance
from ...model import (
    KINDS,
    Array,
    Body,
    Ground,
    Helper,
    ImportOptions,
    Mesh,
    Placed,
    Progress,
    Report,
    Steps,
    tags,
)
from ...model.attributes import COLOR, DEPTH, FLOW, SHORE_DISTANCE
from ...model.lake import SplineBody
from ...model.mesh import transformed
from ...model.scenery import Lamp, Prop, Waterfall
from ..bodies.splines import build_spline, update_spline
from ..data.checksums import checksum
from ..data.meshes import build_mesh
from ..data.objects import is_local
from ..data.properties import store_facts
from ..materials import material_for
from ..materials.painted_ground import ground_materials
from ..materials.scenery import scenery_material, update_textures
from ..nodes.groups import retire_broken_groups
from ..water import GameFrame, WaterBody, with_role
from ..water.identity import Key, disown, is_imported, key_of
from ..water.moving import change_frame
from . import collections
from .lamps import changed_light
from .leftovers import remove_leftovers, remove_with_helpers
from .pieces import SWATCH_WORLD, Piece
from .superseding import Overlaps, warn_of_doubles
from .updating import (
    assign_materials,
    edited_among,
    is_as_imported,
    mark_as_imported,
    move_with_game,
    swap_mesh,
)

_HELPER_COLLECTIONS = {
    "ground": "Ground",
    "horizon": "Horizon",
    "collision": "Collision",
    "box": "Tile Boxes",
    "swatch": "Swatches",
    "scenery": "Scenery",
    "lamp": "Lamps",
}
_HIDDEN = ("distant", "collision", "box")
_NAME_BYTES = 63
#: Cycles' default, at which leaves and spray go black where they lie in many layers, and ours.
_DEFAULT_LAYERS, _MANY_LAYERS = 8, 64
_MADE_FIRST = 490

_Data = bpy.types.Mesh | Light
_Item = TypeVar("_Item")


class SceneBuilder:
    """`prepare` makes meshes that nothing uses yet; only `commit`, which is quick, changes the scene."""

    def __init__(self, scene: Scene, report: Report, options: ImportOptions, source: str) -> None:
        self.scene, self.report, self.options, self.source = scene, report, options, source
        self.frame = GameFrame.for_import(scene, options)
        self.earlier = list(filter(is_imported, scene.objects))
        self.existing = {key_of(obj): obj for obj in self.earlier}
        self.prepared: list[tuple[Piece, str, _Data | None]] = []
        #: After `commit`: the objects with a mesh that is not the one on which the artist has worked.
        self.remeshed: list[Object] = []
        self._checksums: dict[Mesh, str] = {}
        #: By checksum, the mesh that a model's placements share.
        self._shared: dict[str, bpy.types.Mesh] = {}
        self._is_as_imported = cache(is_as_imported)
        self._scenery_material = cache(scenery_material)
        self._assigned: set[bpy.types.Mesh] = set()
        self._replaced: set[_Data] = set()

    def prepare(self, pieces: Sequence[Piece]) -> Steps[None]:
        self.overlaps = Overlaps(self.earlier, self.report.game, [piece.placed for piece in pieces])
        pieces = [piece for piece in pieces if piece.placed.id not in self.overlaps.refused]
        warn_of_doubles(self.earlier, self.report, self.options.join)
        self.existing |= {(heir, None): obj for heir, obj in self.overlaps.successors.items()}
        names = Counter(_fitted_name(piece) for piece in pieces)
        taken = set(bpy.data.objects.keys())
        self.pieces = pieces
        if any(isinstance(piece.placed, Prop) for piece in pieces):
            earlier = {obj.data for obj in with_role(self.earlier, "scenery") if is_local(obj.data)}
            self._shared = {
                data.get(tags.MESH_CHECKSUM): data for data in earlier if self._is_as_imported(data)
            }
        by_name = sorted(pieces, key=lambda piece: piece.placed.name.lower())
        prepared: dict[int, tuple[Piece, str, _Data | None]] = {}
        for index, (place, piece) in enumerate(_in_quickest_order(list(enumerate(by_name)))):
            yield Progress(index / len(pieces), "Building meshes")
            obj = self.existing.get(_key_of(piece))
            name = obj.name if obj else _fitted_name(piece)
            if not obj and (names[name] > 1 or name in taken):
                name = _fitted_name(piece, f" {zlib.crc32(piece.placed.id.encode()):08x}")
            if isinstance(piece.placed, Lamp):
                prepared[place] = piece, name, changed_light(name, piece.placed, self.frame.scale, obj)
            else:
                prepared[place] = piece, name, self._changed_mesh(piece, name, obj)
        self.prepared = [prepared[place] for place in range(len(pieces))]

    def commit(self) -> list[Object]:
        """Returns the objects, in the order of their pieces."""
        self.shown_world = self.report.largest_world() or SWATCH_WORLD
        self.collections = collections.Collections(self.scene)
        retire_broken_groups()
        self.materials = {look.id: material_for(look, self.options) for look in self.report.looks}
        models = {piece.placed.model for piece in self.pieces if isinstance(piece.placed, Prop)}
        for look in {look for model in models for look in model.looks}:
            update_textures(self._scenery_material(look), look)
        self._line_up()
        new = self._new_objects()
        # The Outliner lists collections as they are made: water first, swatches last.
        for piece in self.pieces:
            if piece.placed in new:
                self._collection_of(piece)
        objects = {
            piece.placed: self._commit_piece(piece, data, new.get(piece.placed))
            for piece, _, data in self.prepared
        }
        self._remove_earlier(set(objects.values()))
        collections.show(self.scene, self.collections.new)
        if self.options.all_lods:
            collections.switch_lod(self.scene, self.options.lod)
        is_layered = any(isinstance(piece.placed, Prop | Waterfall) for piece in self.pieces)
        # Cycles is an add-on, and may be off.
        cycles = getattr(self.scene, "cycles", None)
        if is_layered and cycles and cycles.transparent_max_bounces == _DEFAULT_LAYERS:
            cycles.transparent_max_bounces = _MANY_LAYERS
        self.scene[tags.SCALE], self.scene[tags.TURN] = self.frame.scale, self.frame.turn
        self.scene[tags.FORMAT] = tags.FORMAT_VERSION
        return [objects[piece.placed] for piece in self.pieces]

    def _line_up(self) -> None:
        """Every earlier import takes the scene's offset, and those of the same worlds our scale and turn."""
        shown: Sequence[Placed] = [body for body in self.report.bodies if body.world == self.shown_world]
        shown = shown or [piece.placed for piece in self.pieces if isinstance(piece.placed, Ground)]
        if self.options.move_to_origin and shown and tags.OFFSET not in self.scene:
            self.scene[tags.OFFSET] = _centre_of(shown)
            self.frame = replace(self.frame, offset=GameFrame.of(self.scene).offset)
        worlds = {(self.report.game, piece.placed.world) for piece in self.pieces}
        changes = defaultdict(list)
        for obj in (obj for obj in self.earlier if obj.get(tags.WORLD) != SWATCH_WORLD):
            old = GameFrame.of(obj)
            is_same_world = (obj.get(tags.GAME), obj.get(tags.WORLD)) in worlds
            new = self.frame if is_same_world else replace(old, offset=self.frame.offset)
            if new != old:
                changes[old, new].append(obj)
        for (_, new), objects in changes.items():
            change_frame(self.scene, objects, new)

    def _remove_earlier(self, present: set[Object]) -> None:
        self.overlaps.cut()
        self.remeshed += self.overlaps.partly_covered
        if unused := [data for data in self._replaced if not data.users]:
            bpy.data.batch_remove(unused)
        absent = [obj for obj in self.earlier if obj not in present and obj not in self.overlaps.covered]
        for obj in edited_among(self.overlaps.covered):
            self.overlaps.covered.remove(obj)
            disown(obj)
            obj.hide_render = obj.hide_viewport = True
            self.report.warn("was replaced, and stays hidden since you have changed it", place=obj.name)
        remove_leftovers(set(absent) - set(self.overlaps.partly_covered), self.source, self.report)
        remove_with_helpers(self.overlaps.covered)

    def _changed_mesh(self, piece: Piece, name: str, obj: Object | None) -> bpy.types.Mesh | None:
        if isinstance(piece.placed, SplineBody):
            return None
        imported = self._checksum(piece)
        if obj and obj.data.get(tags.MESH_CHECKSUM) == imported:
            return None
        if isinstance(piece.placed, Prop):
            if imported not in self._shared:
                self._shared[imported] = self._new_mesh(piece, piece.placed.model.name, imported)
                assign_materials(self._shared[imported], self._materials_of(piece))
            return self._shared[imported]
        return self._new_mesh(piece, name, imported)

    def _checksum(self, piece: Piece) -> str:
        mesh = piece.placed.mesh
        if mesh not in self._checksums:
            arrays = mesh.positions, mesh.triangles, *mesh.attributes.values()
            # Two ways of texturing a model are two meshes, and no turn changes either.
            looks = [look.id for look in piece.looks], piece.look_of_triangle
            parts = (*arrays, *looks) if isinstance(piece.placed, Prop) else (self.frame.turn, *arrays)
            self._checksums[mesh] = f"{checksum(*parts):08x}"
        return self._checksums[mesh]

    def _new_mesh(self, piece: Piece, name: str, imported: str) -> bpy.types.Mesh:
        mesh = piece.placed.mesh
        data = build_mesh(name, mesh, self._attributes(piece))
        if COLOR in mesh.attributes:
            data.color_attributes.render_color_index = data.color_attributes.active_color_index = 0
        if piece.look_of_triangle is not None:
            data.polygons.foreach_set("material_index", piece.look_of_triangle)
        mark_as_imported(data, mesh.positions)
        data[tags.MESH_CHECKSUM] = imported
        return data

    def _attributes(self, piece: Piece) -> dict[str, Array]:
        placed = piece.placed
        attributes = dict(placed.mesh.attributes)
        if DEPTH in attributes and SHORE_DISTANCE not in attributes:
            points, triangles = placed.world_positions, placed.mesh.triangles
            attributes[SHORE_DISTANCE] = estimate_shore_distance(points, triangles, attributes[DEPTH])
        if FLOW in attributes and self.frame.turn:
            flow = np.pad(attributes[FLOW][:, :2], ((0, 0), (0, 1)))
            attributes[FLOW] = transformed(flow, GameFrame(turn=self.frame.turn).matrix)
        return attributes

    def _materials_of(self, piece: Piece) -> list[Material]:
        if isinstance(piece.placed, Ground):
            return ground_materials(piece.placed)
        if isinstance(piece.placed, Prop):
            return list(map(self._scenery_material, piece.placed.model.looks))
        return [self.materials[look.id] for look in piece.looks]

    def _assign(self, data: _Data, piece: Piece) -> None:
        if isinstance(data, bpy.types.Mesh) and data not in self._assigned:
            self._assigned.add(data)
            assign_materials(data, self._materials_of(piece))

    def _new_objects(self) -> dict[Body | Helper, Object]:
        wanted = [
            (piece, name, data)
            for piece, name, data in self.prepared
            if data
            and _key_of(piece) not in self.existing
            and piece.placed.id not in self.overlaps.neighbours
        ]
        # Each new slot makes Blender visit every object, so meshes get theirs before there are objects.
        for piece, _, data in wanted:
            self._assign(data, piece)
        return {
            piece.placed: bpy.data.objects.new(name, data) for piece, name, data in _in_quickest_order(wanted)
        }

    def _commit_piece(self, piece: Piece, data: _Data | None, new: Object | None) -> Object:
        placed = piece.placed
        frame = GameFrame(self.frame.scale) if placed.world == SWATCH_WORLD else self.frame
        matrix = frame.matrix @ placed.matrix
        obj = new or self.existing.get(_key_of(piece))
        if isinstance(placed, SplineBody):
            materials = self._materials_of(piece)
            if obj and update_spline(obj, placed, matrix):
                assign_materials(obj.data, materials)
            else:
                obj = new = build_spline(placed, self._collection_of(piece), matrix, materials[0]).surface
        elif new:
            self._collection_of(piece).objects.link(new)
            new.matrix_basis = Matrix(matrix.tolist())
            if not piece.looks and not isinstance(placed, Ground | Lamp):
                new.display_type, new.hide_render = "WIRE", True
        else:
            if obj is None:
                # A part of an earlier object goes on with its transform, modifiers and materials.
                obj = new = self.overlaps.neighbours[placed.id].copy()
                self._collection_of(piece).objects.link(new)
                new.name = data.name
            if data is None:
                move_with_game(obj, matrix)
            elif isinstance(data, Light) or (isinstance(placed, Prop) and self._is_as_imported(obj.data)):
                move_with_game(obj, matrix)
                self._replaced.add(obj.data)
                obj.data = data
            else:
                swap_mesh(
                    obj,
                    data.copy() if isinstance(placed, Prop) else data,
                    matrix,
                    None if new else self.report,
                )
                self.remeshed.append(obj)
            self._assign(obj.data, piece)
        frame.store(obj)
        obj[tags.MATRIX] = matrix.ravel().tolist()
        store_facts(obj, {**placed.facts, **self._tags(piece), tags.NAME: new and new.name})
        if new and new.modifiers and (design := WaterBody.of(new).design() if tags.KIND in new else None):
            new[tags.DESIGN] = str(checksum(design))
        return obj

    def _tags(self, piece: Piece) -> dict[str, str | int | None]:
        placed = piece.placed
        common = {tags.GAME: self.report.game, tags.WORLD: placed.world, tags.SOURCE: self.source}
        own: dict[str, str | int | None] = (
            {tags.KIND: placed.kind, tags.ID: placed.id, tags.LOD: placed.lod}
            if isinstance(placed, Body)
            else {tags.HELPER: placed.role, tags.HELPER_ID: placed.id}
        )
        return {**own, **common, tags.FORMAT: tags.FORMAT_VERSION}

    def _collection_of(self, piece: Piece) -> Collection:
        placed, child = piece.placed, self.collections.child
        shown = placed.world == self.shown_world or (
            bool(self.options.worlds) and placed.world != SWATCH_WORLD
        )
        key = f"{self.report.game}:{placed.world}".replace("/", " ")
        world = child(self.scene.collection, key, placed.world, shown)
        if not isinstance(placed, Body):
            return child(world, placed.role, _HELPER_COLLECTIONS[placed.role], placed.role not in _HIDDEN)
        hidden = placed.kind in _HIDDEN and self.options.kinds != (placed.kind,)
        kind = child(world, placed.kind, KINDS[placed.kind], not hidden)
        if placed.lod is None:
            return kind
        level = child(kind, str(placed.lod), f"LOD {placed.lod}")
        level[tags.LOD] = placed.lod
        return level


def _in_quickest_order(by_name: list[_Item]) -> list[_Item]:
    """The order in which to make datablocks, which Blender keeps sorted by name.

    It seeks a new one's place by going back 512 from the end and comparing names from there on. So the last
    few hundred are made first, and each of the others then finds its place at once.
    """
    return by_name[: -_MADE_FIRST - 1 : -1] + by_name[:-_MADE_FIRST]


def _key_of(piece: Piece) -> Key:
    return piece.placed.id, piece.placed.lod if isinstance(piece.placed, Body) else None


def _fitted_name(piece: Piece, suffix: str = "") -> str:
    lod = _key_of(piece)[1]
    suffix += "" if lod is None else f" LOD{lod}"
    return piece.placed.name.encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix


def _centre_of(bodies: Sequence[Placed]) -> tuple[float, ...]:
    """The middle of the water in whole metres, at the level of its largest body."""
    corners = np.concatenate([body.bounds for body in bodies])
    x, y, _ = np.round((corners.min(axis=0) + corners.max(axis=0)) / 2)
    return float(x), float(y), float(max(bodies, key=lambda body: body.area).bounds[0, 2])
