import numpy as np
import pytest
from builders.creation_scenery import box

from water_import.geometry.wet_levels import with_wet_levels
from water_import.model import Body, Look, Mesh, finish
from water_import.model.mesh import translation
from water_import.model.scenery import WET_LEVEL, Model, Prop

ROCK = Model("Rock", Mesh(*box((-1, -1, -1), (1, 1, 1))), (), np.zeros(0))


def water(level, side=20.0, slope=0.0, world="W"):
    """A triangle with its right angle at the origin."""
    corners = np.array([(0, 0, level), (side, 0, level + slope * side), (0, side, level)])
    mesh, look = Mesh(corners, np.array([(0, 1, 2)])), Look(id="", name="")
    return Body(id="", name="", world=world, kind="river", matrix=np.eye(4), mesh=mesh, look=look)


@pytest.mark.parametrize(
    ("place", "waters", "level"),
    [
        ((5, 5, 3), [water(3)], 3),
        ((5, 5, -9), [water(3)], 3),
        ((-0.9, 5, 3), [water(3)], 3),
        ((5, 5, 3), [water(3, slope=0.1)], 3.5),
        ((5, 5, 3), [water(3.8), water(2.5), water(-5)], 2.5),
        ((5, 5, 9), [water(3)], None),
        ((18, 18, 3), [water(3)], None),
        ((0.2, 0.2, 3), [water(3, side=1)], None),
        ((5, 5, 3), [water(3, world="Other")], None),
    ],
)
def test_a_prop_is_wet_to_the_lowest_water_that_reaches_it(place, waters, level):
    rock = Prop(id="", name="", world="W", matrix=translation(place), mesh=ROCK.mesh, model=ROCK)
    (found,) = finish(with_wet_levels([rock], waters))
    assert found.facts.get(WET_LEVEL) == level
