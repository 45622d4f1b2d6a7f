"""The links that a body's nodes cannot keep themselves: to its kind, duplicates and deleted objects."""

from collections import defaultdict
from collections.abc import Sequence

import bpy
from bpy.types import Object, Scene

from ....model import tags
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.objects import collection_of, is_local, make_single_user, original_among, remove_objects
from ...nodes.modifiers import add_modifier, ensure_input, modifier_of, update_groups
from ...water import WaterBody, with_role
from ...water.census import notable
from ...water.identity import disown
from ...water.ledger import before_undo
from ...water.removing import remove_with_parts
from ...water.scene import exclusion_collection
from .authoring import release_curve
from .body import CARVING_GROUP, DrawnBody
from .layers import link_layers
from .nodes.layers import LAYER
from .nodes.settings import UNIT_INPUT
from .physics import HULL, collision_of, follow_shape
from .terrain import set_terrains

#: For a curve, the terrains that it carved and its place among their modifiers, by session ids.
_lifted: dict[int, dict[int, int]] = {}


def listed_curves(scene: Scene, kind: type[DrawnBody]) -> bpy.types.Collection | None:
    """An unlinked collection of a kind's curves. Lakes see each other by it, and deleted ones stay in it."""
    return scene.get(_list_key(kind))


def _list_key(kind: type[DrawnBody]) -> str:
    return f"water_{kind.role}s"


def update_links(scene: Scene, bodies: list[WaterBody]) -> None:
    for kind in DrawnBody.drawn_kinds():
        if listed_curves(scene, kind) or with_role(notable(scene), kind.role):
            _update_kind(scene, kind)


def _update_kind(scene: Scene, kind: type[DrawnBody]) -> None:
    for curve in list(filter(_is_deleted, getattr(listed_curves(scene, kind), "objects", ()))):
        _lift_carving(kind, curve)
        remove_body(kind, curve, keep_own_curve=False)
    _separate_duplicates(scene, kind)
    bodies = [body for body in kind.all_in(scene) if is_local(body.handle)]
    curves = [obj for obj in with_role(notable(scene), kind.role) if is_local(obj) and kind.is_curve(obj)]
    _list_curves(scene, kind, curves)
    for curve in curves:
        _restore_carving(kind, curve)
    for body in bodies:
        update_groups([body.curve_modifier], kind.curve_group, own_copy=True)
        for name, value in dict(body.handle.pop(tags.PENDING_INPUTS, {})).items():
            set_modifier_input(body.curve_modifier, name, value)
        update_groups([body.surface_modifier], kind.surface_group)
        for group in (kind.bank_group, LAYER):
            update_groups(body.carving.nodes, group)
        link_layers(body)
        ensure_input(body.surface_modifier, "Exclusions", exclusion_collection(scene))
        if any(_is_deleted(terrain, [body]) for terrain in body.terrains):
            set_terrains(body, [terrain for terrain in body.terrains if not _is_deleted(terrain, [body])])
        _follow_scale(body)


def _is_deleted(obj: Object, bodies: Sequence[DrawnBody] = ()) -> bool:
    """Whether the artist has deleted an object.

    Blender keeps it alive for our modifiers and lists. One in a collection outside any scene is in use.
    """
    lists = {listed_curves(scene, kind) for scene in bpy.data.scenes for kind in DrawnBody.drawn_kinds()}
    lists |= {get_modifier_input(body.surface_modifier, "More Terrain") for body in bodies}
    return lists.issuperset(obj.users_collection)


def _follow_scale(body: DrawnBody) -> None:
    """Rescale a body's settings when the scene's units change, so that they keep their size in metres."""
    ratio = body.units_per_metre * get_modifier_input(body.curve_modifier, UNIT_INPUT)
    if abs(ratio - 1) > 1e-5:
        for inputs in (body.water_inputs, body.bank_inputs, *body.layer_inputs):
            inputs.rescale(ratio)
        set_modifier_input(body.curve_modifier, UNIT_INPUT, 1 / body.units_per_metre)


def _list_curves(scene: Scene, kind: type[DrawnBody], curves: list[Object]) -> None:
    # A copied scene starts out with the list of the scene it was copied from.
    own = listed_curves(scene, kind)
    if not own or any(other != scene and listed_curves(other, kind) == own for other in bpy.data.scenes):
        own = scene[_list_key(kind)] = bpy.data.collections.new(f"{kind.curve_group.name}s")
    for curve in set(own.objects) - set(curves):
        own.objects.unlink(curve)
    for curve in set(curves) - set(own.objects):
        own.objects.link(curve)
        before_undo(_take_back_listing, curve)


def _separate_duplicates(scene: Scene, kind: type[DrawnBody]) -> None:
    """Whichever part of a body was duplicated, the copy becomes a whole one with settings of its own."""
    surfaces, sharing = defaultdict(list), defaultdict(list)
    for body in kind.all_in(scene):
        surfaces[body.handle].append(body.surface)
    for curve, found in surfaces.items():
        for surface in filter(is_local, set(found) - {original_among(found)}):
            copy = _copy_of(curve)
            make_single_user(copy)
            _attach(kind, surface, copy)
    for curve in filter(kind.is_curve, filter(is_local, with_role(bpy.data.objects, kind.role))):
        sharing[curve[CARVING_GROUP]].append(curve)
    for curves in (group for group in sharing.values() if len(group) > 1):
        first = original_among(list(filter(kind.of, curves)) or curves)
        for curve in curves:
            if curve != first and scene in curve.users_scene:
                _make_independent(kind, curve, first)


def _copy_of(obj: Object) -> Object:
    copy = obj.copy()
    collection_of(obj).objects.link(copy)
    disown(copy)
    return copy


def _attach(kind: type[DrawnBody], surface: Object, curve: Object) -> DrawnBody:
    surface.parent, surface.matrix_parent_inverse = curve, surface.matrix_parent_inverse.copy()
    set_modifier_input(modifier_of(surface, kind.surface_group), kind.role.title(), curve)
    return kind(surface)


def _make_independent(kind: type[DrawnBody], curve: Object, first: Object) -> None:
    if not kind.of(curve) and (original := kind.of(first)):
        _attach(kind, _copy_of(original.surface), curve)
    if body := kind.of(curve):
        make_single_user(body.surface)
    own = modifier_of(curve, kind.curve_group)
    own.node_group, curve[CARVING_GROUP] = own.node_group.copy(), curve[CARVING_GROUP].copy()
    for modifier in kind.carvings_of(curve):
        modifier.node_group = curve[CARVING_GROUP]
    terrains = [modifier.id_data for modifier in kind.carvings_of(first)]
    # A copied scene has terrains of its own, which came with their carving.
    shared = [terrain for terrain in terrains if set(terrain.users_scene) & set(curve.users_scene)]
    _lifted[curve.session_uid] = {terrain.session_uid: len(terrain.modifiers) for terrain in shared}


def _lift_carving(kind: type[DrawnBody], curve: Object) -> None:
    places = _lifted.setdefault(curve.session_uid, {})
    for modifier in kind.carvings_of(curve):
        terrain = modifier.id_data
        places[terrain.session_uid] = terrain.modifiers.find(modifier.name)
        terrain.modifiers.remove(modifier)


def _restore_carving(kind: type[DrawnBody], curve: Object) -> None:
    """Give a curve the carving that waits for it, after an undo or a duplication."""
    if (places := _lifted.pop(curve.session_uid, None)) is None:
        return
    body, carved = kind.of(curve), [modifier.id_data for modifier in kind.carvings_of(curve)]
    for terrain in filter(is_local, body.terrains if body else bpy.data.objects):
        if terrain.session_uid in places and terrain not in carved:
            carving = add_modifier(
                terrain, (body or curve).name, curve[CARVING_GROUP], {kind.role.title(): curve}
            )
            carving.show_in_editmode = False
            last = len(terrain.modifiers) - 1
            terrain.modifiers.move(last, min(places[terrain.session_uid], last))
            before_undo(_take_back_carving, curve)


def _take_back_carving(curve: Object) -> None:
    for kind in DrawnBody.drawn_kinds():
        _lift_carving(kind, curve)


def _take_back_hulls(curve: Object) -> None:
    if (body := DrawnBody.of(curve)) and (root := collision_of(body)):
        remove_objects(body.helpers(HULL))
        root.pop(tags.MADE_FROM, None)


def _take_back_listing(curve: Object) -> None:
    lists = {listed_curves(scene, kind) for scene in bpy.data.scenes for kind in DrawnBody.drawn_kinds()}
    for listed in lists.intersection(curve.users_collection):
        listed.objects.unlink(curve)


def follow_shapes(scene: Scene, bodies: list[WaterBody]) -> None:
    for body in (body for body in bodies if isinstance(body, DrawnBody)):
        if follow_shape(body):
            before_undo(_take_back_hulls, body.handle)


def remove_body(kind: type[DrawnBody], curve: Object, keep_own_curve: bool = True) -> None:
    """Delete a body with its helpers, and undo its carving. A curve of the artist's is a plain one again."""
    for modifier in kind.carvings_of(curve):
        modifier.id_data.modifiers.remove(modifier)
    surfaces = [obj for obj in bpy.data.objects if kind.curve_of(obj) == curve]
    if keep_own_curve and tags.OWN_CURVE in curve:
        release_curve(curve)
        remove_with_parts(surfaces, emptied=[curve])
    else:
        remove_with_parts([*surfaces, curve])
