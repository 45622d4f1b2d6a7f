"""The inputs that stand above every game's own fields."""

from dataclasses import dataclass
from functools import partial

from ...nodes import Graph, Node, Socket
from .ice import ICE, Ice
from .space import GAME_SPACE

LOOK_CONTROLS = (
    *("Clarity", "Tint", "Ripple Size", "Ripple Strength", "Ripple Speed"),
    *("Shelter", "Foam", ICE, "Caustics", "Caustics Size"),
)
RAY_TRACED = "Ray Traced"
#: Of every look's group that has these controls. Raise it when a shared group that they hold changes.
LOOK_VERSION = 5
RENDER_CONTROLS = ("Measured Depth", "Assumed Depth", "Refraction", "Volume", "Unlit")
#: The inputs that effects feed: the share that foam hides, its amount, its lace, and a slope in the scene.
ADDED_FOAM, ADDED_BUBBLES, ADDED_LACE = "Added Foam", "Added Bubbles", "Added Lace"
ADDED_SLOPE = "Added Slope"


@dataclass(frozen=True)
class Controls:
    clarity: Socket
    tint: Socket
    ripple_size: Socket
    ripple_strength: Socket
    ripple_speed: Socket
    foam: Socket
    measured_depth: Socket
    assumed_depth: Socket
    refraction: Socket
    volume: Socket
    unlit: Socket
    shelter: Socket
    caustics: Socket
    caustics_size: Socket
    ray_traced: Socket
    ice: Ice
    #: The look's one node of `GAME_SPACE`. Each further one makes EEVEE much slower to compile it.
    space: Node
    added_foam: Socket
    added_bubbles: Socket
    added_lace: Socket
    added_slope: Socket


def add_controls(graph: Graph, shelter: float = 0.0) -> Controls:
    """Declare the shared inputs. Call it first, so that they come first."""
    control = partial(graph.input, panel="Controls")
    render = partial(graph.input, panel="Depth and Rendering")
    added = partial(graph.input, panel="Effects", hide_value=True)

    def amount(name: str, default: float, low: float, high: float, text: str) -> Socket:
        return control(name, default=default, min_value=low, max_value=high, description=text)

    space = graph.call(GAME_SPACE)
    return Controls(
        space=space,
        clarity=amount("Clarity", 1, 0.01, 1000, "How many times further than in the game one sees in"),
        tint=control("Tint", "Color", 1.0, description="Multiplies the water's color"),
        ripple_size=amount("Ripple Size", 1, 0.01, 100, "Multiplies the size of the ripples"),
        ripple_strength=amount("Ripple Strength", 1, 0, 10, "Multiplies the steepness of the ripples"),
        ripple_speed=amount("Ripple Speed", 1, 0, 100, "Multiplies the speed of the ripples"),
        foam=amount("Foam", 0, -1, 2, "Above 0 adds foam along shores; below 0 takes foam away"),
        measured_depth=render(
            "Measured Depth", "Bool", True, description="Use the mesh's depth attribute where it has one"
        ),
        assumed_depth=render(
            "Assumed Depth", default=1.5, min_value=0, description="Depth in metres where none is measured"
        ),
        refraction=render("Refraction", "Bool", description="Bend the view of the bed in Cycles"),
        volume=render(
            "Volume", "Bool", description="Color by a volume in Cycles, which sees every object in the water"
        ),
        unlit=render("Unlit", "Bool", description="Show the water's color whatever the light, as games do"),
        shelter=amount(
            "Shelter", shelter, 0, 1, "Calms still water until it mirrors its shores, as a lake does"
        ),
        caustics=amount("Caustics", 1, 0, 1, "The net of light on everything in the water"),
        caustics_size=amount("Caustics Size", 1, 0.01, 100, "Multiplies the size of that net"),
        ray_traced=render(
            RAY_TRACED, "Bool", description="Set by the Ray-Traced Reflections button, for EEVEE"
        ),
        ice=Ice.of(
            amount(ICE, 0, 0, 1, "Freezes the water from its shores. At 1 all of it is frozen"),
            space["Position"],
        ),
        added_foam=added(ADDED_FOAM),
        added_bubbles=added(ADDED_BUBBLES),
        added_lace=added(ADDED_LACE),
        added_slope=added(ADDED_SLOPE, "Vector"),
    )
