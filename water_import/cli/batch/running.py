"""Run jobs side by side, and go on after any failure."""

import json
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from ...model import Progress
from ..terminal import DAMAGED, DONE, Terminal
from .jobs import Job
from .receipts import Receipts


def run_jobs(jobs: Sequence[Job], at_once: int, receipts: Receipts, terminal: Terminal) -> None:
    processes: list[subprocess.Popen[str]] = []

    def run(job: Job) -> Job:
        receipts.start(job)
        started = time.monotonic()
        with subprocess.Popen(
            [*job.command, "--json"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            processes.append(process)
            results, messages = process.communicate()
        job.seconds = time.monotonic() - started
        _conclude(job, process.returncode, results, messages)
        # A job that was stopped by a signal may have written its file at the last moment.
        if 0 <= process.returncode <= DAMAGED:
            receipts.end(job)
        return job

    with ThreadPoolExecutor(at_once) as pool:
        try:
            terminal.progress(Progress(0, f"Converting {len(jobs)}"))
            for done, future in enumerate(as_completed([pool.submit(run, job) for job in jobs]), 1):
                job = future.result()
                terminal.message(f"{done}/{len(jobs)} {job.title}: {job.status}")
                terminal.progress(Progress(done / len(jobs), f"Converting {len(jobs)}"))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.terminate()


def _conclude(job: Job, status: int, results: str, messages: str) -> None:
    # A Blender executable prints its name before the report, and a farewell after it.
    start = results.find("{\n")
    if status in (DONE, DAMAGED) and start >= 0:
        report = json.JSONDecoder().raw_decode(results, start)[0]
        job.status = "converted"
        job.found = {"bodies": len(report["bodies"]), **{key: report[key] for key in ("warnings", "skipped")}}
    else:
        errors = [
            line.removeprefix("Error: ") for line in messages.splitlines() if line.startswith("Error: ")
        ]
        job.status, job.error = "failed", errors[-1] if errors else f"stopped with status {status}"
