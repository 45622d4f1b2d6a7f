"""Shapes as a .glb. Blender's exporter writes each mesh once, and we add a node for each of its places.

That exporter would take minutes over the objects of a city.
"""

import json
import struct
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from bpy.types import Material, Scene
from mathutils import Matrix

from ...storage.streams import muted
from ..water import units_per_metre
from .copies import Shape
from .names import without_godot_hint

_HEADER = struct.Struct("<4sIII4s")


class Node(NamedTuple):
    shape: Shape
    matrix: Matrix
    name: str
    #: The ending by which Godot makes something of it, such as `-col`.
    hint: str = ""
    extras: Mapping[str, object] = {}


def write_glb(path: Path, nodes: Sequence[Node], material_names: Mapping[Material, str]) -> None:
    """Write nodes as a .glb, in metres.

    The shapes' objects are left in a new scene. A colour attribute multiplies the material.
    """
    scene, shapes = bpy.data.scenes.new("Export"), list(dict.fromkeys(node.shape for node in nodes))
    for shape in shapes:
        shape.obj.matrix_world = Matrix()
        scene.collection.objects.link(shape.obj)
    with muted(), exporting(scene):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            use_active_scene=True,
            export_extras=True,
            export_attributes=True,
            export_animations=False,
            export_vertex_color="ACTIVE",
        )
    content = path.read_bytes()
    end = _HEADER.size + _HEADER.unpack_from(content)[3]
    document = json.loads(content[_HEADER.size : end])

    meshes = {node["name"]: node["mesh"] for node in document.get("nodes", ()) if "mesh" in node}
    numbers = {shape: meshes[shape.obj.name] for shape in shapes if shape.obj.name in meshes}
    for shape, number in numbers.items():
        document["meshes"][number]["name"] = without_godot_hint(shape.name)
    names = {material.name: name for material, name in material_names.items()}
    for material in document.get("materials", ()):
        material["name"] = without_godot_hint(names.get(material["name"], material["name"]))
    document["nodes"] = list(_described([node for node in nodes if node.shape in numbers], numbers))
    document["scenes"] = [{"name": path.stem, "nodes": list(range(len(document["nodes"])))}]

    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    size = _HEADER.size + len(text) + len(content) - end
    path.write_bytes(_HEADER.pack(b"glTF", 2, size, len(text), b"JSON") + text + content[end:])


def _described(nodes: Sequence[Node], meshes: Mapping[Shape, int]) -> Iterator[dict[str, Any]]:
    uses: Counter[str] = Counter()
    unit = units_per_metre()
    for node in nodes:
        place, turn, size = node.matrix.decompose()
        name = without_godot_hint(node.name)
        number = f" {uses[name + node.hint]}" if name + node.hint in uses else ""
        uses[name + node.hint] += 1
        # In glTF, Y is up and Z is south.
        yield {
            "name": name + number + node.hint,
            "mesh": meshes[node.shape],
            "translation": [place.x / unit, place.z / unit, -place.y / unit],
            "rotation": [turn.x, turn.z, -turn.y, turn.w],
            "scale": [size.x / unit, size.z / unit, size.y / unit],
            **({"extras": node.extras} if node.extras else {}),
        }


@contextmanager
def exporting(scene: Scene) -> Iterator[None]:
    """Have Blender's exporters write another scene. One of them would leave it in the window."""
    window = bpy.context.window
    shown = window and window.scene
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield
    finally:
        if shown:
            window.scene = shown
