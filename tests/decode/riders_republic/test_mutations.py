"""Every parser on damaged bodies. Checksums are written after the damage, so they do not catch it."""

import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.riders import BASE, RIVER_NAME, InstallBuilder, imported, mesh_range, sheet

WORDS = [
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\1\0\x80\x7f",
    b"\0\0\0\0",
    b"\xca\xf2\x49\x71",
]


def a_bit_of_everything():
    install = InstallBuilder()
    mip = install.add("CompiledMip", "Mip", bodies.compiled_mip(bytes(32)))
    foam = install.add("TextureMap", "Foam", bodies.texture_map(8, 8, 2, bytes(8), [mip]))
    materials = install.river_material(foam), install.waterfall_material(foam), install.skirt_material(foam)
    ranges = [mesh_range(material, sheet(columns=2, rows=2, fall=0.1)) for material in materials]
    shape = bodies.rigid_body(install.add("MeshShape", "Shape", bodies.mesh_shape(np.eye(3), [(0, 1, 2)])))
    visual = install.visual([bodies.ranged_mesh(ranges), bodies.inline_mesh(ranges)], instances=[np.eye(4)])
    install.entity(RIVER_NAME, [visual, shape])
    install.lake(
        [(96, -208, 50, 8), (104, -208, 50, 16)], lambda x, y: [(9, 9, 9, 30 * (x - 96))] * 3, texels=2
    )
    install.entity(
        "WaterVisualEntity_Fake_0_0", [bodies.fake_water((0, 0, 0), (9, 9, 9), np.eye(3), [0, 1, 2])]
    )
    install.terrain(lambda x, y: 48 + 0 * x, (96, -208, 97, -207), [3])
    return install


def mutated(body, random):
    at, how = int(random.integers(len(body))), random.integers(4)
    if how == 0:
        return body[:at]
    change = WORDS[random.integers(len(WORDS))] if how > 1 else bytes([random.integers(256)])
    return body[:at] + change + body[at + len(change) :]


@pytest.mark.parametrize(
    ("kind", "rounds"),
    {
        "Entity": 400,
        "Mesh": 200,
        **dict.fromkeys(["LODSelector", "Material", "TextureMap", "MeshShape"], 100),
        **dict.fromkeys(["TextureSet", "CompiledMip", "TNLChunk", "TerrainNodeLayer"], 25),
    }.items(),
)
def test_damage_is_reported_and_never_raised(tmp_path, kind, rounds):
    install, random = a_bit_of_everything(), np.random.default_rng(0)
    targets = [resource for resource in install.forges[BASE] if resource.type == kind]
    reported = 0
    for number in range(rounds):
        target = targets[number % len(targets)]
        body, target.body = target.body, mutated(target.body, random)
        ground = kind.startswith(("TNL", "Terrain")) or number % 20 == 0
        report, _ = imported(
            install.write(tmp_path), all_lods=True, collision=True, tile_boxes=True, ground=ground
        )
        target.body = body
        reported += bool(report.skipped)
        assert report.bodies
        assert all(np.isfinite([found.area, *found.bounds.ravel()]).all() for found in report.bodies)
    assert 0 < reported < rounds
