"""Where a mesh may keep its geometry, what its shaders say, and what is told of the rest."""

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from builders import creation_skins as skins
from support.creation import UNIT, decode
from support.scenery import MIDDLE, ROCK, with_role, write_shore

from water_import.decode.creation.files.materials import read_material_file
from water_import.decode.creation.scenery.models import read_shapes


def corners_of(data):
    ((shape, _),) = read_shapes(data)
    return shape.mesh.positions[shape.mesh.triangles]


def imported(folder, nif):
    path = write_shore(folder, [build.reference(0x910, ROCK, MIDDLE)], files={"meshes/rock.nif": bytes(nif)})
    return decode(path, horizon=False)


@pytest.mark.parametrize("is_stripped", [False, True])
def test_triangles_and_weights_that_only_the_partition_holds(is_stripped):
    np.testing.assert_allclose(
        corners_of(skins.only_in_partition(is_stripped)), [np.add(skins.TRIANGLE, (0, 0, 50))]
    )


@pytest.mark.parametrize("is_skinned", [False, True])
def test_a_dynamic_shapes_points_end_its_block(is_skinned):
    np.testing.assert_allclose(corners_of(skins.dynamic(is_skinned)), [skins.TRIANGLE])


@pytest.mark.parametrize(
    ("kind", "more", "shapes"),
    [
        ("NiSortAdjustNode", b"", 1),
        ("BSNotYetInvented", b"", 1),
        ("BSDamageStage", bytes([0, 1, 0]), 1),
        ("BSDamageStage", bytes([1, 2, 0]), 0),
    ],
)
def test_nodes_of_other_types_are_gone_through_and_damage_stays_hidden(kind, more, shapes):
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)
    inner = nif.node(scenery.sheet(nif, nif.lit("a.dds")), kind=kind)
    nif.blocks[inner] = kind, nif.blocks[inner][1] + more
    nif.node(inner)
    assert len(read_shapes(bytes(nif))) == shapes


def test_all_that_is_not_drawn_is_counted_by_kind(tmp_path):
    nif = scenery.ShadedNif(assets.FALLOUT4)
    shaders = [nif.lit("stone.dds"), nif.lit("stone.dds", "", "REFRACTION"), nif.lit("gone.dds", "", "DECAL")]
    shapes = [scenery.sheet(nif, one) for one in (*shaders, nif.effect("gone.dds"), "BSWaterShaderProperty")]
    others = [
        nif.add(kind, nif.start() + bytes(40)) for kind in ("NiParticleSystem", "BSGeometry", "NiCamera")
    ]
    nif.node(*shapes, *others)
    contents = imported(tmp_path, nif)
    assert len(with_role(contents)[0].mesh.triangles) == 2
    assert {what: count for what, count in contents.report.counts.items() if "left out" in what} == {
        "particle effects left out": 1,
        "parts of the type BSGeometry left out": 1,
        "shapes left out that only refract": 1,
        "water shapes left out, since no water activator places them": 1,
        "glows, hazes and decals left out, for want of a texture": 2,
    }
    assert "meshes/rock.nif: its parts of the type BSGeometry" in str(
        list(map(str, contents.report.warnings))
    )


@pytest.mark.parametrize(("edition", "threshold"), [(assets.SPECIAL_EDITION, 50), (assets.FALLOUT4, 200)])
def test_only_skyrim_scales_the_threshold_by_the_shaders_alpha(edition, threshold):
    nif = scenery.ShadedNif(edition)
    nif.node(scenery.sheet(nif, nif.lit("a.dds", alpha=0.25), alpha=nif.alpha(0x12ED, 200)))
    assert read_shapes(bytes(nif))[0][1].threshold == threshold


@pytest.mark.parametrize("edition", [assets.ORIGINAL, assets.FALLOUT4, 139])
def test_a_shaders_flags_are_read_as_bits_and_as_names(edition):
    nif = scenery.ShadedNif(edition)
    lamp = nif.lit("a.dds", "", "DECAL", "EMIT_ENABLED", "GLOWMAP", glow=(1, 0.5, 0, 3), glow_map="g.dds")
    shaders = lamp, nif.lit("a.dds", glow=(1, 1, 1, 1)), nif.effect("a.dds", "SOFT_EFFECT", "EFFECT_LIGHTING")
    nif.node(*(scenery.sheet(nif, shader) for shader in shaders))
    lamp, unflagged, mist = (material for _, material in read_shapes(bytes(nif)))
    assert (lamp.is_decal, lamp.glow_map, unflagged.glow) == (True, "textures/g.dds", (0, 0, 0))
    assert lamp.glow == pytest.approx((3, 3 * 0.5**2.2, 0))
    assert (mist.soft_depth, mist.outside_light) == pytest.approx((100 * UNIT, 1))


def test_a_material_file_gives_its_decal_flag_and_its_maps():
    data = scenery.bgsm(
        "a.dds", decal=True, specular_map="s.dds", glow=(1, 0, 0, 2), glow_map="g.dds", tree=True
    )
    material = read_material_file(data)
    assert (material.is_decal, material.is_tree, material.glow) == (True, True, (2, 0, 0))
    assert (material.specular_map, material.glow_map) == ("textures/s.dds", "textures/g.dds")


def test_only_tints_are_in_the_color_and_only_walls_and_trunks_are_solid(tmp_path):
    nif = scenery.ShadedNif(assets.FALLOUT4)
    shaders = {
        "wall": (nif.lit("stone.dds", "", "VERTEXCOLORS"), -1),
        "paint": (nif.lit("stone.dds", "", "VERTEXCOLORS", "GRAYSCALE_TO_PALETTE_COLOR"), -1),
        "trunk": (nif.lit("stone.dds", "", "TREE"), -1),
        "leaves": (nif.lit("stone.dds", "", "TREE", "VERTEXCOLORS"), nif.alpha(scenery.CUT_OUT)),
        "moss": (nif.lit("stone.dds", "", "DECAL", "VERTEXCOLORS"), nif.alpha(scenery.CUT_OUT)),
        "mist": (nif.effect("stone.dds"), nif.alpha(scenery.BLEND)),
    }
    nif.node(
        *(
            scenery.sheet(nif, shader, alpha=alpha, colors=(0, 1, 1, 0.2), translation=(0, 9 * at, 0))
            for at, (shader, alpha) in enumerate(shaders.values())
        )
    )
    (prop,) = with_role(imported(tmp_path, nif))
    colors = prop.mesh.attributes["Color"][prop.mesh.triangles[::2, 0]]
    np.testing.assert_allclose(
        colors[:, (0, 3)], [(0, 1), (1, 1), (1, 1), (0, 1), (0, 0.2), (1, 1)], atol=0.01
    )
    assert prop.model.solid.triangles.tolist() == prop.mesh.triangles[:6].tolist()


@pytest.mark.parametrize(
    ("record", "angle", "color", "start"),
    [
        (("SnowMaterialObject1P", (0.5, 0.5, 1)), 90, (0.5**2.2, 0.5**2.2, 1), 0.4),
        (("MossMaterialObject",), 60, (0.085, 0.105, 0.042), 0.7),
        (("Nameless",), 90, (), 0),
    ],
)
def test_a_statics_material_object_covers_it(tmp_path, record, angle, color, start):
    base = scenery.base(0x820, "Snowy", "Rock.nif", build.packed("DNAM", "fI", angle, 0x821))
    records = base, scenery.material_object(0x821, *record)
    path = write_shore(tmp_path, [build.reference(0x910, 0x820, MIDDLE)], *records, game="skyrim")
    material = with_role(decode(path, horizon=False))[0].model.looks[0].material
    assert (*material.cover_color, material.cover_from) == pytest.approx((*color, start))
