import struct

import pytest
from builders import creation as build
from builders import creation_assets as assets
from support.creation import write_master

from water_import.decode import texture_budget
from water_import.decode.creation.files.folders import inner_path
from water_import.decode.creation.install.assets import Assets
from water_import.decode.creation.install.library import Library
from water_import.decode.creation.install.load_order import open_load_order
from water_import.decode.dds import capped_dds
from water_import.model import Progress, Report, Selection, finish

#: BC1 of 32 x 16 pixels. Each level is filled with its number.
LEVELS = [bytes([level]) * size for level, size in enumerate((256, 64, 16, 8, 8, 8))]


def library_in(folder, *records, size=1024):
    report = Report()
    order = open_load_order([write_master(folder, *records)], Selection(), report)
    return Library(Assets(order, report), size), report


def stated(dds):
    """Width, height and mip levels."""
    height, width, levels = struct.unpack_from("<II8xI", dds, 12)
    return width, height, levels


@pytest.mark.parametrize(
    "spelled", ["A\\b.DDS", "Textures//a/b.dds", "C:\\Projects\\Textures\\Build\\PC\\textures\\A\\B.dds "]
)
def test_a_meshs_path_is_brought_below_data(spelled):
    assert inner_path(spelled, "textures") == "textures/a/b.dds"


@pytest.mark.parametrize(("largest", "cut"), [(64, 0), (32, 0), (31, 1), (16, 1), (8, 2), (4, 3)])
def test_capping_drops_the_first_levels(largest, cut):
    capped = capped_dds(assets.mipped_dds(LEVELS, 32, 16), largest)
    assert (stated(capped), capped[128:]) == ((32 >> cut, 16 >> cut, 6 - cut), b"".join(LEVELS[cut:]))


def test_capping_goes_no_further_than_the_levels_that_are_there():
    capped = capped_dds(assets.mipped_dds(LEVELS, 32, 16)[: 128 + 256 + 64 + 3], 4)
    assert (stated(capped), capped[128:]) == ((16, 8, 1), LEVELS[1])


def test_a_real_texture_is_capped(samples):
    path = samples / "creation-scenery/campsite/Textures/fadingsignal/CampingGear/DogBed01_tan_d.dds"
    capped = capped_dds(path.read_bytes(), 512)
    assert stated(capped)[:2] == (512, 256)
    assert capped[128:] == path.read_bytes()[128 + (2048 * 1024 + 1024 * 512) // 2 :]


def test_an_archives_large_levels_are_not_even_unpacked(tmp_path):
    archive = bytearray(assets.ba2({"textures/a.dds": (32, 16, 71, *LEVELS)}))
    archive[24 + 24 * 7] ^= 0xFF
    build.write(tmp_path / "Fallout4 - Textures.ba2", bytes(archive))
    library, report = library_in(tmp_path, size=8)
    content = library.textures.of("A.dds").content
    assert (stated(content), content[148:], report.skipped) == ((8, 4, 4), b"".join(LEVELS[2:]), [])


def test_missing_files_are_counted_and_named_once_and_damaged_ones_skipped(tmp_path):
    build.write(tmp_path / "textures/broken.dds", b"DDS")
    library, report = library_in(tmp_path)
    for spelled in ("x/a.dds", "X\\A.dds", "x/b.dds", "broken.dds", "", "\bNOR"):
        assert library.textures.of(spelled) is None
    library.report_missing()
    assert report.counts == {"textures not found": 2}
    assert list(map(str, report.warnings)) == ["textures/x: not found, loose or in any archive: a.dds, b.dds"]
    assert [notice.cause for notice in report.skipped] == ["this is not a DDS file"]


@pytest.mark.parametrize(("budget", "side"), [(7680, 32), (7679, 16), (1919, 8), (1, 4)])
def test_past_their_budget_all_textures_get_smaller_alike(tmp_path, monkeypatch, budget, side):
    """Three pictures of 512 pixels take 6,144 bytes unpacked, and a quarter more with their files."""
    monkeypatch.setattr(texture_budget, "MAX_HELD_BYTES", budget)
    monkeypatch.setattr(texture_budget, "SMALLEST_SIDE", 4)
    paths = [f"textures/{name}.dds" for name in ("architecture", "landscape", "vehicles")]
    for path in paths:
        build.write(tmp_path / path, assets.mipped_dds(LEVELS, 32, 16))
    library, report = library_in(tmp_path, size=32)
    finish(library.textures.preload(paths, Progress(0, "")))
    library.report_missing()
    assert [stated(library.textures.of(path).content)[0] for path in paths] == [side] * 3
    assert [f"cut to {side} pixels" in one.cause for one in report.warnings] == ([True] if side < 32 else [])
    assert texture_budget.fitting_side([(32, 16)] * 3, 32) == side


@pytest.mark.parametrize(
    ("spelled", "red"),
    [
        ("Textures\\Mod\\Textures\\a.dds", 1),
        ("Mod\\Textures\\a.dds", 1),
        ("D:\\Game\\Data\\Textures\\Mod\\Textures\\a.dds", 1),
        ("Work\\Textures\\a.dds", 2),
        ("C:\\Work\\Textures\\a.dds", 2),
    ],
)
def test_a_path_is_tried_as_written_before_it_is_cut(tmp_path, spelled, red):
    build.write(tmp_path / "textures/mod/textures/a.dds", assets.plain_dds(1))
    build.write(tmp_path / "textures/a.dds", assets.plain_dds(2))
    assert library_in(tmp_path)[0].textures.of(spelled).content[-4:] == bytes([255, 128, red, 255])


def test_a_texture_set_gives_its_paths(tmp_path):
    fields = build.sub("TX00", "Land\\Dirt.dds"), build.sub("TX01", "Land\\Dirt_n.dds")
    library, _ = library_in(tmp_path, build.record("TXST", 0x900, *fields))
    (key,) = library.winners(b"TXST")
    assert library.texture_set(key) == {
        "color": "textures/land/dirt.dds",
        "normal": "textures/land/dirt_n.dds",
    }
    assert library.texture_set(key + 1) == {}
