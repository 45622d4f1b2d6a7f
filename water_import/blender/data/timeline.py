"""The scene's one clock, and visits to other frames.

Frames here are those that keys, drivers and nodes count. Under Time Stretching the timeline counts others.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from math import ceil, floor

import bpy
import numpy as np
from bpy.types import Modifier, Scene

from ...model import Array, UsageError, tags
from .transaction import upkeep_held

MOST_FRAMES = 100_000


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def loop_seconds(scene: Scene) -> float:
    """After how long the scene's water repeats; 0 if it does not."""
    return scene.get(tags.LOOP_FRAMES, 0) / frame_rate(scene)


def _stretch(scene: Scene) -> float:
    """How many frames of the animation pass in one of the timeline."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def current_frame(scene: Scene) -> float:
    return scene.frame_float * _stretch(scene)


def now(scene: Scene) -> float:
    """The current time in seconds, as the waves have it."""
    return current_frame(scene) / frame_rate(scene)


def frame_span(scene: Scene) -> tuple[int, int]:
    """The first and the last frame that the scene's range needs."""
    first, last = (round(frame * _stretch(scene), 6) for frame in (scene.frame_start, scene.frame_end))
    return floor(first), ceil(last)


def frames_of(scene: Scene) -> Array:
    first, last = frame_span(scene)
    if last - first >= MOST_FRAMES:
        raise UsageError(f"a bake takes at most {MOST_FRAMES:,} frames; shorten the scene's frame range")
    return np.arange(first, last + 1)


def go_to(scene: Scene, frame: float) -> None:
    shown = round(frame / _stretch(scene), 6)
    if shown != scene.frame_float:
        scene.frame_set(floor(shown), subframe=shown % 1)


@contextmanager
def returning(scene: Scene) -> Iterator[None]:
    """Come back to the present frame afterwards."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        if (frame, subframe) != (scene.frame_current, scene.frame_subframe):
            scene.frame_set(frame, subframe=subframe)


@contextmanager
def switched(modifiers: Iterable[Modifier], on: bool) -> Iterator[None]:
    """Evaluate the scene with or without these modifiers for a while. None stands for no modifier."""
    changed = [modifier for modifier in modifiers if modifier and modifier.show_viewport != on]
    with upkeep_held() if changed else nullcontext():
        try:
            for modifier in changed:
                modifier.show_viewport = on
            bpy.context.evaluated_depsgraph_get()
            yield
        finally:
            for modifier in changed:
                modifier.show_viewport = not on


switched_off = partial(switched, on=False)
