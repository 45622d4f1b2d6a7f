"""Base objects: the records that say what a reference places."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....model import Array, DamagedDataError
from ...binary import Reader
from ..files.folders import asset_path
from ..files.nif_blocks import sized_text
from ..files.plugin import LEFT_OUT, Plugin
from ..files.records import Fields, numbers
from ..profiles import GameProfile
from ..water.context import Context
from ..water.references import MAX_SCALE, MIN_SCALE

TAGS = (
    b"STAT",
    b"MSTT",
    b"TREE",
    b"FLOR",
    b"ACTI",
    b"DOOR",
    b"FURN",
    b"CONT",
    b"SCOL",
    b"LIGH",
    b"TERM",
    b"TACT",
    b"TXST",
)
_KIND_LEFT_OUT = {tag: kind for kind, tags in LEFT_OUT.items() for tag in tags}

_IS_MARKER = 0x800000
_DECAL_SIDE = 32.0


@dataclass(frozen=True)
class Retexturing:
    #: Skyrim's alternate textures, each a shape's name, its number and the key of a TXST.
    alternates: tuple[tuple[str, int, int], ...] = ()
    #: The keys of Fallout 4's material swaps, in the order that they apply.
    swaps: tuple[int, ...] = ()
    palette_row: float | None = None
    #: The key of the snow or moss (MATO) on its upward faces, and the steepest that it covers, in degrees.
    cover: tuple[int, float] | None = None

    def swapped(self, *swaps: int) -> "Retexturing":
        return replace(self, swaps=(*self.swaps, *filter(None, swaps))) if any(swaps) else self


@dataclass(frozen=True)
class Light:
    """A light's record, in game units, bytes and degrees."""

    radius: float
    color: tuple[int, ...]
    brightness: float
    cone: float | None


@dataclass(frozen=True, eq=False)
class Base:
    key: int
    tag: bytes
    name: str
    #: The mesh's path below Data, if it has one to draw.
    model: str
    retexturing: Retexturing
    #: How far its bounds reach from its origin, in game units.
    reach: float
    light: Light | None = None
    #: A collection's bases, each with rows of position, rotation and scale.
    parts: tuple[tuple["Base", Array], ...] = ()
    #: A decal's width and height, in game units.
    decal: tuple[float, float] | None = None
    #: What the report calls it, if it is of a kind that is not imported.
    left_out: str = ""

    @property
    def objects(self) -> int:
        return 0 if self.left_out else sum(len(rows) for _, rows in self.parts) or 1


class Bases:
    """Each is read when it is first asked for. A game has many times more than a place uses."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._read: dict[int, Base | None] = {}

    def get(self, key: int) -> Base | None:
        """The base record of a key, read once. None if it is missing, damaged, a marker or not scenery."""
        if key not in self._read:
            # Set first, so that a collection that holds itself ends here.
            self._read[key] = None
            if (tag := self._tag_of(key)) in _KIND_LEFT_OUT:
                self._read[key] = Base(key, tag, "", "", Retexturing(), 0, left_out=_KIND_LEFT_OUT[tag])
            elif tag:
                plugin, offset = self._context.library.winners(tag)[key]
                try:
                    self._read[key] = self._base(key, tag, plugin, offset)
                except DamagedDataError as error:
                    plugin.skip(error, offset)
        return self._read[key]

    def _tag_of(self, key: int) -> bytes:
        tags = (*TAGS, *_KIND_LEFT_OUT) if self._context.selection.scenery else TAGS
        return next((tag for tag in tags if key in self._context.library.winners(tag)), b"")

    def _base(self, key: int, tag: bytes, plugin: Plugin, offset: int) -> Base | None:
        order, listed = self._context.order, plugin.field_list(offset)
        # A later MODL is a damaged stage's.
        fields = dict(reversed(listed))
        model = asset_path(plugin.text(fields.get(b"MODL", b"")), "meshes")
        is_marker = model.rpartition("/")[2].startswith("marker") or model.startswith("meshes/sky/")
        if tag != b"LIGH" and (is_marker or plugin.header(offset)[2] & _IS_MARKER):
            return None
        bounds = [abs(value) for value in numbers(fields, b"OBND", "<6h", (0,) * 6)]
        retexturing = _swap(plugin, fields) if order.profile.swaps_materials else _alternates(plugin, fields)
        return Base(
            key,
            tag,
            name=plugin.text(fields.get(b"EDID", b"")) or f"Object {order.keys.label(key)}",
            model="" if is_marker else model,
            retexturing=replace(retexturing, cover=_cover(plugin, fields)) if tag == b"STAT" else retexturing,
            reach=math.hypot(*map(max, bounds[:3], bounds[3:])),
            light=_light(order.profile, fields) if tag == b"LIGH" else None,
            parts=self._parts(plugin, listed) if tag == b"SCOL" else (),
            decal=_decal(fields) if tag == b"TXST" else None,
        )

    def _parts(self, plugin: Plugin, listed: list[tuple[bytes, bytes]]) -> tuple[tuple[Base, Array], ...]:
        """A collection's parts with their placements.

        There are none if one lies in a missing master: the collection's own mesh then holds them all.
        """
        parts, key = [], 0
        for tag, field in listed:
            if tag == b"ONAM":
                key = plugin.linked({tag: field}, tag)
            elif tag == b"DATA":
                if self._tag_of(key) in (b"", b"SCOL"):
                    return ()
                rows = np.frombuffer(field, "<f4", len(field) // 28 * 7).reshape(-1, 7)
                with np.errstate(invalid="ignore"):
                    is_sound = (np.abs(rows) < 1e7).all() and are_scales(rows[:, 6]).all()
                if not is_sound:
                    raise DamagedDataError("the place or the scale of one of its parts is out of range")
                if base := self.get(key):
                    parts.append((base, rows.astype(np.float64)))
        return tuple(parts)


def are_scales(values: Array) -> Array:
    return (values >= MIN_SCALE) & (values <= MAX_SCALE)


def _swap(plugin: Plugin, fields: Fields) -> Retexturing:
    (row,) = numbers(fields, b"MODC", "<f", (-1.0,))
    return Retexturing(palette_row=row if 0 <= row <= 1 else None).swapped(plugin.linked(fields, b"MODS"))


def _alternates(plugin: Plugin, fields: Fields) -> Retexturing:
    reader, alternates = Reader(fields.get(b"MODS") or bytes(4)), []
    for _ in range(reader.u32()):
        name, (form, number) = sized_text(reader), reader.unpack("Ii")
        alternates.append((name, number, plugin.key(form)))
    return Retexturing(tuple(alternates))


def _cover(plugin: Plugin, fields: Fields) -> tuple[int, float] | None:
    angle, form = numbers(fields, b"DNAM", "<fI") if len(fields.get(b"DNAM", b"")) >= 8 else (0.0, 0)
    return (plugin.key(form), angle) if form and 0 < angle <= 180 else None


def _decal(fields: Fields) -> tuple[float, float]:
    """A decal's width and height: the middles of the ranges from which the game draws them."""
    sizes = numbers(fields, b"DODT", "<4f", (_DECAL_SIDE,) * 4)
    if not all(0 <= size < 1e6 for size in sizes):
        raise DamagedDataError("its decal's size is out of range or not a finite number")
    return sum(sizes[:2]) / 2 or _DECAL_SIDE, sum(sizes[2:]) / 2 or _DECAL_SIDE


def _light(profile: GameProfile, fields: Fields) -> Light | None:
    radius, *color, flags, cone = numbers(fields, b"DATA", "<4xI3BxI4xf", (0,) * 6)
    (brightness,) = numbers(fields, b"FNAM", "<f", (1.0,))
    if not (abs(brightness) < 1e6 and abs(cone) < 1e6):
        raise DamagedDataError("its brightness or its cone is out of range or not a finite number")
    if flags & profile.unlit_flags:
        return None
    return Light(radius, tuple(color), brightness, cone if flags & profile.spot_flags else None)
