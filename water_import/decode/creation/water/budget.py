"""What one read may still spend. A small file can ask for any amount of work, so every kind is counted."""

from dataclasses import dataclass

from ....model import WaterError

MAX_BODIES = 20_000
#: Summed over all the placed water outdoors.
MAX_CELLS_REACHED = 100_000
#: The vertices of cell water and ground, and those that placed water gains for its depth and flow.
CELL_VERTICES = 2_400_000
PLACED_VERTICES = 300_000
#: Past this, references take their bounds for a shape.
PLACED_TRIANGLES = 4_000_000
HORIZON_TILES = 250_000
#: For cutting overlaps, in the units of `geometry.overlap`: some 25,000 squares cut out of one another.
CUTTING = 400_000_000


@dataclass
class Budget:
    cell_vertices: float
    placed_vertices: float
    placed_triangles: int
    horizon_tiles: int
    cutting: int
    bodies: int = 0
    cells_reached: int = 0

    @classmethod
    def whole(cls) -> "Budget":
        return cls(CELL_VERTICES, PLACED_VERTICES, PLACED_TRIANGLES, HORIZON_TILES, CUTTING)

    def claim_bodies(self, count: int) -> None:
        self.bodies += count
        if self.bodies > MAX_BODIES:
            raise too_much(f"more than {MAX_BODIES:,} bodies of water")

    def claim_cutting(self, work: int) -> None:
        self.cutting -= work
        if self.cutting < 0:
            raise too_much("more than about 25,000 overlaps of placed water")

    def claim_cells_reached(self, count: int) -> None:
        self.cells_reached += count
        if self.cells_reached > MAX_CELLS_REACHED:
            raise too_much(f"placed water that reaches into cells more than {MAX_CELLS_REACHED:,} times")


def too_much(what: str) -> WaterError:
    return WaterError(
        f"what was chosen holds {what}, which is the limit; choose less with --cells or --world"
    )
