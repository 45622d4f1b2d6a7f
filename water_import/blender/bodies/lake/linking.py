"""The links between a scene's lakes."""

from bpy.types import Scene

from ...data.objects import is_local
from ...water import WaterBody
from ..drawn.linking import ensure_input, listed_curves
from .authoring import level_with_points
from .lake import Lake
from .nodes.shore import RANK_INPUT


def update_links(scene: Scene, bodies: list[WaterBody]) -> None:
    lakes = Lake.all_in(scene) if listed_curves(scene, Lake) else []
    for rank, lake in enumerate(
        sorted((lake for lake in lakes if is_local(lake.handle)), key=lambda lake: lake.name)
    ):
        ensure_input(lake.curve_modifier, RANK_INPUT, rank)
        ensure_input(lake.surface_modifier, "Other Shores", listed_curves(scene, Lake))
        if lake.handle.matrix_basis.is_identity:
            # Its transform may just have been applied.
            level_with_points(lake.handle)
