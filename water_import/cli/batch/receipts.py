"""What a batch remembers of its outputs: which files are its own, and what each was made from."""

import glob
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

from ...model import Progress, Steps
from ...storage.writing import NOTES_FOLDER, Output, Written, digest_of, staged
from .jobs import Found, Job

REPORT_NAME = "water-import-report.json"
#: A game's archives take minutes to read, so one this large is read again only when its size or dates change.
_LARGE_BYTES = 256 << 20


class _Receipt(TypedDict, total=False):
    #: The source and the world.
    job: list[str]
    #: None for a job that found nothing to write.
    content: str | None
    made_from: str
    assets: list[str]
    found: Found
    #: The job is running, or was killed, so whatever file is there is its own.
    started: bool


def _read_object(path: Path) -> dict:
    """Read a JSON object. It is empty if the file is missing or damaged, which only costs some work."""
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _write_object(path: Path, content: object) -> None:
    with staged(path) as output:
        output.file.write_text(json.dumps(content))


class Receipts:
    def __init__(self, output_folder: Path) -> None:
        self._folder, self._report = output_folder / NOTES_FOLDER, output_folder / REPORT_NAME
        self._digests: dict[Path, str | None] = {}
        self._large = _read_object(self._folder / "inputs.json")
        # The first release's receipts do not name their job, but its report does.
        self._reported: dict[str, list[str]] = {}
        with suppress(LookupError, TypeError):
            for job in _read_object(self._report)["jobs"]:
                if job["status"] in ("converted", "up to date"):
                    self._reported[Path(job["output"]).name] = [job["source"], job["world"]]

    def staged_report(self) -> AbstractContextManager[Output]:
        if self._large:
            _write_object(self._folder / "inputs.json", self._large)
        # Earlier releases kept no checksum of their report.
        is_earlier = not Written(self._report).digests and {*_read_object(self._report)} == {"schema", "jobs"}
        return staged(self._report, is_named=is_earlier)

    def is_for(self, output: Path, job: Job) -> bool | None:
        """Whether a batch made a file for this job or for another. None if that is not known."""
        receipt = self._read(output) if output.exists() else {}
        owner = receipt.get("job", self._reported.get(output.name)) if receipt else None
        return (Path(owner[0]).resolve(), owner[1]) == (job.source.resolve(), job.world) if owner else None

    def review(self, jobs: Sequence[Job], overwrite: bool) -> Steps[None]:
        """Settle the jobs that need not run, or must not."""
        waiting = [job for job in jobs if job.status == "waiting"]
        inputs = list(dict.fromkeys(path for job in waiting for path in job.inputs))
        for done, path in enumerate(inputs):
            yield Progress(done / len(inputs), f"Checking {path.name}")
            self._digest(path)
        for job in waiting:
            receipt = self._read(job.outputs[0])
            fingerprint = self._fingerprint(job, receipt.get("assets", ()))
            if all(self._is_fresh(output, fingerprint) for output in job.outputs):
                job.found = receipt.get("found", {})
                job.status = "up to date" if job.found.get("bodies") else "no water"
            elif not overwrite and (cause := next(self._obstacles(job), "")):
                job.status, job.error = "failed", f"{cause}; --overwrite replaces it"

    def _is_fresh(self, output: Path, fingerprint: str) -> bool:
        receipt, written = self._read(output), Written(output)
        is_same = (receipt.get("made_from"), receipt.get("content", "")) == (fingerprint, digest_of(output))
        return is_same and not written.missing() and not written.edited()

    def _obstacles(self, job: Job) -> Iterator[str]:
        """Why the files that are there may not be replaced."""
        for output in job.outputs:
            receipt = self._read(output)
            yield from (f"{name} was changed since a batch wrote it" for name in Written(output).edited())
            if not output.exists():
                continue
            if receipt.get("content") != digest_of(output) and not receipt.get("started"):
                cause = "was changed since a batch wrote it" if receipt else "was not written by a batch"
                yield f"{output.name} {cause}"
            elif not self.is_for(output, job):
                yield f"{output.name} was made by an earlier batch, perhaps from another source"

    def _fingerprint(self, job: Job, assets: Iterable[str]) -> str:
        paths = [*job.inputs, *filter(None, map(job.find_asset, assets))]
        contents = [(path.name, self._digest(path)) for path in paths]
        return sha256(json.dumps([job.flags, contents]).encode()).hexdigest()

    def _digest(self, path: Path) -> str | None:
        """An input's digest, as it was when this batch first looked. None if it cannot be read."""
        if path not in self._digests:
            try:
                self._digests[path] = self._read_digest(path)
            except OSError:
                self._digests[path] = None
        return self._digests[path]

    def _read_digest(self, path: Path) -> str | None:
        status = path.stat()
        if status.st_size < _LARGE_BYTES:
            return digest_of(path)
        key = f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if key not in self._large:
            self._large[key] = digest_of(path)
        return self._large[key]

    def start(self, job: Job) -> None:
        """Claim a job's names before it runs, so that a file is known to be ours even if we are killed."""
        for output in job.outputs:
            for leftover in output.parent.glob(f".{glob.escape(output.name)}.*.part"):
                leftover.unlink(missing_ok=True)
            # A job with edited files starts only under --overwrite.
            Written(output).give_up_edits()
            self._write(output, self._read(output) | _Receipt(job=[str(job.source), job.world], started=True))

    def end(self, job: Job) -> None:
        for output in job.outputs:
            receipt = self._read(output)
            receipt.pop("started", None)
            if job.status != "failed":
                # Without water nothing was written, and a file that is there has not become ours.
                content = digest_of(output) if job.status == "converted" else receipt.get("content")
                made_from = self._fingerprint(job, job.assets)
                receipt |= {
                    "content": content,
                    "made_from": made_from,
                    "assets": job.assets,
                    "found": job.found,
                }
            self._write(output, receipt)

    def _read(self, output: Path) -> _Receipt:
        return _Receipt(**_read_object(self._folder / f"{output.name}.receipt"))

    def _write(self, output: Path, receipt: _Receipt) -> None:
        _write_object(self._folder / f"{output.name}.receipt", receipt)
