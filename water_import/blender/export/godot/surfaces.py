"""The meshes and materials that draw the water."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material

from ....geometry.contour import used_vertices
from ....model import Array, Mesh, Steps, tags
from ....model.attributes import COLOR, DEPTH, FADE, FLOW, FOAM, SHORE_DISTANCE, WAVE_CELL
from ....model.color import srgb_of
from ....simulate.waves import FADE_CELLS, Waves
from ...bodies.looks import atlas_values
from ...data.meshes import read_attribute, triangle_slots
from ...materials import look_node
from ...materials.library import ATLAS_VALUES
from ...simulation.wave_nodes import DETAIL, REST
from ...water import WaterBody, units_per_metre
from ..colors import DEPTHS, Shade, assumed_depth, input_of, measured_ramps, measures_depth, shade_of
from ..simplifying import simplified_mesh, water_channels
from .text import Code, SceneText, numbers, on_godot_axes

#: The inputs of a look that the shader has too, with their values for a material that is no look.
_CONTROLS = {"Ripple Size": 1.0, "Ripple Strength": 1.0, "Ripple Speed": 1.0, "Foam": 0.0}
#: A share of the way through a lake's water types.
_TYPE_ERROR = 0.04
#: As in Blender, where nothing tells how far the shore is.
_BED_SLOPE = 0.2
#: Water is level if its heights are within this many metres.
_LEVEL = 1e-3


def wave_table(waves: Waves | None) -> dict[str, Code]:
    """Each wave's vector along X and Z, amplitude and shift; its phase and frequency; and the fading."""
    if waves is None:
        return {}
    shapes = np.column_stack([waves.vector * (1, -1), waves.amplitude, waves.shift])
    return {
        "fade_cells": numbers("Vector2", FADE_CELLS),
        "waves": numbers("PackedVector4Array", shapes),
        "wave_timing": numbers("PackedVector2Array", np.column_stack([waves.phase, waves.frequency])),
    }


class SurfaceWriter:
    def __init__(self, text: SceneText, bodies: Sequence[WaterBody], simplify: bool) -> None:
        self.text, self.simplify = text, simplify
        self.shades = {body: _shades(body) for body in bodies}
        every = (shade for shades, _ in self.shades.values() for shade, _ in shades)
        self.ramps = measured_ramps(list(dict.fromkeys(every)))
        self.materials: dict[tuple[object, ...], Code] = {}

    def meshes(self, body: WaterBody, waves: Waves | None) -> Steps[list[Code]]:
        """A body's visible meshes, one for each of its materials, in the scene's metres."""
        whole = body.mesh((REST, WAVE_CELL, DETAIL, DEPTH, FLOW, FOAM, FADE, SHORE_DISTANCE, COLOR))
        metre, found = body.units_per_metre / units_per_metre(), whole.attributes
        positions = found[REST] * metre if waves and REST in found else whole.positions / units_per_metre()
        triangles = whole.triangles[:, :: -1 if body.surface.matrix_world.is_negative else 1]
        shades, slot_of = self.shades[body]
        meshes = []
        for slot, (shade, places) in enumerate(shades):
            used, own = used_vertices(triangles[slot_of == slot], len(positions))
            attributes = _attributes(body, shade.material, whole, used)
            attributes[ATLAS_VALUES] = np.zeros(len(used)) if places is None else places[used]
            mesh = Mesh(positions[used], own, attributes)
            is_white = body.is_veil or _is_white_water(shade.material)
            if self.simplify and not (waves or is_white):
                channels = water_channels(mesh.positions[:, 2], attributes)
                mesh = yield from simplified_mesh(mesh, [*channels, (attributes[ATLAS_VALUES], _TYPE_ERROR)])
            is_level = np.ptp(mesh.positions[:, 2]) < _LEVEL
            is_plain = bool(is_level and not (waves or is_white or shade.types or attributes[FADE].any()))
            key = shade, waves, metre, is_white, is_plain
            if key not in self.materials:
                self.materials[key] = self._material(*key)
            margin = waves.height if waves else 0.0
            customs = _customs(mesh, is_plain)
            meshes.append(
                self.text.mesh(mesh.positions, mesh.triangles, customs, self.materials[key], margin)
            )
        return meshes

    def _material(
        self, shade: Shade, waves: Waves | None, metre: float, is_white: bool, is_plain: bool
    ) -> Code:
        text, material, (own, passed) = self.text, shade.material, self.ramps[shade]
        values: dict[str, object] = {"pattern": text.file("Texture2D", "ripples.png")}
        if is_white:
            cover = max(1 - float(passed.mean()), 0.02)
            values["color"] = numbers("Color", [*srgb_of(own.mean(axis=(0, 1)) / cover), cover])
        else:
            values |= {"own_color": self._ramp(own), "passed_light": self._ramp(passed), "metre": metre}
            values["is_plain"] = is_plain
            for name, default in _CONTROLS.items():
                values[name.lower().replace(" ", "_")] = input_of(material, name, default)
            values |= {"wave_count": len(waves.amplitude) if waves else 0, **wave_table(waves)}
        properties = {
            "resource_name": material and material.name,
            "render_priority": int(is_white),
            "shader": text.file("Shader", f"{'white_water' if is_white else 'water'}.gdshader"),
        }
        return text.resource(
            "ShaderMaterial", properties | {f"shader_parameter/{name}": one for name, one in values.items()}
        )

    def _ramp(self, colors: Array) -> Code:
        pixels = np.rint(srgb_of(colors) * 255).astype(np.uint8).tobytes()
        data = {
            "data": pixels,
            "format": "RGB8",
            "height": len(colors),
            "mipmaps": False,
            "width": len(DEPTHS),
        }
        return self.text.resource("ImageTexture", {"image": self.text.resource("Image", {"data": data})})


def _shades(body: WaterBody) -> tuple[list[tuple[Shade, Array | None]], Array]:
    """The shades of a body's materials, as `shade_of` gives them, and which of them each triangle has."""
    evaluated = body.surface.evaluated_get(bpy.context.evaluated_depsgraph_get())
    slots = triangle_slots(evaluated.data)
    materials = [slot.material and slot.material.original for slot in evaluated.material_slots] or [None]
    used, which = np.unique(slots.clip(0, len(materials) - 1), return_inverse=True)
    stored = read_attribute(evaluated.data, ATLAS_VALUES)
    materials = [materials[slot] for slot in used]
    return [shade_of(one, atlas_values(evaluated, one).get(ATLAS_VALUES, stored)) for one in materials], which


def _is_white_water(material: Material | None) -> bool:
    """Whether a material is for falls or foam, as those of ours that know no depth are."""
    node = look_node(material)
    return "Assumed Depth" not in node.inputs if node else bool(material and tags.HELPER in material)


def _attributes(body: WaterBody, material: Material | None, mesh: Mesh, used: Array) -> dict[str, Array]:
    """All that the shader reads, as the material would see it."""

    def column(name: str, part: int = 0, missing: float = 0.0) -> Array:
        return mesh.columns(name, part + 1, missing)[used, part]

    depth = column(DEPTH, missing=np.nan)
    is_known = np.isfinite(depth) & measures_depth(material)
    depth = np.where(is_known, depth, assumed_depth(material))
    shore = column(SHORE_DISTANCE) if SHORE_DISTANCE in mesh.attributes else depth / _BED_SLOPE
    return {
        DEPTH: depth,
        FLOW: np.nan_to_num(mesh.columns(FLOW, 2)[used]),
        FOAM: column(FOAM),
        FADE: 1 - column(COLOR, 3, 1) if body.is_veil and FADE not in mesh.attributes else column(FADE),
        SHORE_DISTANCE: np.where(is_known, shore, 1e3),
        DETAIL: column(DETAIL) / body.units_per_metre,
        WAVE_CELL: column(WAVE_CELL) * body.units_per_metre / units_per_metre(),
    }


def _customs(mesh: Mesh, is_plain: bool) -> list[Array]:
    """A mesh's custom vertex arrays, in the order that the shaders name."""
    found = mesh.attributes
    water = np.column_stack([found[FLOW] * (1, -1), found[DEPTH], found[FOAM]])
    if is_plain:
        return [water, found[SHORE_DISTANCE]]
    corners = mesh.positions[mesh.triangles].astype(float)
    faces = np.repeat(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), 3, axis=0)
    normals: Array = np.column_stack([np.bincount(mesh.triangles.ravel(), axis) for axis in faces.T])
    normals[:, 2] += 1e-12
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return [
        water,
        np.column_stack([on_godot_axes(normals), found[FADE]]),
        np.column_stack([found[DETAIL], found[WAVE_CELL], found[SHORE_DISTANCE], found[ATLAS_VALUES]]),
    ]
