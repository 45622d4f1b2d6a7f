"""The settings of waves and bakes, as they are stored in a file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, PointerProperty
from bpy.types import NodeTree, Object, PropertyGroup, Scene

from ...model.settings import declared_settings, setting
from ...simulate.buoyancy import Floater
from ...simulate.collisions import Mooring
from ...simulate.directing import Voyage
from ...simulate.swimming import SwimSettings
from ...simulate.wakes.makers import Maker
from ...simulate.wakes.windows import WakeSettings
from ..data.settings import property_for
from .wave_settings import BodyWaves, settings_of
from .waves import change_waves

#: The name of each kind of bake is that of the objects' settings for it.
FLOATING, SWIMMING = "water_float", "water_swim"
AXES = {"X": (1, 0, 0), "Y": (0, 1, 0), "NEGATIVE_X": (-1, 0, 0), "NEGATIVE_Y": (0, -1, 0)}


@dataclass(frozen=True)
class _Floating:
    samples: int = setting(128, "", "Voxels", "The most boxes that the hull is filled with", limits=(8, 4096))
    ramp: float = setting(
        1.0, "", "Ramp Maximum", "What lift is multiplied by as speed goes from 20 to 50 km/h", limits=(0, 5)
    )
    keep_animation: bool = setting(
        True,
        "",
        "Keep Animation",
        "An animated object keeps its track and heading. Without this it drifts from its start",
    )


@dataclass(frozen=True)
class _Swimming:
    sprint: bool = setting(
        False, "", "Sprint", "Swim at the sprint speed. It can be keyed", can_be_keyed=True
    )


@dataclass(frozen=True)
class _Flow:
    resolution: int = setting(
        256, "", "Resolution", "Cells along the longer side", limits=(8, 2048), soft_max=512
    )
    lead_in: float = setting(
        30.0, "", "Lead-in", "Seconds of flow before the first frame", limits=(0, 36_000), soft_max=300
    )
    animated: bool = setting(
        False, "", "Animated", "Store the scene's frame range, and not just one steady state"
    )
    frame_step: int = setting(
        4, "", "Frame Step", "Store every so many frames, and blend between them", limits=(1, 1000)
    )
    manning: float = setting(
        0.03, "", "Roughness", "Manning's n: 0.012 is concrete, 0.05 a stony stream", limits=(0, 1)
    )
    assumed_depth: float = setting(
        1.5, "", "Assumed Depth", "In metres, where no ground is known", limits=(0.01, 1000)
    )


def values_for(declaring: type, stored: PropertyGroup) -> dict[str, Any]:
    """The stored values of the settings that a dataclass declares."""
    return {name: getattr(stored, name) for name in declared_settings(declaring)}


def _declared(*classes: type, **more: Mapping[str, Any]) -> dict[str, Any]:
    found = (item for cls in classes for item in declared_settings(cls).items())
    return {name: property_for(declared, **more.get(name, {})) for name, declared in found}


def _view_of_waves(field: str) -> dict[str, Any]:
    """The waves' settings are kept on their node group, which is written anew when one changes."""

    def read(self: PropertyGroup) -> Any:
        return getattr(settings_of(self.id_data), field)

    def write(self: PropertyGroup, value: Any) -> None:
        change_waves(self.id_data, replace(settings_of(self.id_data), **{field: value}))

    return {"get": read, "set": write}


def _choice(name: str, *items: tuple[str, str, str], **more: Any) -> Any:
    return EnumProperty(name=name, items=items, options=set(), **more)


def _forward(description: str, default: str) -> Any:
    items = ((axis, axis.replace("NEGATIVE_", "-"), "") for axis in AXES)
    return _choice("Forward", *items, description=description, default=default)


def _other_object(name: str, description: str) -> Any:
    return PointerProperty(
        type=Object, name=name, description=description, poll=lambda self, obj: obj != self.id_data
    )


_FLOAT = _declared(Floater, Voyage, Mooring, _Floating) | {
    "method": _choice(
        "Method",
        ("AUTO", "Automatic", "Its pontoons if it has any, and else voxels"),
        ("VOXELS", "Voxels", "Fill the hull with boxes. Suits any shape"),
        ("PONTOONS", "Pontoons", "Its own spheres, or fitted ones if it has none"),
        ("UNREAL", "Unreal Pontoons", "Spheres under Unreal's force law"),
    ),
    "hull": PointerProperty(
        type=Object,
        name="Hull",
        description="A mesh to displace water in place of the object's own, such as a boat without its mast",
        poll=lambda self, obj: getattr(obj, "type", "") == "MESH",
    ),
    "ballast": FloatVectorProperty(
        name="Centre of Mass",
        description="From the middle of the hull, along the object's axes. Lower it if the boat capsizes",
        subtype="TRANSLATION",
        options=set(),
    ),
    "forward": _forward("The axis of the bow", "X"),
    "target": _other_object("Target", "A curve to follow or an object to go after"),
    "mooring": _other_object("Mooring", "An object that it is tied to. One that moves tows it"),
}
_SWIM = _declared(SwimSettings, _Swimming, drag={"precision": 4}) | {
    "target": _other_object(
        "Target", "A curve to follow or an object to go after. Without one it follows its own animation"
    ),
    "forward": _forward("The way it faces", "NEGATIVE_Y"),
}
_FLOW = _declared(_Flow, manning={"precision": 3}) | {
    "area": _other_object(
        "Area", "An object whose bounds the grid covers, in place of the selected water and the sources"
    ),
    "quality": _choice(
        "Quality",
        ("DRAFT", "Draft", "First order: quick, with soft fronts"),
        ("FINAL", "Final", "Second order: sharp fronts and eddies, in about three times as long"),
    ),
    "borders": _choice(
        "Borders",
        ("OPEN", "Open", "Water runs off the grid. Rivers stay fed, and seas keep their level"),
        ("WALLS", "Walls", "Only sources and drains change how much water there is"),
    ),
}
_WAVES = _declared(BodyWaves, **{name: _view_of_waves(name) for name in declared_settings(BodyWaves)})

_GROUPS = [
    (owner, name, type(name.replace("water", "WATER_PG"), (PropertyGroup,), {"__annotations__": properties}))
    for owner, name, properties in (
        (NodeTree, "water_waves", _WAVES),
        (Object, FLOATING, _FLOAT),
        (Object, SWIMMING, _SWIM),
        (Object, "water_wake", _declared(Maker)),
        (Scene, "water_wakes", _declared(WakeSettings)),
        (Scene, "water_flow", _FLOW),
    )
]


def register() -> None:
    """Register the properties that the bakes need. The buttons and panels are `ui`'s."""
    for owner, name, group in _GROUPS:
        bpy.utils.register_class(group)
        setattr(owner, name, PointerProperty(type=group))


def unregister() -> None:
    for owner, name, group in _GROUPS:
        delattr(owner, name)
        bpy.utils.unregister_class(group)
