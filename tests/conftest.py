import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"

# Software OpenGL would spend minutes optimising an EEVEE shader that then draws a few pixels.
os.environ.setdefault("GALLIVM_PERF", "nopt")

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

collect_ignore = [] if find_spec("bpy") else ["blender"]


@pytest.fixture(scope="session")
def samples():
    if SAMPLES.is_dir():
        return SAMPLES
    reason = "the sample files are not beside the checkout, in ../shared/samples"
    if os.environ.get("WATER_IMPORT_REQUIRE_SAMPLES"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's own games, load order and cache."""
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    return home
