"""The game's distant objects and trees, as props of the horizon."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....geometry.contour import used_vertices
from ....model import Mesh, tags
from ....model.mesh import translation
from ....model.report import Area
from ....model.scenery import Model, Prop
from ...distance import in_areas
from ..water.context import Context, CurrentWorld

#: The furthest tiles are left out once the nearer ones hold so many.
MAX_TRIANGLES = 3_000_000


@dataclass(frozen=True)
class DistantObjects:
    """The mesh files of a world's tiles, the nearest first. Their points are the world's."""

    context: Context
    world: CurrentWorld
    #: As `TileFiles.objects` gives them.
    paths: Mapping[str, Sequence[Area]]
    near: Sequence[Area]

    def props(self, models: Mapping[str, Model]) -> Iterator[Prop]:
        triangles = 0
        for path, parts in self.paths.items():
            if triangles > MAX_TRIANGLES:
                self.context.report.counts["tiles of distant objects left out"] += 1
            elif path in models and (model := _outside(models[path], self.near, parts)):
                triangles += len(model.mesh.triangles)
                tile = ".".join(path.split(".")[-4:-1])
                yield distant_prop(self.context, self.world, model, "objects", tile)


def distant_prop(context: Context, world: CurrentWorld, model: Model, kind: str, tile: str = "") -> Prop:
    """A model whose points are the world's, placed about its own middle."""
    origin = np.r_[np.round(model.mesh.positions[:, :2].mean(axis=0, dtype=float)), 0]
    mesh = Mesh(model.mesh.positions - origin, model.mesh.triangles, model.mesh.attributes)
    name = f"{world.name} Distant {kind.title()} {tile}".strip()
    return Prop(
        id=f"{context.order.game}:horizon:{context.order.keys.id(world.key)}:{kind}:{tile}",
        name=name,
        role="horizon",
        world=world.name,
        matrix=translation(origin),
        mesh=mesh,
        model=Model(name, mesh, model.looks, model.look_of_triangle),
        facts={tags.DISTANT: kind},
    )


def _outside(model: Model, near: Sequence[Area], parts: Sequence[Area]) -> Model | None:
    mesh = model.mesh
    middles = mesh.positions[mesh.triangles].mean(axis=1)
    is_kept = ~in_areas(middles, near) & (in_areas(middles, parts) if parts else True)
    if not is_kept.any():
        return None
    used, triangles = used_vertices(mesh.triangles[is_kept], len(mesh.positions))
    rest = Mesh(mesh.positions[used], triangles, {name: one[used] for name, one in mesh.attributes.items()})
    return Model(model.name, rest, model.looks, model.look_of_triangle[is_kept])
