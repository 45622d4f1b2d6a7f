"""Lakes and FakeWater. Both are stored in world coordinates, and ignore their entity's matrix."""

from collections.abc import Container, Iterable

import numpy as np

from ...geometry.contour import used_vertices
from ...model import Array, Body, Helper, Mesh, Selection, Texture
from ...model.looks.riders_republic import DEFAULT_LAKE, WATER_TYPE_MAXIMA, LakeLook, Triple
from ...model.mesh import translation
from .flow import flow_matrix
from .install import GAME, Entry, Install, Named
from .lake_surface import cut_surface, patch_boxes, patch_sides, raw_squares, sample_nearest
from .textures import image_bytes, load_texture
from .water_components import FakeWater, Lake

DEFAULT_LOOK = LakeLook(id=f"{GAME}:default-lake", name="Default lake")
#: Lakes of this shading class have no flow, whatever their Flow atlas holds.
STILL_CLASS = 10

_ATLASES = ("flow", "params", "profile")
#: Thinning leaves some room, so that it is not needed again for every further lake.
_SHARE_AFTER_THINNING = 0.9
_USUAL_SPACING = 2.0
_MOST_CELLS_IF_FINER = 200_000
_BOX_FACES = np.array(
    [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)], np.int32
)


def grid_spacing(lakes: Iterable[Lake], ground_spacing: float) -> float:
    """One spacing for all lakes, so that those that meet share vertices. Small ones follow fine ground."""
    area = sum(int((patch_sides(lake.patches) ** 2).sum()) for lake in lakes)
    finer = (spacing for spacing in (0.5, 1.0) if ground_spacing <= spacing)
    return next((spacing for spacing in finer if area / spacing**2 <= _MOST_CELLS_IF_FINER), _USUAL_SPACING)


def load_atlases(
    install: Install, lake: Lake, entry: Entry, roles: Container[str] = _ATLASES
) -> dict[str, Texture]:
    atlases = {}
    for role, texture_id in zip(_ATLASES, lake.atlases, strict=True):
        texture = load_texture(install, texture_id, entry) if texture_id and role in roles else None
        if texture and isinstance(texture.content, bytes):
            install.warn(entry, f"its atlas {texture.name} is block-compressed, which is not read")
        elif texture:
            # Atlases are data, whatever their transfer flag says.
            atlases[role] = Texture(texture.name, texture.content, is_color=False)
    return atlases


def thin_atlases(lakes: list[dict[str, Texture]], most_bytes: int) -> int:
    """Halve the largest atlases, in place, until all fit. Returns the bytes that they then take."""
    while True:
        sizes = [image_bytes(atlas) for atlases in lakes for atlas in atlases.values()]
        if sum(sizes) <= most_bytes * _SHARE_AFTER_THINNING or (largest := max(sizes)) <= 4:
            return sum(sizes)
        for atlases in lakes:
            for role, atlas in atlases.items():
                if image_bytes(atlas) > largest / 2:
                    # Texels are picked, not averaged: neighbours may belong to other patches and classes.
                    # A channel at a time is much quicker than `copy` along rows of four.
                    channels = np.asarray(atlas.content)[::2, ::2].transpose(2, 0, 1)
                    atlases[role] = Texture(atlas.name, np.dstack(tuple(channels)))


def texels_of(atlases: dict[str, Texture]) -> dict[str, Array]:
    return {role: np.asarray(atlas.content) for role, atlas in atlases.items()}


def shading_class(profile: Array) -> int:
    """The class of a LocalProfile atlas's water; 0 if it has none."""
    counts = np.bincount(profile[::2, ::2, 3].ravel() >> 3, minlength=2)
    counts[0] = 0
    return int(counts.argmax())


def _mean_water_type(params: Array) -> Triple:
    """The atlas's mean water type.

    A volume, Solid view and exports use it, since they cannot read the atlas.
    """
    texels = params[::4, ::4].reshape(-1, 4)
    codes = texels[(texels[:, 3] > 127) & texels[:, :3].any(axis=1), :3]
    if not len(codes):
        return DEFAULT_LAKE
    first, second, third = (((codes / 255) ** 2).mean(axis=0) * WATER_TYPE_MAXIMA).round(3).tolist()
    return first, second, third


def lake_body(
    lake: Lake, atlases: dict[str, Texture], spacing: float, selection: Selection, named: Named
) -> Body | None:
    """Build a lake's body, or None if its coverage leaves no water."""
    boxes = patch_boxes(lake.patches)
    origin = (boxes[:, 0].min(axis=0) + boxes[:, 1].max(axis=0)) / 2
    texels = texels_of(atlases)
    if selection.raw_patches:
        surface = raw_squares(lake.patches, origin)
    else:
        coverage = np.ascontiguousarray(texels["params"][..., 3]) if "params" in texels else None
        surface = cut_surface(lake.patches, origin, spacing, coverage)
    if not len(surface.triangles):
        return None
    water_class = shading_class(texels["profile"]) if "profile" in texels else 0
    flow: Array
    if water_class == STILL_CLASS or "flow" not in texels:
        atlases = {role: atlas for role, atlas in atlases.items() if role != "flow"}
        flow = np.zeros((len(surface.positions), 2), np.float32)
    else:
        codes = sample_nearest(texels["flow"], surface.vertex_uv).astype(np.float32)
        flow = ((codes[:, :2] - 127) * (codes[:, 2:3] / (127 * 255))) @ flow_matrix(selection)
    look = DEFAULT_LOOK
    if atlases:
        water_type = _mean_water_type(texels["params"]) if "params" in texels else DEFAULT_LAKE
        look = LakeLook(id=f"{named['id']}:look", name=named["name"], textures=atlases, water_type=water_type)
    named["facts"] = named["facts"] | {
        "patches": len(lake.patches),
        "levels": np.unique(boxes[:, 0, 2])[:64].tolist(),
        "shading_class": water_class,
    }
    mesh = Mesh(surface.positions, surface.triangles, {"flow": flow}, corner_uv=surface.corner_uv)
    return Body(kind="lake", look=look, matrix=translation(origin), mesh=mesh, **named)


def facing_up(positions: Array, triangles: Array) -> Mesh | None:
    """Distant water's triangles as a mesh. None if none has an area."""
    first, second, third = positions[triangles.T]
    normals = np.cross(second - first, third - first)
    # The stored winding is not known. Half floats step by up to 4 m, which collapses some triangles.
    triangles = np.where(normals[:, 2:] < 0, triangles[:, ::-1], triangles)[normals.any(axis=1)]
    used, triangles = used_vertices(triangles, len(positions))
    return Mesh(positions[used], triangles) if len(triangles) else None


def distant_body(fake: FakeWater, named: Named) -> Body | None:
    """Build the body of a tile of distant water, or None if the tile is only a box."""
    if not (mesh := facing_up(fake.positions, fake.triangles)):
        return None
    origin = (mesh.positions.min(axis=0) + mesh.positions.max(axis=0)) / 2
    mesh = Mesh(mesh.positions - origin, mesh.triangles)
    return Body(kind="distant", look=DEFAULT_LOOK, matrix=translation(origin), mesh=mesh, **named)


def tile_box(fake: FakeWater, named: Named) -> Helper:
    centre = fake.box.mean(axis=0)
    sides = np.arange(8)[:, None] >> np.arange(3) & 1
    mesh = Mesh(fake.box[sides, np.arange(3)] - centre, _BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
    return Helper(role="box", matrix=translation(centre), mesh=mesh, **named)
