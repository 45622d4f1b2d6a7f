"""Reading a river's line, and the river's cross-section at any place along it."""

from functools import cached_property

from ....nodes import Graph, Operand, Socket
from ....nodes.geometry import (
    attribute,
    flat,
    from_origin,
    inverse,
    moved,
    object_info,
    own_transform,
    point_count,
    position,
    sampled,
    scaled,
    switch,
    transformed,
)

PREFIX = "river_"
#: On a mesh's vertices: the nearest place on the line, counted in its points.
PLACE = "river_place"
#: Just so far along the line from a fall's lip lies the water above it, and the pool below.
BESIDE_LIP = 0.01
#: Carries the discharge through a parabolic bed: the speed in the middle, over the mean speed.
_CENTRE_SPEED = 1.172


def named(graph: Graph, name: str) -> Socket:
    """A value of the line's own points.

    - `width`, `depth`, `speed`, `discharge`, `foam`, `chop`, `tangent` and `level`;
    - `drawn_width` and `drawn_depth`: as the curve gives them, before rapids and pools;
    - `bend`: 1 where the line turns more tightly than the river is wide;
    - `drop` and `leap`: a fall's height and speed at its lip; `falls`: how many lips lie behind;
    - `touch`: whether it touches other water, and `gap`: the way to where it does;
    - `submerged`: whether it lies wholly in that water; `exposed`: whether that could show through it;
    - `unit`, `cell`, `spacing` and the berm's size, which are the same throughout.
    """
    return attribute(graph, PREFIX + name, "FLOAT_VECTOR" if name == "tangent" else "FLOAT")


def left_of(tangent: Socket) -> Socket:
    return tangent.graph.vector(-tangent.y, tangent.x)


class Line:
    """A line that is already in river space. Index it for a value that is the same throughout."""

    def __init__(self, geometry: Socket) -> None:
        self.graph, self.geometry = geometry.graph, geometry
        self._values: dict[str, Socket] = {}

    def __getitem__(self, name: str) -> Socket:
        if name not in self._values:
            self._values[name] = self.at(name, 0)
        return self._values[name]

    def at(self, name: str, number: Operand) -> Socket:
        return sampled(self.geometry, named(self.graph, name), number)

    def statistic(self, value: Socket, which: str, where: Socket | None = None) -> Socket:
        return self.graph.node("GeometryNodeAttributeStatistic", self.geometry, where, value)[which]

    @cached_property
    def has_water(self) -> Socket:
        return self["width"] > 0

    @cached_property
    def count(self) -> Socket:
        return point_count(self.geometry)

    @cached_property
    def skirt(self) -> Socket:
        """The surface ends under the middle of the berm."""
        return self["berm_width"] / 2

    @cached_property
    def plan(self) -> Socket:
        return moved(self.geometry, flat(position(self.graph)))

    def nearest(self, point: Socket) -> Socket:
        """The place that is nearest to a point, seen from above."""
        here, point = position(self.graph), flat(point)
        edge = self.graph.node("GeometryNodeSampleNearest", self.plan, point, domain="EDGE").out
        start = sampled(self.plan, here, edge)
        step = sampled(self.plan, here, edge + 1) - start
        return edge + ((point - start).dot(step) / step.dot(step)).saturate()


class Section:
    """The river at a place, as seen from a point. Index it for a value of the line there."""

    def __init__(self, line: Line, place: Socket, point: Socket) -> None:
        self.line, self.graph, self.point = line, line.graph, point
        self.first = place.floor()
        self._second, self._share = self.first + 1, place - self.first
        # Past a lip there is only the pool.
        self._side = self._share.max((line.at("drop", self.first) > 0) * (self._share > BESIDE_LIP / 2))
        self._values: dict[str, Socket] = {}

    def __getitem__(self, name: str) -> Socket:
        if name not in self._values:
            self._values[name] = self.read(named(self.graph, name))
        return self._values[name]

    def read(self, value: Socket, share: Socket | None = None) -> Socket:
        first, second = (sampled(self.line.geometry, value, number) for number in (self.first, self._second))
        return self.graph.mix(first, second, self._side if share is None else share)

    @cached_property
    def level(self) -> Socket:
        return self.read(position(self.graph).z)

    @cached_property
    def centre(self) -> Socket:
        return flat(self.read(position(self.graph), self._share))

    @cached_property
    def offset(self) -> Socket:
        return flat(self.point) - self.centre

    @cached_property
    def distance(self) -> Socket:
        return self.offset.length()

    @cached_property
    def half_width(self) -> Socket:
        return self["width"] / 2

    @cached_property
    def inside(self) -> Socket:
        """The distance to the waterline, negative on land."""
        return self.half_width - self.distance

    @cached_property
    def leftwards(self) -> Socket:
        return self.offset.dot(left_of(self["tangent"]))

    @cached_property
    def fullness(self) -> Socket:
        """The share of the full depth, which is a parabola: 1 in the middle and 0 at the waterline."""
        return 1 - (self.distance / self.half_width) ** 2

    def flow(self, tangent: Socket) -> Socket:
        return tangent.normalize() * (self["speed"] * _CENTRE_SPEED * self.fullness.max(0.0) ** (2 / 3))


class CourseLine(Line):
    """The line of a course object, with the way between river space and the object being modified."""

    def __init__(self, course: Socket) -> None:
        graph, info = course.graph, object_info(course)
        wire = graph.node("GeometryNodeSeparateComponents", info["Geometry"])["Mesh"]
        self.origin, unit = info["Location"], sampled(wire, named(graph, "unit"))
        self.unit = switch(unit, 1.0, unit)
        super().__init__(transformed(wire, self.into(info["Transform"])))

    def into(self, transform: Socket | None = None) -> Socket:
        """The matrix to river space, from the world or from an object with this transform."""
        return scaled(from_origin(self.origin, transform), self.unit)

    @cached_property
    def to_river(self) -> Socket:
        return self.into(own_transform(self.graph))

    @cached_property
    def from_river(self) -> Socket:
        return inverse(self.to_river)


def course_input(graph: Graph) -> Socket:
    return graph.input("Course", "Object", description="The curve that carries the River Course modifier")
