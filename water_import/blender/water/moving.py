"""Move or rescale what was imported, together with what has been built on it."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import FCurve, Light, Object, PointLight, Scene, SpotLight

from ...geometry.boxes import overlap
from ...model import tags
from ..data.objects import ancestry, is_local, world_bounds
from ..data.stamps import PLACE, amending, identity_edits, sign_parts
from ..data.transforms import transform_object
from .body import WaterBody
from .frame import GameFrame, imported_matrix
from .roles import role_of, with_role
from .scene import bodies_in

#: A camera or a lamp this far outside the imported water, at the least, still belongs to it.
_NEAR_METRES = 100.0


def change_frame(scene: Scene, imported: Sequence[Object], new: GameFrame) -> None:
    """Move imported objects to another scale, turn or offset.

    `imported` share one frame. What lies near them goes along.
    """
    old = GameFrame.of(imported[0])
    change = new.matrix @ np.linalg.inv(old.matrix)
    bpy.context.view_layer.update()
    roots = {*imported, *_built_on(scene, imported, old, new)}
    moved = [obj for obj in scene.objects if is_local(obj) and not roots.isdisjoint(ancestry(obj))]
    done: set[FCurve] = set()
    for obj in moved:
        if roots.isdisjoint(ancestry(obj.parent)):
            # An imported lamp must go on matching the matrix that it stores.
            keep_size = obj.type in ("LIGHT", "CAMERA") and tags.MATRIX not in obj
            is_in_place = PLACE not in identity_edits(obj)
            transform_object(obj, change, done, keep_size)
            if is_in_place:
                sign_parts(obj, PLACE)
        if tags.MATRIX in obj:
            obj[tags.MATRIX] = (change @ imported_matrix(obj)).ravel().tolist()
        if tags.OFFSET in obj:
            new.store(obj)
        elif tags.SCALE in obj:
            obj[tags.SCALE] *= new.scale / old.scale
    if new.scale != old.scale:
        _scale_lamps({obj.data for obj in with_role(imported, "lamp")}, new.scale / old.scale)
    for camera in with_role(moved, "camera"):
        camera.data.clip_start *= new.scale / old.scale
        camera.data.clip_end *= new.scale / old.scale


def _scale_lamps(lights: Iterable[Light], factor: float) -> None:
    """Scale lamps with their world, so that they light what is round them as brightly as before."""
    for light in lights:
        if isinstance(light, PointLight | SpotLight) and is_local(light):
            with amending(light):
                light.energy *= factor**2
                light.shadow_soft_size *= factor


def _built_on(scene: Scene, imported: Sequence[Object], frame: GameFrame, new: GameFrame) -> list[Object]:
    low, high = world_bounds(set(imported) - set(with_role(imported, "horizon")) or imported)
    margin = max(np.linalg.norm(high - low) / 2, _NEAR_METRES * frame.scale)

    def is_near(obj: Object) -> bool:
        return bool(overlap(world_bounds([obj]), np.array([low - margin, high + margin])))

    # A new scale is often chosen to suit the artist's models, so only a plain move takes those along.
    is_move = (new.scale, new.turn) == (frame.scale, frame.turn)
    solids = {solid for obj in imported for solid in obj.get(tags.MEASURED, {}).get("solids", {}).values()}
    ours = [
        obj
        for obj in scene.objects
        if tags.MATRIX not in obj
        and (is_move or role_of(obj) or tags.BAKE in obj or obj in solids or obj.type == "CAMERA")
    ]
    found = [obj for obj in ours if not WaterBody.of(obj) and is_near(obj)]
    for body in bodies_in(ours):
        if tags.MATRIX not in body.surface and any(map(is_near, (body.surface, *body.terrains))):
            found += [body.handle, *(terrain for terrain in body.terrains if tags.MATRIX not in terrain)]
    return [*found, *(body.handle for body in bodies_in(imported))]
