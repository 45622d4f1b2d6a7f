"""What lies over a point, found without the code under test."""

import numpy as np


def heights_at(placed, x, y):
    """The height of each triangle of a body or helper that a vertical line passes through."""
    a, b, c = placed.world_positions[placed.mesh.triangles].astype(float).transpose(1, 0, 2)

    def side(start, end):
        return (end[:, 0] - start[:, 0]) * (y - start[:, 1]) - (end[:, 1] - start[:, 1]) * (x - start[:, 0])

    weights = np.array([side(b, c), side(c, a), side(a, b)])
    hit = (weights > 0).all(axis=0) | (weights < 0).all(axis=0)
    corners = np.array([a[hit, 2], b[hit, 2], c[hit, 2]])
    return ((weights[:, hit] * corners).sum(axis=0) / weights[:, hit].sum(axis=0)).tolist()


def crossed(pieces, x, y):
    """The heights of all surfaces at a point. It is moved a little, to lie on no edge."""
    return sorted(height for one in pieces for height in heights_at(one, x + 0.00371, y + 0.00113))


def waters(*imports):
    return [one for each in imports for one in (*each.report.bodies, *each.helpers) if one.look]


def lands(*imports):
    return [one for each in imports for one in each.helpers if "above_water" in one.mesh.attributes]
