"""A load order's weathers, the one that is usual at a place, and the light and fog of an interior."""

import struct
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ....model import Array, DamagedDataError
from ....model.text import one_line
from ....model.weather import Climate, Weather
from ..files.plugin import Plugin
from ..files.weather import Chances, read_chances, read_room, read_weather, region_weathers, sun_hours
from .context import Context
from .interiors import Interior

MAX_WEATHERS = 2000

_Read = TypeVar("_Read")


class Climates:
    def __init__(self, context: Context) -> None:
        self._context = context
        keys = list(context.library.winners(b"WTHR"))
        if len(keys) > MAX_WEATHERS:
            context.report.warn(f"only the first {MAX_WEATHERS:,} of {len(keys):,} weathers were read")
        found = {key: self._read(b"WTHR", key, _weather) for key in keys[:MAX_WEATHERS]}
        self.weathers = {key: weather for key, weather in found.items() if weather}

    def at(self, climate: int, cells: Array) -> Climate:
        """The weather and the sun's hours at the middle one of `cells.CELL` rows.

        Regions win over the climate.
        """
        hours, chances = self._read(b"CLMT", climate, _climate) or ((), [])
        regions = filter(None, (self._read(b"REGN", key, _region) for key in self._regions(cells)))
        for _, listed in (*sorted(regions, key=lambda region: -region[0]), (0, chances)):
            known = [(self.weathers[key], chance) for key, chance in listed if key in self.weathers]
            if known:
                weather, _ = max(known, key=lambda one: (one[0].kind == "pleasant" and one[1] > 0, one[1]))
                return Climate(weather.name, *hours)
        return Climate(Climate().weather, *hours)

    def _regions(self, cells: Array) -> set[int]:
        if not (len(cells) and self.weathers):
            return set()
        cell = cells[np.abs(cells["grid"] - cells["grid"].mean(axis=0)).sum(axis=1).argmin()]
        plugin = self._context.order.plugins[cell["position"]]
        return _guarded(plugin, int(cell["offset"]), _regions_of_cell) or set()

    def _read(self, tag: bytes, key: int, read: Callable[[Plugin, int], _Read]) -> _Read | None:
        stored = self._context.library.winners(tag).get(key)
        return _guarded(*stored, read) if stored else None


def room_of(context: Context, interior: Interior, world: str) -> Weather:
    form = int.from_bytes(interior.names[b"LTMP"][:4], "little")
    _, template = context.library.record(b"LGTM", interior.plugin.key(form)) or (None, None)
    return read_room(f"Inside {world}", interior.names[b"XCLL"], template)


def _guarded(plugin: Plugin, offset: int, read: Callable[[Plugin, int], _Read]) -> _Read | None:
    try:
        return read(plugin, offset)
    except DamagedDataError as error:
        plugin.skip(error, offset)
        return None


def _weather(plugin: Plugin, offset: int) -> Weather | None:
    fields = plugin.fields(offset)
    name = one_line(plugin.text(fields.get(b"EDID", b""))).strip()
    return read_weather(name, list(plugin.field_list(offset))) if name and fields.get(b"NAM0") else None


def _keyed(plugin: Plugin, chances: Chances) -> Chances:
    return [(plugin.key(form), chance) for form, chance in chances]


def _climate(plugin: Plugin, offset: int) -> tuple[tuple[float, ...], Chances]:
    fields = plugin.fields(offset)
    return sun_hours(fields), _keyed(plugin, read_chances(fields.get(b"WLST", b"")))


def _region(plugin: Plugin, offset: int) -> tuple[int, Chances]:
    priority, chances = region_weathers(plugin.field_list(offset))
    return priority, _keyed(plugin, chances)


def _regions_of_cell(plugin: Plugin, offset: int) -> set[int]:
    field = plugin.fields(offset).get(b"XCLR", b"")
    return set(map(plugin.key, struct.unpack_from(f"<{len(field) // 4}I", field)))
