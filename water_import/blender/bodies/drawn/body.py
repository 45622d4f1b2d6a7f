"""A body of water that is built from a curve."""

from collections.abc import Iterable
from dataclasses import astuple
from itertools import chain
from typing import Any, ClassVar, Self

import bpy
import numpy as np
from bpy.types import MaterialSlot, NodesModifier, NodeTree, Object, Scene
from mathutils import Matrix

from ....model import Array, Mesh, tags
from ....model.lake import Layer
from ...data.compat import get_modifier_input
from ...data.meshes import read_attribute
from ...nodes import NodeGroup
from ...nodes.modifiers import modifier_of, modifiers_given, modifiers_of, nodes_of
from ...water import WaterBody, with_role
from ...water.census import notable
from .inputs import Inputs
from .nodes.layers import LAYER

#: On the curve: the node group that carves this body into each of its terrains.
CARVING_GROUP = "water_carving"
#: By a curve's session id, where its surface was last found. It only saves a search.
_surface_names: dict[int, str] = {}


def _last_surface(curve: Object) -> list[Object]:
    found: Object | None = bpy.data.objects.get((_surface_names.get(curve.session_uid, ""), None))
    return [found] if found else []


class DrawnBody(WaterBody):
    """Positions are in the scene's coordinates and units. Settings are in metres."""

    has_skirt = True

    #: Its `water_kind`, and its curve's role. In title case the role names the input that takes the curve.
    kind: ClassVar[str]
    role: ClassVar[str] = ""
    #: Whether its water cannot be tilted.
    is_level: ClassVar[bool] = False
    #: The modifiers of the curve, the surface, the terrains and the navigation sheet, and the carving's node.
    curve_group: ClassVar[NodeGroup]
    surface_group: ClassVar[NodeGroup]
    carving_group: ClassVar[NodeGroup]
    navigation_group: ClassVar[NodeGroup]
    bank_group: ClassVar[NodeGroup]
    #: The dataclasses of the settings on the curve's modifier and on the bank's node.
    water_settings: ClassVar[type]
    bank_settings: ClassVar[type]

    @classmethod
    def drawn_kinds(cls) -> list[type[Self]]:
        return [kind for kind in cls.kinds if issubclass(kind, cls) and kind.role]

    @classmethod
    def curve_of(cls, obj: Object) -> Object | None:
        """The curve that a surface is built from, if it is of this kind and has one."""
        for modifier in modifiers_of(obj, cls.surface_group) if obj.type == "MESH" else ():
            curve = get_modifier_input(modifier, cls.role.title())
            if curve and curve.type == "CURVE" and cls.is_curve(curve):
                return curve
        return None

    @classmethod
    def is_curve(cls, obj: Object) -> bool:
        return bool(modifiers_of(obj, cls.curve_group) and obj.get(CARVING_GROUP))

    @classmethod
    def kind_of_dry(cls, obj: Object | None) -> type[Self] | None:
        """The kind of a curve that still carves, but whose water was deleted or converted to a mesh."""
        return next(
            (kind for kind in cls.drawn_kinds() if obj and kind.is_curve(obj) and not kind.of(obj)), None
        )

    @classmethod
    def carvings_of(cls, curve: Object) -> list[NodesModifier]:
        return modifiers_given(cls.carving_group, cls.role.title(), curve)

    @classmethod
    def find(cls, obj: Object) -> Self | None:
        while obj is not None and cls.role:
            if cls.curve_of(obj):
                return cls(obj)
            if modifiers_of(obj, cls.curve_group):
                others = chain(_last_surface(obj), bpy.data.objects)
                if surface := next((other for other in others if cls.curve_of(other) == obj), None):
                    _surface_names[obj.session_uid] = surface.name
                return cls(surface) if surface else None
            obj = obj.parent if tags.HELPER in obj and tags.MATRIX not in obj else None
        return None

    @classmethod
    def all_in(cls, scene: Scene) -> list[Self]:
        kinds = {kind.kind: kind for kind in cls.drawn_kinds()}
        found = ((kinds.get(obj.get(tags.KIND)), obj) for obj in notable(scene))
        return [kind(obj) for kind, obj in found if kind and kind.curve_of(obj)]

    @property
    def handle(self) -> Object:
        return self.curve_of(self.surface)

    @property
    def look_slots(self) -> list[MaterialSlot]:
        """The further slots hold a river's falls and joins, or are the artist's."""
        return self.surface.material_slots[:1]

    @property
    def curve_input(self) -> dict[str, Object]:
        """What ties a modifier to this body."""
        return {self.role.title(): self.handle}

    @property
    def curve_modifier(self) -> NodesModifier:
        return modifier_of(self.handle, self.curve_group)

    @property
    def surface_modifier(self) -> NodesModifier:
        return modifier_of(self.surface, self.surface_group)

    @property
    def carving(self) -> NodeTree:
        return self.handle[CARVING_GROUP]

    @property
    def carving_modifiers(self) -> list[NodesModifier]:
        return self.carvings_of(self.handle)

    @property
    def water_inputs(self) -> Inputs[Any]:
        return Inputs(self.water_settings, self.curve_modifier, self.units_per_metre)

    @property
    def bank_inputs(self) -> Inputs[Any]:
        return Inputs(self.bank_settings, nodes_of(self.carving, self.bank_group)[0], self.units_per_metre)

    @property
    def layer_inputs(self) -> list[Inputs[Layer]]:
        """The inputs of its layers, in the order in which they paint."""
        layers, linked, node = nodes_of(self.carving, LAYER), [], self.bank_inputs.owner
        while links := node.outputs and node.outputs[0].links:
            node = links[0].to_node
            linked.append(node)
        return [Inputs(Layer, node, self.units_per_metre) for node in linked if node in layers]

    @property
    def layers(self) -> tuple[Layer, ...]:
        return tuple(layer.read() for layer in self.layer_inputs)

    @property
    def cuts_exclusions(self) -> bool:
        return self.water_inputs.read().cut_exclusions

    def cut_exclusions(self, cut: bool) -> None:
        self.water_inputs.change(cut_exclusions=cut)

    @property
    def curve_matrix(self) -> Matrix:
        return self._evaluated_curve().matrix_world.copy()

    @property
    def origin(self) -> Array:
        return np.array(self.curve_matrix.translation, float)

    @property
    def terrains(self) -> list[Object]:
        """The ground under it, whether that is carved or not."""
        first, more = (
            get_modifier_input(self.surface_modifier, name) for name in ("Terrain", "More Terrain")
        )
        return [obj for obj in (first, *(more.all_objects if more else ())) if obj]

    def helpers(self, role: str) -> list[Object]:
        return with_role(self.handle.children_recursive, role)

    def wire(self, names: Iterable[str]) -> dict[str, Array]:
        """Those of these attributes that the curve has after its modifier."""
        curve = self._evaluated_curve()
        mesh = curve.to_mesh()
        try:
            read = {name: read_attribute(mesh, name) for name in names} if mesh else {}
        finally:
            curve.to_mesh_clear()
        return {name: values for name, values in read.items() if values is not None}

    def _evaluated_curve(self) -> Object:
        return self.handle.evaluated_get(bpy.context.evaluated_depsgraph_get())

    def plain_settings(self) -> list[object]:
        """For `design`: its settings as rounded values, and how much has been added to it."""
        settings = (self.water_inputs.read(), self.bank_inputs.read(), *self.layers)
        values = [f"{v:.4g}" if isinstance(v, float) else v for part in settings for v in astuple(part)]
        return [*values, len(self.terrains), len(self.surface.modifiers)]

    def warnings(self) -> list[str]:
        """What is wrong with it that does not keep it from being baked or exported."""
        raise NotImplementedError

    def footprint(self) -> Array:
        """Points (n, 2) that outline it from above. A `WaterError` if it fails its `check`."""
        raise NotImplementedError

    def bounds(self) -> Array:
        """Its lowest and highest corner, from the bed up to the highest wave."""
        raise NotImplementedError

    def collision_fingerprint(self) -> str:
        """Changes when its hulls do, and not with its place."""
        raise NotImplementedError

    # These three are on the world's axes, about its origin, and without waves.
    def hulls(self) -> list[Mesh]:
        """Convex solids that fill the water from its bed up."""
        raise NotImplementedError

    def open_water(self) -> Mesh:
        """The surface up to the waterline."""
        raise NotImplementedError

    def exact_surface(self) -> Mesh:
        """The surface with its skirt and UVs."""
        raise NotImplementedError


def drawn_in(scene: Scene) -> list[DrawnBody]:
    return DrawnBody.all_in(scene)
