"""Lakes and rivers from the text that Unreal's editor puts on the clipboard."""

from pathlib import Path

import bpy

from ...decode.contents import read_contents
from ...decode.unreal import TextSource
from ...model import ImportOptions, Report, WaterError, finish
from ...model.lake import SplineBody
from ..bodies.drawn import DrawnBody
from ..bodies.splines import build_spline
from ..data.transaction import all_or_nothing
from ..materials import material_for
from ..water.frame import GameFrame


def paste_lakes(text: str, collection: bpy.types.Collection, report: Report) -> list[DrawnBody]:
    """Add the lakes of Unreal's text, where an import of the same text would put them."""
    options = ImportOptions()
    with TextSource({Path("Clipboard"): text}, report) as source:
        finish(read_contents(source, options))
    bodies = [body for body in report.bodies if isinstance(body, SplineBody)]
    if not bodies:
        raise WaterError(str([*report.skipped, *report.warnings][0]))
    frame = GameFrame.for_import(bpy.context.scene, options).matrix
    with all_or_nothing():
        return [
            build_spline(body, collection, frame @ body.matrix, material_for(body.look)) for body in bodies
        ]
