import os
import sys
from typing import NamedTuple

import pytest

from water_import.decode import cache
from water_import.decode.cache import CachedIndex


class Rows(NamedTuple):
    name: str
    heights: list[float]


DATA = Rows("three", [1.0, 2.5])


@pytest.fixture
def forge(tmp_path):
    path = tmp_path / "level.forge"
    path.write_bytes(b"first")
    return path


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "not" / "yet made"


@pytest.fixture
def index(folder, forge):
    return lambda version="1": CachedIndex(str(folder), forge, [forge], version)


def test_what_is_stored_comes_back_for_the_same_version_only(index, folder):
    assert index().load(Rows) is None
    index().store(DATA)
    assert index().load(Rows) == DATA
    assert index("2").load(Rows) is None
    index("2").store(DATA)
    assert len(list(folder.iterdir())) == 1


def test_a_replaced_file_of_the_same_size_and_time_is_not_served(index, forge):
    index().store(DATA)
    other = forge.with_name("other")
    other.write_bytes(b"other")
    os.utime(other, ns=(forge.stat().st_atime_ns, forge.stat().st_mtime_ns))
    other.replace(forge)
    assert index().load(Rows) is None


def test_a_file_changed_while_it_was_read_is_not_served(index, forge):
    before = index()
    forge.write_bytes(b"longer now")
    before.store(DATA)
    assert index().load(Rows) is None


def test_any_damage_is_a_miss(index, folder):
    index().store(DATA)
    [path] = folder.iterdir()
    sound = path.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            path.write_bytes(damaged)
            assert index().load(Rows) is None
    index().store(DATA)
    assert index().load(Rows) == DATA


@pytest.mark.parametrize("data", [None, {}, ["three"], ["three", [1.0], 0], [3, []], ["three", ["1.0"]]])
def test_an_index_of_another_shape_is_a_miss(index, data):
    index().store(data)
    assert index().load(Rows) is None


def test_a_folder_that_cannot_be_made_is_harmless(forge):
    blocked = CachedIndex(str(forge / "cache"), forge, [forge], "1")
    blocked.store(DATA)
    assert blocked.load(Rows) is None
    assert cache.clear(forge / "cache") == 0


def test_a_failed_write_leaves_nothing_behind(index, folder):
    index().store(DATA)
    [path] = folder.iterdir()
    path.unlink()
    path.mkdir()
    index().store(DATA)
    assert index().load(Rows) is None
    assert list(folder.iterdir()) == [path]


def test_clear_removes_only_our_files(index, folder):
    index().store(DATA)
    others = {folder / name for name in ("scene.blend", "mine.water-index", "0" * 32 + ".json")}
    for path in others:
        path.touch()
    assert cache.clear(folder) == 1
    assert set(folder.iterdir()) == others


@pytest.mark.parametrize(("platform", "below"), [("linux", ""), ("win32", ""), ("darwin", "Library/Caches")])
def test_the_default_folder_is_in_the_users_cache(private_home, forge, monkeypatch, platform, below):
    monkeypatch.setattr(sys, "platform", platform)
    assert cache.default_folder() == private_home / below / "water-import"
    CachedIndex("", forge, [forge], "1").store(DATA)
    assert cache.clear() == 1
