"""One bad record costs that record, is named, and never raises anything but a WaterError."""

import numpy as np
import pytest
from builders import shaun_white as sw

from water_import.decode.shaun_white import archive, level, survey
from water_import.model import WaterError

POINTS, TRIANGLES = sw.grid()
POOL, SHEET, WATER = (
    sw.entity(1, "Pool", 2),
    sw.mesh(2, "Sheet", (3, POINTS, TRIANGLES)),
    sw.material(3, "Wet"),
)
SOUND_CELL = sw.cell(sw.GLOBAL_CELL, sw.harbour())
COMPILED_AT = SHEET.data.index(sw.u32(sw.crc("CompiledMesh"))) + 8
RANGE_AT = COMPILED_AT + 48 + 4 * 28 + 12


def patched(item, at, value):
    return sw.Item(item.id, item.data[:at] + sw.u32(value) + item.data[at + 4 :])


def flipped(entry, at):
    name, entry_id, payload = entry
    damaged = bytearray(payload)
    damaged[at] ^= 0xFF
    return name, entry_id, bytes(damaged)


def cell(*items, **packing):
    return sw.cell("Cell00001_DataBlock", items, **packing)


DAMAGE = {
    "fails its checksum": flipped(cell(POOL, SHEET, WATER), -5),
    "no data block": flipped(cell(POOL, SHEET, WATER), 0),
    "does not account": (
        "Cell00001_DataBlock",
        7,
        sw.block(b"\1\0" + sw.u32(7, 2**32 - 1)) + sw.block(b"abc"),
    ),
    "directory claims": ("Cell00001_DataBlock", 7, sw.block(bytes(600_000)) + sw.block(b"abc")),
    "claims a name": cell(patched(POOL, 8, 2**31), SHEET, WATER),
    "needs bytes 9 to 73": cell(sw.item("Entity", 1, "Short", bytes(20))),
    "more Visuals than": cell(sw.entity(1, "Pool", *[2] * 4097)),
    "its matrix": cell(sw.entity(1, "Pool", 2, origin=(np.nan, 0, 0)), SHEET, WATER),
    "from the origin": cell(POOL, sw.mesh(2, "Sheet", (3, POINTS * 1e30, TRIANGLES)), WATER),
    "not a finite number": cell(POOL, sw.mesh(2, "Sheet", (3, POINTS * np.nan, TRIANGLES)), WATER),
    "vertex beyond": cell(POOL, sw.mesh(2, "Sheet", (3, POINTS, TRIANGLES + 1)), WATER),
    "list of materials": cell(POOL, patched(SHEET, len(SHEET.data) - 8, 2**30), WATER),
    "no compiled data": cell(POOL, patched(SHEET, COMPILED_AT - 4, 2**32 - 1), WATER),
    "no known layout": cell(POOL, patched(SHEET, COMPILED_AT + 8, 0), WATER),
    "do not fit": cell(POOL, patched(SHEET, COMPILED_AT + 12, 2**31), WATER),
    "2 ranges but 1": cell(POOL, patched(SHEET, COMPILED_AT + 36, 2), WATER),
    "primitive type 5": cell(POOL, patched(SHEET, RANGE_AT, 5), WATER),
    "runs past": cell(POOL, patched(SHEET, RANGE_AT + 16, 3), WATER),
    "more triangles than": cell(POOL, patched(SHEET, RANGE_AT + 16, 2**32 - 1), WATER),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_the_rest_imports_and_the_loss_is_named_every_time(tmp_path, load, cause):
    path = sw.write_level(tmp_path, [DAMAGE[cause], SOUND_CELL])
    for _ in ("searched", "cached"):
        report = load(path)
        assert [body.name for body in report.bodies] == ["WaterPort"]
        [notice] = report.skipped
        assert cause in notice.cause
        assert notice.file == str(path)
        assert "Cell00001_DataBlock" in notice.place


def test_a_sound_copy_stands_in_for_a_damaged_one(tmp_path, load):
    copies = [SHEET, WATER, *sw.maps(10)]
    entries = [flipped(sw.entry("First", copies), -5), sw.entry("Second", copies), cell(POOL)]
    report = load(sw.write_level(tmp_path, entries))
    assert [body.area for body in report.bodies] == [8]
    assert len(report.skipped) == 1


def test_a_tint_that_is_no_number_leaves_plain_water(tmp_path, load):
    report = load(sw.write_level(tmp_path, [cell(POOL, SHEET, sw.material(3, "Wet", tint=[np.nan] * 4))]))
    assert np.isfinite(report.bodies[0].look.tint).all()
    assert "tint of Wet" in report.skipped[0].cause


def test_a_cut_off_level_gives_what_is_left(tmp_path, load):
    path = sw.write_level(tmp_path, [SOUND_CELL, cell(POOL, SHEET, WATER)])
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"FILEDATA") + 500])
    report = load(path)
    assert [body.name for body in report.bodies] == ["WaterPort"]
    assert "past the end of the file" in report.skipped[0].cause


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (archive, "MAX_ENTRIES"),
        (archive, "MAX_OBJECTS"),
        (survey, "MAX_PLACEMENTS"),
        (level, "MAX_TRIANGLES"),
    ],
)
def test_limits_refuse_the_level(tmp_path, load, monkeypatch, module, limit):
    path = sw.write_level(tmp_path, [SOUND_CELL, cell(POOL, SHEET, WATER)])
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(WaterError, match=r"DataPC_01\.forge.* 1\b"):
        load(path)


def test_maps_past_the_limit_are_left_out(tmp_path, load, monkeypatch):
    monkeypatch.setattr(level, "MAX_TEXTURE_BYTES", 1)
    report = load(sw.write_level(tmp_path, [SOUND_CELL]))
    assert list(report.looks[0].textures) == ["normal"]
    assert "pass the limit" in report.skipped[0].cause


def test_a_table_that_repeats_one_entry_is_refused(tmp_path, load):
    large = cell(sw.item("Entity", 1, "Large", bytes(100_000)), raw=True)
    path = sw.write_level(tmp_path, [large, *[SOUND_CELL] * 9])
    data, row = bytearray(path.read_bytes()), 1134 + 2 * 16
    data[row : row + 160] = data[row : row + 16] * 10
    path.write_bytes(data)
    with pytest.raises(WaterError, match="same bytes over and over"):
        load(path)
