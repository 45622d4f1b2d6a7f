"""How the surfaces of scenery are drawn, in terms that every game's decoder fills in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..look import Look

NEUTRAL = (0.2, 0.18, 0.155)
#: In a look's id, before the part that files of format 2 lack.
ID_TAIL = "+"


@dataclass(frozen=True, kw_only=True)
class Material:
    """The game's values as stored. Paths are folded and start below Data."""

    is_effect: bool = False
    #: The material file that takes the place of most of these values.
    file: str = ""
    color_map: str = ""
    normal_map: str = ""
    palette: str = ""
    uv_offset: tuple[float, ...] = (0.0, 0.0)
    uv_scale: tuple[float, ...] = (1.0, 1.0)
    #: Tiles a second that are added to the offset.
    scroll: tuple[float, ...] = (0.0, 0.0)
    #: 0x2 repeats along U and 0x1 along V.
    wrap: int = 3
    color: tuple[float, ...] = (1.0, 1.0, 1.0)
    color_scale: float = 1.0
    alpha: float = 1.0
    #: `blend`, `add`, `multiply` or nothing.
    blend: str = ""
    #: The least alpha that is drawn, of 255.
    threshold: int = 0
    #: The cosines at which it starts and stops, and the opacity at each.
    falloff: tuple[float, ...] = ()
    palette_color: bool = False
    palette_alpha: bool = False
    palette_row: float = 0.0
    smoothness: float = 0.0
    specular: float = 0.0
    two_sided: bool = False
    vertex_colors: bool = False
    #: Its vertex alpha is the wind's weight.
    is_tree: bool = False
    refracts: bool = False

    # Saved files know their waterfalls by the `repr` of the values above, so the rest stay out of it.
    #: It is drawn in front of whatever lies in its plane.
    is_decal: bool = field(default=False, repr=False)
    #: Its red multiplies `specular`, and its green `smoothness`.
    specular_map: str = field(default="", repr=False)
    #: The normal map's alpha multiplies `specular`.
    is_specular_in_normal: bool = field(default=False, repr=False)
    specular_color: tuple[float, ...] = field(default=(1.0, 1.0, 1.0), repr=False)
    #: The linear light that a lit surface gives off, times its `glow_map` if it names one.
    glow: tuple[float, ...] = field(default=(0.0, 0.0, 0.0), repr=False)
    glow_map: str = field(default="", repr=False)
    #: The surface's own colour multiplies its glow.
    is_glow_tinted: bool = field(default=False, repr=False)
    #: An effect fades out within this many metres of what is behind it.
    soft_depth: float = field(default=0.0, repr=False)
    #: The share of an effect's brightness that follows the light around it.
    outside_light: float = field(default=0.0, repr=False)
    #: The linear colour of the snow or moss on its upward faces, if it has any.
    cover_color: tuple[float, ...] = field(default=(), repr=False)
    #: A face is covered if its normal's Z passes this, plus a noise of up to `cover_raggedness`.
    cover_from: float = field(default=0.0, repr=False)
    cover_raggedness: float = field(default=0.0, repr=False)

    @property
    def is_solid(self) -> bool:
        """Whether it stops water and bodies. Mist, glows, glass, decals and leaves do not."""
        is_leaves = self.is_tree and self.threshold > 0
        return not (self.is_effect or self.blend or self.is_decal or is_leaves)

    @property
    def has_vertex_tint(self) -> bool:
        """Whether the red, green and blue of the mesh's `Color` multiply its colour."""
        return self.vertex_colors and not self.palette_color

    @property
    def has_vertex_alpha(self) -> bool:
        """Whether the alpha of the mesh's `Color` multiplies its opacity."""
        return self.vertex_colors and bool(self.blend or self.threshold) and not self.is_tree


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneryLook(Look):
    """The look of a piece of scenery.

    Its textures are `color`, `normal`, `palette`, `specular` and `glow`, and any that its formula reads. The
    mesh's UVs already hold the offset and scale.
    """

    shader = "creation_waterfall"

    material: Material
    #: The linear colour for Solid view, and in place of a colour map that was not found.
    stand_in: tuple[float, ...] = NEUTRAL
    #: The module under `blender/materials` whose `surface` turns textures and numbers into a colour.
    formula: str = "creation_shaders"
    #: What that formula takes besides textures: floats, and triples that are linear colours or vectors.
    numbers: Mapping[str, float | tuple[float, ...]] = field(default_factory=dict)
    #: The parts of that formula that are on.
    switches: frozenset[str] = frozenset()

    @property
    def values(self) -> dict[str, Any]:
        return dict(vars(self.material))
