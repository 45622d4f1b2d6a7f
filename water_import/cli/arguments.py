"""The command line's grammar. Import options and output settings come from their one declaration."""

import argparse
import glob
import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..decode.games import GAME_TITLES, KINDS_OF_FILE, OPTIONS, either
from ..model import ImportOptions, Setting
from ..model.options import check_option, flag_of
from ..model.output import OutputSettings
from ..model.settings import declared_settings
from ..storage.paths import user_path

FORMATS = ("blend", "glb", "usdc", "fbx", "obj", "tscn")
_SETTINGS = declared_settings(OutputSettings)
_SCIENTIFIC = re.compile(r"-(\d+\.|[\d.]+e[-+]?\d+)", re.IGNORECASE)

_EXAMPLES = {
    "inspect": (
        'water-import inspect "Fallout 4" --list',
        "water-import inspect MyMod.esp --map water.png",
        'water-import inspect "Riders Republic" --check',
    ),
    "convert": (
        "water-import convert MyMod.esp -o sea.blend --preview sea.png",
        "water-import convert MyMod.esp -o sea.blend --time 17:40 --loop 12 --preview sunset.mp4",
        'water-import convert "Fallout 4" --world Commonwealth --cells 5 -12 14 -3 -o harbour.glb',
        'water-import convert "Riders Republic" --region -900 200 100 1200 --kind lake -o lakes.usdc',
    ),
    "batch": (
        "water-import batch mods/*.esp -o converted --format glb --jobs 4",
        'water-import batch "Skyrim Special Edition" -o converted --dry-run',
    ),
    "demo": ("water-import demo", "water-import demo pictures --preview-size 1920 1080 --samples 64"),
}
_STATUS = "exit status: 0 done, 1 failed, 2 wrong usage, 3 done but damaged records were left out"


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="water-import",
        description=textwrap.fill(f"Bring water into Blender from {either([*GAME_TITLES.values()])}."),
        epilog=_epilog([examples[0] for examples in _EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=text,
            description=text,
            usage=f"water-import {name} {'[FOLDER]' if name == 'demo' else 'SOURCE...'}"
            f"{ {'convert': ' -o OUT', 'batch': ' -o FOLDER'}.get(name, '') } [options]",
            epilog=_epilog(_EXAMPLES[name]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    _inspect(command("inspect", "tell what water there is; needs no Blender"))
    _convert(command("convert", "write a .blend, .glb, .usdc, .fbx, .obj or Godot's .tscn"))
    _batch(command("batch", "convert many sources, one file for each world"))
    _demo(command("demo", "convert and render the bundled samples"))
    # Before Python 3.14, argparse takes -1e3 for a flag, unless a space comes first.
    arguments = parser.parse_args([f" {word}" if _SCIENTIFIC.fullmatch(word) else word for word in argv])
    arguments.argv = list(argv)
    if "sources" in arguments:
        arguments.sources = [path for typed in arguments.sources for path in _expanded(typed)]
    return arguments


def _expanded(typed: Path) -> list[Path]:
    """Windows leaves * and ? to the program. Brackets, which are common in the names of mods, stay text."""
    found = [] if os.path.lexists(typed) else glob.glob(str(typed).replace("[", "[[]"))  # noqa: PTH207
    return [Path(path) for path in sorted(found, key=str.casefold)] or [typed]


def _epilog(examples: Sequence[str]) -> str:
    return "examples:\n" + "".join(f"  {example}\n" for example in examples) + f"\n{_STATUS}"


def _inspect(parser: argparse.ArgumentParser) -> None:
    _add_sources(parser)
    parser.add_argument("--list", action="store_true", help="only list the worlds and what each holds")
    parser.add_argument("--map", type=user_path, metavar="MAP.png", help="draw the water from above")
    parser.add_argument("--check", action="store_true", help="compare the install with published figures")
    _add_options(parser)


def _convert(parser: argparse.ArgumentParser) -> None:
    _add_sources(parser)
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, metavar="OUT", help="the file to write"
    )
    parser.add_argument(
        "--preview", type=user_path, metavar="VIEW.png", help="also render a picture, or with --loop an .mp4"
    )
    parser.add_argument("--skip-empty", action="store_true", help="end with status 0 if no water is found")
    parser.add_argument("--report", type=user_path, metavar="REPORT.json", help="also write the JSON here")
    _add_settings(parser, "Shot", "Clip", "Preview", "Export")
    _add_options(parser)


def _batch(parser: argparse.ArgumentParser) -> None:
    _add_sources(parser)
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, metavar="FOLDER", help="where to write"
    )
    parser.add_argument(
        "--format", type=lambda text: text.lower().lstrip("."), choices=FORMATS, default="blend"
    )
    parser.add_argument(
        "--jobs",
        type=_positive,
        default=min(os.cpu_count() or 1, 4),
        metavar="N",
        help="how many conversions run at once",
    )
    parser.add_argument("--dry-run", action="store_true", help="print each job's command, and run none")
    parser.add_argument("--overwrite", action="store_true", help="replace files that no batch wrote")
    parser.add_argument("--preview", action="store_true", help="also render a picture beside each file")
    _add_settings(parser, "Shot", "Preview", "Export")
    _add_options(parser)


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=user_path, default=Path("water-demo"), metavar="FOLDER")
    _add_settings(parser, "Preview")


def _add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        type=user_path,
        metavar="SOURCE",
        help=f"a game folder, {KINDS_OF_FILE}",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def _add_settings(parser: argparse.ArgumentParser, *panels: str) -> None:
    parser.add_argument("--blender", metavar="PATH", help="the Blender to run, in place of the bpy module")
    _add_flags(parser, {name: one for name, one in _SETTINGS.items() if one.panel in panels})


def _add_options(parser: argparse.ArgumentParser) -> None:
    _add_flags(parser, OPTIONS)


def _add_flags(parser: argparse.ArgumentParser, declared: Mapping[str, Setting]) -> None:
    titles = dict.fromkeys(option.panel for option in declared.values())
    groups = {title: parser.add_argument_group(title, argument_default=argparse.SUPPRESS) for title in titles}
    for name, option in declared.items():
        add = partial(groups[option.panel].add_argument, flag_of(name, option), dest=name, help=option.help)
        if isinstance(option.default, bool):
            add(action=argparse.BooleanOptionalAction if option.default else "store_true")
            continue
        listed = f": {', '.join(option.choices)}" if option.choices and option.metavar else ""
        add(
            action="append" if option.default == () else "store",
            type=_reader_of(option),
            nargs=len(option.metavar) if isinstance(option.metavar, tuple) else None,
            metavar=option.metavar or None,
            choices=option.choices or None,
            help=option.help + listed,
        )


def _reader_of(option: Setting) -> Callable[[str], object]:
    if isinstance(option.default, str) or option.default == ():
        return str.lower if option.choices else str
    if option.metavar == "HOUR":
        return _hour
    return type(option.default) if isinstance(option.default, int | float) else option.number


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 16384:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 16384")
    return int(text)


def _hour(text: str) -> float:
    clock = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text.strip())
    with suppress(ValueError):
        return int(clock[1]) + int(clock[2]) / 60 if clock else float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not an hour, such as 17.5 or 17:30")


def options_of(arguments: argparse.Namespace) -> ImportOptions:
    return ImportOptions(**_given(arguments, OPTIONS))


def settings_of(arguments: argparse.Namespace) -> OutputSettings:
    given = _given(arguments, _SETTINGS)
    for name, value in given.items():
        check_option(_SETTINGS[name], value)
    return OutputSettings(**given)


def _given(arguments: argparse.Namespace, declared: Mapping[str, Setting]) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if name in declared}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}


def as_flags(values: ImportOptions | OutputSettings) -> list[str]:
    """The flags that give these values. Text is joined to its flag, so that a leading dash is no flag."""
    flags = []
    for name, option in (OPTIONS if isinstance(values, ImportOptions) else _SETTINGS).items():
        value, flag = getattr(values, name), flag_of(name, option)
        if value == option.default:
            continue
        if isinstance(value, bool):
            flags.append(flag if value else f"--no-{flag[2:]}")
        elif isinstance(option.metavar, tuple):
            flags += [flag, *(f"{item:f}" if isinstance(item, float) else str(item) for item in value)]
        else:
            flags += [f"{flag}={item}" for item in (value if isinstance(value, tuple) else [value])]
    return flags
