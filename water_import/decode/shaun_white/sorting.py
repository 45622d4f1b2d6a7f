"""Which of a level's Visuals are scenery. No stored field says so, and most of the tests go by names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .index import Address, Standing, Tally
from .records import LOD_SELECTOR, MESH, Entity

GRID_CELL = re.compile(r"Cell\d+_DataBlock")

OMNI_LIGHTS, SPOT_LIGHTS, TREES = "omni lights", "spot lights", "leafy crowns of trees"
_WITHOUT_MESHES = {
    0x344780D6: OMNI_LIGHTS,
    0x80320FB8: SPOT_LIGHTS,
    0xCD0D35E6: TREES,
    0xCAAA7EE8: "particle systems",
    0xC3120087: "shaping hulls",
    0xF4BBBB9E: "meshes that the game makes as it runs",
    LOD_SELECTOR: "objects whose meshes are missing or damaged",
    MESH: "objects whose meshes are missing or damaged",
    None: "objects whose meshes are missing or damaged",
}


class _Names(NamedTuple):
    """Patterns that the start of a name must match."""

    entity: re.Pattern[str]
    mesh: re.Pattern[str]
    material: re.Pattern[str]


_OUT_OF_BOUND = r"(?i:(.*_)?outofbound(_|$))"
_UNSEEN = {
    "triggers and blockers": _Names(
        re.compile(rf"(?i:(.*_)?(trig|deathzone))|{_OUT_OF_BOUND}|FPP_Blocker"),
        re.compile("Collectible_Blocker|00_ChangeWorld_Trig"),
        re.compile("PLH_|Gen_Obj_Skate_blocker_01$|Gen_Obj_RedSelfElum_Mat$"),
    ),
    "effects of the game's play": _Names(
        re.compile("GFX_"),
        re.compile("GFX_|RACE_CHECKPOINT$"),
        re.compile("GFX_(Feedback|Glow_Solarize|CheckpointSolarize)"),
    ),
}


class Drawn(NamedTuple):
    """The meshes that a Visual draws, the finest first, and the names of that one and of its materials."""

    meshes: list[Address]
    name: str
    materials: Sequence[str]


class Sorter:
    """Takes each Visual of each entity once."""

    def __init__(self) -> None:
        self.scenery: list[Standing] = []
        self._left_out: Counter[str] = Counter()
        #: What only `--check` asks for.
        self.figures: Counter[str] = Counter()

    @property
    def left_out(self) -> list[Tally]:
        return [Tally(*pair) for pair in self._left_out.items()]

    def add_without_mesh(self, class_id: int | None) -> None:
        self._left_out[_WITHOUT_MESHES.get(class_id) or f"objects of the unknown class {class_id:08X}"] += 1

    def add(self, entity_id: int, entity: Entity, cells: list[str], target: int, drawn: Drawn) -> None:
        self.figures["OutOfBound placements"] += bool(re.match(_OUT_OF_BOUND, entity.name))
        for what, names in _UNSEEN.items():
            is_named = names.entity.match(entity.name) or names.mesh.match(drawn.name)
            if is_named or any(map(names.material.match, drawn.materials)):
                self._left_out[what] += 1
                return
        if any(map(GRID_CELL.fullmatch, cells)):
            self.scenery.append(Standing(entity_id, entity.name, list(entity.rows), target, drawn.meshes))
        else:
            self._left_out["objects of missions"] += 1
