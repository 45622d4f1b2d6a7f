"""A dry SKGenericMaterial as the draft of a look. `blender/materials/shaun_white_scenery.py` draws it."""

import math

from ...model.looks.anvil import clamp_switch
from ...model.looks.creation import GAMMA
from ...model.looks.scenery import Material as Drawing
from ..anvil.models import GREY, Draft, UVRule
from .records import GAME, Material

FORMULA = "shaun_white_scenery"
#: Stands in for a material that is missing, damaged or of an unknown layout.
PLAIN = Draft(id=f"{GAME}:material:plain", name="Plain", formula=FORMULA)

_WHITE = (1.0, 1.0, 1.0)
#: A level of 1 is as strong as the Principled shader's usual reflection.
_FULL_SPECULAR = 0.5
#: Streets that mirror the sky look wet, which the game's sun-only highlights never do.
_LEAST_ROUGHNESS = 0.4


def draft_of(material: Material) -> Draft:
    layers = material.layers()
    tint = tuple(max(channel, 0.0) for channel in material.tint[:3])
    blend, threshold = material.blend, material.threshold
    switches = {
        clamp_switch(slot, axis)
        for slot, layer in layers.items()
        for axis, edge in zip("UV", layer.tiling.edges, strict=True)
        if edge != "wrap"
    }
    has_layers = tint != _WHITE or "layer 2" in layers or "layer 3" in layers
    # The mask only weighs layers.
    slots = {slot: layer for slot, layer in layers.items() if has_layers or slot != "mask"}
    return Draft(
        id=f"{GAME}:material:{material.stored.id:08X}",
        name=material.name,
        formula=FORMULA,
        material=Drawing(
            color_map=material.name,
            color=tuple(channel ** (1 / GAMMA) for channel in tint),
            blend=blend,
            threshold=threshold,
            two_sided=material.is_two_sided,
            vertex_colors=bool(blend or threshold),
            # Nothing marks a decal, and lifting glass by millimetres does no harm.
            is_decal=bool(blend),
        ),
        numbers=_numbers(material),
        switches=frozenset(switches),
        stand_in=GREY if "color" in layers else _WHITE,
        textures={slot: layer.spec for slot, layer in slots.items()},
        uv_rules={
            slot: UVRule(tiling.scale, tiling.offset, math.radians(tiling.rotation), uv_set)
            for slot, (_, tiling, uv_set) in slots.items()
        },
        vertex_alpha=bool(blend or threshold),
        vertex_data=(0, 1, 2) if has_layers else (),
    )


def _numbers(material: Material) -> dict[str, float | tuple[float, ...]]:
    level, power = material.specular
    numbers: dict[str, float | tuple[float, ...]] = {
        "Roughness": max((2 / (max(power, 0) + 2)) ** 0.25, _LEAST_ROUGHNESS),
        "Specular Level": min(max(level, 0), 1) * _FULL_SPECULAR,
    }
    if material.self_illumination > 0:
        numbers["Self-Illumination"] = material.self_illumination
    for number, (tint, uses_alpha) in material.upper_tints().items():
        numbers[f"Layer {number} Tint"] = tuple(max(channel, 0.0) for channel in tint[:3])
        if uses_alpha:
            numbers[f"Layer {number} Alpha"] = tint[3]
    return numbers
