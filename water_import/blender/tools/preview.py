"""Render a picture of the scene."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy


def use_cycles(scene: Any, size: tuple[int, int], samples: int) -> None:
    """Cycles needs no graphics card, so it works on every headless machine."""
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.resolution_percentage = 100
    scene.cycles.samples = samples
    # Some distributions build Blender without the denoiser, and it then refuses to render.
    scene.cycles.use_denoising = bool(scene.cycles.denoiser)
    scene.cycles.diffuse_bounces = 2
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False


def render_png(scene: Any, path: Path) -> None:
    scene.render.image_settings.file_format = "PNG"
    scene.render.image_settings.color_mode = "RGB"
    with _muted():
        bpy.ops.render.render(scene=scene.name)
    result: Any = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    # Unlike the scene's output path, this one gives no meaning to # or braces in a name.
    result.save_render(str(path), scene=scene)


@contextmanager
def _muted() -> Iterator[None]:
    """Blender 4 prints a hundred lines for each render. Its errors still arrive, as exceptions."""
    loud, quiet = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    try:
        yield
    finally:
        os.dup2(loud, 1)
        os.close(loud)
        os.close(quiet)
