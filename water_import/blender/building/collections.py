"""One collection for each world, with a child for each kind, found again by key."""

from collections.abc import Iterator, Mapping
from typing import Any

import bpy
from bpy.types import Collection, Scene

from ...model import KINDS, ImportOptions, tags
from ..data.objects import is_local, require_local
from ..data.stamps import amending
from ..water.door import COLLECTION as KEY
from .pieces import SWATCH_WORLD

HIDDEN_LAYERS = ("distant", "collision", "box")
_NAMES = {**KINDS, "box": "Tile Boxes", "swatch": "Swatches", "lamp": "Lamps"}


class Collections:
    def __init__(self, scene: Scene, game: str, options: ImportOptions, shown_world: str) -> None:
        self.scene, self.game, self.options, self.shown_world = scene, game, options, shown_world
        self.known = {
            child[KEY]: child
            for child in scene.collection.children_recursive
            if KEY in child and is_local(child)
        }
        #: Pass this to `show` at the end. A collection made inside a hidden one would be hidden itself.
        self.new: dict[Collection, bool] = {}

    def reveal(self, world: str) -> None:
        """Show a world that was asked for by name."""
        if found := self.known.get(self._key_of(world)):
            self.new[found] = True

    def of(self, world: str, layer: str, lod: int | None) -> Collection:
        """Where a world's new water of one kind goes, or its new helpers of one role."""
        is_shown = world == self.shown_world or (bool(self.options.worlds) and world != SWATCH_WORLD)
        whole = self._child(self.scene.collection, self._key_of(world), world, is_shown, must_show=is_shown)
        hidden = layer in HIDDEN_LAYERS and self.options.kinds != (layer,)
        must_show = is_shown and layer in KINDS and not hidden
        part = self._child(whole, layer, _NAMES.get(layer, layer.title()), not hidden, must_show)
        if lod is None:
            return part
        level = self._child(part, str(lod), f"LOD {lod}")
        level[tags.LOD] = lod
        return level

    def _key_of(self, world: str) -> str:
        return f"{self.game}:{world}".replace("/", " ")

    def _is_hidden(self, collection: Collection) -> bool:
        layers = [
            one for one in _layers(bpy.context.view_layer.layer_collection) if one.collection == collection
        ]
        if collection.hide_viewport or any(layer.exclude for layer in layers):
            return True
        return not self.new.get(collection) and (
            collection.hide_render or any(one.hide_viewport for one in layers)
        )

    def _child(
        self, parent: Collection, key: str, name: str, shown: bool = True, must_show: bool = False
    ) -> Collection:
        """What the artist has hidden stays so. With `must_show`, another collection is made beside it."""
        key = f"{parent[KEY]}/{key}" if KEY in parent else key
        while must_show and key in self.known and self._is_hidden(self.known[key]):
            key += "+"
        if key not in self.known:
            # Names are shared by the whole file, and a second world's "Lakes" would be "Lakes.001".
            collection = bpy.data.collections.new(f"{parent.name} {name}" if KEY in parent else name)
            collection[KEY] = key
            parent.children.link(collection)
            self.new[collection] = shown
            self.known[key] = collection
        return self.known[key]


def show(scene: Scene, shown: Mapping[Collection, bool]) -> None:
    """Open or close the eye and the camera. Unlike excluding, it leaves the objects readable by scripts."""
    for collection in filter(is_local, shown):
        collection.hide_render = not shown[collection]
    for view_layer in scene.view_layers:
        for layer in list(_layers(view_layer.layer_collection)):
            if layer.collection in shown:
                layer.hide_viewport = not shown[layer.collection]


def _layers(layer: Any) -> Iterator[Any]:
    yield layer
    for child in layer.children:
        yield from _layers(child)


def world_collections(scene: Scene) -> list[Collection]:
    return [child for child in scene.collection.children_recursive if child.get(KEY, "/").count("/") == 0]


def show_only_world(scene: Scene, world: Collection) -> None:
    show(scene, {collection: collection == world for collection in world_collections(scene)})


def lods(scene: Scene) -> list[int]:
    return sorted({child[tags.LOD] for child in scene.collection.children_recursive if tags.LOD in child})


def switch_lod(scene: Scene, lod: int) -> None:
    """Show each body at the nearest level that it has."""
    levels = [child for child in scene.collection.children_recursive if tags.LOD in child]
    require_local(*levels)
    nearest: dict[str, int] = {}
    for collection in sorted(levels, key=lambda level: -abs(level[tags.LOD] - lod)):
        nearest |= {obj.get(tags.ID): collection[tags.LOD] for obj in collection.objects}
    scene[tags.LOD] = lod
    for collection in levels:
        wanted = [nearest[obj.get(tags.ID)] == collection[tags.LOD] for obj in collection.objects]
        show(scene, {collection: any(wanted)})
        for obj, shown in zip(collection.objects, wanted, strict=True):
            hidden = any(wanted) and not shown
            if (obj.hide_render, obj.hide_viewport) != (hidden, hidden):
                with amending(obj):
                    obj.hide_render = obj.hide_viewport = hidden
