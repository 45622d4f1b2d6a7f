"""A real mod's conversion to .glb and to Godot, beside the last release's. It needs ../shared/samples."""

import tempfile
from functools import partial
from pathlib import Path

from .release import RELEASE, now_and_in_release
from .timing import peak_megabytes, show, timed

SEA = Path(__file__).parents[2] / "shared/samples/creation-engine/skyrim/SeaofGhosts.esp"
TARGET, MOST_MEGABYTES = 0.25, 20


def convert(name):
    """The cost with default options, loading Blender included; the megabytes written; the peak memory."""
    from water_import.cli import main

    with tempfile.TemporaryDirectory() as folder:
        cost, status = timed(main, ["convert", str(SEA), "-o", str(Path(folder, name))])
        assert status == 0
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        return cost, size / 1e6, peak_megabytes()


def main():
    if not SEA.is_file():
        print("skipped: the sample files are not beside the checkout")
        return
    for name in ("sea.glb", "sea.tscn"):
        (cost, size, memory), (old_cost, old_size, old_memory) = now_and_in_release(partial(convert, name))
        show(name, cost, RELEASE, old_cost, TARGET)
        print(f"  processor time: {cost.processor:.1f} s against {old_cost.processor:.1f} s")
        print(f"  size: {size:.1f} MB against {old_size:.1f} MB, target under {MOST_MEGABYTES}")
        print(f"  peak memory: {memory:,.0f} MB against {old_memory:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
