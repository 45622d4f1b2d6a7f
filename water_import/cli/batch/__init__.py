"""`batch`: many sources and worlds, each converted by an ordinary command in a process of its own."""

import json
import os
import re
import shlex
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from ...model import Notice
from ...model.report import JSON_SCHEMA
from ..arguments import options_of
from ..inspect import table
from ..terminal import DAMAGED, DONE, FAILED, Terminal
from .jobs import Job, plan_jobs
from .receipts import REPORT_NAME, Receipts
from .running import run_jobs


def run(arguments: Namespace, terminal: Terminal) -> int:
    receipts = Receipts(arguments.output)
    jobs = terminal.watch(plan_jobs(arguments, options_of(arguments), receipts.is_for))
    terminal.watch(receipts.review(jobs, arguments.overwrite))
    waiting = [job for job in jobs if job.status == "waiting"]
    if arguments.dry_run:
        for job in jobs:
            if job.status == "waiting" and os.name == "nt" and re.search('["%!$`]', job.world):
                job.status, job.error = "failed", "No quoting keeps this name plain text in Windows' shells"
            if job.status == "waiting":
                terminal.result(" ".join(map(_quoted, job.command)))
            else:
                terminal.message(f"{job.title}: {job.status}. {job.error}".strip(". "))
    else:
        with receipts.staged_report() as report_file:
            run_jobs(waiting, arguments.jobs, receipts, terminal)
            report = {"schema": JSON_SCHEMA, "jobs": [job.as_json() for job in jobs]}
            report_file.file.write_text(json.dumps(report, indent=1))
        if report_file.path.name != REPORT_NAME:
            terminal.message(f"Warning: {REPORT_NAME} is not ours, so the report is {report_file.path.name}")
        for job in jobs:
            terminal.problems(
                [f"Warning: {job.title}: {Notice(**notice)}" for notice in job.found.get("warnings", ())]
                + [f"Skipped: {job.title}: {Notice(**notice)}" for notice in job.found.get("skipped", ())]
            )
        if arguments.json:
            terminal.json(report)
        else:
            terminal.result(_summary(jobs))
    if any(job.status == "failed" for job in jobs):
        return FAILED
    return DAMAGED if any(job.found.get("skipped") for job in jobs) else DONE


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    # Unlike `subprocess.list2cmdline`, this also quotes what cmd.exe acts on, such as &.
    return word if re.fullmatch(r"[\w.:=/\\-]+", word) else '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'


def _summary(jobs: Sequence[Job]) -> str:
    rows = [
        (
            job.source.name,
            job.world,
            job.status,
            str(job.found.get("bodies", "")),
            str(len(job.found.get("warnings", ())) + len(job.found.get("skipped", ())) or ""),
            f"{job.seconds:.1f}" if job.seconds else "",
            job.error or (job.output.name if job.output else ""),
        )
        for job in jobs
    ]
    totals = ", ".join(f"{count} {status}" for status, count in Counter(job.status for job in jobs).items())
    heading = ("Source", "World", "Result", "Bodies", "Warnings", "Seconds", "Output")
    return f"{table([heading, *rows])}\n\n{totals}"
