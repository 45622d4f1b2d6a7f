"""The text files of an install. An input's first byte says which one the rest replaces."""

import os
from functools import cache
from unittest.mock import patch

from builders.creation import write
from support.creation import write_master, write_mod

from water_import.decode import open_source
from water_import.decode.steam import find_game_folders

APPS = "Steam/steamapps"
FILES = {
    "MO2/ModOrganizer.ini": (
        f"[General]\r\ngamePath=@ByteArray(..\\\\{APPS}/common/FO4)\r\nselected_profile=@ByteArray(\\x50)\r\n"
        '[Settings]\r\nbase_directory="."\r\nmod_directory=%BASE_DIR%/mods ; a\r\noverwrite_directory=C:/o'
    ).encode(),
    "MO2/profiles/P/modlist.txt": "# Generated\n+Río\n-B\n*DLC: Far Harbor\n+A_separator\n".encode(),
    "MO2/profiles/P/plugins.txt": "# Generated\r\n*A.esp\r\nB.esp.ghost\r\n*Café.esp".encode("cp1252"),
    f"{APPS}/common/FO4/Fallout4.ccc": "ccOne.esl\r\nccTwo.esl\r\n".encode("utf-16"),
    f"{APPS}/libraryfolders.vdf": b'"libraryfolders"\n{\n"0"\n{\n\t"path"\t"/a\\\\b"\n\t}\n"1" "/c"\n}',
    f"{APPS}/appmanifest_1.acf": b'"AppState"\n{\n\t"name"\t\t"Fallout 4"\n\t"installdir"\t\t"FO4"\n}\n',
}


def seeds():
    return [bytes([number]) + content for number, content in enumerate(FILES.values())]


@cache
def write_install(folder):
    for name, content in FILES.items():
        write(folder / name, content)
    write_mod(write_master(folder / APPS / "common/FO4/Data").with_name("ccOne.esl"))
    write_mod(folder / "MO2/mods/Río/A.esp")


def run(data, folder):
    write_install(folder)
    name = list(FILES)[int.from_bytes(data[:1], "little") % len(FILES)]
    write(folder / name, data[1:])
    try:
        if name.endswith((".vdf", ".acf")):
            with patch.dict(os.environ, XDG_DATA_HOME=str(folder)):
                assert all(path.is_dir() for path in find_game_folders()["fallout4"])
        else:
            open_source(folder / "MO2").close()
    finally:
        write(folder / name, FILES[name])
