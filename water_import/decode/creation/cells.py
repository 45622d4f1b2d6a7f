"""Cells (CELL) as the load order leaves them, read without opening what lies in them."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model import DamagedDataError, Progress, Steps
from ...model.options import METRES_PER_CREATION_UNIT
from .plugin import Plugin
from .records import DELETED, HEADER_SIZE, PARTIAL, Fields, numbers
from .worldspaces import Worldspace

UNIT = METRES_PER_CREATION_UNIT
CELL_UNITS = 4096
CELL_METRES = CELL_UNITS * UNIT
MAX_GRID = 32767
#: Heights this far from zero are markers: the default height if positive, no visible water if negative.
MARKER = 1e6

#: The lowest x and y and the highest, ends included.
Box = tuple[int, int, int, int]
Velocity = tuple[float, ...]

_HAS_WATER = 0x02
_INTERIOR_BLOCK, _INTERIOR_SUB_BLOCK, _BLOCK, _SUB_BLOCK, _CELL_CHILDREN = 2, 3, 4, 5, 6


@dataclass(slots=True, eq=False)
class Cell:
    key: int
    #: The first plugin that holds it, and the winning one.
    first: Plugin
    plugin: Plugin
    is_touched: bool = False
    is_deleted: bool = False
    is_persistent: bool = False
    has_water: bool = False
    grid: tuple[int, ...] = ()
    #: In game units; infinite for the default height, minus infinite for no visible water.
    height: float = math.inf
    water: int = 0
    #: Linear and angular velocity, if the cell has a current of its own.
    current: Velocity = ()
    #: The fields that name an interior.
    names: Fields | None = None


@dataclass
class CellSet:
    """The cells of one worldspace, or all interiors."""

    cells: dict[int, Cell] = field(default_factory=dict)
    #: For each plugin, in load order, the cell's key and the range of each group of children.
    children: dict[Plugin, list[tuple[int, int, int]]] = field(default_factory=dict)

    def by_grid(self) -> dict[tuple[int, ...], Cell]:
        """The exterior cells. Where two plugins each made a cell at one place, the later one wins."""
        live = (cell for cell in self.cells.values() if cell.grid and not cell.is_deleted)
        return {cell.grid: cell for cell in sorted(live, key=lambda cell: cell.plugin.position)}

    def keep_children_of(self, keys: set[int]) -> None:
        self.children = {
            plugin: [group for group in groups if group[0] in keys]
            for plugin, groups in self.children.items()
        }

    def read(self, plugin: Plugin, start: int, end: int, persistent: bool = False) -> None:
        children = self.children.setdefault(plugin, [])
        for tag, flags, form, offset, stop in plugin.entries(start, end):
            if tag == b"CELL":
                key = plugin.key(form)
                cell = self.cells.get(key)
                if cell is None:
                    cell = self.cells[key] = Cell(key, plugin, plugin, is_persistent=persistent)
                cell.is_touched |= plugin.chosen
                try:
                    _override(cell, plugin, flags, offset)
                except DamagedDataError as error:
                    plugin.skip(error, offset)
            elif tag == b"GRUP" and form == _CELL_CHILDREN:
                children.append((plugin.key(flags), offset + HEADER_SIZE, stop))


def _override(cell: Cell, plugin: Plugin, flags: int, offset: int) -> None:
    if flags & DELETED:
        cell.is_deleted = True
        return
    fields = plugin.fields(offset)
    if flags & PARTIAL:
        cell.names = cell.names or {b"EDID": fields.get(b"EDID", b"")}
        return
    grid = () if cell.is_persistent else numbers(fields, b"XCLC", "<2i")
    if grid and (abs(grid[0]) > MAX_GRID or abs(grid[1]) > MAX_GRID):
        raise DamagedDataError(f"its grid position {grid} is past the limit of {MAX_GRID}")
    (height,) = numbers(fields, b"XCLW", "<f", (math.inf,))
    water = plugin.linked(fields, b"XCWT") if b"XCWT" in fields else 0
    cell.plugin, cell.is_deleted, cell.grid, cell.water = plugin, False, grid, water
    cell.height = height if -MARKER < height < MARKER else -math.inf if height < 0 else math.inf
    cell.has_water = bool((fields.get(b"DATA") or b"\0")[0] & _HAS_WATER)
    cell.current = read_current(fields) if b"XWCU" in fields else ()
    cell.names = None if grid else {tag: fields.get(tag, b"") for tag in (b"EDID", b"FULL")}


def read_current(fields: Fields) -> Velocity:
    """The linear and the angular velocity of a cell or reference, as six numbers; none if it has neither."""
    entries = fields.get(b"XWCU", b"")
    linear = entries[:12] or fields.get(b"XCVL", b"")[:12]
    angular = entries[16:28] or fields.get(b"XCVR", b"")[:12]
    values = struct.unpack("<6f", linear.ljust(12, b"\0") + angular.ljust(12, b"\0"))
    return values if (linear or angular) and all(map(math.isfinite, values)) else ()


def overlaps(box: Box | None, x: int, y: int, size: int = 1) -> bool:
    """Whether the square of `size` cells at x, y (counted in such squares) reaches into the box."""
    return box is None or (box[0] // size <= x <= box[2] // size and box[1] // size <= y <= box[3] // size)


def read_exteriors(world: Worldspace, box: Box | None, progress: Progress) -> Steps[CellSet]:
    """The persistent cell, and at least the cells in the box."""
    found = CellSet()
    for plugin, start, end in world.children:
        found.read(plugin, start, end, persistent=True)
        for block in _blocks(plugin, start, end, _BLOCK, box):
            for sub_block in _blocks(plugin, *block, _SUB_BLOCK, box):
                found.read(plugin, *sub_block)
            yield progress
    return found


def _blocks(
    plugin: Plugin, start: int, end: int, group_type: int, box: Box | None
) -> Iterator[tuple[int, int]]:
    for label, first, last in plugin.groups(start, end, group_type):
        y, x = struct.unpack("<2h", label.to_bytes(4, "little"))
        if overlaps(box, x, y, 32 if group_type == _BLOCK else 8):
            yield first, last


def read_interiors(plugins: list[Plugin], progress: Progress) -> Steps[CellSet]:
    found = CellSet()
    for plugin in plugins:
        for start, end in plugin.top_groups[b"CELL"]:
            for _, *block in plugin.groups(start, end, _INTERIOR_BLOCK):
                for _, first, last in plugin.groups(block[0], block[1], _INTERIOR_SUB_BLOCK):
                    found.read(plugin, first, last)
                yield progress
    return found
