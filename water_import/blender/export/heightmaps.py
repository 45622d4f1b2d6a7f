"""A carved terrain as a heightmap and weightmaps."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ...geometry.raster import Raster
from ...model import Array, WaterError
from ...storage.paths import safe_name
from ...storage.png import encode_png
from ...storage.writing import Output, staged
from ..bodies.drawn import drawn_in
from ..bodies.drawn.terrain import carvings_on
from ..data.objects import world_mesh
from ..data.timeline import switched
from ..water import units_per_metre
from .engines import in_unreal, write_sidecar

MOST_PIXELS = 8193
#: An Unreal landscape at Z scale 100 spans this many metres from black to white.
_UNREAL_SPAN = 512.0
#: The sides that Epic recommends for a landscape, with the quads of a section. A component has 2 by 2.
_LANDSCAPES = {127: 63, 253: 63, 505: 63, 1009: 63, 2017: 63, 4033: 63, 8129: 127}


def export_maps(terrain: Object, path: Path, pixels: int = 0, for_unreal: bool = False) -> Output:
    """Write the heightmap `path`, a weightmap for each layer, and a JSON file with their scale.

    `pixels` is the longer side; 0 gives about one a vertex. The outer pixels lie on the terrain's edges.
    `for_unreal` rounds both sides up to a landscape's, and repeats the east or south edge to fill it.
    """
    bodies = [body for body in drawn_in(bpy.context.scene) if terrain in body.terrains]
    for body in bodies:
        body.check()
    names = list(dict.fromkeys(layer.name for body in bodies for layer in body.layers))
    with carved([terrain]):
        mesh = world_mesh(terrain, names)
    if not len(mesh.triangles):
        raise WaterError("has no faces to make a heightmap of", place=terrain.name)
    low, high = mesh.positions.min(axis=0).astype(float), mesh.positions.max(axis=0).astype(float)
    spacing = _spacing(high[:2] - low[:2], pixels, len(mesh.positions))
    metres = 1 / units_per_metre(terrain)
    if for_unreal:
        spacing, *landscape = _landscape(high[:2] - low[:2], spacing)
    covered = np.floor((high[:2] - low[:2]) / spacing + 1e-3).astype(int) + 1
    columns, rows = landscape if for_unreal else covered.tolist()
    # A landscape with no height at all could not be sculpted.
    span = max(high[2] - low[2], 1 / metres if for_unreal else 1e-6)
    # A landscape starts in the north-west.
    south = high[1] - (covered[1] - 1) * spacing if for_unreal else low[1]

    def image(values: Array, kind: type[np.uint8 | np.uint16]) -> bytes:
        empty = np.full(covered[::-1], np.nan, np.float32)
        raster = Raster(np.array([low[0], south]) - spacing / 2, spacing, empty)
        # A hair larger, so that rounding leaves no edge pixel uncovered.
        centre = (low + high) / 2
        raster.draw(centre + (mesh.positions - centre) * (1 + 1e-6), mesh.triangles, values)
        drawn = np.rint(np.nan_to_num(raster.values).clip(0, 1) * np.iinfo(kind).max).astype(kind)
        return encode_png(np.pad(drawn, ((rows - covered[1], 0), (0, columns - covered[0])), "edge"))

    weightmaps: dict[str, str] = {}
    facts = {
        "pixels": [columns, rows],
        "spacing": spacing * metres,
        "lowest_corner": (
            np.array([low[0], south - (rows - covered[1]) * spacing, low[2]]) * metres
        ).tolist(),
        "height_range": span * metres,
        "unreal_scale": [spacing * metres * 100] * 2 + [span * metres / _UNREAL_SPAN * 100],
        "weightmaps": weightmaps,
    }
    if for_unreal:
        corner = np.array([low[0], high[1], low[2] + span / 2]) * metres
        facts |= _unreal_facts(corner, spacing * metres, columns, rows)
        facts["unreal_water"] = {body.name: in_unreal(body.origin / body.units_per_metre) for body in bodies}
    with staged(path) as output:
        output.file.write_bytes(image((mesh.positions[:, 2] - low[2]) / span, np.uint16))
        for layer in filter(mesh.attributes.__contains__, names):
            file = output.file.with_name(f"{path.stem}_{safe_name(layer)}.png")
            if file.name.casefold() in (other.name.casefold() for other in file.parent.iterdir()):
                raise WaterError("two layers would share a file; give them other names", place=terrain.name)
            file.write_bytes(image(mesh.attributes[layer], np.uint8 if for_unreal else np.uint16))
            weightmaps[layer] = output.claim(file).name
        write_sidecar(output, facts)
    return output


def _spacing(size: Array, pixels: int, vertices: int) -> float:
    if not size.all() or not (pixels == 0 or 2 <= pixels <= MOST_PIXELS):
        raise WaterError(
            f"a heightmap needs a terrain with an area, and from 2 to {MOST_PIXELS} pixels a side"
        )
    # A grid of n by m cells has (n + 1)(m + 1) vertices.
    aspect = size.min() / size.max()
    cells = round(np.roots([aspect, aspect + 1, 1 - vertices]).max())
    return float(size.max()) / ((pixels or int(np.clip(cells + 1, 2, MOST_PIXELS))) - 1)


def _landscape(size: Array, wanted: float) -> tuple[float, int, int]:
    """The spacing, columns and rows of the least landscape that is as fine as the spacing `wanted`."""
    longer = next((side for side in _LANDSCAPES if side - 1 >= size.max() / wanted - 1e-3), max(_LANDSCAPES))
    spacing, component = float(size.max()) / (longer - 1), 2 * _LANDSCAPES[longer]
    sides = [side for side in _LANDSCAPES if (side - 1) % component == 0]
    columns, rows = (next(side for side in sides if side - 1 >= length / spacing - 1e-3) for length in size)
    return spacing, columns, rows


def _unreal_facts(corner: Array, spacing: float, columns: int, rows: int) -> dict[str, object]:
    """The numbers that Unreal's landscape import asks for.

    `corner` is the first pixel's place at the height of middle grey, in metres.
    """
    quads = _LANDSCAPES[max(columns, rows)]
    return {
        "unreal_location": in_unreal(corner),
        "unreal_centre": in_unreal(corner + np.array([columns - 1, 1 - rows, 0]) * spacing / 2),
        "unreal_section_quads": quads,
        "unreal_sections": [2, 2],
        "unreal_components": [(side - 1) // (2 * quads) for side in (columns, rows)],
    }


def carved(terrains: Iterable[Object]) -> AbstractContextManager[None]:
    """Have terrains as they render, though their carving is paused."""
    carvings = (item for terrain in terrains for item in carvings_on(terrain))
    return switched((item for item in carvings if item.show_render), on=True)
