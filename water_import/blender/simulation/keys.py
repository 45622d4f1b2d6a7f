"""Baked keys beside the artist's own, which are never changed.

A bake takes Location and Rotation where they are free, and their Delta twins where the artist has keyed them.
Where the artist's constraints would overrule those, it keys two constraints of its own that come last.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import bpy
import numpy as np
from bpy.types import Constraint, FCurve, Object
from mathutils import Euler, Matrix, Quaternion, Vector

from ...model import Array, UsageError, tags
from ..data.animation import curves_of, is_empty, new_curve, set_action
from ..data.checksums import checksum, curve_checksum
from ..data.objects import is_local
from ..data.timeline import current_frame
from ..data.transaction import upkeep_held

#: Among a bake's facts: whether its keys start again after the last frame.
REPEATS = "repeats"
#: Among them too: whether we have muted its keys, because they no longer fit the scene.
_PAUSED = "paused"
_GROUP = "Water Bake"
_CONSTANT, _LINEAR = 0, 1
#: Our constraints by name, with their type and their axes.
_LIMITS: dict[str, tuple[Any, str]] = {
    "Float Height": ("LIMIT_LOCATION", "z"),
    "Float Tilt": ("LIMIT_ROTATION", "xyz"),
}
#: These carry an object as a parent does, so its own transform still counts.
_CARRYING = ("FOLLOW_PATH", "CHILD_OF")


def baked_curves(obj: Object) -> list[FCurve]:
    """Curves that the artist has keyed in place of ours lie in another group."""
    paths = obj[tags.BAKE]["rest"] if tags.BAKE in obj else ()
    keyed = (curve for curve in curves_of(obj) if curve.data_path in paths)
    return [curve for curve in keyed if curve.group and curve.group.name == _GROUP]


def own_curves(obj: Object) -> list[FCurve]:
    """The artist's F-curves and drivers."""
    baked = baked_curves(obj)
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return [curve for curve in (*curves_of(obj), *drivers) if curve not in baked]


def own_constraints(obj: Object) -> list[Constraint]:
    return [
        item for item in obj.constraints if item.enabled and not (tags.BAKE in obj and item.name in _LIMITS)
    ]


def is_overruled(obj: Object) -> bool:
    """Whether a constraint may undo what is keyed on the object's transform."""
    return any(item.type not in _CARRYING or item.influence < 1 for item in own_constraints(obj))


def has_own_motion(obj: Object) -> bool:
    """Whether the artist's keys, drivers, strips or constraints place or turn the object."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    paths = (curve.data_path.removeprefix("delta_") for curve in own_curves(obj) if not curve.mute)
    is_keyed = any(path.startswith(("location", "rotation")) for path in paths)
    return is_keyed or any(track.strips and not track.mute for track in tracks) or bool(own_constraints(obj))


def uses_limits(channels: Iterable[str]) -> bool:
    return any(path.startswith("constraints") for path in channels)


def _get(obj: Object, path: str) -> list[float]:
    if path.startswith("constraints"):
        return [getattr(*found)] if (found := _on_constraint(obj, path)) else [0.0]
    return np.ravel(obj.get(path[2:-2], []) if path.startswith("[") else getattr(obj, path)).tolist()


def _on_constraint(obj: Object, path: str) -> tuple[Constraint, str] | None:
    """None if the artist has removed it."""
    _, name, setting = path.split('"')
    return (obj.constraints[name], setting[2:]) if name in obj.constraints else None


def _set(obj: Object, path: str, values: Sequence[float]) -> None:
    if path.startswith("constraints"):
        if found := _on_constraint(obj, path):
            setattr(*found, values[0])
    elif not path.startswith("["):
        setattr(obj, path, values)
    elif len(values):
        obj[path[2:-2]] = values[0]
    else:
        obj.pop(path[2:-2], None)


def _keys(curve: FCurve) -> Array:
    points = np.empty(len(curve.keyframe_points) * 2, np.float32)
    curve.keyframe_points.foreach_get("co", points)
    return points.reshape(-1, 2)


def rest_values(obj: Object) -> dict[str, list[float]]:
    """What each baked property is without the bake. Moving a baked object gives it a new start."""
    rest = {path: list(values) for path, values in obj[tags.BAKE]["rest"].items()} if tags.BAKE in obj else {}
    scene, curves = bpy.context.scene, baked_curves(obj)
    for path in rest.keys() - {curve.data_path for curve in curves}:
        if not path.startswith(("[", "constraints")):
            rest[path] = _get(obj, path)
    for curve in curves:
        if curve.data_path.startswith(("[", "constraints")):
            continue
        now = _get(obj, curve.data_path)
        if not curve.mute:
            shown = np.append(_keys(curve)[:, 1], [curve.evaluate(current_frame(scene))])
            if not np.isclose(shown, now[curve.array_index], rtol=1e-6, atol=1e-4).any():
                rest[curve.data_path] = now
        elif is_paused(obj):
            rest[curve.data_path] = now
    return rest


def is_paused(obj: Object) -> bool:
    return _PAUSED in obj.get(tags.BAKE, ())


def pause(obj: Object) -> None:
    """Mute the baked keys, so that the object is as the artist has it."""
    rest, playing = rest_values(obj), [curve for curve in baked_curves(obj) if not curve.mute]
    for curve in playing:
        curve.mute = True
        if not curve.data_path.startswith("["):
            _set(obj, curve.data_path, rest[curve.data_path])
    if playing:
        obj[tags.BAKE][_PAUSED] = True


def resume(obj: Object) -> None:
    """Let keys that `pause` muted play again."""
    if is_paused(obj):
        del obj[tags.BAKE][_PAUSED]
        for curve in baked_curves(obj):
            curve.mute = False
        obj.update_tag(refresh={"OBJECT", "TIME"})


@contextmanager
def unbaked(objects: Sequence[Object]) -> Iterator[None]:
    """Show the objects as they are without their bakes, for a while."""
    rests = [
        (obj, path, values, _get(obj, path)) for obj in objects for path, values in rest_values(obj).items()
    ]
    transforms = [row for row in rests if not row[1].startswith("[")]
    curves = [curve for obj in objects for curve in baked_curves(obj) if not curve.mute]
    try:
        for curve in curves:
            curve.mute = True
        for obj, path, values, _ in transforms:
            _set(obj, path, values)
        with upkeep_held():
            bpy.context.evaluated_depsgraph_get()
            yield
    finally:
        for curve in curves:
            curve.mute = False
        with upkeep_held():
            bpy.context.evaluated_depsgraph_get()
        for obj, path, _, shown in transforms:
            _set(obj, path, shown)


def _rotation_path(obj: Object) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(
        obj.rotation_mode, "rotation_euler"
    )


def free_paths(obj: Object, properties: Sequence[str] = (), on_top: bool = False) -> tuple[str, str]:
    """The location and rotation that a bake may key. It is an error if they or `properties` are all taken.

    A bake `on_top` of an animation prefers the Delta twins, so that the artist can go on keying.
    """
    if obj.library or (obj.animation_data and obj.animation_data.use_tweak_mode):
        cause = "is linked from another file" if obj.library else "has an NLA strip in Tweak Mode"
        raise UsageError(f"it {cause}, so it cannot be keyed", place=obj.name)
    taken = {curve.data_path for curve in own_curves(obj)}
    choices = [(path, f"delta_{path}")[:: -1 if on_top else 1] for path in ("location", _rotation_path(obj))]
    free = []
    for paths in (*choices, *((f'["{name}"]',) for name in properties)):
        usable = [path for path in paths if path not in taken and path != "delta_rotation_axis_angle"]
        if not usable:
            raise UsageError(
                f"you have animated {' and '.join(paths)}, where the bake would go", place=obj.name
            )
        free.append(usable[0])
    return free[0], free[1]


def _quaternion(obj: Object, path: str) -> Quaternion:
    if path.endswith("euler"):
        return Euler(getattr(obj, path), obj.rotation_mode).to_quaternion()
    if path.endswith("quaternion"):
        return getattr(obj, path).normalized()
    return (
        Quaternion()
        if path.startswith("delta")
        else Quaternion(obj.rotation_axis_angle[1:], obj.rotation_axis_angle[0])
    )


@dataclass(frozen=True)
class Pose:
    """An object at one frame, as the artist has it."""

    world: Matrix
    #: From the world to the space in which the object's own transform counts.
    to_parent: Matrix
    location: Mapping[str, Vector]
    rotation: Mapping[str, Quaternion]

    @classmethod
    def of(cls, obj: Object) -> Self:
        path = _rotation_path(obj)
        is_carried = obj.parent or (own_constraints(obj) and not is_overruled(obj))
        return cls(
            obj.matrix_world.copy(),
            obj.matrix_basis @ obj.matrix_world.inverted_safe() if is_carried else Matrix(),
            {name: getattr(obj, name).copy() for name in ("location", "delta_location")},
            {name: _quaternion(obj, name) for name in (path, f"delta_{path}")},
        )


def transform_channels(
    obj: Object, poses: Sequence[Pose], matrices: Array, on_top: bool = False
) -> dict[str, Array]:
    """The values to key so that the object takes these world matrices, one for each of its `poses`."""
    if on_top and is_overruled(obj):
        return _limit_channels(matrices)
    location_path, rotation_path = free_paths(obj, on_top=on_top)
    other_location = "location" if location_path.startswith("delta") else "delta_location"
    signs = Matrix.Diagonal(np.where(np.multiply(obj.scale, obj.delta_scale) < 0, -1.0, 1.0).tolist())
    locations, rotations = [], []
    previous: Any = None
    for pose, matrix in zip(poses, matrices, strict=True):
        local = pose.to_parent @ Matrix(matrix.tolist())
        locations.append(local.translation - pose.location[other_location])
        turn = (local.to_3x3() @ signs).to_quaternion()
        plain, delta = pose.rotation.values()
        turn = turn @ plain.inverted() if rotation_path.startswith("delta") else delta.inverted() @ turn
        previous = _continued(turn, previous, obj.rotation_mode)
        rotations.append(
            (previous.angle, *previous.axis) if obj.rotation_mode == "AXIS_ANGLE" else tuple(previous)
        )
    return {location_path: np.array(locations), rotation_path: np.array(rotations)}


def _limit_channels(matrices: Array) -> dict[str, Array]:
    """A limit whose two ends are the same sets the height or an angle, whatever came before it."""
    angles = [Euler()]
    for matrix in matrices:
        angles.append(Matrix(matrix.tolist()).decompose()[1].to_euler("XYZ", angles[-1]))
    channels = {}
    for (name, (_, axes)), values in zip(
        _LIMITS.items(), (matrices[:, 2:3, 3], np.array(angles[1:])), strict=True
    ):
        channels[f'constraints["{name}"].influence'] = np.ones((len(matrices), 1))
        for axis, column in zip(axes, values.T, strict=True):
            channels |= {f'constraints["{name}"].{end}_{axis}': column[:, None] for end in ("min", "max")}
    return channels


def _add_limits(obj: Object) -> None:
    for name, (kind, axes) in _LIMITS.items():
        limit: Any = obj.constraints.new(kind)
        limit.name, limit.influence = name, 0.0
        for switch in (
            ("use_min_z", "use_max_z") if kind == "LIMIT_LOCATION" else (f"use_limit_{a}" for a in axes)
        ):
            setattr(limit, switch, True)
    limit.euler_order = "XYZ"


def _continued(turn: Quaternion, previous: Any, mode: Any) -> Euler | Quaternion:
    """The form of a rotation that is nearest the one before, so that curves do not jump."""
    if mode in ("QUATERNION", "AXIS_ANGLE"):
        return turn * -1 if previous is not None and turn.dot(previous) < 0 else turn
    return turn.to_euler(mode) if previous is None else turn.to_euler(mode, previous)


def write_keys(
    obj: Object, frames: Array, channels: Mapping[str, Array], facts: Mapping[str, object]
) -> None:
    """Key (frames, components) values, in place of any earlier bake. Whole numbers are held, not blended."""
    clear_keys(obj)
    if uses_limits(channels):
        _add_limits(obj)
    record = {**facts, "rest": {path: _get(obj, path) for path in channels}}
    action = obj.animation_data and obj.animation_data.action
    if action and (action.users - action.use_fake_user > 1 or action.library):
        record |= {"shared": action, "own": str(checksum(*map(curve_checksum, curves_of(obj))))}
        set_action(obj, action.copy())
    record["new_action"] = not action
    scene = bpy.context.scene
    now = np.abs(frames - current_frame(scene)).argmin()
    if repeats := facts.get(REPEATS):
        frames = np.append(frames, frames[-1] + 1)
        channels = {path: np.vstack([values, values[:1]]) for path, values in channels.items()}
    for path, values in channels.items():
        _set(obj, path, values[now].tolist())
        for index, column in enumerate(values.T):
            curve = new_curve(obj, path, index, _GROUP)
            curve.keyframe_points.add(len(frames))
            curve.keyframe_points.foreach_set(
                "co", np.column_stack([frames, column]).astype(np.float32).ravel()
            )
            curve.keyframe_points.foreach_set(
                "interpolation", [_LINEAR if values.dtype.kind == "f" else _CONSTANT] * len(frames)
            )
            if repeats:
                curve.modifiers.new("CYCLES")
            curve.update()
    obj[tags.BAKE] = record
    obj[tags.BAKE]["keys"] = _keys_checksum(obj)
    obj.update_tag()


def _keys_checksum(obj: Object) -> str:
    return str(checksum(*sorted(checksum(_keys(curve)) for curve in baked_curves(obj))))


def is_edited(obj: Object) -> bool:
    """Whether the artist has changed the baked curves in any way."""
    if not (curves := baked_curves(obj)):
        return False
    return obj[tags.BAKE]["keys"] != _keys_checksum(obj) or not all(_plays_as_baked(obj, c) for c in curves)


def may_bake_unasked(obj: Object) -> bool:
    """Whether upkeep may bake an object again.

    Not if the artist has edited its baked keys, cleared them, or pushed them down into a strip.
    """
    return is_local(obj) and bool(baked_curves(obj)) and not is_edited(obj)


def _plays_as_baked(obj: Object, curve: FCurve) -> bool:
    blending = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", blending)
    is_held = curve.data_path.startswith("[") and (blending == _CONSTANT).all()
    modifiers = ["CYCLES"] if obj[tags.BAKE].get(REPEATS) else []
    return bool(
        (is_held or (blending == _LINEAR).all())
        and [modifier.type for modifier in curve.modifiers] == modifiers
        and curve.extrapolation == "CONSTANT"
        and curve.mute == is_paused(obj)
    )


def clear_keys(obj: Object) -> None:
    """Take a bake away. If the artist has edited its keys, a copy of the action stays in the file."""
    if tags.BAKE not in obj:
        return
    record, rest = obj[tags.BAKE], rest_values(obj)
    if baked_curves(obj):
        action = obj.animation_data.action
        if is_edited(obj):
            kept = action.copy()
            kept.name, kept.use_fake_user = f"{obj.name} Edited Bake", True
        if action.users - action.use_fake_user > 1:
            set_action(obj, action := action.copy())
        for curve in baked_curves(obj):
            curves_of(obj).remove(curve)
        if record.get("shared") and record["own"] == str(checksum(*map(curve_checksum, curves_of(obj)))):
            set_action(obj, record["shared"])
            bpy.data.actions.remove(action)
        elif record["new_action"] and is_empty(action):
            bpy.data.actions.remove(action)
    for path, values in rest.items():
        _set(obj, path, values)
    for name in _LIMITS if uses_limits(rest) else ():
        if name in obj.constraints:
            obj.constraints.remove(obj.constraints[name])
    del obj[tags.BAKE]
    obj.update_tag()
