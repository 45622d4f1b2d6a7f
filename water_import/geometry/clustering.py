"""Make a mesh coarser by merging the vertices that lie close together."""

import numpy as np

from ..model import Array, Mesh
from .contour import used_vertices
from .edges import edge_keys


def clustered(mesh: Mesh, cubes: Array, keep_thin: bool = False) -> Mesh:
    """The vertices that have one number in `cubes` become the first of them.

    With `keep_thin`, a post or a rope that is thinner than the cubes stays, as triangles without an area.
    """
    _, first, merged = np.unique(cubes, return_index=True, return_inverse=True)
    triangles = merged.take(mesh.triangles)
    a, b, c = triangles.T
    is_whole = (a != b) & (b != c) & (c != a)
    kept = triangles[is_whole]
    if keep_thin:
        is_used = np.zeros(len(first), bool)
        is_used[kept] = True
        lines = np.sort(
            triangles[~is_whole & ((a != b) | (b != c)) & ~is_used[triangles].all(axis=1)], axis=1
        )
        kept = np.vstack([kept, lines[np.unique(edge_keys(lines)[:, 2], return_index=True)[1]]])
    used, kept = used_vertices(kept, len(first))
    return Mesh(mesh.positions[first[used]], kept)
