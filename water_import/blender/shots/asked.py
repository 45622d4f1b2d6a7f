"""What an import was asked for by name, which is what the camera then frames."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...model import Array, Report, Selection, tags
from ...model.mesh import transformed
from ..water import GameFrame

#: On a scene, for each world that has any: the place's name and marker, the water's names, and `is_interior`.
_ASKED = "water_asked_for"


class Asked(NamedTuple):
    place: str = ""
    #: In the scene's units. Its height is unknown.
    marker: Array | None = None
    #: Whether only water of certain names was imported.
    is_named_water: bool = False
    is_interior: bool = False


def remember_asked(scene: Scene, given: Selection, area: Selection, report: Report) -> None:
    """Note on the scene what an import was asked for, which the camera then frames.

    `area` is what `given` became once its place was found. A world forgets what it was asked before.
    """
    stored = dict(scene[_ASKED].to_dict()) if _ASKED in scene else {}
    for world in report.worlds:
        facts = {"place": given.place, "is_named_water": bool(given.names), "is_interior": world.interior}
        if given.place.strip() and area.region:
            facts["marker"] = [*np.reshape(area.region, (2, 2)).mean(axis=0).tolist(), 0.0]
        stored[_key(world.name)] = facts
    stored = {world: facts for world, facts in stored.items() if any(facts.values())}
    if stored or _ASKED in scene:
        scene[_ASKED] = stored


def asked_of(scene: Scene, shown: Iterable[Object]) -> Asked:
    """What was asked of the world that these objects belong to."""
    stored = scene.get(_ASKED, {})
    obj = next((obj for obj in shown if _key(obj.get(tags.WORLD, "")) in stored), None) if stored else None
    if obj is None:
        return Asked()
    facts = stored[_key(obj[tags.WORLD])]
    marker = transformed(np.array(facts["marker"]), GameFrame.of(obj).matrix) if "marker" in facts else None
    return Asked(facts["place"], marker, bool(facts["is_named_water"]), bool(facts["is_interior"]))


def _key(world: str) -> str:
    """A world's name, cut to the 63 bytes that Blender allows a property's name."""
    return world.encode()[:63].decode(errors="ignore")
