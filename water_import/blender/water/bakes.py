"""The one record of what a bake was made from, which tells whether it is stale."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose
from typing import Any

import numpy as np
from bpy.types import ID, Scene

from ...model import Array, tags
from ..data.timeline import frame_rate, frame_span

#: Samples are in metres, or in metres a second. They agree within this much plus this share of their value.
_SAME_WITHIN, _SAME_SHARE = 0.02, 0.05
_FIELDS = ("inputs", "settings", "samples", "clock")


@dataclass(frozen=True)
class Record:
    """What a bake was made from.

    It is kept in a custom property of `block`, beside any facts of the bake's own. `inputs` is a checksum of
    what the bake must agree with, and `samples` are measurements of that, a row for each place, which may
    change a little. `settings` is a checksum of what only says how to bake.
    """

    block: ID
    key: str = tags.MADE_FROM

    @property
    def facts(self) -> Mapping[str, Any]:
        stored = self.block.get(self.key)
        return stored if hasattr(stored, "keys") else {}

    def write(
        self,
        scene: Scene,
        inputs: object,
        samples: Array | None = None,
        settings: object = None,
        plays: bool = False,
    ) -> None:
        """A bake that `plays` also notes the frame rate and the frames that it covers."""
        if not self.facts:
            self.block[self.key] = {}
        stored = self.block[self.key]
        for field in _FIELDS:
            stored.pop(field, None)
        stored["inputs"], stored["settings"] = str(inputs), str(settings)
        if plays:
            stored["clock"] = [frame_rate(scene), *map(float, frame_span(scene))]
        if samples is not None:
            self.write_samples(samples)

    def write_samples(self, samples: Array) -> None:
        self.block[self.key]["samples"] = np.asarray(samples, np.float32).tobytes()

    def clear(self) -> None:
        self.block.pop(self.key, None)

    def is_wrong(
        self, scene: Scene, inputs: object, samples: Array | None = None, share: float = 0.0
    ) -> bool:
        """Whether the bake contradicts the scene. Up to this `share` of the samples' rows may differ."""
        facts = self.facts
        if facts.get("inputs") != str(inputs):
            return True
        if "clock" in facts and not isclose(facts["clock"][0], frame_rate(scene), rel_tol=1e-6):
            return True
        if samples is None or "samples" not in facts:
            return False
        then = np.frombuffer(facts["samples"], np.float32)
        if then.size != samples.size:
            return True
        agree = np.isclose(samples, then.reshape(samples.shape), _SAME_SHARE, _SAME_WITHIN, equal_nan=True)
        return bool((~agree.reshape(len(samples), -1).all(axis=1)).sum() > share * len(samples))

    def covers(self, scene: Scene) -> bool:
        """Whether it has every frame that the scene plays."""
        (first, last), clock = frame_span(scene), self.facts.get("clock")
        return clock is None or clock[1] <= first <= last <= clock[2]

    def is_stale(
        self, scene: Scene, inputs: object, samples: Array | None = None, settings: object = None
    ) -> bool:
        """Whether baking again would give something else."""
        facts = self.facts
        return (
            facts.get("settings", str(settings)) != str(settings)
            or ("clock" in facts and facts["clock"][1] != frame_span(scene)[0])
            or not self.covers(scene)
            or self.is_wrong(scene, inputs, samples)
        )
