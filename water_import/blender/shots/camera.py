"""Add Sky and Camera: point a camera at the scene's water, and light what it sees."""

import math
from collections.abc import Sequence
from itertools import filterfalse

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ...geometry.viewpoint import Viewpoint
from ...model import Array, Steps, tags
from ...model.shot import ShotSettings
from ..data.animation import curves_of
from ..data.objects import is_local, rendered
from ..data.stamps import is_as_written, sign
from ..materials.library import look_node, set_raytraced, water_materials
from ..materials.shared.controls import RAY_TRACED
from ..simulation.reading import current_water
from .air import lay_mist_under
from .search import Found, search
from .sight import UP, Sight
from .sky import add_sky
from .spots import frame_rays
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
#: On our camera: the kind of view that it was last given, the rank of its spot, and the names of the objects
#: that it frames, one a line.
_VIEW, _RANK, _FRAMED = "water_view", "water_view_rank", "water_view_objects"
_CLIP_END_METRES = 60_000.0
#: A high sun lights the subject from a little behind the camera. Nearer to the line of sight than any of
#: these, its glitter burns out the frame.
_BESIDE_VIEW = (110, -110, 78, -78, 145, -145, 180)
#: Where a low sun, the moon or the source of a diver's shafts may stand, the best first.
_IN_VIEW = (12, -12, 18, -18, 5, -5, 24, -24)
_MOONRISE, _LOW_SUN, _HIGH_SUN = np.sin(np.radians((-8, 10, 25)))


def add_sky_and_camera(
    scene: Scene, settings: ShotSettings, weather: str = "", fixed: Viewpoint | None = None
) -> Steps[Object]:
    """Give the scene our sky and camera, and return the camera. Doing it again reuses all that it made.

    A `fixed` viewpoint, in the scene's metres, takes the place of the settings' view.
    """
    found = yield from search(scene, fixed or settings.view)
    sun = add_sky(scene, weather, settings.haze, settings.mist, settings.rain)
    if settings.time is not None:
        set_hour(sun, settings.time)
    meshes = rendered(obj for obj in scene.objects if obj.type == "MESH")
    for material in filter(is_local, {material for obj in meshes for material in water_materials(obj)}):
        if (node := look_node(material)) and RAY_TRACED in node.inputs:
            set_raytraced(material, scene, True)
    return _place(scene, found, fixed or settings.view)


def add_camera(scene: Scene, view: str | Viewpoint = "shore") -> Steps[Object]:
    """Place our camera, without giving the scene a sky."""
    return _place(scene, (yield from search(scene, view)), view)


def frame_objects(scene: Scene, objects: Sequence[Object]) -> Steps[Object]:
    """Point our camera at these objects, in the kind of view that it last had."""
    camera = find_own(scene, CAMERA)
    view = camera.get(_VIEW, "shore") if camera else "shore"
    return _place(scene, (yield from search(scene, view, objects)), view, 0, objects)


def next_spot(scene: Scene) -> Steps[tuple[int, bool]]:
    """Move our camera on, for the same subject. Returns its rank from 1, and whether there are others."""
    camera = find_own(scene, CAMERA)
    view, rank = (camera.get(_VIEW, "shore"), camera.get(_RANK, 0) + 1) if camera else ("shore", 0)
    names = camera.get(_FRAMED, "").splitlines() if camera else []
    framed = [scene.objects[name] for name in names if name in scene.objects]
    found = yield from search(scene, view, framed)
    rank = rank if rank < len(found.spots) else 0
    _place(scene, found, view, rank, framed)
    return rank + 1, len(found.spots) > 1


def _place(
    scene: Scene, found: Found, view: str | Viewpoint, rank: int = 0, framed: Sequence[Object] = ()
) -> Object:
    spot, unit, view = found.spots[rank], found.unit, view if isinstance(view, str) else "shore"
    if (placed := find_own(scene, CAMERA)) and not is_as_written(placed):
        # The artist has moved, keyed or set it, so it is theirs from now on.
        del placed[tags.HELPER]
    camera = scene.camera = own_object(scene, CAMERA, lambda: bpy.data.cameras.new("Water Camera"))
    rotation = Vector(spot.direction.tolist()).to_track_quat("-Z", "Y")
    camera.matrix_world = Matrix.LocRotScale((spot.location * unit).tolist(), rotation, None)
    camera.data.lens = spot.lens
    camera.data.clip_start, camera.data.clip_end = 0.2 * unit, _CLIP_END_METRES * unit
    camera[_VIEW], camera[_RANK], camera[_FRAMED] = view, rank, "\n".join(obj.name for obj in framed)
    sign(camera, camera.data)
    if view == "underwater" and (water := _water_over(scene, unit, spot.location)):
        add_underwater_fog([water], spot.location * unit)
    follow_diver(scene)
    lay_mist_under(scene, camera)
    if sun := find_own(scene, SUN):
        sun.location = (spot.location + np.array([0, 0, 10])) * unit
        if not is_fixed(sun):
            _aim_sun(sun, found.sight, spot, view == "underwater")
    return camera


def _water_over(scene: Scene, unit: float, place: Array) -> Object | None:
    water = current_water(unit=unit).water
    (body,) = water.query(place[None], None).body
    return scene.objects.get(water.names[body]) if body >= 0 else None


def _aim_sun(sun: Object, sight: Sight, spot: Viewpoint, is_diving: bool) -> None:
    ahead, side = math.atan2(spot.direction[1], spot.direction[0]), _open_side(spot, sight)
    # For a diver, the sun must reach the surface.
    eye = sight.cast(spot.location, UP).place + UP * 0.1 if is_diving else spot.location

    def is_hidden(offset: float) -> bool:
        bearing, rise = ahead + side * math.radians(offset), max(abs(direction_of(sun).z) - 0.01, 0.01)
        towards = np.array([math.cos(bearing), math.sin(bearing), math.tan(math.asin(rise))])
        return bool(sight.cast(eye, towards).is_solid)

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


def _open_side(spot: Viewpoint, sight: Sight) -> float:
    """1 if less is in sight on the left, else -1: sun from there lights the slopes that we see."""
    rays = frame_rays(spot.direction[None], spot.lens)[0]
    leftward = np.sign(rays @ np.cross(UP, spot.direction))
    return -1.0 if leftward @ sight.cast(spot.location, rays).is_solid > 0 else 1.0
