"""Send objects through the scene's water as swimmers, and key their motion and state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...model import Array, Steps
from ...model.summary import counted
from ...simulate.directing import turns
from ...simulate.rigid import rotations
from ...simulate.swimming import CHEST, State, Swim, Swimmer, SwimSettings, swim
from ..water.solids import solid_mesh
from . import keys
from .baking import KeyBake, Outcome
from .settings import SWIMMING, values_for
from .shapes import forward_of, is_path, path_of, solid_parts

_PROPERTIES = {
    "swim_state": "0 dry, 1 wading, 2 swimming",
    "immersion": "The wet share of the body's height",
    "speed": "In m/s: over the ground on foot, and through the water when swimming",
}


def bake_swimming(objects: Sequence[Object]) -> Steps[Outcome]:
    """Key the objects as swimmers.

    Each follows its Target, a curve or a moving object, or else its own animation. With none it drifts.
    """
    targets = {obj.water_swim.target for obj in objects}
    objects = [obj for obj in objects if obj not in targets or obj.water_swim.target]
    bake = KeyBake(objects, tuple(_PROPERTIES))
    with bake.as_authored(filter(None, targets)):
        swimmers = [_swimmer(obj, bake.unit) for obj in objects]
        frames = yield from bake.each_frame(lambda: [_moment(obj) for obj in objects])
    poses = []
    for index, rows in enumerate(zip(*frames, strict=True)):
        own_poses, places, sprint = zip(*rows, strict=True)
        swimmer, goals = replace(swimmers[index], sprint=np.array(sprint)), np.array(places) / bake.unit
        if not objects[index].water_swim.target:
            goals += swimmer.position - goals[0]
            swimmer = replace(swimmer, goal_offset=CHEST * swimmer.settings.height)
        if swimmer.path is None and (objects[index].water_swim.target or np.ptp(goals, axis=0).any()):
            swimmer = replace(swimmer, targets=goals)
        swimmers[index] = swimmer
        poses.append(own_poses)
    with bake.water(bake.movers) as water_at:
        swims = yield from swim(swimmers, water_at, bake.times)
    channels = [_channels(*row, bake.unit) for row in zip(objects, poses, swimmers, swims, strict=True)]
    warnings = bake.finish(SWIMMING, channels, [{}] * len(objects), [result.position for result in swims])
    for obj, result in zip(objects, swims, strict=True):
        for name, description in _PROPERTIES.items():
            obj.id_properties_ui(name).update(description=description)
        if (result.state == State.DRY).all():
            warnings.append(f"{obj.name} never reached water")
    return Outcome(f"Baked {counted(len(objects), 'swimmer')} over {len(bake.frames)} frames", warnings)


def _moment(obj: Object) -> tuple[keys.Pose, Vector, bool]:
    settings = obj.water_swim
    return keys.Pose.of(obj), (settings.target or obj).matrix_world.translation.copy(), settings.sprint


def _swimmer(obj: Object, unit: float) -> Swimmer:
    settings, feet = obj.water_swim, np.array(obj.matrix_world)[:3, 3]
    if len(shown := solid_mesh(solid_parts(obj)).positions):
        feet[2] = shown[:, 2].min()
    x, y, _ = forward_of(obj, settings.forward)
    return Swimmer(
        name=obj.name,
        position=feet / unit,
        heading=float(np.arctan2(y, x)),
        settings=SwimSettings(**values_for(SwimSettings, settings)),
        path=path_of(settings.target) / unit if is_path(settings.target) else None,
    )


def _channels(
    obj: Object, poses: Sequence[keys.Pose], swimmer: Swimmer, result: Swim, unit: float
) -> dict[str, Array]:
    """A rotation that the artist has animated is theirs. Otherwise it faces and leans where it goes."""
    matrices = np.array([pose.world for pose in poses])
    below_chest = (swimmer.position[2] + CHEST * swimmer.settings.height) * unit - matrices[0, 2, 3]
    matrices[:, :3, 3] = matrices[0, :3, 3] + (result.position - swimmer.position) * unit
    if np.ptp(matrices[:, :3, :3], axis=0).max() < 1e-6:
        lean = (
            turns(result.heading)
            @ rotations(np.outer(result.pitch, (0, 1, 0)))
            @ turns(np.array([-swimmer.heading]))
        )
        matrices[:, :3, :3] = lean @ matrices[:, :3, :3]
        matrices[:, 2, 3] += below_chest * (1 - np.cos(result.pitch))
    states = zip(_PROPERTIES, (result.state, result.immersion, result.speed), strict=True)
    return keys.transform_channels(obj, poses, matrices) | {
        f'["{name}"]': values[:, None] for name, values in states
    }
