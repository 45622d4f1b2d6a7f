"""What an earlier import brought, and the game's files no longer hold."""

from collections.abc import Collection, Iterable

from bpy.types import Object

from ...model import Report, tags
from ...model.plants import PLANTS
from ..bodies.plants.sowing import adjusted_inputs
from ..data.objects import is_local
from ..water import door
from . import splines
from .judging import Judge, stages_asked_for
from .scatter import prototype_of
from .telling import Outcome


def remove_leftovers(
    absent: Iterable[Object],
    layers: Collection[tuple[str, str]],
    report: Report,
    judge: Judge,
    outcome: Outcome,
) -> None:
    """Remove the absent objects that the import would have brought. `layers` are its worlds and roles."""

    def has_left(obj: Object) -> bool:
        role, world = obj.get(tags.HELPER), obj.get(tags.WORLD)
        if role == "horizon" and obj.get(tags.GAME) == report.game and world in report.areas:
            # There is one horizon, round all the areas.
            return True
        # Past its limit, or without its archives, an import brings no scenery at all.
        is_missed = role in ("scenery", "plants", "lamp") and (world, "scenery") not in layers
        return judge.is_asked_for(obj) and not is_missed

    gone = [obj for obj in absent if has_left(obj) and is_local(obj)]
    if judge.is_damaged:
        # An old horizon would lie on the new area.
        outcome.spared += [obj.name for obj in gone if obj.get(tags.HELPER) != "horizon"]
        gone = [obj for obj in gone if obj.get(tags.HELPER) == "horizon"]
    judged = [obj for obj in gone if not judge.is_given_up(obj)]
    # The eye belongs to the view layer, so no stamp shows it.
    kept = {obj for obj in judged if obj.hide_get() or _holds_tools_work(obj, judge)}
    kept |= door.holding_work([obj for obj in judged if tags.DESIGN not in obj])
    outcome.orphans += sorted(obj.name for obj in kept)
    leaving = [obj for obj in gone if obj not in kept]
    outcome.removed_water += [obj.name for obj in leaving if tags.KIND in obj]
    outcome.removed_others += sum(tags.KIND not in obj and obj[tags.HELPER] != "horizon" for obj in leaving)
    splines.remove(leaving)


def _holds_tools_work(obj: Object, judge: Judge) -> bool:
    """Work that lies in our own modifiers, which no stamp covers."""
    if tags.DESIGN in obj:
        return splines.is_edited(obj)
    if prototype_of(obj):
        return bool(judge.data_edits(obj))
    if obj.get(tags.HELPER) == PLANTS:
        return bool(adjusted_inputs(obj))
    # Waves spread to the horizon by themselves.
    return obj.get(tags.HELPER) != "horizon" and bool(stages_asked_for(obj))
