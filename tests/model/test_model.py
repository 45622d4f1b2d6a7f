import numpy as np
import pytest

from water_import.model import DamagedDataError, Mesh, Progress, Selection, finish
from water_import.model.source import within


@pytest.mark.parametrize(
    ("positions", "triangle"),
    [
        (np.eye(3), (0, 1, 3)),
        (np.eye(3), (0, -1, 2)),
        (np.eye(3) * np.nan, (0, 1, 2)),
        (np.eye(3) * 1e300, (0, 1, 2)),
    ],
)
def test_no_mesh_exists_that_would_crash_blender(positions, triangle):
    with pytest.raises(DamagedDataError):
        Mesh(positions, np.array([triangle]))


@pytest.mark.parametrize(
    ("text", "wanted"), [("[3,4]", True), ("RIVER*pack", True), ("[4]", False), ("lake", False)]
)
def test_names_match_in_any_case_and_brackets_are_plain(text, wanted):
    assert Selection(names=text).wants_name("River_Mesh_[3,4]_PACK_1") == wanted


def test_part_of_longer_work_keeps_its_result():
    def work():
        yield Progress(0.5, "half")
        return "result"

    assert [step.fraction for step in within(work(), 0.2, 0.6)] == [pytest.approx(0.4)]
    assert finish(within(work(), 0, 1)) == "result"
