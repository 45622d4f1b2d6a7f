"""The import dialog's map, large enough to drag an area on.

Blender tells nothing of the mouse inside a dialog, so the dialog makes way for this and then opens again.
"""

from collections.abc import Sequence
from typing import Literal

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from gpu_extras.presets import draw_texture_2d

from ...decode.overview.water_map import MARGIN, Label, WaterMap, labels
from ...model import Array
from ..building.survey import Region
from .worlds import WorldChooser

_Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]

_PIXELS = 1600
_HELP = "Drag an area, or click a place.    Wheel: zoom.    Middle mouse: pan.    Esc: back."
_PAPER, _SHADE, _WHITE, _ORANGE = (0.14, 0.15, 0.16, 1), (0, 0, 0, 0.6), (1, 1, 1, 1), (1, 0.67, 0.2, 1)
#: A shorter drag than this many pixels is a click.
_CLICK = 5
_ZOOMS = {"WHEELUPMOUSE": 1.25, "WHEELDOWNMOUSE": 0.8, "NUMPAD_PLUS": 1.25, "NUMPAD_MINUS": 0.8}


class MapView:
    """A map in a region of the window."""

    def __init__(self, water_map: WaterMap, region: bpy.types.Region) -> None:
        self.map, self.region = water_map, region
        self.side = len(water_map.colors) * water_map.raster.spacing
        #: The game's metres in the middle of the region, and the pixels that a metre takes.
        self.middle = water_map.raster.corner + self.side / 2
        self.scale = self._widest = 0.9 * min(region.width, region.height) / self.side
        self.labels: list[Label] = []
        pixels = np.pad(water_map.colors / np.float32(255), ((0, 0), (0, 0), (0, 1)), constant_values=1)
        data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())  # type: ignore[arg-type]
        self._texture = gpu.types.GPUTexture(pixels.shape[:2], format="SRGB8_A8", data=data)

    @property
    def size(self) -> Array:
        return np.array([self.region.width, self.region.height])

    def metres(self, pixels: Array) -> Array:
        return (pixels - self.size / 2) / self.scale + self.middle

    def pixels(self, metres: Array) -> Array:
        return (metres - self.middle) * self.scale + self.size / 2

    def zoom(self, factor: float, about: Array) -> None:
        fixed = self.metres(about)
        self.scale = float(np.clip(self.scale * factor, self._widest / 2, self._widest * 32))
        self.middle += fixed - self.metres(about)

    def label_at(self, pixel: Array) -> Label | None:
        for label in self.labels:
            is_inside = (pixel >= label.box[:2]).all() and (pixel <= label.box[2:]).all()
            if is_inside or np.abs(pixel - label.point).max() <= _CLICK:
                return label
        return None

    def draw(self, area: Region | None) -> None:
        ui_scale = bpy.context.preferences.system.ui_scale
        blf.size(0, height := round(12 * ui_scale))
        _fill((0, 0, *self.size), _PAPER)
        side = self.side * self.scale
        draw_texture_2d(self._texture, self.pixels(self.map.raster.corner).tolist(), side, side)
        hint = _HELP
        if area:
            left, bottom, right, top = self.pixels(np.reshape(area, (2, 2))).ravel()
            for x, y in ((left, bottom), (right, top)):
                _fill((left, y - 1, right, y + 1), _ORANGE)
                _fill((x - 1, bottom, x + 1, top), _ORANGE)
            hint += f"    {area[2] - area[0]:,.0f} x {area[3] - area[1]:,.0f} m"
        points = self.pixels(self.map.points)
        self.labels = list(labels(self.map.places, points, self.size.tolist(), _width, height))
        for label in self.labels:
            _fill(np.tile(label.point, 2) + np.array([-2, -2, 2, 2]), _WHITE)
            _write(label.text, label.box)
        _write(
            hint,
            ((self.size[0] - _width(hint)) / 2, height, (self.size[0] + _width(hint)) / 2 + 4, 2.4 * height),
        )


def _width(text: str) -> float:
    return blf.dimensions(0, text)[0]


def _write(text: str, box: Sequence[float]) -> None:
    _fill(box, _SHADE)
    blf.color(0, *_WHITE)
    blf.position(0, box[0] + MARGIN, box[1] + (box[3] - box[1]) / 4, 0)
    blf.draw(0, text)


def _fill(box: Sequence[float] | Array, color: Sequence[float]) -> None:
    left, bottom, right, top = map(float, box)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    gpu.state.blend_set("ALPHA")
    corners = [(left, bottom), (right, bottom), (left, top), (right, top)]
    batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)
    gpu.state.blend_set("NONE")


class WATER_OT_drag_area(bpy.types.Operator):
    """Show the map large, to drag the area to import on it or to click a place"""

    bl_idname = "water.drag_area"
    bl_label = "Drag the Area on a Large Map"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        chooser = WorldChooser.current
        return bool(context.window and chooser and chooser.survey and chooser.survey.contents)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> _Outcome:
        chooser = WorldChooser.current
        assert chooser
        assert chooser.survey
        assert chooser.survey.contents
        self._chooser, self._dragged = chooser, chooser.region
        self._start: Array | None = None
        self._is_panning = False
        editors = context.window.screen.areas
        self._editor = max(editors, key=lambda one: (one.type == "VIEW_3D", one.width * one.height))
        region = next(region for region in self._editor.regions if region.type == "WINDOW")
        self._view = MapView(chooser.survey.contents.water_map(_PIXELS), region)
        self._space = type(self._editor.spaces.active)
        self._handler = self._space.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        chooser.wait()
        # Setting the screen is the one way to close a dialog.
        context.window.screen = context.window.screen
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        self._editor.tag_redraw()
        return {"RUNNING_MODAL"}

    def _draw(self) -> None:
        if bpy.context.region == self._view.region:
            self._view.draw(self._dragged)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> _Outcome:
        view = self._view
        mouse = np.array([event.mouse_x - view.region.x, event.mouse_y - view.region.y])
        moved = np.array([event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y])
        self._editor.tag_redraw()
        if event.type in ("ESC", "RIGHTMOUSE", "RET") and event.value == "RELEASE":
            return self._back_to_dialog(context)
        if event.type in _ZOOMS and event.value == "PRESS":
            view.zoom(_ZOOMS[event.type], mouse)
        elif event.type == "TRACKPADZOOM":
            view.zoom(1.005 ** float(moved[0]), mouse)
        elif event.type == "MIDDLEMOUSE":
            self._is_panning = event.value != "RELEASE"
        elif event.type == "TRACKPADPAN" or (event.type == "MOUSEMOVE" and self._is_panning):
            view.middle -= moved / view.scale
        elif event.type == "LEFTMOUSE" and event.value != "RELEASE":
            self._start = view.metres(mouse)
        elif self._start is not None and event.type in ("MOUSEMOVE", "LEFTMOUSE"):
            return self._drag(context, self._start, mouse, is_released=event.type == "LEFTMOUSE")
        return {"RUNNING_MODAL"}

    def _drag(self, context: bpy.types.Context, start: Array, mouse: Array, *, is_released: bool) -> _Outcome:
        is_click = np.abs(self._view.pixels(start) - mouse).max() < _CLICK
        west, south, east, north = (
            np.sort([start, self._view.metres(mouse)], axis=0).round(1).ravel().tolist()
        )
        self._dragged = self._chooser.region if is_click else (west, south, east, north)
        if is_released:
            self._start = None
            if not is_click:
                return self._back_to_dialog(context, area="REGION", region=self._dragged)
            if label := self._view.label_at(mouse):
                return self._back_to_dialog(context, area="PLACE", place=label.place.name)
        return {"RUNNING_MODAL"}

    def _back_to_dialog(self, context: bpy.types.Context, **changes: object) -> _Outcome:
        self._stop_drawing(context)
        if changes:
            self._chooser.choose_mapped_world()
        # Blender 4.3 crashes on a dialog with panels that is opened from no region.
        with context.temp_override(area=self._editor, region=self._view.region):
            bpy.ops.import_scene.game_water("INVOKE_DEFAULT", **self._chooser.settings | changes)  # type: ignore[attr-defined]
        return {"FINISHED"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._stop_drawing(context)
        self._chooser.close()

    def _stop_drawing(self, context: bpy.types.Context) -> None:
        self._space.draw_handler_remove(self._handler, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
