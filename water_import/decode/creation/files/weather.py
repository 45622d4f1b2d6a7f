"""The fields of weathers (WTHR), climates (CLMT) and regions (REGN), and the lighting of interiors."""

import math
import struct
from collections.abc import Iterable

from ....model import DamagedDataError
from ....model.looks.creation import GAMMA
from ....model.options import METRES_PER_CREATION_UNIT as UNIT
from ....model.weather import INDOORS, SIDES, TIMES, AirColors, Fog, SkyColors, Weather
from .records import Fields, numbers

#: The rows of NAM0 that `SkyColors` holds.
_ROWS = (0, 7, 8, 4)
_NEAR_FOG, _AMBIENT, _FAR_FOG, _WATER = 1, 3, 12, 14
_KINDS = {0x4: "rain", 0x8: "snow", 0x2: "cloudy", 0x1: "pleasant"}
#: Four times of day never take more bytes than this, and eight always do.
_MOST_WITH_FOUR_TIMES = 19 * 4 * 4
_WEATHER_DATA = 3
_TICKS_AN_HOUR = 6

_WHITE = (255, 255, 255)

_LIGHTING_BYTES = 92
_INHERITS_AMBIENT = 0x1
#: For each bit of an interior's inherit flags, the bytes of its lighting that then come from its template.
_INHERITED = {
    _INHERITS_AMBIENT: (slice(0, 4), slice(40, 64)),
    0x2: (slice(4, 8),),
    0x4: (slice(8, 12), slice(72, 76)),
    0x8: (slice(12, 16),),
    0x10: (slice(16, 20),),
    0x40: (slice(28, 32),),
    0x100: (slice(36, 40),),
    0x200: (slice(76, 80),),
}
#: For an interior whose template lies in a master that is missing.
_STAND_IN_AMBIENT = (72, 70, 66)

#: Weathers as their form id and their chance.
Chances = list[tuple[int, int]]
_Color = tuple[int, ...]


def read_weather(name: str, listed: list[tuple[bytes, bytes]]) -> Weather:
    """Read a weather. It needs all the record's fields in order, since there is one DALC for each time."""
    fields = dict(listed)
    table = fields[b"NAM0"]
    times = TIMES if len(table) > _MOST_WITH_FOUR_TIMES else TIMES[:4]
    numbers(fields, b"NAM0", f"{(max(_ROWS) + 1) * len(times) * 4}s")

    def color(row: int, time: str) -> _Color:
        """One colour of the table, which is empty for a row that an older record lacks."""
        start = (row * len(times) + times.index(time)) * 4
        return tuple(table[start : start + 3]) if start + 3 <= len(table) else ()

    sided = dict(zip(times, (field for tag, field in listed if tag == b"DALC"), strict=False))
    air = {
        time: AirColors(
            color(_NEAR_FOG, time),
            color(_FAR_FOG, time) or color(_NEAR_FOG, time),
            color(_WATER, time) or _WHITE,
            _ambient(sided.get(time, b""), color(_AMBIENT, time)),
        )
        for time in times
    }
    wind, flags = numbers(fields, b"DATA", "B10xB", (0, 0))
    return Weather(
        name,
        next((kind for bit, kind in _KINDS.items() if flags & bit), ""),
        {time: SkyColors(*(color(row, time) for row in _ROWS)) for time in times},
        air=air,
        fog=_day_and_night_fog(fields),
        wind=wind / 255,
    )


def _ambient(sided: bytes, even: _Color) -> tuple[_Color, ...]:
    """The ambient colours of the six sides, or `even` on each if all are black.

    The game names each side by the way that its light travels.
    """
    colors = tuple(struct.iter_unpack("3Bx", sided[:24].ljust(24, b"\0")))
    return colors if any(map(any, colors)) else (even,) * len(SIDES)


def _day_and_night_fog(fields: Fields) -> tuple[Fog, ...]:
    if not (values := numbers(fields, b"FNAM", "<8f")):
        return ()
    return _fog(*values[:2], *values[4::2]), _fog(*values[2:4], *values[5::2])


def _fog(near: float, far: float, power: float, most: float) -> Fog:
    """A record's fog in metres. The games have none where the power or the maximum is 0."""
    if all(map(math.isfinite, (near, far, power, most))) and near < far and min(power, most) > 0:
        return Fog(near * UNIT, far * UNIT, power, min(most, 1.0))
    return Fog(most=0.0)


def read_room(name: str, lighting: bytes, template: Fields | None) -> Weather:
    """An interior's XCLL, with what it inherits from its template (LGTM)."""
    merged = bytearray(lighting.ljust(_LIGHTING_BYTES, b"\0"))
    inherits = struct.unpack_from("<I", merged, 88)[0] if len(lighting) >= _LIGHTING_BYTES else -1
    if template is not None:
        theirs = bytearray(template.get(b"DATA", b"").ljust(_LIGHTING_BYTES, b"\0"))
        theirs[40:64] = template.get(b"DALC", b"")[:24].ljust(24, b"\0")
        for part in (part for bit, parts in _INHERITED.items() if inherits & bit for part in parts):
            merged[part] = theirs[part]
    even, directional, near_fog, far_fog = (tuple(merged[start : start + 3]) for start in (0, 4, 8, 72))
    near, far, strength, power, most = struct.unpack_from("<12x2f8xf4xf36xf", merged)
    if template is None and lighting and inherits & _INHERITS_AMBIENT and not any(even):
        even = _STAND_IN_AMBIENT
    share = min(strength, 1.0) ** (1 / GAMMA) if strength > 0 else 0.0
    return Weather(
        name,
        INDOORS,
        {"day": SkyColors(far_fog, far_fog, far_fog, tuple(round(byte * share) for byte in directional))},
        air={"day": AirColors(near_fog, far_fog, _WHITE, _ambient(bytes(merged[40:64]), even))},
        fog=(_fog(near, far, power, most),) * 2,
    )


def read_chances(field: bytes) -> Chances:
    if len(field) % 12:
        raise DamagedDataError(f"its list of weathers holds {len(field)} bytes, where each takes 12")
    return list(struct.iter_unpack("<Ii4x", field))


def sun_hours(fields: Fields) -> tuple[float, ...]:
    """The middles of a climate's sunrise and sunset, or nothing if they make no day."""
    ticks = numbers(fields, b"TNAM", "4B", (0, 0, 0, 0))
    sunrise, sunset = (sum(pair) / 2 / _TICKS_AN_HOUR for pair in (ticks[:2], ticks[2:]))
    return (sunrise, sunset) if 0 < sunrise < sunset < 24 else ()


def region_weathers(fields: Iterable[tuple[bytes, bytes]]) -> tuple[int, Chances]:
    """A region's priority among those of a cell, and its weathers."""
    kind = priority = 0
    for tag, field in fields:
        if tag == b"RDAT":
            kind, priority = numbers({tag: field}, tag, "<IxB", (0, 0))
        elif tag == b"RDWT" and kind == _WEATHER_DATA:
            return priority, read_chances(field)
    return 0, []
