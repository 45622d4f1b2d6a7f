"""One job for each world of each source."""

import sys
import zlib
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...decode import open_source
from ...model import ImportOptions, Progress, Steps, WaterError, World
from ..arguments import as_flags
from ..blenders import find_blender, needs_another_blender, running_blender, this_blender
from ..outputs import safe_name


@dataclass
class Job:
    source: Path
    world: str = ""
    #: `waiting`, `converted`, `up to date`, `no water` or `failed`.
    status: str = "waiting"
    error: str = ""
    output: Path | None = None
    #: What `convert` is given, without the program that runs it.
    arguments: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    #: The count of bodies, the warnings and the skipped records.
    found: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def title(self) -> str:
        return f"{self.source.name} {self.world}".strip()

    def as_json(self) -> dict[str, Any]:
        return {
            "source": str(self.source),
            "world": self.world,
            "status": self.status,
            "error": self.error,
            "output": str(self.output) if self.output else None,
            "command": self.command,
            "seconds": round(self.seconds, 2),
            **self.found,
        }


def plan_jobs(arguments: Namespace, options: ImportOptions) -> Steps[list[Job]]:
    # A job may run in another folder, on a farm.
    places: dict[str, Any] = {name: getattr(options, name) for name in ("data", "load_order", "cache")}
    places = {name: Path(place).absolute() for name, place in places.items() if place}
    options = replace(options, **places)
    sources = list(dict.fromkeys(source.absolute() for source in arguments.sources))
    jobs: list[Job] = []
    for index, source in enumerate(sources):
        yield Progress(index / len(sources), f"Listing {source.name}")
        jobs += _jobs_of(source, options)

    waiting = [job for job in jobs if job.status == "waiting"]
    if options.worlds and all(job.status == "no water" for job in jobs):
        raise WaterError(f"no source has a world named {' or '.join(map(repr, options.worlds))}")
    uses = Counter(_stem(job).casefold() for job in waiting)
    program = _program(arguments)
    for job in waiting:
        stem = _stem(job)
        if uses[stem.casefold()] > 1:
            stem += f"-{zlib.crc32(f'{job.source}/{job.world}'.encode(errors='replace')):08x}"
        job.output = arguments.output.absolute() / f"{stem}.{arguments.format}"
        # Unless worlds were asked for, a mod gives what it touches, as it does in `convert`.
        whole = options.whole_worlds and bool(options.worlds)
        flags = as_flags(replace(options, worlds=(job.world,), whole_worlds=whole))
        job.arguments = [str(job.source), "-o", str(job.output), *flags]
        job.command = [*program, *job.arguments]
    return jobs


def _stem(job: Job) -> str:
    return f"{safe_name(job.source.stem if job.source.is_file() else job.source.name)}-{safe_name(job.world)}"


def _jobs_of(path: Path, options: ImportOptions) -> list[Job]:
    try:
        with open_source(path, options) as source:
            worlds = [world for world in source.worlds() if _is_wanted(world, options)]
            inputs = [path, *source.files()] if path.is_file() else source.files()
    except WaterError as error:
        return [Job(path, status="failed", error=str(error))]
    return [Job(path, world.name, inputs=inputs) for world in worlds] or [Job(path, status="no water")]


def _is_wanted(world: World, options: ImportOptions) -> bool:
    if options.worlds:
        names = (world.name.casefold(), world.display_name.casefold())
        return any(wanted.strip().casefold() in names for wanted in options.worlds)
    return world.touched and any(world.holds.values())


def _program(arguments: Namespace) -> list[str]:
    if running_blender():
        blender = [find_blender(arguments.blender)] if arguments.blender else this_blender()
        return [*blender, "--background", "--command", "water_import", "convert"]
    command = [sys.executable, "-m", "water_import", "convert"]
    if needs_another_blender(arguments) and (arguments.blender or not arguments.dry_run):
        command.append(f"--blender={find_blender(arguments.blender)}")
    return command
