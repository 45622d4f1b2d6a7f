import bpy
import pytest
from support import plugins

import water_import.blender
from water_import.blender.bodies.drawn.nodes.layers import LAYER
from water_import.blender.bodies.lake.nodes.carving import CARVING
from water_import.blender.bodies.lake.nodes.shore import SHORE
from water_import.blender.bodies.lake.nodes.surface import SURFACE
from water_import.blender.materials import material_for
from water_import.blender.materials.ground import ground_material
from water_import.decode.cache import default_folder
from water_import.model.looks.presets import DEFAULT_LOOK

#: How a compressed .blend starts, after the seal of its cache entry.
ZSTANDARD = b"\n\x28\xb5\x2f\xfd"


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """The cache of fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LOCALAPPDATA", "XDG_CACHE_HOME"):
            patch.setenv(name, str(tmp_path_factory.getbasetemp() / "cache"))
        default_folder().mkdir(parents=True, exist_ok=True)
        yield default_folder()


@pytest.fixture(autouse=True)
def ready_groups(shared_cache, private_home):
    """Hand the node groups that one test has built on to the next, and to the commands that it starts."""

    def hand_on(source, target):
        target.mkdir(parents=True, exist_ok=True)
        for path in source.glob("*.water-index"):
            if not (target / path.name).exists() and ZSTANDARD in path.read_bytes()[:70]:
                (target / path.name).hardlink_to(path)

    hand_on(shared_cache, own := default_folder())
    yield
    hand_on(own, shared_cache)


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


@pytest.fixture(scope="session")
def file_with_groups(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    groups = [group.tree() for group in (SHORE, SURFACE, CARVING, LAYER)]
    for block in (*groups, material_for(DEFAULT_LOOK), ground_material()):
        block.use_fake_user = True
    path = str(tmp_path_factory.mktemp("groups") / "groups.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=False)
    return path
