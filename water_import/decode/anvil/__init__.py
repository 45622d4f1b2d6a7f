"""Ubisoft's forge archives, as far as versions 26 and 27 agree. See docs/formats/anvil.md."""

from ..dds import dds_file, level_size
from .blocks import Block, BlockFormat
from .forge import (
    RIDERS_VERSION,
    SHAUN_WHITE_VERSION,
    Forge,
    class_id,
    forge_version,
    forges_beside,
    version_at,
)
from .textures import COMMON_CODECS, rgba_of_bgra

__all__ = [
    "COMMON_CODECS",
    "RIDERS_VERSION",
    "SHAUN_WHITE_VERSION",
    "Block",
    "BlockFormat",
    "Forge",
    "class_id",
    "dds_file",
    "forge_version",
    "forges_beside",
    "level_size",
    "rgba_of_bgra",
    "version_at",
]
