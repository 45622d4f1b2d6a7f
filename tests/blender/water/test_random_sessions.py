"""Edits of every kind, all operators, changed and overlapping imports, undo, and saving, in any order.

After each step of ours no edit has disappeared, no water is doubled or hidden, and no traceback was printed.
"""

import random
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
import pytest
from builders import creation, creation_assets, creation_scenery
from builders.afloat import add_boat
from mathutils import Vector
from support import artist
from support.artist import shown
from support.plugins import CELL
from support.scene import reopen, select

from water_import.blender import ImportOptions, import_water
from water_import.blender.simulation.wave_settings import PRESETS

ROCK, LAMP, POND = 0x810, 0x811, 0x812
CELLS = 5
#: Over each cell of sea, and over the two ponds that lie north of the first and the fourth.
PROBES = [((x + 0.55) * CELL, 0.6 * CELL) for x in range(CELLS)] + [
    (x * CELL + 29, 0.9 * CELL) for x in (0, 3)
]
PROBE_CELLS = np.array([*range(CELLS), 0, 3])
PROBE_HEIGHTS = [(-3, 3)] * CELLS + [(7, 13)] * 2
QUICK_SEEDS = 3

#: These need a file browser, touch the user's own cache, or render previews, which other tests do.
LEFT_OUT = {"browse_to", "clear_cache", "save_looks"}
#: With these the artist asks to give up work on the selected objects, or on all.
ON_REQUEST = {"make_editable", "apply_look", "remove_lake", "take_game_version", "show_world"}
#: These are there to take water away.
TAKING_WATER = {"remove_lake", "add_island", "add_exclusion"}
SMALL = {
    "cells": 8,
    "size": 10,
    "radius": 8,
    "spacing": 8,
    "pixels": 9,
    "length": 25,
    "density": 5,
    "world": "Coast",
}


def write_mod(folder, version):
    """Versions change the bed, a model, places and lamps. The last drops a pond, rocks and a cell."""
    creation.write(
        folder / "meshes/rock.nif", creation_scenery.box_nif(high=(70, 70, 70 + 35 * (version // 2)))
    )
    creation.write(folder / "textures/stone.dds", creation_assets.plain_dds(200, 30, 30))
    world = creation.World(0x900, "Coast", heights=(-2048.0, 0.0), water_type=0x800)
    for x in range(CELLS):
        is_dropped = version == 2 and x >= 3
        placed = [creation.reference(0xA00 + x, ROCK, (4096 * x + 600, 600, 14 * version))]
        placed += [creation.reference(0xB00 + x, LAMP, (4096 * x + 900, 600, 300))]
        placed += [creation.reference(0xC00 + x, POND, (4096 * x + 2030, 3686, 700))] if x in (0, 3) else []
        bed = np.full((33, 33), 400.0 if is_dropped and x == 4 else -280.0 - 8 * version)
        world.add(0x1000 + 2 * x, (x, 0), creation.land(0x1001 + 2 * x, bed), *([] if is_dropped else placed))
    records = [
        creation.water(0x800, "Sea", creation.fallout4_visual()),
        creation.activator(POND, "Pond", 0x800),
        creation_scenery.base(ROCK, "Rock", "Rock.nif"),
        creation_scenery.light(LAMP, "Lamp", 280, (255, 255, 255 - 50 * version)),
    ]
    return creation.write(folder / "Coast.esm", creation.plugin("fallout4", *records, world))


def water_at_probes(with_horizon=True):
    """How many visible sheets of water lie at each probe."""
    counts = np.zeros(len(PROBES), int)
    for obj in shown("MESH"):
        is_horizon = obj.get("water_helper") == "horizon" and "water_distant" not in obj
        if "water_kind" not in obj and not (is_horizon and with_horizon):
            continue
        inverse = obj.matrix_world.inverted_safe()
        for row, (probe, (low, high)) in enumerate(zip(PROBES, PROBE_HEIGHTS, strict=True)):
            start, end = (inverse @ Vector((*probe, z)) for z in (high, low))
            counts[row] += obj.ray_cast(start, end - start, distance=(end - start).length)[0]
    return counts


@dataclass(frozen=True)
class State:
    #: By a name for each edit, whether an object shows it.
    edits: dict = field(default_factory=dict)
    #: The probes whose water the artist has deleted or hidden.
    removed: frozenset = frozenset()


class Session:
    def __init__(self, seed, folder):
        self.random, self.folder, self.has_horizon = random.Random(seed), folder, seed % 3 == 2
        self.state, self.history, self.done, self.marks = State(), [], [], iter(range(1, 97))
        names = sorted(set(dir(bpy.ops.water)) - LEFT_OUT)
        # The quick seeds share the operators out between them, and all of them get to try these.
        self.operators = [
            *names[seed % QUICK_SEEDS :: QUICK_SEEDS],
            "add_waves",
            "make_editable",
            "measure_depth",
        ]
        self.operators += ["take_game_version"] if "take_game_version" in names else []
        self.random.shuffle(self.operators)
        self.operators.insert(self.operators.index("add_waves") + 1, "refine_waves")
        scene = bpy.context.scene
        scene.frame_end, scene.water_flow.resolution, scene.water_flow.lead_in = 2, 8, 0.1
        scene.water_wakes.resolution, scene.water_wakes.vertex_budget, scene.water_wakes.lead_in = 64, 1000, 0
        add_boat((1.5 * CELL, 0.2 * CELL, 0)).name = "Boat"

    def still_seen(self, without=()):
        bpy.context.view_layer.update()
        objects = [obj for obj in shown("MESH", "LIGHT") if obj not in without]
        return {name: shows for name, shows in self.state.edits.items() if any(map(shows, objects))}

    def imported(self):
        """But for one rock, since after deleting all there is an import starts afresh."""
        ours = (
            obj
            for obj in shown("MESH", "LIGHT")
            if obj.get("water_game") and obj.get("form_id", "")[-3:] != "A02"
        )
        return sorted((obj for obj in ours if obj.get("water_kind") != "spline"), key=lambda obj: obj.name)

    def pick(self):
        """Water as often as everything else."""
        objects = self.imported()
        water = [obj for obj in objects if "water_kind" in obj]
        return self.random.choice(self.random.choice([water or objects, objects]))

    def edit(self):
        obj, mark = self.pick(), next(self.marks) * 37 % 97 / 97
        edit = self.random.choice(artist.ON_MESHES if obj.type == "MESH" else artist.ON_LAMPS)
        self.done.append(name := f"{edit.__name__} {obj.name} {mark:.3f}")
        self.state = replace(self.state, edits={**self.state.edits, name: edit(obj, mark)})
        self.state = replace(self.state, edits=self.still_seen())

    def take_away(self):
        obj, before = self.pick(), water_at_probes(with_horizon=False)
        alike = [
            o
            for o in self.imported()
            if o.type == obj.type == "MESH" and ("water_kind" in o) == ("water_kind" in obj)
        ]
        how = self.random.choice(["delete", "hide", "join"] if len(alike) > 1 else ["delete", "hide"])
        self.done.append(f"{how} {obj.name}")
        if how == "hide":
            obj.hide_set(True)
        elif how == "join":
            select(self.random.choice([other for other in alike if other != obj]), obj)
            bpy.ops.object.join()
        else:
            select(obj)
            bpy.ops.object.delete()
        edits, lost = self.still_seen(), (before > 0) & (water_at_probes(with_horizon=False) == 0)
        self.state = State(edits, self.state.removed | set(np.flatnonzero(lost).tolist()))

    def import_again(self, cells=None):
        version = self.random.randrange(3)
        first, last = cells or self.random.choice([(0, 4), sorted(self.random.choices(range(CELLS), k=2))])
        area = {} if (first, last) == (0, 4) else {"cells": (first, 0, last, 0)}
        options = {
            "join": self.random.random() < 0.25,
            "ground_spacing": self.random.choice([15, 30]),
            **area,
        }
        self.done.append(f"import version {version} {options}")
        before = water_at_probes()
        path = write_mod(self.folder, version)
        import_water(path, ImportOptions(scenery=True, horizon=self.has_horizon, **options))
        self.check(before)
        in_game = np.array([True, True, True, True, version < 2, True, version < 2])
        expected = np.flatnonzero(in_game & (first <= PROBE_CELLS) & (last >= PROBE_CELLS))
        found = water_at_probes()
        assert not {row for row in expected if not found[row]} - self.state.removed, "water is missing"
        assert not any(water_at_probes(with_horizon=False)[list(self.state.removed)]), "water has come back"

    def operate(self):
        self.operators.append(name := self.operators.pop(0))
        operator = getattr(bpy.ops.water, name)
        offered = operator.get_rna_type().properties
        given = {key: value for key, value in SMALL.items() if key in offered}
        if "filter_glob" in offered:
            given["filepath"] = str(self.folder / f"out{offered['filter_glob'].default.split(';')[0][1:]}")
        before, chosen = water_at_probes(), self.choose_for(operator)
        if not chosen:
            return
        self.done.append(f"{name} on {[obj.name for obj in chosen]}")
        if name in ON_REQUEST:
            given_up = shown("MESH", "LIGHT") if name == "take_game_version" else chosen
            self.state = replace(self.state, edits=self.still_seen(without=given_up))
        try:
            operator(**given)
        except RuntimeError as error:
            assert "Traceback" not in str(error)  # noqa: PT017
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        self.check(before)
        after = water_at_probes(with_horizon=False)
        self.state = replace(
            self.state, removed=frozenset(row for row in self.state.removed if not after[row])
        )
        lost = frozenset(np.flatnonzero((before > 0) & (water_at_probes() == 0)).tolist())
        if name in TAKING_WATER:
            self.state = replace(self.state, removed=self.state.removed | lost)
        elif name != "take_game_version":
            assert not lost, "water is hidden"

    def choose_for(self, operator):
        """Select something that it can work on. Lakes and rivers are drawn for it, away from the probes."""
        scene, boat = bpy.context.scene, bpy.data.objects["Boat"]
        scene.cursor.location = (-300 - 100 * len(self.done), 0, 0)
        water = [obj for obj in self.imported() if "water_kind" in obj] or [boat]
        one = self.random.choice(water)
        for chosen in (*self.random.sample([[one], [boat, one]], 2), [boat], *([obj] for obj in water)):
            select(*chosen)
            if operator.poll():
                return chosen
        drawn = [
            obj for obj in shown("MESH") if "water_kind" in obj and obj.parent and obj.parent.type == "CURVE"
        ]
        bpy.ops.curve.primitive_bezier_circle_add(radius=6)
        for obj in (bpy.context.object, *drawn):
            select(obj)
            if operator.poll():
                return [obj]
        select(boat)
        return []

    def draw(self):
        self.done.append("draw")
        bpy.context.scene.cursor.location = (-300 - 100 * len(self.done), 0, 0)
        bpy.ops.water.add_terrain(size=40, height=2, cells=8)
        bpy.ops.water.add_lake(radius=8)
        bpy.ops.water.add_river(length=18, width=3)

    def undo(self):
        if len(self.history) > 1:
            self.done.append("undo")
            bpy.ops.ed.undo()
            self.history.pop()
            self.state, water = self.history[-1]
            self.check(water)
            assert water_at_probes().tolist() == water.tolist()

    def save_and_reopen(self):
        self.done.append("save and reopen")
        before = water_at_probes()
        reopen(self.folder / "saved.blend")
        self.history.clear()
        self.check(before)
        assert water_at_probes().tolist() == before.tolist()

    def check(self, before):
        assert not self.state.edits.keys() - self.still_seen().keys(), "edits have disappeared"
        assert (water_at_probes() <= before.clip(1)).all(), "water is doubled"

    def step(self, step):
        step()
        bpy.context.view_layer.update()
        if step != self.undo:
            bpy.ops.ed.undo_push()
            self.history.append((self.state, water_at_probes()))

    def run(self):
        self.step(lambda: self.import_again((1, 2)))
        self.step(self.draw)
        steps = [self.operate] * len(self.operators) + [self.edit] * 12 + [self.import_again] * 10
        steps += [self.take_away, self.undo] * 3 + [self.save_and_reopen] * 2
        for step in self.random.sample(steps, len(steps)):
            self.step(step if self.imported() else self.import_again)


SEEDS = [*range(QUICK_SEEDS), *(pytest.param(n, marks=pytest.mark.slow) for n in range(QUICK_SEEDS, 12))]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_edit_is_lost_and_no_water_is_doubled_or_hidden(operators, tmp_path, monkeypatch, capfd, seed):
    for name, preset in PRESETS.items():
        monkeypatch.setitem(PRESETS, name, replace(preset, vertex_budget=500, count=2))
    session = Session(seed, tmp_path)
    try:
        session.run()
    except Exception as error:
        error.add_note("\n".join(["The steps were:", *session.done]))
        raise
    # That is how Blender tells of a fault in a handler.
    assert "Traceback" not in capfd.readouterr().err, session.done
