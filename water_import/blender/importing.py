"""The one way in: operators, the command line and scripts all import through here."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ..decode import open_source
from ..decode.contents import read_contents
from ..decode.games import Paths
from ..decode.places import around_place
from ..model import ImportOptions, Progress, Report, Steps, finish, tags
from ..model.source import within
from ..model.summary import all_lost
from .data.images import encoding_ahead
from .data.objects import leave_edit_mode
from .importer.doubts import warn_of_doubts
from .importer.leftovers import source_of
from .importer.objects import SceneBuilder
from .importer.pieces import plan_pieces
from .importer.remembering import WorldMemory
from .materials.shared.tiles import making_tiles_ahead
from .shots.sky import add_sky, has_default_lighting
from .shots.underwater import add_underwater_fog, refit_fog
from .shots.weather import store_weathers
from .upkeep import catch_up, editing
from .water import bodies_in

_DECODING_SHARE = 0.75


def import_water(paths: Paths, options: ImportOptions | None = None) -> Report:
    """Import game files or a game folder into the current scene. On a `WaterError` nothing has changed."""
    return finish(import_steps(paths, options or ImportOptions()))[0]


def import_steps(paths: Paths, given: ImportOptions) -> Steps[tuple[Report, list[Object]]]:
    """`import_water` in small steps, which also gives the objects. Closing it early leaves nothing."""
    yield Progress(0.0, "Opening")
    scene = bpy.context.scene
    with open_source(paths, given) as source, making_tiles_ahead():
        memory = WorldMemory(scene, source.game)
        area = yield from around_place(source, given)
        worlds = [world.name for world in area.chosen_worlds(source.worlds())] if memory else []
        options = memory.complete(given, worlds)
        reading = read_contents(source, memory.complete(area, worlds))
        contents = yield from within(reading, 0.0, _DECODING_SHARE)
    report = contents.report
    if report.skipped and not report.bodies:
        raise all_lost(report)
    with editing(), encoding_ahead(texture for look in report.looks for texture in look.textures.values()):
        leave_edit_mode()
        builder = SceneBuilder(scene, report, options, source_of(report.game, paths, options))
        yield from within(builder.prepare(plan_pieces(contents, options.join)), _DECODING_SHARE, 1.0)
        earlier = {obj.session_uid for obj in builder.earlier}
        objects = builder.commit()
        catch_up(scene, rebuild=False)
        bpy.context.view_layer.update()
        warn_of_doubts(earlier, objects, builder.remeshed, report)
        _redo_work(builder.remeshed, report)
        memory.remember(given, {obj[tags.WORLD] for obj in objects})
        store_weathers(scene, report)
        if options.underwater_fog:
            add_underwater_fog([obj for obj in objects if obj.visible_get()])
        if objects and options.sky and has_default_lighting(scene):
            add_sky(scene)
    return report, objects


def _redo_work(remeshed: Sequence[Object], report: Report) -> None:
    """What the artist had us do to a mesh is done again to the one that took its place."""
    if not remeshed:
        return
    refit_fog(bodies_in(remeshed))
