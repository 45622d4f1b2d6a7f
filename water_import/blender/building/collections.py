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

    def of(self, world: str, layer: str, lod: int | None) -> Collection:
        """Where a world's water of one kind goes, or its helpers of one role."""
        key = f"{self.game}:{world}".replace("/", " ")
        is_asked = bool(self.options.worlds) and world != SWATCH_WORLD
        whole = self._child(self.scene.collection, key, world, is_asked or world == self.shown_world)
        if is_asked:
            self.new[whole] = True
        hidden = layer in HIDDEN_LAYERS and self.options.kinds != (layer,)
        part = self._child(whole, layer, _NAMES.get(layer, layer.title()), not hidden)
        if lod is None:
            return part
        level = self._child(part, str(lod), f"LOD {lod}")
        level[tags.LOD] = lod
        return level

    def _child(self, parent: Collection, key: str, name: str, shown: bool = True) -> Collection:
        """`shown` counts only for a new collection: after that it is the artist's choice."""
        key = f"{parent[KEY]}/{key}" if KEY in parent else key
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
