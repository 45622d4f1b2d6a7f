"""Grass (GRAS): a model, and the rule by which the game strews it over the ground."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....model import DamagedDataError, Ground
from ....model.attributes import COLOR
from ....model.plants import ANY_HEIGHT, Grass, Habitat
from ....model.scenery import Model
from ..files.folders import asset_path
from ..files.records import Fields, numbers
from ..water.cells import UNIT
from ..water.context import Context
from ..water.grass_paint import attribute_of
from .reading import Scenery

_DATA = "<3BxH2xI4fB"
_SCALES_EVENLY, _LEANS = 0x2, 0x4
#: In game units: the least side of the squares that each hold one plant at most.
_LEAST_BIN = 20.0
#: In metres. The game draws all its grass up to about 64 m, and none beyond.
_DETAIL_DISTANCE = 25.0


@dataclass(frozen=True)
class _Kind:
    key: int
    name: str
    model: str
    habitat: Habitat


def sow_grass(scenery: Scenery, world: int, ground: Ground) -> None:
    """Have the scenery bring the grasses that the ground of a worldspace is painted with."""
    context, kinds = scenery.context, []
    if not context.selection.scenery:
        return
    for key, (plugin, offset) in context.library.winners(b"GRAS").items():
        if (cover := attribute_of(context, key)) not in ground.mesh.attributes:
            continue
        try:
            fields = plugin.fields(offset)
            habitat = replace(habitat_of(fields), cover=cover, seed=key & 0xFFF)
        except DamagedDataError as error:
            plugin.skip(error, offset)
            continue
        model = asset_path(plugin.text(fields.get(b"MODL", b"")), "meshes")
        if model and habitat.density:
            kinds.append(_Kind(key, plugin.text(fields.get(b"EDID", b"")) or "Grass", model, habitat))
    scenery.add_models([kind.model for kind in kinds], partial(_grasses, context, world, ground, kinds))


def habitat_of(fields: Fields) -> Habitat:
    if not (values := numbers(fields, b"DATA", _DATA)):
        raise DamagedDataError("it has no DATA")
    percent, least_slope, most_slope, units, rule, side, variety, _, _, flags = values
    if not (math.isfinite(side) and math.isfinite(variety)):
        raise DamagedDataError("its position range or its height range is not a finite number")
    lowest, highest, gap = _heights(rule, units * UNIT)
    variety = min(abs(variety), 0.95)
    return Habitat(
        lowest=lowest,
        highest=highest,
        gap=gap,
        least_slope=float(min(least_slope, 90)),
        most_slope=float(min(most_slope, 90)),
        density=min(percent, 100) / 100 / (max(side, _LEAST_BIN) * UNIT) ** 2,
        near=_DETAIL_DISTANCE,
        far_width=1.8,
        height_variety=variety,
        width_variety=variety if flags & _SCALES_EVENLY else 0.0,
        lean=1.0 if flags & _LEANS else 0.0,
    )


def _heights(rule: int, distance: float) -> tuple[float, float, float]:
    """The lowest and highest that a water rule allows over the water, and the gap round the waterline."""
    rules = (
        (-distance, ANY_HEIGHT, 0.0),
        (0.0, distance, 0.0),
        (-ANY_HEIGHT, -distance, 0.0),
        (-distance, 0.0, 0.0),
        (-ANY_HEIGHT, ANY_HEIGHT, distance),
        (-distance, distance, 0.0),
        (-ANY_HEIGHT, distance, 0.0),
        (-distance, ANY_HEIGHT, 0.0),
    )
    if rule >= len(rules):
        raise DamagedDataError(f"its water rule is {rule}, and the last is {len(rules) - 1}")
    return rules[rule]


def _grasses(
    context: Context, world: int, ground: Ground, kinds: list[_Kind], models: Mapping[str, Model]
) -> Iterator[Grass]:
    game, keys = context.order.game, context.order.keys
    for kind in (kind for kind in kinds if kind.model in models):
        model = _without_wind(models[kind.model])
        yield Grass(
            id=f"{game}:grass:{keys.id(world)}:{keys.id(kind.key)}",
            name=kind.name,
            world=ground.world,
            matrix=ground.matrix,
            mesh=model.mesh,
            model=model,
            habitat=kind.habitat,
            facts={"form_id": keys.label(kind.key), "model": kind.model},
        )


def _without_wind(model: Model) -> Model:
    """The alpha of a grass's vertices says how far the wind moves them, and is no opacity."""
    if (colors := model.mesh.attributes.get(COLOR)) is None:
        return model
    opaque = np.column_stack([colors[:, :3], np.ones(len(colors), colors.dtype)])
    return replace(model, mesh=replace(model.mesh, attributes={**model.mesh.attributes, COLOR: opaque}))
