"""A mesh range under its entity's matrix, made fit to render as water."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model import Array, DamagedDataError, Mesh
from ...model.mesh import transformed, translation

#: Metres from the origin. The game's levels lie within 2 km.
MAX_REACH = 1e6


class Shape(NamedTuple):
    matrix: Array
    mesh: Mesh
    bounds: Array


def _area_vectors(mesh: Mesh, linear: Array) -> Array:
    first, second, third = (mesh.positions @ linear.T)[mesh.triangles].swapaxes(0, 1)
    return np.cross(second - first, third - first)


def without_redundant_triangles(mesh: Mesh) -> Mesh:
    """Drop triangles that repeat a corner, and the back of a sheet stored twice, which would render black."""
    _, points = np.unique(mesh.positions, axis=0, return_inverse=True)
    corners = np.sort(points.reshape(-1)[mesh.triangles], axis=1)
    upward_first = np.argsort(-_area_vectors(mesh, np.eye(3))[:, 2], kind="stable")
    _, firsts = np.unique(corners[upward_first], axis=0, return_index=True)
    kept = np.sort(upward_first[firsts])
    return replace(mesh, triangles=mesh.triangles[kept[np.diff(corners[kept]).all(axis=1)]])


def matrix_of(rows: Sequence[float]) -> Array:
    matrix = np.array(rows).reshape(4, 4).T
    matrix[3] = (0, 0, 0, 1)
    if not (np.abs(matrix) <= MAX_REACH).all():
        raise DamagedDataError("its matrix holds a value that is not a usable number")
    return matrix


def placed(mesh: Mesh, rows: Sequence[float]) -> Shape | None:
    """The mesh facing up, under a matrix that a Blender object can hold. None if it has no area."""
    matrix = matrix_of(rows)
    linear = matrix[:3, :3]
    areas = _area_vectors(mesh, linear)
    if not areas.any():
        return None
    points = transformed(mesh.positions, matrix)
    if np.abs(points).max() > MAX_REACH:
        raise DamagedDataError(f"its water lies more than {MAX_REACH:.0f} m from the origin")
    # Upright sheets and closed shapes sum to nearly nothing, and keep the order they have.
    if areas[:, 2].sum() < -0.01 * np.linalg.norm(areas, axis=1).sum():
        mesh = replace(mesh, triangles=mesh.triangles[:, ::-1])
    # An object cannot hold a shear, and a mirror would turn its faces over.
    if np.linalg.det(linear) <= 0 or is_sheared(linear):
        mesh, matrix = replace(mesh, positions=mesh.positions @ linear.T), translation(matrix[:3, 3])
    return Shape(matrix, mesh, np.array([points.min(axis=0), points.max(axis=0)]))


def is_sheared(linear: Array) -> bool:
    products = linear.T @ linear
    lengths = np.sqrt(products.diagonal())
    return bool((np.abs(np.triu(products, 1)) > 1e-5 * np.outer(lengths, lengths)).any())
