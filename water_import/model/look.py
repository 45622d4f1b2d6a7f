"""What every game's look has in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar

import numpy as np

from .mesh import Array
from .text import keep_to_one_line


@dataclass(frozen=True, eq=False)
class Texture:
    """An image: a whole DDS file as bytes, or RGBA uint8 pixels (rows, columns, 4) with v = 0 first."""

    name: str
    content: bytes | Array
    is_color: bool = False

    def __post_init__(self) -> None:
        keep_to_one_line(self, "name")

    @cached_property
    def digest(self) -> str:
        if isinstance(self.content, bytes):
            return sha256(self.content).hexdigest()[:16]
        digest = sha256(repr(self.content.shape).encode())
        digest.update(np.ascontiguousarray(self.content).data)
        return digest.hexdigest()[:16]

    def let_go(self) -> None:
        """Free the content's memory, if it can be read again."""


class GameFile:
    """The bytes of a file that can be read again. They are held until `let_go`."""

    def __init__(self, read: Callable[[], bytes], held: bytes | None = None) -> None:
        self._read, self._held = read, held

    def content(self) -> bytes:
        return self._held or self._read()

    def let_go(self) -> None:
        self._held = None


class KnownTexture(Texture):
    """A DDS file whose digest is known, so that its content is needed only to make an image of it."""

    _file: GameFile

    def __init__(self, name: str, digest: str, file: GameFile, is_color: bool) -> None:
        vars(self).update(name=name, digest=digest, _file=file, is_color=is_color)
        self.__post_init__()

    @property
    def content(self) -> bytes:
        return self._file.content()

    def let_go(self) -> None:
        self._file.let_go()


@dataclass(frozen=True, eq=False, kw_only=True)
class Look:
    """The game's own values for one water shader. Each shader has its own subclass."""

    #: The module under `blender/materials` that draws this look.
    shader: ClassVar[str]

    id: str
    name: str
    #: Plain values that no node shows. They become the material's custom properties.
    facts: Mapping[str, Any] = field(default_factory=dict)
    textures: Mapping[str, Texture] = field(default_factory=dict)

    def __post_init__(self) -> None:
        keep_to_one_line(self, "id", "name")

    @property
    def values(self) -> dict[str, Any]:
        """The shader's values as plain JSON data."""
        raise NotImplementedError
