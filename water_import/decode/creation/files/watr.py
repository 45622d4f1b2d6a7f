"""The fields of a water type (WATR)."""

import struct

from ..profiles.profile import WaterLayout
from .plugin import Plugin
from .records import Fields, numbers, text

#: Larger values would overflow the 32-bit floats of a material.
MAX_VALUE = 1e9
Value = float | tuple[float, ...]
_TEXTURES = {b"NAM2": "layer1", b"NAM3": "layer2", b"NAM4": "layer3", b"NAM5": "flow"}


def read_values(layout: WaterLayout, fields: Fields) -> tuple[dict[str, Value], list[str]]:
    """The record's values by the editor's names, and the names of those left out as NaN or too large."""
    visual = fields.get(b"DNAM", b"")
    values: dict[str, Value] = {}
    for start, names in layout.runs.items():
        for offset, name in zip(range(start, len(visual) - 3, 4), names, strict=False):
            is_color = name.endswith("Color")
            values[name] = tuple(visual[offset : offset + 3]) if is_color else _float_at(visual, offset)
    values |= {name: bool(visual[at]) for at, name in layout.switches.items() if at < len(visual)}
    if fields.get(b"ANAM"):
        values["Opacity"] = fields[b"ANAM"][0]
    for tag, name in ((b"NAM0", "Linear Velocity"), (b"NAM1", "Angular Velocity")):
        values[name] = numbers(fields, tag, "<3f", (0.0, 0.0, 0.0))
    broken = [name for name, value in values.items() if not _is_in_range(value)]
    values = {name: value for name, value in values.items() if name not in broken}
    return values | {name: value for name, value in layout.short_form.items() if name not in values}, broken


def read_flags(layout: WaterLayout, fields: Fields) -> dict[str, object]:
    """The flags by name. An unused field that holds more than zeros is kept, in hexadecimal."""
    flags = int.from_bytes(fields.get(b"FNAM", b"")[:1], "little")
    facts: dict[str, object] = {name: bool(flags & bit) for name, bit in layout.flags.items()}
    for tag, name in layout.numbers.items():
        if len(fields.get(tag, b"")) >= 2:
            (facts[name],) = numbers(fields, tag, "<H")
    unused = {f"unused_{text(tag).lower()}": fields.get(tag, b"")[:64] for tag in layout.unused}
    return facts | {"flags": flags} | {name: field.hex() for name, field in unused.items() if any(field)}


def read_texture_paths(plugin: Plugin, fields: list[tuple[bytes, bytes]]) -> dict[str, str]:
    """The paths by slot. Older records list the three layers as repeated NNAM fields."""
    old = (plugin.text(field) for tag, field in fields if tag == b"NNAM")
    paths = dict(zip(("layer1", "layer2", "layer3"), old, strict=False))
    paths |= {_TEXTURES[tag]: plugin.text(field) for tag, field in fields if tag in _TEXTURES and text(field)}
    return {slot: path for slot, path in paths.items() if path}


def _float_at(data: bytes, offset: int) -> float:
    return struct.unpack_from("<f", data, offset)[0]


def _is_in_range(value: Value) -> bool:
    return all(abs(number) <= MAX_VALUE for number in (value if isinstance(value, tuple) else (value,)))
