"""Whatever an artist does to the curves of lakes and rivers, in whatever order, their water follows."""

import random

import bpy
import numpy as np
import pytest
from mathutils import Vector
from support.rivers import river
from support.scene import reopen, select, waters

from water_import.blender import query_water


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 4))])
def test_drawn_water_stays_where_its_curve_is(operators, tmp_path, seed):
    """Each state maps a curve's name to the middle of its water, and whether that flows."""
    chance, names = random.Random(seed), (f"Curve {n}" for n in range(99))
    scene, history, done = bpy.context.scene, [], []
    scene.cursor.location = (0, 100, 0)
    operators.water.add_lake(radius=8)
    state = {bpy.context.object.name: ((0, 100, 0), False)}
    state[river([(-10, 0, 0), (10, 0, 0)]).handle.name] = ((0, 0, 0), True)
    for step in range(1, 16):
        edit = chance.choice(("move", "apply", "duplicate", "rename", "delete", "undo", "reopen"))
        name = chance.choice(sorted(state))
        select(curve := bpy.data.objects[name])
        middle, flows = state[name]
        if edit == "undo" and len(history) > 1:
            operators.ed.undo()
            history.pop()
            state = dict(history[-1])
        else:
            if edit == "duplicate":
                operators.object.duplicate()
                curve = bpy.context.object
            if edit in ("move", "duplicate"):
                shift = (100 * 2**step % 9700, 0, 1)
                curve.location += Vector(shift)
                state[curve.name] = (np.add(middle, shift).tolist(), flows)
            elif edit == "apply":
                # Blender applies only the scale of a flat curve.
                operators.object.transform_apply(location=flows, rotation=flows)
            elif edit == "rename":
                curve.name = next(names)
                state[curve.name] = state.pop(name)
            elif edit == "delete" and len(state) > 1:
                operators.water.remove_lake()
                bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name == name])
                del state[name]
            elif edit == "reopen":
                reopen(tmp_path / "saved.blend")
                history.clear()
            bpy.context.view_layer.update()
            operators.ed.undo_push()
            history.append(dict(state))
        done.append(edit)
        bpy.context.view_layer.update()
        middles, flowing = zip(*state.values(), strict=True)
        sample = query_water(middles)
        assert len(waters()) == len(state), done
        assert sample.location == pytest.approx(np.array(middles), abs=0.02), done
        assert (sample.velocity[:, 0] > 1).tolist() == list(flowing), done
