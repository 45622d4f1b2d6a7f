"""What a batch remembers of its outputs: which files are its own, and what each was made from."""

import glob
import json
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from ...model.files import staged
from .jobs import Job


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _fingerprint(job: Job) -> str:
    stamps = [(str(path), _stamp(path)) for path in job.inputs]
    return sha256(json.dumps([job.arguments[3:], stamps]).encode()).hexdigest()


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


class Receipts:
    def __init__(self, output_folder: Path) -> None:
        self.folder = output_folder / ".water-import"

    def review(self, job: Job, overwrite: bool) -> None:
        """Settle a job that need not run, or must not."""
        assert job.output
        receipt = self._read(job.output)
        if not job.output.exists():
            return
        ours = job.output.is_file() and receipt.get("content") == _content(job.output)
        if ours and receipt.get("made_from") == _fingerprint(job):
            job.status, job.found = "up to date", receipt.get("found", {})
        elif not (ours or overwrite or receipt.get("started")):
            cause = "was changed since a batch wrote it" if receipt else "was not written by a batch"
            job.status, job.error = "failed", f"{job.output.name} {cause}; --overwrite replaces it"

    def start(self, job: Job) -> None:
        """Claim the name first: if we are killed as the file appears, it is still known to be ours."""
        assert job.output
        for leftover in job.output.parent.glob(f".{glob.escape(job.output.name)}.*.part"):
            leftover.unlink(missing_ok=True)
        self._write(job.output, {**self._read(job.output), "started": True, "making": _fingerprint(job)})

    def end(self, job: Job) -> None:
        assert job.output
        receipt = self._read(job.output)
        made_from = receipt.pop("making", "")
        if job.status == "converted":
            receipt = {"content": _content(job.output), "made_from": made_from, "found": job.found}
        self._write(job.output, {key: value for key, value in receipt.items() if key != "started"})

    def _read(self, output: Path) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / f"{output.name}.receipt").read_text()))
        except (OSError, TypeError, ValueError):
            return {}

    def _write(self, output: Path, receipt: dict[str, Any]) -> None:
        with staged(self.folder / f"{output.name}.receipt") as file:
            file.write_text(json.dumps(receipt))
