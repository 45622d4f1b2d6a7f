"""Looks as node materials.

A look's `shader` names a module here that offers `shading(look) -> Shading`. Its group is built from
`shared`: `add_controls`, `water_depth`, the look's own law, then `output_surface`. See `fallout4.py`.
"""

from .library import look_node, material_for
from .shading import Shading, shading_of

__all__ = ["Shading", "look_node", "material_for", "shading_of"]
