"""A setting is a dataclass field, declared once. Flags, properties and node inputs are made from it."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Setting:
    """How a field is shown. A lake's `label` names a node input in users' files: never change one."""

    default: Any
    panel: str
    label: str
    help: str
    #: `DISTANCE`, `ANGLE`, `FACTOR`, or empty for a plain value.
    unit: str = ""
    limits: tuple[float, float] = (-1e9, 1e9)
    #: Where dragging the value stops, if that is before its limit.
    soft_max: float | None = None
    choices: tuple[str, ...] = ()
    can_be_keyed: bool = False
    #: A flag is the name unless given; a true default gets `--no-`, and `()` takes several.
    flag: str = ""
    metavar: str | tuple[str, ...] = ""
    #: The type of its numbers, where the default is None.
    number: type = float
    #: Whether a source is opened by it, so that the dialog must list the worlds again.
    reopens: bool = False
    #: Whether a world keeps it, for later imports that do not state it.
    is_remembered: bool = False


def setting(default: _Value, panel: str, label: str, text: str, **details: Any) -> _Value:
    return field(default=default, metadata={"setting": Setting(default, panel, label, text, **details)})


def length(default: float, panel: str, label: str, text: str, least: float = 0.0) -> float:
    return setting(default, panel, label, text, unit="DISTANCE", limits=(least, 1e6))


def factor(default: float, panel: str, label: str, text: str, least: float = 0.0) -> float:
    return setting(default, panel, label, text, unit="FACTOR", limits=(least, 1.0))


def declared_settings(group: type) -> dict[str, Setting]:
    return {item.name: item.metadata["setting"] for item in fields(group) if item.metadata}
