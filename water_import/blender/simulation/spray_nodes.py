"""The nodes that throw a fall's drops and mist, and heave its boil. They keep nothing from frame to frame.

Everything lives for a while and is then born anew, from a seed that is the number of its life.
"""

from dataclasses import dataclass
from math import radians

from ...simulate import GRAVITY
from ..materials.spray import AFLOAT, DENSITY, LEVEL, OUTWARD, SEED, SIZE
from ..nodes import Graph, Operand, Socket, node_group
from ..nodes.geometry import (
    attribute,
    face_count,
    flat,
    index,
    joined,
    moved,
    only,
    position,
    ray_down,
    stored,
    switch,
    without,
)

#: On the loose vertex at each fall's foot. `START` and `BEND` are its `path` from the lip.
WIDTH, BREAK_UP = "spray_width", "spray_break_up"
DOWNSTREAM, START, BEND = "spray_downstream", "spray_start", "spray_bend"
#: On a boil: 1 where its water has waves or wakes.
RIDES = "spray_rides"

SPRAY_INPUT, MIST_INPUT, LOOP_INPUT = "Spray", "Mist", "Loop"
DROPS_MATERIAL, MIST_MATERIAL = "Drops Material", "Mist Material"
WATER_INPUTS = tuple(f"Moving Water {number}" for number in range(1, 5))

_DROPS_A_CLUSTER = 600
#: Of all falls together, at a Spray of 1.
MOST_DROPS = 160_000
#: A fall has all its drops up to so many of its sizes from the camera.
_NEAR = 25.0
_VIEWPORT_SHARE = 0.06
_MIST_SECONDS = 6.0
_GOLDEN = 0.618034
_FALL, _COUNT, _GROWTH = "spray_fall", "spray_count", "spray_growth"
_AGE, _VELOCITY, _NUMBER = "spray_age", "spray_velocity", "spray_number"


def _vector(graph: Graph, name: str) -> Socket:
    return attribute(graph, name, "FLOAT_VECTOR")


def _random(graph: Graph, *seeds: Operand) -> Socket:
    """Three numbers from 0 to 1, for up to three seeds."""
    return graph.node("ShaderNodeTexWhiteNoise", graph.vector(*seeds))["Color"] * (1, 1, 1)


def _copies(points: Socket, count: Operand) -> tuple[Socket, Socket]:
    """So many of each point, and each copy's number."""
    node = points.graph.node("GeometryNodeDuplicateElements", points, {"Amount": count})
    return node["Geometry"], node["Duplicate Index"]


def _sized(points: Socket, radius: Socket) -> Socket:
    return points.graph.node("GeometryNodeSetPointRadius", points, {"Radius": radius}).out


@dataclass(frozen=True)
class _Clock:
    time: Socket
    loop: Socket

    @classmethod
    def of(cls, graph: Graph) -> "_Clock":
        return cls(graph.node("GeometryNodeInputSceneTime")["Seconds"], graph.input(LOOP_INPUT))

    def life(self, seconds: Operand, phase: Operand) -> tuple[Socket, Socket]:
        """The age, from 0 to 1, of what lives for about so long, and the number of its life."""
        graph, is_loop = self.time.graph, self.loop > 0
        lives = graph.math("ROUND", self.loop / seconds).max(1.0)
        clock = switch(is_loop, self.time / seconds, (self.time / self.loop).fract() * lives) + phase
        number = clock.floor()
        return clock.fract(), switch(is_loop, number, graph.math("FLOORED_MODULO", number, lives))


def _across(graph: Graph, share: Socket) -> Socket:
    """From the middle of the sheet to a share of its width, from 0 at one edge to 1 at the other."""
    downstream = _vector(graph, DOWNSTREAM)
    return graph.vector(-downstream.y, downstream.x) * ((share - 0.5) * attribute(graph, WIDTH))


def _bursts(graph: Graph) -> Socket:
    return (attribute(graph, WIDTH) * 20 / attribute(graph, SIZE) + 20).min(300.0).floor()


def _comets(graph: Graph) -> Socket:
    area = attribute(graph, WIDTH) * abs(_vector(graph, BEND).z)
    return (area * 8 / attribute(graph, SIZE) ** 2 + 20).min(400.0).floor()


@node_group("Water Spray Bursts", geometry=True)
def BURSTS(graph: Graph) -> None:
    """Clusters of drops that leap up from each fall's foot."""
    falls, clock = graph.input("Falls", "Geometry"), _Clock.of(graph)
    size, fall = attribute(graph, SIZE), attribute(graph, _FALL)
    clusters, number = _copies(falls, _bursts(graph))
    fastest = (size * (3.8 * GRAVITY)).sqrt()
    seconds = fastest * (2 / GRAVITY)
    age, life = clock.life(seconds, number * _GOLDEN)
    aim, birth = _random(graph, fall, number, life), _random(graph, fall + 0.5, number, life)
    rise = graph.mix(radians(37), radians(80), aim.x)
    level = _vector(graph, DOWNSTREAM).turned((aim.y - 0.5) * radians(200)) * rise.cos()
    velocity = (level + graph.vector(z=rise.sin())) * (fastest * graph.mix(0.45, 1.0, aim.z))
    clusters = stored(stored(clusters, _VELOCITY, velocity), _AGE, age * seconds)
    clusters = moved(stored(clusters, _NUMBER, birth.y), position(graph) + _across(graph, birth.x))

    drops, drop = _copies(without(clusters, DOWNSTREAM, START, BEND), attribute(graph, _COUNT))
    own, scatter = (_random(graph, attribute(graph, _NUMBER), drop, seed) for seed in (0, 1))
    velocity, age = _vector(graph, _VELOCITY), attribute(graph, _AGE)
    velocity = (
        velocity * graph.mix(0.25, 1.0, own.x) + (scatter - 0.5) * (0.16, 0.16, 0.03) * velocity.length()
    )
    flight = velocity * age - graph.vector(z=age * age * (GRAVITY / 2))
    drops = _sized(drops, size * (own.y**4 * 0.005 + 0.0025) * attribute(graph, _GROWTH))
    drops = moved(drops, position(graph) + flight)
    graph.output("Points", only(drops, position(graph).z > attribute(graph, LEVEL)))


@node_group("Water Spray Comets", geometry=True)
def COMETS(graph: Graph) -> None:
    """Clusters of drops that fall with the sheet and stray from it, which gives it thickness."""
    falls, clock = graph.input("Falls", "Geometry"), _Clock.of(graph)
    size, fall = attribute(graph, SIZE), attribute(graph, _FALL)
    start, bend = _vector(graph, START), _vector(graph, BEND)
    clusters, number = _copies(falls, _comets(graph))
    age, life = clock.life((abs(bend.z) * (2 / GRAVITY)).sqrt(), number * _GOLDEN)
    stray, birth = _random(graph, fall + 0.25, number, life), _random(graph, fall + 0.75, number, life)
    clusters = stored(stored(clusters, _AGE, age), _VELOCITY, flat(stray - 0.5) * 2.4)
    clusters = stored(clusters, _NUMBER, birth.y)
    clusters = moved(clusters, position(graph) - start - bend + _across(graph, birth.x * 0.9 + 0.05))

    drops, drop = _copies(without(clusters, DOWNSTREAM), attribute(graph, _COUNT) / 2)
    own, scatter = (_random(graph, attribute(graph, _NUMBER), drop, seed) for seed in (0, 1))
    lag = own.x * own.x
    share = attribute(graph, _AGE) * (1 - lag * 0.2)
    fallen, torn = abs(bend.z) * share * share, attribute(graph, BREAK_UP)
    apart = (_vector(graph, _VELOCITY) + (scatter - 0.5) * (lag * 0.9 + 0.14)) * (fallen * 0.03 + size * 0.05)
    radius = size * 0.006 * (1.25 - lag) * graph.smoothstep(torn * 0.1, torn, fallen)
    drops = _sized(drops, radius * attribute(graph, _GROWTH))
    drops = moved(drops, position(graph) + (start + bend * share) * share + apart)
    graph.output("Points", only(drops, graph.node("GeometryNodeInputRadius").out > size * 3e-4))


@node_group("Water Mist Puffs", geometry=True)
def PUFFS(graph: Graph) -> None:
    """Large, soft points that drift out and up from each fall's foot."""
    falls, clock = graph.input("Falls", "Geometry"), _Clock.of(graph)
    rock, amount = graph.input("Rock", "Geometry"), graph.input("Amount")
    size, fall, downstream = attribute(graph, SIZE), attribute(graph, _FALL), _vector(graph, DOWNSTREAM)
    count = (attribute(graph, WIDTH) * 2.5 / size + 10).min(60.0).floor()
    puffs, number = _copies(falls, count)
    # Random phases and places would leave gaps.
    age, life = clock.life(_MIST_SECONDS, number / count)
    own, place = _random(graph, fall + 0.1, number, life), (number * _GOLDEN).fract()
    radius = size * (age + 0.65) * graph.mix(0.8, 1.2, own.x)
    away = downstream.turned((place - 0.5) * radians(190)) * graph.mix(0.6, 2.4, own.y)
    travel = away * (1 - (age * -2.2).exp()) + downstream * (age * age * 0.8)
    travel += graph.vector(z=age * own.z * own.z * 3.5 + 0.3)
    density = graph.smoothstep(0.0, 0.1, age) * (1 - age) ** 1.2 * amount
    puffs = stored(stored(_sized(puffs, radius), DENSITY, density), SEED, own.x * 50 + age * 0.8)
    puffs = moved(puffs, position(graph) + _across(graph, place) + travel * size)

    # A cliff would cut a hard edge into a puff.
    cliff = graph.node("GeometryNodeProximity", rock)
    room = (graph.node("GeometryNodeInputRadius").out * 0.6 - cliff["Distance"]).max(0.0)
    clear = moved(puffs, position(graph) + (position(graph) - cliff["Position"]).normalize() * room)
    graph.output("Points", switch(face_count(rock), puffs, clear))


@node_group("Water Boil Heave", geometry=True)
def HEAVE(graph: Graph) -> None:
    """Lays each boil on its water as that moves, and raises mounds that run outwards."""
    patch, clock = graph.input("Boil", "Geometry"), _Clock.of(graph)
    water, here = graph.input("Water", "Geometry"), position(graph)
    size, outward = attribute(graph, SIZE), _vector(graph, OUTWARD)
    hit = ray_down(water, here, here.z + 2)
    lowered = moved(patch, hit["Hit Position"], attribute(graph, RIDES) * hit["Is Hit"])
    patch = switch(face_count(water), patch, lowered)

    def mounds(phase: float) -> Socket:
        age, life = clock.life(size.sqrt() * 1.1, phase)
        place = here / size - outward.normalize() * (age * 0.9) + (life + phase) * (3.7, 6.1, 0)
        inputs = {"Vector": place / 0.9, "Scale": 1.0, "Detail": 1.0}
        noise = graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"]
        return abs(noise - 0.5) * 5 * (1 - abs(age * 2 - 1))

    distance = outward.length()
    heave = (mounds(0.0) + mounds(0.5)) * (distance / -1.3).exp() * 0.3
    heave += (distance * distance / -0.6).exp() * 0.14
    graph.output("Boil", moved(patch, here + graph.vector(z=heave * size * attribute(graph, AFLOAT) + 0.04)))


def _seen_from_here(graph: Graph, obj: Socket, output: str) -> Socket:
    return graph.node("GeometryNodeObjectInfo", obj, transform_space="RELATIVE")[output]


def _with_counts(falls: Socket, amount: Socket, is_viewport: Socket) -> Socket:
    """Falls far from the camera get fewer and larger drops, and all share one budget."""
    graph = falls.graph
    camera = _seen_from_here(graph, graph.node("GeometryNodeInputActiveCamera").out, "Location")
    share = ((attribute(graph, SIZE) * _NEAR / (position(graph) - camera).length().max(1.0)) ** 3).min(1.0)
    wanted = share * (_bursts(graph) + _comets(graph) / 2) * _DROPS_A_CLUSTER
    total = graph.node("GeometryNodeAttributeStatistic", falls, None, wanted)["Sum"]
    share *= (MOST_DROPS / total).min(1.0) * switch(is_viewport, 1.0, _VIEWPORT_SHARE)
    falls = stored(stored(falls, _COUNT, share * amount * _DROPS_A_CLUSTER), _GROWTH, (share**-0.4).min(3.0))
    return only(falls, attribute(graph, _COUNT) > 1)


@node_group("Water Spray", geometry=True)
def SPRAY(graph: Graph) -> None:
    """The drops, the mist, the boil and the wet rock of the falls that the mesh describes."""
    mesh = graph.input("Geometry", "Geometry")
    drops, mist = (
        graph.input(name, default=1.0, min_value=0, max_value=4, description=text)
        for name, text in (
            (SPRAY_INPUT, "Multiplies the drops"),
            (MIST_INPUT, "Multiplies the mist's density"),
        )
    )
    kept = {"panel": "Set by the Add-on"}
    loop = graph.input(LOOP_INPUT, min_value=0, description="The seconds after which it repeats", **kept)
    waters = [
        _seen_from_here(graph, graph.input(name, "Object", **kept), "Geometry") for name in WATER_INPUTS
    ]
    is_viewport = graph.node("GeometryNodeIsViewport").out

    def dressed(points: Socket, name: str) -> Socket:
        material = graph.input(name, "Material", **kept)
        return graph.node("GeometryNodeSetMaterial", points, {"Material": material}).out

    falls = graph.node("GeometryNodeMeshToPoints", mesh, attribute(graph, WIDTH) > 0).out
    falls = stored(stored(falls, _FALL, index(graph)), LEVEL, position(graph).z)
    falls = without(falls, OUTWARD, AFLOAT, RIDES)
    is_boil = _vector(graph, OUTWARD).length() > 0
    parts = graph.node("GeometryNodeSeparateGeometry", mesh, is_boil, domain="FACE")
    rock = parts["Inverted"]
    counted = _with_counts(falls, drops, is_viewport)
    thrown = joined(graph.call(BURSTS, counted, loop).out, graph.call(COMETS, counted, loop).out)
    puffs = switch(mist > 0, None, graph.call(PUFFS, falls, loop, rock, mist).out)
    # A point cloud has one material, so the mist is a second cloud.
    puffs = graph.node("GeometryNodeGeometryToInstance", dressed(puffs, MIST_MATERIAL)).out
    # Finding the water under a boil is too slow for playback.
    boil = graph.call(HEAVE, parts["Selection"], loop, switch(is_viewport, joined(*waters), None)).out
    film = moved(rock, position(graph) + graph.node("GeometryNodeInputNormal").out * 0.03)
    graph.output("Geometry", joined(boil, film, dressed(thrown, DROPS_MATERIAL), puffs))
