"""`batch`: many sources and worlds, each converted by an ordinary command in a process of its own."""

import json
import os
import shlex
import subprocess
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from ...model.files import staged
from ...model.report import JSON_SCHEMA
from ..arguments import options_of
from ..inspect import table
from ..terminal import DAMAGED, DONE, FAILED, Terminal
from .jobs import Job, plan_jobs
from .receipts import Receipts
from .running import run_jobs

REPORT_NAME = "water-import-report.json"


def run(arguments: Namespace, terminal: Terminal) -> int:
    jobs = terminal.watch(plan_jobs(arguments, options_of(arguments)))
    receipts = Receipts(arguments.output)
    for job in jobs:
        if job.status == "waiting":
            receipts.review(job, arguments.overwrite)
    waiting = [job for job in jobs if job.status == "waiting"]
    if arguments.dry_run:
        for job in jobs:
            if job.status == "waiting":
                terminal.result((subprocess.list2cmdline if os.name == "nt" else shlex.join)(job.command))
            else:
                terminal.message(f"{job.title}: {job.status}. {job.error}".strip(". "))
    else:
        with staged(arguments.output / REPORT_NAME) as report_file:
            run_jobs(waiting, arguments.jobs, receipts, terminal)
            report = {"schema": JSON_SCHEMA, "jobs": [job.as_json() for job in jobs]}
            report_file.write_text(json.dumps(report, indent=1))
        if arguments.json:
            terminal.json(report)
        else:
            terminal.result(_summary(jobs))
    if any(job.status == "failed" for job in jobs):
        return FAILED
    return DAMAGED if any(job.found.get("skipped") for job in jobs) else DONE


def _summary(jobs: Sequence[Job]) -> str:
    rows = [
        (
            job.source.name,
            job.world,
            job.status,
            str(job.found.get("bodies", "")),
            f"{job.seconds:.1f}" if job.seconds else "",
            job.error or (job.output.name if job.output else ""),
        )
        for job in jobs
    ]
    totals = ", ".join(f"{count} {status}" for status, count in Counter(job.status for job in jobs).items())
    return f"{table([('Source', 'World', 'Result', 'Bodies', 'Seconds', 'Output'), *rows])}\n\n{totals}"
