"""Render a picture or a clip of the scene."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ...model import Progress
from ...model.color import linear_of
from ...storage.paths import scratch_folder
from ...storage.streams import diverted
from ..data.compat import choose_video
from ..data.cycles import require_cycles
from ..data.images import read_pixels
from ..data.timeline import frames_of

#: The mean linear light of a dark picture, and the most by which it is brightened.
_DARK, _MOST_STOPS = 0.06, 3.0
_LEAST_TILE = 128


def use_cycles(scene: Scene, size: tuple[int, int], samples: int) -> None:
    """Cycles needs no graphics card, so it works on every headless machine."""
    require_cycles("rendering a picture")
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.resolution_percentage = 100
    scene.cycles.samples = samples
    # Some distributions build Blender without the denoiser, and it then refuses to render.
    scene.cycles.use_denoising = bool(scene.cycles.denoiser)
    scene.cycles.diffuse_bounces = 2
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False


def render_png(
    scene: Scene, path: Path, brighten: bool = False, on_tile: Callable[[Progress], None] = lambda _: None
) -> None:
    """Render the scene to a PNG file.

    `brighten` raises the scene's exposure if the picture is dark, as in a gorge or gloomy weather. Blender
    holds Python until it is done, so progress comes by a call.
    """
    scene.render.image_settings.file_format = "PNG"
    scene.render.image_settings.color_mode = "RGB"

    def tell(status: str, *_: object) -> None:
        if found := re.search(r"Rendered (\d+)/(\d+) Tiles", status):
            done, count = map(int, found.groups())
            on_tile(Progress(done / count, f"Rendering, {done} of {count} parts done"))

    # Without a window Cycles tells of its samples only twice a minute, but it tells of every tile.
    tile_size, longer = scene.cycles.tile_size, max(scene.render.resolution_x, scene.render.resolution_y)
    scene.cycles.tile_size = min(max(longer // 5, _LEAST_TILE), tile_size)
    try:
        with _watching(bpy.app.handlers.render_stats, tell):
            bpy.ops.render.render(scene=scene.name)
    finally:
        scene.cycles.tile_size = tile_size
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    # Unlike the scene's output path, this one gives no meaning to # or braces in a name.
    result.save_render(str(path), scene=scene)
    if brighten and (light := _mean_light(path)) < _DARK:
        scene.view_settings.exposure += min(np.log2(_DARK / max(light, 1e-6)), _MOST_STOPS)
        result.save_render(str(path), scene=scene)


@contextmanager
def _watching(handlers: list[Callable[..., None]], handler: Callable[..., None]) -> Iterator[None]:
    """Have a handler tell of a render's progress, in place of Blender's own lines."""
    handlers.append(handler)
    try:
        with Path(os.devnull).open("wb") as nowhere, diverted(1, nowhere.fileno()):
            yield
    finally:
        handlers.remove(handler)


def _mean_light(path: Path) -> float:
    image = bpy.data.images.load(str(path))
    pixels = read_pixels(image)
    bpy.data.images.remove(image)
    return float(linear_of(pixels[..., :3]).mean())


def render_video(scene: Scene, path: Path, on_frame: Callable[[Progress], None]) -> None:
    """The frame range as H.264."""
    render, count = scene.render, len(frames_of(scene))
    choose_video(render.image_settings)
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "HIGH"
    render.use_persistent_data = True

    def tell(*_: object) -> None:
        done = scene.frame_current - scene.frame_start
        on_frame(Progress(done / count, f"Rendering frame {done + 1} of {count}"))

    # Blender gives a meaning to # and braces in a name, so it writes under one of ours.
    with scratch_folder() as folder, _watching(bpy.app.handlers.render_pre, tell):
        render.filepath = str(folder / "loop.mp4")
        try:
            bpy.ops.render.render(animation=True, scene=scene.name)
        finally:
            render.filepath = f"//{path.name}"
        shutil.move(folder / "loop.mp4", path)
