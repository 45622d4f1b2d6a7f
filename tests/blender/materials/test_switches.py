import bpy
import pytest
from support import rendering

from water_import.blender.materials.library import built_material
from water_import.blender.materials.shared.switches import Switch

RAIN = Switch("Test Rain")


def glowing_square():
    def build(graph):
        off, on = (graph.node("ShaderNodeEmission", 1.0, strength).out for strength in (0.25, 0.75))
        graph.node("ShaderNodeOutputMaterial", RAIN.choose(off, on))

    rendering.camera_above()
    return rendering.square("Square", material=built_material("Glow", build))


def test_a_switch_starts_off_and_holds_for_materials_made_later():
    first = glowing_square()
    assert rendering.mean_color()[0] == pytest.approx(0.25)
    RAIN.turn(True)
    assert rendering.mean_color()[0] == pytest.approx(0.75)
    bpy.data.objects.remove(first)
    glowing_square()
    assert rendering.mean_color()[0] == pytest.approx(0.75)
    RAIN.turn(False)
    assert rendering.mean_color()[0] == pytest.approx(0.25)
