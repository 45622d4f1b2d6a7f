"""The handlers: they note what changed, and let the water catch up with the artist's edits.

They never add an undo step. What they do outside one can be derived again, and after an undo it is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import bpy
from bpy.app import handlers
from bpy.types import ID, Collection, Depsgraph, Object, Scene

from ..bodies.drawn.following import follow_water
from ..data.transaction import is_upkeep_held
from ..materials.library import disown_material_copies
from ..simulation import bake_upkeep
from ..simulation.motion import is_edit
from ..simulation.wake_store import free_pictures
from ..water import bodies_in, solids
from ..water.changes import concerns_water, is_editing, is_running, note_change, own_edit
from ..water.ledger import take_all_back
from ..water.roles import SCENERY, role_of
from .steps import catch_up, follow_scenery

_PAUSE_SECONDS = 0.4


@dataclass
class _State:
    #: The session id of the scene that last changed.
    scene: int = 0
    mode: str = "OBJECT"
    #: What the panels look up when the artist pauses.
    refresh_panels: Callable[[Scene], None] | None = None


_state = _State()


@handlers.persistent
def _on_change(scene: Scene, depsgraph: Depsgraph) -> None:
    changed = [block for update in depsgraph.updates if concerns_water(block := update.id.original)]
    # Blender tells nothing of a scene that has just been copied.
    is_other_scene, _state.scene = scene.session_uid != _state.scene, scene.session_uid
    if changed:
        note_change()
        solids.forget_updated(depsgraph)
    if is_editing() or is_upkeep_held() or bpy.app.is_job_running("RENDER"):
        return
    relisted = any(isinstance(block, Collection) for block in changed)
    # What we lay over a mesh steps aside while the artist paints or sculpts it.
    is_other_mode, _state.mode = bpy.context.mode != _state.mode, bpy.context.mode
    if relisted or is_other_scene or is_other_mode or (changed and not _is_artist_busy()):
        _end_update(depsgraph)
        if is_other_scene or is_other_mode or not all(map(_is_scenery, changed)):
            catch_up(scene, rebuild=False)
        else:
            follow_scenery(scene)
    elif changed and bpy.context.mode == "OBJECT":
        # A lake keeps up with its water while that is being dragged.
        follow_water(
            scene, bodies_in(block for block in changed if isinstance(block, Object) and block.parent)
        )
    _wait_for_pause()


def _is_scenery(block: ID) -> bool:
    return isinstance(block, Object) and role_of(block) in (SCENERY, "plants", "lamp")


def _end_update(depsgraph: Depsgraph) -> None:
    """Have Blender clear the flags of the update that it is reporting, before a step changes anything.

    While they are set, evaluating again copies the scene without its view layer, and Blender crashes.
    """
    with own_edit():
        depsgraph.update()


def _is_artist_busy() -> bool:
    return bpy.context.mode != "OBJECT" or is_running("TRANSFORM")


def _wait_for_pause() -> None:
    if bpy.app.timers.is_registered(_on_pause):
        bpy.app.timers.unregister(_on_pause)
    bpy.app.timers.register(_on_pause, first_interval=_PAUSE_SECONDS)


def _on_pause() -> float | None:
    context = bpy.context
    if is_editing() or _is_artist_busy() or bpy.app.is_job_running("RENDER"):
        return _PAUSE_SECONDS
    with context.temp_override(window=context.window_manager.windows[0]):
        catch_up(context.scene)
        if _state.refresh_panels:
            _state.refresh_panels(context.scene)
    return None


@handlers.persistent
def _on_frame(*_: object) -> None:
    free_pictures()


def catch_up_in_script(scene: Scene) -> None:
    """A script never pauses, so the slow steps run when it shows or keeps what it has changed."""
    is_free = bpy.app.background and not (is_editing() or is_upkeep_held() or _is_artist_busy())
    if is_free and scene == bpy.context.scene:
        bpy.context.view_layer.update()
        catch_up(scene)
        bpy.context.view_layer.update()


@handlers.persistent
def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    """An edit that a script follows with a change of frame is reported here, and never to `_on_change`."""
    if depsgraph.mode == "RENDER":
        return
    solids.forget_updated(depsgraph)
    if not bpy.app.background or is_editing() or is_upkeep_held():
        return
    if any(map(is_edit, depsgraph.updates)):
        note_change()
        catch_up(scene, rebuild=False)
    if bake_upkeep.has_news(scene):
        catch_up_in_script(scene)


@handlers.persistent
def _before_render(scene: Scene, *_: object) -> None:
    catch_up_in_script(scene)


@handlers.persistent
def _before_save(*_: object) -> None:
    catch_up_in_script(bpy.context.scene)
    disown_material_copies()


@handlers.persistent
def _before_undo(*_: object) -> None:
    take_all_back()


@handlers.persistent
def _after_undo_or_load(*_: object) -> None:
    solids.forget()
    note_change()
    if not is_editing():
        for scene in bpy.data.scenes:
            catch_up(scene, rebuild=False)
    _wait_for_pause()


_HANDLERS: tuple[tuple[list[Callable[..., None]], Callable[..., None]], ...] = (
    (handlers.depsgraph_update_post, _on_change),
    (handlers.save_pre, _before_save),
    (handlers.frame_change_pre, _on_frame),
    (handlers.frame_change_post, _after_frame),
    (handlers.render_init, _before_render),
    *((listeners, _before_undo) for listeners in (handlers.undo_pre, handlers.redo_pre)),
    *((on, _after_undo_or_load) for on in (handlers.undo_post, handlers.redo_post, handlers.load_post)),
)


def watch(refresh_panels: Callable[[Scene], None] | None = None) -> None:
    """Start the handlers. Scripts get them by their first import or query, whether they register or not."""
    _state.refresh_panels = refresh_panels or _state.refresh_panels
    for listeners, handler in _HANDLERS:
        if handler not in listeners:
            note_change()
            solids.forget()
            listeners.append(handler)


def stop_watching() -> None:
    _state.refresh_panels = None
    for listeners, handler in _HANDLERS:
        if handler in listeners:
            listeners.remove(handler)
    if bpy.app.timers.is_registered(_on_pause):
        bpy.app.timers.unregister(_on_pause)
