"""Plants and stones, of which there are too many to make an object of each."""

from dataclasses import dataclass

from .mesh import Array
from .scenery import Prop


@dataclass(frozen=True, eq=False, kw_only=True)
class Scatter(Prop):
    """Many instances of a model as one object. An id holds the same instances whatever area was asked for."""

    #: (n, 4, 4), each from the model's coordinates to those that `matrix` places. They may mirror and shear.
    instances: Array
