"""Colours that stand in for missing textures, by the words that the games use in their names."""

import re

from ....model.looks.ground import EARTH, Color

#: Linear colours by the words in a name. The first that fits decides.
_COLORS: dict[str, Color] = {
    "snow.*(rock|cobble)|(grass|dirt).*snow": (0.36, 0.38, 0.4),
    "snow": (0.72, 0.75, 0.8),
    "(?<![a-z])ice|glacier|marshice": (0.45, 0.56, 0.62),
    "asphalt|tarmac": (0.06, 0.06, 0.062),
    "mud|silt|riverbottom": (0.085, 0.065, 0.042),
    "sand|beach|oceanfloor|seabed": (0.31, 0.265, 0.19),
    "rock|stone|cobble|gravel|cliff|rubble|debris|marble|mineral|riverbed": (0.19, 0.178, 0.16),
    "dried|drygrass|tundra|scrub|lichen|straw": (0.185, 0.155, 0.075),
    "leaves|forest|root|bark|wood": (0.095, 0.072, 0.036),
    "grass|moss|lawn|field|fern|marsh": (0.085, 0.105, 0.042),
    "dirt|earth|soil|path|default": EARTH,
}


def color_for_name(name: str) -> Color | None:
    """A colour to stand in for a missing texture, by a name such as `LSnow01` or `fieldgrass02.dds`."""
    # "NoGrass" and "NoRocks" tell what the game does not scatter on it.
    plain = re.sub(r"no(grass|rocks|fern|twigs)", "", re.sub(r"(?=Ice)", " ", name).lower().replace("_", ""))
    return next((color for words, color in _COLORS.items() if re.search(words, plain)), None)
