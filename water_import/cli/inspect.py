"""`inspect`: what water a source holds."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

from ..decode import open_source
from ..decode.contents import read_contents
from ..decode.games import GAME_TITLES
from ..model import CheckRow, Place, Report
from ..model.summary import all_lost, findings, headline, holdings, world_title
from ..storage.paths import check_extension
from ..storage.png import encode_png
from ..storage.writing import staged
from .arguments import options_of
from .terminal import Terminal

_OTHER_PLACES = 30


def run(arguments: Namespace, terminal: Terminal) -> int:
    options = options_of(arguments)
    if arguments.map:
        check_extension(arguments.map, ["png"])
    rows: list[CheckRow] = []
    with open_source(arguments.sources, options) as source:
        report = source.report
        if arguments.check:
            rows = source.check()
        decode = arguments.map or not (arguments.list or arguments.check)
        contents = terminal.watch(read_contents(source, options)) if decode else None
        if not decode:
            report.worlds = options.chosen_worlds(source.worlds())
    if contents and arguments.map:
        with staged(arguments.map) as picture:
            picture.file.write_bytes(encode_png(contents.water_map().picture(contents.selection.region)))

    if arguments.json:
        checked = (
            {"check": [{**asdict(row), "agrees": row.agrees} for row in rows]} if arguments.check else {}
        )
        terminal.json(report.as_json() | checked)
    elif arguments.check:
        terminal.result(_check_table(report, rows))
    else:
        terminal.result(_description(report, arguments.list))
    status = terminal.conclude(report)
    if decode and report.skipped and not (report.bodies or report.looks):
        raise all_lost(report)
    return status


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _description(report: Report, only_worlds: bool) -> str:
    worlds = [w for w in report.worlds if only_worlds or (w.touched and any(w.holds.values()))]
    parts = [GAME_TITLES[report.game]]
    if worlds:
        parts.append(table([("World", "Holds"), *((world_title(w), holdings(w)) for w in worlds)]))
    if report.places:
        parts.append(_places(report.places))
    if not only_worlds:
        parts.append("\n".join([*findings(report), headline(report)]))
    return "\n\n".join(parts)


def _places(places: Sequence[Place]) -> str:
    """Every map marker, and the first of the other places."""
    shown = places[: sum(place.kind == "marker" for place in places) + _OTHER_PLACES]
    rows = [(one.name, one.kind, one.world, "{:.0f}, {:.0f}".format(*one.position)) for one in shown]
    more = f"\nand {len(places) - len(shown):,} more, which --json lists" if len(shown) < len(places) else ""
    return table([("Place", "Kind", "World", "Metres"), *rows]) + more


def _check_table(report: Report, rows: Sequence[CheckRow]) -> str:
    lines = [(row.item, row.expected, row.found, "" if row.agrees else "differs") for row in rows]
    agreeing = sum(row.agrees for row in rows)
    return (
        f"{GAME_TITLES[report.game]}: {agreeing} of {len(rows)} published figures agree\n\n"
        f"{table([('Item', 'Published', 'Found', ''), *lines])}"
    )
