"""What an import may do to the objects that it meets."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bpy.types import ID, Material, Object, Scene

from ...model import tags
from ...model.scenery import Prop
from ..data.objects import is_local
from ..data.stamps import SLOTS, STAMP, UNSIGNED
from ..water import GameFrame, door, is_water
from ..water.identity import LEVEL
from ..water.stack import Stage, stage_of
from .covering import Cover
from .pieces import Piece
from .scatter import prototype_of
from .slots import Materials
from .sources import would_bring


@dataclass(frozen=True)
class Takeover:
    """The edits that the artist gives up for the game's version: those of these objects, or else all."""

    objects: Collection[Object] | None = None


@dataclass(frozen=True, kw_only=True)
class Judge:
    scene: Scene
    source: str
    #: Damage hides a record just as deleting it does.
    is_damaged: bool
    takeover: Takeover | None
    #: The keys of the worlds to which what the artist deleted comes back.
    restored_worlds: Collection[str]
    materials: Materials
    edits_of: Callable[[ID], set[str]]
    frame_of: Callable[[str], GameFrame]
    #: The scene's imported objects.
    objects: Sequence[Object]

    def is_asked_for(self, obj: Object) -> bool:
        return would_bring(self.source, obj)

    def is_given_up(self, obj: Object) -> bool:
        if self.takeover is None or not is_local(obj):
            return False
        return self.takeover.objects is None or obj in self.takeover.objects

    def data_edits(self, obj: Object) -> set[str]:
        edits = door.data_edits(obj, self.edits_of)
        if obj.modifiers and (prototype := prototype_of(obj)):
            edits |= self.edits_of(prototype.data)
        return edits

    def own_materials(self, obj: Object, piece: Piece) -> dict[int, Material]:
        return self.materials.theirs(obj.data, self.materials.of(piece)) if obj.type == "MESH" else {}

    def may_replace(self, obj: Object, piece: Piece) -> bool:
        """Whether the piece's data can take the place of the object's, and lose nothing of the artist's."""
        if self.is_given_up(obj):
            return True
        edits = self.data_edits(obj)
        if not is_local(obj) or edits - {SLOTS}:
            return False
        if not edits and not self.own_materials(obj, piece):
            return True
        # The artist's material can go on only in a mesh of its own, and where it covers everything.
        slots = len(obj.data.materials), len(self.materials.of(piece))
        return slots == (1, 1) and not isinstance(piece.placed, Prop)

    def is_made_editable(self, key: str) -> bool:
        return key.partition(LEVEL)[0] in self._made_editable

    def artists_water(self, leaving: Collection[Object]) -> Cover:
        """The water that the artist has made or reshaped, but for what they give up of `leaving`."""

        def stays(obj: Object) -> bool:
            if tags.MATRIX not in obj:
                return True
            return not (self.is_given_up(obj) and obj in leaving) and bool(self.data_edits(obj))

        return Cover(obj for obj in self.scene.objects if is_water(obj) and stays(obj))

    def uncovered(self, piece: Piece) -> Piece | None:
        """A new piece, less what lies on water that has outgrown its claim."""
        covered = self._unclaimed_water.of(piece, self.frame_of(piece.placed.world))
        return piece.without(covered) if covered else piece

    @cached_property
    def _made_editable(self) -> set[str]:
        return {found for obj in self.scene.objects for found in obj.get(tags.REPLACES, ())}

    @cached_property
    def _unclaimed_water(self) -> Cover:
        """A reshaped horizon makes no room for a second area, and earlier releases recorded no Ctrl+J."""

        def has_outgrown(obj: Object) -> bool:
            if tags.KIND in obj:
                return not obj.data.get(STAMP) and tags.DESIGN not in obj
            return bool(self.data_edits(obj) - {SLOTS, UNSIGNED})

        waters = (
            obj for obj in self.objects if obj.get(tags.HELPER, "horizon") == "horizon" and is_water(obj)
        )
        return Cover(obj for obj in waters if not self.is_given_up(obj) and has_outgrown(obj))


def stages_asked_for(obj: Object) -> set[Stage | None]:
    """The stages of an object's modifiers, but for those that upkeep adds by itself."""
    stages = set(map(stage_of, obj.modifiers)) - {Stage.STILL, Stage.FINE}
    return stages if tags.MEASURED in obj else stages - {Stage.SOLIDS}
