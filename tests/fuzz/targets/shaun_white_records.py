"""Shaun White Skateboarding's objects. An input is a byte that may ask for the check, then each object."""

from builders import shaun_white as sw

from water_import.decode import open_source

from .. import imported

CHECK, BETWEEN = b"\1", b"<|>"
SHEET = 3, *sw.grid()
ITEMS = [
    sw.entity(1, "Pool", sw.unknown_component(), 4, 2),
    sw.selector(4, 2, 5),
    sw.mesh(2, "Sheet", SHEET, (6, *sw.grid(z=1)), bones=1, sub_mesh=sw.raw_sub_mesh(3, bytes(6))),
    sw.mesh(5, "Coarse", SHEET, flags=4, stride=36, morphs=0),
    sw.material(3, "WaterPort", normal=10, specular=11, cube=12),
    sw.material(6, "Fountain", water=False, surface=7, diffuse=11),
    sw.collision_surface(7, "Water"),
    *sw.maps(10),
    sw.sky_light(20),
    sw.entity(21, "Quay", 22),
    sw.mesh(22, "Quay", (23, *sw.grid()), (23, *sw.grid()), flags=68, stride=40, uv_at=24),
    sw.material(23, "Stone", False, diffuse=11, more={25: b"\1", 132: sw.slot(10), 360: sw.slot(11, (2, 2))}),
]


def seeds():
    stored = BETWEEN.join(item.data for item in ITEMS)
    return [b"\0" + stored, CHECK + stored]


def with_true_size(data):
    """Or every change of length would stop at the object's header."""
    size = len(data) - 13 - int.from_bytes(data[8:12], "little")
    return data[:4] + sw.u32(size) + data[8:] if size > 0 else data


def run(data, folder):
    changed = zip(ITEMS, data[1:].split(BETWEEN), strict=False)
    entry = sw.cell(sw.GLOBAL_CELL, [sw.Item(old.id, with_true_size(new)) for old, new in changed], raw=True)
    path = sw.write_forge(folder / "DataPC_01.forge", [entry], 1, padded=False)
    if data.startswith(CHECK):
        with open_source(path) as source:
            source.check()
    imported(path, all_lods=True, fountains=True, cube_reflection=True)
