"""T3D texts as a source of lakes."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...geometry.convex import trapezoids
from ...geometry.rings import crossings, flattened
from ...model import Body, DamagedDataError, Progress, Report, Selection, Source, WaterError, World
from ...model.lake import COPLANAR, SHORE_TOLERANCE, LakeBody, Spline
from ...model.looks.presets import DEFAULT_LOOK
from ...model.mesh import transformed, translation
from ...model.text import one_line
from .actors import Actor, actors_in, world_matrix
from .settings import PROPERTIES, lake_settings
from .spline import bezier_controls, is_closed
from .t3d import Block, Struct, parse_blocks

GAME = "unreal"
MOST_BYTES = 64 << 20
MOST_SPLINES = 200
#: Of the values that are parsed: splines, placements and water settings.
MOST_PARSED = 4 << 20
#: In metres. Further out a curve's 32-bit points could not hold a shore.
MOST_EXTENT = 1e6

_TO_METRES = np.diag([0.01, -0.01, 0.01, 1.0])
_PLACEMENT = ("SplineCurves", "RelativeLocation", "RelativeRotation", "RelativeScale3D", "AttachParent")
_PARSED = {name.lower() for name in (*PROPERTIES, *_PLACEMENT, "ActorLabel", "bClosedLoop")}
#: Water bodies whose spline is not a shore with water inside it.
_NOT_LAKES = {"WaterBodyRiver": "a river", "WaterBodyOcean": "an ocean", "WaterBodyIsland": "an island"}
_MOST_RING_POINTS = 4_000


def _decoded(data: bytes) -> str:
    # Unreal writes UTF-16 as soon as a name needs it.
    return data.decode(json.detect_encoding(data), errors="replace")


def recognises(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = _decoded(file.read(4096))
    return bool(re.search(r"(?i)\bbegin[ \t]+(map|level|actor|object)\b", start))


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    texts = {}
    for path in paths:
        try:
            if path.stat().st_size > MOST_BYTES:
                raise WaterError(f"is larger than {MOST_BYTES >> 20} MB; export only the lakes", path)
            texts[path] = _decoded(path.read_bytes())
        except OSError as error:
            raise WaterError(f"cannot be read ({error.strerror})", path) from None
    return TextSource(texts, report)


class TextSource(Source):
    """Each text is a world, named after its file."""

    game = GAME

    def __init__(self, texts: Mapping[Path, str], report: Report) -> None:
        self.report = report
        self._actors = {path: _checked_actors(path, text) for path, text in texts.items()}

    def worlds(self) -> list[World]:
        return [
            World(one_line(path.stem), holds={"splines": sum(len(actor.splines) for actor in actors)})
            for path, actors in self._actors.items()
        ]

    def files(self) -> list[Path]:
        return list(self._actors)

    def close(self) -> None:
        self._actors = {}

    def read(self, selection: Selection) -> Iterator[Body | Progress]:
        chosen = {world.name for world in selection.chosen_worlds(self.worlds())}
        for done, (path, actors) in enumerate(self._actors.items()):
            yield Progress(done / len(self._actors), path.name)
            if one_line(path.stem) in chosen:
                lakes = _Level(path, actors, self.report).lakes()
                yield from (lake for lake in lakes if selection.touches_region(lake.bounds))


def _checked_actors(path: Path, text: str) -> list[Actor]:
    try:
        actors = list(actors_in(parse_blocks(text)))
    except DamagedDataError as error:
        raise DamagedDataError(error.cause, path, error.place) from None
    splines = sum(len(actor.splines) for actor in actors)
    if not splines:
        raise WaterError(
            "holds no spline (no SplineCurves); in Unreal, copy or export the lake's actor", path
        )
    blocks = [
        block for actor in actors if actor.splines for block in (actor.block, *actor.components.values())
    ]
    parsed = sum(len(value) for block in blocks for key, (_, value) in block.lines.items() if key in _PARSED)
    if splines > MOST_SPLINES or parsed > MOST_PARSED:
        raise WaterError(
            f"holds over {MOST_SPLINES} splines or {MOST_PARSED >> 20} MB of them; export fewer", path
        )
    return actors


class _Level:
    def __init__(self, path: Path, actors: list[Actor], report: Report) -> None:
        self.path, self.actors, self.report = path, actors, report
        self.by_name = {actor.block.name.lower(): actor for actor in actors}

    def lakes(self) -> Iterator[LakeBody]:
        if others := sum(not actor.splines for actor in self.actors):
            self.report.counts["actors without a spline left out"] += others
        closed: list[tuple[Actor, Block, Struct]] = []
        unclosed: list[tuple[Actor, Block, Struct]] = []
        for actor in self.actors:
            kind = next((kind for name, kind in _NOT_LAKES.items() if actor.is_a(name)), "")
            for spline in actor.splines:
                try:
                    values = spline.values("SplineCurves", "bClosedLoop")
                    if kind:
                        self._warn(actor, spline, f"is {kind}, not a lake, and was left out")
                    else:
                        (closed if is_closed(values) or actor.is_a("Lake") else unclosed).append(
                            (actor, spline, values)
                        )
                except DamagedDataError as error:
                    self.report.skip(error, self.path, _place(actor, spline))
        # Beside a lake an open spline is a road or a fence. Alone, it is what the artist means to fill.
        for actor, spline, _ in unclosed:
            self._warn(actor, spline, "is open, and was " + ("left out" if closed else "closed"))
        for actor, spline, values in closed or unclosed:
            try:
                yield self._lake(actor, spline, values)
            except DamagedDataError as error:
                self.report.skip(error, self.path, _place(actor, spline))

    def _warn(self, actor: Actor, spline: Block, cause: str) -> None:
        self.report.warn(f"the spline {cause}", self.path, _place(actor, spline))

    def _lake(self, actor: Actor, spline: Block, values: Struct) -> LakeBody:
        with np.errstate(over="ignore", invalid="ignore"):
            matrix, missing = world_matrix(spline, actor, self.by_name)
            matrix = _TO_METRES @ matrix
            controls = transformed(bezier_controls(values), matrix)
        if not max(abs(controls).max(), abs(matrix[:3, 3]).max()) <= MOST_EXTENT:
            raise DamagedDataError(f"the spline lies more than {MOST_EXTENT / 1000:,.0f} km from the origin")
        origin = np.array([*matrix[:2, 3], controls[0, :, 2].mean()])
        shore = Spline(*(controls - origin)[..., :2])
        ring = flattened(shore, SHORE_TOLERANCE, min(64, _MOST_RING_POINTS // len(shore.points)))
        mesh = trapezoids(ring)
        if not len(mesh.triangles) or not np.ptp(ring[:, 0]):
            raise DamagedDataError("the spline encloses nothing")
        settings, ignored = lake_settings(actor)

        if missing:
            self._warn(
                actor, spline, f"hangs on {missing[:60]}, which is not in the text: it may be misplaced"
            )
        if np.ptp(controls[0, :, 2]) > COPLANAR:
            self._warn(actor, spline, "is not level, and was flattened to its points' mean height")
        if len(found := crossings(ring)):
            x, y = found[0] + origin[:2]
            self._warn(actor, spline, f"crosses itself at ({x:.6g}, {y:.6g}) m")
        if ignored:
            self._warn(actor, spline, f"has settings that were ignored: {', '.join(ignored[:20])}")
        # Actors of different levels share names, and two pastes may well be different lakes.
        shape = zlib.crc32(np.rint(controls * 1000).astype("<i8").tobytes())
        return LakeBody(
            id=f"{GAME}:{actor.block.name[:100]}:{spline.name[:100]}:{shape:08x}",
            name=actor.label,
            world=self.path.stem,
            kind="spline",
            matrix=translation(origin),
            mesh=mesh,
            look=DEFAULT_LOOK,
            shore=shore,
            settings=settings,
            facts={"unreal_class": actor.block.class_name[:100]},
        )


def _place(actor: Actor, spline: Block) -> str:
    return f"line {spline.line}, {(actor.block.name or spline.name)[:60]}"
