"""`convert`: one load order or install to one file."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from ..decode.games import Paths
from ..geometry.viewpoint import Viewpoint
from ..model import ImportOptions, Report, UsageError
from ..model.summary import all_lost, findings, headline
from ..storage.writing import staged
from .arguments import FORMATS, options_of
from .blenders import load_bpy, needs_another_blender, run_in_blender
from .outputs import check_extension
from .stopping import exit_on_stop
from .terminal import Terminal


def run(arguments: Namespace, terminal: Terminal) -> int:
    options = options_of(arguments)
    check_extension(arguments.output, FORMATS)
    if arguments.preview:
        _check_preview(arguments)
    if needs_another_blender(arguments):
        return run_in_blender(arguments, terminal)
    report = convert(arguments.sources, options, arguments.output, arguments.preview, arguments, terminal)
    written = bool(report.bodies) or not arguments.skip_empty
    if arguments.json:
        terminal.json(report.as_json() | {"output": str(arguments.output) if written else None})
    else:
        outcome = headline(report) if written else "not written, since there is no water"
        terminal.result("\n".join([*findings(report), f"{arguments.output}: {outcome}"]))
    return terminal.conclude(report)


def _check_preview(arguments: Namespace) -> None:
    check_extension(arguments.preview, ["png", "mp4"])
    if arguments.preview.suffix.lower() == ".mp4":
        if not arguments.loop:
            raise UsageError("a clip needs its length, such as --loop 12", arguments.preview)
        if any(side % 2 for side in arguments.preview_size):
            raise UsageError("a clip's --preview-size must be even numbers", arguments.preview)


def convert(
    sources: Paths,
    options: ImportOptions,
    output: Path,
    preview: Path | None,
    arguments: Namespace,
    terminal: Terminal,
    view: Viewpoint | None = None,
) -> Report:
    load_bpy()
    from ..blender.headless import Shot, import_into_new_scene, output_steps

    with ExitStack() as stack:
        picture = stack.enter_context(staged(preview)) if preview else None
        file = stack.enter_context(staged(output))
        stack.enter_context(exit_on_stop([path.parent for path in (file, picture) if path]))
        report, objects = terminal.watch(import_into_new_scene(sources, options, file, picture))
        # Water types alone are worth a new file, but must not replace one that may hold the lost water.
        if report.skipped and not report.bodies and (output.exists() or not report.looks):
            terminal.conclude(report)
            raise all_lost(report)
        if report.bodies or not getattr(arguments, "skip_empty", False):
            shot = Shot(
                arguments.preview_size,
                arguments.samples,
                view or arguments.view,
                arguments.time,
                arguments.loop,
                terminal.progress,
            )
            simplify = getattr(arguments, "simplify", True)
            terminal.watch(output_steps(report, objects, options, file, picture, shot, simplify))
    return report
