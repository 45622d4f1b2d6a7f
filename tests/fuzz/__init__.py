"""Damage for every parser.

Each module in `targets` offers `seeds()`, a list of sound inputs, and `run(data, folder)`, which reads one
input, using the folder for any files. It may return or raise `WaterError`; anything else is a fault.
"""

import json
from importlib import import_module
from pathlib import Path

import numpy as np

from water_import.decode import read_water
from water_import.model import Selection

TARGETS = sorted(path.stem for path in Path(__file__).with_name("targets").glob("[a-z]*.py"))


def target(name):
    return import_module(f"{__name__}.targets.{name}")


def imported(paths, **options):
    """Decode as an import does, and hold the result to what Blender needs of it."""
    contents = read_water(paths, Selection(**options))
    for placed in (*contents.report.bodies, *contents.helpers):
        assert np.isfinite(placed.matrix).all()
        assert abs(placed.bounds).max() < np.finfo(np.float32).max
    json.dumps(contents.report.as_json(), allow_nan=False)
    return contents
