"""The upkeep of bakes: one that contradicts the scene is baked again, or stops playing until it fits."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import bpy
from bpy.types import ID, Scene

from ...model import WaterError, finish
from ..data.objects import is_local
from ..data.timeline import frame_rate, frame_span
from ..water import WaterBody
from ..water.changes import is_editing, revision
from . import flow_store, keys
from .floating import bake_floating
from .settings import FLOATING, SWIMMING
from .staleness import BakeRecord, KeyRecord, flow_records, key_records, records_in, wake_records
from .swimming import bake_swimming

#: Frames times objects. In a window, more than this is not baked again unasked, since it shows no progress.
_MOST_UNASKED = 300
_BAKES = {FLOATING: bake_floating, SWIMMING: bake_swimming}
_log = logging.getLogger("water_import")


@dataclass
class _Seen:
    """The scene's state when its bakes were last looked at."""

    revision: int = -1
    inputs: object = None
    settings: object = None
    #: The session ids of what the stale bakes' panels are about.
    stale: set[int] = field(default_factory=set)


_seen = _Seen()


def is_stale(block: ID) -> bool:
    """Whether its bake was stale at the last upkeep. Finding out reads meshes, which a panel must not."""
    return block.session_uid in _seen.stale


def _can_judge(scene: Scene) -> bool:
    """The settings of bakes exist only while the add-on is registered."""
    return scene == bpy.context.scene and hasattr(scene, "water_flow")


def _inputs(scene: Scene) -> object:
    """What all of the scene's bakes must agree with, or None if it has no bakes."""
    bakes = [(record.record.block.session_uid, record.inputs()) for record in records_in(scene)]
    return (frame_rate(scene), frame_span(scene), bakes) if bakes else None


def _settings(scene: Scene) -> object:
    return [record.settings() for record in records_in(scene)]


def has_news_of_water() -> bool:
    """Whether there were bakes at the last upkeep, and the water has changed since."""
    return _seen.inputs is not None and revision() != _seen.revision


def has_news(scene: Scene) -> bool:
    """Whether anything has happened since the last upkeep that could make one of its bakes wrong."""
    inputs = _inputs(scene) if _can_judge(scene) else None
    return inputs is not None and (revision(), inputs) != (_seen.revision, _seen.inputs)


def _is_due(scene: Scene) -> bool:
    if not _can_judge(scene) or not records_in(scene):
        return False
    bpy.context.view_layer.update()
    return has_news(scene) or _settings(scene) != _seen.settings


def follow_at_once(scene: Scene, _: Sequence[WaterBody]) -> None:
    """What needs no samples: record the bakes of older files, and stop the wakes of deleted objects."""
    if not _can_judge(scene):
        return
    for record in records_in(scene):
        if not record.is_recorded():
            record.write_inputs()
    for record in wake_records(scene):
        if not record.wake.has_its_makers(scene):
            record.set_paused(True)
    if _seen.inputs is None:
        _seen.inputs = _inputs(scene)


def _is_wrong(record: BakeRecord) -> bool:
    if record.is_recorded() and not record.is_sampled():
        record.write_samples()
    return record.is_wrong()


def _settle(record: BakeRecord) -> bool:
    """Let it play or stop it, and return whether it plays."""
    is_wrong, blocks = _is_wrong(record), {block.session_uid for block in record.blocks}
    if is_wrong and bpy.app.background and not blocks <= _seen.stale:
        _log.warning("%s no longer fits the scene; bake it again", record.name)
    _seen.stale = _seen.stale | blocks if is_wrong or record.is_stale() else _seen.stale - blocks
    if is_local(record.record.block):
        record.set_paused(is_wrong)
    return not is_wrong


def follow_flows(scene: Scene, _: Sequence[WaterBody]) -> None:
    """A flow's sheet hides every edit of its water until this has run."""
    if _can_judge(scene) and flow_records(scene) and _is_due(scene):
        for record in flow_records(scene):
            if _settle(record):
                flow_store.follow_surfaces(record.bodies)


def follow_keys(scene: Scene, _: Sequence[WaterBody]) -> None:
    if not _is_due(scene):
        return
    records = key_records(scene)
    wrong = [record for record in records if _is_wrong(record)]
    # A wake would no longer fit a boat that was floated again only for the sake of more frames.
    makers = {obj for record in wake_records(scene) for obj in record.wake.makers}
    short = [r for r in records if r not in wrong and not r.record.covers(scene) and r.obj not in makers]
    _bake_again(scene, wrong + short)
    for record in key_records(scene) if wrong or short else records:
        _settle(record)


def _bake_again(scene: Scene, records: Sequence[KeyRecord]) -> None:
    """Bake these objects' keys again, where that may be done unasked.

    In a script always. In a window only within one of our edits, whose undo step then holds the keys.
    """
    able = [record for record in records if keys.may_bake_unasked(record.obj)]
    first, last = frame_span(scene)
    if not (bpy.app.background or (is_editing() and len(able) * (last - first) <= _MOST_UNASKED)):
        return
    for kind, bake in _BAKES.items():
        if objects := [record.obj for record in able if record.record.facts["kind"] == kind]:
            # What cannot be baked any more, for want of water say, stays wrong and is stopped.
            with suppress(WaterError):
                finish(bake(objects))


def follow_wakes(scene: Scene, _: Sequence[WaterBody]) -> None:
    """The last step for bakes, which also notes what they have seen."""
    if _is_due(scene):
        for record in wake_records(scene):
            _settle(record)
        # What upkeep itself has changed must not count as news.
        bpy.context.view_layer.update()
    if _can_judge(scene):
        _seen.revision, _seen.inputs, _seen.settings = revision(), _inputs(scene), _settings(scene)
