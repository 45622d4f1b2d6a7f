"""The links between a scene's lakes."""

from bpy.types import Scene

from ...data.objects import is_local
from ...nodes.modifiers import ensure_input, modifier_of
from ...water import WaterBody
from ..drawn.following import converted_water
from ..drawn.linking import listed_curves
from .authoring import level_with_points
from .lake import Lake
from .nodes.shore import RANK_INPUT
from .nodes.surface import NO_WATER


def update_links(scene: Scene, bodies: list[WaterBody]) -> None:
    """Rank the shores by the names of their water, which decides a tie where two lakes overlap."""
    if not (listed := listed_curves(scene, Lake)):
        return
    lakes = {lake.handle: lake for lake in Lake.all_in(scene) if is_local(lake.handle)}
    waters = {shore: lakes.get(shore) or converted_water(shore) for shore in listed.objects}
    ranked = sorted(filter(waters.get, waters), key=lambda shore: waters[shore].name)
    for shore in waters:
        rank = ranked.index(shore) if shore in ranked else NO_WATER
        ensure_input(modifier_of(shore, Lake.curve_group), RANK_INPUT, rank)
    # Whenever any object comes or goes, Blender evaluates again all that reads a collection.
    others = listed if len(waters) > 1 else None
    for shore, lake in lakes.items():
        ensure_input(lake.surface_modifier, "Other Shores", others)
        if shore.matrix_basis.is_identity:
            # Its transform may just have been applied.
            level_with_points(shore)
