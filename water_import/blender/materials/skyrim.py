"""Skyrim's water. The game mixes its colors in display space."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...model import Array, Texture
from ...model.looks.creation import SKYRIM_DEFAULT, SkyrimLook
from ...model.options import METRES_PER_CREATION_UNIT
from ..nodes import Graph, Socket
from . import creation
from .creation import GAMMA
from .shading import Shading
from .shared import Optics, add_controls, fresnel, output_surface, water_depth

#: An exponential with this loss over Fog Far is a loose fit to the game's curve.
_VOLUME_LOSS = 1.7


def _law(graph: Graph, textures: Mapping[str, Texture]) -> None:
    """Skyrim's water, with the editor's fields in the game's units."""
    controls = add_controls(graph)
    fields = creation.add_fields(graph, SKYRIM_DEFAULT)
    depth = water_depth(graph, controls)
    near = fields["Above Water Fog Near"] * METRES_PER_CREATION_UNIT
    far = fields["Above Water Fog Far"].max(1.0) * METRES_PER_CREATION_UNIT
    along_ray = depth.seen_along_ray / far

    shallow, deep = (fields[name] ** (1 / GAMMA) for name in ("Shallow Color", "Deep Color"))
    color = graph.mix(shallow, deep, along_ray) ** GAMMA
    remaining = ((far - depth.seen_along_ray) / (far - near).max(1e-4)).saturate()
    clear = remaining ** fields["Above Water Fog Amount"].max(0.0)

    def fading(name: str, progress: Socket) -> Socket:
        return graph.mix(1 - fields[name], 1.0, progress)

    surface = creation.ripples(
        graph, controls, depth, fields, textures, fading("Depth Normals", depth.true / far)
    )
    reflected = fresnel(graph, surface.normal, fields["Fresnel Amount"])
    optics = Optics(
        transmittance=clear,
        scatter=color * (1 - clear),
        reflectance=reflected * fading("Depth Reflections", along_ray),
        normal=surface.normal,
        roughness=surface.roughness,
        foam=surface.foam,
        flat_share=1 - fields["Reflectivity Amount"],
        flat_color=fields["Reflection Color"],
        extinction=_VOLUME_LOSS / far,
        fog_color=fields["Deep Color"],
    )
    output_surface(graph, controls, depth, optics)


def _color_at(values: Mapping[str, Any], depths: Array) -> Array:
    units = depths / METRES_PER_CREATION_UNIT
    near, far = values["Above Water Fog Near"], max(values["Above Water Fog Far"], 1)
    shallow, deep = (np.array(values[name]) ** (1 / GAMMA) for name in ("Shallow Color", "Deep Color"))
    color = (shallow + (deep - shallow) * np.clip(units / far, 0, 1)[:, None]) ** GAMMA
    clear = np.clip((far - units) / max(far - near, 0.01), 0, 1) ** max(values["Above Water Fog Amount"], 0)
    return np.column_stack([color, 1 - clear])


def shading(look: SkyrimLook) -> Shading:
    values = creation.field_values(look)
    fog = (values[f"Underwater Fog {name}"] for name in ("Amount", "Near", "Far"))
    return Shading(
        group=creation.look_group("Skyrim Water", look, _law),
        inputs=creation.surface_values(values),
        color_at=partial(_color_at, values),
        assumed_depth=max(values["Above Water Fog Far"] * METRES_PER_CREATION_UNIT / 2, 0.2),
        underwater=(values["Deep Color"], creation.underwater_loss(*fog)),
    )
