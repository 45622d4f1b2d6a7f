"""Convert game files in a scene of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..decode.games import Paths
from ..geometry.viewpoint import Staging
from ..model import ImportOptions, Progress, Report, Steps, WaterError, finish, tags
from ..model.output import OutputSettings
from ..model.source import within
from ..storage.writing import Output
from .bodies.plants.sowing import scatter
from .data.objects import focus_of, rendered
from .data.timeline import frame_rate
from .export import save_blend, write_export, write_godot
from .importing import import_steps
from .materials.library import LOOK, water_materials
from .shots.camera import add_camera, add_sky_and_camera
from .shots.framing import show_import
from .shots.loops import make_loop
from .shots.preview import render_png, render_video, use_cycles
from .simulation.wave_settings import PRESETS
from .simulation.waves import add_waves, whole_waters
from .upkeep import editing
from .water.roles import GROUND, with_role


def executable() -> str:
    """The running Blender's path, or "" under the bpy module."""
    return str(bpy.app.binary_path)


class Conversion:
    def __init__(
        self,
        options: ImportOptions,
        settings: OutputSettings,
        output: Output,
        preview: Output | None,
        on_render: Callable[[Progress], None],
        staging: Staging | None = None,
    ) -> None:
        """Blender holds Python while it renders, so progress comes by a call."""
        self.options, self.settings, self.output, self.preview = options, settings, output, preview
        self.on_render = on_render
        self.view, self.sea = (staging.view, staging.sea) if staging else (None, None)

    @property
    def format(self) -> str:
        return self.output.path.suffix.lower()

    @property
    def _is_clip(self) -> bool:
        return bool(self.preview and self.preview.path.suffix.lower() == ".mp4")

    def read(self, paths: Paths) -> Steps[tuple[Report, list[Object]]]:
        built_with: Any = bpy.app.build_options
        for lacks, what, output in (
            (self.format == ".usdc" and not built_with.usd, "USD", self.output),
            (self._is_clip and not built_with.codec_ffmpeg, "video", self.preview),
        ):
            if lacks:
                cause = f"this Blender was built without {what}; use one from blender.org"
                raise WaterError(cause, output.path.name)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        return within(import_steps(paths, self.options), 0, 0.2 if self.preview else 0.4)

    def keep_what_is_held(self, report: Report, objects: Sequence[Object]) -> list[str]:
        """Take out of the report the water that the file will not hold. Returns the worlds left out.

        Only a .blend keeps what is hidden, such as the smaller worlds.
        """
        if self.format == ".blend":
            return []
        shown = set(rendered(objects))
        hidden = {obj.get(tags.ID) for obj in objects if obj not in shown}
        worlds, found = {obj.get(tags.WORLD) for obj in shown}, {body.world for body in report.bodies}
        report.bodies = [body for body in report.bodies if body.world in worlds and body.id not in hidden]
        looks = {material[LOOK] for obj in shown for material in water_materials(obj)}
        looks |= {body.look.id for body in report.bodies}
        report.looks = [look for look in report.looks if look.id in looks]
        report.places = [place for place in report.places if place.world in worlds]
        return sorted(found - worlds)

    def write(self, report: Report, objects: list[Object]) -> Steps[None]:
        has_water = any(map(water_materials, rendered(objects)))
        preview = self.preview if has_water else None
        if self.preview and not has_water:
            report.warn("there is no visible water, so no preview was rendered")
        if self.settings.add_plants:
            with editing():
                scatter(bpy.context.scene, with_role(rendered(objects), GROUND))
        # A picture needs a sky even where the file is to have none, so then the file is written first.
        is_skyless = self.format == ".blend" and not self.options.sky
        if preview or (has_water and self.format in (".blend", ".tscn")):
            yield from self._set_up_shot(report, objects, is_skyless)
        try:
            if is_skyless:
                save_blend(self.output.file)
            if preview:
                yield Progress(0.3, "Rendering")
                if is_skyless:
                    self._add_sky_and_camera()
                self._render(preview.file)
            if not is_skyless:
                yield from within(self._write_file(report), 0.9 if preview else 0.5, 1)
        except RuntimeError as error:
            raise WaterError(f"Blender could not write it: {_cause(error)}", self.output.path.name) from None

    def _add_sky_and_camera(self) -> None:
        finish(add_sky_and_camera(bpy.context.scene, self.settings, fixed=self.view))

    def _set_up_shot(self, report: Report, objects: list[Object], is_skyless: bool) -> Steps[None]:
        scene, settings, start = bpy.context.scene, self.settings, 0.2 if self.preview else 0.4
        yield Progress(start, "Finding a view")
        if is_skyless:
            finish(add_camera(scene, self.view or settings.view))
        else:
            self._add_sky_and_camera()
        if self.sea:
            largest = max(filter(water_materials, objects), key=lambda obj: obj.dimensions.x)
            waves = replace(PRESETS["SEA"], **self.sea)
            with editing():
                finish(add_waves(whole_waters([largest]), waves, focus_of(scene)))
        use_cycles(scene, settings.preview_size, settings.samples)
        show_import(objects, list(bpy.data.screens))
        if settings.loop:
            scene.frame_end = max(round(settings.loop * frame_rate(scene)), 2)
            for warning in (yield from within(make_loop(scene), start, start + 0.1)):
                report.warn(warning)

    def _render(self, file: Path) -> None:
        def tell(progress: Progress) -> None:
            self.on_render(Progress(0.3 + 0.6 * progress.fraction, progress.text))

        if self._is_clip:
            render_video(bpy.context.scene, file, tell)
        else:
            render_png(bpy.context.scene, file, self.settings.time is None, tell)

    def _write_file(self, report: Report) -> Steps[None]:
        yield Progress(0, "Writing")
        if self.format == ".blend":
            save_blend(self.output.file)
        elif self.format == ".tscn":
            yield from write_godot(self.output, self.settings.simplify, self.settings.include)
        else:
            yield from write_export(self.output, report.looks, self.settings.simplify, self.settings.include)


def _cause(error: RuntimeError) -> str:
    """An operator's error ends with its cause, and then with where it was called."""
    return str(error).partition("\nLocation:")[0].strip().splitlines()[-1].removeprefix("Error: ")
