"""What the properties of each shader template mean. `blender/materials/riders_scenery.py` draws them.

A key is the CRC-32 of a label. The sources shorten the labels, so the keys stand here as numbers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...model.looks.ground import EARTH
from .material_records import (
    DIFFUSE_SLOT,
    MASK_SLOT,
    NORMAL_SLOT,
    OPACITY_SLOT,
    SCALAR,
    TEXTURE,
    UV_TRANSFORM,
    VECTOR,
)
from .shading import WHITE, Shading

_COLOR, _NORMAL, _UV = 0xE4B6CC48, 0x443BF980, 0x7091389B
_HUE, _SATURATION, _OTHER_SATURATION, _LUMINOSITY = 0xEE581D0E, 0x6577AE58, 0xCC63AC50, 0xFD62B19F
_OTHER_SHIFT = _HUE, _OTHER_SATURATION, _LUMINOSITY
_LAYER_A_NORMAL = 0x840C4002
_ROCK_COLOR, _GRADIENT_COLOR, _CLIFF_TOP, _CLIFF_SIDE = 0x938DF71E, 0xCE5F56BF, 0x48708D00, 0xB1138FEF
_ASPHALT = (0.08, 0.08, 0.085)


class _Plain(NamedTuple):
    """One colour map and one packed normal map. A key of 0 is a value that the template lacks."""

    color: int = _COLOR
    normal: int = _NORMAL
    uv: int = _UV
    #: Of hue, saturation and value, which are added.
    shift: tuple[int, int, int] = (_HUE, _SATURATION, _LUMINOSITY)
    vertex_tint: int = 0x95DD8185
    roughness_offset: int = 0x89D184DE
    #: None where the map's metalness is taken as it is.
    metal: int | None = 0xC7C3A6D7
    has_mask: bool = True
    #: Whether its maps are known to lie in registers 75 and 76.
    has_known_registers: bool = True


_TEX1 = _Plain()
_RAW = _Plain(vertex_tint=0, roughness_offset=0, metal=None)
_EMISSIVE = _Plain(0xCD108B59, 0x4CF706BF, _UV, _OTHER_SHIFT, 0xF77661D0, 0, 0x22750B1E, has_mask=False)
_BARE = _Plain(
    shift=(0, 0, 0), vertex_tint=0, roughness_offset=0, metal=0, has_mask=False, has_known_registers=False
)


def _plain(keys: _Plain, shading: Shading) -> None:
    color, normal = keys.color, keys.normal
    if keys.has_known_registers:
        color, normal = shading.known_or_at(color, 76), shading.known_or_at(normal, 75)
    shading.map("color", color_map := shading.texture(color, DIFFUSE_SLOT), keys.uv)
    if not color_map:
        shading.stand_in = WHITE
    shading.map("packed_normal", shading.texture(normal, NORMAL_SLOT), keys.uv)
    if shading.shift("HSV Shift", keys.shift) and keys.has_mask:
        shading.map("mask", shading.in_set(MASK_SLOT), keys.uv)
    if keys.roughness_offset:
        shading.numbers["Roughness Offset"] = shading.number(keys.roughness_offset)
    if metal := 1.0 if keys.metal is None else shading.number(keys.metal):
        shading.numbers["Metal"] = metal
    shading.vertex_tint = shading.number(keys.vertex_tint)


def _decal(shading: Shading) -> None:
    _plain(_TEX1._replace(uv=0, vertex_tint=0, has_mask=False), shading)
    shading.drawing = replace(shading.drawing, is_decal=True)


def _leaves(shading: Shading) -> None:
    _plain(_BARE._replace(shift=_OTHER_SHIFT), shading)
    shading.map("opacity", shading.in_set(OPACITY_SLOT), _UV)
    shading.map("roughness", shading.texture(0xA1B7D591), _UV)
    shading.switches.add("leaves")
    shading.drawing = replace(shading.drawing, is_tree=True)


def _two_layers(shading: Shading) -> None:
    first_uv, second_uv = 0x6CB37F10, 0xF5BA2EAA
    shading.switches.add("two layers")
    shading.map("color", shading.texture(_COLOR, DIFFUSE_SLOT), first_uv)
    shading.map("packed_normal", shading.texture(_LAYER_A_NORMAL, NORMAL_SLOT), first_uv)
    shading.map("color B", shading.texture(0xB72C97CC), second_uv)
    shading.map("packed_normal B", shading.texture(0xE0FCE9CD), second_uv)
    if shading.shift("HSV Shift", (0x2803E854, 0x968A7B9F, 0x9F39AFF6)):
        shading.map("mask", shading.texture(0xFCACD4EA), first_uv)
    if shading.shift("HSV Shift B", (0xB10AB9EE, 0x0F832A25, 0x0630FE4C)):
        shading.map("mask B", shading.texture(0x8E923E53), second_uv)
    row = partial(shading.template.key_at, SCALAR)
    shading.numbers |= {
        "Blend Contrast": shading.number(0xD4D490B6, 1.0),
        "Blend Offset": shading.number(0xA7B768D7),
        "Height Contrast": shading.number(0xA72E5763),
        "Roughness Offset": shading.number(row(11)),
        "Roughness Offset B": shading.number(row(12)),
    }
    shading.vertex_tint, shading.vertex_data = shading.number(row(1)), (3, 3, 3)
    # The colour maps' alpha is a height.
    shading.drawing = replace(shading.drawing, blend="", threshold=0)


def _rock(shading: Shading) -> None:
    """Fill in a rock's look.

    Its values are published by their rows and registers, so only the template's bindings name them.
    """
    key_at = shading.template.key_at
    detail_uv, dirt_uv = key_at(UV_TRANSFORM, 9), key_at(UV_TRANSFORM, 12)
    shading.switches.add("rock")
    shading.map("color", shading.texture(key_at(TEXTURE, 76) or _ROCK_COLOR, DIFFUSE_SLOT), detail_uv)
    shading.map("packed_normal", shading.texture(key_at(TEXTURE, 75) or 0xA197569A), detail_uv)
    shading.map("object normal", shading.texture(key_at(TEXTURE, 77) or 0x9397CED7))
    shading.map("mask", shading.texture(key_at(TEXTURE, 78) or 0xEEEFF189))
    shading.map("dirt", shading.texture(key_at(TEXTURE, 79) or 0xB2F6DB64), dirt_uv)
    for zone, row in enumerate((2, 3, 1), 1):
        shading.numbers[f"Zone {zone}"] = shading.color(key_at(VECTOR, row))
    shading.numbers["HSV Factors"] = tuple(shading.number(key_at(SCALAR, row), 1.0) for row in (5, 6, 4))


def _cliff(shading: Shading) -> None:
    side = shading.texture(_CLIFF_SIDE) or shading.texture(_GRADIENT_COLOR) or shading.any_color_map()
    top = shading.texture(_CLIFF_TOP)
    shading.switches.add("cliff")
    shading.map("color", side or top)
    shading.map("top", top)


def _flat(color: tuple[float, ...], shading: Shading) -> None:
    shading.stand_in = color


def approximate(shading: Shading) -> None:
    """Give a look of an unknown template just a colour map and a normal map."""
    shading.map("color", shading.any_color_map())
    shading.map("packed_normal", shading.in_set(NORMAL_SLOT))


TEMPLATES: dict[str, Callable[[Shading], None]] = {
    "MAD_Tex1": partial(_plain, _TEX1),
    "MAD_Tex1_SkinningSupported": partial(_plain, _TEX1),
    "MAD_Tex1_TerrainBlend": partial(_plain, _TEX1._replace(metal=0)),
    "MAD_Tex1_TeamColoured": partial(_plain, _TEX1._replace(shift=(0x1FEFB952, 0x9FB2DBA5, 0x07A7C462))),
    "MAD_Tex1_Wind": partial(_plain, _RAW),
    "MAD_Tex1_Emissive": partial(_plain, _EMISSIVE),
    "MAD_Tex1_Emissive_UGE": partial(_plain, _EMISSIVE),
    "MAD_Tex1_UGE": partial(_plain, _EMISSIVE),
    "MAD_Decals1": _decal,
    "MAD_Tex2": _two_layers,
    "MAD_Grounds": partial(
        _plain,
        _BARE._replace(
            color=0x7FF4E87B, normal=_LAYER_A_NORMAL, uv=0x3DA26308, shift=_OTHER_SHIFT, metal=None
        ),
    ),
    "MAD_Bark": partial(_plain, _BARE._replace(color=0x918FB02B, uv=0x8459B8E0)),
    "MAD_Tex1_Leaves": _leaves,
    "MAD_Tex1_Rocks": _rock,
    "MAD_Tex1_UniqueNormal": _rock,
    "MAD_Tex1_UniqueNormalGradient": partial(
        _plain, _BARE._replace(color=_GRADIENT_COLOR, normal=0x7DDAA909, uv=0)
    ),
    "MAD_Cliffs_TriPlanar": _cliff,
    "MAD_Tex1_UniqueNormalGrad_Triplanar": _cliff,
    "MAD_Raw_TerrainBlend": partial(_flat, EARTH),
    "MAD_OutBorder": partial(_flat, EARTH),
    "MAD_Road": partial(_flat, _ASPHALT),
}
