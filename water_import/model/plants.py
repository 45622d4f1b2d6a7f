"""Where a kind of plant or stone lies on the ground, and how thickly."""

from dataclasses import dataclass

from .scenery import Prop
from .settings import factor, setting

#: The role of every scatter that grows on the ground.
PLANTS = "plants"
#: On imported ground, the attribute that says where one of the game's grasses grows is named so.
GRASS_PREFIX = "grass_"
#: What the scatter makes of any ground's paint: where it is green, where it is bare, and where it is muddy.
TURF, BARE, SOFT = "cover_turf", "cover_bare", "cover_soft"
#: Metres from the camera beyond which nothing grows.
REACH = 200.0
#: Metres above or below the water that no ground reaches.
ANY_HEIGHT = 10_000.0


def _number(default: float, panel: str, label: str, text: str, least: float, most: float) -> float:
    return setting(default, panel, label, text, limits=(least, most))


def _height(default: float, label: str, text: str) -> float:
    return _number(default, "Place", label, text, -ANY_HEIGHT, ANY_HEIGHT)


@dataclass(frozen=True, kw_only=True)
class Habitat:
    """Each field is an input of the scatter's modifier, whose label is in users' files: never change one."""

    amount: float = _number(1.0, "", "Amount", "Multiplies how many there are", 0, 20)
    size: float = _number(1.0, "", "Size", "Multiplies their size", 0.01, 100)
    seed: int = setting(0, "", "Seed", "Another number gives them other places", limits=(0, 10_000))

    lowest: float = _height(0.1, "Lowest", "Metres above the water at which they begin; below it if negative")
    highest: float = _height(ANY_HEIGHT, "Highest", "Metres above the water at which they end")
    gap: float = _number(0.0, "Place", "Gap", "Metres above and below the waterline to leave free", 0, 1000)
    least_slope: float = _number(0.0, "Place", "Least Slope", "In degrees", 0, 90)
    most_slope: float = _number(35.0, "Place", "Most Slope", "In degrees", 0, 90)
    cover: str = setting("", "Place", "Cover", "An attribute of the ground, without which none grows")
    group: str = setting("", "Place", "Vertex Group", "If the ground has it, its weights thin them")
    patches: float = factor(0.0, "Place", "Patches", "The share of the ground that is left free, in patches")

    density: float = _number(0.5, "Spread", "Density", "How many stand on a square metre", 0, 200)
    near: float = _number(
        25.0, "Spread", "Detail Distance", "Metres from the camera at which half are left", 1, REACH
    )
    far_width: float = _number(1.0, "Spread", "Far Width", "How much wider the few far ones may get", 1, 10)
    height_variety: float = factor(0.3, "Spread", "Height Variety", "How much their heights differ")
    width_variety: float = factor(0.3, "Spread", "Width Variety", "How much their widths differ")
    lean: float = factor(0.0, "Spread", "Lean", "0 stands upright, and 1 lies with the slope")


@dataclass(frozen=True, eq=False, kw_only=True)
class Grass(Prop):
    """A model that a game strews over its world's ground as it runs."""

    role: str = PLANTS
    habitat: Habitat
