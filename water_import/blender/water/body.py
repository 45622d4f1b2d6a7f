"""What every body of water offers. Only `bodies`, which has its kinds, and its panels tell those apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import bpy
from bpy.types import Material, MaterialSlot, Object

from ...model import Mesh, tags
from ...model.lake import PRIORITY_LIMITS
from ...simulate.falls import Fall
from ..data.objects import world_bounds, world_mesh
from ..materials.library import water_materials
from .frame import units_per_metre

#: The kinds of water that a game draws over its rivers and lakes.
_VEILS = ("waterfall", "skirt")
#: Below any that an artist can give, so that the sea wins wherever it meets its horizon.
_HORIZON_PRIORITY = -10_000


@dataclass(frozen=True)
class WaterBody:
    """Read from its objects. Nothing is kept here, so undo cannot leave it out of date."""

    surface: Object

    #: The kinds of body, the most special first. `bodies` lists them.
    kinds: ClassVar[list[type["WaterBody"]]] = []
    #: Whether its mesh runs on past the shore, to be seen and not to be floated on.
    has_skirt: ClassVar[bool] = False

    @classmethod
    def of(cls, obj: Object | None) -> Self | None:
        """The body, of this kind or any below it, that an object is the surface or a part of."""
        found = (kind.find(obj) for kind in cls.kinds if obj is not None and issubclass(kind, cls))
        return next(filter(None, found), None)

    @classmethod
    def find(cls, obj: Object) -> Self | None:
        """`of`, for this kind alone."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.surface.name

    @property
    def units_per_metre(self) -> float:
        return units_per_metre(self.surface)

    @property
    def level(self) -> float:
        """The water's height in the scene's units, or the middle height of water that slopes."""
        return float(world_bounds([self.surface])[:, 2].mean())

    def mesh(self, attributes: Iterable[str] = ()) -> Mesh:
        """The surface as it is shown, in the scene's coordinates, with such attributes as flow and depth."""
        return world_mesh(self.surface, attributes)

    @property
    def materials(self) -> list[Material]:
        return water_materials(self.surface)

    @property
    def look_slots(self) -> list[MaterialSlot]:
        """The slots that Apply Look fills."""
        return list(self.surface.material_slots)

    @property
    def is_veil(self) -> bool:
        return self.surface.get(tags.KIND) in _VEILS

    @property
    def max_wave_height(self) -> float:
        return float(self.surface.get(tags.MAX_WAVE_HEIGHT, 0.0)) * self.units_per_metre

    @property
    def priority(self) -> int:
        return _HORIZON_PRIORITY if tags.HELPER in self.surface else int(self.surface.get(tags.PRIORITY, 0))

    def set_priority(self, priority: int) -> None:
        self.surface[tags.PRIORITY] = min(max(priority, PRIORITY_LIMITS[0]), PRIORITY_LIMITS[1])

    @property
    def precedence(self) -> tuple[int, str]:
        """Of water at one level the least wins: the higher priority, and then the first name."""
        return -self.priority, self.name

    @property
    def handle(self) -> Object:
        """The object by which the artist moves and shapes it."""
        return self.surface

    @property
    def terrains(self) -> list[Object]:
        """The ground that it names for itself."""
        return []

    @property
    def own_meshes(self) -> list[bpy.types.Mesh]:
        """The meshes that an edit of its surface goes into. A surface that nodes make has none."""
        return []

    @property
    def cuts_exclusions(self) -> bool:
        """Whether its mesh has a hole where an exclusion volume meets it."""
        return False

    def cut_exclusions(self, cut: bool) -> None:
        """Switch the holes that exclusion volumes cut. It is only asked of a body that `cuts_exclusions`."""

    def falls(self, unit: float) -> list[Fall]:
        """Where its water falls, in metres of which each is `unit` of the scene's units."""
        return []

    def design(self) -> object:
        """Plain values, in metres, that change when the artist edits a body that nodes make."""

    def check(self) -> None:
        """Raise a `WaterError` if its shape is not fit for a bake or an export."""


def surface_of(obj: Object | None) -> Object | None:
    """A body's surface for any of its parts, and else the object itself."""
    return body.surface if (body := WaterBody.of(obj)) else obj
