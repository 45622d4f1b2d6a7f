"""Drawn water under waves is shaped by a twin, which must behave as its own modifiers would."""

import bpy
import numpy as np
import pytest
from builders.afloat import add_water, select, shown_vertices
from builders.waters import sheet
from support.lakes import circle, lake
from support.rendering import camera_above, glowing, render
from support.scene import area

from water_import.blender import query_water
from water_import.blender.simulation.carrying import carry_motion
from water_import.blender.simulation.sources import add_source
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.upkeep import catch_up
from water_import.blender.water import WaterBody


@pytest.fixture
def pond():
    return lake(circle(10, count=12), level=0.0)


def give_waves(surface):
    select(surface)
    bpy.ops.water.add_waves(preset="SEA")


def test_a_change_of_frame_does_not_shape_the_lake_again(empty_scene, pond):
    give_waves(pond.surface)
    assert [item.name for item in pond.surface.modifiers if item.show_viewport] == [
        "Still Shape",
        "Fine Mesh",
        "Waves",
    ]
    evaluated = []

    def note(_, depsgraph):
        evaluated.extend(
            u.id.name
            for u in depsgraph.updates
            if u.is_updated_geometry and isinstance(u.id, bpy.types.Object)
        )

    bpy.app.handlers.frame_change_post.append(note)
    try:
        empty_scene.frame_set(9)
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert evaluated == [pond.surface.name]


def test_the_lake_follows_its_shore_and_is_as_before_without_waves(empty_scene, pond):
    before = area(pond.surface), shown_vertices(pond.surface)
    give_waves(pond.surface)
    assert area(pond.surface) == pytest.approx(before[0], rel=0.02)
    pond.handle.location.x += 100
    for _ in ("at once", "refined again"):
        assert shown_vertices(pond.surface)[:, 0].mean() == pytest.approx(100, abs=3)
        assert np.ptp(shown_vertices(pond.surface)[:, 2]) > 0.05
        catch_up(empty_scene)
    pond.handle.location.x -= 100
    bpy.ops.water.remove_waves()
    assert [(item.show_viewport, item.show_render) for item in pond.surface.modifiers] == [(True, True)]
    assert shown_vertices(pond.surface) == pytest.approx(before[1], abs=1e-4)
    assert set(bpy.data.objects) == {pond.surface, pond.handle}


def test_a_duplicate_gets_a_twin_of_its_own(empty_scene, pond):
    give_waves(pond.surface)
    select(pond.surface, pond.handle)
    bpy.ops.object.duplicate()
    copy = WaterBody.of(bpy.context.object)
    copy.handle.location.y += 200
    catch_up(empty_scene)
    middles = [np.mean(np.percentile(shown_vertices(body.surface)[:, 1], (0, 100))) for body in (pond, copy)]
    assert middles == pytest.approx([0, 200], abs=1)


def test_water_that_takes_a_meshs_place_keeps_its_waves_and_flow(empty_scene):
    old = add_water(sheet((-9, -9), (9, 9)), depth=3.0)
    add_source((0, 0, 0), 9.0)
    empty_scene.water_flow.resolution, empty_scene.water_flow.lead_in = 16, 2
    give_waves(old)
    bpy.ops.water.bake_flow()
    before = query_water((3, 1, 0))
    new = add_water(sheet((-4, -4), (14, 14)), name="New", depth=3.0)
    new.location = (-5, -5, 0)
    bpy.context.view_layer.update()
    carry_motion(old, [new])
    bpy.data.objects.remove(old)
    catch_up(empty_scene)
    after = query_water((3, 1, 0))
    assert wave_modifier(new)
    assert after.velocity == pytest.approx(before.velocity, abs=0.01)
    assert after.location == pytest.approx(before.location, abs=0.01)


def test_appended_it_comes_without_its_holders_and_renders(pond, tmp_path):
    pond.surface.data.materials[0] = glowing(1.0)
    give_waves(pond.surface)
    name, path = pond.surface.name, tmp_path / "pond.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename=name)
    catch_up(bpy.context.scene)
    assert [obj.name for obj in bpy.context.scene.objects if obj.type == "MESH"] == [name]
    camera_above()
    assert render(size=8, samples=1)[..., :3].min() == pytest.approx(1, abs=0.01)
