"""Installs, levels, laziness, the cached index and the check."""

import os

import pytest
from builders import shaun_white as sw
from builders.shaun_white_midtown import write_midtown
from support.system import held_files

from water_import.decode import open_source
from water_import.decode.shaun_white import recognises
from water_import.model import Progress, Selection, WaterError


@pytest.fixture
def install(tmp_path):
    start = sw.entity(5, "CH_GAME_StartPosition", origin=(158.873, -64.894, -4.001))
    harbour = sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, [*sw.harbour(), start])])
    sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, sw.harbour(100))], "03_Multi", 0x8CC64B8E)
    sw.write_level(tmp_path, [], "Main_Menu")
    sw.write_forge(tmp_path / "DataPC.forge", [sw.entry("Graphic Bootstrap", sw.maps(200))])
    sw.write_forge(tmp_path / "DataPC_StreamedSoundseng.forge", [("Sound", 1, b"no block")])
    for name in ("DataPC_01.forge.patch", "DataPC_01 - Copy.forge"):
        (tmp_path / name).write_bytes(harbour.read_bytes())
    return tmp_path


def unpacked(path, **options):
    """The bodies, and how many chunks of objects they took."""
    with open_source(path) as source:
        bodies = [
            item
            for item in source.read(Selection(scenery=False, **options))
            if not isinstance(item, Progress)
        ]
        return bodies, len(source.install.archive(path).unpacked)


@pytest.mark.parametrize("name", ["", "DataPC.forge", "DataPC_StreamedSoundseng.forge"])
def test_levels_are_listed_by_name_from_the_tables_alone(install, name):
    with open_source(install / name) as source:
        shown = [(world.name, world.display_name) for world in source.worlds()]
        assert shown == [("01", "The Midtown Quarter"), ("03_Multi", "Rising Island Park")]
        assert not source.install.archive(install / "DataPC_01.forge").listed


def test_a_levels_files_are_all_that_it_may_take_objects_from(install):
    with open_source(install / "DataPC_01.forge") as source:
        names = [path.stem for path in source.files()]
    assert names == ["DataPC", "DataPC_01", "DataPC_03_Multi", "DataPC_Main_Menu"]


def test_a_folder_gives_every_level_and_a_forge_its_own(install, load):
    report = load(install)
    assert [body.world for body in report.bodies] == ["01", "03_Multi"]
    assert all(body.id.startswith("shaun-white:") for body in report.bodies)
    assert not report.skipped + report.warnings
    assert [body.world for body in load(install / "DataPC_03_Multi.forge").bodies] == ["03_Multi"]
    assert len(load([install, install / "DataPC_01.forge"]).bodies) == 2


@pytest.mark.parametrize("name", ["03_multi", "rising island park"])
def test_a_level_is_chosen_by_either_name(install, load, name):
    assert [body.world for body in load(install, worlds=[name]).bodies] == ["03_Multi"]


@pytest.mark.parametrize(("name", "world"), [("DATAPC_01.FORGE", "01"), ("my level.forge", "my level")])
def test_a_forge_may_be_renamed(level, load, tmp_path, name, world):
    path = level(*sw.harbour()).rename(tmp_path / name)
    assert [body.world for given in (path, tmp_path) for body in load(given).bodies] == [world] * 2


def test_the_header_tells_the_game(level, tmp_path):
    path = level(*sw.harbour())
    assert recognises(path)
    path.write_bytes(path.read_bytes().replace(b"scimitar\0\x1a", b"scimitar\0\x1b"))
    assert not recognises(path)
    assert not recognises(tmp_path)


def test_an_empty_forge_is_named_and_spares_the_others(install, load):
    empty = install / "DataPC_02.forge"
    empty.touch()
    report = load(install)
    assert (len(report.bodies), [notice.file for notice in report.skipped]) == (2, [str(empty)])
    report = load(install, worlds=["01"])
    assert (len(report.skipped), [notice.file for notice in report.warnings]) == (0, [str(empty)])
    for arguments, options in ((empty, {}), (install, {"worlds": ["02"]})):
        with pytest.raises(WaterError, match=r"DataPC_02\.forge: the file is empty"):
            load(arguments, **options)


def test_a_forge_without_a_level_says_what_to_choose(tmp_path, load):
    with pytest.raises(WaterError, match="no level is here"):
        load(sw.write_level(tmp_path, [], "Main_Menu"))


def test_two_levels_of_one_name_are_refused(install, load):
    (install / "backup").mkdir()
    other = sw.write_level(install / "backup", [sw.cell(sw.GLOBAL_CELL, sw.harbour())])
    with pytest.raises(WaterError, match="second level named 01"):
        load([install, other])


def test_closing_in_the_middle_of_a_read_releases_every_file(install):
    with open_source(install) as source:
        steps = source.read(Selection())
        next(steps)
        assert held_files(install)
    assert not held_files(install)


def test_progress_moves_forward_over_the_levels(install):
    with open_source(install) as source:
        steps = [item for item in source.read(Selection()) if isinstance(item, Progress)]
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    assert (fractions[0], 0.9 < fractions[-1] <= 1) == (0, True)
    assert "The Midtown Quarter" in steps[0].text


def test_other_textures_and_dry_vertices_are_never_unpacked(level):
    size = 20 * sw.CHUNK_SIZE
    ballast = [
        sw.texture(1, "Wall", 2, 1024, 1024, bytes(size)),
        sw.mesh_of_compiled(2, "Tower", bytes(size), [3]),
        sw.item("SoundData", 5, "Traffic", bytes(size)),
    ]
    path = level(*sw.harbour(), *ballast, sw.material(3, "Brick", water=False), sw.entity(4, "Tower", 2))
    bodies, chunks = unpacked(path)
    # The world's root, and of the cell's 61 chunks the four in which an object begins.
    assert (len(bodies), chunks) == (1, 1 + 4)


def test_a_second_import_needs_only_the_waters_own_chunks(tmp_path):
    path = write_midtown(tmp_path, scale=0.01)
    (first, searched), (second, reread) = unpacked(path), unpacked(path)
    assert [(body.id, body.area, body.facts) for body in first + second] == [
        (first[0].id, 400 * 600, first[0].facts)
    ] * 2
    assert reread <= len(sw.harbour()) < searched / 5
    assert unpacked(path, cache=str(tmp_path / "elsewhere"))[1] == searched


@pytest.mark.skipif(os.name == "nt", reason="Python gives no change time on Windows")
def test_a_changed_forge_is_searched_again_even_at_the_same_size_and_time(level, load):
    def write(water):
        items = sw.entity(1, "Pool", 2), sw.mesh(2, "Sheet", (3, *sw.grid())), sw.material(3, "Mat", water)
        path = level(*items, raw=True)
        os.utime(path, ns=(0, 0))
        return path

    assert [len(load(write(water)).bodies) for water in (False, True, False)] == [0, 1, 0]


def test_a_forge_added_beside_the_level_is_noticed(level, load, tmp_path):
    entity, *shared = sw.harbour()
    path = level(entity)
    assert not load(path).bodies
    sw.write_forge(tmp_path / "DataPC.forge", [sw.entry("Shared", shared)])
    assert len(load(path).bodies) == 1


def test_the_check_compares_with_the_published_facts(install):
    with open_source(install) as source:
        rows = {row.item: row for row in source.check()}
    for item in ("world id", "WaterPort tint", "WaterPort origin", "WaterPort cell", "CH_GAME_StartPosition"):
        assert rows[f"level 01: {item}"].agrees
    differing = {item: (row.expected, row.found) for item, row in rows.items() if not row.agrees}
    assert differing["readable data forges"] == ("33", "4")
    assert (
        differing["Graphic Bootstrap"][1] == f"{sum(len(item.data) for item in sw.maps(0))} bytes in 1 chunks"
    )
    assert differing["level 01: cells"] == ("253", "1")
    assert differing["level 01: entities in cells"] == ("6861", "2")
    assert differing["level 01: water material WaterPool"] == ("flagged", "none")
    assert str(install) not in str(rows)


def test_the_check_of_one_level_notices_a_wrong_harbour(level):
    _, mesh, material, *_ = sw.harbour()
    path = level(
        sw.entity(1, "Port", mesh.id), mesh, sw.material(material.id, "WaterPort", tint=(1, 0, 0, 1))
    )
    with open_source(path) as source:
        found = {row.item: row.found for row in source.check() if not row.agrees}
    assert found["level 01: WaterPort tint"] == "255, 0, 0"
    assert found["level 01: WaterPort origin"] == "0.00, 0.00, 0.00"
    assert "readable data forges" not in found
