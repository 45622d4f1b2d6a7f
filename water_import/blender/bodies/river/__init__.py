"""Rivers: one open curve gives the surface, its flow and falls, the bed, and the joins with other water."""

from .authoring import add_river, river_from_body, river_from_curve
from .river import River

__all__ = ["River", "add_river", "river_from_body", "river_from_curve"]
