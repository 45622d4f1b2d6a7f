"""Give ground its plants: our own kinds, the artist's collection, or a game's grass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Collection, Material, Mesh, Object, Scene

from .... import model
from ....model import UsageError, tags
from ....model.mesh import joined
from ....model.plants import BARE, PLANTS, SOFT, TURF, Habitat
from ....model.settings import declared_settings
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.meshes import build_mesh
from ...data.objects import collection_of, is_local, new_object
from ...data.stamps import sign
from ...materials.plants import grass_material, pebble_material, reed_material
from ...nodes.modifiers import add_modifier, modifier_of
from ...water import door, role_of, units_per_metre
from ...water.record import world_of
from ...water.roles import has_shape
from . import models
from .beds import bed_of, bed_of_world, beds_for, plants_in
from .scatter_nodes import BED_INPUT, COLLECTION_INPUT, SCATTER, VARIANT

#: On a scatter: which of our kinds it is, and the values that we gave its modifier, by their labels.
_KIND, _GIVEN = "water_plants", "water_plants_given"
_VARIANTS = 4
_LABELS = {name: one.label for name, one in declared_settings(Habitat).items()}


@dataclass(frozen=True)
class _Kind:
    shape: Callable[[np.random.Generator], model.Mesh]
    material: Callable[[], Material]
    habitat: Habitat


# fmt: off
KINDS = {
    "Grass": _Kind(models.grass, grass_material, Habitat(
        lowest=0.08, cover=TURF, patches=0.05, density=4, near=20, far_width=3, height_variety=0.4,
        lean=0.8)),
    "Reeds": _Kind(models.reeds, reed_material, Habitat(
        lowest=-0.5, highest=0.2, most_slope=30, cover=SOFT, patches=0.5, density=3.5, near=40, far_width=2.5,
        height_variety=0.25)),
    "Pebbles": _Kind(models.pebbles, pebble_material, Habitat(
        lowest=-0.7, highest=0.9, most_slope=30, cover=BARE, patches=0.5, density=5, near=14, far_width=2,
        height_variety=0.5, width_variety=0.5, lean=1)),
}
# fmt: on


def scatter(
    scene: Scene, grounds: Sequence[Object], collection: Collection | None = None, **chosen: float
) -> list[Object]:
    """Give ground our kinds, or a collection's objects. `chosen` are fields of `Habitat`.

    A kind that the ground has already stays as the artist has set it, apart from what is chosen.
    """
    if collection:
        _check(collection, grounds)
    found = []
    for bed, ground in beds_for(scene, grounds).items():
        growing = [obj for obj in plants_in(scene) if bed_of(obj) == bed]
        for name in [collection.name] if collection else KINDS:
            alike = [obj for obj in growing if _is_kind(obj, name, collection)]
            found += alike or [_new_plants(name, collection, bed, ground)]
    for obj in found:
        for name, value in chosen.items():
            set_modifier_input(modifier_of(obj, SCATTER), _LABELS[name], value)
    return found


def remove_plants(scene: Scene, beds: Sequence[Object]) -> set[Object]:
    """Remove what `scatter` made on these beds. Returns those that the artist has changed, which stay."""
    ours = [obj for obj in plants_in(scene) if _KIND in obj and bed_of(obj) in beds]
    adjusted = {
        obj for obj in ours if adjusted_inputs(obj) - {_LABELS[name] for name in ("amount", "size", "seed")}
    }
    return adjusted | door.remove([obj for obj in ours if obj not in adjusted])


def sow_imported(scene: Scene, habitats: Mapping[Object, Habitat]) -> None:
    """Have imported models grow on the ground of their worlds. An input that the artist has set stays."""
    for obj, habitat in habitats.items():
        is_new = _GIVEN not in obj
        if is_local(obj) and (is_new or modifier_of(obj, SCATTER)):
            _sow(obj, habitat, bed_of(obj) or bed_of_world(scene, world_of(obj)))


def _check(collection: Collection, grounds: Sequence[Object]) -> None:
    members = list(collection.all_objects)
    if not any(map(has_shape, members)):
        raise UsageError("it holds nothing that could be strewn", place=collection.name)
    if other := next((obj for obj in members if obj in grounds or role_of(obj) not in ("", "scenery")), None):
        cause = f"it holds {other.name}; put the plants and stones into a collection of their own"
        raise UsageError(cause, place=collection.name)


def _is_kind(obj: Object, name: str, collection: Collection | None) -> bool:
    if collection:
        return get_modifier_input(modifier_of(obj, SCATTER), COLLECTION_INPUT) == collection
    return obj.get(_KIND) == name


def _new_plants(name: str, collection: Collection | None, bed: Object, ground: Object) -> Object:
    if collection:
        data, habitat = bpy.data.meshes.new(name), _habitat_of(collection, units_per_metre(ground))
    else:
        data, habitat = _mesh_of(name, KINDS[name]), KINDS[name].habitat
    obj = new_object(f"{ground.name} {name}", data, collection_of(ground))
    obj[tags.HELPER], obj[tags.FORMAT], obj[_KIND] = PLANTS, tags.FORMAT_VERSION, "" if collection else name
    obj[tags.SCALE] = units_per_metre(ground)
    _sow(obj, replace(habitat, group=name), bed)
    set_modifier_input(modifier_of(obj, SCATTER), COLLECTION_INPUT, collection)
    sign(obj, data)
    return obj


def _habitat_of(collection: Collection, unit: float) -> Habitat:
    """The habitat that suits a collection's models.

    Trees must stand further apart than flowers, and are seen from further away.
    """
    widths = [max(obj.dimensions.xy) / unit for obj in collection.all_objects if has_shape(obj)]
    width = max(float(np.mean(widths)), 0.2)
    return Habitat(density=min(0.15 / width**2, 2.0), near=float(np.clip(40 * width, 15, 150)), patches=0.3)


def _mesh_of(name: str, kind: _Kind) -> Mesh:
    shapes = [kind.shape(np.random.default_rng(seed)) for seed in range(_VARIANTS)]
    whole = joined(shapes)
    variants = np.repeat(np.arange(_VARIANTS), [len(shape.positions) for shape in shapes])
    data = build_mesh(name, whole, {**whole.attributes, VARIANT: variants})
    data.materials.append(kind.material())
    return data


def _sow(obj: Object, habitat: Habitat, bed: Object) -> None:
    modifier = modifier_of(obj, SCATTER) or add_modifier(obj, "Scatter", SCATTER.tree(), {})
    adjusted, given = adjusted_inputs(obj), dict(obj.get(_GIVEN, {}))
    for name, label in _LABELS.items():
        if label not in adjusted:
            set_modifier_input(modifier, label, getattr(habitat, name))
            given[label] = get_modifier_input(modifier, label)
    obj[_GIVEN] = given
    set_modifier_input(modifier, BED_INPUT, bed)


def adjusted_inputs(obj: Object) -> set[str]:
    """The labels of the inputs that the artist has set."""
    if not (modifier := modifier_of(obj, SCATTER)):
        return set()
    return {
        label for label, value in obj.get(_GIVEN, {}).items() if get_modifier_input(modifier, label) != value
    }
