"""Material, TextureSet and MaterialTemplate bodies."""

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...model import DamagedDataError
from ..anvil import class_id
from ..anvil.models import UVRule
from ..binary import Reader

DIFFUSE_SLOT, NORMAL_SLOT, HEIGHT_SLOT, MASK_SLOT, OPACITY_SLOT, SLOTS = 0, 1, 3, 7, 18, 19
#: The method of a record that stands for a slot of a TextureSet. The others mean the template's default.
FROM_SET = 0
#: What a template binds: a texture to a register, and the others to a row of constants.
TEXTURE, SCALAR, VECTOR, UV_TRANSFORM = (0, 3), (1, 0), (1, 2), (3, 6)

_FIRST_REGISTER = 75
_LARGEST_VALUE = 1e6
#: By a property's class and type: what it is, and the size of its payload.
_PROPERTIES = {
    (0, 7): (None, 4),
    (0, 10): (SCALAR, 4),
    (0, 13): (VECTOR, 16),
    (0x7D08460D, 19): (TEXTURE, 45),
    (0xC52E2125, 19): (UV_TRANSFORM, 47),
    (0xECE5D96C, 19): (None, 36),
    (0xBC0F16F5, 19): (None, 45),
}
#: By an operator's class: what default it holds, that one's size, where it lies, and whether behind a pin.
_OPERATORS = {
    0xA4755364: (SCALAR, 4, 31, False),
    0x649730E3: (VECTOR, 16, 31, False),
    0xEADF9820: (UV_TRANSFORM, 47, 26, True),
    0x5EF9EA65: (TEXTURE, 45, 166, True),
}
_PIN_SIZES = {3: 21, 2: 29, 5: 29}
_BINDING = struct.pack("<I", 0x92D220DD)
_LABEL = struct.pack("<8xI", 0xD933DB50)
#: A shader has at most 4,096 rows of constants and 128 textures.
_MOST_BINDINGS = 8192


class TextureRecord(NamedTuple):
    """Several can share a key, and then only their method and slot tell them apart."""

    key: int
    method: int
    slot: int
    texture_set: int = 0
    texture: int = 0


@dataclass(frozen=True)
class Values:
    """Properties by their keys. One that is not a usable number is left out."""

    floats: dict[int, float] = field(default_factory=dict)
    vectors: dict[int, tuple[float, ...]] = field(default_factory=dict)
    uv_rules: dict[int, UVRule] = field(default_factory=dict)
    textures: list[TextureRecord] = field(default_factory=list)

    def add(self, key: int, kind: tuple[int, int] | None, payload: bytes) -> None:
        if kind == TEXTURE:
            self.textures.append(TextureRecord(key, *struct.unpack("<13x2I6xQ2xQ", payload)))
        elif kind == SCALAR and (numbers := _usable("<f", payload)):
            self.floats[key] = numbers[0]
        elif kind == VECTOR and (numbers := _usable("<3f4x", payload)):
            self.vectors[key] = numbers
        elif kind == UV_TRANSFORM and (numbers := _usable("<12x4f8xf7x", payload)):
            self.uv_rules[key] = UVRule(numbers[:2], numbers[2:4], numbers[4])


@dataclass(frozen=True)
class StoredMaterial:
    template: int
    texture_set: int
    blend_mode: int
    #: The least alpha that is drawn, of 255.
    threshold: int
    is_two_sided: bool
    is_water: bool
    #: Switched off, or a shape that only hides water.
    is_unseen: bool
    #: Only what it overrides of its template.
    values: Values


def _usable(layout: str, payload: bytes) -> tuple[float, ...]:
    numbers = struct.unpack(layout, payload)
    return numbers if math.hypot(*numbers) < _LARGEST_VALUE else ()


def read_material(body: bytes) -> StoredMaterial:
    reader, values = Reader(body), Values()
    template, texture_set, blend_mode, count = reader.unpack("3xQ2xQ20xI78xI")
    for _ in range(count):
        key, class_number, sort = reader.unpack("II2xI2x")
        if (class_number, sort) not in _PROPERTIES:
            # Without its size the rest cannot be found. What came before still holds.
            break
        kind, size = _PROPERTIES[class_number, sort]
        values.add(key, kind, reader.take(size))
    return StoredMaterial(
        template=template,
        texture_set=texture_set,
        blend_mode=blend_mode,
        threshold=body[49] if body[74] else 0,
        is_two_sided=bool(body[75]),
        is_water=bool(body[69] or body[70]),
        is_unseen=bool(body[76] or body[83]),
        values=values,
    )


def read_texture_set(body: bytes) -> tuple[int, ...]:
    return Reader(body, 1).unpack("2xQ" * SLOTS)


class Template:
    """A material's template.

    No grammar of the body is known, so it is searched for marks. What does not parse is passed over.
    """

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._keys: dict[tuple[tuple[int, int], int], int] = {}
        #: Where each key's binding record begins.
        self._records: dict[int, int] = {}
        self._defaults: dict[int, Values] = {}
        for at in self._marks(_BINDING):
            with suppress(DamagedDataError):
                key, register, row, *kind = Reader(body, at + 4).unpack("5I")
                place = _FIRST_REGISTER + register if tuple(kind) == TEXTURE else row
                self._keys.setdefault(((kind[0], kind[1]), place), key)
                self._records.setdefault(key, at)

    def key_at(self, kind: tuple[int, int], place: int) -> int:
        """The key of the property that is bound to a register or a row; 0 if none is."""
        return self._keys.get((kind, place), 0)

    def binds(self, key: int) -> bool:
        return key in self._records

    @cached_property
    def labels(self) -> dict[int, str]:
        """The labels of the template's properties, by their keys."""
        labels = {}
        for at in self._marks(_LABEL):
            with suppress(DamagedDataError):
                reader = Reader(self._body, at + len(_LABEL) + 13)
                size = reader.u32()
                reader.skip(size + bool(size))
                label = reader.take(min(reader.u32(), 256)).decode(errors="replace")
                labels[class_id(label)] = label
        return labels

    def default(self, key: int) -> Values:
        """Values that hold the template's default for this key, if it has one that can be read."""
        if key not in self._defaults:
            self._defaults[key] = Values()
            with suppress(DamagedDataError):
                if self.binds(key) and (found := self._operator_of(self._records[key])):
                    self._defaults[key].add(key, *found)
        return self._defaults[key]

    def _operator_of(self, record: int) -> tuple[tuple[int, int], bytes] | None:
        link = Reader(self._body, record + 26).take(8)
        at = self._body.find(link)
        at = self._body.find(link, record + 34) if record <= at < record + 34 else at
        if not any(link) or at < 0 or (operator := Reader(self._body, at + 8).u32()) not in _OPERATORS:
            return None
        kind, size, offset, has_pin = _OPERATORS[operator]
        start = at + 8 + offset
        if has_pin:
            if (tag := Reader(self._body, start + 20).u8()) not in _PIN_SIZES:
                return None
            start += _PIN_SIZES[tag]
        return kind, Reader(self._body, start).take(size)

    def _marks(self, mark: bytes) -> Iterator[int]:
        def all_places() -> Iterator[int]:
            at = -1
            while (at := self._body.find(mark, at + 1)) >= 0:
                yield at

        return islice(all_places(), _MOST_BINDINGS)
