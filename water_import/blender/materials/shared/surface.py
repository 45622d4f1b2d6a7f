"""From what a look's law gives at a point to the shaders that draw it."""

from dataclasses import dataclass

from ...nodes import Graph, Operand, Socket, node_group
from .air import in_air, weather_tint
from .caustics import CAUSTICS
from .controls import RAY_TRACED, Controls
from .depth import WATER_IOR, Depth
from .foam import BUBBLES, Foam, foam_cover, foam_shader
from .space import object_scale, scene_value

#: The share of the bed that ice lets through, and its own colour.
_ICE_CLEARNESS, _ICE_COLOR = 0.55, (0.06, 0.09, 0.11)
_UNBENT_IOR = 1.02
#: Drawn over the bed, the net also falls on its shadows, so it is fainter.
_EEVEE_CAUSTICS = 0.6


@dataclass(frozen=True, kw_only=True)
class Optics:
    """What is seen is `transmittance` times the bed plus `scatter`, under a reflection and foam."""

    transmittance: Operand
    scatter: Operand
    reflectance: Operand
    normal: Socket
    roughness: Operand
    foam: Foam
    #: This share of the reflection is a flat colour in place of the scene.
    flat_share: Operand = 0.0
    flat_color: Operand = 0.0
    #: 1 where that colour is a picture of the sky, which must not be lit a second time.
    flat_unlit: Operand = 0.0
    #: For the Volume switch: loss per metre, before Clarity, and the colour that deep water tends to.
    extinction: Operand = 0.0
    fog_color: Operand = 0.0


def fresnel(graph: Graph, normal: Socket, head_on: Operand = 0.02) -> Socket:
    """Schlick's curve, which the games use. Blender's Fresnel node has another."""
    facing = abs(normal.dot(graph.node("ShaderNodeNewGeometry")["Incoming"]))
    return graph.mix(head_on, 1.0, (1 - facing).max(0.0) ** 5)


def transparent(graph: Graph, color: Operand = 1.0) -> Socket:
    return graph.node("ShaderNodeBsdfTransparent", color).out


def _diffuse(graph: Graph, color: Operand) -> Socket:
    return graph.node("ShaderNodeBsdfDiffuse", color).out


def _matte(graph: Graph, color: Operand, unlit: Operand) -> Socket:
    return graph.mix(_diffuse(graph, color), graph.node("ShaderNodeEmission", color).out, unlit)


def _add(graph: Graph, first: Socket, second: Socket) -> Socket:
    return graph.node("ShaderNodeAddShader", first, second).out


@node_group("Water Fog")
def FOG(graph: Graph) -> None:
    """A volume that fades what lies behind it to a color."""
    extinction = graph.input("Extinction", "Vector") / object_scale(graph)
    color = graph.input("Color", "Color")
    density = extinction.x.max(extinction.y).max(extinction.z)
    absorption = graph.node("ShaderNodeVolumeAbsorption", 1 - extinction / density, density).out
    graph.output("Volume", _add(graph, absorption, graph.node("ShaderNodeEmission", color * extinction).out))


@node_group("Water Surface", version=5)
def SURFACE(graph: Graph) -> None:
    """The water's body, reflection, foam and underside, for every engine and again for Cycles."""
    transmittance, scatter = graph.input("Transmittance", "Color"), graph.input("Scatter", "Color")
    reflectance, normal = graph.input("Reflectance"), graph.input("Normal", "Vector")
    roughness, foam, presence = graph.input("Roughness"), graph.input("Foam"), graph.input("Presence")
    flat_share, flat_color = graph.input("Flat Share"), graph.input("Flat Color", "Color")
    refraction, volume, unlit = graph.input("Refraction"), graph.input("Volume"), graph.input("Unlit")

    path = graph.node("ShaderNodeLightPath")
    geometry = graph.node("ShaderNodeNewGeometry")
    below = geometry["Backfacing"]
    # The laws already count the light's way down, so light passes untouched; only the view is colored.
    light = path["Is Shadow Ray"].max(path["Is Diffuse Ray"]).max(below * (1 - path["Is Camera Ray"]))
    absent = light.max(1 - presence)

    mirror = graph.node("ShaderNodeBsdfAnisotropic", {"Color": 1.0, "Roughness": roughness, "Normal": normal})
    flat = _matte(graph, flat_color, unlit.max(graph.input("Flat Unlit")))
    reflection = graph.mix(mirror.out, flat, flat_share * (1 - below))
    # From below, all but a round window of sky is a mirror.
    window = graph.node("ShaderNodeFresnel", WATER_IOR, normal).out
    reflectance = graph.mix(reflectance, window, below)
    froth, nothing = foam_shader(graph, graph.input("Lace")), transparent(graph)

    def shade(colored: Socket, through: Socket, bent: Socket, index: Operand) -> Socket:
        inputs = {"Color": through, "Roughness": 0.0, "IOR": index, "Normal": normal}
        view = graph.mix(
            transparent(graph, through), graph.node("ShaderNodeBsdfRefraction", inputs).out, bent
        )
        body = _add(graph, view, _matte(graph, scatter * colored, unlit))
        water = graph.mix(body, reflection, reflectance)
        return graph.mix(water, froth, foam)

    caustics = [graph.input(name, default=1.0) for name in ("Caustics", "Caustics Size", "Caustics Speed")]
    position, depth = graph.input("Position", "Vector"), graph.input("Measured Depth")
    # EEVEE cannot pattern light, so there the net is drawn over the view of the bed.
    eye = geometry["Incoming"].turned(-graph.input("Turn"))
    bed = position - eye * (depth / eye.z.max(0.05))
    net = graph.call(CAUSTICS, bed, depth, caustics[0] * _EEVEE_CAUSTICS, *caustics[1:])["Net"]
    # Dithered transparency is grey, so ray-traced water shows its bed by a refraction that hardly bends.
    traced = graph.input(RAY_TRACED) * scene_value(graph, "Ray Tracing", "on", on="eevee.use_raytracing")
    index = graph.mix(_UNBENT_IOR, WATER_IOR, below)
    # In EEVEE's shader for shadows this is a plain 0. So the look is not run for each pixel of the maps.
    is_view = path["Is Camera Ray"].max(path["Is Glossy Ray"])
    water = shade(1 - below, graph.mix(transmittance * net, 1.0, below) * is_view, traced, index)
    graph.output("Surface", graph.mix(nothing, water, (1 - absent) * is_view))

    # The net is put on the light itself, so it reaches every object and the fog. It may brighten.
    lit = graph.call(CAUSTICS, position, path["Ray Length"] / object_scale(graph), *caustics)["Light"]
    passed = graph.mix(nothing, transparent(graph, lit), path["Is Shadow Ray"] * below * (caustics[0] > 0.0))
    colored = (1 - below) * (1 - volume)
    through = graph.mix(1.0, transmittance, colored)
    water = shade(colored, through, refraction.max(below), WATER_IOR)
    graph.output("Cycles Surface", graph.mix(water, passed, absent))


def output_surface(graph: Graph, controls: Controls, depth: Depth, optics: Optics) -> None:
    """Give a look's group its outputs."""
    tinted = graph.mix(1.0, controls.tint, depth.true)
    foam, ice = optics.foam, controls.ice
    cover = foam_cover(graph, foam.amount, foam.lace)
    lace = graph.mix(foam.lace, controls.added_lace, controls.added_foam > cover)
    bubbles = foam.amount.max(controls.added_bubbles) * 0.8
    transmittance = tinted * optics.transmittance
    scatter = controls.tint * optics.scatter * weather_tint(graph)
    surface = graph.call(
        SURFACE,
        {
            "Transmittance": ice.over(transmittance * (1 - bubbles), transmittance * _ICE_CLEARNESS),
            "Scatter": ice.over(graph.mix(scatter, BUBBLES, bubbles), scatter * _ICE_CLEARNESS + _ICE_COLOR),
            "Reflectance": optics.reflectance,
            "Normal": optics.normal,
            "Roughness": optics.roughness,
            "Foam": ice.over(cover.max(controls.added_foam), ice.white),
            "Lace": ice.over(lace, 0.0),
            "Presence": depth.presence,
            "Flat Share": optics.flat_share,
            "Flat Color": optics.flat_color,
            "Flat Unlit": optics.flat_unlit,
            "Refraction": controls.refraction,
            "Volume": controls.volume,
            "Unlit": controls.unlit,
            "Caustics": ice.over(controls.caustics, 0.0),
            "Caustics Size": controls.caustics_size,
            "Caustics Speed": controls.ripple_speed,
            "Measured Depth": depth.true * depth.known,
            RAY_TRACED: controls.ray_traced,
            **{name: controls.space[name] for name in ("Position", "Turn")},
        },
    )
    extinction = graph.math("DIVIDE", optics.extinction, controls.clarity)
    fog = graph.call(FOG, extinction, controls.tint * optics.fog_color).out
    for name in ("Surface", "Cycles Surface"):
        graph.output(name, in_air(graph, surface[name], depth.presence))
    graph.output("Volume", graph.node("ShaderNodeMixShader", controls.volume, None, fog).out)
