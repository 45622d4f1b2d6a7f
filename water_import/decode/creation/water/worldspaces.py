"""Worldspaces (WRLD), and the water height and type that their cells fall back on."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from ....model import DamagedDataError, WaterError
from ..files.plugin import Plugin
from ..files.records import DELETED, HEADER_SIZE, PARTIAL, Fields, numbers
from ..install.load_order import LoadOrder

MAX_WORLDSPACES = 1000
USES_PARENT_LAND = 0x01
USES_PARENT_DISTANCE = 0x02
USES_PARENT_WATER = 0x08
USES_PARENT_CLIMATE = 0x10
_NO_LANDSCAPE, _NO_GRASS = 0x10, 0x80
_WORLD_CHILDREN = 1


@dataclass(frozen=True)
class _Values:
    plugin: Plugin | None = None
    fields: Fields = field(default_factory=dict)
    parent: int = 0
    inherits: int = 0
    water: int = 0
    #: The default heights of land and of water, in game units.
    heights: tuple[float, ...] = ()
    climate: int = 0
    hides_land: bool = False
    has_grass: bool = True


@dataclass(eq=False)
class Worldspace:
    key: int
    #: Each plugin's record, as its flags and offset, and the range of each plugin's cells.
    versions: list[tuple[Plugin, int, int]] = field(default_factory=list)
    children: list[tuple[Plugin, int, int]] = field(default_factory=list)

    @property
    def is_deleted(self) -> bool:
        return bool(self.versions and self.versions[-1][1] & DELETED)

    @property
    def is_touched(self) -> bool:
        return any(plugin.chosen for plugin, _, _ in self.children)

    @cached_property
    def values(self) -> _Values:
        """The winning record's values. Earlier ones are read only for the heights that it lacks."""
        winner = None
        for plugin, flags, offset in reversed(self.versions):
            if not flags & (PARTIAL | DELETED) and (found := _read(plugin, offset)):
                winner = winner or found
                if found.heights or winner.inherits & USES_PARENT_LAND:
                    return _Values(**{**vars(winner), "heights": found.heights})
        return winner or _Values()

    @property
    def editor_id(self) -> str:
        # A partial record holds nothing else, but still tells the name.
        found = chain([self.values], (_read(plugin, offset) for plugin, _, offset in self.versions))
        names = (
            one.plugin.text(one.fields[b"EDID"])
            for one in found
            if one and one.plugin and b"EDID" in one.fields
        )
        return next(names, "")


def _read(plugin: Plugin, offset: int) -> _Values | None:
    try:
        fields = plugin.fields(offset)
        parent = plugin.linked(fields, b"WNAM")
        inherits = int.from_bytes(fields.get(b"PNAM", b"")[:2], "little") if parent else 0
        heights = numbers(fields, b"DNAM", "<2f")
        names: Fields = {tag: fields[tag] for tag in (b"EDID", b"FULL") if tag in fields}
        water, climate = (plugin.linked(fields, tag) for tag in (b"NAM2", b"CNAM"))
        flags = int.from_bytes(fields.get(b"DATA", b"")[:1], "little")
        hides_land, has_grass = bool(flags & _NO_LANDSCAPE), not flags & _NO_GRASS
        return _Values(plugin, names, parent, inherits, water, heights, climate, hides_land, has_grass)
    except DamagedDataError as error:
        plugin.skip(error, offset)
        return None


@dataclass(frozen=True)
class Defaults:
    #: In game units; None where the record that holds it is missing.
    water_height: float | None
    land_height: float | None
    #: The water type's key; 0 for the engine's own, or minus the key of the missing worldspace that holds it.
    water: int
    #: The worldspace whose heights and terrain are used.
    land_key: int


class Worldspaces:
    def __init__(self, order: LoadOrder) -> None:
        self._order = order
        self.by_key: dict[int, Worldspace] = {}
        for plugin in order.plugins:
            for start, end in plugin.top_groups[b"WRLD"]:
                for tag, flags, form, offset, stop in plugin.entries(start, end):
                    if tag == b"WRLD":
                        self._add(plugin, form).versions.append((plugin, flags, offset))
                    elif tag == b"GRUP" and form == _WORLD_CHILDREN:
                        self._add(plugin, flags).children.append((plugin, offset + HEADER_SIZE, stop))

    def _add(self, plugin: Plugin, form: int) -> Worldspace:
        key = plugin.key(form)
        if key not in self.by_key:
            if len(self.by_key) == MAX_WORLDSPACES:
                raise WaterError(
                    f"it takes the load order past the limit of {MAX_WORLDSPACES:,} worldspaces", plugin.path
                )
            self.by_key[key] = Worldspace(key)
        return self.by_key[key]

    def has_origin(self, world: Worldspace) -> bool:
        return bool(world.versions) and self._order.has_origin(world.key, world.versions[0][0])

    def defaults(self, world: Worldspace) -> Defaults:
        land, water = self._giver(world, USES_PARENT_LAND), self._giver(world, USES_PARENT_WATER)
        unstated = (None, 0.0) if land.values.plugin and self.has_origin(land) else (None, None)
        land_height, water_height = land.values.heights or unstated
        return Defaults(
            water_height, land_height, water.values.water if water.values.plugin else -water.key, land.key
        )

    def outer_world(self, world: Worldspace) -> Worldspace:
        """The loaded world in which a walled city stands. Any other world is its own."""
        outer = self._giver(world, USES_PARENT_LAND | USES_PARENT_DISTANCE)
        is_in_a_ring = outer.values.inherits & (USES_PARENT_LAND | USES_PARENT_DISTANCE)
        return outer if self.has_origin(outer) and not (outer.is_deleted or is_in_a_ring) else world

    def climate(self, world: Worldspace) -> int:
        return self._giver(world, USES_PARENT_CLIMATE).values.climate

    def _giver(self, world: Worldspace, flag: int) -> Worldspace:
        """The first worldspace up the chain of parents that does not pass this value on."""
        seen = set()
        while world.values.inherits & flag and world.key not in seen:
            seen.add(world.key)
            world = self.by_key.get(world.values.parent) or Worldspace(world.values.parent)
        return world
