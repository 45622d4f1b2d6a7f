"""Keeps plants thickest round the camera, and along the whole of its path if it moves.

The places are stored, so no frame has other plants than the next, and playback never strews them again.
"""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...model import Array
from ...model.plants import REACH
from ..bodies.plants.beds import beds_in, grounds_of, set_viewpoints, viewpoints_of
from ..data.checksums import checksum
from ..data.objects import corners_of, matrix_of
from ..data.timeline import frame_span
from ..simulation.fingerprints import motion_checksum
from ..simulation.motion import is_carried
from ..water import WaterBody, units_per_metre
from ..water.changes import depend_on
from .site import Site

#: On a bed's mesh: the checksum of the moving cameras whose paths it has.
_PATHS = "water_camera_paths"
_PATH_SAMPLES = 32
#: In metres: a camera that has moved less keeps its plants.
_SAME_PLACE = 1.0


def follow_cameras(scene: Scene, _: Iterable[WaterBody]) -> None:
    beds = [bed for bed in beds_in(scene) if grounds_of(bed)]
    cut_to = [marker.camera for marker in scene.timeline_markers if marker.camera]
    cameras = sorted({*cut_to, *filter(None, [scene.camera])}, key=lambda obj: obj.name_full) if beds else []
    depend_on(cameras, "plants")
    is_moving = any(map(is_carried, cameras))
    paths = str(checksum(frame_span(scene), *map(motion_checksum, cameras))) if is_moving else ""
    if not (stale := [bed for bed in beds if not is_moving or bed.data.get(_PATHS) != paths]):
        return
    if is_moving:
        places = _paths_of(scene, cameras)
    else:
        places = np.array([matrix_of(camera)[:3, 3] for camera in cameras] or [scene.cursor.location])
    for bed in stale:
        unit, old = units_per_metre(grounds_of(bed)[0]), viewpoints_of(bed)
        if cameras or not len(old):
            new = _within_reach(scene, bed, places, unit)
            if new.shape != old.shape or abs(new - old).max() > _SAME_PLACE * unit:
                set_viewpoints(bed, new)
        if bed.data.get(_PATHS, "") != paths:
            bed.data[_PATHS] = paths


def _within_reach(scene: Scene, bed: Object, places: Array, unit: float) -> Array:
    """The places round which plants grow.

    If no camera is near enough to see any plants, they grow in the middle of the ground.
    """
    corners = np.concatenate([corners_of(ground) for ground in grounds_of(bed)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    is_near = np.linalg.norm(places - places.clip(low, high), axis=1) < REACH * unit
    if is_near.any():
        return places[is_near]
    return np.array([[*(low + high)[:2] / 2, np.clip(Site.of(scene).level, low[2], high[2])]])


def _paths_of(scene: Scene, cameras: Sequence[Object]) -> Array:
    """Where the cameras go during the animation.

    They are played in a scene of their own, which spares the water and any pose that is not yet keyed.
    """
    stage = bpy.data.scenes.new("Camera Paths")
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        for camera in cameras:
            stage.collection.objects.link(camera)
        places = []
        for frame in np.unique(np.linspace(*frame_span(scene), _PATH_SAMPLES).round()):
            stage.frame_set(int(frame))
            depsgraph = stage.view_layers[0].depsgraph
            places += [camera.evaluated_get(depsgraph).matrix_world.translation[:] for camera in cameras]
        return np.unique(places, axis=0)
    finally:
        bpy.data.scenes.remove(stage)
