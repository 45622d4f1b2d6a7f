import errno
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plugins
from support.system import only_windows

from water_import.cli import blenders
from water_import.cli.arguments import as_flags, options_of, parse, settings_of
from water_import.model import ImportOptions, WaterError
from water_import.model.output import OutputSettings
from water_import.storage.paths import safe_name
from water_import.storage.writing import digest_of, staged


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../../etc/passwd", "etc_passwd"),
        ("NUL", "_NUL"),
        ("", "_"),
        ("-rf $(x)", "rf_x"),
        ("Озеро 湖", "Озеро_湖"),
    ],
)
def test_safe_names(text, name):
    assert safe_name(text) == name


@given(st.text())
def test_a_safe_name_is_one_short_visible_part_of_a_path(text):
    name = safe_name(text)
    assert 0 < len(name.encode()) < 100
    assert not set(name) & set('/\\:*?"<>|\0\n ')
    assert name[0] not in ".-"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (target := tmp_path / "sea.glb").write_text("old")

    def fail():
        with staged(target) as output:
            output.file.write_text("half")
            raise WaterError("stopped")

    with pytest.raises(WaterError):
        fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("sea.glb", "old")]


def write(path, sides, is_named=True):
    """A file that lists the names which its side files got."""
    with staged(path, is_named) as output:
        for name, text in sides.items():
            (output.file.parent / name).parent.mkdir(exist_ok=True)
            (output.file.parent / name).write_text(text)
        tops = dict.fromkeys(name.split("/")[0] for name in sides)
        output.file.write_text(" ".join(output.claim(output.file.with_name(top)).name for top in tops))
    return output


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.parent.name != ".water-import")
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_our_own_side_files_are_replaced_and_those_no_longer_needed_go(tmp_path):
    write(tmp_path / "sea.obj", {"sea.mtl": "1", "maps/a.png": "1", "maps/b.png": "1"})
    output = write(tmp_path / "sea.obj", {"sea.mtl": "2", "maps/a.png": "2"})
    assert contents(tmp_path) == {"sea.obj": "sea.mtl maps", "sea.mtl": "2", "maps/a.png": "2"}
    assert not output.notes
    write(tmp_path / "sea.obj", {})
    assert [file.name for file in tmp_path.iterdir()] == ["sea.obj"]


def test_edited_side_files_stay_through_every_writing_and_are_named(tmp_path):
    write(tmp_path / "sea.obj", {"maps/a.png": "1", "maps/b.png": "1", "maps/c.png": "1"})
    for name in ("a.png", "b.png", "notes.txt"):
        (tmp_path / "maps" / name).write_text("mine")
    for text in "23":
        output = write(tmp_path / "sea.obj", {"maps/a.png": text, "maps/c.png": text})
        assert contents(tmp_path / "maps") == {
            "a.png": "mine",
            "b.png": "mine",
            "c.png": text,
            "notes.txt": "mine",
        }
        assert [note.split()[0] for note in output.notes] == ["maps/a.png"]


def test_files_of_others_keep_their_names_and_ours_get_numbers(tmp_path):
    theirs = {"sea.mtl": "mine", "maps/a.png": "mine", "same.txt": "same"}
    (tmp_path / "maps").mkdir()
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    for text in "12":
        write(tmp_path / "sea.obj", {"sea.mtl": text, "maps/a.png": text, "same.txt": "same"})
        ours = {"sea.obj": "sea_2.mtl maps_2 same.txt", "sea_2.mtl": text, "maps_2/a.png": text}
        assert contents(tmp_path) == theirs | ours


def test_a_file_that_the_user_did_not_name_is_replaced_only_while_it_is_ours(tmp_path):
    assert [write(tmp_path / "cove.blend", {}, False).path.name for _ in range(2)] == ["cove.blend"] * 2
    (tmp_path / "cove.blend").write_text("mine")
    assert [write(tmp_path / "cove.blend", {}, False).path.name for _ in range(2)] == ["cove_2.blend"] * 2
    assert (tmp_path / "cove.blend").read_text() == "mine"


@pytest.mark.parametrize("listed", ["[1]", "{", '{"../kept.txt": "%s"}'])
def test_a_damaged_list_costs_no_file(tmp_path, listed):
    (kept := tmp_path / "kept.txt").write_text("mine")
    write(tmp_path / "out" / "sea.obj", {"sea.mtl": "1"})
    (tmp_path / "out/.water-import/sea.obj.files").write_text(listed.replace("%s", digest_of(kept)))
    write(tmp_path / "out" / "sea.obj", {"sea.mtl": "2"})
    assert (kept.read_text(), (tmp_path / "out" / "sea.mtl").read_text()) == ("mine", "1")


@pytest.mark.parametrize(("owner", "step"), [(shutil, "move"), (Path, "replace")])
def test_a_failure_at_the_last_file_leaves_all_as_it_was(tmp_path, monkeypatch, owner, step):
    def fail_at_last(source, target):
        if Path(target).parent == tmp_path and "sea.obj" in Path(target).name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(source, target)

    write(tmp_path / "sea.obj", {"sea.mtl": "1", "old.png": "1"})
    before, real = sorted(tmp_path.rglob("*")), getattr(owner, step)
    monkeypatch.setattr(owner, step, fail_at_last)
    with pytest.raises(WaterError, match=r"sea\.obj: cannot be written \(No space"):
        write(tmp_path / "sea.obj", {"sea.mtl": "2", "maps/a.png": "2"})
    assert (sorted(tmp_path.rglob("*")), (tmp_path / "sea.mtl").read_text()) == (before, "1")


def test_writing_nothing_leaves_no_folder(tmp_path):
    with staged(tmp_path / "new" / "sea.glb"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_folder_that_refuses_files_is_named_before_the_work(tmp_path, monkeypatch):
    def refuse(path, *_):
        asked.append(path)
        assert len(asked) == 1, "it keeps trying"
        raise PermissionError(errno.EACCES, "Permission denied")

    # The tests may run as root, whom no folder refuses.
    asked = []
    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(WaterError, match=r"sea\.glb: cannot be written \(Permission denied"):
        staged(tmp_path / "sea.glb").__enter__()


@only_windows
@pytest.mark.parametrize("name", ["nul.png", "COM1.png", "map:stream.png", "what?.png"])
def test_a_name_that_windows_reserves_is_refused(tmp_path, name):
    with pytest.raises(WaterError, match="Windows does not allow"):
        staged(tmp_path / name).__enter__()


@only_windows
def test_a_file_that_another_program_holds_is_named_and_kept(run, tmp_path):
    (target := tmp_path / "out" / "map.png").parent.mkdir()
    target.write_text("old")
    with target.open():
        result = run("inspect", plugins.bay(tmp_path / "Bay.esp"), "--map", target)
    assert result.status == 1
    assert "map.png: cannot be written" in result.err
    assert [(file.name, file.read_text()) for file in target.parent.iterdir()] == [("map.png", "old")]


def test_flags_give_back_the_options_that_they_came_from():
    options = ImportOptions(
        worlds=("-odd name", "B"), region=(-1e-5, -2.5, 3, 4), cells=(-1, -2, 3, 4), ground=False, join=True,
        default_height=-14000.0, match="niftools", kinds=("lake",),
    )  # fmt: skip
    assert options_of(parse(["inspect", "source", *as_flags(options)])) == options


def test_flags_give_back_the_settings_that_they_came_from():
    settings = OutputSettings(
        time=17.5, view="aerial", preview_size=(8, 6), simplify=False, include=("plants",)
    )
    assert settings_of(parse(["convert", "source", "-o", "sea.glb", *as_flags(settings)])) == settings


def test_negative_numbers_in_any_notation_are_no_flags():
    arguments = parse(["inspect", "source", "--region", "-1e3", "-2.", "-.5", "-1E-1"])
    assert options_of(arguments).region == (-1000, -2, -0.5, -0.1)


def test_without_any_blender_convert_says_how_to_get_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(blenders, "find_spec", lambda name: None)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    result = run("convert", tmp_path / "Bay.esp", "-o", tmp_path / "bay.blend")
    assert result.status == 1
    assert "[bpy] extra" in result.err
