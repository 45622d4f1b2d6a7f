import bpy
import pytest
from support import plugins

import water_import.blender


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def operators(empty_scene):
    water_import.blender.register()
    yield bpy.ops
    water_import.blender.unregister()


@pytest.fixture
def bay(tmp_path):
    return plugins.bay(tmp_path / "Bay.esp")
