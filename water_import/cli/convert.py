"""`convert`: one load order or install to one file."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..decode.games import Paths
from ..model import ImportOptions, Report
from ..model.files import staged
from ..model.summary import findings, headline
from .arguments import FORMATS, options_of
from .blenders import load_bpy, needs_another_blender, run_in_blender
from .outputs import check_extension
from .terminal import Terminal


def run(arguments: Namespace, terminal: Terminal) -> int:
    options = options_of(arguments)
    check_extension(arguments.output, FORMATS)
    if arguments.preview:
        check_extension(arguments.preview, ["png"])
    if needs_another_blender(arguments):
        return run_in_blender(arguments, terminal)
    report = convert(arguments.sources, options, arguments.output, arguments.preview, arguments, terminal)
    if arguments.json:
        terminal.json(report.as_json() | {"output": str(arguments.output)})
    else:
        terminal.result("\n".join([*findings(report), f"{arguments.output}: {headline(report)}"]))
    return terminal.conclude(report)


def convert(
    sources: Paths,
    options: ImportOptions,
    output: Path,
    preview: Path | None,
    arguments: Namespace,
    terminal: Terminal,
    **camera: Any,
) -> Report:
    load_bpy()
    from ..blender.headless import Shot, convert_steps

    shot = Shot(arguments.preview_size, arguments.samples, **camera)
    with ExitStack() as files:
        picture = files.enter_context(staged(preview)) if preview else None
        return terminal.watch(
            convert_steps(sources, options, files.enter_context(staged(output)), picture, shot)
        )
