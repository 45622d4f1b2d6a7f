"""The kinds of body: a mesh, a lake and a river."""

from ..water import WaterBody
from .lake import Lake
from .mesh import MeshBody
from .river import River

WaterBody.kinds = [River, Lake, MeshBody]
