"""The one ordered list of steps by which the water catches up with the scene."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

import bpy
from bpy.types import Object, Scene

from ...model import tags
from ..bodies import measuring
from ..bodies.drawn import following
from ..bodies.drawn import linking as drawn
from ..bodies.lake import linking as lakes
from ..bodies.plants import beds
from ..bodies.river import joining, rocks
from ..data.objects import is_alive, is_local
from ..data.transaction import is_upkeep_held, upkeep_held
from ..materials.shared.flow import follow_loops
from ..shots import air, plant_detail, rain
from ..simulation import bake_upkeep, breaking, dry_hulls, flow_store, ice, refining, spray, wave_nodes, waves
from ..water import WaterBody, bodies_in, holders, sheets, still
from ..water.census import counted
from ..water.identity import disown_copies
from ..water.record import begin_record
from ..water.roles import SCENERY, role_of
from ..water.upgrades import upgrade

_UNNOTICED_SECONDS = 0.25


@dataclass(frozen=True)
class Step:
    """One step of upkeep.

    It is given the scene's own bodies that have modifiers, and must change nothing that is right.
    """

    run: Callable[[Scene, list[WaterBody]], None]
    #: A slow step waits for the end of one of our edits, or for the artist to pause.
    is_slow: bool = False
    #: If False, a script gets its result at the next update. Such a step must be quick to find no work.
    is_slow_in_scripts: bool = True
    #: Whether a change of scenery alone can give it work.
    meets_scenery: bool = False

    @property
    def waits(self) -> bool:
        return self.is_slow and (self.is_slow_in_scripts or not bpy.app.background)


STEPS = (
    Step(holders.unlink_appended),
    Step(begin_record),
    Step(drawn.update_links),
    Step(lakes.update_links),
    Step(following.follow_water),
    Step(joining.update_links),
    Step(wave_nodes.update_tables),
    Step(rocks.follow_rocks, is_slow=True, is_slow_in_scripts=False, meets_scenery=True),
    Step(still.keep_still),
    Step(sheets.follow_edits),
    Step(flow_store.follow_materials),
    Step(bake_upkeep.follow_at_once),
    Step(waves.follow_scale),
    Step(follow_loops),
    Step(beds.follow_ground),
    Step(dry_hulls.follow_hulls),
    Step(joining.join_rivers, is_slow=True),
    # Again, since a join changes the modifiers that the twin follows.
    Step(still.keep_still, is_slow=True),
    # After the joins, since collision hulls follow the level that a join gives.
    Step(drawn.follow_shapes, is_slow=True),
    # Up the stack, and then the bakes in the order in which they feel each other.
    Step(measuring.follow_solids, is_slow=True, is_slow_in_scripts=False, meets_scenery=True),
    Step(bake_upkeep.follow_flows, is_slow=True, is_slow_in_scripts=False, meets_scenery=True),
    Step(waves.spread_waves, is_slow=True),
    Step(waves.loop_waves, is_slow=True),
    Step(ice.follow_ice, is_slow=True),
    Step(refining.follow_surfaces, is_slow=True),
    Step(breaking.follow_breakers, is_slow=True),
    Step(bake_upkeep.follow_keys, is_slow=True),
    Step(bake_upkeep.follow_wakes, is_slow=True),
    Step(dry_hulls.follow_shapes, is_slow=True),
    Step(spray.follow_falls, is_slow=True),
    Step(air.follow_ramps, is_slow=True),
    Step(beds.follow_levels, is_slow=True, is_slow_in_scripts=False),
    Step(plant_detail.follow_cameras, is_slow=True, is_slow_in_scripts=False),
    # Last, since it goes into groups that the others may add.
    Step(rain.follow_rain),
)


def catch_up(scene: Scene, rebuild: bool = True) -> None:
    """Upgrade what is old and run the steps, without the slow ones unless `rebuild`."""
    if is_upkeep_held():
        return
    with upkeep_held():
        ours = [obj for obj in scene.objects if tags.KIND in obj or tags.HELPER in obj]
        upgrade(ours)
        disown_copies(ours)
        _run(scene, ours, [step for step in STEPS if rebuild or not step.waits])


def follow_scenery(scene: Scene) -> None:
    """The part of a quick `catch_up` that a change of scenery needs. In a window all of that waits."""
    if not is_upkeep_held() and (steps := [step for step in STEPS if step.meets_scenery and not step.waits]):
        with upkeep_held():
            _run(scene, [obj for obj in scene.objects if tags.KIND in obj], steps)


def _with_progress(steps: list[Step]) -> Generator[Step, None, None]:
    """The steps in turn. Once they take long, the cursor shows how far they have got."""
    manager, due, is_shown = bpy.context.window_manager, time.monotonic() + _UNNOTICED_SECONDS, False
    try:
        for done, step in enumerate(steps):
            if is_shown := time.monotonic() > due:
                manager.progress_begin(0, len(steps))
                manager.progress_update(done)
            yield step
    finally:
        if is_shown:
            manager.progress_end()


def _run(scene: Scene, ours: list[Object], steps: list[Step]) -> None:
    if not is_local(scene):
        return
    # Only a surface with modifiers has anything to keep in step, and a game has thousands without.
    live = [obj for obj in ours if obj.modifiers and is_local(obj) and role_of(obj) != SCENERY]
    with counted(scene), closing(_with_progress(steps)) as shown:
        for step in shown:
            # A step may remove objects, and change what others are part of.
            step.run(scene, bodies_in(filter(is_alive, live)))
