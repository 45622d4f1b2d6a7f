"""Wakes as they are kept in a file: a node group for each, which holds its images and what it was made of."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self
from uuid import uuid4

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...model import Array, Progress, Steps
from ...simulate.wakes.detail import MOST_VIEWPOINTS, WakeDetail
from ...simulate.wakes.frames import WakeFrame, encode_frame
from ...simulate.wakes.solving import SolvedWake
from ...simulate.wakes.windows import WakeSettings
from ..data.images import packed_image
from ..data.objects import is_local, remove_objects
from ..water import is_water
from ..water.census import notable
from .wake_nodes import CORNER, parts_of, wake_modifiers, wake_tree

#: On a wake's group: its bake's record, and its own facts.
RECORD = "water_wake"
#: Blender keeps every picture that it has shown, at 20 bytes a pixel. They are freed after this many frames.
FRAMES_KEPT = 24
_frame_changes = count(1)


@dataclass(frozen=True)
class StoredWake:
    tree: NodeTree

    @classmethod
    def create(
        cls,
        solved: SolvedWake,
        makers: Sequence[Object],
        first_frame: int,
        unit: float,
        viewpoints: Array,
        budget: int,
    ) -> Steps[Self]:
        """Store a solved wake in the file.

        `viewpoints` and `budget` are kept for refining the water under it.
        """
        images, detail = [], solved.detail
        for number, frame in enumerate(solved.frames, first_frame):
            # A name that starts with a dot stays out of Blender's menus.
            images.append(packed_image(f".Wake {makers[0].name[:40]} {number:05}", frame.png))
            images[-1][CORNER] = frame.corner
            yield Progress(len(images) / len(solved.frames), "Storing the wake")
        tree = wake_tree(images, first_frame, detail.cell, unit)
        tree.name = f"Wake of {makers[0].name}"
        tree[RECORD] = {
            "run": uuid4().hex,
            "makers": {str(index): obj for index, obj in enumerate(makers)},
            "first_frame": first_frame,
            "cell": detail.cell,
            "unit": unit,
            "viewpoints": viewpoints[:: len(viewpoints) // MOST_VIEWPOINTS + 1].ravel().tolist(),
            "budget": budget,
            "need": zlib.compress(detail.need.tobytes()),
            "blocks": [detail.need.shape[1], detail.block, *detail.corner.tolist()],
        }
        return cls(tree)

    @property
    def record(self) -> bpy.types.PropertyGroup:
        return self.tree[RECORD]

    @property
    def run(self) -> str:
        """A name of this bake alone."""
        return self.record["run"]

    @property
    def makers(self) -> list[Object]:
        return list(filter(None, self.record["makers"].values()))

    @property
    def viewpoints(self) -> Array:
        return np.reshape(list(self.record.get("viewpoints", ())), (-1, 3))

    @property
    def budget(self) -> int:
        return self.record.get("budget", WakeSettings().vertex_budget)

    def has_its_makers(self, scene: Scene) -> bool:
        return all(obj and obj.name in scene.objects for obj in self.record["makers"].values())

    @property
    def detail(self) -> WakeDetail:
        columns, block, *corner = self.record["blocks"]
        need = np.frombuffer(zlib.decompress(self.record["need"]), np.uint8).reshape(-1, columns)
        return WakeDetail(need, np.array(corner), block, self.record["cell"])

    def reaches(self, places: Array) -> bool:
        """Whether it ever stirs the water at one of these places of the scene."""
        return self.detail.reaches(places / self.record["unit"])

    def frames(self) -> list[WakeFrame]:
        """A frame whose image is gone is calm, as it is to the nodes."""
        calm = encode_frame(np.zeros((1, 1)), np.zeros((1, 1)), np.zeros(2))
        return [
            WakeFrame(tuple(image[CORNER]), image.packed_file.data)
            if image and image.packed_file and CORNER in image
            else calm
            for image in parts_of(self.tree)[1]
        ]

    def remove_from(self, objects: Iterable[Object]) -> None:
        """Take the wake off these surfaces, and delete its images and splash if no other shows it."""
        for obj in objects:
            for modifier in wake_modifiers(obj):
                if modifier.node_group == self.tree:
                    obj.modifiers.remove(modifier)
        if not self.tree.users and is_local(self.tree):
            remove_objects(filter(None, [self.record.get("splash")]))
            trees, images = parts_of(self.tree)
            bpy.data.batch_remove([self.tree, *trees, *filter(None, images)])


def wakes_on(obj: Object, shown: bool = False) -> list[StoredWake]:
    trees = (item.node_group for item in wake_modifiers(obj) if item.show_viewport or not shown)
    return [StoredWake(tree) for tree in trees if RECORD in tree]


def waked_surfaces(scene: Scene) -> list[Object]:
    return [obj for obj in notable(scene) if obj.modifiers and is_water(obj) and wake_modifiers(obj)]


def wakes_in(scene: Scene) -> list[StoredWake]:
    return list(dict.fromkeys(wake for obj in waked_surfaces(scene) for wake in wakes_on(obj)))


def free_pictures() -> None:
    if next(_frame_changes) % FRAMES_KEPT == 0:
        for image in bpy.data.images:
            if CORNER in image and image.has_data:
                image.buffers_free()
