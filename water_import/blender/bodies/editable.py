"""Make Editable: imported water becomes lakes and rivers with its level and look."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ...geometry.rings import signed_area
from ...model import Report, WaterError, tags
from ..data.objects import require_local
from ..data.transaction import all_or_nothing
from ..water import WaterBody
from .drawn import DrawnBody
from .lake.editable import Sheet, add_to_sheets, lake_of, outlines_of
from .river import River
from .river.editable import reaches_of, river_of

MOST_BODIES = 64


def make_editable(objects: Sequence[Object], report: Report, follow_terrain: bool = False) -> list[DrawnBody]:
    """A lake for each connected, level piece, and a river for each stream. The originals are only hidden.

    With `follow_terrain` a shore is where the ground rises out of the water, not the edge of the sheet.
    """
    waters = [obj for obj in objects if (body := WaterBody.of(obj)) and body.own_meshes]
    if not waters:
        raise WaterError("select imported water: a lake, a sea, a pool or a river")
    require_local(*waters)
    bpy.context.evaluated_depsgraph_get()
    sheets: list[Sheet] = []
    streams = []
    for obj in sorted(waters, key=lambda obj: obj.name):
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
        made = [
            *(lake_of(*plan, follow_terrain) for plan in plans),
            *(river_of(*stream) for stream in streams),
        ]
        # Before the rivers look for water to join.
        for obj in {*(source for sheet in sheets for source in sheet.sources), *(obj for obj, _ in streams)}:
            obj.hide_render = True
            obj.hide_set(True)
    return made
