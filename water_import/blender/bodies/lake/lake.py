"""A lake in the scene, read from its objects."""

from typing import Any

import numpy as np
from bpy.types import Scene

from ....geometry.convex import convex_pieces, prism
from ....geometry.curves import evenly_spaced
from ....geometry.rings import crossings, oriented, segments_of, winding, without_repeats
from ....model import Array, Mesh, WaterError
from ....model.lake import Bank, Basin, LakeSettings
from ....model.mesh import transformed
from ...data.checksums import checksum
from ...water.frame import imported_matrix
from ..drawn.body import DrawnBody
from ..drawn.terrain import is_coarse, steep_bank_warnings, uncarved_heights
from .exact import ARC_SAG, exact_surface, filled
from .nodes.carving import BANK, CARVING
from .nodes.plan import NAVIGATION
from .nodes.shore import ISLAND, PROFILE_STEPS, RING, SHORE
from .nodes.surface import SURFACE


class Lake(DrawnBody):
    kind, role = "spline", "shore"
    is_level = True
    curve_group, surface_group, navigation_group = SHORE, SURFACE, NAVIGATION
    carving_group, bank_group = CARVING, BANK
    water_settings, bank_settings = Basin, Bank

    def design(self) -> object:
        back = np.linalg.inv(imported_matrix(self.surface))
        rings = [
            transformed(np.pad(ring, ((0, 0), (0, 1)), constant_values=self.level), back)
            for ring in self.rings()
        ]
        return self.plain_settings(), [np.rint(ring * 10).astype(int).tolist() for ring in rings]

    def check(self) -> None:
        self.valid_rings()

    @property
    def priority(self) -> int:
        return self.basin.priority

    def set_priority(self, priority: int) -> None:
        self.water_inputs.change(priority=priority)

    @property
    def elevation_curve(self) -> Any:
        """The Float Curve node that shapes the ramp."""
        return next(node for node in self.curve_modifier.node_group.nodes if node.type == "CURVE_FLOAT")

    @property
    def basin(self) -> Basin:
        return self.water_inputs.read()

    @property
    def settings(self) -> LakeSettings:
        return LakeSettings(self.basin, self.bank_inputs.read(), self.layers)

    @property
    def level(self) -> float:
        return float(self.origin[2])

    def rings(self) -> list[Array]:
        """The shore, anticlockwise, then the islands, clockwise; each (n, 2). Empty under three segments.

        These are the polylines that the nodes use. Water is where they wind positively.
        """
        wire = self.wire(("position", RING, ISLAND))
        if len(wire) < 3:
            return []
        positions, numbers, islands = wire.values()
        points = transformed(positions.astype(float), np.array(self.curve_matrix))[:, :2]
        found = [(islands[numbers == n][0], points[numbers == n]) for n in np.unique(numbers[numbers > 0])]
        rings = [without_repeats(ring) for _, ring in sorted(found, key=lambda item: item[0])]
        return [oriented(ring, place == 0) for place, ring in enumerate(rings) if len(ring) > 2]

    def crossings(self) -> Array:
        """The points (k, 2) at which the shore, or an island, crosses itself."""
        return np.concatenate([np.zeros((0, 2)), *map(crossings, self.rings())])

    def warnings(self) -> list[str]:
        rings, bank, found = self.rings(), self.bank_inputs.read(), []
        if any(not winding(island, segments_of(rings[:1])).any() for island in rings[1:]):
            found.append("a spline outside the largest is ignored; separate it")
        found += [
            f"{t.name} has too few vertices to carve; subdivide it" for t in self.terrains if is_coarse(t)
        ]
        if rings and bank.falloff == "Local" and self.carving_modifiers:
            heights = uncarved_heights(self.terrains, evenly_spaced(rings[0], 48))
            found += steep_bank_warnings((heights - self.level) / self.units_per_metre, bank.max_reach)
        return found

    def valid_rings(self) -> list[Array]:
        """`rings`, for a bake or an export: a `WaterError` if they hold no valid basin."""
        rings = self.rings()
        if not rings:
            raise WaterError("the shore needs at least three points", place=self.name)
        if len(found := self.crossings()):
            x, y = found[0]
            raise WaterError(f"the shore crosses itself at ({x:.6g}, {y:.6g}); untangle it", place=self.name)
        return rings

    def fingerprint(self, *settings: Any) -> str:
        """Changes with the shore's shape, by the millimetre, and with `settings`; not with its place."""
        origin, millimetre = self.origin[:2], self.units_per_metre / 1000
        rings = (np.rint((ring - origin) / millimetre).astype("<i8") for ring in self.rings())
        return f"{checksum(settings, *rings):08x}"

    def channel_depth(self, distance: Array) -> Array:
        """The depth of the water at these distances inside the shore, where no terrain tells it."""
        basin, scale = self.basin, self.units_per_metre
        if not basin.use_channel:
            return np.full_like(distance, basin.depth * scale)
        mapping = self.elevation_curve.mapping
        mapping.initialize()
        samples = np.linspace(0, 1, PROFILE_STEPS + 1)
        profile = [mapping.evaluate(mapping.curves[0], sample) for sample in samples]
        along = (distance / scale - basin.channel_offset) / max(basin.ramp_width, 1e-6)
        return np.interp(along, samples, profile) * basin.depth * scale

    def bounds(self) -> Array:
        """The body's lowest and highest corner: the shore's, from the bed up to the highest wave."""
        shore, level = self.valid_rings()[0], self.level
        low, high = level - self.basin.depth * self.units_per_metre, level + self.max_wave_height
        return np.array([[*shore.min(axis=0), low], [*shore.max(axis=0), high]])

    def footprint(self) -> Array:
        return self.valid_rings()[0]

    def collision_fingerprint(self) -> str:
        basin = self.basin
        return self.fingerprint(basin.depth, basin.collision_offset, self.name)

    def hulls(self) -> list[Mesh]:
        basin, scale = self.basin, self.units_per_metre
        if basin.depth + basin.collision_offset <= 0:
            raise WaterError("collision needs a Channel Depth or a Collision Height Offset", place=self.name)
        pieces = convex_pieces(*filled(segments_of(self.valid_rings()) - self.origin[:2]))
        return [prism(piece, -basin.depth * scale, basin.collision_offset * scale) for piece in pieces]

    def open_water(self) -> Mesh:
        points, triangles = filled(segments_of(self.valid_rings()) - self.origin[:2])
        return Mesh(np.pad(points, ((0, 0), (0, 1))), triangles)

    def exact_surface(self) -> Mesh:
        rings, scale = [ring - self.origin[:2] for ring in self.valid_rings()], self.units_per_metre
        return exact_surface(rings, self.basin.dilation / 2 * scale, ARC_SAG * scale)


def lakes_in(scene: Scene) -> list[Lake]:
    return Lake.all_in(scene)
