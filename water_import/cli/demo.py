"""`demo`: our own small game files, through the real decoders, to scenes and pictures."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..geometry.viewpoint import Staging, Viewpoint
from ..model import ImportOptions
from ..storage.writing import staged
from .arguments import settings_of
from .blenders import needs_another_blender, run_in_blender
from .convert import convert
from .terminal import DONE, Terminal

_SAMPLES = Path(__file__).parents[1] / "samples"
#: Each scene's source, and the file that holds its options, its camera and any waves.
_SCENES = {"cove": ("DemoCove.esp", "cove.json"), "valley": ("valley", "valley/view.json")}


def run(arguments: Namespace, terminal: Terminal) -> int:
    if needs_another_blender(arguments):
        return run_in_blender(arguments, terminal)
    settings = replace(settings_of(arguments), add_plants=True)
    for name, (source, shot_file) in _SCENES.items():
        shot = json.loads((_SAMPLES / shot_file).read_bytes())
        options = ImportOptions(**shot["options"])
        location = np.array(shot["location"])
        staging = Staging(Viewpoint(location, shot["target"] - location, shot["lens"]), shot.get("sea", {}))
        with (
            staged(arguments.folder / f"{name}.png", is_named=False) as picture,
            staged(arguments.folder / f"{name}.blend", is_named=False) as scene,
        ):
            convert(_SAMPLES / source, options, settings, scene, picture, terminal, staging)
        terminal.result(f"{scene.path}\n{picture.path}")
    return DONE
