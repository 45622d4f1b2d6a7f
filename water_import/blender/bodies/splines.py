"""Lakes and rivers that come from a file."""

from collections.abc import Callable

import numpy as np
from bpy.types import Collection, Material, Object

from ...model import Array, tags
from ...model.lake import SplineBody
from ...model.river import RiverBody
from ..data.checksums import checksum
from ..data.properties import store_facts
from ..data.transforms import set_basis
from ..water.frame import imported_matrix
from ..water.identity import disown
from .drawn import DrawnBody
from .drawn.layers import write_settings
from .lake import lake_from_body
from .river import river_from_body


def build_spline(body: SplineBody, collection: Collection, matrix: Array, material: Material) -> DrawnBody:
    """Build an imported lake or river. `matrix` leads from the body's metres to the scene."""
    build: Callable[..., DrawnBody] = river_from_body if isinstance(body, RiverBody) else lake_from_body
    water = build(body, collection, matrix, material)
    store_facts(water.surface, {**body.facts, tags.ID: body.id})
    water.handle[tags.MESH_CHECKSUM] = f"{checksum(body.settings):08x}"
    return water


def update_spline(surface: Object, body: SplineBody, matrix: Array) -> bool:
    """Give an imported one the file's changes. False if it has lost its curve, and is the artist's now."""
    water = DrawnBody.of(surface)
    if water is None:
        disown(surface)
        return False
    # The curve's shape is part of the id, so only the place and the settings can differ.
    curve, settings = water.handle, f"{checksum(body.settings):08x}"
    if tags.MATRIX in surface and not np.allclose(matrix, imported_matrix(surface)):
        set_basis(curve, matrix @ np.linalg.inv(imported_matrix(surface)) @ np.array(curve.matrix_basis))
    if curve.get(tags.MESH_CHECKSUM, settings) != settings:
        write_settings(water, body.settings)
    curve[tags.MESH_CHECKSUM] = settings
    return True
