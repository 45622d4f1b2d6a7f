"""One job for each world of each source."""

import glob
import sys
import zlib
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from ...decode import open_source
from ...decode.games import EXTENSIONS
from ...decode.places import around_place
from ...model import ImportOptions, Progress, Selection, Steps, WaterError, World, finish
from ...model.summary import all_lost
from ...storage.paths import safe_name, user_path
from ..arguments import as_flags, settings_of
from ..blenders import find_blender, needs_another_blender, running_blender


class Found(TypedDict, total=False):
    bodies: int
    warnings: list[dict[str, str]]
    skipped: list[dict[str, str]]


@dataclass
class Job:
    source: Path
    world: str = ""
    #: `waiting`, `converted`, `up to date`, `no water` or `failed`.
    status: str = "waiting"
    error: str = ""
    game: str = ""
    #: The converted file, then its preview if one is wanted.
    outputs: list[Path] = field(default_factory=list)
    #: What `convert` is given besides the source and the outputs.
    flags: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    #: The paths of the meshes and textures that the job looked for, and what finds the loose file of one.
    assets: list[str] = field(default_factory=list)
    find_asset: Callable[[str], Path | None] = lambda _: None
    found: Found = field(default_factory=lambda: Found())
    seconds: float = 0.0

    @property
    def title(self) -> str:
        return f"{self.source.name} {self.world}".strip()

    @property
    def output(self) -> Path | None:
        return self.outputs[0] if self.outputs and self.status != "no water" else None

    def as_json(self) -> dict[str, object]:
        return {
            "source": str(self.source),
            "world": self.world,
            "status": self.status,
            "error": self.error,
            "output": str(self.output) if self.output else None,
            "preview": next((str(path) for path in self.outputs[1:] if path.exists()), None),
            "command": self.command,
            "seconds": round(self.seconds, 2),
            **self.found,
        }


#: Whether an earlier batch wrote a file for a job, or for another one. None if that is not known.
Ownership = Callable[[Path, Job], bool | None]


def plan_jobs(arguments: Namespace, options: ImportOptions, is_for: Ownership) -> Steps[list[Job]]:
    # A job may run in another folder, on a farm.
    options = replace(
        options,
        data=_absolute(options.data),
        load_order=_absolute(options.load_order),
        masters=tuple(map(_absolute, options.masters)),
        cache=_absolute(options.cache),
    )
    sources = list(dict.fromkeys(source.absolute() for source in arguments.sources))
    jobs: list[Job] = []
    for index, source in enumerate(sources):
        yield Progress(index / len(sources), f"Listing {source.name}")
        jobs += _jobs_of(source, options)

    waiting = [job for job in jobs if job.status == "waiting"]
    if options.worlds and all(job.status == "no water" for job in jobs):
        raise WaterError(f"no source has a world named {' or '.join(map(repr, options.worlds))}")
    uses = Counter(_stem(job).casefold() for job in waiting)
    program = _program(arguments) if waiting else []
    # Unless worlds were asked for, a mod gives what it touches, as it does in `convert`.
    whole = options.whole_worlds and bool(options.worlds or options.place)
    for job in waiting:
        job.flags = as_flags(replace(options, worlds=(job.world,), whole_worlds=whole))
        job.flags += as_flags(settings_of(arguments))
        job.outputs = _outputs_of(job, arguments, uses[_stem(job).casefold()] > 1, is_for)
        job.command = [*program, str(job.source), "-o", str(job.output), *job.flags, "--skip-empty"]
        job.command += (f"--preview={path}" for path in job.outputs[1:])
    return jobs


def _absolute(typed: str) -> str:
    return typed and str(user_path(typed).absolute())


def _stem(job: Job) -> str:
    return f"{safe_name(job.source.stem if job.source.is_file() else job.source.name)}-{safe_name(job.world)}"


def _outputs_of(job: Job, arguments: Namespace, is_shared: bool, is_for: Ownership) -> list[Path]:
    """The paths that a job writes.

    A job keeps its name. A name that another job has, now or from an earlier batch, gets a number.
    """
    number = zlib.crc32(f"{job.source}/{job.world}".encode(errors="replace"))
    extensions = [arguments.format, *["png"] * arguments.preview]
    plain, numbered = (
        [arguments.output.absolute() / f"{stem}.{extension}" for extension in extensions]
        for stem in (_stem(job), f"{_stem(job)}-{number:08x}")
    )
    owned = [is_for(path, job) for path in plain]
    is_free = False not in owned and (owned[0] or not (is_shared or is_for(numbered[0], job)))
    return plain if is_free else numbered


def _jobs_of(path: Path, options: ImportOptions) -> list[Job]:
    try:
        with open_source(path, options) as source:
            chosen = finish(around_place(source, options))
            worlds = [world for world in source.worlds() if _is_wanted(world, chosen)]
            inputs = [path, *source.files()] if path.is_file() else source.files()
    except WaterError as error:
        # Mods of several games are no load order, so each stands alone.
        jobs = [job for file in _game_files_in(path) for job in _jobs_of(file, options)]
        is_mixed = len({job.game for job in jobs if job.game}) > 1
        return jobs if is_mixed else [Job(path, status="failed", error=str(error))]
    if worlds:
        finder = source.asset_finder()
        return [Job(path, one.name, game=source.game, inputs=inputs, find_asset=finder) for one in worlds]
    report = source.report
    found = Found(warnings=list(map(asdict, report.warnings)), skipped=list(map(asdict, report.skipped)))
    status, cause = ("failed", str(all_lost(report))) if report.skipped else ("no water", "")
    return [Job(path, status=status, error=cause, game=source.game, found=found)]


def _game_files_in(folder: Path) -> list[Path]:
    files = [Path(folder, name) for name in sorted(glob.glob("*", root_dir=folder), key=str.casefold)]  # noqa: PTH207
    return [file for file in files if file.suffix.lower() in EXTENSIONS and file.is_file()]


def _is_wanted(world: World, options: Selection) -> bool:
    if options.worlds:
        names = (world.name.casefold(), world.display_name.casefold())
        return any(wanted.strip().casefold() in names for wanted in options.worlds)
    return world.touched and any(world.holds.values())


def _program(arguments: Namespace) -> list[str]:
    if running_blender():
        blender = find_blender(arguments.blender) if arguments.blender else running_blender()
        return [blender, "--background", "--command", "water_import", "convert"]
    command = [sys.executable, "-m", "water_import", "convert"]
    if needs_another_blender(arguments) and (arguments.blender or not arguments.dry_run):
        command.append(f"--blender={find_blender(arguments.blender)}")
    return command
