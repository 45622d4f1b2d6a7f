"""Add Sky and Camera: point a camera at the scene's water, and light what it sees."""

import math
from collections.abc import Sequence
from itertools import filterfalse, islice

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ...geometry.viewpoint import Viewpoint
from ...model import Mesh, tags
from ...model.shot import ShotSettings
from ..data.animation import curves_of
from ..data.objects import is_local
from ..data.stamps import is_as_written, sign
from ..materials.library import look_node, set_raytraced, water_materials
from ..materials.shared.controls import RAY_TRACED
from .air import lay_mist_under
from .sky import add_sky
from .spots import Surroundings
from .sun import (
    NOON_HEIGHT,
    SUN,
    direction_of,
    find_own,
    is_fixed,
    own_object,
    set_hour,
    set_noon_height,
    turn_towards,
)
from .underwater import add_underwater_fog, follow_diver

CAMERA = "camera"
#: On our camera: the kind of view that it was last given, and the rank of its spot.
_VIEW, _RANK = "water_view", "water_view_rank"
_MOST_SPOTS = 12
_CLIP_END_METRES = 60_000.0
#: Any nearer to the line of sight, and the glitter of a high sun burns out the frame.
_BESIDE_VIEW = (78, -78, 120, -120, 180)
#: Where a low sun, the moon or the source of a diver's shafts may stand, the best first.
_IN_VIEW = (12, -12, 18, -18, 5, -5, 24, -24)
_MOONRISE, _LOW_SUN, _HIGH_SUN = np.sin(np.radians((-8, 10, 25)))


def add_sky_and_camera(
    scene: Scene, settings: ShotSettings, weather: str = "", fixed: Viewpoint | None = None
) -> Object:
    """Returns the camera. Doing it again reuses all that it made.

    A `fixed` viewpoint, in the scene's metres, takes the place of the settings' view.
    """
    view = fixed or settings.view
    surroundings = Surroundings(scene)
    spot = next(surroundings.spots(view)) if isinstance(view, str) else view
    sun = add_sky(scene, weather, settings.haze, settings.mist)
    if settings.time is not None:
        set_hour(sun, settings.time)
    materials = {material for obj in surroundings.waters for material in water_materials(obj)}
    for material in filter(is_local, materials):
        if (node := look_node(material)) and RAY_TRACED in node.inputs:
            set_raytraced(material, scene, True)
    return _place(surroundings, spot, view if isinstance(view, str) else "shore", 0)


def add_camera(scene: Scene, view: str | Viewpoint = "shore") -> Object:
    """Place our camera, without giving the scene a sky."""
    surroundings = Surroundings(scene)
    spot = next(surroundings.spots(view)) if isinstance(view, str) else view
    return _place(surroundings, spot, view if isinstance(view, str) else "shore", 0)


def next_spot(scene: Scene) -> tuple[int, bool]:
    """Move our camera on. Returns its rank from 1, and whether there is any other spot."""
    surroundings, camera = Surroundings(scene), find_own(scene, CAMERA)
    view, rank = (camera.get(_VIEW, "shore"), camera.get(_RANK, 0) + 1) if camera else ("shore", 0)
    spots = list(islice(surroundings.spots(view), min(max(rank + 1, 2), _MOST_SPOTS)))
    rank = rank if rank < len(spots) else 0
    _place(surroundings, spots[rank], view, rank)
    return rank + 1, len(spots) > 1


def _place(surroundings: Surroundings, spot: Viewpoint, view: str, rank: int) -> Object:
    scene, unit = surroundings.scene, surroundings.unit
    if (placed := find_own(scene, CAMERA)) and not is_as_written(placed):
        # The artist has moved, keyed or set it, so it is theirs from now on.
        del placed[tags.HELPER]
    camera = scene.camera = own_object(scene, CAMERA, lambda: bpy.data.cameras.new("Water Camera"))
    rotation = Vector(spot.direction.tolist()).to_track_quat("-Z", "Y")
    camera.matrix_world = Matrix.LocRotScale((spot.location * unit).tolist(), rotation, None)
    camera.data.lens = spot.lens
    camera.data.clip_start, camera.data.clip_end = 0.2 * unit, _CLIP_END_METRES * unit
    camera[_VIEW], camera[_RANK] = view, rank
    sign(camera, camera.data)
    if view == "underwater" and (water := surroundings.water_over(spot.location)):
        add_underwater_fog([water], spot.location * unit)
    follow_diver(scene)
    lay_mist_under(scene, camera)
    if sun := find_own(scene, SUN):
        sun.location = (spot.location + np.array([0, 0, 10])) * unit
        if not is_fixed(sun):
            _aim_sun(sun, surroundings, spot, view == "underwater")
    return camera


def _aim_sun(sun: Object, surroundings: Surroundings, spot: Viewpoint, is_diving: bool) -> None:
    ahead, side = math.atan2(spot.direction[1], spot.direction[0]), _open_side(spot, surroundings.land)

    def is_hidden(offset: float) -> bool:
        bearing, rise = ahead + side * math.radians(offset), max(abs(direction_of(sun).z) - 0.01, 0.01)
        towards = np.array([math.cos(bearing), math.sin(bearing), math.tan(math.asin(rise))])
        return surroundings.solid_along(spot.location, towards) is not None

    height = direction_of(sun).z
    offsets = _BESIDE_VIEW if height > _LOW_SUN and not is_diving else _IN_VIEW
    if height > _HIGH_SUN and not curves_of(sun):
        # In a gorge, the sun's path is raised until it shines in.
        for degrees in (NOON_HEIGHT, 55, 80, NOON_HEIGHT):
            set_noon_height(sun, degrees)
            if not all(map(is_hidden, offsets)):
                break
    offset = next(filterfalse(is_hidden, offsets), offsets[0])
    turn_towards(sun, ahead + side * math.radians(offset) + math.pi * (height < _MOONRISE))


def _open_side(view: Viewpoint, land: Sequence[Mesh]) -> float:
    """1 if the land in sight is lower on the left, else -1: sun from there lights the slopes we see."""
    forward = view.direction[:2] / np.linalg.norm(view.direction[:2])
    weight = 0.0
    for mesh in land:
        offsets = mesh.positions - view.location
        ahead, leftward = offsets[:, :2] @ forward, offsets[:, :2] @ (-forward[1], forward[0])
        near = (ahead > 5) & (ahead < 200) & (np.abs(leftward) < ahead)
        weight += float((np.sign(leftward[near]) * (offsets[near, 2] + 4).clip(0) / ahead[near] ** 2).sum())
    return -1.0 if weight > 0 else 1.0
