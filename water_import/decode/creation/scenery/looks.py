"""A shape's final material, after material files and retexturing, and the look that it makes."""

import math
from collections import Counter
from dataclasses import fields, replace
from hashlib import sha256
from typing import Any

from ....model import DamagedDataError
from ....model.looks.scenery import ID_TAIL, NEUTRAL, Material, SceneryLook
from ...binary import Reader
from ..files.folders import inner_path, written_path
from ..files.materials import checked, light_of, read_material_file
from ..files.nif import Shape
from ..files.plugin import Plugin
from ..files.records import Fields, numbers
from ..install.stand_ins import color_for_name
from ..water.context import Context
from .bases import Retexturing

#: The engine's own texture set, which hides a shape.
_NULL_TEXTURE_SET = 0x28
#: The flags of a placed decal.
_DECAL_BLENDS, _DECAL_IS_TESTED, _DECAL_IS_ONE_PICTURE = 0x2, 0x4, 0x8
#: What a waterfall's material does not draw, at its defaults.
_PLAIN: dict[str, Any] = {one.name: one.default for one in fields(Material) if not one.repr}


class Looks:
    def __init__(self, context: Context) -> None:
        self._order, self._library = context.order, context.library
        self._files: dict[str, Material | None] = {}
        self._swaps: dict[int, list[tuple[str, str, float | None]]] = {}
        self._looks: dict[tuple[Material, bool], SceneryLook] = {}
        self._covers: dict[tuple[int, float], dict[str, Any]] = {}

    def materials(
        self, shapes: list[tuple[Shape, Material]], retexturing: Retexturing, is_needed: bool
    ) -> list[tuple[Shape, Material]]:
        """The shapes that stay visible, each with its final material."""
        names = Counter(shape.name for shape, _ in shapes)
        # Records often have the number wrong, so it counts only where the name cannot tell.
        by_name = {name: key for name, _, key in retexturing.alternates if name and names[name] == 1}
        by_number = {at: key for name, at, key in retexturing.alternates if not name or names[name] > 1}
        final, cover = [], self._cover(*retexturing.cover) if retexturing.cover else {}
        for shape, material in shapes:
            key = by_name.get(shape.name) or by_number.get(shape.number)
            if key == self._order.keys.main << 24 | _NULL_TEXTURE_SET:
                continue
            if key and (paths := self._library.texture_set(key)):
                material = _with_maps(material, paths)
            if material.file:
                material = self._from_file(material, retexturing, is_needed)
            final.append(
                (shape, replace(material, **cover) if cover and not material.is_effect else material)
            )
        return final

    def decal(self, key: int) -> Material | None:
        """The material of a texture set that is placed as a decal, unless it names no picture."""
        paths, (_, stored) = self._library.texture_set(key), self._library.record(b"TXST", key) or (None, {})
        material = _with_maps(Material(), paths)
        if "material" in paths:
            material = self._file(paths["material"], is_needed=True) or material
        data = stored.get(b"DODT", b"")
        flags, threshold, color = _DECAL_BLENDS | _DECAL_IS_ONE_PICTURE, 0, [255, 255, 255]
        if len(data) >= 36:
            flags, threshold, *color = Reader(data).unpack("29xBBx3B")
        elif len(data) >= 28:
            flags = _DECAL_BLENDS | data[24] & _DECAL_IS_ONE_PICTURE
        if not material.color_map:
            return None
        return replace(
            material,
            is_decal=True,
            blend="blend" if flags & _DECAL_BLENDS or not (flags & _DECAL_IS_TESTED and threshold) else "",
            threshold=threshold if flags & _DECAL_IS_TESTED else 0,
            color=tuple(channel / 255 for channel in color),
            # Of a picture of four decals, the game picks one by chance.
            uv_scale=(1.0, 1.0) if flags & _DECAL_IS_ONE_PICTURE else (0.5, 0.5),
        )

    def _cover(self, key: int, angle: float) -> dict[str, Any]:
        """The values of a material object, which lies on the faces within `angle` degrees of upward."""
        if (key, angle) not in self._covers:
            self._covers[key, angle] = {}
            if found := self._library.record(b"MATO", key):
                try:
                    self._covers[key, angle] = _read_cover(*found, angle)
                except DamagedDataError as error:
                    found[0].skip(error, self._library.winners(b"MATO")[key][1])
        return self._covers[key, angle]

    def _from_file(self, own: Material, retexturing: Retexturing, is_needed: bool) -> Material:
        path, row = own.file, retexturing.palette_row
        for swap in map(self._swap, retexturing.swaps):
            # A reference's swap may name the mesh's own material, or what the base made of it.
            for old, new, new_row in swap:
                if name := _renamed(path, old, new) or _renamed(own.file, old, new):
                    path, row = name, row if new_row is None else new_row
                    break
        stored = self._file(path, is_needed) or self._file(own.file, is_needed)
        if stored:
            own = replace(
                stored,
                scroll=own.scroll,
                vertex_colors=own.vertex_colors,
                is_tree=stored.is_tree or own.is_tree,
                is_decal=stored.is_decal or own.is_decal,
                outside_light=max(stored.outside_light, own.outside_light),
            )
        return own if row is None else replace(own, palette_row=row)

    def _file(self, path: str, is_needed: bool) -> Material | None:
        if path not in self._files:
            material = self._library.load(path, read_material_file, is_needed=is_needed)
            self._files[path] = material and replace(material, file=path)
        return self._files[path]

    def _swap(self, key: int) -> list[tuple[str, str, float | None]]:
        """The old and the new material of each of a swap's pairs, and any palette row."""
        if key in self._swaps or key not in self._library.winners(b"MSWP"):
            return self._swaps.get(key, [])
        pairs = self._swaps[key] = []
        plugin, offset = self._library.winners(b"MSWP")[key]
        try:
            for tag, field in plugin.field_list(offset):
                if tag == b"BNAM":
                    pairs.append((inner_path(plugin.text(field), "materials"),) * 2 + (None,))
                elif tag == b"SNAM" and pairs:
                    pairs[-1] = pairs[-1][0], written_path(plugin.text(field), "materials"), None
                elif tag == b"CNAM" and pairs:
                    (row,) = numbers({tag: field}, tag, "<f", (-1.0,))
                    pairs[-1] = *pairs[-1][:2], row if 0 <= row <= 1 else None
        except DamagedDataError as error:
            plugin.skip(error, offset)
        return pairs

    def look(self, material: Material, is_water: bool = False) -> SceneryLook:
        material = replace(material, uv_offset=Material.uv_offset, uv_scale=Material.uv_scale)
        if is_water:
            material = replace(material, **_PLAIN)
        if (material, is_water) not in self._looks:
            # A palette is looked up by the color map's plain values.
            colors = {"palette", "glow"} if material.palette_color else {"palette", "glow", "color"}
            found = {
                slot: self._library.textures.of(path, is_color=slot in colors)
                for slot, path in texture_paths(material).items()
            }
            textures = {slot: texture for slot, texture in found.items() if texture}
            key = _digest(material, sorted(textures.keys() - {"glow", "specular"}))
            if not is_water:
                key += ID_TAIL + _digest([getattr(material, name) for name in _PLAIN], sorted(textures))
            name = (material.file or material.color_map).rpartition("/")[2].rpartition(".")[0]
            self._looks[material, is_water] = SceneryLook(
                id=f"{self._order.game}:material:{key}",
                name=name or "Untextured",
                textures=textures,
                material=material,
                stand_in=color_for_name(material.color_map.rpartition("/")[2]) or NEUTRAL,
            )
        return self._looks[material, is_water]


def texture_paths(material: Material) -> dict[str, str]:
    """The paths of the textures that a material draws with, by their slots."""
    paths = {"color": material.color_map, "normal": material.normal_map}
    if material.palette_color or material.palette_alpha:
        paths["palette"] = material.palette
    if material.specular > 0:
        paths["specular"] = material.specular_map
    if any(material.glow):
        paths["glow"] = material.glow_map
    return paths


def _digest(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()[:16]


def _with_maps(material: Material, paths: dict[str, str]) -> Material:
    """The material with a texture set's maps. Glow and specular maps are replaced only if it reads them."""
    return replace(
        material,
        color_map=paths.get("color", ""),
        normal_map=paths.get("normal", ""),
        glow_map=material.glow_map and paths.get("glow", material.glow_map),
        specular_map=material.specular_map and paths.get("specular", ""),
    )


def _read_cover(plugin: Plugin, stored: Fields, angle: float) -> dict[str, Any]:
    """The material values of a cover such as snow. One without a colour gets one that suits its name."""
    data = Reader(stored.get(b"DATA", b"").ljust(48, b"\0"))
    raggedness, bias, *own, is_one_color = data.unpack("2f24x3fI")
    named = color_for_name(plugin.text(stored.get(b"EDID", b"")))
    color = light_of(own) if any(own) and (is_one_color & 1 or not named) else named
    if not color:
        return {}
    steepest = math.cos(math.radians(angle))
    values: dict[str, Any] = {
        "cover_color": color,
        "cover_from": steepest + (1 - steepest) * bias,
        "cover_raggedness": (1 - steepest) * raggedness,
    }
    checked(Material(**values))
    return values


def _renamed(path: str, old: str, new: str) -> str:
    """What a swap's pair makes of a path, or nothing. One `*` stands for the same text in both."""
    path = inner_path(path, "materials")
    before, star, after = old.partition("*")
    if not star:
        return new if path == old else ""
    if not (path.startswith(before) and path[len(before) :].endswith(after)):
        return ""
    return new.replace("*", path[len(before) : len(path) - len(after)], 1)
