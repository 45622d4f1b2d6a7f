"""A water body's properties as our settings."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from ...model import DamagedDataError
from ...model.lake import NATURAL, REFERENCE, Bank, Basin, LakeSettings, Layer
from ...model.river import Channel
from ...model.settings import declared_settings
from .actors import Actor
from .t3d import Struct

MOST_LAYERS = 16

_HEIGHTMAP = "WaterHeightmapSettings"
_FALLOFF = f"{_HEIGHTMAP}.FalloffSettings"
_SMOOTHING = f"{_HEIGHTMAP}.Effects.SmoothBlending"
_TERRACING = f"{_HEIGHTMAP}.Effects.Terracing"
_LAYERS = "LayerWeightmapSettings"
_AFFECTS_LANDSCAPE = "bAffectsLandscape"

_BASIN = {
    "use_channel": "CurveSettings.bUseCurveChannel",
    "depth": "CurveSettings.ChannelDepth",
    "ramp_width": "CurveSettings.CurveRampWidth",
    "channel_offset": "CurveSettings.ChannelEdgeOffset",
    "dilation": "ShapeDilation",
    "priority": "OverlapMaterialPriority",
    "collision_offset": "CollisionHeightOffset",
}
_BANK = {
    "blend": f"{_HEIGHTMAP}.BlendMode",
    "invert": f"{_HEIGHTMAP}.bInvertShape",
    "falloff": f"{_FALLOFF}.FalloffMode",
    "angle": f"{_FALLOFF}.FalloffAngle",
    "width": f"{_FALLOFF}.FalloffWidth",
    "edge_offset": f"{_FALLOFF}.EdgeOffset",
    "z_offset": f"{_FALLOFF}.ZOffset",
    "inner_smoothing": f"{_SMOOTHING}.InnerSmoothDistance",
    "outer_smoothing": f"{_SMOOTHING}.OuterSmoothDistance",
    "terrace": f"{_TERRACING}.TerraceAlpha",
    "terrace_spacing": f"{_TERRACING}.TerraceSpacing",
    "terrace_smoothness": f"{_TERRACING}.TerraceSmoothness",
    "terrace_mask_length": f"{_TERRACING}.MaskLength",
    "terrace_mask_start": f"{_TERRACING}.MaskStartOffset",
}
_CHANNEL = {
    "berm_height": f"{_FALLOFF}.ZOffset",
    "berm_width": f"{_FALLOFF}.EdgeOffset",
    "collision_offset": "CollisionHeightOffset",
}
_LAYER = {
    "falloff": "FalloffWidth",
    "edge_offset": "EdgeOffset",
    "tiling": "TextureTiling",
    "influence": "TextureInfluence",
    "midpoint": "Midpoint",
    "opacity": "FinalOpacity",
}
#: What changes a lake's look in Unreal and has no counterpart here. The rest is the editor's bookkeeping.
_NOTABLE = (
    *("WaterMaterial", "WaterWaves", "UnderwaterPostProcessMaterial", "WaterNavAreaClass"),
    "WaterMeshOverride",
)
PROPERTIES = (
    *dict.fromkeys(path.partition(".")[0] for path in (_BASIN | _BANK).values()),
    _LAYERS,
    _AFFECTS_LANDSCAPE,
    *_NOTABLE,
)

_Group = TypeVar("_Group", Basin, Bank, Layer, Channel)


def _properties(actor: Actor) -> Struct:
    """The water settings on an actor's components, or in older versions on the actor itself."""
    values = Struct()
    for block in (actor.block, *actor.components.values()):
        found = block.values(*PROPERTIES)
        for name, value in found.items():
            values.put(found.spellings[name], value)
    return values


def river_channel(actor: Actor) -> tuple[Channel, list[str]]:
    """The settings, and the names of those that were ignored."""
    values = _properties(actor)
    channel = _taken(values, Channel(), _CHANNEL)
    return channel, list(dict.fromkeys(_leftovers(values)))


def lake_settings(actor: Actor) -> tuple[LakeSettings, list[str]]:
    """The settings, and the names of those that were ignored."""
    values = _properties(actor)
    if not values and not actor.is_a("WaterBody"):
        return NATURAL, []
    # Text leaves out a field at its struct's default, and there the depth is 0, not a placed lake's.
    basin = _taken(values, Basin(depth=0.0) if "curvesettings" in values else Basin(), _BASIN)
    bank = _taken(values, Bank(), _BANK)
    entries = values.part(_LAYERS).entries
    if len(entries) > MOST_LAYERS:
        raise DamagedDataError(f"{_LAYERS} holds {len(entries)} layers; at most {MOST_LAYERS} are read")
    layers = tuple(map(_layer, entries)) or REFERENCE.layers
    if not values.flag(_AFFECTS_LANDSCAPE, default=True):
        # Adding a bank of no height to the ground leaves it as it is.
        basin, bank, layers = replace(basin, use_channel=False), Bank(blend="Additive"), ()
    values.pop(_AFFECTS_LANDSCAPE.lower(), None)
    return LakeSettings(basin, bank, layers), list(dict.fromkeys(_leftovers(values)))


def _layer(entry: Struct | str) -> Layer:
    match entry.entries if isinstance(entry, Struct) else None:
        case [str(name), Struct() as values]:
            name = "".join(filter(str.isprintable, name)).lower().lstrip(".")[:48]
            # The layer becomes an attribute, and must not be one of the mesh's own.
            layer = Layer(name=f"{name}_layer" if name in ("", "position", "id") else name)
            return _taken(values, layer, _LAYER)
    raise DamagedDataError(f"{_LAYERS} should pair each layer's name with its settings")


def _taken(values: Struct, group: _Group, paths: dict[str, str]) -> _Group:
    """The group with its fields taken out of `values`, in our units and within our limits."""
    for name, path in paths.items():
        *parents, key = path.split(".")
        owner = values
        for parent in parents:
            owner = owner.part(parent)
        if owner.entries:
            raise DamagedDataError(f"a value beside {key} has no name; decimals are written with a point")
        if key.lower() in owner:
            group = replace(group, **{name: _converted(owner, key, type(group), name)})  # type: ignore[arg-type]
            del owner[key.lower()]
    return group


def _converted(owner: Struct, key: str, group: type, name: str) -> str | float:
    setting, kind = declared_settings(group)[name], type(getattr(group, name))
    if setting.choices:
        word = owner.text(key).rpartition(":")[2]
        for choice in setting.choices:
            if choice.replace(" ", "").lower() == word.lower():
                return choice
        raise DamagedDataError(f"{key} is {word[:40]!r}, which is none of {', '.join(setting.choices)}")
    if kind is bool:
        return owner.flag(key)
    value = owner.number(key) * {"DISTANCE": 0.01, "ANGLE": math.pi / 180}.get(setting.unit, 1)
    return kind(min(max(value, setting.limits[0]), setting.limits[1]))


def _leftovers(values: Struct) -> Iterator[str]:
    for name, value in values.items():
        yield from _leftovers(value) if isinstance(value, Struct) else [values.spellings[name][:40]]
    for entry in values.entries:
        if isinstance(entry, Struct):
            yield from _leftovers(entry)
