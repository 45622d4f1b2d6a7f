"""The course's modifier: from a curve to the river's line."""

import math

from .....geometry.river_foam import DECAY_SECONDS, RAPIDS_AMOUNT, RAPIDS_SLOPES
from .....model.river import LEAST_DEPTH, LEAST_WIDTH, Channel
from .....simulate import GRAVITY
from ....nodes import Graph, Node, Operand, Socket, node_group
from ....nodes.geometry import (
    attribute,
    flat,
    from_origin,
    index,
    inverse,
    members,
    moved,
    object_info,
    only,
    placed,
    point_count,
    position,
    product,
    ray_down,
    sampled,
    scaled,
    stored,
    switch,
    transformed,
)
from ...drawn.nodes.settings import in_metres, setting_inputs, unit_input
from .line import PREFIX, left_of, named
from .other_water import OtherWater

MARKERS_INPUT = "Speed Markers"
#: In widths of the river: the stretch over which it becomes the water that it joins.
JOIN_WIDTHS = 3.0
FAR = 1e7

_DOUBLINGS = 14
_MOST_POINTS = 2**_DOUBLINGS
_MOST_CELLS = 400_000
_RESOLUTION = 32
#: Manning's roughness over the shape factor of a parabolic bed.
_ROUGHNESS = 0.035 / 0.569
#: In metres: the least drop that makes a fall, and how far past its shore a lake's surface may run.
_LEAST_FALL = 1.0
_WIDEST_SKIRT = 40.0


@node_group("River Running Minimum", geometry=True)
def RUNNING_MINIMUM(graph: Graph) -> None:
    """Stores the least of a value so far along a curve, or with a step of -1 the least still to come."""
    curve, name = graph.input("Curve", "Geometry"), graph.input("Name", "String")
    curve, step = stored(curve, name, graph.input("Value")), graph.input("Step")
    least, number = attribute(graph, name), index(graph)
    for doubling in range(_DOUBLINGS):
        curve = stored(curve, name, least.min(sampled(curve, least, number - step * 2**doubling)))
    graph.output("Curve", curve)


class _Points:
    """The line while it is worked out. Each value is stored, so that later ones need not compute it again."""

    def __init__(self, curve: Socket) -> None:
        self.curve, self.graph, self.number = curve, curve.graph, index(curve.graph)

    def __getitem__(self, name: str) -> Socket:
        return named(self.graph, name)

    def __setitem__(self, name: str, value: Operand) -> None:
        self.curve = stored(self.curve, PREFIX + name, value)

    def at(self, value: Socket, number: Operand) -> Socket:
        return sampled(self.curve, value, number)

    def least(self, name: str, value: Socket, step: int = 1) -> Socket:
        self.curve = self.graph.call(RUNNING_MINIMUM, self.curve, PREFIX + name, value, step).out
        return self[name]

    def previous(self, name: str, flag: Socket) -> Socket:
        """The number of the last point so far that has the flag, or far below 0."""
        return -self.least(name, switch(flag, FAR, -self.number))

    def following(self, name: str, flag: Socket) -> Socket:
        return self.least(name, switch(flag, FAR, self.number), -1)

    def summed(self, value: Socket, which: str = "Trailing") -> Socket:
        """Over the points before each, or with `Leading` over that one too."""
        return self.graph.node("GeometryNodeAccumulateField", value)[which]

    def blurred(self, value: Socket, passes: Operand, weight: Operand = 1.0) -> Socket:
        return self.graph.node("GeometryNodeBlurAttribute", value, passes, weight).out


def _group(graph: Graph) -> _Points:
    return _Points(graph.input("Curve", "Geometry"))


def _uneven(curve: Socket, amount: Socket, width: Socket) -> Socket:
    """Make the banks uneven. Each wanders by itself, by up to a quarter of the width."""
    graph, here = curve.graph, position(curve.graph)
    inputs = {"Vector": here, "Scale": 0.75 / width, "Detail": 1.0}
    noise = graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Color"]
    left, right = ((graph.smoothstep(0.2, 0.8, side) - 0.5) * amount / 2 for side in (noise.x, noise.y))
    own, side = named(graph, "width"), left_of(graph.node("GeometryNodeInputTangent").out)
    curve = stored(curve, PREFIX + "shift", (left - right) * own / 2)
    return moved(
        stored(curve, PREFIX + "width", own * (1 + left + right)), here + side * named(graph, "shift")
    )


@node_group("River Resample", geometry=True)
def RESAMPLE(graph: Graph) -> None:
    """The longest spline, flat and evenly spaced in river space, with its height, width and depth."""
    curves = graph.node("GeometryNodeSeparateComponents", graph.input("Curve", "Geometry"))["Curve"]
    to_river, cell, berm = graph.input("Transform", "Matrix"), graph.input("Cell"), graph.input("Berm Width")

    unevenness = graph.input("Unevenness")

    def statistic(
        geometry: Socket, value: Socket, where: Socket | None = None, domain: str = "POINT"
    ) -> Node:
        return graph.node("GeometryNodeAttributeStatistic", geometry, where, value, domain=domain)

    curves = graph.node("GeometryNodeSetSplineCyclic", curves, {"Cyclic": False}).out
    length = graph.node("GeometryNodeSplineLength")["Length"]
    longest = length > statistic(curves, length, domain="CURVE")["Max"] * 0.9999
    curve = only(
        curves, abs(index(graph) - statistic(curves, index(graph), longest, "CURVE")["Min"]) < 0.5, "CURVE"
    )
    resolution = graph.node("GeometryNodeInputSplineResolution").out.max(_RESOLUTION)
    curve = graph.node("GeometryNodeSetSplineResolution", curve, {"Resolution": resolution}).out
    points = _Points(graph.node("GeometryNodeResampleCurve", curve, mode="EVALUATED").out)

    # Apply Scale multiplies the radii by this, and Switch Direction negates the tilts.
    scale = graph.node("FunctionNodeTransformDirection", (3**-0.5,) * 3, to_river).out.length()
    points["width"] = (graph.node("GeometryNodeInputRadius").out * scale * 2).max(LEAST_WIDTH)
    points["depth"] = abs(graph.node("GeometryNodeInputCurveTilt").out).max(LEAST_DEPTH)
    here = placed(position(graph), to_river)
    points["drawn"] = here.z
    curve = moved(points.curve, flat(here))
    curve = switch(unevenness, curve, _uneven(curve, unevenness, statistic(curve, points["width"])["Mean"]))

    length, widths = graph.node("GeometryNodeCurveLength", curve).out, statistic(curve, points["width"])
    cell = switch(cell, (widths["Mean"] / 10).max(0.25).min(2.0).min(widths["Mean"] / 4), cell)
    breadth = widths["Max"] + berm
    cell = cell.max((breadth * (length + breadth) / _MOST_CELLS).sqrt()).max(length / (_MOST_POINTS - 2))
    steps = graph.math("CEIL", length / cell - 1e-3).max(1)
    points = _Points(graph.node("GeometryNodeResampleCurve", curve, {"Count": steps + 1}).out)
    points["cell"], points["spacing"], points["berm_width"] = cell, length / steps, berm
    points["tangent"] = graph.node("GeometryNodeInputTangent").out
    turn = (points.at(points["tangent"], points.number + 1) - points["tangent"]).length() / points["spacing"]
    tight = graph.smoothstep(0.6, 1.0, turn * (points["width"] + berm) / 2)
    points["bend"] = (points.blurred(tight, 48) * 16).saturate()
    graph.output("Curve", points.curve)
    graph.output("Length", length)


def _meet(points: _Points, water: OtherWater) -> Socket:
    """Note where the river touches other water, and that water's level."""
    here, reach = position(points.graph), (points["width"] + points["berm_width"]) / 2
    points["touch"] = water.distance(here) < reach
    points["other_level"] = water.level(here)
    side = left_of(points["tangent"]) * reach
    left, middle, right = (
        ray_down(water.mesh, point)["Is Hit"] for point in (here + side, here, here - side)
    )
    points["submerged"] = left * middle * right
    return points.curve


@node_group("River Level", geometry=True)
def LEVEL(graph: Graph) -> None:
    """The water's level: never uphill, and never below the water that it runs into."""
    points = _group(graph)
    touch, other, number = points["touch"], points["other_level"], points.number
    behind, ahead = points.previous("behind", touch), points.following("ahead", touch)
    floor = switch(ahead < FAR, -FAR, points.at(other, ahead))
    cap = switch(behind > -FAR, FAR, points.at(other, behind))
    level = points.least("level", switch(touch, points["drawn"].max(floor), other))

    def eased(seam: Socket, side: int) -> Socket:
        """A small step at a join is spread along the river. A large one stays, and becomes a fall."""
        step = points.at(other, seam) - points.at(level, seam + side)
        share = 1 - graph.smoothstep(0.0, points.at(points["width"], seam) * JOIN_WIDTHS, way(seam))
        return step * share * (abs(step) < points["spacing"].max(_LEAST_FALL))

    def way(seam: Socket) -> Socket:
        return abs(number - seam) * points["spacing"]

    level = (level + eased(ahead, -1) + eased(behind, 1)).max(floor).min(cap)
    points.least("level", switch(touch, level, other))
    points["level"] = switch(touch, points["level"], other)
    points["gap"] = way(ahead).min(way(behind))
    over_sheet = points["level"] - points["depth"] * 2 < floor
    points["exposed"] = (points["gap"] < points["width"] + _WIDEST_SKIRT).max(over_sheet)
    graph.output("Curve", points.curve)


@node_group("River Falls", geometry=True)
def FALLS(graph: Graph) -> None:
    """Turns each cliff in the level into one step, and smooths the level between them."""
    points = _group(graph)
    level, number, spacing = points["level"], points.number, points["spacing"]
    points["step"] = level - points.at(level, number + 1)
    # A fall takes in the slopes above and below its cliff, down to half as steep.
    steep = points["step"] > spacing / 2
    top, foot = points.previous("top", 1 - steep).max(-1) + 1, points.following("foot", 1 - steep)
    points["cliffs"] = points.summed(points["step"] * (points["step"] > spacing))
    cliff = points.at(points["cliffs"], foot) - points.at(points["cliffs"], top)
    is_fall, pool = steep * (cliff > _LEAST_FALL) * graph.input("Falls", "Bool"), points.at(level, foot)
    points["drop"] = (level - pool) * is_fall * (number < top + 0.5)
    points["level"] = switch(is_fall * (number > top + 0.5), level, pool)
    points["falls"] = points.summed(points["drop"] > 0, "Leading")

    points["fallen"] = points.summed(points["drop"])
    free = (number > 0.5) * (number < point_count(points.curve) - 1.5) * (1 - points["touch"])
    points["smooth"] = points.blurred(level + points["fallen"], graph.input("Smoothing", "Int"), free)
    points["level"] = points["smooth"] - points["fallen"]
    before, after = (number - 1).max(0), (number + 1).min(point_count(points.curve) - 1)
    fall = points.at(points["smooth"], before) - points.at(points["smooth"], after)
    points["slope"] = fall / ((after - before) * spacing) * (1 - points["touch"])
    graph.output("Curve", points.curve)


@node_group("River Discharge", geometry=True)
def DISCHARGE(graph: Graph) -> None:
    """What the river carries: that of its source, or of the speed markers that lie on it."""
    points, here = _group(graph), position(graph)
    speed, markers = graph.input("Speed"), graph.input("Markers", "Geometry")
    nearest = graph.node("GeometryNodeSampleNearest", markers, here).out
    away = sampled(markers, here, nearest) - here
    points["to_marker"] = away.length()
    gap, number = points["to_marker"], points.number
    closest = (1 - (gap > points.at(gap, number - 1))) * (1 - (gap > points.at(gap, number + 1)))
    count = graph.node("GeometryNodeAttributeDomainSize", markers, component="POINTCLOUD")["Point Count"]
    points["marked"] = closest * (gap < points["width"] / 2 + points["spacing"]) * (count > 0)
    speed = switch(points["marked"], speed, sampled(markers, named(graph, "speed"), nearest))
    points["discharge"] = speed * points["width"] * points["depth"] * (2 / 3)
    behind = points.previous("marker_behind", points["marked"]).max(0)
    ahead = points.following("marker_ahead", points["marked"])
    ahead = switch(ahead < FAR, behind, ahead)
    first, second = (points.at(points["discharge"], end) for end in (behind, ahead))
    points["discharge"] = graph.mix(first, second, (number - behind) / (ahead - behind))
    graph.output("Curve", points.curve)


def _with_pool(points: _Points, past_lip: Socket, landing: Socket, times: Socket) -> Socket:
    """The river's width, which swells from just past each lip to beyond where the water lands."""
    graph, own, lip = points.graph, points["drawn_width"], points["last_lip"]
    sheet, start = points.at(own, lip), points["cell"] * 2
    # The water leaps straight on, so where the river turns it lands to one side.
    here = position(graph)
    lands_at = points.at(here, lip) + points.at(points["tangent"], lip) * landing
    aside = (lands_at - points.at(here, lip + landing / points["spacing"])).length().min(sheet)
    size = (points.at(points["drop"], lip) / sheet * 2).max(0.4).min(1.0)
    pool = (sheet * (1 + (times - 1) * size)).max(sheet + aside * 3)

    # Any more abruptly, and the rim of the surface would fold. In a bend it must, to catch the water.
    opening = sheet * graph.mix(0.75, 0.15, graph.smoothstep(0.0, sheet / 4, aside))
    share = graph.smoothstep(start, start + opening, past_lip) * graph.smoothstep(2.0, 0.5, points["past"])
    # It is as narrow as it was drawn again at the next fall, and where it joins other water.
    to_next_lip = (points.following("next_lip", points["drop"]) - points.number) * points["spacing"]
    share *= graph.smoothstep(0.0, sheet, to_next_lip.min(points["gap"]) - start)
    return graph.mix(own, own.max(pool), share * (times > 1))


@node_group("River Current", version=2, geometry=True)
def CURRENT(graph: Graph) -> None:
    """Depth, speed and foam: steep water is thin, fast and white, and a fall has a pool."""
    points = _group(graph)
    white, number, spacing = graph.input("White Water"), points.number, points["spacing"]
    width, depth, discharge = points["width"], points["depth"], points["discharge"]
    speed = discharge * 1.5 / (width * depth)
    points["rapids"] = graph.smoothstep(*RAPIDS_SLOPES, points["slope"]) * (discharge > 0)
    points["chop"], points["drawn_depth"] = depth * points["rapids"] * white * 0.15, depth
    manning = (discharge * _ROUGHNESS / (width * points["slope"].max(1e-6).sqrt())) ** 0.6
    points["depth"] = graph.mix(depth, manning.min(depth).max(LEAST_DEPTH), points["rapids"])
    points["leap"] = speed.max((discharge / width * GRAVITY) ** (1 / 3))

    points["last_lip"] = points.previous("lip", points.at(points["drop"], number - 1) * (number > 0.5)) - 1
    lip = points["last_lip"]
    landing = points.at(points["leap"] * (points["drop"] * (2 / GRAVITY)).sqrt(), lip)
    points["past"] = ((number - lip) * spacing - landing) / width
    points["drawn_width"] = width
    points["width"] = _with_pool(points, (number - lip) * spacing, landing, graph.input("Pool Width"))
    points["depth"] = graph.mix(points["drawn_depth"] * 2, depth, graph.smoothstep(0.4, 1.4, points["past"]))
    points["speed"] = speed
    boil = graph.smoothstep(1.3, 0.1, points["past"])
    points["chop"] = points["chop"].max(boil * white * 0.25)

    # Foam that decays on its way downstream is a running maximum of its logarithm.
    points["age"] = points.summed((spacing / (points["speed"].max(1e-3) * DECAY_SECONDS)).min(10.0))
    made = (points["rapids"] * RAPIDS_AMOUNT * white).max(boil).min(1.0).max(1e-4)
    faded = points.least("faded", -graph.math("LOGARITHM", made, math.e) - points["age"])
    foam = (-faded - points["age"]).exp()
    points["foam"] = foam * (foam > 0.01)
    graph.output("Curve", points.curve)


def _markers(graph: Graph, from_world: Socket) -> Socket:
    text = "Empties on the river. Each one's scale along Z is the mean speed there"
    collection = graph.input(MARKERS_INPUT, "Collection", panel="Scene", description=text)
    empties = members(collection)
    size = graph.vector(z=graph.node("GeometryNodeInputInstanceScale").out.z)
    speed = graph.node("FunctionNodeTransformDirection", size, from_world).out.length()
    points = graph.node(
        "GeometryNodeInstancesToPoints", stored(empties, PREFIX + "speed", speed, domain="INSTANCE")
    )
    return moved(points.out, flat(placed(position(graph), from_world)))


@node_group("River Course", version=2, geometry=True)
def COURSE(graph: Graph) -> None:
    """Makes a curve the course of a river. A point's radius is half its width, and its tilt its depth."""
    drawn = graph.input("Geometry", "Geometry")
    values, unit = setting_inputs(graph, Channel), unit_input(graph)
    channel = in_metres(values, Channel, unit)
    own = object_info(graph.node("GeometryNodeSelfObject").out)
    from_world = scaled(from_origin(own["Location"]), unit)
    to_river = product(from_world, own["Transform"])
    markers, water = _markers(graph, from_world), OtherWater(graph, from_world)

    even = graph.call(
        RESAMPLE, drawn, to_river, channel["cell"], channel["berm_width"], channel["unevenness"]
    )
    curve = switch(water.exists, even["Curve"], _meet(_Points(even["Curve"]), water))
    curve = graph.call(FALLS, graph.call(LEVEL, curve).out, channel["falls"], channel["smoothing"]).out
    curve = graph.call(DISCHARGE, curve, channel["speed"], markers).out
    points = _Points(graph.call(CURRENT, curve, channel["white_water"], channel["pool_width"]).out)
    points["unit"], points["berm_height"] = unit, channel["berm_height"]
    points["cut_exclusions"] = channel["cut_exclusions"]
    line = moved(points.curve, position(graph) + graph.vector(z=points["level"]))
    shown = switch(even["Length"] > LEAST_WIDTH, drawn, transformed(line, inverse(to_river)))
    graph.output("Geometry", graph.node("GeometryNodeCurveToMesh", shown).out)
