"""Ground and scenery as .glb files, whose solid faces Godot gives static bodies. Only copies are changed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....geometry.contour import used_vertices
from ....model import Mesh, Progress, Steps
from ....model.source import within
from ....storage.paths import scratch_folder
from ...data.meshes import build_mesh, read_mesh, triangle_slots
from ...data.objects import rendered
from ...data.transaction import scratch_data
from ...materials.scenery import is_solid
from ...water import units_per_metre
from ...water.solids import solid_mesh
from ..copies import Place, Shape, copy_shapes, is_extra
from ..gltf import Node, write_glb
from ..ground import prepare_ground
from ..names import plain_name
from ..plain import PlainMaterials
from ..scenery import PlainScenery
from .text import import_settings

#: Godot would round the vertices to 16 bits, and unpack the textures into files of their own.
_IMPORT = {"meshes/force_disable_compression": True, "gltf/embedded_image_handling": 3}
#: The endings of a name that ask Godot for a mesh with a static body, and for that body alone.
_SOLID, _ONLY_SOLID = "-col", "-colonly"


def write_ground(path: Path, ground: Sequence[Object], waters: Sequence[Mesh] | None) -> Steps[list[Mesh]]:
    """Write the ground as a .glb, simplified round any `waters`. Returns what was written, in metres."""
    shown, meshes = rendered(ground), []
    nodes: list[Node] = []
    with scratch_data(), scratch_folder() as textures:
        # What the artist marked and then hid is an invisible floor.
        for obj in ground:
            if obj not in shown and len((mesh := solid_mesh([obj])).triangles):
                nodes += _nodes(_bare(mesh, [Place(obj, Matrix())]), _ONLY_SOLID)
                meshes.append(Mesh(mesh.positions / units_per_metre(), mesh.triangles))
        scenery, shapes = PlainScenery(PlainMaterials(textures)), copy_shapes(shown)
        for done, shape in enumerate(shapes):
            nodes += _with_bodies(shape)
            steps = prepare_ground(shape, scenery, waters, between=True)
            mesh = yield from within(steps, done / len(shapes), (done + 1) / len(shapes))
            if len(shape.places) == 1:
                meshes.append(mesh)
        # Godot's own levels of detail would move the shore.
        _write(path, nodes, scenery.plain, has_lods=False)
    return meshes


def write_scenery(path: Path, objects: Sequence[Object]) -> Steps[None]:
    nodes: list[Node] = []
    with scratch_data(), scratch_folder() as textures:
        scenery, shapes = PlainScenery(PlainMaterials(textures)), copy_shapes(objects)
        for done, shape in enumerate(shapes):
            yield Progress(done / len(shapes), "Writing scenery")
            nodes += _nodes(shape) if is_extra(shape.owner) else _with_bodies(shape)
            scenery.flatten(shape)
        _write(path, nodes, scenery.plain, has_lods=True)


def _with_bodies(shape: Shape) -> Iterator[Node]:
    """Its nodes, with a static body for its solid faces. Mist, decals and leaves get none."""
    data, solid = shape.obj.data, [is_solid(material) for material in shape.materials]
    yield from _nodes(shape, _SOLID if all(solid) else "")
    if any(solid) and not all(solid):
        slots = triangle_slots(data)
        mesh = read_mesh(data)
        used, triangles = used_vertices(
            mesh.triangles[np.take(solid, slots, mode="clip")], len(mesh.positions)
        )
        yield from _nodes(_bare(Mesh(mesh.positions[used], triangles), shape.places), _ONLY_SOLID)


def _bare(mesh: Mesh, places: list[Place]) -> Shape:
    data = build_mesh("Solid", mesh)
    return Shape("Solid", bpy.data.objects.new(data.name, data), places)


def _nodes(shape: Shape, hint: str = "") -> Iterator[Node]:
    ending = " Body" if hint == _ONLY_SOLID else ""
    return (Node(shape, matrix, plain_name(owner.name) + ending, hint) for owner, matrix in shape.places)


def _write(path: Path, nodes: Sequence[Node], plain: PlainMaterials, has_lods: bool) -> None:
    if nodes:
        write_glb(path, nodes, plain.names)
        settings = {**_IMPORT, "meshes/generate_lods": has_lods}
        path.with_name(f"{path.name}.import").write_bytes(import_settings("scene", settings))
