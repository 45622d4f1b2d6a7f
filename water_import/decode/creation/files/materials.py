"""Fallout 4's material files (BGSM, BGEM), and what they have in common with a mesh's own shaders."""

from collections.abc import Sequence
from typing import Any

from ....model import DamagedDataError
from ....model.looks.creation import GAMMA
from ....model.looks.scenery import Material
from ....model.options import METRES_PER_CREATION_UNIT as UNIT
from ...binary import Reader
from .folders import written_path
from .nif_blocks import sized_text

_ONE, _ZERO, _SOURCE_COLOR, _DESTINATION_COLOR = 0, 1, 2, 4


def checked(material: Material) -> Material:
    groups = (value if isinstance(value, tuple) else (value,) for value in vars(material).values())
    if not all(abs(number) < 1e6 for group in groups for number in group if isinstance(number, float)):
        raise DamagedDataError("a value of its material is out of range or not a finite number")
    return material


def blend_of(is_blended: int, source: int, destination: int) -> str:
    if not is_blended or (source, destination) == (_ONE, _ZERO):
        return ""
    if source == _DESTINATION_COLOR or (source, destination) == (_ZERO, _SOURCE_COLOR):
        return "multiply"
    return "add" if destination == _ONE else "blend"


def light_of(color: Sequence[float], strength: float = 1.0) -> tuple[float, ...]:
    """A stored colour as linear light. The strength is not raised to the gamma, or lamps would blind."""
    return tuple(abs(channel) ** GAMMA * max(strength, 0) for channel in color)


def texture_path(reader: Reader) -> str:
    return written_path(sized_text(reader), "textures")


def read_material_file(data: bytes) -> Material:
    reader = Reader(data)
    if not data.startswith((b"BGSM", b"BGEM")):
        raise DamagedDataError("this is not a binary BGSM or BGEM file")
    kind, version, wrap, *uv, alpha = reader.unpack("4sII5f")
    if version > 2:
        raise DamagedDataError(f"material version {version} is not Fallout 4's")
    *blend, threshold, is_tested, is_decal, two_sided, refracts, palette_color = reader.unpack(
        "BIIB?4x??2x?10x?"
    )
    material = Material(
        uv_offset=tuple(uv[:2]),
        uv_scale=tuple(uv[2:]),
        wrap=wrap & 3,
        alpha=alpha,
        blend=blend_of(*blend),
        threshold=threshold if is_tested else 0,
        is_decal=is_decal,
        two_sided=two_sided,
        refracts=refracts,
        palette_color=palette_color,
        **(_lit(reader) if kind == b"BGSM" else _effect(reader)),
    )
    return checked(material)


def _lit(reader: Reader) -> dict[str, Any]:
    color_map, normal_map, specular_map, palette, _, glow_map, *_ = (texture_path(reader) for _ in range(9))
    has_specular, *specular_color, strength, smoothness = reader.unpack("15x?5f28x")
    sized_text(reader)
    glow = reader.unpack("3f") if reader.unpack("x?")[0] else (0.0, 0.0, 0.0)
    glow_strength, has_glow_map, is_tree, palette_row = reader.unpack("f8x?15x?23xf")
    has_glow_map = has_glow_map and bool(glow_map)
    return {
        "color_map": color_map,
        "normal_map": normal_map,
        "palette": palette,
        "palette_row": palette_row,
        "specular": strength if has_specular else 0.0,
        "specular_map": specular_map,
        "specular_color": light_of(specular_color),
        "smoothness": smoothness,
        "glow": light_of(glow, glow_strength),
        "glow_map": glow_map if has_glow_map else "",
        "is_glow_tinted": not has_glow_map,
        "is_tree": is_tree,
    }


def _effect(reader: Reader) -> dict[str, Any]:
    color_map, palette, *_ = (texture_path(reader) for _ in range(5))
    is_lit, has_falloff, palette_alpha, is_soft, *color, scale = reader.unpack("x??x??4f")
    *falloff, influence, soft_depth = reader.unpack("5fxf")
    return {
        "is_effect": True,
        "color_map": color_map,
        "palette": palette,
        "palette_alpha": palette_alpha,
        "color": tuple(color),
        "color_scale": scale,
        "falloff": tuple(falloff) if has_falloff else (),
        "soft_depth": max(soft_depth, 0.0) * UNIT if is_soft else 0.0,
        "outside_light": min(max(influence, 0.0), 1.0) if is_lit else 0.0,
    }
