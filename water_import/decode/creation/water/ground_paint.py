"""The painted layers and vertex colours of cells, on the vertices of their ground."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ....geometry.columns import runs
from ....geometry.tiles import SAMPLES, SPAN, Patch
from ....model import Array, Ground, Steps
from ....model.looks.ground import GROUND_COLOR, GROUND_TINT, MOST_LAYERS_IN_A_SET, GroundLayer, GroundPaint
from .cells import CELL_METRES
from .context import Context, CurrentWorld
from .grass_paint import grass_attributes
from .ground_layers import Palette
from .land_paint import read_paint

#: Vertices times layers. Each takes four bytes here, and again in Blender.
MAX_WEIGHTS = 50_000_000
MAX_SETS = 64

#: A texture's shares, as some vertices and the share at each.
_Runs = list[tuple[Array, Array]]


def painted(
    context: Context, world: CurrentWorld, ground: Ground, patch: Patch, lands: Array, divisions: Array
) -> Steps[Ground]:
    """The ground in the game's colours, and with scenery in its textures too.

    For each of the patch's tiles, `lands` gives its LAND's plugin position and offset.
    """
    count, palette, is_blank = len(patch.tiles), Palette(context), True
    shares: dict[int, _Runs] = defaultdict(list)
    colors, tint = np.ones((2, count, 4), np.float32)
    starts, divisions = np.searchsorted(patch.tiles, np.arange(len(lands) + 1)), np.maximum(divisions, 2)
    for fineness in np.unique(divisions).tolist():
        alike = np.flatnonzero(divisions == fineness)
        for run, paint in read_paint(context.order, lands[alike], fineness):
            cells, at, rows, columns = _vertices_of(patch, starts, alike[run], fineness)
            colors[at, :3] = paint.colors(palette.color)[cells, rows, columns]
            tint[at, :3] = paint.tint[cells, rows, columns]
            is_blank &= paint.is_blank
            if context.selection.scenery:
                for key in np.unique(paint.keys).tolist():
                    own = np.flatnonzero(paint.keys == key)
                    entries, at, rows, columns = _vertices_of(
                        patch, starts, alike[run][paint.cells[own]], fineness
                    )
                    shares[key].append((at, paint.shares[own[entries], rows, columns]))
            yield world.progress(0.94, "painting ground")
    if is_blank and not palette.has_default:
        # Nothing is known of its colour, and our own ground looks better than one plain brown.
        return ground
    layers: dict[GroundLayer, _Runs] = {}
    for key, own_runs in shares.items():
        yield world.progress(0.97, "reading the ground's textures")
        if layer := palette.layer(key):
            layers[layer] = own_runs
    weights = _weights(context, world, layers, count)
    attributes = {GROUND_COLOR: colors, GROUND_TINT: tint}
    attributes |= {layer.weight: weight for layer, weight in weights.items()}
    attributes |= grass_attributes(context, world, shares, count)
    mesh = replace(ground.mesh, attributes={**ground.mesh.attributes, **attributes})
    yield world.progress(0.98, "painting ground")
    return replace(ground, mesh=mesh, paint=_in_sets(context, ground, weights))


def _vertices_of(patch: Patch, starts: Array, tiles: Array, divisions: int) -> tuple[Array, ...]:
    """For all vertices of some tiles: which of those has it, its number, and its row and column there."""
    owners, places = runs(starts[tiles + 1] - starts[tiles])
    vertices = starts[tiles][owners] + places
    rows, columns = np.divmod(patch.samples[vertices] // (SPAN // divisions), SAMPLES)
    return owners, vertices, rows, columns


def _weights(
    context: Context, world: CurrentWorld, layers: dict[GroundLayer, _Runs], count: int
) -> dict[GroundLayer, Array]:
    """The shares at every vertex, of as many of the most used layers as the limit allows."""
    ranked = sorted(layers, key=lambda layer: -sum(share.sum() for _, share in layers[layer]))
    if len(ranked) > (most := MAX_WEIGHTS // count):
        context.report.warn(
            f"to keep so large a ground light, {len(ranked) - most} of its {len(ranked)} textures show only "
            "as their mean colour; choose less with --cells or --place",
            place=world.name,
        )
    weights = {layer: np.zeros(count, np.float32) for layer in ranked[:most]}
    for layer, weight in weights.items():
        for vertices, share in layers[layer]:
            weight[vertices] = share
    return weights


def _in_sets(context: Context, ground: Ground, weights: dict[GroundLayer, Array]) -> GroundPaint:
    """Few sets of layers, since each is a shader to compile, and one of them for each quadrant of a cell."""
    triangles, layers = ground.mesh.triangles, list(weights)
    if len(layers) <= MOST_LAYERS_IN_A_SET:
        return GroundPaint((tuple(layers),), np.zeros(len(triangles), np.int32))
    middles = sum(ground.mesh.positions[corners, :2] for corners in triangles.T) / 3
    places = np.floor(middles / (CELL_METRES / 2)).astype(np.int64) @ np.array([1, 1 << 32], np.int64)
    quadrant_of_triangle = np.unique(places, return_inverse=True)[1]
    amounts = np.column_stack(
        [np.bincount(quadrant_of_triangle, weight[triangles].sum(axis=1)) for weight in weights.values()]
    )
    strongest = np.argsort(-amounts, axis=1, kind="stable")[:, :MOST_LAYERS_IN_A_SET]
    needs = [frozenset(own[amount[own] > 0].tolist()) for own, amount in zip(strongest, amounts, strict=True)]
    sets: list[set[int]] = []
    chosen = {}
    for need in sorted(set(needs), key=lambda need: (-len(need), sorted(need))):
        fitting = [at for at, own in enumerate(sets) if len(own | need) <= MOST_LAYERS_IN_A_SET]
        if not fitting and len(sets) < MAX_SETS:
            fitting = [len(sets)]
            sets.append(set())
        chosen[need] = at = min(fitting or range(len(sets)), key=lambda at: len(need - sets[at]))
        if fitting:
            sets[at] |= need
        else:
            context.report.warn(
                f"its ground needs more than the limit of {MAX_SETS} materials, so in places a texture shows "
                "only as its mean colour; choose less with --cells or --place",
                place=ground.world,
            )
    set_of_quadrant = np.array([chosen[need] for need in needs], np.int32)
    in_order = tuple(tuple(layers[number] for number in sorted(own)) for own in sets)
    return GroundPaint(in_order, set_of_quadrant[quadrant_of_triangle])
