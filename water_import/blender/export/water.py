"""Still water for formats without nodes: its colour by depth as a picture, and a normal map of ripples."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Image, Material

from ...geometry.raster import Raster
from ...model import Array, Look
from ...model.attributes import COLOR, DEPTH, FADE
from ...model.color import srgb_of
from ..data.meshes import read_attribute, read_mesh
from ..data.objects import world_points
from ..data.properties import store_facts
from ..materials.library import LOOK
from ..materials.shading import made_visible
from ..materials.shared import tiles
from ..water import WaterBody, units_per_metre
from .attributes import set_colors, set_uv
from .colors import DEPTHS, Shade, assumed_depth, measured_ramps, measures_depth
from .copies import Shape
from .plain import PlainMaterials, add_normal_map

#: Only this many of the largest bodies get a texture of their own; the rest share their look's colour.
_MOST_TEXTURES = 48
_TEXEL_METRES = 0.5
_MOST_TEXELS = 2048
_RIPPLE_TILE_METRES = 12.0
_RIPPLE_SLOPE = 0.09
#: A picture's depths are rounded to this many steps, which are finest in the shallows.
_STEPS = 1024


def looks_of(shape: Shape) -> list[Material]:
    return [material for material in shape.materials if material and LOOK in material]


def keep_only_fading(shape: Shape) -> None:
    """Water's vertex colours are data, such as flow. Only how it fades out may multiply its material."""
    data, body = shape.obj.data, WaterBody.of(shape.owner)
    fade, color = read_attribute(data, FADE), read_attribute(data, COLOR)
    if fade is None and color is not None and color.shape[1:] == (4,) and body and body.is_veil:
        fade = 1 - color[:, 3]
    fades = fade is not None and fade.any()
    set_colors(data, np.column_stack([np.ones((len(fade), 3)), 1 - fade.clip(0, 1)]) if fades else None)


class PlainWater:
    def __init__(self, plain: PlainMaterials, shapes: Sequence[Shape], looks: Sequence[Look]) -> None:
        self._plain = plain
        self._looks: Mapping[str, Look] = {look.id: look for look in looks}
        self._ramps = measured_ramps([*{Shade(look): None for shape in shapes for look in looks_of(shape)}])
        self._shared: dict[Material, Material] = {}
        self._pictures_left = _MOST_TEXTURES

    def flatten(self, shape: Shape) -> None:
        """Give the shape its plain materials and their UV map. The first shapes get the pictures."""
        data, looks = shape.obj.data, looks_of(shape)
        mesh = read_mesh(data, [DEPTH])
        points = world_points(shape.obj, mesh.positions, units_per_metre())
        depth = mesh.columns(DEPTH, missing=np.nan)[:, 0]
        known = depth[np.isfinite(depth)]
        varies = known.size and np.ptp(known) > 0.05 and measures_depth(looks[0])
        if varies and len(looks) == 1 and self._pictures_left:
            self._pictures_left -= 1
            low, high = points.min(axis=0), points.max(axis=0)
            texels = int(np.clip((high - low).max() / _TEXEL_METRES, 16, _MOST_TEXELS))
            raster = Raster.covering(low, high, texels)
            raster.draw(points, mesh.triangles, depth)
            size = np.array(raster.values.shape[::-1]) * raster.spacing
            uv, name = (points[:, :2] - raster.corner) / size, shape.owner.name
            picture = self._plain.picture(name, self._texels(looks[0], raster.values))
            stand_ins = {looks[0]: self._material(name, looks[0], picture, size / _RIPPLE_TILE_METRES)}
        else:
            uv = points[:, :2] / _RIPPLE_TILE_METRES
            uv -= np.floor(uv.mean(axis=0))
            for look in looks:
                if look not in self._shared:
                    self._shared[look] = self._material(look.name, look, None, np.ones(2))
            stand_ins = self._shared
        for slot, material in enumerate(shape.materials):
            data.materials[slot] = stand_ins.get(material, material)
        set_uv(data, uv)

    def _colors(self, look: Material, depths: Array) -> Array:
        own, passed = (ramp[0] for ramp in self._ramps[Shade(look)])
        opacity = (1 - passed.mean(axis=1)).clip(0, 1)
        rgba = np.column_stack([own / np.maximum(opacity, 0.05)[:, None], opacity])
        return made_visible(np.column_stack([np.interp(depths, DEPTHS, channel) for channel in rgba.T]))

    def _texels(self, look: Material, depths: Array) -> Array:
        deepest = np.float32(DEPTHS[-1])
        table = self._colors(look, np.append(np.linspace(0, 1, _STEPS) ** 2 * deepest, [assumed_depth(look)]))
        table[:, :3] = srgb_of(table[:, :3])
        steps = np.sqrt((depths / deepest).clip(0, 1)) * (_STEPS - 1) + 0.5
        steps[np.isnan(steps)] = _STEPS
        return np.rint(table * 255).astype(np.uint8).take(steps.astype(np.intp), axis=0)

    def _material(self, name: str, look: Material, picture: Image | None, repeats: Array) -> Material:
        *color, alpha = self._colors(look, np.array([assumed_depth(look)]))[0].tolist()
        inputs = {"Base Color": color, "Alpha": alpha, "Roughness": 0.08, "IOR": 1.333}
        material, graph, shader = self._plain.new(name, inputs)
        material.diffuse_color, material.surface_render_method = (*color, alpha), "BLENDED"
        if picture:
            texture = graph.node("ShaderNodeTexImage", image=picture, extension="EXTEND")
            shader.set("Base Color", texture["Color"])
            shader.set("Alpha", texture["Alpha"])
        uv = graph.node("ShaderNodeMapping", graph.node("ShaderNodeTexCoord")["UV"], {"Scale": (*repeats, 1)})
        add_normal_map(graph, shader, self._ripples, uv.out)
        if known := self._looks.get(look[LOOK]):
            store_facts(material, {**known.values, **known.facts, "water_look_id": known.id})
        return material

    @cached_property
    def _ripples(self) -> Image:
        slopes = (np.asarray(tiles.wind_tile().content) / 255 - 0.5) * tiles.RANGE * _RIPPLE_SLOPE
        slopes[..., 2] = 1
        normals = slopes / np.linalg.norm(slopes, axis=-1, keepdims=True)
        return self._plain.picture("ripples", (normals * 127.5 + 128).clip(0, 255).astype(np.uint8), False)
