"""Sources and drains: empties where baked flow gains or loses water."""

from collections.abc import Sequence

import bpy
from bpy.types import Object, Scene

from ...model import UsageError, tags
from ..data.animation import curves_of
from ..data.objects import new_object
from ..water import SceneWater, units_per_metre, with_role
from ..water.census import notable

SOURCE = "source"
#: On a source: m³/s, below 0 for a drain, and the speed in m/s along its X axis at which water leaves it.
RATE, SPEED = "water_rate", "water_speed"


def add_source(place: Sequence[float], rate: float) -> Object:
    """A circle that pours water in, or with a rate below 0 drains it."""
    source = new_object("Water Source" if rate > 0 else "Water Drain", None)
    bodies = SceneWater.of(bpy.context.scene).surfaces
    source.empty_display_type, source.location = "SPHERE", place
    source.empty_display_size = 2 * units_per_metre(bodies[0] if bodies else source)
    source[tags.HELPER], source[RATE], source[SPEED] = SOURCE, float(rate), 0.0
    source.id_properties_ui(RATE).update(
        description="In m³/s. Below 0 it drains", soft_min=-100, soft_max=100
    )
    source.id_properties_ui(SPEED).update(description="In m/s, along its X axis", soft_min=0, soft_max=10)
    return source


def sources_in(scene: Scene) -> list[Object]:
    return [obj for obj in with_role(notable(scene), SOURCE) if obj.visible_get()]


def number_of(source: Object, name: str) -> float:
    value = source.get(name, 0.0)
    if not (isinstance(value, int | float) and abs(value) <= 1e6):
        raise UsageError("its rate and speed must be numbers of at most a million", place=source.name)
    return value


def has_keyed_rate(source: Object) -> bool:
    drivers = source.animation_data.drivers if source.animation_data else ()
    return any(curve.data_path == f'["{RATE}"]' for curve in (*curves_of(source), *drivers))
