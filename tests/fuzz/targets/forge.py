"""A whole forge of either version: headers, tables, blocks, and the records or directories in them."""

import re
import struct
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

from builders import shaun_white as sw
from builders.anvil import BLOCK_MAGIC, write_forge
from builders.riders import BASE, InstallBuilder, mesh_range, sheet

from water_import.decode import open_source

from .. import imported


def seeds():
    install = InstallBuilder()
    install.river([mesh_range(1, sheet(columns=2, rows=2))])
    install.lake([(0, 0, 5, 8)])
    pool = sw.entity(1, "Pool", 2), sw.mesh(2, "Sheet", (3, *sw.grid())), sw.material(3, "Wet")
    packings = {"chunk_size": 400}, {"raw": True}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, BASE)
        newer = [
            write_forge(path, install.forges[BASE], **how).read_bytes()
            for how in ({"chunk_size": 300}, {"compress": bytes})
        ]
        older = [
            sw.write_forge(path, [sw.cell(sw.GLOBAL_CELL, pool, **how)], 2, padded=False).read_bytes()
            for how in packings
        ]
    return newer + older


def with_sound_checksums(data):
    data = bytearray(data)
    for block in list(re.finditer(re.escape(BLOCK_MAGIC), bytes(data)))[:32]:
        with suppress(struct.error, IndexError):
            code = "H" if data[block.end()] == 1 else "I"
            count = min(struct.unpack_from(f"<{code}", data, block.start() + 15)[0], 64)
            table = struct.Struct(f"<{1 + 2 * count}{code}")
            at = block.start() + 15 + table.size
            for size in table.unpack_from(data, block.start() + 15)[2::2]:
                struct.pack_into("<I", data, at, zlib.adler32(data[at + 4 : at + 4 + size], 0))
                at += 4 + size
    return data


def run(data, folder):
    # Its header tells the game. The older one takes a level by any name.
    path = folder / BASE
    path.write_bytes(with_sound_checksums(data) if len(data) % 8 != 7 else data)
    imported(path, ground=False, cache=str(path / "no cache"))
    with open_source(path) as source:
        source.check()
