"""Pass a surface's waves, flow and wakes on to those that take its place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bpy.types import Object, Scene

from ..water import stack
from .flow_sharing import sharing_flows
from .flow_store import hand_over_flow, run_of
from .staleness import flow_records


def carry_motion(original: Object, surfaces: Sequence[Object]) -> None:
    """A flow of formats 1 and 2 cannot be shared out, so only water that stays in one piece keeps it."""
    stack.hand_over([original], surfaces)
    if len(surfaces) == 1:
        hand_over_flow(original, surfaces[0])


@contextmanager
def keeping_flows(scene: Scene) -> Iterator[None]:
    """Wrap the replacing of water. A flow that fitted it counts as fitting what takes its place."""
    fitting = {run_of(record.bodies[0]) for record in flow_records(scene) if not record.is_wrong()}
    with sharing_flows(scene):
        yield
    for record in flow_records(scene):
        if run_of(record.bodies[0]) in fitting and record.is_recorded():
            record.write_samples()
