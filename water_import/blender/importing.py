"""The one way in: operators, the command line and scripts all import through here."""

import gc
from dataclasses import dataclass, replace
from functools import partial

import bpy
from bpy.types import Object, Scene

from ..decode import open_source
from ..decode.contents import read_contents, read_water
from ..decode.games import Paths
from ..decode.places import around_place
from ..model import ImportOptions, Progress, Report, Steps, UsageError, finish, tags
from ..model.source import within
from ..model.summary import all_lost
from .bodies.measuring import expect_solids
from .building.judging import Takeover
from .building.objects import SceneBuilder
from .building.pieces import plan_pieces
from .building.remembering import WorldMemory
from .building.sources import source_of
from .data.objects import leave_edit_mode
from .shots.asked import remember_asked
from .shots.sky import add_sky, follow_place, has_default_lighting
from .shots.sky_nodes import SKY
from .shots.underwater import add_underwater_fog, refit_fog
from .shots.weather import store_weathers
from .simulation.flow_sharing import sharing_flows
from .upkeep import catch_up, editing
from .upkeep.edits import rare_garbage_collection
from .water import bodies_in
from .water.record import ImportRecord

_DECODING_SHARE = 0.6
_MANY_OBJECTS = 10_000

Imported = tuple[Report, list[Object]]


@dataclass(frozen=True)
class _Request:
    paths: Paths
    options: ImportOptions
    has_kept_edits: bool


#: Each scene's last import, by its session id. It is not saved, since paths tell of the artist's computer.
_last_imports: dict[int, _Request] = {}


def import_water(paths: Paths, options: ImportOptions | None = None) -> Report:
    """Import game files or a game folder into the current scene. On a `WaterError` nothing has changed."""
    return finish(import_steps(paths, options or ImportOptions()))[0]


def has_kept_edits(scene: Scene) -> bool:
    """Whether the scene's last import kept anything of the artist's in place of the game's version."""
    return scene.session_uid in _last_imports and _last_imports[scene.session_uid].has_kept_edits


def taking_steps(objects: list[Object] | None = None) -> Steps[Imported]:
    """Repeat the last import, and give up the artist's edits to these objects, or to all that it meets."""
    last = _last_imports.get(bpy.context.scene.session_uid)
    if last is None:
        raise UsageError("import the game's files again first")
    return import_steps(last.paths, last.options, Takeover(None if objects is None else set(objects)))


def import_steps(paths: Paths, given: ImportOptions, takeover: Takeover | None = None) -> Steps[Imported]:
    """`import_water` in small steps, which also gives the objects. Closing it early leaves nothing."""
    with rare_garbage_collection():
        return (yield from _import_steps(paths, given, takeover))


def _import_steps(paths: Paths, given: ImportOptions, takeover: Takeover | None) -> Steps[Imported]:
    yield Progress(0.0, "Opening")
    scene = bpy.context.scene
    with open_source(paths, given) as source:
        memory = WorldMemory(scene, source.game)
        area = yield from around_place(source, given)
        worlds = [world.name for world in area.chosen_worlds(source.worlds())] if memory.worlds else []
        options = memory.complete(given, worlds)
        imported = ImportRecord.of(scene).areas_of(source.game, memory.worlds)
        reading = read_contents(source, replace(memory.complete(area, worlds), imported=imported))
        contents = yield from within(reading, 0.0, _DECODING_SHARE)
    report = contents.report
    if report.skipped and not report.bodies:
        # A dry place is worth its scenery even if one rock is damaged, so see whose the damage is.
        water_alone = read_water(paths, replace(area, scenery=False, ground=False, horizon=False)).report
        if water_alone.skipped:
            raise all_lost(water_alone)
    with editing():
        leave_edit_mode()
        origin, frame_of = source_of(report.game, paths, options), partial(memory.frame, given)
        # A place has become its world by now, which is shown as one that was named.
        options = replace(options, worlds=area.worlds, imported=imported)
        if report.bodies and options.sky and has_default_lighting(scene):
            # Reading a group has Blender visit every object, so it comes before them.
            SKY.tree()
        builder = SceneBuilder(scene, report, options, origin, frame_of, takeover)
        yield from within(builder.prepare(plan_pieces(contents, options.join)), _DECODING_SHARE, 1.0)
        with sharing_flows(scene):
            objects = builder.commit()
        remeshed, has_edits = builder.remeshed, builder.outcome.has_edits
        # Blender has its own copy of all that was decoded, and is about to need the room.
        del builder, contents, source
        if len(objects) > _MANY_OBJECTS:
            gc.collect()
        expect_solids(objects)
        memory.remember(given, {obj[tags.WORLD] for obj in objects})
        store_weathers(scene, report)
        remember_asked(scene, given, area, report)
        if objects and options.sky and has_default_lighting(scene):
            add_sky(scene)
        elif objects and options.sky:
            follow_place(scene)
        # Blender takes seconds to evaluate a city, and again after each new object, so this comes last.
        if options.underwater_fog or remeshed:
            catch_up(scene, rebuild=False)
            bpy.context.view_layer.update()
            refit_fog(bodies_in(remeshed))
        if options.underwater_fog:
            add_underwater_fog([obj for obj in objects if obj.visible_get()])
    _last_imports[scene.session_uid] = _Request(paths, given, has_edits)
    return report, objects
