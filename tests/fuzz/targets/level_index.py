"""The cached index of a Shaun White level. An input is its text, stored under a seal that fits."""

import tempfile
from pathlib import Path
from unittest.mock import patch

from builders import shaun_white as sw

from water_import.decode import open_source
from water_import.decode.cache import CachedIndex

from .. import imported


def level_in(folder):
    path = folder / "DataPC_01.forge"
    if not path.exists():
        pool = sw.entity(1, "Pool", 2, 9), sw.mesh(2, "Sheet", (3, *sw.grid())), sw.material(3, "WaterPort")
        crate = sw.entity(5, "Crate", 6), sw.mesh(6, "Crate", (7, *sw.grid())), sw.material(7, "Wood", False)
        cell = sw.cell(sw.GLOBAL_CELL, [*pool, *crate, sw.item("Entity", 4, "Short", b"")])
        sw.write_level(folder, [cell], roots=[sw.sky_light(8)])
    return path


def seeds():
    with tempfile.TemporaryDirectory() as folder:
        imported(level_in(Path(folder)), cache=folder, scenery=False)
        return [path.read_bytes().partition(b"\n")[2] for path in Path(folder).glob("*.water-index")]


def run(data, folder):
    path, load = level_in(folder), CachedIndex.load

    def load_the_input(cached, *arguments):
        cached._path.parent.mkdir(parents=True, exist_ok=True)
        cached._path.write_bytes(cached._seal(data) + b"\n" + data)
        return load(cached, *arguments)

    with patch.object(CachedIndex, "load", load_the_input):
        imported(path)
        with open_source(path) as source:
            source.check()
