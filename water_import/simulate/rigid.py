"""Rigid bodies stepped together, and their contact with the ground."""

from dataclasses import dataclass

import numpy as np

from ..model import Array

_CONTACT_ROUNDS = 3
#: An object that starts in the ground leaves it no faster than this, in m/s.
_FASTEST_ESCAPE = 1.0


def cross(a: Array, b: Array) -> Array:
    """Row by row. On small arrays `np.cross` spends several times as long on its arguments."""
    result = np.empty((len(a), 3))
    for axis in range(3):
        one, two = (axis + 1) % 3, (axis + 2) % 3
        np.subtract(a[:, one] * b[:, two], a[:, two] * b[:, one], out=result[:, axis])
    return result


def dot(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a, b)


def apply(matrices: Array, vectors: Array) -> Array:
    return np.einsum("ijk,ik->ij", matrices, vectors)


def rotations(vectors: Array) -> Array:
    """The matrices that turn about each vector by its length."""
    angle = np.sqrt(dot(vectors, vectors))[:, None, None] + 1e-30
    skew = np.zeros((len(vectors), 3, 3))
    skew[:, [2, 0, 1], [1, 2, 0]] = vectors
    skew = (skew - skew.transpose(0, 2, 1)) / angle
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * skew @ skew


@dataclass(eq=False)
class RigidBodies:
    """One row a body. `position` is the centre of mass; `inverse_inertia` is in the body's own axes."""

    mass: Array
    inverse_inertia: Array
    position: Array
    rotation: Array

    def __post_init__(self) -> None:
        self.velocity = np.zeros_like(self.position)
        self.spin = np.zeros_like(self.position)
        self._turn()

    def _turn(self) -> None:
        self._mobility = self.rotation @ self.inverse_inertia @ self.rotation.transpose(0, 2, 1)

    def velocity_at(self, owner: Array, arms: Array) -> Array:
        return self.velocity.take(owner, axis=0) + cross(self.spin.take(owner, axis=0), arms)

    def push(self, owner: Array, arms: Array, impulses: Array) -> None:
        """Apply impulses at points of the bodies."""
        columns = (*impulses.T, *cross(arms, impulses).T)
        totals = np.array([np.bincount(owner, column, len(self.mass)) for column in columns]).T
        self.velocity += totals[:, :3] / self.mass[:, None]
        self.spin += apply(self._mobility, totals[:, 3:])

    def response(self, owner: Array, arms: Array, directions: Array) -> Array:
        """The speed that a unit impulse at each point gives that point along its direction."""
        lever = cross(arms, directions)
        return 1 / self.mass[owner] + dot(lever, apply(self._mobility[owner], lever))

    def most_response(self, owner: Array, arms: Array) -> Array:
        """No less than `response` in any direction."""
        return 1 / self.mass[owner] + dot(arms, arms) * np.einsum("ijj->i", self._mobility)[owner]

    def advance(self, step: float) -> None:
        self.position += self.velocity * step
        self.rotation = rotations(self.spin * step) @ self.rotation
        self._turn()


class Contacts:
    """Impulses that keep points out of the ground. Each step starts from the last, so rest is rest."""

    def __init__(self, bodies: RigidBodies, owner: Array, friction: Array) -> None:
        self._bodies, self._owner, self._friction = bodies, owner, friction
        self._impulses = np.zeros((len(owner), 3))

    def resolve(self, near: Array, arms: Array, normal: Array, gap: Array, step: float) -> None:
        """Push apart the bodies that touch.

        `near` lists the points that may touch in this step; the other arrays have one row for each.
        """
        impulses = self._impulses[near]
        self._impulses[:] = 0
        if not len(near):
            return
        bodies, owner = self._bodies, self._owner[near]
        # All contacts of a body act at once, so each takes only its share.
        sharing = np.bincount(owner)[owner]
        pressing = 1 / (bodies.response(owner, arms, normal) * sharing)
        gripping = 1 / (bodies.most_response(owner, arms) * sharing)
        least_speed = np.minimum(-gap * np.where(gap > 0, 1, 0.2) / step, _FASTEST_ESCAPE)
        bodies.push(owner, arms, impulses)
        for _ in range(_CONTACT_ROUNDS):
            velocity = bodies.velocity_at(owner, arms)
            press = np.maximum(dot(impulses, normal) + (least_speed - dot(velocity, normal)) * pressing, 0)
            grip = impulses - velocity * gripping[:, None]
            grip -= normal * dot(grip, normal)[:, None]
            grip *= np.minimum(self._friction[owner] * press / (np.sqrt(dot(grip, grip)) + 1e-30), 1)[:, None]
            wanted = normal * press[:, None] + grip
            bodies.push(owner, arms, wanted - impulses)
            impulses = wanted
        self._impulses[near] = impulses
