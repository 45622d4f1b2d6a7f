"""What operators and scripts go through, so that they meet water that is up to date and leave it so."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from numpy.typing import ArrayLike

from ...simulate.query import WaterSample
from ..data.objects import require_local
from ..data.transaction import all_or_nothing
from ..simulation import bake_upkeep, reading
from ..water.changes import is_editing, own_edit
from .handlers import catch_up_in_script, watch
from .steps import catch_up


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Have Python collect garbage less often, for a while.

    Our work makes millions of objects that stay in use, which Python would search again and again.
    """
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def editing() -> Iterator[None]:
    """Wrap every change to the scene's water. One that fails or is cancelled leaves no datablock behind."""
    require_local(bpy.context.scene)
    watch()
    is_outermost = not is_editing()
    with own_edit(), rare_garbage_collection():
        if is_outermost:
            catch_up(bpy.context.scene, rebuild=False)
        with all_or_nothing():
            yield
            if is_outermost:
                # A mesh in Edit Mode cannot be read, so slow steps wait until the artist has left it.
                catch_up(bpy.context.scene, rebuild=bpy.context.mode != "EDIT_MESH")


def query_water(points: ArrayLike, time: float | None = None, depth: bool = False) -> WaterSample:
    """The water at the nearest point of the nearest visible body, for one point or for (n, 3).

    Lengths and speeds are in the scene's units. `time` is in seconds, by default the current frame's.
    """
    watch()
    bpy.context.view_layer.update()
    if bake_upkeep.has_news_of_water():
        catch_up_in_script(bpy.context.scene)
    return reading.query_water(points, time, depth)
