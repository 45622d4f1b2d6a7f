"""Gather everything that a selection holds."""

from dataclasses import dataclass

from ..model import Body, Helper, Look, Progress, Report, Selection, Source, Steps


@dataclass(frozen=True)
class Contents:
    """The report lists the worlds, looks and bodies."""

    report: Report
    helpers: list[Helper]


def read_contents(source: Source, selection: Selection) -> Steps[Contents]:
    """Decode a selection. Decoders filter early to save work; the last word on kind and name is here."""
    bodies: list[Body] = []
    helpers: list[Helper] = []
    looks: dict[str, Look] = {}
    for item in source.read(selection):
        if isinstance(item, Progress):
            yield item
        elif isinstance(item, Look):
            looks.setdefault(item.id, item)
        elif isinstance(item, Helper):
            helpers.append(item)
            if item.look:
                looks.setdefault(item.look.id, item.look)
        elif selection.wants_kind(item.kind) and selection.wants_name(item.name):
            bodies.append(item)
            looks.setdefault(item.look.id, item.look)
    report = source.report
    report.worlds = selection.chosen_worlds(source.worlds())
    report.bodies = bodies
    report.looks = list(looks.values())
    return Contents(report, helpers)
