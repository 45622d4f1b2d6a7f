"""The upgrade of water whose own mesh formats 1 and 2 replaced with one that was refined for waves."""

from math import isclose

import numpy as np
from bpy.types import Mesh, Object

from ...geometry.columns import ColumnIndex, best_of_each
from ...geometry.splitting import Pieces
from ...model import tags
from ...model.attributes import WAVE_CELL
from ...model.mesh import triangle_areas
from ..data.meshes import FIRST_POSITION, replace_mesh
from ..data.objects import is_local
from ..data.remeshing import Original
from . import sheets, stack
from .holders import new_holder, remove_unused
from .stack import Stage

#: On a refined mesh: how many vertices it was given.
_REFINED_COUNT = "water_refined_vertices"


def take_back_plain_mesh(obj: Object) -> None:
    """Make an untouched refined mesh a sheet over the mesh that it replaced. An edited one stays as it is."""
    if obj.type != "MESH" or not (is_local(obj) and is_local(obj.data)) or tags.PLAIN_MESH not in obj.data:
        return
    refined = obj.data
    plain = refined[tags.PLAIN_MESH]
    is_alone = refined.users == 1 and obj.mode == "OBJECT" and not stack.under(obj, Stage.FINE)
    is_untouched = plain and is_alone and not obj.vertex_groups and _is_refinement(refined, plain)
    for name in (tags.PLAIN_MESH, _REFINED_COUNT):
        refined.pop(name, None)
    if is_untouched:
        name, holder = refined.name, new_holder(refined)
        replace_mesh(obj, plain)
        refined.name, plain.name = f"{obj.name} Fine Mesh", name
        # A wake's sheet was made from the refined mesh, and so holds all of that.
        wake_sheet = sheets.sheet_of(obj, Stage.FINE)
        is_whole = wake_sheet and _is_refinement(wake_sheet.data, plain)
        sheets.adopt(obj, Stage.FINE, wake_sheet if is_whole else holder)
        remove_unused([holder])
    elif plain and plain.shape_keys:
        # The refinement dropped these, so they exist nowhere else.
        plain.use_fake_user = True


def _is_refinement(refined: Mesh, plain: Mesh) -> bool:
    """Whether it is the plain mesh with more vertices, and no other shape, paint or UVs."""
    fine, coarse = (Original.of(data).without(WAVE_CELL, FIRST_POSITION) for data in (refined, plain))
    points, triangles = fine.mesh.positions, fine.mesh.triangles
    own = coarse.mesh.positions
    if refined.shape_keys or not len(triangles) or not np.array_equal(points[: len(own)], own):
        return False
    middles = points[triangles].mean(axis=1, dtype=float)
    hits = ColumnIndex(own, coarse.mesh.triangles).hits(middles)
    gaps = np.abs(hits.interpolated(own[coarse.mesh.triangles[hits.triangle], 2]) - middles[hits.point, 2])
    nearest = best_of_each(hits.point, gaps)
    areas = [
        triangle_areas(mesh.positions.astype(float), mesh.triangles).sum()
        for mesh in (fine.mesh, coarse.mesh)
    ]
    if len(nearest) < len(middles) or gaps[nearest].max() > 1e-4 or not isclose(*areas, rel_tol=1e-7):
        return False
    expected = coarse.layers_on(Pieces(points.astype(float), triangles, hits.triangle[nearest]))
    return expected.keys() == fine.layers.keys() and all(
        fine.layers[name].values.shape == layer.values.shape
        and np.allclose(fine.layers[name].values, layer.values, rtol=1e-3, atol=5e-3)
        for name, layer in expected.items()
    )
