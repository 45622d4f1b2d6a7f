"""Exported Godot scenes: read as text, or run in Godot itself."""

import json
import re
import shutil
import subprocess
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import numpy as np

from water_import.geometry.columns import ColumnIndex

_ASKING = """extends SceneTree
func _initialize():
\tvar found = await ask()
\tFileAccess.open("res://found.json", FileAccess.WRITE).store_string(JSON.stringify(found))
\tquit()
func ask():
"""


@dataclass
class Godot:
    executable: str
    project: Path

    def __post_init__(self):
        self.project.mkdir()
        (self.project / "project.godot").write_text("config_version=5\n")

    def call(self, *arguments):
        command = [self.executable, "--headless", "--path", self.project, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
        assert not re.search("ERROR|WARNING", result.stdout + result.stderr), result.stderr

    def ask(self, body, draws=False):
        """Import the project, and return what these lines of GDScript return. They may await."""
        lines = "".join(f"\t{line}\n" for line in dedent(body).strip().replace("    ", "\t").splitlines())
        (self.project / "ask.gd").write_text(_ASKING + lines)
        self.call("--import")
        if draws:
            window = [
                "xvfb-run",
                "-a",
                self.executable,
                "--rendering-driver",
                "opengl3",
                "--resolution",
                "64x64",
            ]
            command = [*window, "--audio-driver", "Dummy", "--path", self.project, "--script", "ask.gd"]
            subprocess.run(command, capture_output=True, timeout=120, check=True)
        else:
            self.call("--fixed-fps", "60", "--script", "ask.gd")
        return json.loads((self.project / "found.json").read_bytes())

    def run(self, scene, points=(), time=0.0, crates=(), seconds=0, paths=()):
        """Import the project, and do in the scene what in_godot.gd offers."""
        shutil.copy(Path(__file__).with_name("in_godot.gd"), self.project)
        places = {"points": points, "crates": crates, "paths": paths}
        task = {name: np.array(value, float).tolist() for name, value in places.items()}
        task |= {
            "scene": f"res://{scene.relative_to(self.project).as_posix()}",
            "time": time,
            "seconds": seconds,
        }
        (self.project / "task.json").write_text(json.dumps(task))
        self.call("--import")
        self.call("--fixed-fps", "60", "--script", "in_godot.gd")
        return json.loads((self.project / "found.json").read_bytes())


def floats(text):
    """The numbers in such as `Vector3(1, 2, 3)`."""
    return np.array(text[text.index("(") + 1 : text.index(")")].split(","), float)


def on_blender_axes(points):
    return np.reshape(points, (-1, 3))[:, [0, 2, 1]] * (1, -1, 1)


class SceneFile:
    """Each section of a .tscn as a dictionary of its heading's fields and its properties, all as text."""

    def __init__(self, path):
        self.sections = []
        for heading, body in re.findall(
            r"^\[(.*)\]\n((?:[^\[\n].*\n)*)", path.read_text("utf-8"), re.MULTILINE
        ):
            fields = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', heading)
            properties = re.findall(r'^"?([\w/]+)(?: =|":) (.*?),?$', body, re.MULTILINE)
            self.sections.append({"tag": heading.split()[0], **dict(fields), **dict(properties)})

    def of_type(self, kind, parent=None):
        return [
            one for one in self.sections if one.get("type") == kind and parent in (None, one.get("parent"))
        ]

    def resource(self, reference):
        return next(one for one in self.sections if f'SubResource("{one.get("id")}")' == reference)

    def mesh(self, reference):
        """Positions on Blender's axes, anticlockwise triangles, and the custom arrays side by side."""
        mesh = self.resource(reference)

        def read(name, kind):
            return np.frombuffer(b64decode(mesh[name].split('"')[1]), kind)

        positions = on_blender_axes(read("vertex_data", "<f4"))
        triangles = read("index_data", "<u2").reshape(-1, 3)[:, ::-1]
        return positions, triangles, read("attribute_data", "<f4").reshape(len(positions), -1)

    def navigation(self, parent):
        (region,) = self.of_type("NavigationRegion3D", parent)
        mesh = self.resource(region["navigation_mesh"])
        triangles = np.array(re.findall(r"\((\d+), (\d+), (\d+)\)", mesh["polygons"]), int)
        return float(region["travel_cost"]), on_blender_axes(floats(mesh["vertices"])), triangles[:, ::-1]


def covers(positions, triangles, x, y):
    return len(ColumnIndex(positions, triangles).hits(np.array([[x, y]], float)).point) > 0


def gltf_document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
