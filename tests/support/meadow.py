"""A plugin whose ground has grass."""

import numpy as np
from builders import creation as build
from builders.creation_assets import plain_dds
from builders.creation_grass import grassy_texture
from builders.creation_ground import painted_land
from builders.creation_scenery import base, box_nif

from .creation import new_world, write_master

MEADOW, SAND, STONE, GRASS = 0x810, 0x811, 0x812, 0x820
#: In game units. The land rises from west to east, and meets the sea in the middle of its cell.
RAMP = np.broadcast_to((np.arange(33) - 16) * 16.0, (33, 33))
IS_NORTH = np.broadcast_to(np.arange(33)[:, None] >= 16, (33, 33)) * 1.0


def meadow_records(*grasses, cells=1, **world_values):
    """The northern half of each cell has a texture that lists the grasses from the form id `GRASS` on."""
    world = new_world(0.0, **world_values)
    for y in range(cells):
        land = painted_land(0x901 + 2 * y, RAMP, {MEADOW: IS_NORTH, SAND: 1 - IS_NORTH}, flags=0)
        rock = build.reference(0x980 + y, STONE, (100, 4096 * y + 100, 0))
        world.add(0x900 + 2 * y, (0, y), land, rock, flags=0)
    listed = range(GRASS, GRASS + len(grasses))
    textures = grassy_texture(MEADOW, "LMeadow", *listed), grassy_texture(SAND, "LSand")
    return *textures, base(STONE, "Stone", "Tuft.nif"), *grasses, world


def write_tuft(folder):
    build.write(folder / "Meshes" / "Tuft.nif", box_nif((-7, -7, 0), (7, 7, 35)))
    build.write(folder / "Textures" / "stone.dds", plain_dds(40, 160, 40))


def write_meadow(folder, *grasses, game="fallout4", **values):
    write_tuft(folder)
    return write_master(folder, *meadow_records(*grasses, **values), game=game)
