"""Run jobs side by side, and go on after any failure."""

import json
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event

from ...model import Progress
from ..stopping import child_environment
from ..terminal import DAMAGED, DONE, Terminal
from .jobs import Job
from .receipts import Receipts


def run_jobs(jobs: Sequence[Job], at_once: int, receipts: Receipts, terminal: Terminal) -> None:
    processes: list[subprocess.Popen[str]] = []
    stopping = Event()

    def run(job: Job) -> Job:
        receipts.start(job)
        started = time.monotonic()
        report = Path(environment["TMPDIR"], f"{id(job)}.json")
        with subprocess.Popen(
            [*job.command, f"--report={report}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            encoding="utf-8",
            errors="replace",
        ) as process:
            processes.append(process)
            if stopping.is_set():
                process.terminate()
            _, messages = process.communicate()
        job.seconds = time.monotonic() - started
        _conclude(job, process.returncode, report, messages)
        # A job that was stopped by a signal may have written its file at the last moment.
        if 0 <= process.returncode <= DAMAGED and not stopping.is_set():
            receipts.end(job)
        return job

    with child_environment() as environment, ThreadPoolExecutor(at_once) as pool:
        try:
            terminal.progress(Progress(0, f"Converting {len(jobs)}"))
            for done, future in enumerate(as_completed([pool.submit(run, job) for job in jobs]), 1):
                job = future.result()
                terminal.message(f"{done}/{len(jobs)} {job.title}: {job.status}")
                terminal.progress(Progress(done / len(jobs), f"Converting {len(jobs)}"))
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.terminate()


def _conclude(job: Job, status: int, report_file: Path, messages: str) -> None:
    if status in (DONE, DAMAGED) and report_file.exists():
        report = json.loads(report_file.read_bytes())
        job.assets = report["assets"]
        job.status = "converted" if report["output"] else "no water"
        job.found = {
            "bodies": len(report["bodies"]),
            "warnings": report["warnings"],
            "skipped": report["skipped"],
        }
    else:
        errors = [
            line.removeprefix("Error: ") for line in messages.splitlines() if line.startswith("Error: ")
        ]
        job.status, job.error = "failed", errors[-1] if errors else f"stopped with status {status}"
