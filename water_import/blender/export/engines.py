"""A lake or a river for a game engine: FBX under Unreal's names, or glTF under Godot's."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...model import Array, Mesh, WaterError, tags
from ...storage.writing import Output, staged
from ..bodies.drawn import DrawnBody
from ..bodies.drawn.physics import hull_id, hull_name, navigation_facts, navigation_meshes
from ..data.meshes import build_mesh
from ..data.objects import remove_objects
from ..data.properties import store_facts
from .names import plain_name, without_godot_hint

#: Each part's name, with its mesh and its custom properties.
Parts = Mapping[str, tuple[Mesh, Mapping[str, Any]]]


def in_unreal(metres: Array) -> list[float]:
    """A place on Unreal's axes, whose Y runs the other way, in centimetres."""
    return (metres * (100, -100, 100) + 0.0).tolist()


def export_collision(body: DrawnBody, path: Path) -> Output:
    """The exact surface with its hulls. A JSON file beside it lists their ids and the body's bounds."""
    name = plain_name(body.name)
    pieces = _named_hulls(name, path, body.hulls(), lambda number: {tags.HELPER_ID: hull_id(body, number)})
    surface = body.exact_surface()
    ids = {piece: facts[tags.HELPER_ID] for piece, (_, facts) in pieces.items()}
    name = name if _is_for_unreal(path) else without_godot_hint(name)
    return _export(body, path, {name: (surface, {}), **pieces}, {"hulls": ids})


def export_navigation(body: DrawnBody, path: Path, as_hulls: bool = False) -> Output:
    """The navigation sheet, or the lowered hulls beside it. A JSON file repeats the area class."""
    name, facts = plain_name(body.name), navigation_facts(body)
    sheet = f"{name}_Navigation" if _is_for_unreal(path) else f"{name}-navmesh"
    parts = {sheet: (navigation_meshes(body, False)[0], facts)}
    if as_hulls:
        parts |= _named_hulls(f"{name}_Navigation", path, navigation_meshes(body, True), lambda _: facts)
    return _export(body, path, parts, facts)


def _is_for_unreal(path: Path) -> bool:
    if path.suffix.lower() not in (".fbx", ".glb"):
        raise WaterError("the name must end in .fbx, for Unreal, or .glb, for Godot", path)
    return path.suffix.lower() == ".fbx"


def _named_hulls(
    name: str, path: Path, meshes: Sequence[Mesh], facts: Callable[[int], dict[str, Any]]
) -> dict[str, tuple[Mesh, dict[str, Any]]]:
    return {
        hull_name(name, n) if _is_for_unreal(path) else f"{name}_{n:02d}-convcolonly": (mesh, facts(n))
        for n, mesh in enumerate(meshes)
    }


def _export(body: DrawnBody, path: Path, parts: Parts, facts: Mapping[str, Any]) -> Output:
    scale = body.units_per_metre
    sidecar = {
        "name": body.name,
        "origin": (body.origin / scale).tolist(),
        "bounds": (body.bounds() / scale).tolist(),
    }
    if _is_for_unreal(path):
        sidecar["unreal_location"] = in_unreal(body.origin / scale)
    with staged(path) as output, _as_objects(parts, 1 / scale) as scene:
        write_sidecar(output, {**sidecar, **facts})
        with exporting(scene):
            if _is_for_unreal(path):
                bpy.ops.export_scene.fbx(
                    filepath=str(output.file), use_custom_props=True, bake_anim=False, mesh_smooth_type="FACE"
                )
            else:
                bpy.ops.export_scene.gltf(
                    filepath=str(output.file),
                    use_active_scene=True,
                    export_extras=True,
                    export_animations=False,
                    export_vertex_color="ACTIVE",
                )
    return output


def write_sidecar(output: Output, facts: Mapping[str, object]) -> None:
    """A JSON file beside the output, for what its format cannot hold."""
    (sidecar := output.file.with_name(f"{output.path.name}.json")).write_text(json.dumps(facts, indent=2))
    output.claim(sidecar)


@contextmanager
def exporting(scene: bpy.types.Scene) -> Iterator[None]:
    """Have Blender's exporters write another scene. One of them would leave it in the window."""
    window = bpy.context.window
    shown = window and window.scene
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield
    finally:
        if shown:
            window.scene = shown


@contextmanager
def _as_objects(parts: Parts, scale: float) -> Iterator[Any]:
    """A scene of its own, in metres. Engines go by exact names, so those are borrowed from any holder."""
    holders = {obj.name: obj for obj in bpy.data.objects if obj.name in parts and not obj.library}
    scene = bpy.data.scenes.new("Lake Export")
    try:
        for holder in holders.values():
            holder.name = "Lake Export"
        for name, (mesh, facts) in parts.items():
            data = build_mesh(name, replace(mesh, positions=mesh.positions * scale))
            if data.color_attributes:
                data.color_attributes.active_color_index = data.color_attributes.render_color_index = 0
            obj = bpy.data.objects.new(name, data)
            store_facts(obj, facts)
            scene.collection.objects.link(obj)
        yield scene
    finally:
        remove_objects(scene.objects)
        bpy.data.scenes.remove(scene)
        for name, holder in holders.items():
            holder.name = name
