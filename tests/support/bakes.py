"""What is stale in a scene, by the records of its bakes."""

from water_import.blender.simulation.staleness import flow_records, key_records, wake_records


def stale_flows(scene):
    return [obj for record in flow_records(scene) if record.is_stale() for obj in record.bodies]


def stale_objects(scene):
    return [record.obj for record in key_records(scene) if record.is_stale()]


def stale_wakes(scene):
    return [record.wake for record in wake_records(scene) if record.is_stale()]
