"""A NIF's lighting and effect shaders as materials, with the speed at which their textures scroll."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

from ....model.looks.scenery import Material
from ....model.options import METRES_PER_CREATION_UNIT as UNIT
from ...binary import Reader
from .folders import written_path
from .materials import blend_of, checked, light_of, texture_path
from .nif import Shape
from .nif_blocks import Blocks

LIGHTING, EFFECT = "BSLightingShaderProperty", "BSEffectShaderProperty"

_SPECULAR, _PALETTE_COLOR, _PALETTE_ALPHA, _FALLOFF = 0x1, 0x10, 0x20, 0x40
_MODEL_SPACE_NORMALS, _REFRACTION = 0x1000, 0x8000
_OWN_GLOW, _DECAL, _DYNAMIC_DECAL = 0x400000, 0x4000000, 0x8000000
_WEATHERS_LIGHT, _SOFT = 0x20000000, 0x40000000
_GLOW_MAP, _EFFECT_LIGHTING = 0x40 << 32, 0x40000000 << 32
_TWO_SIDED, _VERTEX_COLORS, _TREE = 0x10 << 32, 0x20 << 32, 0x20000000 << 32
#: The same flags by the checksums of their names.
_NAMED_FLAGS = {
    442246519: _PALETTE_COLOR,
    2901038324: _PALETTE_ALPHA,
    3980660124: _FALLOFF,
    2548465567: _MODEL_SPACE_NORMALS,
    1957349758: _REFRACTION,
    759557230: _TWO_SIDED,
    348504749: _VERTEX_COLORS,
    2262553490: _OWN_GLOW,
    2399422528: _GLOW_MAP,
    3849131744: _DECAL,
    1576614759: _DYNAMIC_DECAL,
    2150459555: _WEATHERS_LIGHT,
    3473438218: _EFFECT_LIGHTING,
    3503164976: _SOFT,
}
#: For each type of controller, the variables that are the U and the V offset.
_OFFSETS = {f"{EFFECT}FloatController": (6, 8), f"{LIGHTING}FloatController": (20, 22)}
_KEY_FLOATS = {1: 2, 2: 4, 3: 5, 5: 2}
_LONGEST_CHAIN = 32
_TEXTURE_SLOTS = 8


class Shaders:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks

    def material_of(self, shape: Shape) -> Material:
        blocks = self._blocks
        is_effect = blocks.types[shape.shader] == EFFECT
        block = blocks.reader(shape.shader)
        block.skip(0 if is_effect else 4)
        name, controller = blocks.head(block)
        file = written_path(name, "materials") if name.lower().endswith((".bgsm", ".bgem")) else ""
        if not block.remaining and file:
            return checked(Material(is_effect=is_effect, file=file, scroll=self._scroll(controller)))
        flags = _named_flags(block) if blocks.has_named_flags else block.unpack("Q")[0]
        uv = block.unpack("4f")
        mode, threshold = 0, 0
        if alpha := blocks.open(shape.alpha, "NiAlphaProperty"):
            blocks.head(alpha)
            mode, threshold = alpha.unpack("HB")
        material = Material(
            is_effect=is_effect,
            file=file,
            uv_offset=tuple(uv[:2]),
            uv_scale=tuple(uv[2:]),
            scroll=self._scroll(controller),
            blend=blend_of(mode & 1, mode >> 1 & 15, mode >> 5 & 15),
            threshold=threshold if mode & 0x200 else 0,
            palette_color=bool(flags & _PALETTE_COLOR),
            two_sided=bool(flags & _TWO_SIDED),
            vertex_colors=bool(flags & _VERTEX_COLORS),
            is_tree=bool(flags & _TREE),
            refracts=bool(flags & _REFRACTION),
            is_decal=bool(flags & (_DECAL | _DYNAMIC_DECAL)),
            **(_effect(block, flags) if is_effect else self._lighting(block, flags)),
        )
        checked(material)
        if material.threshold and not (is_effect or blocks.is_fallout):
            # Skyrim multiplies the threshold by the shader's alpha too, so a faint pane is not cut away.
            return replace(material, threshold=max(round(material.threshold * material.alpha), 1))
        return material

    def _lighting(self, block: Reader, flags: int) -> dict[str, Any]:
        is_fallout = self._blocks.is_fallout
        link, *glow, glow_strength = block.unpack("i4f4x" if is_fallout else "i4f")
        wrap, alpha, gloss, *specular_color, strength = block.unpack("If4x5f")
        paths = [""] * _TEXTURE_SLOTS
        if textures := self._blocks.open(link, "BSShaderTextureSet"):
            for slot in range(min(textures.u32(), _TEXTURE_SLOTS)):
                paths[slot] = texture_path(textures)
        color_map, normal_map, glow_map, palette, *_, specular_map = paths
        glow_map = glow_map if flags & _GLOW_MAP else ""
        common = {
            "color_map": color_map,
            "normal_map": "" if flags & _MODEL_SPACE_NORMALS else normal_map,
            "wrap": wrap & 3,
            "alpha": alpha,
            "specular": strength if flags & _SPECULAR else 0.0,
            "specular_color": light_of(specular_color),
            "glow": light_of(glow, glow_strength if flags & _OWN_GLOW else 0),
            "glow_map": glow_map,
        }
        if not is_fallout:
            # Skyrim stores the exponent of a highlight, which Fallout 4 takes as 2 ^ (10 smoothness + 1).
            smoothness = (math.log2(max(gloss, 2.0)) - 1) / 10
            return common | {"smoothness": smoothness, "is_specular_in_normal": True, "is_glow_tinted": True}
        block.skip(4 * (block.unpack("4xf")[0] > 3e38))
        return common | {
            "palette": palette,
            "palette_row": block.unpack("f")[0],
            "smoothness": gloss,
            "specular_map": specular_map,
            "is_glow_tinted": not glow_map,
        }

    def _scroll(self, link: int) -> tuple[float, ...]:
        speeds = [0.0, 0.0]
        for _ in range(_LONGEST_CHAIN):
            kind = self._blocks.types.get(link, "")
            if not kind.endswith("Controller"):
                break
            block = self._blocks.reader(link)
            following = block.i32()
            if kind in _OFFSETS:
                frequency, interpolator, variable = block.unpack("2xf16xiI")
                if self._blocks.types.get(interpolator) == "NiBlendFloatInterpolator":
                    interpolator, frequency = self._sequenced.get(link, (-1, 0.0))
                if variable in _OFFSETS[kind]:
                    speeds[_OFFSETS[kind].index(variable)] = self._slope(interpolator) * frequency
            link = following
        return tuple(speeds)

    def _slope(self, link: int) -> float:
        """The slope from an interpolator's first key to its last, which is 0 if it only sways."""
        interpolator = self._blocks.open(link, "NiFloatInterpolator")
        data = interpolator and self._blocks.open(interpolator.unpack("4xi")[0], "NiFloatData")
        if not data or (count := data.u32()) < 2 or not (floats := _KEY_FLOATS.get(data.u32())):
            return 0.0
        start, first = data.unpack("2f")
        data.skip(4 * floats * (count - 1) - 8)
        stop, last = data.unpack("2f")
        return (last - first) / (stop - start) if stop > start else 0.0

    @cached_property
    def _sequenced(self) -> dict[int, tuple[int, float]]:
        """By controller, the interpolator and frequency that a sequence gives it: at best a looping idle."""
        sequences = []
        for link in self._blocks.types:
            if block := self._blocks.open(link, "NiControllerSequence"):
                name, count = block.unpack("iI4x")
                controlled = [block.unpack("ii21x") for _ in range(count)]
                cycle, frequency = block.unpack("8xIf")
                rank = cycle == 0, "idle" in self._blocks.string(name).lower()
                sequences.append((rank, {one: (interpolator, frequency) for interpolator, one in controlled}))
        ranked = sorted(sequences, key=lambda sequence: sequence[0])
        return {link: keys for _, controlled in ranked for link, keys in controlled.items()}


def _named_flags(block: Reader) -> int:
    return sum({_NAMED_FLAGS.get(name, 0) for name in block.array("<u4", block.u32()).tolist()})


def _effect(block: Reader, flags: int) -> dict[str, Any]:
    color_map = texture_path(block)
    wrap, influence, *falloff = block.unpack("BB2x4f")
    *color, alpha, scale, soft_depth = block.unpack("6f")
    outside_light = influence / 255 if flags & _EFFECT_LIGHTING else 0.0
    return {
        "color_map": color_map,
        "palette": texture_path(block),
        "palette_alpha": bool(flags & _PALETTE_ALPHA),
        "wrap": wrap & 3,
        "falloff": tuple(falloff) if flags & _FALLOFF else (),
        "color": tuple(color),
        "color_scale": scale,
        "alpha": alpha,
        "soft_depth": max(soft_depth, 0.0) * UNIT if flags & _SOFT else 0.0,
        "outside_light": 1.0 if flags & _WEATHERS_LIGHT else outside_light,
    }
