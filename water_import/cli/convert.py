"""`convert`: one load order or install to one file."""

import json
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from ..decode.games import Paths
from ..geometry.viewpoint import Staging
from ..model import ImportOptions, Report, UsageError, WaterError
from ..model.output import OutputSettings
from ..model.summary import findings, headline
from ..storage.paths import check_extension
from ..storage.writing import Output, staged
from .arguments import FORMATS, options_of, settings_of
from .blenders import load_bpy, needs_another_blender, run_in_blender
from .stopping import exit_on_stop
from .terminal import Terminal


class Converted(NamedTuple):
    #: It lists only the water that the file holds.
    report: Report
    worlds_left_out: list[str]
    is_written: bool


def run(arguments: Namespace, terminal: Terminal) -> int:
    options, settings = options_of(arguments), settings_of(arguments)
    check_extension(arguments.output, FORMATS)
    if arguments.preview:
        _check_preview(arguments.preview, settings)
    if arguments.report:
        check_extension(arguments.report, ["json"])
    if needs_another_blender(arguments):
        return run_in_blender(arguments, terminal)
    with (
        staged(arguments.preview) if arguments.preview else nullcontext() as preview,
        staged(arguments.output) as output,
    ):
        converted = convert(arguments.sources, options, settings, output, preview, terminal)
    report = converted.report
    for note in output.notes:
        report.warn(note)
    if not (converted.is_written or arguments.skip_empty):
        terminal.conclude(report)
        raise WaterError("not written, since no water was found in what was chosen", output.path)
    _tell(converted, arguments, terminal)
    return terminal.conclude(report)


def _check_preview(path: Path, settings: OutputSettings) -> None:
    check_extension(path, ["png", "mp4"])
    if path.suffix.lower() == ".mp4":
        if not settings.loop:
            raise UsageError("a clip needs its length, such as --loop 12", path)
        if any(side % 2 for side in settings.preview_size):
            raise UsageError("a clip's --preview-size must be even numbers", path)


def _tell(converted: Converted, arguments: Namespace, terminal: Terminal) -> None:
    report, left_out, is_written = converted
    described = report.as_json() | {
        "output": str(arguments.output) if is_written else None,
        "worlds_left_out": left_out,
        "assets": sorted(report.assets),
    }
    if arguments.report:
        with staged(arguments.report) as output:
            output.file.write_text(json.dumps(described, indent=1))
    if arguments.json:
        terminal.json(described)
    else:
        outcome = headline(report) if is_written else "not written, since there is no water"
        terminal.result("\n".join([*findings(report), f"{arguments.output}: {outcome}"]))


def convert(
    sources: Paths,
    options: ImportOptions,
    settings: OutputSettings,
    output: Output,
    preview: Output | None,
    terminal: Terminal,
    staging: Staging | None = None,
) -> Converted:
    """Import the sources, and write the output and any preview. Without water, neither is written."""
    load_bpy()
    from ..blender.headless import Conversion

    conversion = Conversion(options, settings, output, preview, terminal.progress, staging)
    with exit_on_stop([one.file.parent for one in (output, preview) if one]):
        report, objects = terminal.watch(conversion.read(sources))
        if left_out := conversion.keep_what_is_held(report, objects):
            report.warn(f"the file holds one world, so choose with --world; left out: {', '.join(left_out)}")
        is_written = bool(report.bodies) or (conversion.format == ".blend" and _is_palette(report, options))
        if is_written:
            terminal.watch(conversion.write(report, objects))
    return Converted(report, left_out, is_written)


def _is_palette(report: Report, options: ImportOptions) -> bool:
    """Whether the source is a mod of water types alone, whose swatches are all the water it has."""
    is_narrowed = any((options.names, options.kinds, options.worlds, options.region, options.cells))
    return bool(report.looks) and not is_narrowed and not any(world.touched for world in report.worlds)
