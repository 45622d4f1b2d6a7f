"""Ubisoft's forge archives, as far as versions 26 and 27 agree. See docs/formats/anvil.md."""

from .blocks import Block, BlockFormat
from .forge import Forge, class_id, forge_version, forges_beside
from .textures import dds_file, level_size

__all__ = [
    "Block",
    "BlockFormat",
    "Forge",
    "class_id",
    "dds_file",
    "forge_version",
    "forges_beside",
    "level_size",
]
