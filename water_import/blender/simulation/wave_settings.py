"""What a set of waves is generated from, as it is kept on their node group."""

from dataclasses import asdict, dataclass

from bpy.types import NodeTree

from ...model.settings import setting
from ...simulate.waves import WaveSettings

_SETTINGS = "water_wave_settings"


@dataclass(frozen=True)
class BodyWaves(WaveSettings):
    height_offset: float = setting(
        0.0, "", "Height Offset", "Metres added to the height in bounds and navigation"
    )
    bump: bool = setting(True, "", "Short Waves as Bump", "Shade the waves that are too short for the mesh")
    vertex_budget: int = setting(
        150_000,
        "",
        "Vertex Budget",
        "How many vertices Refine may add",
        limits=(0, 4_000_000),
        soft_max=1_000_000,
    )


PRESETS = {
    "SWELL": BodyWaves(surf=1.0),
    "POND": BodyWaves(min_wavelength=1.2, max_wavelength=6, scale=0.02, spread=1.0, mask_depth=1.0),
    "LAKE": BodyWaves(
        min_wavelength=2.5, max_wavelength=18, scale=0.08, spread=0.9, mask_depth=3.0, surf=1.0
    ),
    "SEA": BodyWaves(scale=0.35, spread=0.9, mask_depth=8.0, wind_speed=11.0, surf=1.0),
    "OCEAN": BodyWaves(scale=1.0, wind_speed=16.0, surf=1.0),
}


def settings_of(tree: NodeTree) -> BodyWaves:
    stored = tree.get(_SETTINGS, {})
    return BodyWaves(
        **{name: type(value)(stored.get(name, value)) for name, value in asdict(BodyWaves()).items()}
    )


def store_settings(tree: NodeTree, settings: BodyWaves) -> None:
    tree[_SETTINGS] = asdict(settings)
