"""Godot's text format for scenes. Places are given on Blender's axes, and turned to Godot's here."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ....model import Array

#: Godot's Y is up, and its Z is south.
_TO_GODOT = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
# The bits of `Mesh.ArrayFormat`: positions, indices and today's layout; the first custom array and its type.
_PLAIN_MESH, _CUSTOM, _CUSTOM_TYPE = 1 | 1 << 12 | 1 << 35, 6, 13
#: `Mesh.ArrayCustomFormat`, by the count of floats. The Compatibility renderer misreads the smaller types.
_CUSTOM_TYPES = {1: 4, 4: 7}
_TRIANGLES = 3


class Code(str):
    """A value that is already written in Godot's syntax."""


def on_godot_axes(vectors: ArrayLike) -> Array:
    return np.asarray(vectors) @ _TO_GODOT.T + 0.0


def numbers(kind: str, values: ArrayLike) -> Code:
    """Such as `Vector3(1, 2, 3)`, or a packed array."""
    flat = np.ravel(values).tolist()
    return Code(f"{kind}({', '.join(['%.9g'] * len(flat)) % tuple(flat)})")


def transform(origin: ArrayLike, rotation: Array | None = None) -> Code:
    """A transform as Godot's text.

    `rotation` is a camera's or a light's, which look along their own -Z in both programs.
    """
    basis = np.eye(3) if rotation is None else _TO_GODOT @ rotation
    return numbers("Transform3D", [*basis.ravel(), *on_godot_axes(origin)])


def _written(value: object) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    if isinstance(value, bytes):
        return f'PackedByteArray("{b64encode(value).decode()}")'
    if isinstance(value, Mapping):
        return "{\n" + ",\n".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()) + "\n}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return str(value).lower()


def _section(tag: str, head: Mapping[str, object], properties: Mapping[str, object]) -> str:
    fields = "".join(f" {key}={_written(value)}" for key, value in head.items() if value is not None)
    lines = (f"{key} = {_written(value)}\n" for key, value in properties.items() if value is not None)
    return f"[{tag}{fields}]\n{''.join(lines)}"


class SceneText:
    """A .tscn file. Its first node is the root, whose path is ".". Values of None are left out."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, str], int] = {}
        self._resources: list[str] = []
        self._nodes: list[str] = []
        self._paths: set[str] = set()

    def file(self, kind: str, path: str) -> Code:
        """Refer to a file beside the scene. `path` leads from the folder that `encoded` is given."""
        return Code(f'ExtResource("{self._files.setdefault((kind, path), len(self._files) + 1)}")')

    def resource(self, kind: str, properties: Mapping[str, object]) -> Code:
        key = f"{kind}_{len(self._resources)}"
        self._resources.append(_section("sub_resource", {"type": kind, "id": key}, properties))
        return Code(f'SubResource("{key}")')

    def node(
        self,
        name: str,
        kind: str | None,
        parent: str | None,
        properties: Mapping[str, object],
        **head: object,
    ) -> str:
        """Add a node, and return its path.

        The name loses what a path cannot hold, and gets a number if it is taken.
        """
        name = re.sub(r'[.:@/"%\\\x00-\x1f]', "_", name).strip() or "Water"
        folder = "" if parent in (None, ".") else f"{parent}/"
        while folder + name in self._paths:
            name = f"{name} {len(self._nodes)}"
        self._nodes.append(
            _section("node", {"name": name, "type": kind, "parent": parent, **head}, properties)
        )
        if parent is None:
            return "."
        self._paths.add(folder + name)
        return folder + name

    def mesh(
        self,
        positions: Array,
        triangles: Array,
        customs: Sequence[Array] = (),
        material: Code | None = None,
        margin: float = 0.0,
    ) -> Code:
        """Add a mesh resource.

        `customs` are (n,) or (n, 4), and reach a shader as CUSTOM0 and so on. Waves need a `margin`.
        """
        points = on_godot_axes(positions).astype("<f4")
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        types = (_CUSTOM_TYPES[one.size // len(points)] for one in customs)
        kinds = (1 << _CUSTOM + n | kind << _CUSTOM_TYPE + 3 * n for n, kind in enumerate(types))
        surface = {
            "aabb": numbers("AABB", [low, high - low]),
            "format": _PLAIN_MESH + sum(kinds),
            "primitive": _TRIANGLES,
            "vertex_count": len(points),
            "vertex_data": points.tobytes(),
            "index_count": triangles.size,
            # Godot's faces run clockwise.
            "index_data": triangles[:, ::-1].astype("<u2" if len(points) <= 1 << 16 else "<u4").tobytes(),
            **({"attribute_data": np.column_stack(customs).astype("<f4").tobytes()} if customs else {}),
            **({"material": material} if material else {}),
        }
        return self.resource("ArrayMesh", {"_surfaces": [surface]})

    def encoded(self, folder: str = ".") -> bytes:
        """The scene's file as bytes.

        `folder` leads from the scene's own, so that the two can lie anywhere in a project.
        """
        files = (
            _section("ext_resource", {"type": kind, "path": f"{folder}/{path}", "id": str(number)}, {})
            for (kind, path), number in self._files.items()
        )
        return "\n".join(["[gd_scene format=4]\n", *files, *self._resources, *self._nodes]).encode()


def import_settings(importer: str, settings: Mapping[str, object]) -> bytes:
    """The .import file that tells Godot how to read the file beside it."""
    return f"{_section('remap', {}, {'importer': importer})}\n{_section('params', {}, settings)}".encode()
