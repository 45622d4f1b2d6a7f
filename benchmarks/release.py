"""The last release as a peer."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .timing import in_fresh_process

RELEASE = "79ee0e6"
ROOT = Path(__file__).parents[1]


def now_and_in_release(work):
    """A function's result with this checkout and with the last release. It imports the package itself."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(
            ["git", "archive", "-o", archive, RELEASE, "water_import", "icons"], cwd=ROOT, check=True
        )
        with zipfile.ZipFile(archive) as files:
            files.extractall(folder)
        return [in_fresh_process(_with_package_in, root, work) for root in (ROOT, folder)]


def _with_package_in(root, work):
    sys.path.insert(0, str(root))
    return work()
