"""An install with the published counts: 25 GB of sparse files, and 1.3 million entries."""

import shutil
import tracemalloc
from collections import Counter

import pytest
from builders.riders import imported
from builders.riders_full import write_full_install

from water_import.decode import open_source
from water_import.decode.anvil import Forge

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    yield (folder := write_full_install(tmp_path_factory.mktemp("full")))
    shutil.rmtree(folder)


def test_it_agrees_with_the_published_census_of_all_but_scenery(folder):
    with open_source(folder) as source:
        differing = [row.item for row in source.check() if not row.agrees and row.found != "none found"]
    assert differing == ["LODSelectors / their dependencies"]


def test_only_the_entries_needed_are_read(folder, monkeypatch):
    read, span = Counter(), Forge.span
    monkeypatch.setattr(
        Forge, "span", lambda forge, row: read.update([(forge.path, row)]) or span(forge, row)
    )
    tracemalloc.start()
    report, _ = imported(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    kinds = Counter(body.kind for body in report.bodies)
    assert kinds == {"river": 2759, "waterfall": 73, "skirt": 73, "lake": 33, "distant": 35}
    assert (report.skipped, report.warnings) == ([], [])
    # An entity, a selector and a mesh for each river; the other entities; atlases; materials and their parts.
    assert read.total() == len(read) == 3 * 2905 + 256 + 36 + 3 * 35 + 3 + 4 + 1
    assert peak < 300e6


def test_the_whole_maps_ground_stays_under_three_million_vertices(folder):
    report, ground = imported(folder, ground=True)
    assert 1e6 < sum(len(piece.mesh.positions) for piece in ground) < 3e6
    lake = next(body for body in report.bodies if body.kind == "lake")
    assert lake.mesh.attributes["depth"] == pytest.approx(2, abs=0.05)
