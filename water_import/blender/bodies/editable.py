"""Make Editable: imported water becomes lakes and rivers with its level and look."""

from collections.abc import Callable, Sequence

import bpy
from bpy.types import Object

from ...geometry.rings import signed_area
from ...model import Report, WaterError, tags
from ..data.objects import is_local, require_local
from ..data.transaction import all_or_nothing
from ..water import WaterBody, door
from .drawn import DrawnBody
from .inheriting import inherit_edits
from .lake.editable import Sheet, add_to_sheets, lake_of, outlines_of
from .river import River
from .river.editable import reaches_of, river_of

MOST_BODIES = 64


def make_editable(
    objects: Sequence[Object],
    report: Report,
    follow_terrain: bool = False,
    carry_motion: Callable[[Object, list[Object]], None] | None = None,
) -> list[DrawnBody]:
    """Replace meshes by a lake for each connected, level piece and a river for each stream.

    With `follow_terrain` a shore is where the ground rises out of the water, not the edge of the sheet.
    `carry_motion` passes the waves and bakes of an original on to the surfaces that replace it.
    """
    waters = [obj for obj in objects if (body := WaterBody.of(obj)) and body.own_meshes]
    if not waters:
        raise WaterError("select imported water: a lake, a sea, a pool or a river")
    require_local(*waters)
    bpy.context.evaluated_depsgraph_get()
    sheets: list[Sheet] = []
    streams = []
    for obj in sorted(waters, key=lambda obj: obj.name):
        if obj.data.shape_keys:
            report.warn("has shape keys, which no lake or river can hold, so it stays a mesh", place=obj.name)
            continue
        reaches = reaches_of(obj) if obj.get(tags.KIND) == River.kind else []
        if not reaches and not add_to_sheets(obj, sheets):
            reaches = [] if obj.get(tags.KIND) == River.kind or WaterBody.of(obj).is_veil else reaches_of(obj)
            if not reaches:
                cause = "slopes but is no stream, so it stays a mesh; boats and swimmers can use it as it is"
                report.warn(cause, place=obj.name)
        streams += [(obj, rows) for rows in reaches]
    plans = [(sheet, rings) for sheet in sheets for rings in outlines_of(sheet, follow_terrain)]
    if not plans and not streams:
        raise WaterError(
            "; ".join(map(str, report.warnings[:3])) or "none of this water lies above its terrain"
        )
    if (count := len(plans) + len(streams)) > MOST_BODIES:
        raise WaterError(f"this water falls into {count} pieces; select less, for at most {MOST_BODIES}")
    plans.sort(key=lambda plan: -signed_area(plan[1][0]))
    with all_or_nothing():
        made: dict[DrawnBody, list[Object]] = {
            lake_of(sheet, rings, follow_terrain): list(dict.fromkeys(sheet.sources))
            for sheet, rings in plans
        }
        made |= {river_of(obj, rows): [obj] for obj, rows in streams}
        for body, originals in made.items():
            body.surface[tags.REPLACES] = [obj.get(tags.ID, obj.name) for obj in originals]
        bpy.context.view_layer.update()
        replaced = dict.fromkeys(obj for originals in made.values() for obj in originals)
        edited = door.artists_among(replaced)
        for original in replaced:
            heirs = [body for body, originals in made.items() if original in originals]
            inherit_edits(original, heirs)
            if carry_motion:
                carry_motion(original, [heir.surface for heir in heirs])
        for original in replaced:
            _take_out(original, is_worth_saving=original in edited)
    return list(made)


def _take_out(original: Object, is_worth_saving: bool) -> None:
    """Unlink it, as if it were deleted. Hidden water would come back doubled at the next Alt+H."""
    original.use_fake_user = is_worth_saving
    for collection in filter(is_local, original.users_collection):
        collection.objects.unlink(original)
