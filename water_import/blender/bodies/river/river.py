"""A river in the scene, read from its objects."""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ....geometry.curves import fitted, lengths_along, ribbon
from ....geometry.rings import crossings
from ....geometry.splitting import Pieces, part_above
from ....model import Array, Mesh, WaterError
from ....model.attributes import SHORE_DISTANCE
from ....model.mesh import transformed
from ....model.river import Channel, RiverBank, RiverSettings
from ....simulate import GRAVITY
from ....simulate.falls import HALF_WAY, Fall
from ...data.checksums import checksum
from ...data.objects import world_mesh
from ...data.timeline import switched_off
from ...water.stack import Stage, stage_of
from ..drawn.body import DrawnBody
from ..drawn.terrain import steep_bank_warnings, uncarved_heights, vertex_spacing
from .nodes.carving import BANK, CARVING
from .nodes.course import COURSE
from .nodes.falls import FALL_DISTANCE
from .nodes.line import PREFIX
from .nodes.mouth import ACROSS, ALONG, CHOP
from .nodes.surface import NAVIGATION, SURFACE, TILE_METRES
from .stones import convex_hull

#: In metres. Ground that lies higher over the water gets a warning.
DEEP_CUT = 5.0
#: A terrain shows the bed if this many of its cells fit across the river.
CELLS_ACROSS = 4
TOO_COARSE = "is too coarse to show the bed"


@dataclass(frozen=True, eq=False)
class Line:
    """The river at even steps from source to mouth, in the scene's coordinates and units."""

    #: At the water's level.
    points: Array
    #: The height of the curve itself.
    drawn: Array
    widths: Array
    depths: Array
    #: In metres a second, and m³/s.
    speeds: Array
    discharges: Array
    #: The height of the fall whose lip is here, or 0.
    drops: Array
    #: In metres a second: how fast the water would leave a lip here.
    leaps: Array
    #: In metres, as the points give it: before rapids thin it and pools deepen it.
    drawn_depths: Array
    #: As the points give them: before pools widen it.
    drawn_widths: Array
    #: 1 where it lies wholly in other water.
    submerged: Array


class River(DrawnBody):
    kind, role = "river", "course"
    curve_group, surface_group, navigation_group = COURSE, SURFACE, NAVIGATION
    carving_group, bank_group = CARVING, BANK
    water_settings, bank_settings = Channel, RiverBank

    @property
    def channel(self) -> Channel:
        return self.water_inputs.read()

    @property
    def settings(self) -> RiverSettings:
        return RiverSettings(self.channel, self.bank_inputs.read(), self.layers)

    def line(self) -> Line | None:
        """The river's line as its course's modifier gives it, or None while the curve holds no river."""
        names = (
            "width",
            "drawn",
            "depth",
            "drop",
            "leap",
            "speed",
            "discharge",
            "drawn_depth",
            "drawn_width",
            "submerged",
        )
        wire, scale = self.wire(["position", *(PREFIX + name for name in names)]), self.units_per_metre
        if PREFIX + "width" not in wire:
            return None
        points = transformed(wire["position"].astype(float), np.array(self.curve_matrix))
        found = {name: wire.get(PREFIX + name, np.zeros(len(points))).astype(float) for name in names}
        return Line(
            points=points,
            drawn=found["drawn"] * scale + self.origin[2],
            widths=found["width"] * scale,
            depths=found["depth"] * scale,
            speeds=found["speed"],
            discharges=found["discharge"],
            drops=found["drop"] * scale,
            leaps=found["leap"],
            drawn_depths=found["drawn_depth"],
            drawn_widths=found["drawn_width"] * scale,
            submerged=found["submerged"],
        )

    def valid_line(self) -> Line:
        """`line`, for a bake or an export: a `WaterError` if the curve is not fit for one."""
        line = self.line()
        if line is None:
            counts = (len(spline.points) + len(spline.bezier_points) for spline in self.handle.data.splines)
            if max(counts, default=0) < 2:
                raise WaterError("the course needs at least two points", place=self.name)
            raise WaterError("the course has no length seen from above; move its ends apart", place=self.name)
        if len(found := crossings(line.points[:, :2], closed=False)):
            x, y = found[0]
            raise WaterError(f"the course crosses itself at ({x:.5g}, {y:.5g}); untangle it", place=self.name)
        return line

    def check(self) -> None:
        self.valid_line()

    def falls(self, unit: float) -> list[Fall]:
        if (line := self.line()) is None:
            return []
        points, found = line.points / unit, []
        headings = np.gradient(points * (1, 1, 0), axis=0)
        for lip in np.flatnonzero((line.drops > 0) & (line.discharges > 0)):
            downstream, width = headings[lip] / np.linalg.norm(headings[lip]), line.widths[lip] / unit
            drop = np.array([0, 0, line.drops[lip] / unit])
            leap = downstream * line.leaps[lip] * (2 * drop[2] / GRAVITY) ** 0.5
            middle, foot = points[lip] + leap * HALF_WAY - drop / 2, points[lip] + leap - drop
            found.append(Fall(points[lip], middle, foot, downstream, width, line.discharges[lip] / width))
        return found

    def design(self) -> object:
        line = self.line()
        sizes = line and np.array([lengths_along(line.points)[-1], *map(np.mean, (line.widths, line.depths))])
        return self.plain_settings(), line and np.rint(sizes * 10 / self.units_per_metre).tolist()

    def coarse_terrains(self) -> list[bpy.types.Object]:
        """The terrains that it carves, but whose cells are too large to show its bed."""
        if (line := self.line()) is None:
            return []
        some = np.linspace(0, len(line.points) - 1, 12).astype(int)
        carved = [modifier.id_data for modifier in self.carving_modifiers]
        cells = ((obj, vertex_spacing(obj, line.points[some, :2], line.widths[some])) for obj in carved)
        # A fifth to spare, as the count of vertices nearby is rough.
        return [obj for obj, cell in cells if (cell > line.widths[some] / CELLS_ACROSS * 1.2).sum() > 1]

    def warnings(self) -> list[str]:
        if (line := self.line()) is None:
            return []
        found = [f"{obj.name} {TOO_COARSE}" for obj in self.coarse_terrains()]
        if len(self.handle.data.splines) > 1:
            found.append("only the longest spline is a river; separate the others")
        if line.drawn[-1] > line.drawn[0] + self.units_per_metre:
            found.append("it ends higher than it starts; in Edit Mode, use Segments > Switch Direction")
        if self.carving_modifiers:
            # A fall's pool is meant to be cut deep.
            pools = np.convolve(line.drops > 0, np.ones(32))[: len(line.drops)] > 0
            over = uncarved_heights(self.terrains, line.points[~pools, :2]) - line.points[~pools, 2]
            over = np.nan_to_num(over / self.units_per_metre)
            if over.max(initial=0) > DEEP_CUT:
                found.append(f"it cuts {over.max():.0f} m deep, since water cannot run uphill; move it round")
            found += steep_bank_warnings(over, self.bank_inputs.read().max_reach)
        return found

    def footprint(self) -> Array:
        line = self.valid_line()
        return ribbon(line.points, line.widths)[..., :2].reshape(-1, 2)

    def bounds(self) -> Array:
        line, plan = self.valid_line(), self.footprint()
        low, high = (line.points[:, 2] - line.depths).min(), line.points[0, 2] + self.max_wave_height
        return np.array([[*plan.min(axis=0), low], [*plan.max(axis=0), high]])

    def collision_fingerprint(self) -> str:
        line, centimetre = self.line(), self.units_per_metre / 100
        parts = (line.points - self.origin, line.widths, line.depths) if line else ()
        rounded = (np.rint(part / centimetre).astype("<i8") for part in parts)
        return f"{checksum(self.channel.collision_offset, self.name, *rounded):08x}"

    def hulls(self) -> list[Mesh]:
        """A convex solid for each stretch that is nearly straight and even."""
        line = self.valid_line()
        banks = ribbon(line.points - self.origin, line.widths)
        shape = np.column_stack([line.points, line.widths / 2, line.depths])
        ends = fitted(shape, line.widths.min() / 16, straight=True)
        top = banks + np.array([0, 0, self.channel.collision_offset * self.units_per_metre])
        sections = np.concatenate([top, banks - line.depths[:, None, None] * (0, 0, 1)], axis=1)[ends]
        return [convex_hull(corners) for corners in np.concatenate([sections[:-1], sections[1:]], axis=1)]

    def _still_surface(self) -> Mesh:
        self.check()
        shaping = (Stage.SHAPE, Stage.STILL)
        with switched_off([item for item in self.surface.modifiers if stage_of(item) not in shaping]):
            mesh = world_mesh(self.surface, (SHORE_DISTANCE, CHOP, ACROSS, ALONG))
        if not len(mesh.triangles):
            raise WaterError("has no surface; switch its modifier on", place=self.name)
        return replace(mesh, positions=mesh.positions - self.origin)

    def open_water(self) -> Mesh:
        mesh = self._still_surface()
        level = mesh.positions - np.outer(mesh.attributes[CHOP], (0, 0, self.units_per_metre))
        inside = mesh.attributes[SHORE_DISTANCE].astype(float)
        # A falling sheet is left out whole, by the lowest of its corners.
        triangles = mesh.triangles[inside[mesh.triangles].min(axis=1) > FALL_DISTANCE / 2]
        pieces = part_above(Pieces.whole(level, triangles), inside + 1e-3)
        return Mesh(pieces.points, pieces.triangles)

    def exact_surface(self) -> Mesh:
        mesh = self._still_surface()
        uv = np.column_stack([(1 - mesh.attributes[ACROSS]) / 2, mesh.attributes[ALONG] / TILE_METRES])
        return Mesh(mesh.positions, mesh.triangles, {"uv": uv})
