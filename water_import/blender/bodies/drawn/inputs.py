"""A group of settings, where it is stored: in the inputs of a modifier or of a group node."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Generic, TypeVar

import bpy

from ....model.settings import declared_settings
from ...data.compat import get_modifier_input, modifier_input_property, set_modifier_input

_Group = TypeVar("_Group")


@dataclass(frozen=True)
class Inputs(Generic[_Group]):
    """Lengths are stored in the scene's units, so that Blender shows them rightly, and given in metres."""

    group: type[_Group]
    owner: Any
    units_per_metre: float

    def read(self) -> _Group:
        values = {}
        for name, setting in declared_settings(self.group).items():
            # A setting that the group lacks has its default. A linked group cannot be given it.
            with suppress(KeyError):
                if self._is_modifier:
                    value = get_modifier_input(self.owner, setting.label)
                else:
                    value = self.owner.inputs[setting.label].default_value
                value = value / self.units_per_metre if setting.unit == "DISTANCE" else value
                values[name] = type(getattr(self.group, name))(value)
        return self.group(**values)

    def rescale(self, ratio: float) -> None:
        replace(self, units_per_metre=self.units_per_metre * ratio).write(self.read())

    def write(self, values: Any) -> None:
        self.change(**asdict(values))

    def change(self, **values: Any) -> None:
        """Set some fields by name."""
        declared = declared_settings(self.group)
        for name, value in values.items():
            setting = declared[name]
            value = value * self.units_per_metre if setting.unit == "DISTANCE" else value
            if self._is_modifier:
                set_modifier_input(self.owner, setting.label, value)
            elif (socket := self.owner.inputs[setting.label]).default_value != value:
                socket.default_value = value

    def ui_property(self, label: str) -> tuple[Any, str]:
        """An input as `UILayout.prop` takes it."""
        if self._is_modifier:
            return modifier_input_property(self.owner, label)
        return self.owner.inputs[label], "default_value"

    @property
    def _is_modifier(self) -> bool:
        return isinstance(self.owner, bpy.types.Modifier)
