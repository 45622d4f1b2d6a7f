"""Grasses, and the landscape textures that list them. An input is a plugin."""

import math
from dataclasses import astuple

from builders import creation as build
from builders.creation_grass import grass
from support.creation import SEA
from support.meadow import GRASS, meadow_records, write_tuft

from .. import imported


def seeds():
    records = meadow_records(grass(GRASS, "Tall"), grass(GRASS + 1, "Reed", rule=5, distance=60, flags=6))
    return [build.plugin("fallout4", build.water(SEA, "Sea", build.fallout4_visual()), *records)]


def run(data, folder):
    write_tuft(folder)
    for helper in imported(build.write(folder / "Mod.esp", data), scenery=True, horizon=False).helpers:
        if helper.role == "plants":
            assert all(isinstance(value, str) or math.isfinite(value) for value in astuple(helper.habitat))
            assert 0 <= helper.habitat.density < 13
