"""Fuzz one parser with atheris: `PYTHONPATH=tests python -m fuzz TARGET FOLDER`.

FOLDER keeps the corpus, and the input and traceback of each distinct fault. A run goes on after a fault.
"""

import argparse
import math
import os
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

from water_import.model import WaterError

from . import TARGETS, target

MOST_SECONDS, MOST_MEGABYTES = 10, 2048
#: Under atheris memory grows by some 50 KB an input, and without it not at all. So each round is a process.
ROUND_SECONDS = 100


def instrument_decoders():
    # This package has imported part of ours already, so every function is instrumented where it stands.
    for name, module in list(sys.modules.items()):
        if name.startswith("water_import.decode."):
            for function in functions_of(module, name):
                atheris.instrument_func(function)


def functions_of(owner, module_name):
    for member in list(vars(owner).values()):
        member = getattr(member, "fget", None) or getattr(member, "func", None) or member
        member = getattr(member, "__func__", None) or getattr(member, "__wrapped__", member)
        if getattr(member, "__module__", None) == module_name:
            if isinstance(member, type):
                yield from functions_of(member, module_name)
            elif hasattr(member, "__code__"):
                yield member


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="of processor time")
    arguments = parser.parse_args()
    chosen, corpus = target(arguments.target), arguments.folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    scratch = tempfile.TemporaryDirectory()
    os.environ["HOME"] = os.environ["XDG_CACHE_HOME"] = scratch.name
    seeds = chosen.seeds()
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_bytes(seed)
        chosen.run(seed, Path(scratch.name))
    instrument_decoders()
    warnings.simplefilter("error")
    longest = 2 * max(map(len, seeds)) + 256
    statuses = []
    for _ in range(math.ceil(arguments.seconds / ROUND_SECONDS)):
        if not os.fork():
            fuzz_a_round(chosen, arguments.folder, Path(scratch.name), longest)
        statuses.append(os.wait()[1])
    sys.exit(any(statuses))


def fuzz_a_round(chosen, folder, scratch, longest):
    faults, runs = set(), 0

    def attempt(data):
        nonlocal runs
        runs, start = runs + 1, time.process_time()
        try:
            with suppress(WaterError):
                chosen.run(data, scratch)
            assert time.process_time() - start < MOST_SECONDS, "too slow"
        except Exception as error:  # noqa: BLE001
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            fault = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if fault not in faults:
                faults.add(fault)
                (folder / f"{fault}.input").write_bytes(data)
                (folder / f"{fault}.txt").write_text(traceback.format_exc())
        if time.process_time() > ROUND_SECONDS:
            os.write(1, f"{chosen.__name__}: {runs} inputs, faults: {sorted(faults)}\n".encode())
            os._exit(bool(faults))

    limits = [f"-rss_limit_mb={MOST_MEGABYTES}", f"-max_len={longest}", "-timeout=600"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), f"-artifact_prefix={folder}/", *limits], attempt)
    atheris.Fuzz()


main()
