"""The scatter. Each tile of the world has its own row of places, of which the camera's distance takes some.

So a plant stays where it is when the camera moves or the ground is edited, and the count has a bound however
large or fine the ground is. Nothing here reads the time or the camera itself.
"""

import math

from ....model.plants import REACH, Habitat
from ....model.settings import declared_settings
from ...materials.plants import ABOVE, GROUND_PAINT
from ...nodes import Graph, Node, Socket, node_group
from ...nodes import geometry as nodes
from .bed_nodes import HEIGHT, PAINT, UNIT_INPUT, parts_of

BED_INPUT, COLLECTION_INPUT = "Bed", "Collection"
#: On a plant's mesh: which of its several shapes a vertex belongs to.
VARIANT = "variant"
#: The most places that one kind tries. Past it, all get thinner alike.
MOST_PLACES = 1_000_000

_TILE_METRES, _PATCH_METRES = 4.0, 11.0
#: A kind ends at so many times its Detail Distance.
_REACHES = 8.0
#: On the places: what seeds their chances, their rank from 0 to 1 in their tile, and what lies under them.
_KEY, _RANK, _NORMAL, _VIGOUR = "plant_key", "plant_rank", "plant_normal", "plant_vigour"
_KINDS = {float: "Float", int: "Int", str: "String"}


def _habitat_inputs(graph: Graph) -> dict[str, Socket]:
    inputs = {}
    for name, one in declared_settings(Habitat).items():
        kind, details = _KINDS[type(one.default)], {"description": one.help}
        limits = dict(zip(("min_value", "max_value"), one.limits, strict=True)) if kind != "String" else {}
        panel = {"panel": one.panel} if one.panel else {}
        inputs[name] = graph.input(one.label, kind, one.default, **details, **limits, **panel)
    return inputs


class _Scatter:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.own = graph.input("Geometry", "Geometry")
        text = "Its objects are strewn in place of this object's own mesh"
        self.collection = graph.input(COLLECTION_INPUT, "Collection", description=text)
        self.habitat = _habitat_inputs(graph)
        bed = parts_of(nodes.object_info(graph.input(BED_INPUT, "Object", panel="Links"))["Geometry"])
        self.unit = graph.input(UNIT_INPUT, default=1.0, panel="Links")
        self.ground, self.viewpoints = bed["Mesh"], bed["Point Cloud"]
        # Kinds that differ in density have places of their own, even with one Seed.
        self.seed = self.habitat["seed"] + (self.habitat["density"] * 0.37).fract()
        self.here = nodes.position(graph)
        self.reach = (self.habitat["near"] * _REACHES).min(REACH)
        self.top = nodes.bounds(self.ground)[1].z + self.unit

    def chances(self, purpose: float) -> Socket:
        """Three numbers from 0 to 1 that a place always has."""
        inputs = {"Vector": nodes.attribute(self.graph, _KEY, "FLOAT_VECTOR")}
        seed = {"W": self.seed * 8 + purpose}
        return self.graph.node("ShaderNodeTexWhiteNoise", inputs, seed, noise_dimensions="4D")["Color"]

    def metres_to(self, viewpoints: Socket) -> Socket:
        nearest = self.graph.node("GeometryNodeProximity", viewpoints, target_element="POINTS")
        return nearest["Distance"] / self.unit

    def share_at(self, metres: Socket) -> Socket:
        """How many are left at a distance. Far ones then cover about as many pixels as near ones."""
        fade = 1 - self.graph.smoothstep(self.reach * 0.6, self.reach, metres)
        return fade / (1 + (metres / self.habitat["near"]) ** 2)

    def under(self, value: Socket) -> Node:
        """What a ray from above finds of the ground, with a vector that it has there."""
        inputs = {
            "Target Geometry": self.ground,
            "Attribute": value,
            "Source Position": self.graph.vector(self.here.x, self.here.y, self.top),
            "Ray Direction": (0.0, 0.0, -1.0),
            "Ray Length": 1e9,
        }
        return self.graph.node("GeometryNodeRaycast", inputs, data_type="FLOAT_VECTOR")

    def cover(self) -> Socket:
        """On the ground: how much its paint lets grow."""
        graph, name = self.graph, self.habitat["cover"]
        has_name = graph.node("FunctionNodeStringLength", name).out
        painted = nodes.switch(has_name, 1.0, nodes.attribute(graph, name))
        group = graph.node("GeometryNodeInputNamedAttribute", self.habitat["group"], data_type="FLOAT")
        return painted * nodes.switch(group["Exists"], 1.0, group.out)

    def places(self) -> Socket:
        """Level points, at least as many as are needed."""
        graph, tile, margin = self.graph, self.unit * _TILE_METRES, self.reach * self.unit
        (first, last), (low, high) = nodes.bounds(self.viewpoints), nodes.bounds(self.ground)
        grid = nodes.grid_over((first - margin).max(low), (last + margin).min(high), tile)
        tiles = graph.node("GeometryNodeMeshToPoints", grid).out
        plan = nodes.moved(self.viewpoints, nodes.flat(self.here))
        share = self.share_at((self.metres_to(plan) - _TILE_METRES * math.sqrt(0.5)).max(0.0))
        shares = graph.node("GeometryNodeAttributeStatistic", tiles, {"Attribute": share})["Sum"]
        full = self.habitat["density"] * self.habitat["amount"] * _TILE_METRES**2
        full = full.min(MOST_PLACES / shares.max(1.0))
        rows = graph.node(
            "GeometryNodeDuplicateElements", tiles, {"Amount": graph.math("CEIL", full * share)}
        )
        number = rows["Duplicate Index"]
        key = nodes.flat((self.here / tile + 0.5).floor()) + graph.vector(z=number)
        points, chances = nodes.stored(rows.out, _KEY, key), self.chances(0)
        points = nodes.stored(points, _RANK, (number + chances.z) / full)
        return nodes.moved(points, self.here + nodes.flat(chances - 0.5) * tile)

    def _patchiness(self) -> Socket:
        inputs = {"Vector": self.here / (self.unit * _PATCH_METRES) + self.seed * 37}
        noise = self.graph.node("ShaderNodeTexNoise", inputs, {"Scale": 1.0}, noise_dimensions="2D")["Fac"]
        # The noise lies almost wholly between 0.25 and 0.75.
        edge = self.habitat["patches"] * 0.4 + 0.3
        patched = self.graph.smoothstep(edge - 0.05, edge + 0.05, noise)
        return nodes.switch(self.habitat["patches"], 1.0, patched)

    def rooted(self, places: Socket) -> Socket:
        """Those places where one grows, on the ground."""
        graph, habitat = self.graph, self.habitat
        ray = self.under(graph.vector(nodes.attribute(graph, HEIGHT), self.cover()))
        found = graph.node("GeometryNodeCaptureAttribute", places)
        for name, output in (("Root", "Hit Position"), ("Up", "Hit Normal"), ("Ground", "Attribute")):
            found.node.capture_items.new("VECTOR", name)
            found.set(name, ray[output])
        # A ray that misses has no normal, and mirrored ground faces down.
        normal = found["Up"] * graph.math("SIGN", found["Up"].z)
        height, slope = found["Ground"].x, graph.math("DEGREES", graph.math("ARCCOSINE", normal.z))
        beyond = (
            (habitat["lowest"] - height).max(height - habitat["highest"]).max(habitat["gap"] - abs(height))
        )
        beyond = beyond.max(habitat["least_slope"] - slope).max(slope - habitat["most_slope"])
        points = nodes.only(found.out, (beyond < 1e-4) * (normal.z > 0.0))
        points = nodes.stored(nodes.moved(points, found["Root"]), _NORMAL, normal)
        points = nodes.stored(points, _VIGOUR, found["Ground"].y.saturate() * self._patchiness())
        wanted = nodes.attribute(graph, _VIGOUR) * self.share_at(self.metres_to(self.viewpoints))
        points = nodes.only(nodes.stored(points, ABOVE, height), nodes.attribute(graph, _RANK) < wanted)
        paint = self.under(nodes.attribute(graph, PAINT, "FLOAT_VECTOR"))["Attribute"]
        return nodes.stored(points, GROUND_PAINT, paint)

    def shapes(self) -> tuple[Socket, Socket]:
        """The instances to choose from, and the scale that they need."""
        graph = self.graph
        theirs = nodes.moved(nodes.members(self.collection), graph.vector())
        has_theirs = graph.node("GeometryNodeAttributeDomainSize", theirs, component="INSTANCES").out
        variant = nodes.attribute(graph, VARIANT)
        split = graph.node("GeometryNodeSplitToInstances", self.own, {"Group ID": variant}).out
        is_split = graph.node("GeometryNodeAttributeStatistic", self.own, {"Attribute": variant})["Max"]
        own = nodes.switch(is_split, graph.node("GeometryNodeGeometryToInstance", self.own).out, split)
        return nodes.switch(has_theirs, own, theirs), nodes.switch(has_theirs, self.unit, 1.0)

    def instanced(self, points: Socket) -> Socket:
        graph, habitat, chances = self.graph, self.habitat, self.chances(1)
        shapes, unit = self.shapes()
        # At the edge of a patch they are smaller.
        size = unit * habitat["size"] * graph.mix(0.6, 1.0, nodes.attribute(graph, _VIGOUR))
        spread = (
            (1 + (self.metres_to(self.viewpoints) / habitat["near"]) ** 2).sqrt().min(habitat["far_width"])
        )
        swing = chances.x * 2 - 1
        width = spread * (1 + swing * habitat["width_variety"])
        up = graph.mix((0.0, 0.0, 1.0), nodes.attribute(graph, _NORMAL, "FLOAT_VECTOR"), habitat["lean"])
        turn = {"Rotation": graph.vector(z=chances.y * math.tau), "Vector": up}
        inputs = {
            "Points": points,
            "Instance": shapes,
            "Pick Instance": True,
            "Instance Index": chances.z * 9973,
            "Rotation": graph.node("FunctionNodeAlignRotationToVector", turn, axis="Z").out,
            "Scale": graph.vector(width, width, spread**0.25 * (1 + swing * habitat["height_variety"]))
            * size,
        }
        placed = graph.node("GeometryNodeInstanceOnPoints", inputs).out
        in_world = graph.node("GeometryNodeInstanceTransform").out
        own = nodes.product(nodes.inverse(nodes.own_transform(graph)), in_world)
        return graph.node("GeometryNodeSetInstanceTransform", {"Instances": placed, "Transform": own}).out


@node_group("Water Scatter", geometry=True)
def SCATTER(graph: Graph) -> None:
    """Strews a mesh or a collection over the ground, by height above the water, slope and paint."""
    scatter = _Scatter(graph)
    plants = scatter.instanced(scatter.rooted(scatter.places()))
    most = graph.node("GeometryNodeAttributeStatistic", scatter.ground, {"Attribute": scatter.cover()})["Max"]
    graph.output("Geometry", nodes.switch(most, None, nodes.without(plants, _KEY, _RANK, _NORMAL, _VIGOUR)))
