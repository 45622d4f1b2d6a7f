"""Game files to the model. Nothing here needs Blender."""

from .contents import Contents, read_contents
from .games import open_source

__all__ = ["Contents", "open_source", "read_contents"]
