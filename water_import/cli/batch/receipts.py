"""What a batch remembers of its outputs: which files are its own, and what each was made from."""

import glob
import json
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import TypedDict

from ...storage.writing import staged
from .jobs import Found, Job

REPORT_NAME = "water-import-report.json"


class _Receipt(TypedDict, total=False):
    #: The source and the world.
    job: list[str]
    #: None for a job that found nothing to write.
    content: str | None
    made_from: str
    found: Found
    #: The job is running, or was killed, so whatever file is there is its own.
    started: bool
    making: str


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _fingerprint(job: Job) -> str:
    stamps = [(str(path), _stamp(path)) for path in job.inputs]
    return sha256(json.dumps([job.flags, stamps]).encode()).hexdigest()


def _content(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


class Receipts:
    def __init__(self, output_folder: Path) -> None:
        self.folder = output_folder / ".water-import"
        # The first release's receipts do not name their job, but its report does.
        self._reported: dict[str, list[str]] = {}
        with suppress(OSError, LookupError, TypeError, ValueError):
            for job in json.loads((output_folder / REPORT_NAME).read_bytes())["jobs"]:
                if job["status"] in ("converted", "up to date"):
                    self._reported[Path(job["output"]).name] = [job["source"], job["world"]]

    def is_for(self, output: Path, job: Job) -> bool | None:
        """Whether a batch made a file for this job or for another. None if that is not known."""
        receipt = self._read(output) if output.exists() else {}
        owner = receipt.get("job", self._reported.get(output.name)) if receipt else None
        return (Path(owner[0]).resolve(), owner[1]) == (job.source.resolve(), job.world) if owner else None

    def review(self, job: Job, overwrite: bool) -> None:
        """Settle a job that need not run, or must not."""
        stale, fingerprint = False, _fingerprint(job)
        for output in job.outputs:
            receipt = self._read(output)
            is_intact = receipt.get("content", "") == _content(output)
            if is_intact and receipt.get("made_from") == fingerprint:
                continue
            stale = True
            if overwrite or not output.exists():
                continue
            if not (is_intact or receipt.get("started")):
                cause = "was changed since a batch wrote it" if receipt else "was not written by a batch"
            elif not self.is_for(output, job):
                cause = "was made by an earlier batch, perhaps from another source"
            else:
                continue
            job.status, job.error = "failed", f"{output.name} {cause}; --overwrite replaces it"
        if not stale:
            job.found = self._read(job.outputs[0]).get("found", {})
            job.status = "up to date" if job.found.get("bodies") else "no water"

    def start(self, job: Job) -> None:
        """Claim the names first: if we are killed as a file appears, it is still known to be ours."""
        claim = _Receipt(job=[str(job.source), job.world], started=True, making=_fingerprint(job))
        for output in job.outputs:
            for leftover in output.parent.glob(f".{glob.escape(output.name)}.*.part"):
                leftover.unlink(missing_ok=True)
            self._write(output, self._read(output) | claim)

    def end(self, job: Job) -> None:
        for output in job.outputs:
            receipt = self._read(output)
            made_from = receipt.pop("making", "")
            receipt.pop("started", None)
            if job.status != "failed":
                # Without water nothing was written, and a file that is there has not become ours.
                content = _content(output) if job.status == "converted" else receipt.get("content")
                receipt |= {"content": content, "made_from": made_from, "found": job.found}
            self._write(output, receipt)

    def _read(self, output: Path) -> _Receipt:
        try:
            return _Receipt(**json.loads((self.folder / f"{output.name}.receipt").read_bytes()))
        except (OSError, TypeError, ValueError):
            return {}

    def _write(self, output: Path, receipt: _Receipt) -> None:
        with staged(self.folder / f"{output.name}.receipt") as file:
            file.write_text(json.dumps(receipt))
