"""A file of format 1 is upgraded however it arrives, and outlasts a setting that a later release adds."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
import pytest
from builders import stored_scene
from support import plugins
from support.scene import area, bounds, select, waters

from water_import.blender import ImportOptions, import_water, query_water, upkeep
from water_import.blender.bodies.lake import Lake, lakes_in
from water_import.blender.bodies.lake.nodes import shore
from water_import.model.lake import Basin
from water_import.model.settings import setting
from water_import.model.tags import FORMAT_VERSION

FIRST = str(stored_scene.FOLDER / "format-1.blend")


def arrive(how):
    if how == "open":
        bpy.ops.wm.open_mainfile(filepath=FIRST, use_scripts=False)
        return
    with bpy.data.libraries.load(FIRST, link=how == "link") as (_, wanted):
        wanted.objects = ["Renamed Bay", "Lake", "Lake Shore", "Terrain"]
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()


@pytest.mark.parametrize("how", ["open", "append", "link"])
def test_its_water_is_upgraded_and_answers(operators, how):
    arrive(how)
    assert {water["water_format"] for water in waters()} == {FORMAT_VERSION}
    sample = query_water([stored_scene.PROBES[0], stored_scene.PROBES[2]])
    assert [sample.names[body] for body in sample.body] == ["Renamed Bay", "Lake"]


@pytest.mark.parametrize("applied", ["before the upgrade", "after it"])
def test_water_with_an_applied_transform_stays_when_imported_again(operators, tmp_path, applied):
    if applied == "before the upgrade":
        upkeep.stop_watching()
    arrive("open")
    select(bay := bpy.data.objects["Renamed Bay"])
    bay.modifiers.clear()
    bpy.ops.object.transform_apply()
    before = bounds(bay)
    import_water(plugins.bay(tmp_path / "Bay.esp"), ImportOptions(horizon=False, ground_spacing=20))
    # Format 1 cannot tell the artist's lift of 0.25 m from the rest of what was applied.
    assert bounds(bay) == pytest.approx(before, abs=0.01 if applied == "after it" else 0.26)


@pytest.mark.parametrize("edit", ["apply", "apply and lift", "set origin"])
def test_ground_and_rivers_of_format_1_stay_when_imported_again(operators, tmp_path, edit):
    upkeep.stop_watching()
    arrive("open")
    select(
        *(objects := [bpy.data.objects["Bay Ground"], *(w for w in waters() if w["water_kind"] == "river")])
    )
    bpy.ops.object.origin_set(
        type="ORIGIN_CURSOR"
    ) if edit == "set origin" else bpy.ops.object.transform_apply()
    for obj in objects:
        obj.location.z += edit.endswith("lift")
    before = [bounds(obj) for obj in objects]
    import_water(plugins.bay(tmp_path / "Bay.esp"), ImportOptions(horizon=False, ground_spacing=20))
    import_water(plugins.VALLEY, ImportOptions(ground=False, kinds=["river"], lod=1))
    assert np.array([bounds(obj) for obj in objects]) == pytest.approx(np.array(before), abs=0.7)


@pytest.mark.parametrize("how", ["open", "append", "link"])
def test_a_lake_takes_a_setting_that_it_was_saved_without(operators, monkeypatch, how):
    arrive("open")
    (lake,) = lakes_in(bpy.context.scene)
    settings, size, profile = lake.settings, area(lake.surface), lake.channel_depth(np.arange(6.0))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

    @dataclass(frozen=True, kw_only=True)
    class LaterBasin(Basin):
        salt: float = setting(0.25, "Channel", "Salt", "A setting of a later release")

    monkeypatch.setattr(shore, "Basin", LaterBasin)
    monkeypatch.setattr(Lake, "water_settings", LaterBasin)
    monkeypatch.setattr(Lake, "curve_group", replace(shore.SHORE, version=shore.SHORE.version + 1))
    arrive(how)
    (lake,) = lakes_in(bpy.context.scene)
    assert vars(lake.basin) == vars(settings.basin) | {"salt": 0.25}
    assert area(lake.surface) == pytest.approx(size, rel=1e-3)
    assert lake.channel_depth(np.arange(6.0)) == pytest.approx(profile)
    if how != "link":
        lake.water_inputs.change(salt=0.5)
        assert lake.basin.salt == 0.5
