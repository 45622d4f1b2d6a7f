"""A small shore that the tests of scenery share."""

import numpy as np
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery

from .creation import new_world, write_master

ROCK, FALL = 0x810, 0x811
#: The middle of the cell at (0, 0), on the water, in game units.
MIDDLE = (2048, 2048, 0)


def with_role(contents, role="scenery"):
    return [one for one in contents.helpers if one.role == role]


def write_shore(folder, references, *records, game="fallout4", files=None, bed=-280):
    """One cell of sea 4 m deep. ROCK is a red cube of 2 m, and FALL a waterfall before a rock."""
    files = {
        "meshes/rock.nif": scenery.box_nif(),
        "meshes/effects/waterfall.nif": scenery.waterfall_nif(),
        "textures/stone.dds": assets.plain_dds(200, 30, 30),
        "textures/effects/fxwhitewater.dds": assets.plain_dds(255, 255, 255, 200),
        **(files or {}),
    }
    for path, data in files.items():
        if data is not None:
            build.write(folder / path, data)
    land = [build.land(0x901, np.full((33, 33), bed))] if bed else []
    world = new_world(0.0).add(0x900, (0, 0), *land, *references)
    bases = scenery.base(ROCK, "Rock", "Rock.nif"), scenery.base(FALL, "Fall", "Effects\\Waterfall.nif")
    return write_master(folder, *bases, *records, world, game=game)


def write_layers(folder):
    """Two places of one model of five boxes: stone, leaves, a decal, mist and a glow.

    All have vertex colours, which the stone's shader does not use.
    """
    nif = scenery.ShadedNif(assets.FALLOUT4)
    parts = [
        (nif.lit("stone.dds"), None),
        (nif.lit("stone.dds", "", "VERTEXCOLORS", "TREE"), scenery.CUT_OUT),
        (nif.lit("stone.dds", "", "VERTEXCOLORS", "DECAL"), scenery.CUT_OUT),
        (nif.effect("stone.dds", "VERTEXCOLORS"), scenery.BLEND),
        (nif.effect("stone.dds", "VERTEXCOLORS"), scenery.ADD),
    ]
    shapes = []
    for number, (shader, mode) in enumerate(parts):
        points, triangles = scenery.box((200 * number, 0, 0), (200 * number + 100, 100, 100))
        alpha = {"alpha": nif.alpha(mode)} if mode else {}
        shapes.append(
            nif.shape(points, triangles, shader, uv=points[:, :2] > 0, colors=(1, 0, 1, 0.6), **alpha)
        )
    nif.node(*shapes)
    references = [build.reference(0x910 + at, ROCK, (700, 700 + 700 * at, 0)) for at in range(2)]
    return write_shore(folder, references, files={"meshes/rock.nif": bytes(nif)})
