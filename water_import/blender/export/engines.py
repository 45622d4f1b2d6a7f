"""One lake or river for Unreal, as FBX under its names. A Godot scene has the same hulls and sheet."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import ID, Scene

from ...model import Array, Mesh, finish, tags
from ...storage.paths import check_extension
from ...storage.writing import Output, staged
from ..bodies.drawn import DrawnBody
from ..bodies.drawn.physics import hull_id, hull_name, navigation_facts
from ..data.meshes import build_mesh
from ..data.names import borrowed_names
from ..data.objects import new_object
from ..data.properties import store_facts
from ..data.transaction import scratch_data
from .gltf import exporting
from .names import plain_name
from .navigation import lone_sheet

#: Each part's name, with its mesh about the body's origin and its custom properties.
Parts = Mapping[str, tuple[Mesh, Mapping[str, object]]]


def in_unreal(metres: Array) -> list[float]:
    """A place on Unreal's axes, whose Y runs the other way, in centimetres."""
    return (metres * (100, -100, 100) + 0.0).tolist()


def export_collision(body: DrawnBody, path: Path) -> Output:
    """The exact surface with its hulls. A JSON file beside it lists their ids and the body's bounds."""
    name, hulls = plain_name(body.name), body.hulls()
    ids = {hull_name(name, number): hull_id(body, number) for number in range(len(hulls))}
    pieces = {piece: (hull, {tags.HELPER_ID: ids[piece]}) for piece, hull in zip(ids, hulls, strict=True)}
    return _export(body, path, {name: (body.exact_surface(), {}), **pieces}, {"hulls": ids})


def export_navigation(body: DrawnBody, path: Path, as_hulls: bool = False) -> Output:
    """The navigation sheet, and perhaps the hulls lowered by the highest wave. A JSON file has its area."""
    name, facts = f"{plain_name(body.name)}_Navigation", navigation_facts(body)
    sheet = finish(lone_sheet(body))
    parts = {name: (replace(sheet, positions=sheet.positions * body.units_per_metre - body.origin), facts)}
    if as_hulls:
        for number, hull in enumerate(body.hulls()):
            lowered = replace(hull, positions=hull.positions - (0, 0, body.max_wave_height))
            parts[hull_name(name, number)] = lowered, facts
    return _export(body, path, parts, facts)


def _export(body: DrawnBody, path: Path, parts: Parts, facts: Mapping[str, object]) -> Output:
    check_extension(path, ["fbx"])
    scale = body.units_per_metre
    place = {
        "name": body.name,
        "origin": (body.origin / scale).tolist(),
        "bounds": (body.bounds() / scale).tolist(),
        "unreal_location": in_unreal(body.origin / scale),
    }
    with staged(path) as output, _as_objects(parts, 1 / scale) as scene, exporting(scene):
        bpy.ops.export_scene.fbx(
            filepath=str(output.file), use_custom_props=True, bake_anim=False, mesh_smooth_type="FACE"
        )
        write_sidecar(output, {**place, **facts})
    return output


def write_sidecar(output: Output, facts: Mapping[str, object]) -> None:
    """A JSON file beside the output, for what its format cannot hold."""
    (sidecar := output.file.with_name(f"{output.path.name}.json")).write_text(json.dumps(facts, indent=2))
    output.claim(sidecar)


@contextmanager
def _as_objects(parts: Parts, scale: float) -> Iterator[Scene]:
    """A scene of its own, in metres. Unreal goes by exact names, so those are borrowed from any holder."""
    with scratch_data():
        scene = bpy.data.scenes.new("Export")
        names: dict[ID, tuple[str, str]] = {}
        for name, (mesh, facts) in parts.items():
            data = build_mesh(name, replace(mesh, positions=mesh.positions * scale))
            store_facts(obj := new_object(name, data, scene.collection), facts)
            names[obj] = "objects", name
        with borrowed_names(names):
            yield scene
