import numpy as np
from builders import creation as build
from builders import creation_demo as demo
from support.creation import decode, helper, warnings


def test_the_bundled_plugin_is_the_builders(tmp_path):
    paths = demo.PATH, build.write(tmp_path / demo.PATH.name, demo.demo_plugin())
    bundled, built = (decode(path, ground_spacing=1.8) for path in paths)
    assert [look.values for look in bundled.report.looks] == [look.values for look in built.report.looks]
    assert [body.facts for body in bundled.report.bodies] == [body.facts for body in built.report.bodies]
    first, second = (helper(contents, "ground").mesh.positions for contents in (bundled, built))
    # Another machine's last digits may round a few heights to the next step.
    assert (np.abs(first - second).max(axis=1) > 1e-3).mean() < 0.001


def test_it_is_small_and_needs_nothing_else():
    contents = decode(demo.PATH)
    assert demo.PATH.stat().st_size < 200_000
    assert (warnings(contents), contents.report.skipped) == ([], [])
    sea, pond = contents.report.bodies
    assert (sea.look.name, pond.look.name) == ("DemoSeaWater", "DemoPondWater")
    on_border = (np.abs(pond.world_positions - pond.bounds.mean(axis=0))[:, :2] > 29).any(axis=1)
    assert pond.mesh.attributes["depth"][on_border].max() < 0 < pond.mesh.attributes["depth"].max()
