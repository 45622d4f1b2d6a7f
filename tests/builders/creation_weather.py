"""Weathers, climates, regions and the lighting of interiors."""

import struct

import numpy as np

from .creation import named, packed, record, sub

PLEASANT, CLOUDY, RAIN = 1, 2, 4
_SHAPES = {"skyrim": (17, 4), "fallout4": (19, 8)}


def weather(
    form,
    editor_id,
    flags=PLEASANT,
    sky=(90, 120, 160),
    sunlight=(160, 150, 140),
    game="skyrim",
    rows=None,
    extra=b"",
):
    """`sky`, `sunlight` and each of the other `rows`, by its number, are one colour or one for each time."""
    table = np.zeros((*_SHAPES[game], 4), np.uint8)
    table[[0, 7, 8], :, :3], table[4, :, :3] = sky, sunlight
    for row, color in (rows or {}).items():
        table[row, :, :3] = color
    fields = named(editor_id), sub("NAM0", table.tobytes()), packed("DATA", "11xB7x", flags), extra
    return record("WTHR", form, *fields)


def fog(day, night=None):
    """Each is near and far in the game's units, power and maximum."""
    night = night or day
    return packed("FNAM", "8f", *day[:2], *night[:2], day[2], night[2], day[3], night[3])


def _six_sides(colors):
    return b"".join(bytes([*color, 0]) for color in colors)


def ambient(*colors):
    """For light that travels along X+, X-, Y+, Y-, Z+ and Z-."""
    return sub("DALC", _six_sides(colors) + bytes(8))


def lighting(tag="XCLL", light=(0, 0, 0), sides=(), fog_color=(0, 0, 0), law=(0, 0, 0, 0), inherit=0):
    near, far, power, most = law
    values = (*light, *fog_color, near, far, power, _six_sides(sides), *fog_color, most, inherit)
    return packed(tag, "3B5x3Bx2f16xf32s3Bxf8xI", *values)


def _chances(tag, chances):
    return sub(tag, b"".join(struct.pack("<Ii4x", *pair) for pair in chances.items()))


def climate(form, chances, hours=(5, 9, 17, 21)):
    return record(
        "CLMT", form, _chances("WLST", chances), packed("TNAM", "4B2x", *(6 * hour for hour in hours))
    )


def region(form, chances, priority=50):
    sounds, weathers = (packed("RDAT", "IxB2x", *values) for values in ((7, 99), (3, priority)))
    return record("REGN", form, sounds, weathers, _chances("RDWT", chances))


def in_climate(form):
    return packed("CNAM", "I", form)


def in_regions(*forms):
    return packed("XCLR", f"{len(forms)}I", *forms)
