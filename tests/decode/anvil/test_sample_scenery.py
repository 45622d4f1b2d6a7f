"""The shores of two synthetic installs that were written apart from these readers and their builders."""

import json

import numpy as np
import pytest

from water_import.decode import read_water
from water_import.model import Selection
from water_import.model.mesh import transformed
from water_import.model.scatter import Scatter
from water_import.model.scenery import Prop


@pytest.fixture(params=["riders-republic", "shaun-white"])
def shore(request, samples):
    """What is expected, the report, and the corners (n, 3, 3) of each placement's triangles."""
    folder = samples / "anvil-scenery" / request.param
    expected = json.loads((folder / "expected.json").read_text())["scenery"]
    choice = {"worlds": [expected["world"]]} if "world" in expected else {"region": expected["region"]}
    contents = read_water(folder, Selection(ground=False, **choice))
    placed = [
        transformed(prop.mesh.positions, prop.matrix @ instance)[prop.mesh.triangles]
        for prop in contents.helpers
        if isinstance(prop, Prop)
        for instance in (prop.instances if isinstance(prop, Scatter) else [np.eye(4)])
    ]
    return expected, contents.report, placed


def test_every_placement_is_within_five_centimetres_and_there_is_nothing_else(shore):
    expected, report, placed = shore
    boxes = np.array([[corners.min(axis=(0, 1)), corners.max(axis=(0, 1))] for corners in placed])
    for wanted in expected["placements"]:
        misses = np.abs(boxes - [wanted["bounds"]["min"], wanted["bounds"]["max"]]).max(axis=(1, 2))
        assert misses.min() < 0.05, wanted["name"]
        assert len(placed[misses.argmin()]) == wanted["triangles"], wanted["name"]
    assert (len(placed), sum(map(len, placed))) == (len(expected["placements"]), expected["triangles"])
    assert report.skipped == []


def test_the_levels_sun_is_its_weather(samples):
    folder = samples / "anvil-scenery" / "shaun-white"
    sun = json.loads((folder / "expected.json").read_text())["scenery"]["sun"]
    report = read_water(folder / "DataPC_01.forge", Selection(scenery=False)).report
    (weather,) = report.weathers
    assert report.climates["01"].weather == weather.name
    assert weather.sun == pytest.approx(sun["direction"], abs=0.01)
    assert list(weather.colors["day"].sunlight) == sun["colour"]
