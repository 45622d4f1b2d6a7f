"""The game's foam and waterfall textures as patterns.

Which channel holds the pattern, and at what level, is not published. So each image is measured.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from bpy.types import Image

from ...model import Look, Texture
from ..data.images import image_for, read_pixels
from ..nodes import Graph, NodeGroup, Socket
from .shared.controls import LOOK_VERSION

_FLAT = 0.004
_ALPHA = 3
_MOST_SAMPLES = 65536


@dataclass(frozen=True)
class Pattern:
    image: Image
    channel: int
    mean: float
    spread: float
    #: Blender puts a DDS file's first row at v = 1, where the game has v = 0.
    is_upside_down: bool

    def stored(self, uv: Socket) -> Socket:
        """The value from 0 to 1."""
        node = uv.graph.node(
            "ShaderNodeTexImage", uv * (1, -1, 0) if self.is_upside_down else uv, image=self.image
        )
        return node["Alpha"] if self.channel == _ALPHA else getattr(node["Color"], "xyz"[self.channel])

    def centred(self, uv: Socket) -> Socket:
        """The value with zero mean and unit spread."""
        return (self.stored(uv) - self.mean) / self.spread


def pattern_of(texture: Texture | None, prefer_alpha: bool = False) -> Pattern | None:
    """A texture as a pattern. None if there is none, Blender cannot read it, or it is all one colour."""
    if texture is None:
        return None
    image = image_for(replace(texture, is_color=False))
    pixels = read_pixels(image).reshape(-1, 4)
    if not len(pixels):
        return None
    texels = pixels[:: len(pixels) // _MOST_SAMPLES | 1]
    spreads = texels.std(axis=0)
    channel = _ALPHA if prefer_alpha and spreads[_ALPHA] > _FLAT else int(spreads.argmax())
    if spreads[channel] <= _FLAT:
        return None
    mean = float(texels[:, channel].mean())
    return Pattern(image, channel, mean, float(spreads[channel]), isinstance(texture.content, bytes))


def textured_group(name: str, look: Look, build: Callable[[Graph, Mapping[str, Texture]], None]) -> NodeGroup:
    """The group that draws a look with its textures.

    No input can carry an image, so each set of textures has a group of its own.
    """

    def with_textures(graph: Graph) -> None:
        build(graph, look.textures)

    with_textures.__doc__ = build.__doc__
    digests = ",".join(f"{role}={texture.digest}" for role, texture in sorted(look.textures.items()))
    return NodeGroup(name, with_textures, LOOK_VERSION, variant=digests)
