"""Finding the forges and the water in them, patches, and what happens when files are missing or damaged."""

import sys
import threading

import numpy as np
import pytest
import zstandard
from builders import riders_bodies as bodies
from builders.anvil import Resource, block, framed, write_forge
from builders.riders import BASE, PATCH, RIVER_NAME, SHARED, imported, mesh_range, sheet
from hypothesis import given
from hypothesis import strategies as st
from support.system import held_files

from water_import.decode import open_source, riders_republic
from water_import.decode.anvil import RIDERS_VERSION, Forge
from water_import.model import Progress, Selection, WaterError


@pytest.fixture
def river(install):
    return install.river([mesh_range(install.river_material(forge=SHARED))])


@pytest.fixture
def folder(install, river, tmp_path):
    install.lake([(0, 0, 5, 16)])
    install.copy(river)
    return install.write(tmp_path / "Riders Republic", fillers=20)


def kinds(report):
    return sorted(body.kind for body in report.bodies)


def named(install, kind):
    return next(resource for resource in install.forges[BASE] if resource.type == kind)


@pytest.mark.parametrize("chosen", ["", BASE, PATCH, SHARED])
def test_the_folder_or_any_forge_gives_each_entity_once(folder, chosen):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    report, _ = imported(folder / chosen)
    assert (kinds(report), report.warnings, report.skipped) == (["lake", "river"], [], [])
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_names_in_any_letter_case_and_stray_forges(folder):
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    (folder / "DataPC_MAD_USNAT_backup.forge").write_bytes(b"junk")
    report, _ = imported(folder)
    assert (kinds(report), report.warnings, report.skipped) == (["lake", "river"], [], [])


@given(st.sets(st.integers(100, 140) | st.integers(2**64 - 40, 2**64 - 1)))
def test_every_id_finds_its_row_and_no_other_does(tmp_path_factory, ids):
    resources = [Resource(resource_id, "Mesh", str(resource_id), b"") for resource_id in ids]
    with Forge(write_forge(tmp_path_factory.mktemp("ids") / BASE, resources), RIDERS_VERSION) as forge:
        for wanted in [*range(99, 142), *range(2**64 - 41, 2**64)]:
            row = forge.row_of(wanted)
            assert (row is not None and forge.name(row)) == (wanted in ids and str(wanted))


def test_the_companion_files_of_macos_are_no_forges(tmp_path):
    (tmp_path / f"._{BASE}").write_bytes(b"\0\5\x16\7")
    assert not riders_republic.recognises(tmp_path)


def test_worlds_files_and_closing(folder):
    with open_source(folder) as source:
        assert [(world.name, world.holds) for world in source.worlds()] == [
            ("USNAT", {"river": 1, "lake": 1})
        ]
        assert sorted(source.files()) == sorted(folder.iterdir())
    assert all(forge.data.closed for forge in source._install.forges)
    with pytest.raises(WaterError, match="no world named 'Alps'"):
        imported(folder, worlds=["Alps"])


def test_only_entities_count_whatever_else_shares_their_name(install, river, only_body):
    install.add("MeshShape", "WaterVisualEntity_001_008_ColMesh", b"\1")
    install.entity("MAD_PRP_River_Mesh_generation", [install.visual([bodies.ranged_mesh([mesh_range(1)])])])
    assert only_body().name == RIVER_NAME


def test_the_highest_patch_wins_at_every_hop(install, river, only_body):
    mesh, material = named(install, "Mesh").id, install.forges[SHARED][-1].id
    for number, length in (("01", 30), ("10", 50), ("02", 40)):
        body = bodies.ranged_mesh([mesh_range(material, sheet(length))])
        install.copy(mesh, f"DataPC_MAD_USNAT_patch_{number}.forge", body)
    assert only_body().area == pytest.approx(50 * 8, rel=1e-3)


def test_ids_that_differ_in_their_last_bit_stay_apart(install, only_body):
    material = install.river_material()
    for low_bit, length in ((0, 10), (1, 30), (2, 50)):
        install.add(
            "Mesh", "Mesh", bodies.ranged_mesh([mesh_range(material, sheet(length))]), id=2**63 + low_bit
        )
    install.entity(RIVER_NAME, [bodies.visual(2**63 + 1)])
    assert only_body().area == pytest.approx(30 * 8, rel=1e-3)


@pytest.mark.parametrize(
    "how", [{"chunk_size": 100}, {"compress": zstandard.ZstdCompressor(write_content_size=False).compress}]
)
def test_many_chunks_and_frames_without_a_size(install, river, tmp_path, how):
    assert imported(install.write(tmp_path, **how))[0].bodies[0].area == pytest.approx(160, rel=1e-3)


def test_a_longer_first_block_and_the_long_record_form(install, river, only_body):
    mesh = named(install, "Mesh")
    mesh.payload = block(bytes(500), 200) + block(mesh.record(b"\1\2\0\0" + bodies.u32(2) + bytes(24)))
    assert only_body().area == pytest.approx(160, rel=1e-3)


@pytest.mark.parametrize("kind", ["Entity", "LODSelector", "Mesh"])
@pytest.mark.parametrize("damage", ["checksum", "body"])
def test_a_damaged_patch_entry_falls_back_to_the_base(install, river, load, kind, damage):
    copy = install.copy(named(install, kind).id)
    if damage == "checksum":
        copy.payload = copy.stored()[:-1] + bytes([copy.stored()[-1] ^ 1])
    else:
        copy.body = copy.body[:90]
    report, _ = load()
    (notice,) = report.skipped
    assert kinds(report) == ["river"]
    assert notice.file.endswith(PATCH)
    assert f"the copy in {BASE} is used" in notice.cause


def test_one_bad_entity_is_named_and_the_rest_imports(install, river, load):
    install.add("Entity", "River_Mesh_generation_[1,1]_PACK_9", b"\1\3" + bytes(300))
    install.entity("River_Mesh_generation_[1,1]_PACK_8", [bodies.visual(12345)])
    report, _ = load()
    assert kinds(report) == ["river"]
    assert [notice.place.split(", offset")[0] for notice in report.skipped] == [
        "River_Mesh_generation_[1,1]_PACK_9 (row 4",
        "River_Mesh_generation_[1,1]_PACK_8 (row 5",
    ]
    assert "0x3039 is in none of the forges" in report.skipped[1].cause


def test_a_frame_that_claims_a_gigabyte_is_refused(install, river, load):
    frame = b"\x28\xb5\x2f\xfd\xa0" + bodies.u32(2**30) + b"\x09\0\0x"
    install.resource(river).payload = block(bytes(16)) + framed([(500, frame)])
    assert "states another size" in load()[0].skipped[0].cause


@pytest.mark.parametrize(
    ("name", "left"), [(SHARED, ["lake", "river"]), (PATCH, ["lake", "river"]), (BASE, [])]
)
@pytest.mark.parametrize(("size", "message"), [(None, "missing"), (0, "empty"), (1300, "cut off")])
def test_a_lost_forge_is_named_and_the_rest_imports(folder, name, left, size, message):
    data = (folder / name).read_bytes()
    (folder / name).unlink()
    if size is not None:
        (folder / name).write_bytes(data[:size])
    report, _ = imported(folder)
    assert kinds(report) == left
    assert any(
        note.file.endswith(name) and message in note.cause for note in report.warnings + report.skipped
    )


def test_a_forge_cut_among_its_entries_gives_those_before(folder):
    (folder / BASE).write_bytes((folder / BASE).read_bytes()[:-20])
    report, _ = imported(folder)
    assert kinds(report) == ["river"]
    assert "cut off" in report.warnings[0].cause
    assert report.skipped[0].place.startswith("WaterVisualEntity_001_008")


def test_without_the_shared_forge_rivers_get_a_stand_in(folder):
    (folder / SHARED).unlink()
    report, _ = imported(folder, kinds=["river"])
    assert (report.bodies[0].look.name, report.bodies[0].look.shader) == ("Stand-in river", "riders_river")
    assert any("stand-in" in notice.cause for notice in report.warnings)


def test_another_build_is_said_to_be_one(install, river, tmp_path):
    report, _ = imported(install.write(tmp_path, gap=1 << 30))
    assert kinds(report) == ["river"]
    assert "another build" in report.warnings[0].cause


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"scimi", "cut off"),
        (b"scimitar\0\x1d" + bytes(99), "version 29"),
        (b"PK" * 99, "not a forge"),
    ],
)
@pytest.mark.parametrize("name", [BASE, "Other.forge"])
def test_a_lone_broken_forge_gets_its_own_message(tmp_path, content, message, name):
    (tmp_path / name).write_bytes(content)
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(WaterError, match=f"{name}.*{message}"):
            open_source(path)


def test_a_folder_without_the_world_says_what_is_needed(folder):
    (folder / BASE).unlink()
    (folder / PATCH).unlink()
    with pytest.raises(WaterError, match=f"keeps its water in {BASE}"):
        open_source(folder / SHARED)


def test_the_older_games_forges_are_left_to_it(tmp_path):
    (tmp_path / "DataPC.forge").write_bytes(b"scimitar\0\x1a\0\0\0")
    (tmp_path / "DataPC_01.forge").touch()
    assert not any(map(riders_republic.recognises, [tmp_path, *tmp_path.iterdir()]))


def test_two_installs_are_refused(install, folder, tmp_path):
    with pytest.raises(WaterError, match="another install"):
        open_source([folder, install.write(tmp_path / "other")])


def test_without_zstandard_the_message_says_so(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(WaterError, match="needs Python's zstandard"):
        open_source(folder)


def test_the_census_names_differences_and_no_path(folder):
    with open_source(folder) as source:
        rows = {row.item: row for row in source.check()}
    assert rows["River entities, base / patch"].found == "1 / 1"
    assert not rows["Lake patches"].agrees
    assert rows["Damaged records"].agrees
    assert folder.parent.name not in str(rows)


def test_the_census_tells_if_flow_runs_uphill(install, tmp_path):
    install.river([mesh_range(install.river_material(), sheet(fall=-0.02), uv=(1, 0.5))])
    with open_source(install.write(tmp_path)) as source:
        assert {row.item: row.found for row in source.check()}["Most rivers flow"] == "uphill"


def test_a_forge_that_cannot_be_read_is_still_among_the_files(folder):
    (folder / SHARED).write_bytes(b"")
    with open_source(folder) as source:
        assert folder / SHARED in source.files()


def test_progress_moves_forward_through_every_phase(install, folder):
    install.terrain(lambda x, y: 0 * x, (0, 0, 256, 256), [6])
    with open_source(install.write(folder)) as source:
        steps = [item for item in source.read(Selection()) if isinstance(item, Progress)]
    fractions = [step.fraction for step in steps]
    assert (fractions == sorted(fractions), 0.9 < fractions[-1] <= 1) == (True, True)
    assert {step.text.split()[0] for step in steps} == {
        *("Searching", "Reading", "Shaping", "Decoding", "Measuring", "Finding")
    }


def test_closing_in_the_middle_of_a_read_releases_every_file(folder):
    with open_source(folder) as source:
        steps = source.read(Selection())
        next(step for step in steps if step.text == "Shaping lakes")
        assert held_files(folder)
    assert not held_files(folder)


@pytest.mark.parametrize(
    ("stated", "found"),
    [
        ((40, 60), "3"),
        ((40, 67), "2, and up to 7 m off"),
        ((np.nan, 60), "2, and up to nan m off"),
        ((), "2"),
    ],
)
def test_the_census_holds_decoded_terrain_against_its_stored_range(install, tmp_path, stated, found):
    # The extremes lie in the border, which counts too.
    nodes = install.terrain(
        lambda x, y: np.where(x < 0, 40, np.where(y < 0, 60, 50.0)), (0, 0, 9, 9), [6, 7, 8]
    )
    tile = install.resource(nodes[7, 64, 64])
    tile.body = tile.body[:-40] + (bodies.f32(*np.divide(stated, 5000)) + bytes(32) if stated else b"")
    with open_source(install.write(tmp_path)) as source:
        (row,) = [row for row in source.check() if "height range" in row.item]
    assert (row.expected, row.found) == ("3", found)


def test_no_thread_lives_between_two_steps(install, tmp_path):
    for number in range(12):
        install.lake([(64 * number, 0, 50, 32)])
    before = threading.active_count()
    with open_source(install.write(tmp_path)) as source:
        alive = {threading.active_count() for _ in source.read(Selection(ground=False))}
    assert alive == {before}
