"""Plain values as custom properties."""

from collections.abc import Mapping
from typing import Any

from bpy.types import ID

from ...model.text import one_line


def store_facts(block: ID, facts: Mapping[str, Any]) -> None:
    """Keep plain values as custom properties."""
    for name, value in storable_facts(facts).items():
        block[name] = value


def storable_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _storable(value) for name, value in facts.items() if value is not None}


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, int) and abs(value) >= 2**31:
        return str(value)
    # The FBX exporter takes any three values for a vector, and fails unless they are floats.
    if isinstance(value, tuple | list) and len(value) == 3:
        return "; ".join(value) if isinstance(value[0], str) else [float(part) for part in value]
    return value
