"""Textures, meshes and display names, from loose files and archives."""

import struct

import pytest
from builders import creation as build
from builders import creation_assets as assets
from support.creation import POND, decode, new_world, warnings, write_master, write_mod

from water_import.decode import lz4
from water_import.decode.creation.files.folders import asset_path
from water_import.decode.lz4 import unpack_frame
from water_import.model import DamagedDataError

PATH = "Textures\\WATER\\defaultWater.DDS"
PICTURE = assets.plain_dds()
BC5 = (8, 4, 83, bytes(range(32)))


def ripples(contents):
    return contents.report.bodies[0].look.textures["layer2"].content


@pytest.fixture
def master(tmp_path):
    return write_master(tmp_path, new_world().add(0x900, (0, 0), build.reference(0x901, POND)))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("TEXTURES/Water/DEFAULTWATER.dds", PICTURE),
        ("Fallout4 - Main.ba2", assets.ba2({"a/b.txt": b"other", PATH: PICTURE})),
        ("FALLOUT4 - textures1.BA2", assets.ba2({PATH: PICTURE}, version=7, compress=False)),
        ("Fallout4 - Main.ba2", assets.ba2({PATH: PICTURE}, version=8, names=False)),
        ("Fallout4.bsa", assets.bsa({"a/b.txt": b"other", PATH: PICTURE}, version=104)),
        ("Fallout4.bsa", assets.bsa({PATH: PICTURE}, embed_names=True, by_default=False)),
        ("Fallout4.bsa", assets.bsa({PATH: PICTURE}, compress=False)),
    ],
    ids=["loose", "ba2", "stored", "nameless", "zlib", "lz4", "inverted"],
)
def test_ripples_are_found(master, name, data):
    build.write(master.parent / "textures/other.dds", b"")
    build.write(master.parent / name, data)
    contents = decode(master)
    assert ripples(contents) == PICTURE
    assert not contents.report.warnings


def test_an_archived_texture_gets_a_header(master):
    build.write(master.with_name("Fallout4 - Textures1.ba2"), assets.ba2({"a.dds": BC5, PATH: BC5}))
    data = ripples(decode(master))
    assert (struct.unpack_from("<II", data, 12), data[84:88], data[128], data[148:]) == (
        (4, 8),
        b"DX10",
        83,
        BC5[3],
    )


def test_loose_files_beat_archives_and_later_archives_earlier(master):
    mod = write_mod(master.with_name("Mod.esp"))
    for shade, name in enumerate(("Fallout4 - Textures1.ba2", "Mod - Textures.ba2", "Unloaded - Main.ba2")):
        build.write(master.with_name(name), assets.ba2({PATH: assets.plain_dds(shade)}))
    assert ripples(decode([master, mod])) == assets.plain_dds(1)
    build.write(master.parent / "textures/water/defaultwater.dds", PICTURE)
    assert ripples(decode([master, mod])) == PICTURE


def test_without_textures_there_is_one_warning(master):
    (warning,) = decode(master).report.warnings
    assert "procedural" in warning.cause
    assert "--data" in warning.cause


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("textures/water/defaultwater.dds", PICTURE[:200], "72 of the 256 bytes"),
        ("textures/water/defaultwater.dds", b"", "not a DDS"),
        ("meshes/water/water1024.nif", assets.wedge_nif()[:-30], "bytes"),
        ("meshes/water/water1024.nif", assets.wedge_nif().replace(b"BSWater", b"BSOther"), "no water shape"),
        ("Fallout4 - Main.ba2", b"junk", "not a BA2 or BSA"),
        ("Fallout4 - Main.ba2", assets.ba2({PATH: PICTURE}, version=2), "version 2"),
        ("Fallout4 - Main.ba2", assets.ba2({PATH: (8, 4, 84, bytes(32))}), "DXGI 84"),
        ("Fallout4 - Main.ba2", assets.ba2({PATH: PICTURE}).replace(b"\x78\x9c", b"\0\0"), "damaged"),
        ("Fallout4.bsa", assets.bsa({PATH: PICTURE})[:-9], "past the archive's end"),
    ],
    ids=range(9),
)
def test_damage_costs_a_warning_and_never_the_water(master, name, data, said):
    path = build.write(master.parent / name, data)
    contents = decode(master)
    (warning,) = warnings(contents)
    assert str(path) in warning
    assert said in warning
    pond, sea = contents.report.bodies
    assert (pond.facts["shape_from"], sea.look.textures, contents.report.skipped) == ("bounds", {}, [])


@pytest.mark.parametrize(
    "spelled",
    [
        "Water\\A.dds",
        "textures/water//a.dds",
        "\\Data\\Textures\\Water\\A.DDS",
        "C:\\Game\\Data\\Textures\\Water\\A.dds",
    ],
)
def test_a_records_path_is_brought_below_data(spelled):
    assert asset_path(spelled, "textures") == "textures/water/a.dds"


def test_a_path_cannot_leave_the_data_folder(tmp_path):
    build.write(tmp_path / "secret.dds", PICTURE)
    build.write(tmp_path / "Data/textures/a.dds", b"")
    water = build.water(
        0x800, "Sly", build.fallout4_visual(), textures=["..\\..\\secret.dds", str(tmp_path / "secret.dds")]
    )
    (look,) = decode(build.write(tmp_path / "Data/Mod.esp", build.plugin("fallout4", water))).report.looks
    assert not look.textures


@pytest.mark.parametrize(
    ("game", "form_version", "language", "file", "codec", "name"),
    [
        ("fallout4", 131, "", "Fallout4_en", "utf-8", "Café"),
        ("skyrim", 44, "", "Skyrim_English", "utf-8", "Café"),
        ("skyrim", 40, "", "Skyrim_English", "cp1252", "Café"),
        ("fallout4", 131, "German", "Fallout4_de", "utf-8", "Ödland"),
        ("skyrim", 44, "ru", "skyrim_russian", "utf-8", "Вода"),
        ("skyrim", 40, "russian", "Skyrim_Russian", "cp1251", "Вода"),
    ],
)
def test_display_names_come_from_string_tables(tmp_path, game, form_version, language, file, codec, name):
    water = build.water(0x905, "Named", bytes(232), name=9)
    world = new_world(name=7).add(0x900, (0, 0), water_type=0x905)
    path = write_master(tmp_path, water, world, game=game, flags=build.LOCALIZED, header=(1.0, form_version))
    assert "string table" in warnings(decode(path, language=language))[0]
    table = assets.string_table({9: f"{name} 9", 7: name}, codec)
    build.write(
        path.with_name(f"{path.stem} - Interface.bsa"), assets.bsa({f"Strings/{file}.STRINGS": table})
    )
    report = decode(path, language=language, worlds=name).report
    assert (report.worlds[0].display_name, report.bodies[0].look.facts["display_name"]) == (name, f"{name} 9")


@pytest.mark.parametrize("uses_package", [True, False])
def test_both_lz4_decoders_unpack_what_the_package_packs(monkeypatch, uses_package):
    frame, block = (pytest.importorskip(f"lz4.{name}") for name in ("frame", "block"))
    monkeypatch.setattr(lz4, "HAS_PACKAGE", uses_package)
    if uses_package:
        monkeypatch.setattr(lz4, "_append_block", None)
    data = b"".join(b"%d" % (at * at % 977) for at in range(60_000))
    assert unpack_frame(frame.compress(data, content_checksum=True), len(data)) == data
    assert lz4.unpack_block(block.compress(data, store_size=False), len(data)) == data


@pytest.mark.parametrize("error", [-1, 1])
def test_lz4_must_give_the_stated_size(error):
    with pytest.raises(DamagedDataError, match="stated"):
        unpack_frame(assets.lz4_frame(b"abcdef", stored=True), 6 + error)


def test_lz4_matches_overlap_themselves_and_reach_into_earlier_blocks():
    first, second = b"\x2fab\x02\x00\xff\x01" + b"\x10c", b"\x01\x03\x00" + b"\x10d"
    wanted = (b"ab" * 139)[:277] + b"c" + b"bacba" + b"d"
    assert unpack_frame(assets.lz4_frame(first, second), len(wanted)) == wanted


@pytest.mark.parametrize(
    "block",
    [b"\x10a\x00\x00\x00", b"\x10a\x02\x00\x00", b"\x1fa\x01\x00" + b"\xff" * 999 + b"\0\0", b"\x50a"],
    ids=range(4),
)
def test_lz4_refuses_what_reaches_outside(block):
    with pytest.raises(DamagedDataError):
        unpack_frame(assets.lz4_frame(block), 5)
