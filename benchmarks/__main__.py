"""Run every benchmark, each in a fresh process: `python run.py benchmark`."""

import os
import platform
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
names = sys.argv[1:] or sorted(path.stem for path in FOLDER.glob("*.py") if "\ndef main(" in path.read_text())
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = False
for name in names:
    print(f"\n== {name}", flush=True)
    failed |= bool(subprocess.call([sys.executable, "-m", f"benchmarks.{name}"], cwd=FOLDER.parent))
sys.exit(failed)
