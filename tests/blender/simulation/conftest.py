import pytest

from water_import.blender.ui import clearing
from water_import.blender.ui import simulation as bake


@pytest.fixture(autouse=True)
def bake_operators(empty_scene):
    bake.register()
    clearing.register()
    empty_scene.frame_end = 49
    yield
    clearing.unregister()
    bake.unregister()
