import errno
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plugins
from support.system import only_windows

from water_import.cli import blenders
from water_import.cli.arguments import as_flags, options_of, parse
from water_import.cli.outputs import safe_name
from water_import.model import ImportOptions, WaterError
from water_import.storage.writing import staged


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
        with staged(target) as file:
            file.write_text("half")
            raise WaterError("stopped")

    with pytest.raises(WaterError):
        fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("sea.glb", "old")]


def test_a_full_disk_is_named_and_leaves_the_old_files(tmp_path, monkeypatch):
    def move_until_full(source, target):
        shutil.copy(source, target)
        if source.suffix == ".obj":
            raise OSError(errno.ENOSPC, "No space left on device")

    def write():
        with staged(tmp_path / "sea.obj") as file:
            file.write_text("new")
            file.with_suffix(".mtl").write_text("new")

    (tmp_path / "sea.mtl").write_text("old")
    monkeypatch.setattr(shutil, "move", move_until_full)
    with pytest.raises(WaterError, match=r"sea\.obj: cannot be written \(No space"):
        write()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("sea.mtl", "old")]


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


def test_without_any_blender_convert_says_how_to_get_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(blenders, "find_spec", lambda name: None)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    result = run("convert", tmp_path / "Bay.esp", "-o", tmp_path / "bay.blend")
    assert result.status == 1
    assert "[bpy] extra" in result.err
