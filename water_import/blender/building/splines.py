"""Imported lakes and rivers. Nodes make their meshes, so their design tells the artist's changes."""

from collections.abc import Collection

from bpy.types import Object

from ...model import tags
from ..data.checksums import checksum
from ..water import WaterBody, bodies_in
from ..water.removing import remove_with_parts


def sign_design(surface: Object) -> None:
    surface[tags.DESIGN] = str(checksum(WaterBody.of(surface).design()))


def is_edited(surface: Object) -> bool:
    if tags.DESIGN not in surface:
        return False
    body = WaterBody.of(surface)
    return (
        body is None
        or surface[tags.DESIGN] != str(checksum(body.design()))
        or surface.name != surface.get(tags.NAME)
    )


def remove(objects: Collection[Object]) -> None:
    """Remove objects with their parts, and those that are lakes or rivers with their curves."""
    designed = bodies_in(obj for obj in objects if tags.DESIGN in obj)
    remove_with_parts({*objects, *(body.handle for body in designed)})
