"""Writes the scenery of Fallout 4 and Skyrim: shaded meshes, material files and base records."""

import struct
import zlib

import numpy as np

from .creation import named, packed, record, sub
from .creation_assets import FALLOUT4, Nif, sized

CUT_OUT, BLEND, ADD, MULTIPLY = 0x12EC, 0x10ED, 0x100D, 0x1043
FLAGS = {
    "SPECULAR": 0x1,
    "GRAYSCALE_TO_PALETTE_COLOR": 0x10,
    "GRAYSCALE_TO_PALETTE_ALPHA": 0x20,
    "FALLOFF": 0x40,
    "REFRACTION": 0x8000,
    "EMIT_ENABLED": 0x400000,
    "DECAL": 0x4000000,
    "EXTERNAL_EMITTANCE": 0x20000000,
    "SOFT_EFFECT": 0x40000000,
    "GLOWMAP": 0x40 << 32,
    "EFFECT_LIGHTING": 0x40000000 << 32,
    "TWO_SIDED": 0x10 << 32,
    "VERTEXCOLORS": 0x20 << 32,
    "TREE": 0x20000000 << 32,
}


class ShadedNif(Nif):
    def lit(
        self,
        color="",
        normal="",
        *flags,
        name="",
        scroll=None,
        uv=(0, 0, 1, 1),
        gloss=0.3,
        alpha=1,
        glow=(0, 0, 0, 0),
        glow_map="",
        palette="",
        row=0,
        specular_map="",
    ):
        """`glow` is a colour and its strength."""
        paths = color, normal, glow_map, palette, "", "", "", specular_map
        textures = self.add("BSShaderTextureSet", struct.pack("<I", 8) + b"".join(map(sized, paths)))
        data = bytes(4) + self._shader(name, flags, uv, scroll, "BSLightingShaderProperty", 20)
        data += struct.pack("<i4f", textures, *glow) + bytes(4 * (self.edition >= FALLOUT4))
        data += struct.pack("<I7f8xf20x", 3, alpha, 0, gloss, 1, 1, 1, 1, row)
        return self.add("BSLightingShaderProperty", data)

    def effect(
        self,
        source,
        *flags,
        palette="",
        scroll=None,
        uv=(0, 0, 1, 1),
        color=(1, 1, 1, 1),
        falloff=(1, 0, 1, 1),
    ):
        data = self._shader("", flags, uv, scroll, "BSEffectShaderProperty", 6) + sized(source)
        data += struct.pack("<BB2x10f", 3, 255, *falloff, *color, 1, 100) + sized(palette)
        return self.add("BSEffectShaderProperty", data + bytes(16 * (self.edition >= FALLOUT4)))

    def alpha(self, mode, threshold=128):
        return self.add("NiAlphaProperty", self.head() + struct.pack("<HB", mode, threshold))

    def _shader(self, name, flags, uv, scroll, kind, first_variable):
        controller = -1
        for axis, speed in enumerate(scroll or ()):
            keys = self.add("NiFloatData", struct.pack("<II4f", 2, 1, 0, 0, 4, 2 * speed))
            interpolator = self.add("NiFloatInterpolator", struct.pack("<fi", 0, keys))
            values = controller, 8, 2, 0, 0, 4, -1, interpolator, first_variable + 2 * axis
            controller = self.add(f"{kind}FloatController", struct.pack("<iH4fiiI", *values))
        stored = struct.pack("<Q", sum(FLAGS[flag] for flag in flags))
        if self.edition > FALLOUT4:
            hashes = [zlib.crc32(flag.encode(), 0xFFFFFFFF) ^ 0xFFFFFFFF for flag in flags]
            stored = struct.pack(f"<I{len(flags)}I", len(flags), *hashes)
        return self.head(name, controller) + stored + struct.pack("<4f", *uv)

    def skin(self, *bones, partition=-1):
        """Each bone is its node, its offset from the skin, and pairs of a vertex and its weight."""
        data = bytes(52) + struct.pack("<IB", len(bones), 1)
        for _, offset, weights in bones:
            data += struct.pack("<13f16xH", *np.eye(3).ravel(), *offset, 1, len(weights))
            data += b"".join(struct.pack("<Hf", *pair) for pair in weights)
        links = self.add("NiSkinData", data), partition, -1, len(bones), *(bone[0] for bone in bones)
        return self.add("NiSkinInstance", struct.pack(f"<{len(links)}i", *links))


def box(low, high):
    """Points and outward triangles."""
    points = [[(low, high)[corner >> axis & 1][axis] for axis in range(3)] for corner in range(8)]
    sides = (0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)
    return np.array(points), np.array([half for a, b, c, d in sides for half in ((a, b, c), (a, c, d))])


def box_nif(low=(-70, -70, -70), high=(70, 70, 70), texture="stone.dds", edition=FALLOUT4, **shader):
    nif, (points, triangles) = ShadedNif(edition), box(low, high)
    away = points - points.mean(axis=0)
    normals = away / np.linalg.norm(away, axis=1, keepdims=True)
    nif.node(nif.shape(points, triangles, nif.lit(texture, **shader), uv=points[:, :2] > 0, normals=normals))
    return bytes(nif)


def sheet(nif, shader, **shape):
    """Upright, facing -Y, 140 units wide and 280 tall. One tile covers it, with V running down."""
    points, uv = [(0, 0, 0), (140, 0, 0), (140, 0, 280), (0, 0, 280)], [(0, 1), (1, 1), (1, 0), (0, 0)]
    return nif.shape(points, [(0, 1, 2), (0, 2, 3)], shader, uv=uv, normals=(0, -1, 0), **shape)


def waterfall_nif(texture="effects/fxwhitewater.dds", edition=FALLOUT4, mode=BLEND):
    """A sheet that falls half a tile a second, a slower one before it, and a rock."""
    nif = ShadedNif(edition)
    layers = [
        sheet(nif, nif.effect(texture, scroll=(0, speed)), alpha=nif.alpha(mode), translation=(0, y, 0))
        for speed, y in ((-0.5, 0), (-0.25, -7))
    ]
    nif.node(*layers, nif.shape(*box((0, 7, 0), (140, 70, 280)), nif.lit("stone.dds")))
    return bytes(nif)


def bgsm(
    color,
    normal="",
    *,
    threshold=0,
    two_sided=False,
    tree=False,
    uv=(0, 0, 1, 1),
    smoothness=0.3,
    decal=False,
    specular_map="",
    glow=(),
    glow_map="",
):
    """`glow` is a colour and its strength."""
    head = struct.pack("<4sII5fBII", b"BGSM", 2, 3, *uv, 1, 0, 6, 7)
    head += struct.pack("<B?4x??14x", threshold, threshold > 0, decal, two_sided)
    paths = color, normal, specular_map, "", "", glow_map, "", "", ""
    rest = struct.pack("<15xB5f28x", 1, 1, 1, 1, 1, smoothness) + sized("\0")
    rest += struct.pack("<x?4f", True, *glow) if glow else struct.pack("<2xf", 1)
    textures = b"".join(sized(f"{path}\0") for path in paths)
    return head + textures + rest + struct.pack("<8x?15x?23xfx", bool(glow_map), tree, 1)


def material_object(form, editor_id, color=(0, 0, 0), raggedness=0.35, bias=0.4):
    data = packed("DATA", "11fI", raggedness, bias, 48, 170, 0, 0, -1, 0.4, *color, any(color))
    return record("MATO", form, named(editor_id), data)


def base(form, editor_id, model, *more, tag="STAT", bounds=(-70, -70, -70, 70, 70, 70), flags=0):
    return record(
        tag, form, named(editor_id), packed("OBND", "6h", *bounds), sub("MODL", model), *more, flags=flags
    )


def alternates(*entries):
    """Skyrim's MODS, from each shape's name, its TXST and its number."""
    listed = b"".join(sized(name) + struct.pack("<Ii", form, number) for name, form, number in entries)
    return sub("MODS", struct.pack("<I", len(entries)) + listed)


def swap(form, *pairs):
    return record("MSWP", form, *(sub("BNAM", old) + sub("SNAM", new) for old, new in pairs))


def collection(form, editor_id, model, *parts):
    """Each part is a base and its rows of position, rotation and scale."""
    fields = (packed("ONAM", "I", one) + sub("DATA", np.array(rows, "<f4").tobytes()) for one, rows in parts)
    return base(form, editor_id, model, *fields, tag="SCOL")


def light(form, editor_id, radius, color, flags=0, cone=90.0, brightness=1.0):
    data = packed("DATA", "iI3BxIff24x", -1, radius, *color, flags, 1, cone)
    return record("LIGH", form, named(editor_id), data, packed("FNAM", "f", brightness))


def lighting(ambient, inherit=0, tag="XCLL"):
    return packed(tag, "3B85xI", *ambient, inherit)
