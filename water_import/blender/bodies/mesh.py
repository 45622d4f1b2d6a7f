"""Water that is a plain mesh: imported, or the artist's own with a look."""

from typing import Self

import bpy
from bpy.types import Object

from ...model import tags
from ...simulate.falls import Fall, falls_of_sheet
from ..data.objects import world_mesh
from ..water import WaterBody, is_water


class MeshBody(WaterBody):
    @classmethod
    def find(cls, obj: Object) -> Self | None:
        return cls(obj) if is_water(obj) else None

    @property
    def own_meshes(self) -> list[bpy.types.Mesh]:
        return list(filter(None, (self.surface.data, self.surface.data.get(tags.PLAIN_MESH))))

    def falls(self, unit: float) -> list[Fall]:
        if self.surface.get(tags.KIND) != "waterfall":
            return []
        mesh = world_mesh(self.surface, unit=unit)
        return falls_of_sheet(mesh.positions, mesh.triangles)
